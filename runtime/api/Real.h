//===- Real.h - Reaches the functions that this library hides ---*- C++ -*-===//
//
// The runtime defines functions with the same names as the vendor's, and so
// cannot call the vendor's by name. It looks each "real" function up at run
// time, and keeps the address in a RealSlot. `REAL(Free)(Pointer)` calls the
// real cudaFree or hipFree in that way.
//
// The files of this folder are compiled once for each vendor, with GPU(Name)
// standing for cudaName or hipName. runtime/cuda and runtime/hip hold what
// differs between the two.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_REAL_H
#define GPUTAINT_RUNTIME_API_REAL_H

#include GPUTAINT_VENDOR_HEADER

#include "common/ExportedCall.h"

#include <atomic>
#include <type_traits>

namespace gputaint::api {

using Status = GPU(Error_t);
using VendorStream = GPU(Stream_t);
constexpr Status Success = GPU(Success);

/// Returns the definition of \p Name in the vendor's libraries or the emulator,
/// or null.
void *findReal(const char *Name);
/// Returns the definition of \p Name in any loaded library other than this one,
/// or null.
void *findElsewhere(const char *Name);

/// Caches the address of a real function. A local static would not do: a thread
/// could hold its initialisation guard while waiting for the dynamic loader,
/// whose lock is held by another thread that needs the same function.
class RealSlot {
public:
  constexpr explicit RealSlot(const char *Name) : Name(Name) {}

  /// Returns the function, or null if the vendor's library has none of that
  /// name.
  void *get() {
    void *Cached = Address.load(std::memory_order_acquire);
    return Cached && Cached != this ? Cached : lookUp();
  }

  /// Puts the slot on the list of those that preloadAll() fills.
  bool enlist();
  /// Looks up each function that the runtime may call with its lock held.
  static void preloadAll();

private:
  void *lookUp();

  const char *Name;
  /// Null until the look-up. If the function is missing, this points to the
  /// slot itself, so that it is not looked up again.
  std::atomic<void *> Address = nullptr;
  RealSlot *Next = nullptr;
};

template <SymbolName Name> inline constinit RealSlot SlotOf{Name.Text};
/// Mentioning IsPreloaded<Name> anywhere enlists that function at start-up.
template <SymbolName Name>
inline const bool IsPreloaded = SlotOf<Name>.enlist();

/// An object of this class exists while the thread is inside a real function.
/// ROCm implements some functions by calling others, and those inner calls
/// arrive at this library too. They must not be followed a second time.
class InsideVendor {
public:
  InsideVendor() { ++Depth; }
  InsideVendor(const InsideVendor &) = delete;
  InsideVendor &operator=(const InsideVendor &) = delete;
  ~InsideVendor() { --Depth; }

  /// Whether a call that returns to \p Caller is such an inner call. One from a
  /// signal handler or a callback of the program's is not.
  static bool hasCalled(const void *Caller) {
    return Depth != 0 && isVendorCode(Caller);
  }

private:
  static bool isVendorCode(const void *Address);

  static inline thread_local unsigned Depth = 0;
};

/// A pointer to a real function of the type \p Fn. A call through it counts as
/// being inside the vendor. If the vendor's library lacks the function, the
/// call returns the vendor's error for "not supported", or null for a pointer.
template <typename Fn> struct RealFunction;
template <typename Result, typename... Params>
struct RealFunction<Result(Params...)> {
  void *Address;

  Result operator()(Params... Args) const {
    const InsideVendor Nested;
    if (Address)
      return reinterpret_cast<Result (*)(Params...)>(Address)(Args...);
    if constexpr (std::is_integral_v<Result> || std::is_enum_v<Result>)
      return Result(GPU(ErrorNotSupported));
    else
      return Result();
  }
};

/// Whether work in \p In is being recorded into a graph, and so does not run.
bool isCapturing(VendorStream In);

/// Restores the thread's last error when it goes out of scope, so that the
/// program does not see errors from the runtime's own calls.
class KeepLastError {
public:
  KeepLastError();
  KeepLastError(const KeepLastError &) = delete;
  KeepLastError &operator=(const KeepLastError &) = delete;
  ~KeepLastError();

private:
  Status Before;
};

/// Makes \p Error the calling thread's last error, and returns it.
Status setLastError(Status Error);
/// Notes the result of a call by the program, and returns it. It warns of the
/// errors after which nothing is checked, such as a missing GPU.
Status noteProgramResult(Status Error);

} // namespace gputaint::api

#define GPUTAINT_QUOTE(Name) #Name
#define GPUTAINT_QUOTED(Name) GPUTAINT_QUOTE(Name)

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and argument lists.
/// Calls a real function of the type that follows. It is looked up at its first
/// use, which must be without the runtime's lock.
#define REAL_SYMBOL(Symbol, ...)                                               \
  gputaint::api::RealFunction<__VA_ARGS__> {                                   \
    gputaint::api::SlotOf<GPUTAINT_QUOTED(Symbol)>.get()                       \
  }
/// Like REAL_SYMBOL, but the function is looked up when a context is opened,
/// and so may be called with the lock held.
#define REAL_PRELOADED(Symbol, ...)                                            \
  ((void)gputaint::api::IsPreloaded<GPUTAINT_QUOTED(Symbol)>,                  \
   REAL_SYMBOL(Symbol, __VA_ARGS__))

/// REAL(Free) is the real cudaFree or hipFree. If the vendor's header overloads
/// a function, use REAL_AS, which takes the list of parameter types.
#define REAL(Name) REAL_PRELOADED(GPU(Name), decltype(GPU(Name)))
#define REAL_AS(Name, Params)                                                  \
  REAL_PRELOADED(GPU(Name), gputaint::api::Status Params)
// NOLINTEND(bugprone-macro-parentheses)

#endif

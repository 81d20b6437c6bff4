//===- Real.h - Reaches the functions that this library hides ---*- C++ -*-===//
//
// The files of this folder are compiled once for each vendor. runtime/cuda and
// runtime/hip hold what differs between the two.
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

/// The definition in the vendor's libraries or the emulator, or null.
void *findReal(const char *Name);
/// The definition in any loaded library other than this one, or null.
void *findElsewhere(const char *Name);

/// Remembers where a real function is. It has no guard, since a thread could
/// hold that while it waits for the loader.
class RealSlot {
public:
  constexpr explicit RealSlot(const char *Name) : Name(Name) {}

  /// Returns null if there is no such function.
  void *get() {
    void *Known = Address.load(std::memory_order_acquire);
    return Known && Known != this ? Known : lookUp();
  }

  /// Puts the slot on the list of those that preloadAll() fills.
  bool enlist();
  /// Looks up each function that the runtime may call with its lock held.
  static void preloadAll();

private:
  void *lookUp();

  const char *Name;
  /// It points to the slot itself if the function is known to be missing.
  std::atomic<void *> Address = nullptr;
  RealSlot *Next = nullptr;
};

template <SymbolName Name> inline constinit RealSlot SlotOf{Name.Text};
template <SymbolName Name>
inline const bool IsPreloaded = SlotOf<Name>.enlist();

/// Exists while the thread is inside a real function. ROCm implements some
/// functions by calling others, which lead back to this library.
class InsideVendor {
public:
  InsideVendor() { ++Depth; }
  InsideVendor(const InsideVendor &) = delete;
  InsideVendor &operator=(const InsideVendor &) = delete;
  ~InsideVendor() { --Depth; }

  /// Whether a call that returns to \p Caller is such an inner one. It is not
  /// if it comes from a signal handler or a callback of the program's.
  static bool hasCalled(const void *Caller) {
    return Depth != 0 && isVendorCode(Caller);
  }

private:
  static bool isVendorCode(const void *Address);

  static inline thread_local unsigned Depth = 0;
};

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

/// Keeps the calls that are made in its lifetime out of the program's last
/// error.
class KeepLastError {
public:
  KeepLastError();
  KeepLastError(const KeepLastError &) = delete;
  KeepLastError &operator=(const KeepLastError &) = delete;
  ~KeepLastError();

private:
  Status Before;
};

/// Makes \p Error the calling thread's last, and returns it.
Status setLastError(Status Error);
/// Takes the outcome of a call by the program, and returns it.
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
/// Likewise, for a function that is looked up when a context is opened.
#define REAL_PRELOADED(Symbol, ...)                                            \
  ((void)gputaint::api::IsPreloaded<GPUTAINT_QUOTED(Symbol)>,                  \
   REAL_SYMBOL(Symbol, __VA_ARGS__))

/// The function `cuda` or `hip` and then \p Name. If the header overloads it,
/// REAL_AS picks one by its parameters.
#define REAL(Name) REAL_PRELOADED(GPU(Name), decltype(GPU(Name)))
#define REAL_AS(Name, Params)                                                  \
  REAL_PRELOADED(GPU(Name), gputaint::api::Status Params)
// NOLINTEND(bugprone-macro-parentheses)

#endif

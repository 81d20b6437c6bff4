//===- Contexts.h - The contexts that the runtime uses ----------*- C++ -*-===//
//
// All members share one taint map. Its tables are on the first, and each page's
// shadow is beside it, so the runtime turns on peer access between them. The
// program does not notice that it is on.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_CONTEXTS_H
#define GPUTAINT_RUNTIME_API_CONTEXTS_H

#include "runtime/api/Real.h"
#include "runtime/host/VendorApi.h"

#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace gputaint::api {

/// \name Defined for each vendor
/// A context is known by a number; see VendorApi.h.
/// @{
/// Returns a negative number if there is no device. It makes no context.
int currentContext();
/// Notes that the calling thread's context has been made, and keeps it alive.
void holdCurrentContext(int Context);
/// Returns a negative number for a handle that has never been current.
int contextNamed(void *Handle);
void forgetContext(int Context);

/// Makes a context current for its lifetime, and then leaves the thread as it
/// was. A negative number changes nothing.
class ContextSwitch {
public:
  explicit ContextSwitch(int Context);
  ContextSwitch(const ContextSwitch &) = delete;
  ContextSwitch &operator=(const ContextSwitch &) = delete;
  ~ContextSwitch();

private:
  /// What is to be undone, or a negative number.
  int Undo = -1;
};

/// As the vendor's compiler names it, as far as that can be found out.
std::string architectureOfCurrentDevice();
Status allocateMapped(void **Out, size_t Size);
Status freePinned(void *Pointer);
/// @}

/// Returns 0 if the device does not say.
int currentAttribute(
    std::remove_const_t<decltype(ProcessorCountAttribute)> Which);

/// Hides the runtime's calls from the program: they act on the given context,
/// are allowed beside a stream capture, and leave no last error behind.
class HiddenCallScope {
public:
  static constexpr int Current = -1;

  explicit HiddenCallScope(int Context);
  HiddenCallScope(const HiddenCallScope &) = delete;
  HiddenCallScope &operator=(const HiddenCallScope &) = delete;
  ~HiddenCallScope();

private:
  KeepLastError Errors;
  ContextSwitch Switch;
  GPU(StreamCaptureMode) Mode = GPU(StreamCaptureModeRelaxed);
};

/// It is thread-safe, and calls nothing of the vendor's under its lock.
class Contexts {
public:
  struct OpenContext {
    int Number = -1, Ordinal = -1, Processors = 0;
    VendorStream Own = nullptr;
    /// It is empty until a tracked module needs to know.
    std::optional<VendorApi::Role> Role{};
  };

  static Contexts &get();

  /// See VendorApi::open().
  VendorApi::Role open(int Context, bool SharesMap);
  void close(int Context);
  std::vector<OpenContext> members();
  /// For a context that is not open, this returns the first member, or else the
  /// first that is open.
  OpenContext find(int Context);

  /// The program's own call on the current device's access to \p Peer. Returns
  /// nothing if the runtime has no use for that access.
  std::optional<Status> setPeerAccess(int Peer, bool Enables);

  /// See VendorApi::discard().
  void discard(int Context, uint64_t Address);
  std::vector<uint64_t> takeDiscarded(int Context);

private:
  bool create(int Context);
  void decideRole(const OpenContext &New);
  bool connect(int From, int To);

  std::mutex Mutex;
  /// Members come first, in the order in which they joined.
  std::vector<OpenContext> List;
  /// The accesses that the map needs, and whether the program wants them too.
  std::map<std::pair<int, int>, bool> Peers;
  std::map<int, std::vector<uint64_t>> Discarded;
};

} // namespace gputaint::api

#endif

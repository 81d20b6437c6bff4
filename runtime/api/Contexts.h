//===- Contexts.h - The contexts that the runtime uses ----------*- C++ -*-===//
//
// runtime/host knows a context only by a number (see VendorApi.h). This file
// keeps what the runtime needs for each: a stream of its own, and whether the
// context is a member, that is, shares the taint map.
//
// The map's tables are on the first member, and each page's shadow is on the
// device that owns the page. So every member must reach the memory of every
// other, and the runtime turns on peer access between them. The program's own
// calls on peer access still behave as if it were off.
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
/// runtime/cuda/Contexts.cpp and runtime/hip/Contexts.cpp define these.
/// @{
/// Returns the number of the calling thread's context, or a negative number if
/// there is no device. This does not create a context.
int currentContext();
/// Records that the calling thread's context exists and has the number
/// \p Context, and keeps it alive.
void holdCurrentContext(int Context);
/// Returns the number of a context of the driver API, or a negative number if
/// the runtime has never seen \p Handle current.
int contextNamed(void *Handle);
void forgetContext(int Context);

/// Makes a context current for the lifetime of this object, and then restores
/// the thread's own. A negative number changes nothing.
class ContextSwitch {
public:
  explicit ContextSwitch(int Context);
  ContextSwitch(const ContextSwitch &) = delete;
  ContextSwitch &operator=(const ContextSwitch &) = delete;
  ~ContextSwitch();

private:
  /// Negative if the constructor changed nothing. Otherwise it is the context
  /// that was pushed under CUDA, or the device to go back to under HIP.
  int Undo = -1;
};

/// Returns a name such as "sm_90", for an error message. Under HIP only the
/// start of the name is known.
std::string architectureOfCurrentDevice();
/// Allocates host memory that kernels of every context can write.
Status allocateMapped(void **Out, size_t Size);
Status freePinned(void *Pointer);
/// @}

/// Returns an attribute of the current device, or 0 if the query fails.
int currentAttribute(
    std::remove_const_t<decltype(ProcessorCountAttribute)> Which);

/// Hides the runtime's own calls from the program, for the lifetime of this
/// object. They act on the given context, are allowed beside a stream capture,
/// and leave the program's last error as it was.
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

/// The contexts that the runtime has opened. This class is thread-safe, and
/// never calls the vendor while it holds its lock.
class Contexts {
public:
  struct OpenContext {
    int Number = -1, Ordinal = -1, Processors = 0;
    /// The stream in which the runtime does its own work in this context.
    VendorStream RuntimeStream = nullptr;
    /// The role is undecided until the process tracks taint.
    std::optional<VendorApi::Role> Role{};
  };

  static Contexts &get();

  /// Implements VendorApi::open().
  VendorApi::Role open(int Context, bool SharesMap);
  void close(int Context);
  std::vector<OpenContext> members();
  /// Returns the open context \p Context. If there is none with that number, it
  /// returns the first member, or else the first open context.
  OpenContext find(int Context);

  /// Handles the program's call to enable or disable the current device's
  /// access to \p Peer. If the runtime keeps that access on for the map, this
  /// returns the result that the vendor would have given. Otherwise it returns
  /// std::nullopt, and the call must go to the vendor.
  std::optional<Status> setPeerAccess(int Peer, bool Enables);

  /// Implements VendorApi::discard().
  void discard(int Context, uint64_t Address);
  std::vector<uint64_t> takeDiscarded(int Context);

private:
  bool create(int Context);
  void decideRole(const OpenContext &New);
  bool connect(int From, int To);

  std::mutex Mutex;
  /// Members come first, in the order in which they joined.
  std::vector<OpenContext> List;
  /// The pairs of devices between which the runtime needs peer access, and for
  /// each whether the program has enabled it too.
  std::map<std::pair<int, int>, bool> Peers;
  std::map<int, std::vector<uint64_t>> Discarded;
};

} // namespace gputaint::api

#endif

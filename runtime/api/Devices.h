//===- Devices.h - The devices that the runtime uses ------------*- C++ -*-===//
//
// All devices share one taint map. Its tables are on the first, and each
// page's shadow is beside it, so the runtime turns on peer access. The
// program does not notice that it is on.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_DEVICES_H
#define GPUTAINT_RUNTIME_API_DEVICES_H

#include "runtime/api/Real.h"

#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace gputaint::api {

/// Negative if there is none.
int currentDevice();

/// Hides the runtime's calls from the program: they act on the given device,
/// are allowed during a graph capture, and leave no last error behind.
class Scope {
public:
  explicit Scope(int Ordinal);
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;
  ~Scope();

private:
  KeepLastError Errors;
  int Former = -1;
  GPU(StreamCaptureMode) Mode = GPU(StreamCaptureModeRelaxed);
};

/// Thread-safe. See Driver::open().
class Devices {
public:
  struct Open {
    int Ordinal = -1, Processors = 0;
    Queue Own = nullptr;
  };

  static Devices &get();

  bool open(int Ordinal, bool SharesMap);
  void close(int Ordinal);
  std::vector<int> opened();
  bool areSeveral();
  /// The first, if that one is not open.
  Open find(int Ordinal);
  Open first() { return find(-1); }
  int likelyOwner(void *Stream);

  /// The program's own call on the current device's access to \p Peer. Nothing
  /// if the runtime has no use for that access.
  std::optional<Status> setPeerAccess(int Peer, bool Enables);

private:
  bool connect(int From, int To);

  std::mutex Mutex;
  std::vector<Open> List;
  /// The accesses that the map needs, and whether the program wants them too.
  std::map<std::pair<int, int>, bool> Peers;
};

} // namespace gputaint::api

#endif

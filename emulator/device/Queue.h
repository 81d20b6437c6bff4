//===- Queue.h - Streams whose work finishes late ---------------*- C++ -*-===//
//
// An operation runs when a host thread waits for it, together with only those
// that it depends on. A missing synchronisation therefore shows. Whatever
// nobody waits for runs in the background after a short delay.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_DEVICE_QUEUE_H
#define GPUTAINT_EMULATOR_DEVICE_QUEUE_H

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace gputaint::emu {

class Queue {
public:
  using Clock = std::chrono::steady_clock;
  struct Operation;
  using Ticket = std::shared_ptr<Operation>;
  using StreamId = uint64_t;

  /// Its work is ordered against that of every blocking stream.
  static constexpr StreamId LegacyStream = 0;

  Queue();

  StreamId createStream(bool Blocking, std::optional<int> Owner = {});
  /// The device whose kernels alone it takes, if there is one.
  std::optional<int> ownerOf(StreamId Id);
  void destroyStream(StreamId Id);
  bool hasStream(StreamId Id);
  bool isBlocking(StreamId Id);

  /// \p Run may be empty, and \p After null.
  Ticket submit(StreamId Id, std::function<void()> Run,
                const Ticket &After = nullptr);
  /// The stream's newest operation, or null.
  Ticket last(StreamId Id);

  bool isDone(const Ticket &Op);
  void wait(const Ticket &Op);
  void waitForAll();
  /// When \p Op, which is done, finished.
  Clock::time_point finishTime(const Ticket &Op);

  /// Work that has not started never will.
  void stopBackground();

private:
  struct Stream {
    bool Blocking = true;
    Ticket Last;
    std::optional<int> Owner;
  };

  void complete(std::unique_lock<std::mutex> &Lock, const Ticket &Op);
  void runBackground();

  std::mutex Mutex;
  std::condition_variable Finished;
  std::map<StreamId, Stream> Streams;
  /// Handles 1 and 2 have their own meaning in the vendors' APIs.
  StreamId NextStream = 16;
  std::deque<Ticket> Pending;
  bool BackgroundRunning = false, Stopped = false;
};

} // namespace gputaint::emu

#endif

//===- Queue.h - Streams whose work finishes late ---------------*- C++ -*-===//
//
// An operation runs when a host thread waits for it, together with only those
// that it depends on. A missing synchronisation therefore shows. Whatever
// nobody has started after a short delay runs in the background, on as many
// threads as it takes, so an operation that never ends holds up only those
// that depend on it.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_DEVICE_STREAMSET_H
#define GPUTAINT_EMULATOR_DEVICE_STREAMSET_H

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

struct Context;

/// One queue holds the streams of all contexts, because an event can make a
/// stream wait for one of another context. It is thread-safe.
class StreamSet {
public:
  using Clock = std::chrono::steady_clock;
  struct Operation;
  using Ticket = std::shared_ptr<Operation>;
  using StreamId = uint64_t;

  /// The work of a context's legacy stream is ordered against that of each of
  /// its blocking streams.
  enum class Ordering : uint8_t { Legacy, Blocking, NonBlocking };
  struct Stream {
    Context *Owner = nullptr;
    Ordering Order = Ordering::NonBlocking;
    int Priority = 0;
    StreamId Id = 0;
  };

  /// Returns the identifier that it gives to \p New.
  StreamId createStream(Stream New);
  Stream legacyStream(Context &Owner);
  /// Returns the calling thread's own stream.
  Stream perThreadStream(Context &Owner);
  std::optional<Stream> findStream(StreamId Id);
  /// The work that the stream holds still runs.
  void destroyStream(StreamId Id);
  void destroyStreams(const Context &Owner);

  /// \p Run may be empty, and \p After null.
  Ticket submit(const Stream &In, std::function<void()> Run,
                const Ticket &After = nullptr);
  /// Returns the stream's newest operation, or null if all are done.
  Ticket last(StreamId Id);

  bool isDone(const Ticket &Op);
  void wait(const Ticket &Op);
  void waitForAll(const Context &Owner, const Stream *Except = nullptr);
  /// When \p Op, which is done, finished.
  Clock::time_point finishTime(const Ticket &Op);

  /// Work that has not started never will.
  void stopBackground();

private:
  /// A stream's unfinished operations, with the oldest first.
  struct Backlog {
    Stream Of;
    std::deque<Ticket> Operations;
  };

  Stream defaultStream(Context &Owner, uint64_t Thread);
  void complete(std::unique_lock<std::mutex> &Lock, const Ticket &Op);
  Ticket findOverdue();
  void supervise();
  void runOverdue();

  std::mutex Mutex;
  std::condition_variable Finished;
  std::map<StreamId, Stream> Streams;
  /// The key is a context and a thread's number, or 0 for the legacy stream.
  std::map<std::pair<const Context *, uint64_t>, Stream> DefaultStreams;
  /// An idle stream has no entry here.
  std::map<StreamId, Backlog> Backlogs;
  /// Handles 1 and 2 have their own meaning in the vendors' APIs.
  StreamId NextStream = 16;
  uint64_t Submitted = 0;
  unsigned Workers = 0;
  bool Supervised = false, Stopped = false;
};

} // namespace gputaint::emu

#endif

//===- StreamSet.h - Streams whose work finishes late -----------*- C++ -*-===//
//
// A real GPU finishes asynchronous work some time after the call that asked for
// it, and a program that forgets to wait may read old data. The emulator makes
// that mistake show. An operation runs only when a host thread waits for it,
// and then on that thread, after just the operations that it depends on.
//
// Programs may also poll, or wait on memory. So an operation that nobody has
// started after a short delay runs in the background, on as many threads as it
// takes. One that never ends then holds up only those that depend on it.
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

/// The streams of all contexts. They are kept together because an event can
/// make a stream wait for one of another context. This class is thread-safe.
class StreamSet {
public:
  using Clock = std::chrono::steady_clock;
  struct Operation;
  /// Names an operation that has been submitted, so that one can wait for it.
  using Ticket = std::shared_ptr<Operation>;
  using StreamId = uint64_t;

  /// How a stream is ordered against the others of its context. Work in the
  /// legacy stream waits for all earlier work in the blocking streams, and they
  /// wait for it.
  enum class Ordering : uint8_t { Legacy, Blocking, NonBlocking };
  struct Stream {
    Context *Owner = nullptr;
    Ordering Order = Ordering::NonBlocking;
    int Priority = 0;
    StreamId Id = 0;
  };

  /// Adds the stream \p New, and returns the identifier that it gets.
  StreamId createStream(Stream New);
  Stream legacyStream(Context &Owner);
  /// Returns the calling thread's own default stream in \p Owner.
  Stream perThreadStream(Context &Owner);
  std::optional<Stream> findStream(StreamId Id);
  /// Makes the stream's identifier invalid. Work that it already holds still
  /// runs.
  void destroyStream(StreamId Id);
  void destroyStreams(const Context &Owner);

  /// Appends the operation \p Run to the stream \p In. It also waits for
  /// \p After, unless that is null. An empty \p Run only marks a point in the
  /// stream.
  Ticket submit(const Stream &In, std::function<void()> Run,
                const Ticket &After = nullptr);
  /// Returns the stream's newest operation, or null if all are done.
  Ticket last(StreamId Id);

  bool isDone(const Ticket &Op);
  void wait(const Ticket &Op);
  /// Waits for every stream of \p Owner, other than \p Except.
  void waitForAll(const Context &Owner, const Stream *Except = nullptr);
  /// Returns the time at which \p Op finished. It must be done.
  Clock::time_point finishTime(const Ticket &Op);

  /// Stops starting operations in the background. This is for the process's
  /// exit, when what they use may be gone.
  void stopBackground();

private:
  /// A stream's unfinished operations, with the oldest first.
  struct Backlog {
    Stream Of;
    std::deque<Ticket> Operations;
  };

  Stream defaultStream(Context &Owner, uint64_t Thread);
  /// Runs \p Op on the calling thread, after all that it depends on, or waits
  /// for the thread that is running it. The lock is dropped meanwhile.
  void complete(std::unique_lock<std::mutex> &Lock, const Ticket &Op);
  Ticket findOverdue();
  void supervise();
  void runOverdue();

  std::mutex Mutex;
  std::condition_variable Finished;
  std::map<StreamId, Stream> Streams;
  /// The default streams, by context and by the number of their thread. The
  /// legacy stream has the number 0.
  std::map<std::pair<const Context *, uint64_t>, Stream> DefaultStreams;
  /// The unfinished work of each stream. An idle stream has no entry.
  std::map<StreamId, Backlog> Backlogs;
  /// An identifier serves as the stream's handle. The first few are skipped,
  /// because the vendors' APIs give the handles 1 and 2 a special meaning.
  StreamId NextStream = 16;
  uint64_t Submitted = 0;
  unsigned Workers = 0;
  bool Supervised = false, Stopped = false;
};

} // namespace gputaint::emu

#endif

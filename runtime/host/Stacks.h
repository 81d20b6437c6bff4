//===- Stacks.h - The host's call stacks ------------------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_STACKS_H
#define GPUTAINT_RUNTIME_HOST_STACKS_H

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

namespace gputaint {

struct Frame {
  std::string Function, File;
  /// 0 if unknown. File may then name a binary and an offset in it.
  uint64_t Line = 0;

  std::string location() const;
};

/// " at a.cu:3", or nothing if the place is not known.
inline std::string at(const Frame &Place) {
  return Place.File.empty() ? "" : " at " + Place.location();
}

/// Innermost first.
using Stack = std::vector<Frame>;

/// The innermost frame outside the vendors' and gputaint's inline functions.
Frame ownFrame(const Stack &Frames);

/// Keeps the call stacks of the program's calls, and is thread-safe.
///
/// Capturing a stack is cheap. Finding its names and lines needs the dynamic
/// loader and a child process, so it is a step of its own, which is taken
/// without the runtime's lock and only when a stack is about to be read.
class StackDepot {
public:
  using Id = uint32_t;

  /// The empty stack.
  static constexpr Id None = 0;
  static constexpr int MaxFrames = 48;
  /// Past this many stacks, only the innermost frames of new ones are kept.
  static constexpr size_t MaxWholeStacks = 1 << 16;

  StackDepot() { Entries.push_back({nullptr, Stack()}); }

  /// The stack of the program's call into the runtime.
  Id capture(int MaxDepth = MaxFrames);
  /// Keeps a stack that is already known.
  Id add(Stack Frames);

  /// Looks up the addresses of all stacks that have been captured so far.
  void symbolize();
  bool isSymbolized();
  /// These two need a stack that was captured before a call of symbolize().
  Stack read(Id Which);
  /// The innermost frame that is the program's own.
  Frame place(Id Which);

  /// Whether some stacks have been cut short.
  bool isFull();

  /// Keeps the depot whole across a fork.
  void beforeFork() { Mutex.lock(); }
  void afterFork(bool InChild);

private:
  struct Entry {
    const std::vector<void *> *Addresses;
    /// For a stack that was added, in place of the addresses.
    Stack Frames;
  };

  /// Where on a thread's stack the return addresses of an entry were.
  struct Trace {
    bool isCurrent() const;

    std::vector<std::pair<void *const *, void *>> Slots;
    Id Entry;
  };

  Id intern(std::vector<void *> Returns);
  template <typename Fn> void forEachFrame(Id Which, Fn Visit);

  /// The first guards all members. The second keeps the symbolizer to one
  /// thread, and is never held with any other lock.
  std::mutex Mutex, SymbolizerMutex;
  /// By the frame of capture() and its depth. Checking one saves unwinding.
  std::map<std::pair<void *, int>, std::vector<Trace>> Traces;
  std::map<std::vector<void *>, Id> Ids;
  std::deque<Entry> Entries;
  /// Each return address is in one of these. It has several frames if functions
  /// were inlined there, and none if it is the runtime's own.
  std::unordered_map<void *, Stack> Symbolized;
  std::set<void *> Unsymbolized;
};

} // namespace gputaint

#endif

//===- Stacks.h - The host's call stacks ------------------------*- C++ -*-===//
//
// A report shows where the program marked, allocated, copied or launched. The
// runtime therefore captures a stack at many calls, and stores each distinct
// one once, in a StackDepot. The rest of the runtime keeps only its id.
//
//===----------------------------------------------------------------------===//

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
  /// The line is 0 if it is not known. File may then name a binary, and an
  /// offset in it.
  uint64_t Line = 0;

  std::string location() const;
  auto operator<=>(const Frame &) const = default;
};

/// Returns a text such as " at a.cu:3", which is empty for an unknown place.
inline std::string at(const Frame &Place) {
  return Place.File.empty() ? "" : " at " + Place.location();
}

/// A call stack has its innermost frame first.
using Stack = std::vector<Frame>;

/// Returns the innermost frame that the user has written: one outside the
/// vendors' and gputaint's inline functions, and outside installed Python
/// packages.
Frame ownFrame(const Stack &Frames);

/// Keeps the call stacks of the program's calls, and is thread-safe.
///
/// Capturing a stack is cheap. Finding its names and lines needs the dynamic
/// loader and a child process, so it is a separate step, symbolize(), which is
/// taken without the runtime's lock and only when a stack is about to be read.
class StackDepot {
public:
  using Id = uint32_t;

  /// The empty stack.
  static constexpr Id None = 0;
  static constexpr int MaxFrames = 48;
  /// Past this many stacks, only the innermost frames of new ones are kept.
  static constexpr size_t MaxWholeStacks = 1 << 16;

  /// While this is not None, capture() returns it. The Python package sets it
  /// around a series of calls that all come from one line.
  static thread_local Id Pinned;

  StackDepot() { Entries.emplace_back(); }

  /// Returns the stack of the program's call into the runtime. With
  /// \p WithPython, the lines of Python that led to the call are a part of it.
  Id capture(int MaxDepth = MaxFrames, bool WithPython = true);
  /// Returns the calling thread's Python frames alone.
  Id capturePython();
  /// Stores a stack whose frames are already known, such as one of device code.
  Id add(Stack Frames);

  /// Returns a stack that reads as \p Caller does, and also records that the
  /// framework's operator \p Name ran there. See Operators.h.
  Id ofOperator(Id Caller, std::string Name);
  /// Returns the name that ofOperator() has recorded, or an empty one.
  std::string operatorAt(Id Which);

  /// Looks up the addresses of all stacks that have been captured so far.
  void symbolize();
  bool isSymbolized();
  /// Returns the frames of a stack. It must have been captured before a call of
  /// symbolize().
  Stack read(Id Which);
  /// Returns ownFrame() of a stack, which must have been symbolized as for
  /// read().
  Frame place(Id Which);

  /// Whether some stacks have been cut short.
  bool isFull();

  /// Locks the depot across a fork, so that the child gets a consistent copy.
  void beforeFork() { Mutex.lock(); }
  void afterFork(bool InChild);

private:
  struct Entry {
    auto operator<=>(const Entry &) const = default;

    /// The return addresses of the native frames, if there are any.
    const std::vector<void *> *Addresses = nullptr;
    /// The frames that follow the native ones, and need no symbolizer: those of
    /// Python, or all those of a stack that add() has stored.
    Stack Frames;
    std::string Operator;
  };

  /// Remembers the slots of a thread's stack that held the return addresses of
  /// an entry. If they all still hold the same addresses, the call stack is the
  /// same, and need not be unwound again.
  struct Trace {
    bool isCurrent() const;

    std::vector<std::pair<void *const *, void *>> Slots;
    Id Entry;
  };

  Id captureNative(int MaxDepth);
  Id intern(std::vector<void *> Returns);
  Id intern(Entry New);
  template <typename Fn> void forEachFrame(Id Which, Fn Visit);

  /// Mutex guards all members. SymbolizerMutex keeps the symbolizer to one
  /// thread, and is never held with any other lock.
  std::mutex Mutex, SymbolizerMutex;
  /// The recent captures, by the address of captureNative()'s frame and the
  /// depth. Checking that one is still current is much cheaper than unwinding.
  std::map<std::pair<void *, int>, std::vector<Trace>> Traces;
  std::map<std::vector<void *>, Id> Ids;
  /// The stacks that have Python frames or an operator.
  std::map<Entry, Id> CompositeIds;
  std::deque<Entry> Entries;
  /// Each captured return address is in one of these two. Once symbolized, it
  /// has several frames if functions were inlined there, and none if it is in
  /// the runtime itself.
  std::unordered_map<void *, Stack> Symbolized;
  std::set<void *> Unsymbolized;
};

} // namespace gputaint

#endif

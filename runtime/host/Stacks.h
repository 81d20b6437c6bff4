//===- Stacks.h - The host's call stacks ------------------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_STACKS_H
#define GPUTAINT_RUNTIME_HOST_STACKS_H

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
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

/// Capturing is cheap. Names and lines come from llvm-symbolizer, if it is
/// there, when a stack is first read.
class StackDepot {
public:
  using Id = uint32_t;

  /// The empty stack.
  static constexpr Id None = 0;

  StackDepot() { Entries.push_back({nullptr, Stack()}); }

  /// The stack of the program's call into the runtime.
  Id capture(int MaxDepth = 48);
  /// Keeps a stack that is already known.
  Id add(Stack Frames);
  const Stack &read(Id Which);
  /// The innermost frame that is the program's own.
  Frame place(Id Which) { return ownFrame(read(Which)); }

private:
  struct Entry {
    const std::vector<void *> *Addresses;
    std::optional<Stack> Frames;
  };

  /// Where on a thread's stack the return addresses of an entry were.
  struct Trace {
    bool isCurrent() const;

    std::vector<std::pair<void *const *, void *>> Slots;
    Id Entry;
  };

  /// By the frame of capture() and its depth. Checking one saves unwinding.
  std::map<std::pair<void *, int>, std::vector<Trace>> Traces;
  std::map<std::vector<void *>, Id> Ids;
  std::deque<Entry> Entries;
};

} // namespace gputaint

#endif

//===- Heap.h - Device, pinned and managed memory ---------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_HEAP_H
#define GPUTAINT_EMULATOR_DEVICE_HEAP_H

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace gputaint::emu {

inline thread_local int CurrentDevice = 0;

/// Thread-safe. As on a card, freed device memory is handed out again with its
/// contents.
class Heap {
public:
  enum class Kind : uint8_t { Device, Variables, Managed, Pinned, Registered };
  struct Block {
    uint64_t Address, Size;
    Kind Type;
    int Owner = CurrentDevice;
  };

  explicit Heap(uint64_t Capacity);

  /// Returns 0 if there is no room.
  uint64_t allocate(uint64_t Size, Kind Type);
  /// Returns false if the range overlaps a block.
  bool registerHost(uint64_t Address, uint64_t Size);
  /// \p Address is that of a block.
  void release(uint64_t Address);
  /// Those of the current device.
  void releaseAll();

  std::optional<Block> find(uint64_t Address) const;
  uint64_t capacity() const { return Capacity; }
  uint64_t available() const;

private:
  uint64_t carve(uint64_t Size);
  void addHole(uint64_t Offset, uint64_t Size);
  void removeHole(uint64_t Offset, uint64_t Size);

  mutable std::mutex Mutex;
  const uint64_t Capacity;
  /// Reserved, and accessible up to Committed.
  uint64_t Arena = 0, Committed = 0, Used = 0;
  std::map<uint64_t, Block> Blocks;
  std::map<uint64_t, uint64_t> HolesByOffset;
  std::set<std::pair<uint64_t, uint64_t>> HolesBySize;
};

} // namespace gputaint::emu

#endif

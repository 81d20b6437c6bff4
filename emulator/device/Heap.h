//===- Heap.h - Device, pinned and managed memory ---------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_DEVICE_HEAP_H
#define GPUTAINT_EMULATOR_DEVICE_HEAP_H

#include "emulator/device/Context.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace gputaint::emu {

/// Thread-safe. As on a card, freed device memory is handed out again with its
/// contents.
class Heap {
public:
  enum class Kind : uint8_t {
    Device,
    /// Device memory from the stream-ordered allocator.
    Pooled,
    Variables,
    Managed,
    Pinned,
    Registered,
    /// Device addresses at which the program maps memory itself.
    Reserved,
  };
  struct Block {
    uint64_t Address = 0, Size = 0;
    Kind Type = Kind::Device;
    Context *Owner = CurrentContext;
    /// The size that the block first had. Work that was queued before
    /// reuse() may still access that much.
    uint64_t OriginalSize = Size;
  };

  explicit Heap(uint64_t Capacity);

  /// Returns 0 if there is no room.
  uint64_t allocate(uint64_t Size, Kind Type);
  /// Adds a block for addresses that the heap does not provide. Returns false
  /// if the range overlaps a block.
  bool adopt(uint64_t Address, uint64_t Size, Kind Type);
  /// Makes the block at \p Address a new allocation of \p Size bytes. Returns
  /// false if it is too small.
  bool reuse(uint64_t Address, uint64_t Size);
  void setOwner(uint64_t Address, Context &Owner);
  /// \p Address is that of a block.
  void release(uint64_t Address);
  /// Frees what dies with \p Owner, which reserved addresses never do.
  void releaseAll(const Context &Owner, bool KeepsPooled);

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

//===- Heap.h - Device, pinned and managed memory ---------------*- C++ -*-===//
//
// Device memory is carved out of one large reservation of address space, the
// arena, by best fit. Its addresses carry DeviceTag, so the host faults on
// them. Pinned and managed memory are ordinary pages, which both sides can
// reach. The heap also records memory that it does not provide, so that every
// address a kernel may use can be looked up in one place.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_DEVICE_HEAP_H
#define GPUTAINT_EMULATOR_DEVICE_HEAP_H

#include "emulator/device/Context.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace gputaint::emu {

/// The allocations of all devices, each of which is called a block here. The
/// class is thread-safe. As on a card, freed device memory is handed out again
/// with its old contents.
class Heap {
public:
  enum class Kind : uint8_t {
    Device,
    /// Device memory from the stream-ordered allocator.
    Pooled,
    /// The device variables of one loaded module.
    Variables,
    Managed,
    Pinned,
    /// The program's own host memory, which it has registered.
    Registered,
    /// Device addresses at which the program maps memory itself.
    Reserved,
  };
  struct Block {
    uint64_t Address = 0, Size = 0;
    Kind Type = Kind::Device;
    Context *Owner = CurrentContext;
    /// The size with which the block was first allocated. reuse() can make Size
    /// smaller, but earlier work in the stream may still access this much.
    uint64_t OriginalSize = Size;
  };

  explicit Heap(uint64_t Capacity);

  /// Returns the address of a new block, or 0 if there is no room.
  uint64_t allocate(uint64_t Size, Kind Type);
  /// Records a block of memory that the heap did not provide. Returns false if
  /// the range overlaps another block.
  bool adopt(uint64_t Address, uint64_t Size, Kind Type);
  /// Makes the block at \p Address stand for a new allocation of \p Size bytes.
  /// Returns false if the block is too small.
  bool reuse(uint64_t Address, uint64_t Size);
  void setOwner(uint64_t Address, Context &Owner);
  /// Frees the block that starts at \p Address, if there is one.
  void release(uint64_t Address);
  /// Frees the blocks of \p Owner, whose context is ending. Reserved addresses
  /// outlive it, and with \p KeepsPooled so do blocks of the kind Pooled.
  void releaseAll(const Context &Owner, bool KeepsPooled);

  /// Returns the block that holds \p Address, if there is one.
  std::optional<Block> find(uint64_t Address) const;
  uint64_t capacity() const { return Capacity; }
  uint64_t available() const;

private:
  /// Takes \p Size bytes from the smallest free range, or hole, that fits.
  uint64_t carve(uint64_t Size);
  void addHole(uint64_t Offset, uint64_t Size);
  void removeHole(uint64_t Offset, uint64_t Size);

  mutable std::mutex Mutex;
  const uint64_t Capacity;
  /// Arena is the address of the reservation, whose first Committed bytes have
  /// been made accessible. Used counts the bytes that are allocated.
  uint64_t Arena = 0, Committed = 0, Used = 0;
  std::map<uint64_t, Block> Blocks;
  std::map<uint64_t, uint64_t> HolesByOffset;
  std::set<std::pair<uint64_t, uint64_t>> HolesBySize;
};

} // namespace gputaint::emu

#endif

//===- State.h - What JIT-compiled kernels see of the emulator --*- C++ -*-===//
//
// Generated code reads these structures by offset and calls these services by
// name, so both sides take the layout from here.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_STATE_H
#define GPUTAINT_EMULATOR_EXEC_STATE_H

#include <cstdint>

namespace gputaint::emu {

/// Device pointers carry this bit, and kernels mask it off at each access. The
/// host therefore faults on them, as it does with a real card.
constexpr uint64_t DeviceTag = uint64_t(1) << 47;

template <typename T> T *untagged(T *Pointer) {
  return reinterpret_cast<T *>(reinterpret_cast<uint64_t>(Pointer) &
                               ~DeviceTag);
}

constexpr unsigned WarpSize = 32;
constexpr unsigned MaxBlockThreads = 1024;
constexpr unsigned BarrierCount = 16;

/// Shared addresses are offsets into a window. As on sm_90, its first KiB is
/// reserved.
constexpr uint32_t SharedWindowBytes = 256 << 10;
constexpr uint32_t SharedReservedBytes = 1 << 10;
constexpr uint32_t DefaultSharedLimit = 48 << 10;
constexpr uint32_t OptInSharedLimit = 227 << 10;
constexpr uint32_t LocalBytesPerThread = 512 << 10;

struct BlockState {
  uint32_t Index[3];
  uint32_t Size[3];
  uint32_t GridSize[3];
  uint32_t DynamicSharedBytes;
  uint32_t TotalSharedBytes;
  uint32_t Processor;
  uint32_t Processors;
  char *Shared;
};

struct ThreadState {
  uint32_t Index[3];
  uint32_t Lane;
  uint32_t Warp;
  /// The flag that `add.cc` writes and `addc` reads.
  uint32_t Carry;
  /// Local memory is apart from the native stack, and is never cleared.
  char *Local;
  uint64_t LocalUsed;
  BlockState *Block;
};

/// Runs one thread. Arguments holds the kernel's parameters, packed.
using KernelEntry = void (*)(const void *Arguments);

enum class WarpOp : uint8_t {
  Sync,
  ShuffleIndex,
  ShuffleUp,
  ShuffleDown,
  ShuffleButterfly,
  Ballot,
  All,
  Any,
  Uniform,
  MatchAny,
  MatchAll,
  Add,
  MinSigned,
  MaxSigned,
  MinUnsigned,
  MaxUnsigned,
  And,
  Or,
  Xor,
};

enum class Rounding : uint8_t { Nearest, Down, Up, Zero };
enum class RoundedOp : uint8_t { Add, Mul, Fma, Div, Sqrt };
enum class Format : uint8_t { Signed, Unsigned, Half, BFloat, Single, Double };

} // namespace gputaint::emu

#endif

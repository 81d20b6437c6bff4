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

/// A bit for each lane of a warp, which has 32 or 64.
using LaneMask = uint64_t;
constexpr unsigned MaxWarpSize = 64, NVIDIAWarpSize = 32;
constexpr unsigned MaxBlockThreads = 1024;
constexpr unsigned BarrierCount = 16;

/// Shared addresses are offsets into a window. For NVPTX its first KiB is
/// reserved, as on sm_90.
constexpr uint32_t SharedWindowBytes = 256 << 10;
constexpr uint32_t SharedReservedBytes = 1 << 10;
/// Cooperative groups keep their scratch space in this part of it.
constexpr uint32_t GroupScratchOffset = 256, GroupScratchBytes = 288;
constexpr uint32_t LocalBytesPerThread = 512 << 10;

/// What AMDGPU code reads of HSA's dispatch packet, and of the arguments that
/// follow a kernel's own from code object version 5 on.
struct DispatchPacket {
  uint16_t Header, Dimensions, BlockSize[3], Reserved;
  uint32_t GridThreads[3], PrivateBytes, SharedBytes;
  uint64_t Rest[4];
};
struct ImplicitArguments {
  uint32_t GridSize[3];
  uint16_t BlockSize[3], Remainder[3];
  uint64_t Reserved[2], GlobalOffset[3];
  uint16_t Dimensions;
  uint64_t Services[6];
  uint32_t DynamicSharedBytes;
  uint64_t Rest[16];
};

struct BlockState {
  uint32_t Index[3];
  uint32_t Size[3];
  uint32_t GridSize[3];
  uint32_t DynamicSharedBytes;
  uint32_t TotalSharedBytes;
  uint32_t Processor;
  uint32_t Processors;
  /// This is Launch::GridId.
  uint32_t Launch;
  /// Launch::Workspace, or null if the launch is not cooperative.
  uint64_t *Workspace;
  char *Shared;
  /// The same for all blocks of a launch.
  const DispatchPacket *Packet;
  ImplicitArguments Implicit;
  /// Takes the buffer accesses that are out of range.
  uint64_t Discarded;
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

/// Why the lanes of a warp wait for one another at a place in the code.
enum class Meeting : uint8_t {
  /// Ordinary accesses have to keep the order of a GPU's lockstep.
  Access,
  /// The other warps run before a volatile access, which may be meant for them.
  Volatile,
  /// This is a volatile read that may decide when a loop ends.
  Spin,
  ActiveMask,
  /// AMD's cross-lane operations need every lane that may still come.
  CrossLane,
};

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
  /// Takes from the lane that the selector names, or sends to it.
  Gather,
  Scatter,
  /// The selector is the control field of AMD's instruction.
  Dpp,
  Swizzle,
  /// The value points to a MatrixOperands.
  Matrix,
  /// It points to Fragments.
  Product,
};

enum class Rounding : uint8_t { Nearest, Down, Up, Zero };
enum class RoundedOp : uint8_t { Add, Mul, Fma, Div, Sqrt };
enum class Format : uint8_t { Signed, Unsigned, Half, BFloat, Single, Double };

/// One lane's part of an MFMA or WMMA instruction, as its registers hold it.
struct MatrixOperands {
  alignas(16) unsigned char Left[32], Right[32], Sum[128];
  /// The result is square, and the factors' other side is Depth. Integer
  /// factors have 8 bits, and an integer sum 32.
  uint8_t Side, Depth, Blocks;
  Format LeftFormat, RightFormat, SumFormat;
  /// CDNA has the first layout. In RDNA 3 each group of 16 lanes holds a whole
  /// factor, and each result has a register of its own. RDNA 4 shares the
  /// factors out among the groups, and packs results of 16 bits.
  enum LayoutTy : uint8_t { Mfma, Replicated, Packed } Layout;
  bool UpperHalf, Clamps;
};

} // namespace gputaint::emu

#endif

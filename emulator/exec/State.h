//===- State.h - What compiled kernels see of the emulator ------*- C++ -*-===//
//
// The JIT generates code that reads the structures here by offset, and passes
// the enumerations here to the builtins (Builtins.h) as numbers. The code
// generator and the code that runs kernels both take them from this header.
//
// A kernel finds everything through its ThreadState. Its pointers become host
// addresses as follows:
//
//   global   the pointer, with DeviceTag removed
//   shared   BlockState::Shared + the pointer, which is an offset
//   local    an address in ThreadState::Local, or on AMD an offset into it
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_STATE_H
#define GPUTAINT_EMULATOR_EXEC_STATE_H

#include <cstdint>

namespace gputaint::emu {

/// Pointers to device memory have this bit set, and kernels remove it at each
/// access. Host code that follows such a pointer therefore faults, as it does
/// with a real card.
constexpr uint64_t DeviceTag = uint64_t(1) << 47;

/// Returns the address at which the host can reach the memory of \p Pointer.
template <typename T> T *untagged(T *Pointer) {
  return reinterpret_cast<T *>(reinterpret_cast<uint64_t>(Pointer) &
                               ~DeviceTag);
}

/// One bit for each lane of a warp, which has 32 or 64 lanes.
using LaneMask = uint64_t;
constexpr unsigned MaxWarpSize = 64, NVIDIAWarpSize = 32;
constexpr unsigned MaxBlockThreads = 1024;
constexpr unsigned BarrierCount = 16;

/// A block's shared memory lies in a window of this size, and a shared address
/// is an offset into it. For NVPTX the first KiB is reserved, as on an sm_90.
constexpr uint32_t SharedWindowBytes = 256 << 10;
constexpr uint32_t SharedReservedBytes = 1 << 10;
/// Cooperative groups keep their scratch space in this part of the reserved
/// KiB.
constexpr uint32_t GroupScratchOffset = 256, GroupScratchBytes = 288;
constexpr uint32_t LocalBytesPerThread = 512 << 10;

/// AMDGPU code reads its launch's dimensions from these two structures: HSA's
/// dispatch packet, and the hidden arguments that follow a kernel's own from
/// code object version 5 on. Fields that nothing reads only keep the layout.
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

/// What all threads of the running block have in common.
struct BlockState {
  uint32_t Index[3];
  uint32_t Size[3];
  uint32_t GridSize[3];
  uint32_t DynamicSharedBytes;
  uint32_t TotalSharedBytes;
  uint32_t Processor;
  uint32_t Processors;
  /// A copy of Launch::GridId.
  uint32_t Launch;
  /// The address of Launch::Workspace, or null if the launch is not
  /// cooperative.
  uint64_t *Workspace;
  char *Shared;
  /// The launch's dispatch packet, which all its blocks share.
  const DispatchPacket *Packet;
  ImplicitArguments Implicit;
  /// A buffer access that is out of range is redirected to this word.
  uint64_t Discarded;
};

struct ThreadState {
  uint32_t Index[3];
  uint32_t Lane;
  uint32_t Warp;
  /// The flag that `add.cc` writes and `addc` reads.
  uint32_t Carry;
  /// The thread's local memory, of which frames occupy the first LocalUsed
  /// bytes. It is separate from the fiber's stack, and is never cleared, so
  /// that it keeps residue as a card's does.
  char *Local;
  uint64_t LocalUsed;
  BlockState *Block;
};

/// A compiled kernel, which runs one thread. \p Arguments points to the
/// kernel's packed parameters.
using KernelEntry = void (*)(const void *Arguments);

/// A meeting is a place in the code where the lanes of a warp wait for one
/// another; see Reconvergence.cpp. These are the reasons for one.
enum class Meeting : uint8_t {
  /// An ordinary access must keep the order that lockstep gives it on a GPU.
  Access,
  /// A volatile access may be meant for other warps, so those get to run first.
  Volatile,
  /// A volatile read may decide when a loop ends, so the lane may be spinning.
  Spin,
  /// `activemask` must see all the lanes that are at this place.
  ActiveMask,
  /// One of AMD's cross-lane operations needs every lane that may still arrive.
  CrossLane,
};

/// The operations that the lanes of a warp do together; see Collectives.h.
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
  /// Gather reads from the lane that the selector names. Scatter sends to it.
  Gather,
  Scatter,
  /// For these two, the selector is the control field of AMD's instruction.
  Dpp,
  Swizzle,
  /// AMD's product of matrices. Each lane's value points to a MatrixOperands.
  Matrix,
  /// NVIDIA's product of matrices. Each lane's value points to its Fragments.
  Product,
};

enum class Rounding : uint8_t { Nearest, Down, Up, Zero };
enum class RoundedOp : uint8_t { Add, Mul, Fma, Div, Sqrt };
enum class Format : uint8_t { Signed, Unsigned, Half, BFloat, Single, Double };

/// One lane's part of an MFMA or WMMA instruction, as its registers hold it.
struct MatrixOperands {
  alignas(16) unsigned char Left[32], Right[32], Sum[128];
  /// The instruction makes Blocks independent products. Each result has Side
  /// rows and columns, and each element sums Depth terms. Integer factors have
  /// 8 bits, and an integer sum has 32.
  uint8_t Side, Depth, Blocks;
  Format LeftFormat, RightFormat, SumFormat;
  /// How the matrices are spread over the lanes. Mfma is CDNA's layout.
  /// Replicated is RDNA 3's: each group of 16 lanes holds a whole factor, and
  /// each result has a register of its own. Packed is RDNA 4's: the factors are
  /// shared out among the groups, and results of 16 bits are packed.
  enum LayoutTy : uint8_t { Mfma, Replicated, Packed } Layout;
  bool UpperHalf, Clamps;
};

} // namespace gputaint::emu

#endif

//===- Effect.h - What an instruction does with taint -----------*- C++ -*-===//
//
// The passes do not look at opcodes or at intrinsics' names. They ask for an
// instruction's Effect, which says how it moves data, and for its Traits, which
// say what else it does. analysis/Effects.h gives the effect of any
// instruction, and asks the Target about those of a vendor. An instruction that
// no table knows has the effect Unknown, and is reported as `untracked`.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_TARGET_EFFECT_H
#define GPUTAINT_PASSES_TARGET_EFFECT_H

#include "common/abi/Images.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/BitmaskEnum.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <string>

namespace gputaint {

/// The bytes from Begin up to, but not including, End of one operand.
struct ByteSpan {
  unsigned Operand, Begin, End;
};

/// For each byte of a result, the operand bytes that it depends on.
using ByteFlow = llvm::SmallVector<llvm::SmallVector<ByteSpan, 2>, 8>;

/// Describes which texel of a texture or a surface an instruction accesses.
struct ImagePlace {
  abi::Lookup How;
  unsigned Axes, ElementBytes;
  /// Says where each coordinate is: the number of an operand, and the lane in
  /// it if that operand is a vector. The image's handle is the operand
  /// Effect::Pointer.
  std::optional<std::pair<unsigned, unsigned>> Coordinates[3];
};

LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();

/// What an instruction does besides moving data. The code that is added to the
/// start and the end of a kernel must not disturb any of this.
///
/// A thread that has exited no longer counts in a wait. So a thread that is
/// kept from exiting can make the others wait for ever, and a barrier that is
/// added can pair with one of the program's.
enum class Trait : uint16_t {
  None = 0,
  /// The instruction waits for other lanes of its own warp, as a shuffle does.
  WaitsForLanes = 1 << 0,
  /// The instruction is a barrier that every thread of the block takes part in.
  WaitsForBlock = 1 << 1,
  /// The instruction is any other barrier, such as one for a given number of
  /// threads.
  WaitsForGroup = 1 << 2,
  /// With either of these two traits, the instruction starts a copy from or to
  /// shared memory that goes on in the background. Each kind is waited for in
  /// its own way.
  StartsCopy = 1 << 3,
  StartsBulkCopy = 1 << 4,
  /// The instruction can tell how much shared memory the block has, so adding
  /// any could change what the program computes.
  ReadsSharedSize = 1 << 5,
  /// The instruction may reach shared memory that no variable of the module
  /// names.
  ReachesUnnamedShared = 1 << 6,
  ChangesRegisterCount = 1 << 7,
  /// The instruction gives the same result in all threads of a block.
  SameInBlock = 1 << 8,

  AnyBarrier = WaitsForBlock | WaitsForGroup,
  AnyWait = WaitsForLanes | AnyBarrier,
  /// An unknown instruction is assumed to have all these traits.
  OfUnknown = AnyWait | StartsCopy | StartsBulkCopy,
  LLVM_MARK_AS_BITMASK_ENUM(SameInBlock)
};

/// Says how one instruction moves data, and therefore taint. Kind decides which
/// of the other members have a meaning.
struct Effect {
  enum KindTy : uint8_t {
    /// The instruction moves no data, so its result, if any, is clean.
    None,
    /// The result is computed from the operands. Flow says from which of their
    /// bytes. If Flow is empty, each vector lane of the result depends on the
    /// same lane of every operand.
    Compute,
    /// Chooses between operands by a condition or a lane index.
    Choose,
    Phi,
    /// These four kinds access the memory at the address in operand Pointer.
    /// Those that write take their value from operand Data.
    Load,
    Store,
    Atomic,
    Fill,
    /// Copies memory. Operand 0 is the destination and operand 1 the source.
    Copy,
    /// Reads a texture or a surface, or writes the operands in Moved to one.
    Image,
    /// Takes one of the operands in Moved from some lane of the warp.
    Shuffle,
    /// Multiplies two matrices that are spread over the lanes of a warp, and
    /// adds the accumulator, whose operands are in Moved. The second factor
    /// starts at operand Data.
    Matrix,
    /// Combines operands across a warp or a block.
    Collective,
    /// Calls a function of this module that can be tracked.
    Call,
    /// Prints the format in operand 0, with the arguments that operand 1 points
    /// to.
    Print,
    /// These two send one part of a message of HIP's `printf`. PrintValues
    /// sends its operands. PrintString sends as many bytes from the address in
    /// operand Pointer as operand Data says.
    PrintValues,
    PrintString,
    /// These two are the device's `malloc` and `free`.
    Allocate,
    Release,
    /// These two are annotation markers, by which the source declares a value
    /// secret or asks whether it is tainted; see analysis/Declarations.h.
    MarkSecret,
    TestTaint,
    Branch,
    Return,
    /// Ends the thread normally.
    Exit,
    /// Ends the whole kernel with an error.
    Abort,
    /// The instruction is not understood, and Reason says why. Its result is
    /// assumed to be tainted, and it is reported as `untracked`.
    Unknown,
  };

  Effect(KindTy Kind = None) : Kind(Kind) {}

  static Effect access(KindTy Kind, unsigned Pointer, unsigned Data = 0) {
    Effect E(Kind);
    E.Pointer = Pointer;
    E.Data = Data;
    return E;
  }

  static Effect moving(KindTy Kind, llvm::ArrayRef<unsigned> Moved,
                       unsigned Data = 0) {
    Effect E = access(Kind, 0, Data);
    E.Moved.assign(Moved);
    return E;
  }
  static Effect flow(ByteFlow Flow) {
    Effect E(Compute);
    E.Flow = std::move(Flow);
    return E;
  }

  static Effect unknown(std::string Reason) {
    Effect E(Unknown);
    E.Reason = std::move(Reason);
    return E;
  }

  bool accessesMemory() const { return Kind >= Load && Kind <= Copy; }
  bool reads() const { return Kind == Load || Kind == Atomic || Kind == Copy; }
  bool writes() const { return accessesMemory() && Kind != Load; }

  KindTy Kind;
  /// These two, and the elements of Moved, are numbers of operands.
  unsigned Pointer = 0, Data = 0;
  llvm::SmallVector<unsigned, 2> Moved;
  ByteFlow Flow;
  ImagePlace Texels{};
  std::string Reason;
  /// Whether operand Pointer is one of AMD's buffer descriptors instead of an
  /// address; see Target::emitBufferAddress().
  bool Buffer = false;
  /// Whether each lane of a shuffle names the lane that its value goes to,
  /// instead of the lane that it reads from.
  bool Pushes = false;
  /// Whether an Unknown instruction may end the thread.
  bool MayExit = false;
};

} // namespace gputaint

#endif

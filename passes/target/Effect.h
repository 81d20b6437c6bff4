//===- Effect.h - What an instruction does with taint -----------*- C++ -*-===//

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

/// Bytes Begin up to End of one operand.
struct ByteSpan {
  unsigned Operand, Begin, End;
};

/// For each byte of a result, the operand bytes that it depends on.
using ByteFlow = llvm::SmallVector<llvm::SmallVector<ByteSpan, 2>, 8>;

/// The place of an access to a texture or a surface.
struct ImagePlace {
  abi::Lookup How;
  unsigned Axes, ElementBytes;
  /// Each is an operand, and its lane if it is a vector. The handle is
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
  /// Waits for lanes of its own warp, as a shuffle does.
  WaitsForLanes = 1 << 0,
  /// Waits at a barrier that every thread of the block takes part in.
  WaitsForBlock = 1 << 1,
  /// Takes part in any other barrier, such as one for a number of threads.
  WaitsForGroup = 1 << 2,
  /// These start a copy from or to shared memory that goes on after the
  /// instruction. Each kind has its own way to wait for the end.
  StartsCopy = 1 << 3,
  StartsBulkCopy = 1 << 4,
  /// Can tell how much shared memory the block has.
  ReadsSharedSize = 1 << 5,
  /// May reach shared memory that is no variable of the module's.
  ReachesUnnamedShared = 1 << 6,
  ChangesRegisterCount = 1 << 7,
  /// Gives the same result in all threads of a block.
  SameInBlock = 1 << 8,

  AnyBarrier = WaitsForBlock | WaitsForGroup,
  AnyWait = WaitsForLanes | AnyBarrier,
  /// An instruction that is not known is taken to do all this.
  OfUnknown = AnyWait | StartsCopy | StartsBulkCopy,
  LLVM_MARK_AS_BITMASK_ENUM(SameInBlock)
};

struct Effect {
  enum KindTy : uint8_t {
    /// Moves no data: its result, if any, is clean.
    None,
    /// The result follows from the operands: by Flow if that is not empty, and
    /// otherwise each lane from the same lane of each operand.
    Compute,
    /// Chooses between operands by a condition or a lane index.
    Choose,
    Phi,
    /// These four have the address in operand Pointer.
    Load,
    Store,
    Atomic,
    Fill,
    /// Operand 0 is the destination and operand 1 the source.
    Copy,
    /// Reads a texture or a surface, or writes the operands in Moved to one.
    Image,
    /// Takes one of the operands in Moved from some lane.
    Shuffle,
    /// Multiplies factors that are spread over the lanes, and adds the operands
    /// in Moved. The second factor starts at operand Data.
    Matrix,
    /// Combines operands across a warp or a block.
    Collective,
    /// A call to a function of this module.
    Call,
    /// Prints the format in operand 0, with the arguments that operand 1 points
    /// to.
    Print,
    /// Sends part of a message: its operands, or as many bytes at operand
    /// Pointer as operand Data says.
    PrintValues,
    PrintString,
    /// `malloc` and `free`.
    Allocate,
    Release,
    /// The markers of the source's own word on a value; see Declarations.h.
    MarkSecret,
    TestTaint,
    Branch,
    Return,
    /// Ends the thread normally.
    Exit,
    /// Ends the whole kernel with an error.
    Abort,
    /// Rule 9. Reason says why.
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
  unsigned Pointer = 0, Data = 0;
  llvm::SmallVector<unsigned, 2> Moved;
  ByteFlow Flow;
  ImagePlace Texels{};
  std::string Reason;
  /// Operand Pointer is a descriptor; see Target::emitBufferAddress().
  bool Buffer = false;
  /// In a shuffle, each lane says where its value goes.
  bool Pushes = false;
  /// An unknown instruction may end the thread.
  bool MayExit = false;
};

} // namespace gputaint

#endif

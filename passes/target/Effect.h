//===- Effect.h - What an instruction does with taint -----------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_TARGET_EFFECT_H
#define GPUTAINT_PASSES_TARGET_EFFECT_H

#include "common/abi/Images.h"

#include "llvm/ADT/ArrayRef.h"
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

//===- Matrix.h - Where the lanes keep a matrix -----------------*- C++ -*-===//
//
// PTX documents the layouts of `mma`. It leaves those of `wmma` open; they are
// taken to be tiles of the former.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PTX_MATRIX_H
#define GPUTAINT_PTX_MATRIX_H

#include "ptx/Expander.h"

#include <optional>

namespace gputaint::ptx {

enum class Number : uint8_t {
  F16,
  BF16,
  TF32,
  F32,
  F64,
  E4M3,
  E5M2,
  S8,
  U8,
  S4,
  U4,
  B1,
  S32
};
unsigned bitsOf(Number Of);

/// One operand of a product. A line is a row, or for B a column. Lane L has
/// parts of the lines L / 4 + 8 N.
struct Fragment {
  enum UseTy : uint8_t { A, B, Sum };
  struct Position {
    unsigned Line, Along;
  };

  unsigned bits() const { return bitsOf(Element); }
  unsigned registerBits() const { return std::max(bits(), 32U); }
  /// The distinct elements of one lane. Some registers may repeat them.
  unsigned elements() const { return Lines * Length / 32; }
  /// How far Along moves from one lane of a line to the next.
  unsigned step() const { return Use == Sum ? 2 : registerBits() / bits(); }
  Position positionOf(unsigned Lane, unsigned Index) const;

  UseTy Use;
  Number Element;
  unsigned Lines, Length, Registers;
};

/// D = A B + C.
struct Product {
  /// Takes the mnemonic of an `mma`, or the name of a `wmma.mma` intrinsic.
  static std::optional<Product> parse(llvm::StringRef Name);

  Fragment A, B, C, D;
  bool Saturates;
};

/// Bits of a register, and where they are in memory.
struct Piece {
  unsigned Register, Shift, Bits;
  llvm::Value *Address;
};
using Pieces = llvm::SmallVector<Piece>;

/// For the name of a `wmma.load` or `wmma.store` intrinsic. \p Stride may be
/// null. Empty if the name is not understood.
Pieces piecesOfFragment(llvm::IRBuilderBase &B, llvm::StringRef Name,
                        llvm::Value *Lane, llvm::Value *Base,
                        llvm::Value *Stride);

/// Gives the i32 that the lane in the second argument has in the first.
using Shuffle = llvm::function_ref<llvm::Value *(llvm::Value *, llvm::Value *)>;

/// These three are for `ldmatrix` and `stmatrix`, whose rarer forms have no
/// matrices and no pieces.
unsigned matricesOf(Expander &Access);
/// The shared address that this lane gives.
llvm::Value *rowOf(llvm::IRBuilderBase &B, Expander &Access);
Pieces piecesOfRows(llvm::IRBuilderBase &B, Expander &Access, llvm::Value *Lane,
                    Shuffle From);
/// Loads the statement's first operand, or stores its second.
void accessPieces(llvm::IRBuilderBase &B, Expander &Access, bool Loads,
                  llvm::ArrayRef<Piece> All);
/// What `movmatrix` makes of \p Source.
llvm::Value *transpose(llvm::IRBuilderBase &B, llvm::Value *Lane,
                       llvm::Value *Source, Shuffle From);

/// These give and take the registers as integers.
llvm::SmallVector<llvm::Value *> loadPieces(llvm::IRBuilderBase &B,
                                            llvm::ArrayRef<Piece> All);
llvm::SmallVector<llvm::StoreInst *>
storePieces(llvm::IRBuilderBase &B, llvm::ArrayRef<Piece> All,
            llvm::ArrayRef<llvm::Value *> Registers);
llvm::SmallVector<llvm::Value *>
joinPieces(llvm::IRBuilderBase &B, llvm::ArrayRef<Piece> All,
           llvm::ArrayRef<llvm::Value *> Values);

} // namespace gputaint::ptx

#endif

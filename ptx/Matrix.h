//===- Matrix.h - Where the lanes keep a matrix -----------------*- C++ -*-===//
//
// PTX documents the layouts of `mma`. It leaves those of `wmma` open; they are
// taken to be tiles of the former.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PTX_MATRIX_H
#define GPUTAINT_PTX_MATRIX_H

#include "ptx/Expander.h"

#include <array>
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

/// Moves bytes between the lanes of a warp. The byte N of lane L has the index
/// 32 L + N. All the sizes of a matrix are powers of two, so a byte's index
/// before the move has the same bits as afterwards, in another order.
struct Exchange {
  static constexpr unsigned ByteBits = 5, MaxBytes = 1 << ByteBits;

  /// Returns the index of the byte that arrives at \p Index.
  unsigned sourceOf(unsigned Index) const;

  /// How many bytes each lane receives.
  unsigned Bytes = 0;
  /// The source of each index that has a single bit. It is 0 for a bit that
  /// only tells copies of a byte apart.
  std::array<unsigned, size_t(2) * ByteBits> Sources{};
};

/// An access to a matrix in memory, divided so that each lane covers one run of
/// adjacent bytes. Those are not the bytes in that lane's registers.
struct Runs {
  /// Takes the name of a `wmma.load` or `wmma.store` intrinsic, or the mnemonic
  /// of an `ldmatrix` or `stmatrix`.
  static std::optional<Runs> parse(llvm::StringRef Name);

  unsigned bytes() const { return ToRuns.Bytes; }
  /// Whether all of a run goes to one register, in one group of four lanes. If
  /// that is a register of a factor, the run then lies in one of its lines.
  bool staysInLine() const;

  Exchange ToRegisters, ToRuns;
  unsigned RegisterBytes = 4;
  /// These are for `wmma`, where consecutive lanes cover a row of memory.
  unsigned RowBytes = 0, ElementBits = 0;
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

} // namespace gputaint::ptx

#endif

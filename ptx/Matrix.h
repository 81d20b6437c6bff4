//===- Matrix.h - Where the lanes keep a matrix -----------------*- C++ -*-===//
//
// A tensor-core instruction works on matrices that are spread over the
// registers of a warp's 32 lanes. The part that one lane holds is a fragment.
// For example, these lanes hold the elements of a 16 x 8 accumulator:
//
//   column   0  1   2  3   4  5   6  7
//   row 0    0  0   1  1   2  2   3  3
//   row 1    4  4   5  5   6  6   7  7
//    ...
//   row 7   28 28  29 29  30 30  31 31     rows 8 to 15 repeat these
//
// The pass uses these layouts to move taint, and the emulator to move values.
// PTX documents the layouts of `mma`. It leaves those of `wmma` open, and they
// are assumed to be tiles of the former.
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

/// The layout of one operand of a product. A line is a row, or for the factor B
/// a column. Lane L has parts of the lines L / 4 + 8 N, for each N.
struct Fragment {
  enum UseTy : uint8_t { A, B, Sum };
  struct Position {
    unsigned Line, Along;
  };

  unsigned bits() const { return bitsOf(Element); }
  unsigned registerBits() const { return std::max(bits(), 32U); }
  /// Returns the number of distinct elements in one lane. Some fragments have
  /// more registers than those need, and repeat them.
  unsigned elements() const { return Lines * Length / 32; }
  /// Returns how many adjacent elements of a line one lane holds, which is how
  /// far Along moves from one lane to the next.
  unsigned step() const { return Use == Sum ? 2 : registerBits() / bits(); }
  /// Returns where element \p Index of the lane \p Lane lies in the matrix.
  Position positionOf(unsigned Lane, unsigned Index) const;

  UseTy Use;
  Number Element;
  unsigned Lines, Length, Registers;
};

/// The layouts of the operands of the matrix product D = A B + C.
struct Product {
  /// Decodes \p Name, the mnemonic of an `mma` or the name of a `wmma.mma`
  /// intrinsic. Returns std::nullopt for a form that is not known.
  static std::optional<Product> parse(llvm::StringRef Name);

  Fragment A, B, C, D;
  bool Saturates;
};

/// Describes a rearrangement of bytes between the lanes of a warp. Byte N of
/// lane L has the index 32 L + N. All the sizes of a matrix are powers of two,
/// so a byte's index before the move has the same bits as afterwards, in
/// another order.
struct Exchange {
  static constexpr unsigned ByteBits = 5, MaxBytes = 1 << ByteBits;

  /// Returns the index of the byte that arrives at \p Index.
  unsigned sourceOf(unsigned Index) const;

  /// How many bytes each lane receives.
  unsigned Bytes = 0;
  /// Element N is the source of the index that has only bit N set. The source
  /// of any other index is the OR of those of its bits. An element is 0 if its
  /// bit only tells copies of one byte apart.
  std::array<unsigned, size_t(2) * ByteBits> Sources{};
};

/// Describes an access to a matrix in memory as if each lane accessed one run
/// of adjacent bytes. A lane's run is not what its registers hold, so two
/// exchanges lead from the runs to the registers and back.
struct Runs {
  /// Decodes \p Name, the name of a `wmma.load` or `wmma.store` intrinsic or
  /// the mnemonic of an `ldmatrix` or `stmatrix`. Returns std::nullopt for a
  /// form that cannot be divided into runs.
  static std::optional<Runs> parse(llvm::StringRef Name);

  unsigned bytes() const { return ToRuns.Bytes; }
  /// Whether all of a run goes to one register, in one group of four lanes. If
  /// that is a register of a factor, the run then lies in one of its lines.
  bool staysInLine() const;

  Exchange ToRegisters, ToRuns;
  unsigned RegisterBytes = 4;
  /// The size of a row in memory, and of an element. These are set only for
  /// `wmma`, where consecutive lanes cover a row.
  unsigned RowBytes = 0, ElementBits = 0;
};

/// Says that the Bits bits from bit Shift of one of a lane's registers lie at
/// Address in memory.
struct Piece {
  unsigned Register, Shift, Bits;
  llvm::Value *Address;
};
using Pieces = llvm::SmallVector<Piece>;

/// Emits the addresses of the pieces that \p Lane accesses in the `wmma.load`
/// or `wmma.store` intrinsic \p Name. \p Stride is null if the rows are
/// adjacent. Returns an empty list if the name is not understood.
Pieces piecesOfFragment(llvm::IRBuilderBase &B, llvm::StringRef Name,
                        llvm::Value *Lane, llvm::Value *Base,
                        llvm::Value *Stride);

/// Emits a shuffle. It returns the value that its first argument, an i32, has
/// in the lane that its second argument names.
using Shuffle = llvm::function_ref<llvm::Value *(llvm::Value *, llvm::Value *)>;

/// Returns how many 8 x 8 matrices the `ldmatrix` or `stmatrix` in \p Access
/// moves, or 0 for the rarer forms that are not understood.
unsigned matricesOf(Expander &Access);
/// Emits the address of the row in shared memory that this lane gives to an
/// `ldmatrix` or `stmatrix`.
llvm::Value *rowOf(llvm::IRBuilderBase &B, Expander &Access);
/// Emits the addresses of the pieces that \p Lane accesses in an `ldmatrix` or
/// `stmatrix`. Returns an empty list for a form that is not understood.
Pieces piecesOfRows(llvm::IRBuilderBase &B, Expander &Access, llvm::Value *Lane,
                    Shuffle From);
/// With \p Loads, loads the pieces \p All into the statement's first operand.
/// Otherwise stores its second operand to them.
void accessPieces(llvm::IRBuilderBase &B, Expander &Access, bool Loads,
                  llvm::ArrayRef<Piece> All);
/// Emits the result that `movmatrix`, which transposes an 8 x 8 matrix, gives
/// \p Lane for the register \p Source.
llvm::Value *transpose(llvm::IRBuilderBase &B, llvm::Value *Lane,
                       llvm::Value *Source, Shuffle From);

} // namespace gputaint::ptx

#endif

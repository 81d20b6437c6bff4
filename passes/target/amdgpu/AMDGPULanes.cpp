//===- AMDGPULanes.cpp - Taint between the lanes of a wave ----------------===//
//
// Emits the code that moves taint between lanes for AMD's shuffles and matrix
// instructions. A shuffle is simply repeated on the taint. For a matrix
// product, ballots tell every lane which rows and columns of the factors are
// tainted, and each lane picks those that its own results lie in.
//
//===----------------------------------------------------------------------===//

#include "passes/target/amdgpu/AMDGPU.h"

#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gputaint::amdgpu {
namespace {

Value *emitLaneIndex(IRBuilderBase &B) {
  Value *All = B.getInt32(~0U);
  return B.CreateIntrinsic(Intrinsic::amdgcn_mbcnt_hi,
                           {All, B.CreateIntrinsic(Intrinsic::amdgcn_mbcnt_lo,
                                                   {All, B.getInt32(0)})});
}

/// Emits whether \p Ballot has any of the lanes in \p Pattern, once those are
/// shifted up by \p First.
Value *anyOfLanes(IRBuilderBase &B, Value *Ballot, Value *First,
                  uint64_t Pattern) {
  return B.CreateIsNotNull(B.CreateAnd(
      B.CreateLShr(Ballot, B.CreateZExt(First, B.getInt64Ty())), Pattern));
}

/// Returns the number of rows, and of columns, of the square result of
/// \p Product. Returns 0 if the instruction is sparse, or first moves its
/// factors between lanes, so that its layout is not followed.
unsigned sideOf(const CallBase &Product) {
  static const Regex Shape("^llvm.amdgcn.(mfma|wmma)\\.[a-z0-9]+\\.([0-9]+)x");
  SmallVector<StringRef> Parts;
  unsigned Side = 0;
  if (!Shape.match(spelling(Product), &Parts) ||
      Parts[2].getAsInteger(10, Side))
    return 0;
  bool Plain = Parts[1] == "wmma" ||
               all_of(drop_begin(Product.args(), 3), [](const Use &Modifier) {
                 return isa<Constant>(Modifier) &&
                        cast<Constant>(Modifier)->isNullValue();
               });
  return Plain ? Side : 0;
}

/// Lets each lane ask for the taint of any line of one factor. A line is a row
/// of the first factor or a column of the second, and lies in the lanes whose
/// numbers are equal modulo a period.
class FactorLines {
public:
  /// \p OfLane is this lane's taint, as Target::OperandTaint gives it.
  FactorLines(IRBuilderBase &B, Value *OfLane, unsigned Period,
              unsigned WaveSize, abi::Layout Map)
      : B(B) {
    for (unsigned Lane = 0; Lane < WaveSize; Lane += Period)
      Pattern |= uint64_t(1) << Lane;
    if (!Map.HasLabels) {
      Ballot = emitBallot(B, OfLane);
      return;
    }
    // A ballot for each bit gives every lane the labels of its own line. Unlike
    // a permutation, that reaches across the halves of RDNA's wide waves.
    Value *First = B.CreateURem(emitLaneIndex(B), B.getInt32(Period));
    Labels = B.getInt32(0);
    for (unsigned Bit : seq(Map.bitsPerByte())) {
      Value *Votes =
          emitBallot(B, B.CreateIsNotNull(B.CreateAnd(OfLane, 1U << Bit)));
      Labels = B.CreateOr(B.CreateSelect(anyOfLanes(B, Votes, First, Pattern),
                                         B.getInt32(1U << Bit), B.getInt32(0)),
                          Labels);
    }
  }

  /// Emits an i32 with the taint of the line whose lowest lane is \p First.
  Value *of(Value *First) const {
    if (Ballot)
      return B.CreateZExt(anyOfLanes(B, Ballot, First, Pattern),
                          B.getInt32Ty());
    return B.CreateIntrinsic(Intrinsic::amdgcn_ds_bpermute,
                             {B.CreateShl(First, 2), Labels});
  }

private:
  IRBuilderBase &B;
  uint64_t Pattern = 0;
  Value *Ballot = nullptr, *Labels = nullptr;
};

} // namespace

Value *emitBallot(IRBuilderBase &B, Value *Flag) {
  return B.CreateIntrinsic(Intrinsic::amdgcn_ballot, B.getInt64Ty(), Flag);
}

Value *emitSameShuffle(IRBuilderBase &B, const CallBase &Shuffle,
                       ArrayRef<Value *> Words, const Architecture &Arch) {
  unsigned WaveSize = waveSize(*Shuffle.getFunction(), Arch);
  SmallVector<Value *> Args(Shuffle.args());
  for (auto [Operand, Word] :
       zip_equal(SmallVector(effectOf(Shuffle, Arch).Moved), Words))
    Args[Operand] = Word;
  Intrinsic::ID ID = Shuffle.getIntrinsicID();
  Value *Moved = B.CreateIntrinsic(B.getInt32Ty(), ID, Args);

  // With this flag, any lane may read one that is not active, and so has sent
  // no taint. The result is exact only if all lanes are active.
  constexpr unsigned FetchesInactive = 4;
  if (is_contained(
          {Intrinsic::amdgcn_permlane16, Intrinsic::amdgcn_permlanex16}, ID) &&
      cast<ConstantInt>(Args[FetchesInactive])->isOne())
    return B.CreateSelect(
        B.CreateICmpEQ(emitBallot(B, B.getTrue()),
                       B.getInt64(maskTrailingOnes<uint64_t>(WaveSize))),
        Moved, B.getInt32(~0U));

  // These two intrinsics read a lane even if it is inactive, and so has sent no
  // taint. The result then counts as tainted.
  Value *Source = nullptr;
  if (ID == Intrinsic::amdgcn_readlane)
    Source = B.CreateAnd(Args[1], WaveSize - 1);
  else if (ID == Intrinsic::amdgcn_permlane64 && WaveSize == 64)
    Source = B.CreateXor(emitLaneIndex(B), 32);
  if (!Source)
    return Moved;
  return B.CreateSelect(anyOfLanes(B, emitBallot(B, B.getTrue()), Source, 1),
                        Moved, B.getInt32(~0U));
}

/// One instruction multiplies Blocks pairs of matrices, whose results have Side
/// rows and columns. Row or column I of pair K lies in the lanes whose numbers
/// are I + K * Side, modulo Side * Blocks. A lane's results all lie in one
/// column, and each group of Side lanes has different rows.
Target::MatrixTaint emitProductTaint(IRBuilderBase &B, const CallBase &Product,
                                     Target::OperandTaint Of, abi::Layout Map,
                                     const Architecture &Arch) {
  // Operands that are neither the second factor nor the accumulator count as
  // part of the first factor.
  Effect E = effectOf(Product, Arch);
  SmallVector<unsigned> Others;
  copy_if(seq(Product.arg_size()), std::back_inserter(Others),
          [&](unsigned Operand) {
            return Operand != E.Data && Operand != E.Moved[0];
          });
  Value *Left = Of(Others), *Right = Of(E.Data);
  unsigned Side = sideOf(Product),
           WaveSize = waveSize(*Product.getFunction(), Arch);
  if (Side == 0)
    return {{FactorLines(B, B.CreateOr(Left, Right), 1, WaveSize, Map)
                 .of(B.getInt32(0))},
            1};

  // Before RDNA 4, a result of 16 bits has a register to itself.
  bool IsRDNA4 = Arch.Family == Architecture::RDNA4;
  Type *Result = Product.getType();
  unsigned ElementBits =
      std::max(Result->getScalarSizeInBits(), IsRDNA4 ? 16U : 32U);
  unsigned Elements = Result->getPrimitiveSizeInBits() / ElementBits;
  unsigned Groups = WaveSize / Side, Blocks = Elements * Groups / Side;
  // Run is the number of adjacent rows that one lane holds.
  unsigned Run = ElementBits == 32 && Arch.isCDNA() ? 4 : 1;

  FactorLines Rows(B, Left, Side * Blocks, WaveSize, Map),
      Columns(B, Right, Side * Blocks, WaveSize, Map);
  Value *Lane = emitLaneIndex(B);
  Value *Column = B.CreateURem(Lane, B.getInt32(Side)),
        *Group = B.CreateUDiv(Lane, B.getInt32(Side));
  unsigned Width = Map.bitsPerByte();
  Target::Words Roots(divideCeil(Elements * Width, 32), B.getInt32(0));
  for (unsigned Element = 0; Element < Elements; ++Element) {
    Value *Block = nullptr, *Row = nullptr;
    if (IsRDNA4) {
      // The odd groups hold the lower half of the rows. In a wave of 64, the
      // last two groups hold the second half of each half.
      Block = B.getInt32(0);
      Row = B.CreateOr({B.CreateShl(B.CreateAnd(Group, 1), 3),
                        B.CreateShl(B.CreateAnd(Group, 2), 1),
                        B.getInt32(Element)});
    } else if (Groups > Side) {
      Block = B.CreateURem(Group, B.getInt32(Blocks));
      Row = B.CreateAdd(B.CreateUDiv(Group, B.getInt32(Blocks)),
                        B.getInt32(Element));
    } else {
      unsigned InBlock = Element % (Elements / Blocks);
      Block = B.getInt32(Element / (Elements / Blocks));
      Row = B.CreateAdd(
          B.CreateMul(Group, B.getInt32(Run)),
          B.getInt32((InBlock / Run * Run * Groups) + (InBlock % Run)));
    }
    Value *First = B.CreateMul(Block, B.getInt32(Side));
    Value *OfRow = Rows.of(B.CreateAdd(First, Row));
    Value *Taint = B.CreateOr(OfRow, Columns.of(B.CreateAdd(First, Column)));
    Value *&Word = Roots[Element * Width / 32];
    Word = B.CreateOr(B.CreateShl(Taint, Element * Width % 32), Word);
  }
  return {Roots, Elements};
}

} // namespace gputaint::amdgpu

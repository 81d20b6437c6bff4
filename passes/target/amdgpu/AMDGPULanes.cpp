//===- AMDGPULanes.cpp - Taint between the lanes of a wave ----------------===//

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

/// Whether one of \p Pattern's lanes, moved up by \p First, is in \p Ballot.
Value *anyOfLanes(IRBuilderBase &B, Value *Ballot, Value *First,
                  uint64_t Pattern) {
  return B.CreateIsNotNull(B.CreateAnd(
      B.CreateLShr(Ballot, B.CreateZExt(First, B.getInt64Ty())), Pattern));
}

/// The side of the square result, or 0 if the instruction moves its factors
/// between lanes first, or is sparse.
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

  // These two read a lane even if it is not active, and so has sent no taint.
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

/// An instruction multiplies Blocks pairs of matrices. Row or column I of block
/// K lies in the lanes that are I + K * Side modulo Side * Blocks. A lane's
/// results are all in one column, and each group of Side lanes has other rows.
SmallVector<Value *> emitMatrixFlags(IRBuilderBase &B, const CallBase &Product,
                                     Value *Left, Value *Right,
                                     const Architecture &Arch) {
  unsigned Side = sideOf(Product),
           WaveSize = waveSize(*Product.getFunction(), Arch);
  if (Side == 0)
    return {B.CreateIsNotNull(emitBallot(B, B.CreateOr(Left, Right)))};

  // Before RDNA 4, a result of 16 bits has a register to itself.
  bool IsRDNA4 = Arch.Family == Architecture::RDNA4;
  Type *Result = Product.getType();
  unsigned ElementBits =
      std::max(Result->getScalarSizeInBits(), IsRDNA4 ? 16U : 32U);
  unsigned Elements = Result->getPrimitiveSizeInBits() / ElementBits;
  unsigned Groups = WaveSize / Side, Blocks = Elements * Groups / Side;
  // How many adjacent rows one lane holds.
  unsigned Run = ElementBits == 32 && Arch.isCDNA() ? 4 : 1;
  uint64_t Pattern = 0;
  for (unsigned Lane = 0; Lane < WaveSize; Lane += Side * Blocks)
    Pattern |= uint64_t(1) << Lane;

  Value *Rows = emitBallot(B, Left), *Columns = emitBallot(B, Right);
  Value *Lane = emitLaneIndex(B);
  Value *Column = B.CreateURem(Lane, B.getInt32(Side)),
        *Group = B.CreateUDiv(Lane, B.getInt32(Side));
  SmallVector<Value *> Flags;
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
    Flags.push_back(B.CreateOr(
        anyOfLanes(B, Rows, B.CreateAdd(First, Row), Pattern),
        anyOfLanes(B, Columns, B.CreateAdd(First, Column), Pattern)));
  }
  return Flags;
}

} // namespace gputaint::amdgpu

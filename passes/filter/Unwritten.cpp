//===- Unwritten.cpp - Local arrays that are filled before use ------------===//

#include "passes/filter/Unwritten.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

namespace {

/// The analysis keeps a bit for each byte, so it gives up on larger arrays.
constexpr uint64_t MostBytes = 1 << 16;

/// A store, copy or fill that writes bytes at a known place in the array.
struct Write {
  const Instruction *By;
  uint64_t Begin, End;
};

/// Sorts the uses of \p Pointer into writes and all others. \p Offset is the
/// pointer's distance from the start of the array, if that is known.
void collectUses(const Value &Pointer, std::optional<uint64_t> Offset,
                 SmallVectorImpl<Write> &Writes,
                 SmallVectorImpl<const Use *> &Others) {
  for (const Use &U : Pointer.uses()) {
    const auto *By = cast<Instruction>(U.getUser());
    const DataLayout &DL = By->getDataLayout();
    const auto *Bulk = dyn_cast<MemIntrinsic>(By);
    if (const auto *Step = dyn_cast<GetElementPtrInst>(By)) {
      APInt More(DL.getIndexTypeSizeInBits(Step->getType()), 0);
      collectUses(*Step,
                  Offset && Step->accumulateConstantOffset(DL, More)
                      ? std::optional(*Offset + More.getSExtValue())
                      : std::nullopt,
                  Writes, Others);
    } else if (isa<AddrSpaceCastInst>(By)) {
      collectUses(*By, Offset, Writes, Others);
    } else if (isa<StoreInst>(By) &&
               U.getOperandNo() == StoreInst::getPointerOperandIndex()) {
      // A store of a structure leaves its padding alone.
      if (Type *Ty = By->getAccessType(); Offset && !Ty->isAggregateType() &&
                                          !isa<UndefValue>(By->getOperand(0)))
        Writes.push_back({By, *Offset, *Offset + DL.getTypeStoreSize(Ty)});
    } else if (Bulk && &U == &Bulk->getRawDestUse()) {
      if (std::optional<APInt> Size = Bulk->getLengthInBytes(); Size && Offset)
        Writes.push_back(
            {By, *Offset, *Offset + Size->getLimitedValue(MostBytes)});
    } else if (!By->isLifetimeStartOrEnd()) {
      Others.push_back(&U);
    }
  }
}

} // namespace

bool isFilledBeforeUse(const AllocaInst &Array,
                       const DominatorTree &Dominators) {
  std::optional<TypeSize> Size = Array.getAllocationSize(Array.getDataLayout());
  if (!Size || *Size > MostBytes)
    return false;
  SmallVector<Write> Writes;
  SmallVector<const Use *> Others;
  collectUses(Array, 0, Writes, Others);
  if (Others.empty())
    return true;
  // Find the last instruction that dominates every use that may read. Only the
  // writes that dominate it are sure to come first.
  Instruction *FirstRead = cast<Instruction>(Others.front()->getUser());
  for (const Use *U : Others) {
    auto *By = cast<Instruction>(U->getUser());
    if (auto *Phi = dyn_cast<PHINode>(By))
      By = Phi->getIncomingBlock(*U)->getTerminator();
    FirstRead = Dominators.findNearestCommonDominator(FirstRead, By);
  }
  BitVector Written(*Size);
  for (auto [By, Begin, End] : Writes)
    if (Begin < End && End <= *Size && Dominators.dominates(By, FirstRead))
      Written.set(Begin, End);
  return Written.all();
}

} // namespace gputaint

//===- MergeStores.cpp - Joins the stores of one statement ----------------===//
//
// An assignment of a float4 reaches the pass as four stores, which the back end
// would join again. Tracking would put a branch between each two, and so
// prevent that, and would update the taint map four times. So they are joined
// first. Only stores of one source line are joined, since a finding names its
// store's line.
//
//===----------------------------------------------------------------------===//

#include "common/abi/TaintMap.h"
#include "passes/analysis/Addresses.h"
#include "passes/prepare/Prepare.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace gputaint {

namespace {

/// A store, and its distance from the address that it shares with others.
struct Neighbour {
  StoreInst *Store;
  int64_t Offset;
};

unsigned sizeOf(const StoreInst &Store) {
  return Store.getAccessType()->getPrimitiveSizeInBits() / 8;
}

/// Whether \p Store is a plain store of a number. One that has other metadata
/// than alias information may be a model of inline assembly, and must stay as
/// it is.
bool canBeJoined(const StoreInst &Store) {
  SmallVector<std::pair<unsigned, MDNode *>> Notes;
  Store.getAllMetadataOtherThanDebugLoc(Notes);
  Type *Ty = Store.getAccessType();
  return Store.isSimple() && !isa<UndefValue>(Store.getValueOperand()) &&
         (Ty->isIntegerTy() || Ty->isFloatingPointTy()) &&
         is_contained({8U, 16U, 32U, 64U}, Ty->getScalarSizeInBits()) &&
         all_of(make_first_range(Notes), [](unsigned Kind) {
           return is_contained({LLVMContext::MD_tbaa, LLVMContext::MD_noalias,
                                LLVMContext::MD_alias_scope},
                               Kind);
         });
}

bool haveOneLine(const Instruction &A, const Instruction &B) {
  const DILocation *First = A.getDebugLoc(), *Second = B.getDebugLoc();
  if (!First || !Second)
    return First == Second;
  return First->getLine() == Second->getLine() &&
         First->getFile() == Second->getFile() &&
         First->getInlinedAt() == Second->getInlinedAt();
}

/// Replaces the stores \p Parts by one store of a vector, which goes before
/// \p At.
void join(ArrayRef<Neighbour> Parts, Instruction &At) {
  StoreInst *First = Parts.front().Store;
  IRBuilder<> B(&At);
  B.SetCurrentDebugLocation(First->getDebugLoc());
  Type *Element = First->getAccessType();
  Value *Whole = PoisonValue::get(FixedVectorType::get(Element, Parts.size()));
  for (auto [Index, Part] : enumerate(Parts))
    Whole = B.CreateInsertElement(
        Whole, B.CreateBitCast(Part.Store->getValueOperand(), Element), Index);
  B.CreateAlignedStore(Whole, First->getPointerOperand(), First->getAlign());
  for (const Neighbour &Part : Parts)
    Part.Store->eraseFromParent();
}

/// Joins those stores of \p Run that are adjacent in memory. They all have one
/// size and write different bytes, and nothing else accesses memory between the
/// first of them and \p End.
void joinRun(MutableArrayRef<Neighbour> Run, Instruction &End) {
  sort(Run, [](Neighbour A, Neighbour B) { return A.Offset < B.Offset; });
  while (!Run.empty()) {
    unsigned Size = sizeOf(*Run.front().Store);
    size_t Count = 1;
    while (Count < Run.size() && (Count + 1) * Size <= abi::MaxAccessBytes &&
           Run[Count].Offset == Run[Count - 1].Offset + Size)
      ++Count;
    Count = bit_floor(Count);
    if (Count > 1)
      join(Run.take_front(Count), End);
    Run = Run.drop_front(Count);
  }
}

} // namespace

void mergeStores(Function &F) {
  constexpr size_t LongestRun = 64;
  for (BasicBlock &BB : F) {
    SmallVector<Neighbour> Run;
    SplitAddress::Key Shared;
    auto EndRun = [&] {
      if (Run.size() > 1)
        joinRun(Run, *Run.back().Store->getNextNode());
      Run.clear();
    };
    for (Instruction &I : BB) {
      auto *Store = dyn_cast<StoreInst>(&I);
      if (!Store || !canBeJoined(*Store)) {
        if (I.mayReadFromMemory() || I.mayHaveSideEffects() || I.isTerminator())
          EndRun();
        continue;
      }
      SplitAddress Address(Store->getPointerOperand(), F.getDataLayout());
      auto Conflicts = [&](const Neighbour &Earlier) {
        return sizeOf(*Earlier.Store) != sizeOf(*Store) ||
               std::abs(Earlier.Offset - Address.Offset) < sizeOf(*Store) ||
               !haveOneLine(*Earlier.Store, *Store);
      };
      if (Address.key() != Shared || Run.size() == LongestRun ||
          any_of(Run, Conflicts))
        EndRun();
      Shared = Address.key();
      Run.push_back({Store, Address.Offset});
    }
  }
}

} // namespace gputaint

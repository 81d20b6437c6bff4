//===- PrivateArrays.cpp - Where a thread's arrays are dead ---------------===//

#include "passes/analysis/PrivateArrays.h"

#include "passes/analysis/Effects.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Adds to \p Readers the unchosen phis that the value of \p Load reaches. Such
/// a phi takes the value out of its region without the region's control taint,
/// just as if the load came after the join. So the array must count as read
/// there.
void addUnchosenPhis(const Instruction &Load,
                     SmallPtrSetImpl<const Instruction *> &Readers) {
  SmallSetVector<const Value *, 16> Reached;
  Reached.insert(&Load);
  for (size_t Next = 0; Next < Reached.size(); ++Next)
    for (const User *By : Reached[Next]->users()) {
      const auto *Phi = dyn_cast<PHINode>(By);
      if (Phi && !Phi->hasMetadata(UnchosenMetadata))
        continue;
      Reached.insert(By);
      if (Phi)
        Readers.insert(Phi);
    }
}

} // namespace

/// Adds to \p Readers the instructions of \p Pointer's function that may read
/// through it. Returns false if the pointer escapes, so that there may be other
/// readers.
bool PrivateArrays::findReaders(const Value &Pointer, Instructions &Readers) {
  SmallPtrSet<const Value *, 16> Seen;
  for (SmallVector Work{&Pointer}; !Work.empty();)
    for (const Use &U : Work.pop_back_val()->uses()) {
      const auto *By = cast<Instruction>(U.getUser());
      const auto *Call = dyn_cast<CallInst>(By);
      bool PassesOn =
          isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(By);
      if (isa<LoadInst, MemIntrinsic>(By)) {
        if (By->hasMetadata(UnchosenMetadata))
          addUnchosenPhis(*By, Readers);
        if (!Call || U.getOperandNo() == 1)
          Readers.insert(By);
      } else if (Call) {
        const Function *Callee = Call->getCalledFunction();
        if (!Callee || !isTrackable(*Callee) ||
            !isOnlyAccessed(*Callee->getArg(U.getOperandNo())))
          return false;
        Readers.insert(By);
        PassesOn = By->getType()->isPointerTy();
      } else if (isa<StoreInst>(By)
                     ? U.getOperandNo() != StoreInst::getPointerOperandIndex()
                     : !PassesOn && !isa<ICmpInst, ReturnInst>(By)) {
        return false;
      }
      if (PassesOn && Seen.insert(By).second)
        Work.push_back(By);
    }
  return true;
}

/// Whether the function of \p Parameter keeps no copy of that pointer, except
/// by returning it.
bool PrivateArrays::isOnlyAccessed(const Argument &Parameter) {
  // The answer is false while the search is under way, so that a recursive
  // function ends it.
  if (auto [Cached, IsNew] = OnlyAccessed.try_emplace(&Parameter, false);
      !IsNew)
    return Cached->second;
  Instructions Readers;
  bool Result = findReaders(Parameter, Readers);
  OnlyAccessed[&Parameter] = Result;
  return Result;
}

void PrivateArrays::add(const Function &F) {
  for (const Instruction &Slot : F.getEntryBlock()) {
    const auto *Array = dyn_cast<AllocaInst>(&Slot);
    Instructions Readers;
    if (!Array || !findReaders(*Array, Readers))
      continue;
    const MDNode *Life = Array->getMetadata(LifeMetadata);
    auto IsFirstUse = [&](const Instruction &I) {
      return Readers.contains(&I) ||
             (Life && I.getMetadata(LifeMetadata) == Life);
    };
    SmallPtrSet<const Value *, 8> &Blocks = Alive[Array];
    SmallSetVector<const BasicBlock *, 16> Reading;
    for (const Instruction *Reader : Readers)
      Reading.insert(Reader->getParent());
    for (size_t Next = 0; Next < Reading.size(); ++Next) {
      const BasicBlock *BB = Reading[Next];
      auto First = find_if(*BB, IsFirstUse);
      if (First != BB->end() && !Readers.contains(&*First))
        continue;
      Blocks.insert(BB);
      Reading.insert_range(predecessors(BB));
    }
  }
}

bool PrivateArrays::outlives(const AllocaInst &Array,
                             ControlRegions::Join End) const {
  // Paths that never rejoin end with the function, and so do its arrays.
  if (isa<Function>(End))
    return false;
  auto Found = Alive.find(&Array);
  return Found == Alive.end() || Found->second.contains(End);
}

} // namespace gputaint

//===- Spins.cpp - Which reads a thread may be waiting on -----------------===//

#include "emulator/jit/Spins.h"

#include "emulator/jit/Accesses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/InstIterator.h"

#include <map>

using namespace llvm;

namespace gputaint::emu {

namespace {

class SpinSearch {
public:
  /// Returns whether the value of \p Source may decide when a loop around it
  /// ends. \p Source is a read, or a call that returns what a read gave.
  bool mayEndLoop(Instruction &Source) {
    // The answer is false while it is being worked out, which ends the search
    // in a recursive function.
    auto [Entry, IsNew] = Answers.emplace(&Source, false);
    if (IsNew)
      Entry->second = follow(Source);
    return Entry->second;
  }

private:
  bool follow(Instruction &Source) {
    Function &F = *Source.getFunction();
    SetVector<Value *> Reached;
    Reached.insert(&Source);
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      auto &I = cast<Instruction>(*Reached[Next]);
      Reached.insert_range(I.users());
      if (isa<ReturnInst>(I) ? mayEndCallersLoop(F)
                             : I.isTerminator() && leavesLoop(I, Source))
        return true;
      if (!isa<StoreInst>(I))
        continue;
      Value *Target = getUnderlyingObject(I.getOperand(1));
      if (isa<AllocaInst>(Target))
        Reached.insert(Target);
      // A callee may be passing the value to a variable of its caller.
      else if (F.hasLocalLinkage() && isa<Argument, LoadInst>(Target))
        return true;
    }
    return false;
  }

  bool mayEndCallersLoop(Function &F) {
    return any_of(F.users(), [&](User *U) {
      return !isa<CallInst>(U) || mayEndLoop(*cast<CallInst>(U));
    });
  }

  bool leavesLoop(Instruction &Branch, const Instruction &Source) {
    auto [Entry, IsNew] = Cycles.try_emplace(Branch.getFunction());
    if (IsNew)
      Entry->second.compute(*Branch.getFunction());
    for (const Cycle *C = Entry->second.getCycle(Source.getParent()); C;
         C = C->getParentCycle())
      if (C->contains(Branch.getParent()) &&
          !all_of(successors(&Branch),
                  [&](const BasicBlock *To) { return C->contains(To); }))
        return true;
    return false;
  }

  std::map<const Instruction *, bool> Answers;
  std::map<const Function *, CycleInfo> Cycles;
};

} // namespace

Spins findSpins(Module &M) {
  SpinSearch Search;
  Spins Found;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if ((I.isVolatile() || I.isAtomic()) && readsFromOthers(I) &&
          Search.mayEndLoop(I))
        Found.insert(&I);
  return Found;
}

} // namespace gputaint::emu

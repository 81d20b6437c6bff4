//===- Lockstep.cpp - Orders the accesses of a warp's lanes ---------------===//
//
// On a GPU, all lanes of a warp finish one instruction before any starts the
// next, so a lane sees what its neighbours stored earlier in the program. Here
// each lane runs by itself until it has to meet the others. Meeting at every
// instruction would be slow, and these places give the same result:
//
//   - before each store, so that earlier accesses are done;
//   - before the first load that follows a store;
//   - before a call that may store, so that the lanes enter it together;
//   - at the end of each iteration of a loop that has a meeting.
//
// SchedulingPoints.cpp adds the last kind, between the two steps of this file.
//
//===----------------------------------------------------------------------===//

#include "emulator/jit/Lockstep.h"

#include "emulator/jit/Accesses.h"
#include "emulator/jit/BlockOrder.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// The longest copy that is staged. A GPU does a longer one in a loop, in an
/// order that its compiler chooses, so no program can rely on that order.
constexpr uint64_t MaxStagedBytes = 1024;

/// On a GPU, the assignment of a structure reads in all lanes before it writes
/// in any. To allow a meeting in between, this splits \p Copy in two, with a
/// buffer on the host's stack.
void stageCopy(MemTransferInst &Copy) {
  auto *Length = dyn_cast<ConstantInt>(Copy.getLength());
  if (!Length || Length->getZExtValue() > MaxStagedBytes || Copy.isVolatile() ||
      !writtenAddress(Copy) || !readsFromOthers(Copy))
    return;
  Emitter E(&Copy.getFunction()->getEntryBlock().front());
  Value *Stage = E.native(E.CreateAlloca(E.getInt8Ty(), 0U, Length));
  E.SetInsertPoint(&Copy);
  E.CreateMemCpy(Stage, Align(1), Copy.getRawSource(), Align(1), Length);
  E.CreateMemCpy(Copy.getRawDest(), Align(1), Stage, Align(1), Length);
  Copy.eraseFromParent();
}

/// Gives each loop a single block from which its header is entered.
void addPreheaders(Function &F) {
  CycleInfo Cycles;
  Cycles.compute(F);
  SmallVector<std::pair<BasicBlock *, SmallSetVector<BasicBlock *, 2>>> Entries;
  for (BasicBlock &BB : F)
    if (const Cycle *C = Cycles.getCycle(&BB); C && C->getHeader() == &BB)
      Entries.emplace_back(&BB, SmallSetVector<BasicBlock *, 2>())
          .second.insert_range(
              make_filter_range(predecessors(&BB), [&](BasicBlock *From) {
                return !C->contains(From);
              }));
  for (auto &[Header, From] : Entries)
    SplitBlockPredecessors(Header, From.getArrayRef(), "");
}

/// Returns whether every lane that passes \p I waits there for its warp.
bool gathersLanes(const Instruction &I) {
  constexpr unsigned WaitsOperand = 3;
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || Call->getCalledOperand()->getName() != "emu.barrier")
    return meetingAt(I).has_value();
  const auto *Waits = dyn_cast<Constant>(Call->getArgOperand(WaitsOperand));
  return Waits && Waits->isOneValue();
}

} // namespace

Lockstep::Lockstep(ArrayRef<Function *> CalleesFirst) {
  for (Function *F : CalleesFirst) {
    Effect Most = Effect::None;
    for (const Instruction &I : instructions(F))
      Most = std::max(Most, meetingAt(I) ? Effect::Stores : effectOf(I));
    Effects[F] = Most;
  }
}

Lockstep::Effect Lockstep::effectOf(const Instruction &I) const {
  if (writtenAddress(I))
    return Effect::Stores;
  const auto *Call = dyn_cast<CallInst>(&I);
  const auto *Callee =
      Call ? dyn_cast<Function>(Call->getCalledOperand()) : nullptr;
  if (!Call || (Callee && Callee->isDeclaration()))
    return readsFromOthers(I) ? Effect::Loads : Effect::None;
  // An indirect or recursive callee has no entry yet, so assume that it stores.
  return Effects.lookup_or(Callee, Effect::Stores);
}

void Lockstep::orderStores(Function &F) const {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Copy = dyn_cast<MemTransferInst>(&I))
      stageCopy(*Copy);
  // A volatile access has a meeting already.
  for (Instruction &I : instructions(F))
    if (effectOf(I) == Effect::Stores && !I.isVolatile())
      meetBefore(I, Meeting::Access);
}

void Lockstep::orderLoads(Function &F) const {
  addPreheaders(F);
  CycleInfo Cycles;
  Cycles.compute(F);
  DominatorTree Dominators(F);
  SmallPtrSet<const Cycle *, 8> StoringLoops;
  for (const Instruction &I : instructions(F))
    if (effectOf(I) == Effect::Stores)
      for (const Cycle *C = Cycles.getCycle(I.getParent()); C;
           C = C->getParentCycle())
        StoringLoops.insert(C);
  auto IsHeader = [&](const BasicBlock *BB) {
    const Cycle *C = Cycles.getCycle(BB);
    return C && C->getHeader() == BB;
  };

  // A store is pending at a point if a lane may arrive there while another lane
  // has yet to make a store that comes earlier in the order. A meeting ends
  // that only for the blocks that it dominates, since lanes can reach others
  // without passing it.
  struct BlockEnd {
    bool Pending;
    unsigned StoresSoFar;
  };
  DenseMap<const BasicBlock *, BlockEnd> Ends;
  unsigned StoresSoFar = 0;
  auto PendingAtStart = [&](const BasicBlock *BB) {
    if (BB->isEntryBlock() || IsHeader(BB))
      return false;
    const BasicBlock *Fork = Dominators[BB]->getIDom()->getBlock();
    // The lanes that stay in a loop may store after the others have left it.
    for (const Cycle *C = Cycles.getCycle(Fork); C && !C->contains(BB);
         C = C->getParentCycle())
      if (StoringLoops.contains(C))
        return true;
    return Ends.at(Fork).Pending || Ends.at(Fork).StoresSoFar != StoresSoFar;
  };

  for (BasicBlock *BB : blocksInOrder(F, Cycles)) {
    bool Pending = PendingAtStart(BB);
    for (Instruction &I : *BB) {
      // Meeting once before a loop spares a meeting in each iteration.
      bool EntersLoop = I.isTerminator() && any_of(successors(BB), IsHeader);
      Effect ItsEffect = effectOf(I);
      if (Pending && (ItsEffect == Effect::Loads || EntersLoop))
        Emitter(&I).reconverge(Meeting::Access);
      if (ItsEffect != Effect::None || gathersLanes(I))
        Pending = ItsEffect == Effect::Stores;
      StoresSoFar += ItsEffect == Effect::Stores;
    }
    Ends[BB] = {Pending, StoresSoFar};
  }
}

} // namespace gputaint::emu

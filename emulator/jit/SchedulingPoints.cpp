//===- SchedulingPoints.cpp - Where a thread lets others run --------------===//
//
// A thread runs on its fiber until it calls a builtin that may switch to
// another. This step adds three kinds of such call. Meetings keep the lanes of
// a warp in order. Polls keep a thread that waits on memory from running for
// ever. With Schedule::Random, a switch may happen at each access.
//
// The step also numbers the meetings in the order in which a warp would reach
// them. exec/Reconvergence.cpp lets the lanes at the lowest number go first.
//
//===----------------------------------------------------------------------===//

#include "emulator/jit/Accesses.h"
#include "emulator/jit/BlockOrder.h"
#include "emulator/jit/Lockstep.h"
#include "emulator/jit/Retarget.h"
#include "emulator/jit/Spins.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/CycleInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

bool isMeeting(const Instruction &I) { return meetingAt(I).has_value(); }

/// Inlines the functions that contain a meeting. Lanes that reach `activemask`
/// through different calls are not converged, so each call needs a place of its
/// own. At -O0 nothing else has inlined these functions.
void inlineReconvergence(Module &M) {
  constexpr unsigned MaxDepth = 12;
  for (unsigned Depth = 0; Depth < MaxDepth; ++Depth) {
    SmallVector<CallInst *> Calls;
    for (Function &F : M)
      if (F.hasLocalLinkage() && any_of(instructions(F), isMeeting))
        for (User *U : F.users())
          if (auto *Call = dyn_cast<CallInst>(U);
              Call && Call->getCalledFunction() == &F &&
              Call->getFunction() != &F)
            Calls.push_back(Call);
    if (Calls.empty())
      return;
    for (CallInst *Call : Calls) {
      InlineFunctionInfo Info;
      InlineFunction(*Call, Info);
    }
  }
}

/// Adds \p F to \p Order, after the functions that it calls.
void appendAfterCallees(Function &F, SmallPtrSetImpl<Function *> &Seen,
                        SmallVectorImpl<Function *> &Order) {
  if (F.isDeclaration() || !Seen.insert(&F).second)
    return;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (auto *Callee = dyn_cast<Function>(Call->getCalledOperand()))
        appendAfterCallees(*Callee, Seen, Order);
  Order.push_back(&F);
}

/// Returns the functions of \p M, each after those that it calls. Any function
/// may call one whose address is taken, so those come first.
SmallVector<Function *> calleesFirst(Module &M) {
  SmallPtrSet<Function *, 32> Seen;
  SmallVector<Function *> Order;
  for (bool OnlyIndirect : {true, false})
    for (Function &F : M)
      if (!OnlyIndirect || F.hasAddressTaken())
        appendAfterCallees(F, Seen, Order);
  return Order;
}

/// Adds a meeting at the end of each iteration of the loops that contain one.
/// Otherwise a lane that skips the end of a loop's body would be at an earlier
/// place than the others, and would run ahead. Unless \p InLockstep is set,
/// only loops with a cross-lane operation need this.
void meetAtLatches(Function &F, bool InLockstep) {
  struct Latch {
    SmallSetVector<BasicBlock *, 2> From;
    Meeting Why = Meeting::Access;
  };
  CycleInfo Cycles;
  Cycles.compute(F);
  MapVector<BasicBlock *, Latch> ByHeader;
  for (Instruction &I : instructions(F)) {
    bool IsCrossLane = meetingAt(I) == Meeting::CrossLane;
    if (!IsCrossLane && !(InLockstep && isMeeting(I)))
      continue;
    for (const Cycle *C = Cycles.getCycle(I.getParent()); C;
         C = C->getParentCycle()) {
      Latch &End = ByHeader[C->getHeader()];
      End.From.insert_range(
          make_filter_range(predecessors(C->getHeader()),
                            [&](BasicBlock *BB) { return C->contains(BB); }));
      if (IsCrossLane)
        End.Why = Meeting::CrossLane;
    }
  }
  for (auto &[Header, End] : ByHeader)
    Emitter(SplitBlockPredecessors(Header, End.From.getArrayRef(), "")
                ->getTerminator())
        .reconverge(End.Why);
}

/// Returns whether a loop around \p I may be waiting for another thread. A
/// fence counts, because some programs spin with an ordinary load and a fence.
bool mayPoll(const Instruction &I) {
  return isa<FenceInst>(I) ||
         (I.isAtomic() && !I.isVolatile() && readsFromOthers(I));
}

/// Numbers the meetings of \p F from \p Place on, and adds the calls that let
/// other warps run.
void numberPlaces(Function &F, uint32_t &Place, Schedule Policy,
                  function_ref<bool(const Instruction &)> MaySpin) {
  CycleInfo Cycles;
  Cycles.compute(F);
  for (BasicBlock *BB : blocksInOrder(F, Cycles))
    for (Instruction &I : *BB) {
      Emitter E(&I);
      if (isMeeting(I))
        I.setOperand(0, E.getInt32(Place++));
      if (mayPoll(I) && (F.hasLocalLinkage() || Cycles.getCycle(BB)))
        E.callBuiltin("poll", E.getVoidTy(), E.getInt32(MaySpin(I)));
      if (Policy == Schedule::Random &&
          (writtenAddress(I) || readsFromOthers(I)))
        E.callBuiltin("switch", E.getVoidTy());
    }
}

} // namespace

void addSchedulingPoints(Module &M, Schedule Policy) {
  inlineReconvergence(M);
  bool InLockstep = Policy == Schedule::Lockstep;
  // Without lockstep, any read may be treated as a spin. With it, letting lanes
  // go on early would break their order, so only real candidates are.
  Spins Reads = InLockstep ? findSpins(M) : Spins();
  auto MaySpin = [&](const Instruction &I) {
    return !InLockstep || Reads.contains(&I);
  };
  // Callees are numbered first, so that their lanes catch up with the caller's.
  SmallVector<Function *> Functions = calleesFirst(M);
  for (Function *F : Functions)
    for (Instruction &I : instructions(F))
      if (I.isVolatile() && (writtenAddress(I) || readsFromOthers(I)))
        meetBefore(I, MaySpin(I) ? Meeting::Spin : Meeting::Volatile);
  Lockstep Accesses(Functions);
  uint32_t Place = 0;
  for (Function *F : Functions) {
    if (InLockstep)
      Accesses.orderStores(*F);
    meetAtLatches(*F, InLockstep);
    if (InLockstep)
      Accesses.orderLoads(*F);
    numberPlaces(*F, Place, Policy, MaySpin);
  }
}

} // namespace gputaint::emu

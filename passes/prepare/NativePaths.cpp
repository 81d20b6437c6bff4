//===- NativePaths.cpp - Kernels that skip tracking -----------------------===//

#include "passes/prepare/NativePaths.h"

#include "passes/analysis/Effects.h"
#include "passes/analysis/Footprint.h"
#include "passes/analysis/Lockstep.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gputaint {
namespace {

/// Beyond this, a second copy costs too much compile time.
constexpr unsigned MaxInstructions = 4000;

bool hasBarrier(const Footprint &Reach) {
  return Reach.CallsOut || any_of(Reach.Functions, [](const Function *F) {
           return any_of(instructions(F), isBarrier);
         });
}

} // namespace

NativePaths::NativePaths(Module &M, const Target &T) : T(T) {
  for (Function *Kernel :
       to_vector(make_pointer_range(make_filter_range(M, isKernel)))) {
    if (!isTrackable(*Kernel) || Kernel->hasOptNone() ||
        Kernel->getInstructionCount() > MaxInstructions)
      continue;
    Footprint Reach(*Kernel, T);
    Copy &C = Copies.emplace_back(
        Copy{Kernel,
             Function::Create(Kernel->getFunctionType(),
                              Function::ExternalLinkage, "", M),
             {},
             !Reach.Shared.empty() || hasBarrier(Reach)});
    C.Holder->addFnAttr(NativeAttribute);
    ValueToValueMapTy Map;
    for (auto [Old, New] : zip(Kernel->args(), C.Holder->args()))
      Map[&Old] = &New;
    SmallVector<BasicBlock *> Blocks;
    for (BasicBlock &BB : *Kernel)
      Map[&BB] = Blocks.emplace_back(CloneBasicBlock(&BB, Map, "", C.Holder));
    remapInstructionsInBlocks(Blocks, Map);
    for (Instruction &I : Kernel->getEntryBlock())
      if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
        C.Slots.emplace_back(cast<AllocaInst>(Map[Slot]), Slot);
  }
}

void NativePaths::restore(DeviceLibrary &Library) {
  for (auto &[Kernel, Holder, Slots, Together] : Copies) {
    BasicBlock &Entry = Kernel->getEntryBlock(),
               *Native = &Holder->getEntryBlock();
    BasicBlock *Tracked =
        Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca());
    Kernel->splice(Kernel->end(), Holder);
    for (auto [Own, Held] : zip(Kernel->args(), Holder->args()))
      Held.replaceAllUsesWith(&Own);
    Holder->eraseFromParent();
    for (auto &[Slot, Original] : Slots)
      if (Original) {
        Slot->replaceAllUsesWith(Original);
        Slot->eraseFromParent();
      } else {
        Slot->moveBefore(Entry.begin());
      }

    IRBuilder<> B(Kernel->getContext());
    startPrologue(B, *Kernel);
    Footprint Reach(*Kernel, T);
    GlobalVariable *Borrowed =
        Reach.Shared.empty() ? nullptr : Reach.borrowable();
    Value *Idle = Library.call(
        B, "is_idle",
        {B.getInt1(Together),
         Borrowed ? static_cast<Value *>(Borrowed)
                  : ConstantPointerNull::get(B.getPtrTy()),
         Borrowed ? emitArraySize(B, *Borrowed, T) : B.getInt64(0)});
    B.CreateCondBr(B.CreateIsNotNull(Idle), Native, Tracked);
    Entry.back().eraseFromParent();
  }
  Copies.clear();
}

} // namespace gputaint

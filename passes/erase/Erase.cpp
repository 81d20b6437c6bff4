//===- Erase.cpp - Wipes shared memory and local arrays -------------------===//

#include "passes/erase/Erase.h"

#include "passes/Diagnostics.h"
#include "passes/analysis/Effects.h"
#include "passes/analysis/Footprint.h"
#include "passes/prepare/Prepare.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

void wipeLocalArrays(Function &F, const Target &T, DeviceLibrary &Library) {
  SmallVector<AllocaInst *> Arrays;
  for (Instruction &I : instructions(F)) {
    auto *Array = dyn_cast<AllocaInst>(&I);
    if (!Array || isInstrumentation(I))
      continue;
    if (Array->isStaticAlloca())
      Arrays.push_back(Array);
    else
      warn(I, "a local array of variable size is not erased");
  }
  if (Arrays.empty())
    return;
  for (ReturnInst *Exit : isKernel(F) ? separateExits(F) : returnsOf(F)) {
    IRBuilder<> B(Exit);
    for (AllocaInst *Array : Arrays)
      Library.call(B, "wipe_local", {Array, emitArraySize(B, *Array, T)});
  }
  remark(F, formatv("erases {0} local variables", Arrays.size()));
}

/// A thread that leaves this way would never be counted out.
const Instruction *findHiddenExit(const Footprint &Reach, const Target &T) {
  for (const Function *F : Reach.Functions)
    for (const Instruction &I : instructions(F))
      if (isa<CallBase>(I))
        if (Effect E = effectOf(I, T); E.Kind == Effect::Exit || E.MayExit)
          return &I;
  return nullptr;
}

void wipeSharedMemory(Function &Kernel, const Footprint &Reach, const Target &T,
                      DeviceLibrary &Library) {
  IRBuilder<> B(Kernel.getContext());
  startPrologue(B, Kernel);
  Value *Counter = nullptr;
  if (Reach.hasRoomFor(sizeof(uint32_t))) {
    Counter = addSharedVariable(Kernel, B.getInt32Ty(), "remaining", T);
    Library.call(B, "count_in", Counter);
  } else {
    GlobalVariable *Borrowed = Reach.borrowable();
    Counter = Library.call(B, "lease_counter",
                           {Borrowed, emitArraySize(B, *Borrowed, T)});
  }

  for (ReturnInst *Exit : separateExits(Kernel)) {
    B.SetInsertPoint(Exit);
    T.emitCopyDrain(B, Reach.Functions.getArrayRef());
    Value *Lanes = Library.call(B, "count_out", Counter);
    B.SetInsertPoint(
        SplitBlockAndInsertIfThen(B.CreateIsNotNull(Lanes), Exit, false));
    for (GlobalVariable *Array : Reach.Shared)
      Library.call(B, "wipe_shared",
                   {Array, emitArraySize(B, *Array, T), Lanes});
  }
  remark(Kernel, formatv("erases {0} shared variables", Reach.Shared.size()));
}

} // namespace

void eraseModule(Module &M, const Target &T, DeviceLibrary &Library) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    wipeLocalArrays(F, T, Library);
    if (!isKernel(F))
      continue;
    Footprint Reach(F, T);
    if (const Instruction *Exit = findHiddenExit(Reach, T))
      warn(*Exit, "kernel '" + displayName(F) +
                      "' can exit here without erasing; its shared memory is "
                      "not erased");
    else if (!Reach.Shared.empty())
      wipeSharedMemory(F, Reach, T, Library);
  }
}

} // namespace gputaint

//===- Counting.cpp - Makes a kernel count what it executes ---------------===//

#include "emulator/jit/Emitter.h"
#include "emulator/jit/Retarget.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint::emu {
namespace {

/// Whether a GPU needs no instruction for it.
bool isFree(const Instruction &I) {
  if (const auto *Address = dyn_cast<GetElementPtrInst>(&I))
    return Address->hasAllConstantIndices();
  if (const auto *Jump = dyn_cast<BranchInst>(&I))
    return Jump->isUnconditional();
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->isAssumeLikeIntrinsic();
  return I.hasMetadata(NativeAccess) ||
         isa<PHINode, AllocaInst, FreezeInst, ExtractValueInst, InsertValueInst,
             ExtractElementInst, InsertElementInst, BitCastInst,
             AddrSpaceCastInst, PtrToIntInst, IntToPtrInst, TruncInst,
             ZExtInst>(I);
}

} // namespace

void addCounting(Module &M) {
  uint32_t Site = 0;
  for (Function &F : M)
    for (BasicBlock &BB : F) {
      Emitter E(&BB, BB.getFirstNonPHIOrDbgOrAlloca());
      SmallVector<Instruction *> Own = to_vector(
          make_pointer_range(make_filter_range(BB, std::not_fn(isFree))));
      E.service("count", E.getVoidTy(), E.getInt64(Own.size()));
      for (Instruction *I : Own) {
        E.SetInsertPoint(I);
        auto Count = [&](Value *Pointer, Value *Size) {
          unsigned Space = Pointer->getType()->getPointerAddressSpace();
          if (Space != SharedSpace && Space != PrivateSpace)
            E.service("count_access", E.getVoidTy(),
                      {E.getInt32(Site++),
                       E.CreatePtrToInt(Pointer, E.getInt64Ty()),
                       E.CreateZExt(Size, E.getInt64Ty()),
                       E.getInt32(isa<AtomicRMWInst, AtomicCmpXchgInst>(I))});
        };
        if (isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
          Count(I->getOperand(isa<StoreInst>(I)),
                E.getInt64(
                    F.getDataLayout().getTypeStoreSize(I->getAccessType())));
        if (auto *Bulk = dyn_cast<MemIntrinsic>(I))
          for (Value *Pointer :
               ArrayRef(Bulk->arg_begin(), isa<MemSetInst>(I) ? 1 : 2))
            Count(Pointer, Bulk->getLength());
      }
    }
}

} // namespace gputaint::emu

//===- NVPTXDescriptor.cpp - Keeps a sled from slowing its kernel ---------===//
//
// This file works around a choice of ptxas that makes a kernel with a sled
// slower. It affects only speed, and no result or wipe depends on it.
//
// From sm_90 on, each access to global memory names a descriptor in a pair of
// uniform registers, which belong to the whole warp. ptxas loads the descriptor
// where it is first needed. Without a sled, an early return is a plain exit,
// and ptxas still takes the warp to be together in the rest of the kernel. With
// a sled, the return is a branch, after which the lanes may be apart. ptxas
// then keeps the descriptor in ordinary registers, and copies it with two R2UR
// instructions before each access.
//
// An access at the kernel's entry makes ptxas load the descriptor there, once
// for the whole kernel. So if an early return comes before all accesses, this
// file adds a store at the entry, under a condition that is never true.
//
// The workaround can go when ptxas no longer emits those copies without it.
// test/verify/wipe_cost.cu looks for them in the machine code.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gputaint {

namespace {

bool mayAccessGlobalMemory(const Instruction &I) {
  const Value *Pointer = isa<AtomicRMWInst, AtomicCmpXchgInst>(I)
                             ? I.getOperand(0)
                             : getLoadStorePointerOperand(&I);
  if (!Pointer)
    return false;
  const Value *Object = getUnderlyingObject(Pointer);
  const auto *Parameter = dyn_cast<Argument>(Object);
  return !isa<AllocaInst>(Object) &&
         !(Parameter && Parameter->hasByValAttr()) &&
         Object->getType()->getPointerAddressSpace() <=
             NVPTXAS::ADDRESS_SPACE_GLOBAL;
}

} // namespace

void loadDescriptorEarly(Function &Kernel) {
  // The added store costs three instructions, which is not worth it in a kernel
  // that has no more accesses than this.
  constexpr unsigned FewAccesses = 2;
  if (architectureOf(Kernel) < 90)
    return;
  // Body becomes the last basic block that comes before every access. If all
  // paths from the entry pass through it, there is no early return.
  DominatorTree Dominators(Kernel);
  BasicBlock &Entry = Kernel.getEntryBlock(), *Body = nullptr;
  unsigned Accesses = 0;
  for (Instruction &I : instructions(Kernel))
    if (BasicBlock *Parent = I.getParent();
        mayAccessGlobalMemory(I) && Dominators.isReachableFromEntry(Parent)) {
      Body =
          Body ? Dominators.findNearestCommonDominator(Body, Parent) : Parent;
      ++Accesses;
    }
  if (Accesses <= FewAccesses ||
      PostDominatorTree(Kernel).dominates(Body, &Entry))
    return;
  IRBuilder<> B(&*Entry.getFirstNonPHIOrDbgOrAlloca());
  // No launch has this much dynamic shared memory, but ptxas cannot know that,
  // and so keeps the store.
  emitFixedAsm(B,
               "{ .reg .pred never; .reg .b32 size; .reg .b64 nowhere;\n"
               "mov.u32 size, %dynamic_smem_size; mov.u64 nowhere, 0;\n"
               "setp.eq.u32 never, size, 0xffffffff;\n"
               "@never st.volatile.global.u32 [nowhere], 0; }",
               "");
}

} // namespace gputaint

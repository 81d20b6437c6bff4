//===- NVPTXDescriptor.cpp - Keeps a sled from slowing its kernel ---------===//
//
// From sm_90 on, each access to global memory names a descriptor in a pair of
// uniform registers. ptxas loads it where it is first needed. Without a sled,
// an early return is a plain exit, and the rest of the kernel counts as uniform
// code. With one it is a branch, so ptxas keeps the descriptor in ordinary
// registers, and copies it with two R2UR before each access.
//
// An access in the entry block makes it load the descriptor there, for the
// whole kernel. So if an early return comes before all accesses, this adds a
// store that never happens.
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
  // The store takes three instructions, which so few accesses would not repay.
  constexpr unsigned FewAccesses = 2;
  if (architectureOf(Kernel) < 90)
    return;
  DominatorTree Dominators(Kernel);
  BasicBlock &Entry = Kernel.getEntryBlock(), *Body = nullptr;
  unsigned Accesses = 0;
  for (Instruction &I : instructions(Kernel))
    if (BasicBlock *Own = I.getParent();
        mayAccessGlobalMemory(I) && Dominators.isReachableFromEntry(Own)) {
      Body = Body ? Dominators.findNearestCommonDominator(Body, Own) : Own;
      ++Accesses;
    }
  if (Accesses <= FewAccesses ||
      PostDominatorTree(Kernel).dominates(Body, &Entry))
    return;
  IRBuilder<> B(&*Entry.getFirstNonPHIOrDbgOrAlloca());
  emitFixedAsm(B,
               "{ .reg .pred never; .reg .b32 size; .reg .b64 nowhere;\n"
               "mov.u32 size, %dynamic_smem_size; mov.u64 nowhere, 0;\n"
               "setp.eq.u32 never, size, 0xffffffff;\n"
               "@never st.volatile.global.u32 [nowhere], 0; }",
               "");
}

} // namespace gputaint

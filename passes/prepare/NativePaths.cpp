//===- NativePaths.cpp - Kernels that skip tracking -----------------------===//

#include "passes/prepare/NativePaths.h"

#include "passes/analysis/Effects.h"
#include "passes/analysis/Footprint.h"
#include "passes/prepare/Additions.h"
#include "passes/support/DeviceCalls.h"
#include "passes/support/Diagnostics.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Marks the copy of a kernel that has barriers or shared memory. All threads
/// of a block must then take the same path.
constexpr StringLiteral TogetherAttribute = "gputaint-together";
/// An alloca and its copy have the same node of this kind, so that both paths
/// can use one stack frame.
constexpr StringLiteral SlotMetadata = "gputaint.slot";

std::string nameOfCopy(const Function &Kernel) {
  return (Kernel.getName() + ".gputaint.native").str();
}

Function *copyOf(const Function &Kernel) {
  return Kernel.getParent()->getFunction(nameOfCopy(Kernel));
}

SmallVector<Function *> kernelsOf(Module &M) {
  return to_vector(make_pointer_range(make_filter_range(M, isKernel)));
}

void save(Function &Kernel, const Target &T) {
  Function *Copy =
      Function::Create(Kernel.getFunctionType(), Function::ExternalLinkage,
                       nameOfCopy(Kernel), Kernel.getParent());
  Copy->addFnAttr(NativeAttribute);
  if (Footprint KernelFootprint(Kernel, T);
      !KernelFootprint.Shared.empty() || KernelFootprint.has(Trait::AnyBarrier))
    Copy->addFnAttr(TogetherAttribute);
  for (Instruction &I : Kernel.getEntryBlock())
    if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      I.setMetadata(SlotMetadata, MDNode::getDistinct(I.getContext(), {}));

  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(Kernel.args(), Copy->args()))
    Map[&Old] = &New;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &BB : Kernel)
    Map[&BB] = Blocks.emplace_back(CloneBasicBlock(&BB, Map, "", Copy));
  remapInstructionsInBlocks(Blocks, Map);
}

/// Makes both paths use one stack frame. Each alloca of \p Native is replaced
/// by its original in \p Entry, or moved there if preparation has removed the
/// original.
void shareFrame(BasicBlock &Entry, BasicBlock &Native) {
  DenseMap<const MDNode *, Instruction *> Twins;
  for (Instruction &I : Entry)
    if (const MDNode *Slot = I.getMetadata(SlotMetadata))
      Twins[Slot] = &I;
  for (Instruction &I : make_early_inc_range(Native)) {
    const MDNode *Slot = I.getMetadata(SlotMetadata);
    if (Instruction *Twin = Twins.lookup(Slot)) {
      I.replaceAllUsesWith(Twin);
      I.eraseFromParent();
    } else if (Slot) {
      I.moveBefore(Entry.begin());
    }
  }
  for (Instruction &I : Entry)
    I.setMetadata(SlotMetadata, nullptr);
}

void restore(Function &Kernel, Function &Copy, const Target &T) {
  bool Together = Copy.hasFnAttribute(TogetherAttribute);
  BasicBlock &Entry = Kernel.getEntryBlock(), *Native = &Copy.getEntryBlock();
  BasicBlock *Tracked =
      Entry.splitBasicBlock(Entry.getFirstNonPHIOrDbgOrAlloca(), "tracked");
  Kernel.splice(Kernel.end(), &Copy);
  Native->setName("native");
  for (auto [OfKernel, OfCopy] : zip(Kernel.args(), Copy.args()))
    OfCopy.replaceAllUsesWith(&OfKernel);
  Copy.eraseFromParent();
  shareFrame(Entry, *Native);

  IRBuilder<> B(Kernel.getContext());
  startPrologue(B, Kernel);
  Footprint KernelFootprint(Kernel, T);
  GlobalVariable *Borrowed =
      KernelFootprint.Shared.empty() ? nullptr : KernelFootprint.borrowable();
  Value *Idle = call(B, calls::IsIdle, Together, Borrowed,
                     Borrowed ? emitArraySize(B, *Borrowed, T) : B.getInt64(0));
  B.CreateCondBr(B.CreateIsNotNull(Idle), Native, Tracked);
  Entry.back().eraseFromParent();
}

} // namespace

void saveNativePaths(Module &M, const Target &T) {
  for (Function *Kernel : kernelsOf(M)) {
    if (!isTrackable(*Kernel))
      continue;
    // A kernel that uses the device heap is always tracked, since the taint map
    // must learn of blocks that are allocated before the first secret too.
    StringRef Obstacle = Kernel->hasOptNone()   ? "is not optimised"
                         : usesHeap(*Kernel, T) ? "uses the device heap"
                                                : "";
    if (Obstacle.empty())
      save(*Kernel, T);
    else
      remarkMissed(Kernel->getEntryBlock().front(),
                   "kernel '" + displayName(*Kernel) + "' " + Obstacle +
                       ", so it has no separate path for a process with no "
                       "secret");
  }
}

bool hasNativePath(const Function &F) { return copyOf(F) != nullptr; }

void restoreNativePaths(Module &M, const Target &T) {
  for (Function *Kernel : kernelsOf(M))
    if (Function *Copy = copyOf(*Kernel))
      restore(*Kernel, *Copy, T);
}

} // namespace gputaint

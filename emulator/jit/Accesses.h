//===- Accesses.h - What other threads can see of an access -----*- C++ -*-===//
//
// The order of two threads matters only at accesses that both can see. The
// steps that add scheduling points use these functions to find such accesses.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_JIT_ACCESSES_H
#define GPUTAINT_EMULATOR_JIT_ACCESSES_H

#include "emulator/ir/Emitter.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

namespace gputaint::emu {

/// Returns whether \p Pointer may lead to memory that one thread writes and
/// another accesses. Constant memory and a thread's own variables do not.
inline bool isShareable(const llvm::Value &Pointer) {
  return !llvm::is_contained({ConstantSpace, PrivateSpace},
                             Pointer.getType()->getPointerAddressSpace()) &&
         !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(&Pointer));
}

/// Returns the address at which \p I may write memory that other threads can
/// read, or null.
inline llvm::Value *writtenAddress(const llvm::Instruction &I) {
  using namespace llvm;
  if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I) ||
      I.hasMetadata(NativeAccess))
    return nullptr;
  Value *Pointer = I.getOperand(isa<StoreInst>(I) ? 1 : 0);
  return isShareable(*Pointer) ? Pointer : nullptr;
}

/// Returns whether \p I gives its thread a value that another may have written.
inline bool readsFromOthers(const llvm::Instruction &I) {
  using namespace llvm;
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return !I.use_empty() && writtenAddress(I);
  return isa<LoadInst, MemTransferInst>(I) && !I.hasMetadata(NativeAccess) &&
         isShareable(*I.getOperand(isa<LoadInst>(I) ? 0 : 1));
}

/// If \p I is a meeting, returns the reason for it.
inline std::optional<Meeting> meetingAt(const llvm::Instruction &I) {
  using namespace llvm;
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || Call->getCalledOperand()->getName() != "emu.reconverge")
    return std::nullopt;
  return Meeting(cast<ConstantInt>(Call->getArgOperand(1))->getZExtValue());
}

/// Adds a meeting before the access \p I. If \p I is a store, the scheduler is
/// told its address, because a lane that stores is making progress and is not
/// spinning. An atomic operation whose result is used does not count as such a
/// store, since it may be a failed attempt to take a lock.
inline void meetBefore(llvm::Instruction &I, Meeting Why) {
  Emitter(&I).reconverge(Why, I.use_empty() ? writtenAddress(I) : nullptr);
}

} // namespace gputaint::emu

#endif

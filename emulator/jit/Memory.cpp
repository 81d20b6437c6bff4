//===- Memory.cpp - Frames, address spaces and native addresses -----------===//
//
// A CPU has one address space and one stack. This step gives the kernel a GPU's
// view of memory on top of them; exec/State.h shows the result. Allocas become
// frames in the thread's local memory, where they leave residue as they would
// on a card. Each access gets code that turns its pointer into a host address,
// and that makes a misaligned access fault.
//
//===----------------------------------------------------------------------===//

#include "emulator/ir/Emitter.h"
#include "emulator/jit/Retarget.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// A function that may be recursive takes this much extra local memory, for its
/// frame on the host's stack. Local memory then runs out, with a clear error,
/// before the fiber's stack does.
constexpr uint64_t NativeFrameCharge = 512;
constexpr uint64_t FrameAlignment = 64;
/// The bits by which an address is misaligned are shifted this far left and
/// ORed into it. That gives an address that cannot exist, so the access faults
/// without a branch.
constexpr unsigned MisalignmentShift = 58;

/// Gives a callee its own copy of each argument that it takes by value.
void copyByValueArguments(Function &F) {
  IRBuilder<> B(&F.getEntryBlock().front());
  for (Argument &Arg : F.args()) {
    Type *Ty = Arg.getParamByValType();
    if (!Ty)
      continue;
    Arg.removeAttr(Attribute::ByVal);
    // A kernel's parameter that is only read, or is a grid constant, is not
    // copied to local memory on a GPU either.
    if ((Arg.onlyReadsMemory() || Arg.hasAttribute("nvvm.grid_constant")) &&
        F.getCallingConv() == CallingConv::PTX_Kernel)
      continue;
    AllocaInst *Copy = B.CreateAlloca(Ty);
    Copy->setAlignment(
        std::max(Copy->getAlign(), Arg.getParamAlign().valueOrOne()));
    Arg.replaceAllUsesWith(Copy);
    B.CreateMemCpy(Copy, Align(1), &Arg, Align(1),
                   F.getDataLayout().getTypeAllocSize(Ty));
  }
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (I.isLifetimeStartOrEnd())
      I.eraseFromParent();
    else if (auto *Call = dyn_cast<CallInst>(&I))
      for (unsigned Index = 0; Index < Call->arg_size(); ++Index)
        Call->removeParamAttr(Index, Attribute::ByVal);
  }
}

/// Replaces the allocas of \p F by one frame in the thread's local memory.
Error lowerFrame(Function &F) {
  SmallVector<std::pair<AllocaInst *, uint64_t>> Slots;
  uint64_t Size = 0;
  for (Instruction &I : instructions(F))
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && !I.hasMetadata(NativeAccess)) {
      std::optional<TypeSize> Bytes =
          Alloca->getAllocationSize(F.getDataLayout());
      if (!Bytes || !Alloca->isStaticAlloca())
        return createStringError("unsupported dynamic alloca");
      if (Alloca->getAlign() > FrameAlignment)
        return createStringError("a local variable is aligned to more than " +
                                 Twine(FrameAlignment) + " bytes");
      Slots.emplace_back(Alloca, alignTo(Size, Alloca->getAlign()));
      Size = Slots.back().second + *Bytes;
    }
  if (!F.doesNotRecurse() && F.hasLocalLinkage())
    Size += NativeFrameCharge;
  if (Size == 0)
    return Error::success();

  constexpr size_t UsedField = offsetof(ThreadState, LocalUsed);
  Emitter E(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Before = E.threadField(E.getInt64Ty(), UsedField);
  Value *After = E.CreateAdd(Before, E.getInt64(alignTo(Size, FrameAlignment)));
  E.setThreadField(After, UsedField);
  unsigned Space = F.getDataLayout().getAllocaAddrSpace();
  Value *Frame = E.CreateIntToPtr(
      Space == PrivateSpace ? Before : E.CreateAdd(E.localWindow(), Before),
      E.getPtrTy(Space));
  for (auto [Alloca, Offset] : Slots)
    Alloca->replaceAllUsesWith(E.CreatePtrAdd(Frame, E.getInt64(Offset)));
  Value *Overflows = E.CreateICmpUGT(After, E.getInt64(LocalBytesPerThread));
  E.SetInsertPoint(
      SplitBlockAndInsertIfThen(Overflows, E.GetInsertPoint(), true));
  E.callBuiltin("overflow", E.getVoidTy());
  for (auto [Alloca, Offset] : Slots)
    Alloca->eraseFromParent();
  for (BasicBlock &BB : F)
    if (isa<ReturnInst>(BB.getTerminator()))
      Emitter(BB.getTerminator()).setThreadField(Before, UsedField);
  return Error::success();
}

/// Returns the address of the window into which a pointer of this type is an
/// offset, or null if such a pointer is a generic address.
Value *windowOf(Emitter &E, Type *Pointer) {
  unsigned Space = Pointer->getPointerAddressSpace();
  if (Space == SharedSpace)
    return E.sharedWindow();
  return Space == PrivateSpace &&
                 E.GetInsertBlock()->getDataLayout().getAllocaAddrSpace() ==
                     Space
             ? E.localWindow()
             : nullptr;
}

Value *genericAddress(Emitter &E, Value *Pointer) {
  Value *Address = E.CreatePtrToInt(Pointer, E.getInt64Ty());
  Value *Window = windowOf(E, Pointer->getType());
  return Window ? E.CreateAdd(E.CreateAnd(Address, UINT32_MAX), Window)
                : Address;
}

Value *nativePointer(Emitter &E, Value *Pointer, uint64_t Alignment) {
  Value *Address = E.CreateAnd(genericAddress(E, Pointer), ~DeviceTag);
  if (Alignment > 1)
    Address =
        E.CreateOr(Address, E.CreateShl(E.CreateAnd(Address, Alignment - 1),
                                        MisalignmentShift));
  return E.CreateIntToPtr(Address, E.getPtrTy());
}

void lowerAccess(Instruction &I, unsigned PointerIndex, Type *Ty, Align A) {
  uint64_t Size = I.getDataLayout().getTypeStoreSize(Ty);
  Emitter E(&I);
  I.setOperand(PointerIndex, nativePointer(E, I.getOperand(PointerIndex),
                                           std::min({A.value(), bit_floor(Size),
                                                     uint64_t(16)})));
}

void lowerBulkAccess(MemIntrinsic &I) {
  Emitter E(&I);
  Value *To = nativePointer(E, I.getRawDest(), 1);
  if (auto *Set = dyn_cast<MemSetInst>(&I))
    E.CreateMemSet(To, Set->getValue(), I.getLength(), Align(1),
                   I.isVolatile());
  else
    E.CreateMemMove(To, Align(1), nativePointer(E, I.getArgOperand(1), 1),
                    Align(1), I.getLength(), I.isVolatile());
  I.eraseFromParent();
}

void lowerCast(AddrSpaceCastInst &Cast) {
  Emitter E(&Cast);
  // On AMDGPU, offset 0 is valid and a null pointer into a window is all ones.
  bool KeepsNull = Cast.getModule()->getTargetTriple().isAMDGCN();
  Value *From = Cast.getPointerOperand(), *Address = genericAddress(E, From);
  if (Value *Window = KeepsNull ? windowOf(E, From->getType()) : nullptr)
    Address = E.CreateSelect(
        E.CreateICmpEQ(E.CreateSub(Address, Window), E.getInt64(UINT32_MAX)),
        E.getInt64(0), Address);
  if (Value *Window = windowOf(E, Cast.getType()))
    Address =
        E.CreateSelect(KeepsNull ? E.CreateIsNull(Address) : E.getFalse(),
                       E.getInt64(UINT32_MAX), E.CreateSub(Address, Window));
  Cast.replaceAllUsesWith(E.CreateIntToPtr(Address, Cast.getType()));
  Cast.eraseFromParent();
}

/// Keeps one call of the builtin that returns the running thread, at the entry
/// of \p F, and removes all the others.
void hoistThreadLookup(Function &F) {
  Instruction *First = nullptr;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || Call->getCalledOperand()->getName() != "emu.thread")
      continue;
    if (!First) {
      First = Call;
      First->moveBefore(F.getEntryBlock().begin());
    } else {
      Call->replaceAllUsesWith(First);
      Call->eraseFromParent();
    }
  }
}

} // namespace

Error lowerMemory(Function &F) {
  copyByValueArguments(F);
  if (Error Failure = lowerFrame(F))
    return Failure;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (I.hasMetadata(NativeAccess))
      continue;
    if (auto *Load = dyn_cast<LoadInst>(&I))
      lowerAccess(I, 0, I.getType(), Load->getAlign());
    else if (auto *Store = dyn_cast<StoreInst>(&I))
      lowerAccess(I, 1, I.getAccessType(), Store->getAlign());
    else if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
      lowerAccess(I, 0, I.getAccessType(), Update->getAlign());
    else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I))
      lowerAccess(I, 0, I.getAccessType(), Exchange->getAlign());
    else if (auto *Bulk = dyn_cast<MemIntrinsic>(&I))
      lowerBulkAccess(*Bulk);
    else if (auto *Cast = dyn_cast<AddrSpaceCastInst>(&I))
      lowerCast(*Cast);
  }
  hoistThreadLookup(F);
  return Error::success();
}

} // namespace gputaint::emu

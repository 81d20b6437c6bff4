//===- Emitter.h - Builds IR that uses the emulator's state -----*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_IR_EMITTER_H
#define GPUTAINT_EMULATOR_IR_EMITTER_H

#include "emulator/exec/State.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace gputaint::emu {

/// Both targets' numbering. In the emulator a shared pointer is an offset into
/// the block's window, and on AMDGPU a private one into the thread's. A buffer
/// descriptor points to its bits. Every other pointer is a generic address.
constexpr unsigned SharedSpace = 3;
constexpr unsigned ConstantSpace = 4;
constexpr unsigned PrivateSpace = 5;
constexpr unsigned DescriptorSpace = 8;

/// Marks a load or store of the emulator's own state, whose address is native.
constexpr llvm::StringLiteral NativeAccess = "emu.native";

class Emitter : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// Calls the entry of services() that is named `emu.` and then \p Name.
  llvm::CallInst *callBuiltin(llvm::StringRef Name, llvm::Type *Result,
                              llvm::ArrayRef<llvm::Value *> Args = {}) {
    llvm::SmallVector<llvm::Type *> Types;
    for (llvm::Value *Arg : Args)
      Types.push_back(Arg->getType());
    return CreateCall(GetInsertBlock()->getModule()->getOrInsertFunction(
                          ("emu." + Name).str(),
                          llvm::FunctionType::get(Result, Types, false)),
                      Args);
  }

  /// Waits for the lanes that come to the same place, and returns them. Places
  /// are numbered once the whole kernel is known. \p Written is the address of
  /// the store that follows, if one does.
  llvm::CallInst *reconverge(Meeting Why, llvm::Value *Written = nullptr) {
    // Only a generic address can turn out to be in the thread's own memory.
    llvm::Value *Address =
        Written && Written->getType()->getPointerAddressSpace() == 0
            ? CreatePtrToInt(Written, getInt64Ty())
            : getInt64(Written != nullptr);
    return callBuiltin("reconverge", getInt64Ty(),
                       {getInt32(0), getInt32(uint32_t(Why)), Address});
  }

  llvm::Value *blockAddress(size_t Offset) {
    return CreateAdd(threadField(getInt64Ty(), offsetof(ThreadState, Block)),
                     getInt64(Offset));
  }
  llvm::Value *threadField(llvm::Type *Ty, size_t Offset) {
    return field(thread(), Ty, Offset);
  }

  llvm::Value *blockField(llvm::Type *Ty, size_t Offset) {
    return field(threadField(getPtrTy(), offsetof(ThreadState, Block)), Ty,
                 Offset);
  }

  void setThreadField(llvm::Value *V, size_t Offset) {
    native(CreateStore(V, CreatePtrAdd(thread(), getInt64(Offset))));
  }

  llvm::Value *sharedWindow() {
    return blockField(getInt64Ty(), offsetof(BlockState, Shared));
  }

  llvm::Value *localWindow() {
    return threadField(getInt64Ty(), offsetof(ThreadState, Local));
  }

  /// Whether the generic \p Address, an i64, lies in that window.
  llvm::Value *isShared(llvm::Value *Address) {
    return CreateICmpULT(CreateSub(Address, sharedWindow()),
                         getInt64(SharedWindowBytes));
  }
  llvm::Value *isLocal(llvm::Value *Address) {
    return CreateICmpULT(CreateSub(Address, localWindow()),
                         getInt64(LocalBytesPerThread));
  }

  template <typename Access> Access *native(Access *I) {
    I->setMetadata(NativeAccess, llvm::MDNode::get(getContext(), {}));
    return I;
  }

private:
  llvm::Value *thread() { return callBuiltin("thread", getPtrTy()); }

  llvm::Value *field(llvm::Value *Base, llvm::Type *Ty, size_t Offset) {
    return native(CreateLoad(Ty, CreatePtrAdd(Base, getInt64(Offset))));
  }
};

} // namespace gputaint::emu

#endif

//===- Emitter.h - Builds IR that uses the emulator's state -----*- C++ -*-===//
//
// Every step that rewrites device IR for the CPU emits its replacement with an
// Emitter. That is an IRBuilder which can also call a builtin
// (exec/Builtins.h), and read the state of the running thread and block
// (exec/State.h).
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_IR_EMITTER_H
#define GPUTAINT_EMULATOR_IR_EMITTER_H

#include "emulator/exec/State.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace gputaint::emu {

/// The address spaces, which NVPTX and AMDGPU number alike. In the emulator a
/// shared pointer is an offset into the block's window. On AMDGPU a private
/// pointer is an offset into the thread's local memory, and a buffer descriptor
/// is a pointer to its 128 bits. Every other pointer is a generic address.
constexpr unsigned SharedSpace = 3;
constexpr unsigned ConstantSpace = 4;
constexpr unsigned PrivateSpace = 5;
constexpr unsigned DescriptorSpace = 8;

/// The metadata that marks an access to the emulator's own state. Its address
/// is already a host address, so later steps leave it alone.
constexpr llvm::StringLiteral NativeAccess = "emu.native";

class Emitter : public llvm::IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// Emits a call to the builtin whose name is `emu.` followed by \p Name.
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

  /// Emits a meeting, whose result is the mask of the lanes that go on
  /// together. Its place is numbered later, once the whole kernel is known.
  /// \p Written is the address of the store that follows, if one does.
  llvm::CallInst *reconverge(Meeting Why, llvm::Value *Written = nullptr) {
    // The scheduler asks whether the store goes to the thread's own memory.
    // Only a generic address can, so any other is passed as 1.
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

  /// These emit a test of whether the generic \p Address, an i64, lies in
  /// shared memory, or in the thread's local memory.
  llvm::Value *isShared(llvm::Value *Address) {
    return CreateICmpULT(CreateSub(Address, sharedWindow()),
                         getInt64(SharedWindowBytes));
  }
  llvm::Value *isLocal(llvm::Value *Address) {
    return CreateICmpULT(CreateSub(Address, localWindow()),
                         getInt64(LocalBytesPerThread));
  }

  /// Marks \p I with NativeAccess, and returns it.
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

//===- DeviceLibrary.h - Calls to the embedded device runtime ---*- C++ -*-===//

#ifndef GPUTAINT_PASSES_LINK_DEVICELIBRARY_H
#define GPUTAINT_PASSES_LINK_DEVICELIBRARY_H

#include "passes/link/Inlining.h"
#include "passes/target/Target.h"

#include "llvm/IR/PassManager.h"

namespace gputaint {

class DeviceLibrary {
public:
  DeviceLibrary(llvm::Module &M, const Target &T);
  ~DeviceLibrary();

  /// Calls `__gputaint_` and then \p Name. Pointers are made generic, and
  /// integers zero-extended, to fit.
  llvm::CallInst *call(llvm::IRBuilderBase &B, llvm::StringRef Name,
                       llvm::ArrayRef<llvm::Value *> Args);

  /// Links what was called, and inlines it; see Inlining.h.
  void link(Inlining Accesses, llvm::FunctionAnalysisManager &Analyses);

private:
  llvm::Module &M;
  const Target &T;
  std::unique_ptr<llvm::Module> Runtime;
};

/// Places \p B after the allocas of \p F.
void startPrologue(llvm::IRBuilderBase &B, llvm::Function &F);

llvm::GlobalVariable *addSharedVariable(llvm::Function &Kernel, llvm::Type *Ty,
                                        llvm::StringRef Purpose,
                                        const Target &T);

/// Tells erasure of tracking's own allocas, which need no wipe, and epilogue.
void markAsInstrumentation(llvm::Instruction &I);
bool isInstrumentation(const llvm::Instruction &I);

} // namespace gputaint

#endif

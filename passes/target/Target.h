//===- Target.h - All that differs between GPU vendors ----------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_TARGET_TARGET_H
#define GPUTAINT_PASSES_TARGET_TARGET_H

#include "passes/target/Effect.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace gputaint {

class Target {
public:
  /// Returns null if \p M is host code, and an error for device code that is
  /// not supported.
  static llvm::Expected<std::unique_ptr<Target>> create(const llvm::Module &M);
  virtual ~Target() = default;

  virtual unsigned globalSpace() const = 0;
  virtual unsigned sharedSpace() const = 0;
  /// The most static shared memory that a kernel may have, in bytes.
  virtual uint64_t staticSharedLimit() const = 0;

  /// The effect of a call to inline assembly, to one of the target's
  /// intrinsics, or to a function that has no body.
  virtual Effect effectOf(const llvm::CallBase &Call) const = 0;

  /// The size of the dynamic shared memory, as an i64.
  virtual llvm::Value *emitDynamicSharedSize(llvm::IRBuilderBase &B) const = 0;
  /// Moves the i32 \p Word between lanes just as \p Shuffle moves its data.
  virtual llvm::Value *emitSameShuffle(llvm::IRBuilderBase &B,
                                       const llvm::CallBase &Shuffle,
                                       llvm::Value *Word) const = 0;
  /// Whether the i1 \p Flag is set in any thread that joins \p Collective.
  virtual llvm::Value *emitAnyMember(llvm::IRBuilderBase &B,
                                     const llvm::CallBase &Collective,
                                     llvm::Value *Flag) const = 0;
  /// Waits for the asynchronous copies that \p Functions may have started.
  virtual void
  emitCopyDrain(llvm::IRBuilderBase &B,
                llvm::ArrayRef<llvm::Function *> Functions) const = 0;

  /// Where it can, replaces \p Call, which may exit, by one that does not and
  /// a branch to a plain exit.
  virtual void exposeExit(llvm::CallInst &Call) const = 0;
  virtual bool changesRegisterCount(const llvm::CallBase &Call) const = 0;
  /// Whether as many blocks fit on every processor with either amount of shared
  /// memory.
  virtual bool sameOccupancy(uint64_t Less, uint64_t More) const = 0;

  /// These take the values of runtime/Markers.h. A sled ends the thread.
  virtual void emitMarker(llvm::IRBuilderBase &B, uint16_t Marker) const = 0;
  virtual void emitSled(llvm::IRBuilderBase &B, uint16_t Marker) const = 0;

  /// Keeps the registers that tracking adds from making a launch fail.
  virtual void keepLaunchable(llvm::Function &Kernel) const = 0;

  virtual llvm::StringRef runtimeBitcode() const = 0;
  /// Finishes a function of the device runtime once it is linked.
  virtual void adaptRuntime(llvm::Function &F) const = 0;

  bool isShared(const llvm::GlobalVariable &G) const {
    return G.getAddressSpace() == sharedSpace();
  }
};

bool isKernel(const llvm::Function &F);

} // namespace gputaint

#endif

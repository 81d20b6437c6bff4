//===- Lowering.h - Turns AMDGPU's intrinsics into portable IR --*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_AMDGPU_LOWERING_H
#define GPUTAINT_EMULATOR_AMDGPU_LOWERING_H

#include "common/Architectures.h"
#include "emulator/ir/Emitter.h"
#include "ptx/OcklImages.h"

namespace gputaint::emu::amdgpu {

/// Replaces a call to an `llvm.amdgcn` intrinsic, to inline assembly or to an
/// image function. To add an intrinsic, add a row to one of the tables below.
llvm::Error lowerCall(llvm::CallInst &Call, unsigned WaveSize);

/// Makes \p F mean the same in the host's data layout, in which every pointer
/// has 64 bits.
llvm::Error lowerLayout(llvm::Function &F);

/// Emits one call's replacement.
class Lowering : public Emitter {
public:
  Lowering(llvm::CallInst &Call, llvm::StringRef Name, unsigned WaveSize)
      : Emitter(&Call), Call(Call), Name(Name), WaveSize(WaveSize) {}

  llvm::Value *arg(unsigned Index) const { return Call.getArgOperand(Index); }
  uint64_t immediate(unsigned Index) const {
    return llvm::cast<llvm::ConstantInt>(arg(Index))->getZExtValue();
  }
  llvm::Type *type() const { return Call.getType(); }
  llvm::Value *lane() {
    return threadField(getInt32Ty(), offsetof(ThreadState, Lane));
  }
  llvm::Value *wide(llvm::Value *V) { return CreateZExt(V, getInt64Ty()); }

  /// The family of the chip that the function was built for.
  AmdArchitecture::FamilyTy family() const;

  /// Unless \p Holds, calls the service \p Failure, which does not return.
  void require(llvm::Value *Holds, llvm::StringRef Failure);
  llvm::Value *reject() {
    Rejected = true;
    return nullptr;
  }

  llvm::CallInst &Call;
  /// After `llvm.amdgcn.`, without the suffixes for its types.
  const llvm::StringRef Name;
  const unsigned WaveSize;
  bool Rejected = false;
};

struct Rule {
  /// Separated by spaces. One that ends in a dot is a prefix.
  llvm::StringRef Names;
  /// Returns the result, if there is one.
  llvm::Value *(*Emit)(Lowering &);
};

llvm::ArrayRef<Rule> threadRules();
llvm::ArrayRef<Rule> arithmeticRules();
llvm::ArrayRef<Rule> laneRules();
llvm::ArrayRef<Rule> bufferRules();

llvm::Value *lowerImageCall(Lowering &L,
                            const gputaint::amdgpu::ImageCall &Image);

/// Convert between a buffer descriptor's i128 and the pointer that names it.
llvm::Value *descriptorBits(Emitter &E, llvm::Value *Pointer);
llvm::Value *descriptorPointer(Emitter &E, llvm::Value *Bits);

} // namespace gputaint::emu::amdgpu

#endif

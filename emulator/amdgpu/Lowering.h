//===- Lowering.h - Turns AMDGPU's intrinsics into portable IR --*- C++ -*-===//
//
// This folder does for AMD what ptx/ does for NVIDIA. AMD's device code has
// almost no inline assembly, so the unit here is the intrinsic. lowerCall()
// looks its name up in the tables of Rules below, and calls that row's function
// to emit the replacement. To add an intrinsic, add a row to one of the tables.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_AMDGPU_LOWERING_H
#define GPUTAINT_EMULATOR_AMDGPU_LOWERING_H

#include "common/Architectures.h"
#include "emulator/ir/Emitter.h"
#include "ptx/OcklImages.h"

namespace gputaint::emu::amdgpu {

/// Replaces \p Call, which calls an `llvm.amdgcn` intrinsic, inline assembly or
/// an image function. Returns an error that names it if it is not supported.
llvm::Error lowerCall(llvm::CallInst &Call, unsigned WaveSize);

/// Rewrites \p F so that it means the same under the host's data layout, in
/// which every pointer has 64 bits.
llvm::Error lowerLayout(llvm::Function &F);

/// The builder with which a Rule emits the replacement of one call.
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

  /// Returns the family of the chip that the function was built for.
  AmdArchitecture::FamilyTy family() const;

  /// Emits a check that calls the builtin \p Failure unless \p Holds is true.
  /// That builtin must not return.
  void require(llvm::Value *Holds, llvm::StringRef Failure);
  /// Says that this form of the intrinsic is not supported, and returns null.
  llvm::Value *reject() {
    Rejected = true;
    return nullptr;
  }

  llvm::CallInst &Call;
  /// The intrinsic's name, without `llvm.amdgcn.` and the suffixes for its
  /// types.
  const llvm::StringRef Name;
  const unsigned WaveSize;
  bool Rejected = false;
};

struct Rule {
  /// The intrinsics that the row handles, separated by spaces. A name that ends
  /// in a dot matches every intrinsic that starts with it.
  llvm::StringRef Names;
  /// Emits the replacement, and returns its result, or null if it has none.
  llvm::Value *(*Emit)(Lowering &);
};

llvm::ArrayRef<Rule> threadRules();
llvm::ArrayRef<Rule> arithmeticRules();
llvm::ArrayRef<Rule> laneRules();
llvm::ArrayRef<Rule> bufferRules();

llvm::Value *lowerImageCall(Lowering &L,
                            const gputaint::amdgpu::ImageCall &Image);

/// These convert between the i128 of a buffer descriptor and the pointer that
/// stands for it in the emulator.
llvm::Value *descriptorBits(Emitter &E, llvm::Value *Pointer);
llvm::Value *descriptorPointer(Emitter &E, llvm::Value *Bits);

} // namespace gputaint::emu::amdgpu

#endif

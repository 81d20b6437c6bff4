//===- Effects.h - Classifies every instruction -----------------*- C++ -*-===//
//
// Taint is kept for each byte of a value as it lies in memory. A lane that is
// not a whole number of bytes, such as a truth value, is rounded up.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_EFFECTS_H
#define GPUTAINT_PASSES_ANALYSIS_EFFECTS_H

#include "passes/target/Target.h"

namespace gputaint {

/// On a function that holds a copy of a kernel for a while; see NativePaths.h.
constexpr llvm::StringLiteral NativeAttribute = "gputaint-native";

Effect effectOf(const llvm::Instruction &I, const Target &T);

/// How many bytes of taint a value of this type has.
unsigned taintBytes(llvm::Type *Ty, const llvm::DataLayout &DL);
/// A scalar or an aggregate is one lane.
unsigned laneCount(llvm::Type *Ty);

/// The operands that carry data: no callee, block or metadata.
llvm::SmallVector<llvm::Value *> dataOperands(const llvm::Instruction &I);

/// The operands that decide which bytes an access touches.
llvm::SmallVector<llvm::Value *> addressOperands(const llvm::Instruction &I,
                                                 const Effect &E);

/// Marks a function of the vendor's whose effect the target knows, and those
/// that only such functions call.
constexpr llvm::StringLiteral SealedAttribute = "gputaint-sealed";
/// In relocatable code, marks a function that stands for the named symbol. Its
/// callers, or the symbol's definition, are in other files.
constexpr llvm::StringLiteral LinkedAsAttribute = "gputaint-linked-as";

/// The module's own abi::ModuleLink if it is relocatable, or else null.
llvm::GlobalVariable *unitLink(llvm::Module &M);
/// Likewise, in mode `erase`.
llvm::GlobalVariable *unitErasureLink(llvm::Module &M);
/// Whether the file is built with `-fgpu-rdc`, so that its kernels can call
/// into other files.
bool isRelocatable(llvm::Module &M);

/// Whether \p F itself calls the device's `malloc` or `free`.
bool usesHeap(const llvm::Function &F, const Target &T);

/// Whether a function's body can be given extra parameters and tracked.
bool isTrackable(const llvm::Function &F);

} // namespace gputaint

#endif

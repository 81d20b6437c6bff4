//===- Effects.h - Classifies every instruction -----------------*- C++ -*-===//
//
// This folder holds the facts about the IR that several steps need. Its
// analyses leave the IR as it is.
//
//   Effects.h          how an instruction moves data
//   ControlRegions.h   which blocks a branch controls
//   Declarations.h     the secrets and sinks that the source names
//   Footprint.h        the functions and shared memory that a kernel uses
//   Addresses.h        which accesses lie at constant distances
//   IgnoredBytes.h     which bytes of an operand cannot matter
//   Divisions.h        which instructions divide
//   PrivateArrays.h    where a local array is dead
//   Lockstep.h         whether a kernel's threads may wait at its end
//
// All of them build on effectOf(). The filter and the register shadow both
// switch over its result, so they agree on what an instruction does.
//
// Taint is kept for each byte of a value, as the value would lie in memory. A
// vector lane that is not a whole number of bytes, such as an i1, is rounded up
// to one that is.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_EFFECTS_H
#define GPUTAINT_PASSES_ANALYSIS_EFFECTS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Marks a function that holds the untracked copy of a kernel while the kernel
/// is being instrumented; see prepare/NativePaths.h.
constexpr llvm::StringLiteral NativeAttribute = "gputaint-native";

/// Returns how \p I moves data. \p T is asked about assembly, the vendor's
/// intrinsics, and functions that cannot be looked into.
Effect effectOf(const llvm::Instruction &I, const Target &T);

/// Returns how many bytes of taint a value of type \p Ty has.
unsigned taintBytes(llvm::Type *Ty, const llvm::DataLayout &DL);
/// Returns the number of vector lanes in \p Ty. A scalar or an aggregate has
/// one.
unsigned laneCount(llvm::Type *Ty);

/// Returns the operands of \p I that carry data, which leaves out a callee,
/// blocks and metadata.
llvm::SmallVector<llvm::Value *> dataOperands(const llvm::Instruction &I);

/// Returns the operands that decide which bytes the access \p I touches: its
/// addresses, and the length of a copy or fill.
llvm::SmallVector<llvm::Value *> addressOperands(const llvm::Instruction &I,
                                                 const Effect &E);

/// Marks a sealed function: one of the vendor's library that is not tracked,
/// because the target knows what a call to it does. Functions that only sealed
/// ones call have the mark too.
constexpr llvm::StringLiteral SealedAttribute = "gputaint-sealed";
/// In relocatable code, marks a function that other files may call, or that
/// stands in for a function of another file. The attribute's value is the
/// symbol's name.
constexpr llvm::StringLiteral LinkedAsAttribute = "gputaint-linked-as";

/// Returns the variable that the clang plugin declares for the abi::ModuleLink
/// of a relocatable file. Returns null if \p M is not relocatable, or not
/// tracked.
llvm::GlobalVariable *unitLink(llvm::Module &M);
/// Returns the variable that it declares in mode `erase` instead, for the
/// abi::ErasureLink, or null.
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

//===- Prepare.h - Normalises device IR for later steps ---------*- C++ -*-===//
//
// The filter, the register shadow and erasure each assume a simple form of IR.
// This folder brings a module into that form without changing what it computes.
// Part of the work must be done before LLVM optimises, while the source's
// structure is still there:
//
//   gputaint-annotate
//     takeAnnotations()         declarations become annotation markers
//     holdBackDuplication()     no code is copied into branches
//     markRemainderFunctions()  calls to fmod() and the like stay calls
//     sealLibrary()             so do those to printf(), malloc() and others
//     applyIgnoreList()         so do those to ignored functions
//           |
//   LLVM's optimisations
//           |
//   gputaint-prepare
//     prepareModule()           exits, frames and shared variables
//     saveNativePaths()         each kernel's untracked copy is put aside
//     prepareForTracking()      calls, arithmetic and control flow
//
// Erasure alone needs only sealLibrary() and prepareModule(). Each of the
// larger rewrites has a file of its own, whose opening says why it is needed.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_PREPARE_PREPARE_H
#define GPUTAINT_PASSES_PREPARE_PREPARE_H

#include "passes/target/Target.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class AAResults;
} // namespace llvm

namespace gputaint {

/// Keeps the optimiser from inlining or changing the library functions that
/// Target::seals() names, so that calls to them can still be recognised.
/// Returns whether there are any. With \p ForEmulator they lose their bodies,
/// since the emulator has its own. With \p OnlyHeap, only the functions of the
/// device heap are sealed. This must run before any optimisation.
bool sealLibrary(llvm::Module &M, const Target &T, bool ForEmulator,
                 bool OnlyHeap);

/// Keeps calls to the vendor's functions for remainders recognisable; see
/// analysis/Divisions.h. This must run before any optimisation.
void markRemainderFunctions(llvm::Module &M);

/// Replaces the front end's annotations by annotation markers. If \p T is null,
/// the module is not going to be tracked, and they are only removed. Returns
/// whether there were any. This must run before any optimisation.
bool takeAnnotations(llvm::Module &M, const Target *T);
/// Replaces the marker of each declared pointer by a GEP with offset 0. The
/// optimiser is done by now, and the analyses can trace a pointer through a
/// GEP.
void exposeDeclaredPointers(llvm::Function &F);
/// Removes all annotation markers, once tracking has no more use for them.
void removeMarkers(llvm::Module &M);

/// Marks the functions that the file \p Path lists, so that they are not
/// tracked. The file has the format of the sanitizers' special case lists. This
/// must run before any optimisation.
llvm::Error applyIgnoreList(llvm::Module &M, llvm::StringRef Path);
/// Keeps \p F from being inlined, even where the source asks for that.
void keepOutOfLine(llvm::Function &F);

/// In relocatable code, sends each call to another file through a stand-in that
/// reports it as untracked. If that file is tracked too, the linker picks its
/// definition instead of the stand-in; see shadow/Signature.h.
void linkCallsBetweenFiles(llvm::Module &M, const Target &T);

/// Gives \p From a body that only calls \p To.
void emitForwarding(llvm::Function &From, llvm::Function &To);

/// Notes where the life of each alloca starts, for PrivateArrays. This must
/// come before prepareModule(), which removes LLVM's lifetime markers.
void noteStartsOfLife(llvm::Module &M);

/// Does the preparation that both tracking and erasure need. Afterwards:
///
///  - a thread leaves by its kernel's `ret` wherever that can be arranged, so
///    that an epilogue can go there;
///  - all that a function may write on its stack is an alloca that lives until
///    the function returns;
///  - one variable names the dynamic shared memory.
void prepareModule(llvm::Module &M, const Target &T, bool Tracking);

/// Does the preparation that only tracking needs. It promotes allocas to
/// values, turns indirect calls into direct ones and adds the target's models.
/// Then it runs the rewrites that are declared at the end of this file.
void prepareForTracking(llvm::Module &M, const Target &T,
                        ArithmeticWanted Wanted,
                        llvm::FunctionAnalysisManager &Analyses);

/// Finds out whether the threads of \p Kernel may leave together, and notes the
/// answer on it. This must come before arrangeExits(), and before
/// instrumentation makes the control flow harder to analyse.
void classifyExits(llvm::Function &Kernel, const Target &T);
/// Whether classifyExits() has found that threads which finish early may wait
/// for the others at the kernel's end.
bool leavesTogether(const llvm::Function &Kernel);

/// Puts the exits of \p Kernel into the shape that epilogues need, and returns
/// its `ret`s. If several paths share one epilogue, ptxas may make lanes that
/// are leaving wait for lanes that are themselves waiting at a barrier, which
/// hangs. So on NVIDIA each path gets its own `ret`, except where merging them
/// is known to be safe.
llvm::SmallVector<llvm::ReturnInst *> arrangeExits(llvm::Function &Kernel,
                                                   const Target &T);

llvm::SmallVector<llvm::ReturnInst *> returnsOf(llvm::Function &F);

/// Gives each value that leaves a branch's region a phi at the join.
void closeControlRegions(llvm::Function &F, const Target &T);
/// Marks the phis that get the same value on every path with UnchosenMetadata.
void markUnchosenPhis(llvm::Function &F, const Target &T,
                      llvm::AAResults &Aliases);
/// Takes apart the comparisons that the optimiser has merged into one.
void splitComparisons(llvm::Function &F);
/// Joins neighbouring stores of one source line into a vector store.
void mergeStores(llvm::Function &F);
/// Fuses the multiplies and adds that the back end would fuse.
void fuseMultiplyAdds(llvm::Function &F);

} // namespace gputaint

#endif

//===- Prepare.h - Brings device IR into a form that is handled -*- C++ -*-===//

#ifndef GPUTAINT_PASSES_PREPARE_PREPARE_H
#define GPUTAINT_PASSES_PREPARE_PREPARE_H

#include "passes/target/Target.h"

#include "llvm/IR/PassManager.h"

namespace llvm {
class AAResults;
} // namespace llvm

namespace gputaint {

/// Runs before any optimisation. Keeps calls to the functions that the target
/// seals recognisable, and returns whether there are any. The emulator has its
/// own, so for it they lose their bodies. With \p OnlyHeap, this applies only
/// to the functions of the device heap.
bool sealLibrary(llvm::Module &M, const Target &T, bool ForEmulator,
                 bool OnlyHeap);

/// Runs before any optimisation. Keeps the calls to the vendor's functions for
/// remainders recognisable; see analysis/Divisions.h.
void markRemainderFunctions(llvm::Module &M);

/// Runs before any optimisation. Replaces the front end's annotations by
/// markers, or with no target only removes them. Returns whether there were
/// any.
bool takeAnnotations(llvm::Module &M, const Target *T);
/// Makes each pointer's marker a no-op that the analyses can see through.
void exposeDeclaredPointers(llvm::Function &F);
void removeMarkers(llvm::Module &M);

/// Runs before any optimisation. \p Path is in the sanitizers' list format.
llvm::Error applyIgnoreList(llvm::Module &M, llvm::StringRef Path);
void keepOutOfLine(llvm::Function &F);

/// In relocatable code, sends each call to another file through a function that
/// reports it as untracked. If that file is tracked too, the linker prefers its
/// definition; see Signature.h.
void linkCallsBetweenFiles(llvm::Module &M, const Target &T);

/// Gives \p From a body that only calls \p To.
void emitForwarding(llvm::Function &From, llvm::Function &To);

/// Comes before prepareModule(), and keeps what PrivateArrays needs of the
/// lifetime markers that it removes.
void noteStartsOfLife(llvm::Module &M);

/// For tracking and erasure alike. Afterwards a thread leaves by its kernel's
/// `ret` wherever that can be arranged, all that a function may write on its
/// stack is an alloca that lives until it returns, and one variable names the
/// dynamic shared memory.
void prepareModule(llvm::Module &M, const Target &T, bool Tracking);

/// Promotes allocas, turns indirect calls into direct ones, fuses multiplies
/// and adds, joins stores, parts merged comparisons, and gives a phi to each
/// value that leaves a control region.
void prepareForTracking(llvm::Module &M, const Target &T,
                        ArithmeticWanted Wanted,
                        llvm::FunctionAnalysisManager &Analyses);

/// Comes before arrangeExits(), and before any instrumentation.
void classifyExits(llvm::Function &Kernel, const Target &T);
/// Whether classifyExits() has found that threads which leave early may wait at
/// the kernel's end for the others.
bool leavesTogether(const llvm::Function &Kernel);

/// Returns a kernel's `ret`s. For ptxas, each edge into a bare one gets its
/// own, unless no harm can come of merging them: ptxas can then make lanes that
/// leave wait for lanes that are themselves waiting at a barrier.
llvm::SmallVector<llvm::ReturnInst *> arrangeExits(llvm::Function &Kernel,
                                                   const Target &T);

llvm::SmallVector<llvm::ReturnInst *> returnsOf(llvm::Function &F);

void closeControlRegions(llvm::Function &F, const Target &T);
void markUnchosenPhis(llvm::Function &F, const Target &T,
                      llvm::AAResults &Aliases);
void splitComparisons(llvm::Function &F);
void mergeStores(llvm::Function &F);
void fuseMultiplyAdds(llvm::Function &F);

} // namespace gputaint

#endif

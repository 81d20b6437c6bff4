//===- Track.cpp - Adds taint tracking to a device module -----------------===//

#include "passes/track/Track.h"

#include "passes/Diagnostics.h"
#include "passes/analysis/Effects.h"
#include "passes/track/FunctionTracker.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint {

namespace {

void remarkOnFilter(const Function &F, const Filter &Keep) {
  unsigned Values = 0, Kept = 0;
  for (const Instruction &I : instructions(F))
    if (!I.getType()->isVoidTy()) {
      ++Values;
      Kept += Keep.keeps(&I);
    }
  remark(F, formatv("tracks {0} of {1} values", Kept, Values));
}

} // namespace

void trackModule(Module &M, const Target &T, DeviceLibrary &Library,
                 FilterOptions Options, bool Pack) {
  Filter Keep(M, T, Options);
  ModuleTables Tables(M, T);
  TrackContext Context{T, Keep, Library, Tables, Pack};
  SmallVector<Function *> Functions =
      to_vector(make_pointer_range(make_filter_range(M, isTrackable)));

  for (Function &F : M)
    if (!F.isDeclaration())
      dropStaleAttributes(F);
  for (Function *F : Functions) {
    remarkOnFilter(*F, Keep);
    if (isKernel(*F)) {
      Context.Footprints.try_emplace(F, *F, T);
      T.keepLaunchable(*F);
    }
  }
  for (Function *F : Functions)
    if (!isKernel(*F))
      Context.Signatures.try_emplace(F, *F, Keep);
  for (Function *F : Functions)
    FunctionTracker(*F, Context).run();
  Tables.finish();

  for (Instruction *Call : Context.Replaced)
    Call->eraseFromParent();
  for (Function *Thunk : Functions)
    if (!isKernel(*Thunk) && Thunk->isDefTriviallyDead())
      Thunk->eraseFromParent();
}

} // namespace gputaint

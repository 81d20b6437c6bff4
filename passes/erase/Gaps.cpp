//===- Gaps.cpp - What keeps a kernel from being erased in full -----------===//

#include "passes/erase/Gaps.h"

#include "passes/analysis/Effects.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gputaint {

namespace {

class RecursionFinder {
public:
  explicit RecursionFinder(const Footprint &KernelFootprint)
      : KernelFootprint(KernelFootprint) {}

  /// Returns a call that \p F can reach and that can lead back to its own
  /// caller, or null if there is none.
  const Instruction *find(const Function &F) {
    if (!OnPath.try_emplace(&F, true).second)
      return nullptr;
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        for (const Function *Callee : calleesOf(*Call))
          if (const Instruction *Found =
                  OnPath.lookup(Callee) ? Call : find(*Callee))
            return Found;
    OnPath[&F] = false;
    return nullptr;
  }

private:
  SmallVector<const Function *> calleesOf(const CallBase &Call) const {
    if (const auto *Direct = dyn_cast<Function>(
            Call.getCalledOperand()->stripPointerCastsAndAliases()))
      return {Direct};
    SmallVector<const Function *> Candidates;
    if (Call.isIndirectCall())
      copy_if(KernelFootprint.Functions, std::back_inserter(Candidates),
              [&](const Function *F) {
                return F->getFunctionType() == Call.getFunctionType() &&
                       F->hasAddressTaken();
              });
    return Candidates;
  }

  const Footprint &KernelFootprint;
  DenseMap<const Function *, bool> OnPath;
};

std::optional<Gap> gapAt(const Instruction &I, const Target &T,
                         bool WithSleds) {
  if (const auto *Array = dyn_cast<AllocaInst>(&I);
      Array && !Array->isStaticAlloca() && T.needsPatchStep())
    return Gap{&I, "a dynamic alloca has a size that the wipe cannot know"};
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return std::nullopt;
  if (WithSleds && any(traitsOf(I, T) & Trait::ChangesRegisterCount))
    return Gap{&I, "setmaxnreg changes which registers a thread has"};
  if (Effect E = effectOf(I, T); E.Kind == Effect::Exit || E.MayExit)
    return Gap{&I,
               "an exit that cannot be made a return skips the wipe of shared "
               "and local memory",
               true};
  return std::nullopt;
}

} // namespace

SmallVector<Gap> findGaps(const Footprint &KernelFootprint, const Target &T,
                          bool WithSleds) {
  SmallVector<Gap> Gaps;
  for (const Function *F : KernelFootprint.Functions)
    for (const Instruction &I : instructions(F))
      if (std::optional<Gap> New = gapAt(I, T, WithSleds);
          New &&
          !is_contained(map_range(Gaps, [](const Gap &G) { return G.Cause; }),
                        New->Cause))
        Gaps.push_back(*New);
  if (WithSleds)
    if (const Instruction *Call = RecursionFinder(KernelFootprint)
                                      .find(*KernelFootprint.Functions.front()))
      Gaps.push_back(
          {Call, "recursion makes a stack whose size the wipe cannot know"});
  return Gaps;
}

} // namespace gputaint

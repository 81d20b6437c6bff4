//===- Duplication.cpp - Keeps code from being copied into branches -------===//

#include "passes/prepare/Duplication.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace gputaint {

namespace {

/// A module has a node of this name while its rewrites are held back.
constexpr StringLiteral HeldBack = "gputaint.no-duplication";

/// These passes do little else than copy code, and are skipped.
constexpr StringLiteral CopyingPasses[] = {
    "CallSiteSplittingPass", "DFAJumpThreadingPass", "JumpThreadingPass"};

/// These passes are needed. One of LLVM's options limits what each may copy,
/// and has the given value while the pass runs.
struct Limit {
  StringLiteral Pass, Option, Value;
};
constexpr Limit Limits[] = {
    {"SimplifyCFGPass", "simplifycfg-max-small-block-size", "-1"},
    {"SimpleLoopUnswitchPass", "unswitch-threshold", "0"},
};

/// A product is fused with a sum only in its own block. So copying blocks could
/// change the rounding of this one, and the result must be the plain build's.
bool mayBeFusedByCopying(const Instruction &I) {
  return I.getOpcode() == Instruction::FMul && I.hasAllowContract() &&
         any_of(I.users(), [&](const User *U) {
           const auto *By = cast<Instruction>(U);
           return isa<PHINode>(By) || (By->getParent() != I.getParent() &&
                                       (By->getOpcode() == Instruction::FAdd ||
                                        By->getOpcode() == Instruction::FSub));
         });
}

/// \p Unit is what a pass is about to run on.
bool isHeldBack(const Any &Unit) {
  const Function *F = nullptr;
  if (const auto *Whole = any_cast<const Function *>(&Unit))
    F = *Whole;
  else if (const auto *Part = any_cast<const Loop *>(&Unit))
    F = (*Part)->getHeader()->getParent();
  return F && F->getParent()->getNamedMetadata(HeldBack) &&
         none_of(instructions(F), mayBeFusedByCopying);
}

} // namespace

void registerDuplicationControl(PassInstrumentationCallbacks &Callbacks) {
  Callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef Pass, const Any &Unit) {
        return !is_contained(CopyingPasses, Pass) || !isHeldBack(Unit);
      });
  // Neither of the limited passes runs others, so its limit can be taken back
  // when the next pass starts. A value that the user has given stays.
  Callbacks.registerBeforeNonSkippedPassCallback(
      [Changed = static_cast<cl::Option *>(nullptr)](StringRef Pass,
                                                     const Any &Unit) mutable {
        if (Changed)
          std::exchange(Changed, nullptr)->reset();
        const Limit *Found =
            find_if(Limits, [&](const Limit &L) { return L.Pass == Pass; });
        if (Found == std::end(Limits) || !isHeldBack(Unit))
          return;
        cl::Option *Option = cl::getRegisteredOptions().lookup(Found->Option);
        assert(Option && "this version of LLVM has the option");
        if (Option->getNumOccurrences() == 0 &&
            !Option->addOccurrence(0, Found->Option, Found->Value))
          Changed = Option;
      });
}

void holdBackDuplication(Module &M) { M.getOrInsertNamedMetadata(HeldBack); }

void allowDuplication(Module &M) {
  if (NamedMDNode *Node = M.getNamedMetadata(HeldBack))
    M.eraseNamedMetadata(Node);
}

} // namespace gputaint

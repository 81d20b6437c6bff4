//===- Duplication.cpp - Keeps code from being copied into branches -------===//

#include "passes/prepare/Duplication.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace gputaint {

namespace {

/// A module has named metadata of this name while its rewrites are held back.
constexpr StringLiteral HeldBack = "gputaint.no-duplication";

/// These passes do little else than copy code, and are skipped.
constexpr StringLiteral CopyingPasses[] = {
    "CallSiteSplittingPass", "DFAJumpThreadingPass", "JumpThreadingPass"};

/// A pass that copies code but is needed for its other work. While it runs, the
/// LLVM option that limits its copying is set to Value.
struct Limit {
  StringLiteral Pass, Option, Value;
};
constexpr Limit Limits[] = {
    {"SimplifyCFGPass", "simplifycfg-max-small-block-size", "-1"},
    {"SimpleLoopUnswitchPass", "unswitch-threshold", "0"},
};

/// Whether \p I is a product that copying could bring into the block of its
/// sum. The back end fuses the two only within a block, and fusing changes the
/// rounding. So a function with such a product is optimised as usual, in order
/// that its results equal those of the plain build.
bool mayBeFusedByCopying(const Instruction &I) {
  return I.getOpcode() == Instruction::FMul && I.hasAllowContract() &&
         any_of(I.users(), [&](const User *U) {
           const auto *By = cast<Instruction>(U);
           return isa<PHINode>(By) || (By->getParent() != I.getParent() &&
                                       (By->getOpcode() == Instruction::FAdd ||
                                        By->getOpcode() == Instruction::FSub));
         });
}

/// Whether the rewrites are held back in \p Unit, the function or loop that a
/// pass is about to run on.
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
  // Neither of the limited passes runs other passes, so its option can be reset
  // when the next pass starts. An option that the user has set is left alone.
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

//===- Checks.cpp - Reports what must not depend on a secret --------------===//

#include "passes/analysis/Divisions.h"
#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

using namespace llvm;

namespace gputaint {

/// Returns the operands of \p I that must be clean, and what it is called if
/// they are not.
FunctionTracker::Check FunctionTracker::checkOf(const Instruction &I,
                                                const Effect &E) const {
  const FilterOptions &Options = Context.Kept.options();
  if (Options.ChecksBranches && E.Kind == Effect::Branch &&
      I.getNumSuccessors() > 1)
    return {abi::Finding::SecretBranch, {I.getOperand(0)}};
  if (Options.ChecksAddresses && E.accessesMemory())
    return {abi::Finding::SecretAddress, addressOperands(I, E)};
  if (Options.ChecksAddresses && E.Kind == Effect::Image) {
    Check Place{abi::Finding::SecretAddress, {}};
    for (auto [Index, Operand] : enumerate(cast<CallBase>(I).args()))
      if (!is_contained(E.Moved, Index))
        Place.Operands.push_back(Operand);
    return Place;
  }
  return {abi::Finding::SecretDivision, Options.ChecksDivisions
                                            ? dividedOperands(I, Context.T)
                                            : SmallVector<Value *>()};
}

void FunctionTracker::emitChecks(Instruction &I, const Effect &E) {
  auto [Kind, Operands] = checkOf(I, E);
  Taint Any;
  for (const Value *Operand : Operands)
    Any |= taintOf(Operand);
  if (!Any.isClean())
    call(B, calls::Check, Context.Tables.event(I, Kind), Bits.any(Any));
}

} // namespace gputaint

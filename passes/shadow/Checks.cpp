//===- Checks.cpp - Reports what must not depend on a secret --------------===//
//
// The checks for constant time report each branch, address and division that
// depends on a secret.
//
// A branch on a secret taints all that it controls, and so would make each
// later branch, address and division there a finding too. To report only the
// cause, the checks go by a value's direct taint, which is what it would have
// without control taint. Leaks still go by the whole taint.
//
// In registers, direct taint is one more set of roots for each value. It may be
// too much, but never too little, so no cause is hidden. Memory has only one
// shadow, so all that is loaded counts as direct. Control taint is kept out of
// a local array that is dead where the paths rejoin, though; see
// analysis/PrivateArrays.h. A caller says for each argument how much of its
// control taint a store through that pointer needs.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Divisions.h"
#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace gputaint {

/// Returns the operands of \p I that must be clean, and the kind of finding to
/// report if they are not.
FunctionTracker::Check FunctionTracker::checkOf(const Instruction &I,
                                                const Effect &E) const {
  const FilterOptions &Options = Context.ValueFilter.options();
  // This function computes a remainder, and the call to it is reported as a
  // division. Its own branches would only repeat that finding.
  if (Options.ChecksDivisions && F.hasFnAttribute(DividesAttribute))
    return {};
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
  Taint Any, Cause;
  for (const Value *Operand : Operands) {
    Any |= taintOf(Operand);
    Cause |= directTaintOf(Operand);
  }
  if (Any.isClean() || Cause.isClean())
    return;
  if (Cause != Any)
    Any = choose(RootWords.test(Cause), Any, {Taint()}).front();
  call(B, calls::Check, Context.Tables.event(I, Kind), RootWords.any(Any));
}

Taint FunctionTracker::directTaintOf(const Value *V) const {
  auto Found = DirectTaints.find(V);
  return Found != DirectTaints.end() ? Found->second : taintOf(V);
}

/// Works out the direct taint of \p I, which has just been visited.
void FunctionTracker::trackDirectTaint(const Instruction &I) {
  if (taintOf(&I).isClean())
    return;
  // A computation or a choice has only the direct taint of its operands. Any
  // other instruction may bring taint of its own, as a load does, and that
  // counts as direct.
  Effect::KindTy Kind = effectOf(I, Context.T).Kind;
  Shadow Result{Kind == Effect::Compute || Kind == Effect::Choose
                    ? Taint()
                    : taintOf(&I)};
  SmallVector<Value *> Operands = dataOperands(I);
  if (Kind == Effect::Load)
    for (const Value *Operand : Operands)
      Result.front().subtract(taintOf(Operand));
  for (const Value *Operand : Operands)
    Result.front() |= directTaintOf(Operand);
  RootWords.limit(Result);
  DirectTaints[&I] = Result.front();
}

Taint FunctionTracker::controlOfStore(const Value *Pointer) const {
  // A store to a sink is a finding whether or not anything reads it later, so
  // it needs all the control taint.
  if (!tellsCauses() || !Pointer || !Pointer->getType()->isPointerTy() ||
      Context.ValueFilter.declared().mayBe(Declared::Sink, Pointer))
    return control();
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects, nullptr, 0);
  Taint Needed;
  for (const Value *Object : Objects) {
    if (const auto *Array = dyn_cast<AllocaInst>(Object)) {
      for (const auto &[End, Bit] : Control)
        if (Context.ValueFilter.privateArrays().outlives(*Array, End))
          Needed |= Bit;
    } else if (auto Passed = ControlOfArgument.find(Object);
               Passed != ControlOfArgument.end()) {
      Needed |= Passed->second | localControl();
    } else {
      return control();
    }
  }
  return Needed;
}

Shadow FunctionTracker::causesOfArguments(const CallBase &Call) const {
  Shadow Causes;
  for (const Value *Arg : Call.args()) {
    Causes.push_back(directTaintOf(Arg));
    Causes.push_back(Arg->getType()->isPointerTy() ? controlOfStore(Arg)
                                                   : Taint());
  }
  return Causes;
}

ArrayRef<Taint> FunctionTracker::bindCauses(ArrayRef<Taint> Passed) {
  size_t Count = 2 * Original.arg_size();
  const Taint *Next = Passed.take_back(Count).begin();
  for (unsigned Index = 0; Index < Original.arg_size(); ++Index) {
    DirectTaints[F.getArg(Index)] = *Next++;
    ControlOfArgument[F.getArg(Index)] = *Next++;
  }
  return Passed.drop_back(Count);
}

} // namespace gputaint

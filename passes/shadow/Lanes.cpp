//===- Lanes.cpp - Taint between the lanes of a warp ----------------------===//
//
// A value that another lane computed under a secret condition is tainted, since
// this lane's paths do not rejoin with it.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

using namespace llvm;

namespace gputaint {

void FunctionTracker::trackCrossLane(CallBase &Call, const Effect &E) {
  Taint Others;
  for (const Use &Arg : Call.args())
    if (!is_contained(E.Moved, Arg.getOperandNo()))
      Others |= taintOf(Arg);
  if (E.Kind == Effect::Collective || E.Pushes)
    Others = Bits.addFlag(
        Context.T.emitAnyMember(B, Call, Bits.test(Others | control())));
  if (E.Kind == Effect::Collective)
    return setUniform(Call, Others);

  SmallVector<Value *> Words;
  unsigned Size = 0;
  for (unsigned Operand : E.Moved) {
    Shadow Sent = shadowOf(Call.getArgOperand(Operand));
    taintAll(Sent, control());
    Words.push_back(Bits.mask(Sent));
    Size = Sent.size();
  }
  unsigned ResultSize = taintBytes(Call.getType(), DL);
  Value *Received = Context.T.emitExchange(B, Call, Words);
  if (Received)
    Size = ResultSize;
  else
    Received = B.CreateAnd(Context.T.emitSameShuffle(B, Call, Words),
                           maskTrailingOnes<uint32_t>(Size));
  Shadow Result = Bits.addAlone(Received, Size);
  Result.resize(ResultSize);
  taintAll(Result, Others);
  setShadow(Call, std::move(Result));
}

/// A result depends on its row of one factor, its column of the other, and its
/// own element of the accumulator.
void FunctionTracker::trackMatrix(CallBase &Call, const Effect &E) {
  auto [Mask, Parts] =
      Context.T.emitMatrixFlags(B, Call, [&](ArrayRef<unsigned> Operands) {
        Taint Any = control();
        for (unsigned Operand : Operands)
          Any |= taintOf(Call.getArgOperand(Operand));
        Value *&Flag = FactorTests[{Call.getParent(), Any}];
        return Flag ? Flag : Flag = Bits.test(Any);
      });
  Shadow Added, Sums(std::max<size_t>(laneCount(Call.getType()), Parts));
  for (unsigned Operand : E.Moved)
    Added.append(shadowOf(Call.getArgOperand(Operand)));
  size_t Each = Added.size() / Sums.size();
  for (auto [Index, Sum] : enumerate(Sums))
    Sum = anyOf(ArrayRef(Added).slice(Index * Each, Each));
  // A chain of products then costs one OR each. Shifted in and out of shared
  // words, it would take InstCombine minutes.
  bool Chains = Sums.size() == Parts && !anyOf(Sums).isClean();
  Shadow Flags =
      Chains
          ? Bits.addAlone(
                B.CreateOr(Mask, Bits.mask(std::exchange(Sums, Shadow(Parts)))),
                Parts)
          : Bits.add(Mask, Parts);
  Shadow Result(taintBytes(Call.getType(), DL));
  for (auto [Index, Byte] : enumerate(Result))
    Byte = Flags[Index * Parts / Result.size()] |
           Sums[Index * Sums.size() / Result.size()];
  setShadow(Call, std::move(Result));
}

} // namespace gputaint

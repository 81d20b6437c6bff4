//===- Lanes.cpp - Taint between the lanes of a warp ----------------------===//
//
// A value that another lane computed under a secret condition is tainted, since
// this lane's paths do not rejoin with it.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/track/FunctionTracker.h"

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
  Value *Received = Context.T.emitSameShuffle(B, Call, Words);
  Shadow Result =
      Bits.add(B.CreateAnd(Received, maskTrailingOnes<uint32_t>(Size)), Size);
  Result.resize(taintBytes(Call.getType(), DL));
  taintAll(Result, Others);
  setShadow(Call, std::move(Result));
}

/// A result depends on its row of one factor, its column of the other, and its
/// own element of the accumulator. Other operands count with the first factor.
void FunctionTracker::trackMatrix(CallBase &Call, const Effect &E) {
  Taint Left = control();
  for (const Use &Arg : Call.args())
    if (Arg.getOperandNo() != E.Moved[1] && Arg.getOperandNo() != E.Data)
      Left |= taintOf(Arg);
  SmallVector<Value *> Flags = Context.T.emitMatrixFlags(
      B, Call, Bits.test(Left),
      Bits.test(taintOf(Call.getArgOperand(E.Moved[1]))));

  Shadow Added = shadowOf(Call.getArgOperand(E.Data)), Result;
  size_t Part = Added.size() / Flags.size();
  size_t Element = Added.size() / laneCount(Call.getType());
  for (Value *Flag : Flags)
    Result.append(Part, Bits.addFlag(Flag));
  for (auto [Index, Byte] : enumerate(Result))
    Byte |= anyOf(ArrayRef(Added).slice(Index / Element * Element, Element));
  setShadow(Call, std::move(Result));
}

} // namespace gputaint

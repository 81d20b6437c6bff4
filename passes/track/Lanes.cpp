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
/// own element of the accumulator.
void FunctionTracker::trackMatrix(CallBase &Call, const Effect &E) {
  SmallVector<Value *> Flags =
      Context.T.emitMatrixFlags(B, Call, [&](ArrayRef<unsigned> Operands) {
        Taint Any = control();
        for (unsigned Operand : Operands)
          Any |= taintOf(Call.getArgOperand(Operand));
        return Bits.test(Any);
      });
  Shadow Added, Result;
  for (unsigned Operand : E.Moved)
    Added.append(shadowOf(Call.getArgOperand(Operand)));
  for (Value *Flag : Flags)
    Result.append(taintBytes(Call.getType(), DL) / Flags.size(),
                  Bits.addFlag(Flag));
  size_t Elements = std::max<size_t>(laneCount(Call.getType()), Flags.size());
  size_t From = Added.size() / Elements, To = Result.size() / Elements;
  for (auto [Index, Byte] : enumerate(Result))
    Byte |= anyOf(ArrayRef(Added).slice(Index / To * From, From));
  setShadow(Call, std::move(Result));
}

} // namespace gputaint

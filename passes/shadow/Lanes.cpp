//===- Lanes.cpp - Taint between the lanes of a warp ----------------------===//
//
// Shuffles, votes and matrix products move data between the lanes of a warp.
// For each, the Target emits a second instruction that moves the taint in the
// same way.
//
// A lane sends its control taint along with its data. The lane that receives
// the value may be on another path, which never rejoins with the sender's, so
// no phi would add that taint later.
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
    Others = joinMembers(Call, Others | control());
  if (E.Kind == Effect::Collective)
    return setUniform(Call, Others);

  SmallVector<Target::Words> Sent;
  unsigned Size = 0;
  for (unsigned Operand : E.Moved) {
    Shadow Bytes = shadowOf(Call.getArgOperand(Operand));
    taintAll(Bytes, control());
    Sent.push_back(RootWords.masks(Bytes));
    Size = Bytes.size();
  }
  unsigned ResultSize = taintBytes(Call.getType(), DL);
  Target::Words Received = Context.T.emitExchange(B, Call, Sent, Context.Map);
  bool IsExchange = !Received.empty();
  if (IsExchange)
    Size = ResultSize;
  Shadow Result;
  for (unsigned Index = 0; Result.size() < Size; ++Index) {
    unsigned Count =
        std::min<unsigned>(Size - Result.size(), RootWords.perWord());
    auto Shuffled = [&] {
      Value *Moved = Context.T.emitSameShuffle(
          B, Call, map_to_vector(Sent, [&](const Target::Words &OfOperand) {
            return OfOperand[Index];
          }));
      return B.CreateAnd(Moved,
                         abi::lowBits(Count * Context.Map.bitsPerByte()));
    };
    Result.append(
        RootWords.addAlone(IsExchange ? Received[Index] : Shuffled(), Count));
  }
  Result.resize(ResultSize);
  taintAll(Result, Others);
  setShadow(Call, std::move(Result));
}

/// Returns the OR of \p OfLane over all the threads that take part in
/// \p Collective. A vote carries one bit, so with labels each label takes a
/// vote.
Taint FunctionTracker::joinMembers(const CallBase &Collective,
                                   const Taint &OfLane) {
  Value *Labels = RootWords.hasLabels() ? RootWords.alone(OfLane) : nullptr;
  SmallVector<Value *> Votes;
  for (unsigned Bit : seq(Context.Map.bitsPerByte())) {
    Value *Holds = Labels ? B.CreateIsNotNull(B.CreateAnd(Labels, 1U << Bit))
                          : RootWords.test(OfLane);
    Value *Vote = B.CreateZExt(Context.T.emitAnyMember(B, Collective, Holds),
                               B.getInt32Ty());
    Votes.push_back(Bit == 0 ? Vote : B.CreateShl(Vote, Bit));
  }
  return RootWords.add(B.CreateOr(Votes), 1).front();
}

Taint FunctionTracker::factorTaint(const CallBase &Product,
                                   ArrayRef<unsigned> Operands) const {
  Taint Any = control();
  for (unsigned Operand : Operands)
    Any |= taintOf(Product.getArgOperand(Operand));
  return Any;
}

/// Divides this lane's result of \p Product into equal parts, and returns the
/// taint that each gets from the factors. Sets \p Sums to the taint that the
/// accumulator adds, for which the result may be divided in another way. If the
/// two divisions agree, that taint is already in what is returned, and \p Sums
/// is clean.
Shadow FunctionTracker::taintFromFactors(const CallBase &Product,
                                         const Effect &E, Shadow &Sums) {
  auto OfFactor = [&](ArrayRef<unsigned> Operands) {
    Taint Any = factorTaint(Product, Operands);
    Value *&Test = FactorTests[{Product.getParent(), Any}];
    if (!Test)
      Test = RootWords.hasLabels() ? RootWords.alone(Any) : RootWords.test(Any);
    return Test;
  };
  auto [Words, Parts] = RootWords.hasLabels()
                            ? Context.T.emitMatrixLabels(B, Product, OfFactor)
                            : Context.T.emitMatrixFlags(B, Product, OfFactor);
  Shadow Added;
  for (unsigned Operand : E.Moved)
    Added.append(shadowOf(Product.getArgOperand(Operand)));
  Sums.resize(std::max<size_t>(laneCount(Product.getType()), Parts));
  size_t Each = Added.size() / Sums.size();
  for (auto [Index, Sum] : enumerate(Sums))
    Sum = anyOf(ArrayRef(Added).slice(Index * Each, Each));
  if (Sums.size() != Parts || anyOf(Sums).isClean())
    return RootWords.addWords(Words, Parts);

  // The result's roots get words of their own, so that a chain of products
  // costs one OR for each. If they were shifted in and out of shared words,
  // InstCombine would take minutes on a long chain.
  Shadow Chained;
  for (auto [Word, Before] :
       zip_equal(Words, RootWords.masks(std::exchange(Sums, Shadow(Parts)))))
    Chained.append(RootWords.addAlone(
        B.CreateOr(Word, Before),
        std::min<unsigned>(Parts - Chained.size(), RootWords.perWord())));
  return Chained;
}

/// Each element of the result depends on its row of the first factor, its
/// column of the second, and its own element of the accumulator.
void FunctionTracker::trackMatrix(CallBase &Call, const Effect &E) {
  Shadow Sums, Factors = taintFromFactors(Call, E, Sums);
  Shadow Result(taintBytes(Call.getType(), DL));
  for (auto [Index, Byte] : enumerate(Result))
    Byte = Factors[Index * Factors.size() / Result.size()] |
           Sums[Index * Sums.size() / Result.size()];
  setShadow(Call, std::move(Result));
}

} // namespace gputaint

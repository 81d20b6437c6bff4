//===- Collectives.cpp - The results of warp-wide operations --------------===//

#include "emulator/exec/Collectives.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace gputaint::emu {

namespace {

using LaneInputs = std::array<LaneInput, WarpSize>;

uint64_t shuffle(const LaneInputs &Inputs, uint32_t Members, int Lane) {
  const LaneInput &Own = Inputs[Lane];
  int Selector = int(Own.Selector & 31), Segment = int(Own.Bounds >> 8 & 31);
  int First = Lane & Segment, Limit = First | (int(Own.Bounds & 31) & ~Segment);
  int Source = First | (Selector & ~Segment);
  if (Own.Op == WarpOp::ShuffleUp)
    Source = Lane - Selector;
  else if (Own.Op == WarpOp::ShuffleDown)
    Source = Lane + Selector;
  else if (Own.Op == WarpOp::ShuffleButterfly)
    Source = Lane ^ Selector;
  bool InRange =
      Own.Op == WarpOp::ShuffleUp ? Source >= Limit : Source <= Limit;
  if (!InRange)
    return uint32_t(Own.Value);
  // PTX leaves the value of an absent lane undefined.
  uint32_t Value = Members >> Source & 1 ? Inputs[Source].Value : 0;
  return Value | uint64_t(1) << 32;
}

uint32_t lanesHolding(const LaneInputs &Inputs, uint32_t Members,
                      uint64_t Value) {
  uint32_t Lanes = 0;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Lanes |= uint32_t(Inputs[Lane].Value == Value) << Lane;
  return Lanes & Members;
}

template <typename T, typename Fn>
uint32_t reduce(const LaneInputs &Inputs, uint32_t Members, Fn Combine) {
  T Result = T(Inputs[std::countr_zero(Members)].Value);
  while ((Members &= Members - 1))
    Result = Combine(Result, T(Inputs[std::countr_zero(Members)].Value));
  return Result;
}

} // namespace

uint64_t evaluateCollective(const LaneInputs &Inputs, uint32_t Members,
                            unsigned Lane) {
  auto Holding = [&](uint64_t V) { return lanesHolding(Inputs, Members, V); };
  switch (Inputs[Lane].Op) {
  case WarpOp::Sync:
    return 0;
  case WarpOp::ShuffleIndex:
  case WarpOp::ShuffleUp:
  case WarpOp::ShuffleDown:
  case WarpOp::ShuffleButterfly:
    return shuffle(Inputs, Members, int(Lane));
  case WarpOp::Ballot:
    return Holding(1);
  case WarpOp::All:
    return Holding(1) == Members;
  case WarpOp::Any:
    return Holding(1) != 0;
  case WarpOp::Uniform:
    return Holding(Inputs[Lane].Value) == Members;
  case WarpOp::MatchAny:
    return Holding(Inputs[Lane].Value);
  case WarpOp::MatchAll:
    return Holding(Inputs[Lane].Value) == Members ? Members : 0;
  case WarpOp::Add:
    return reduce<uint32_t>(Inputs, Members, std::plus());
  case WarpOp::MinSigned:
    return reduce<int32_t>(Inputs, Members, std::ranges::min);
  case WarpOp::MaxSigned:
    return reduce<int32_t>(Inputs, Members, std::ranges::max);
  case WarpOp::MinUnsigned:
    return reduce<uint32_t>(Inputs, Members, std::ranges::min);
  case WarpOp::MaxUnsigned:
    return reduce<uint32_t>(Inputs, Members, std::ranges::max);
  case WarpOp::And:
    return reduce<uint32_t>(Inputs, Members, std::bit_and());
  case WarpOp::Or:
    return reduce<uint32_t>(Inputs, Members, std::bit_or());
  case WarpOp::Xor:
    return reduce<uint32_t>(Inputs, Members, std::bit_xor());
  }
  __builtin_unreachable();
}

} // namespace gputaint::emu

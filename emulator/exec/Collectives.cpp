//===- Collectives.cpp - The results of warp-wide operations --------------===//

#include "emulator/exec/Collectives.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace gputaint::emu {

namespace {

using LaneInputs = std::span<const LaneInput>;

uint64_t shuffle(LaneInputs Inputs, LaneMask Members, int Lane) {
  const LaneInput &Input = Inputs[Lane];
  int Selector = int(Input.Selector & 31),
      Segment = int(Input.Bounds >> 8 & 31);
  int First = Lane & Segment,
      Limit = First | (int(Input.Bounds & 31) & ~Segment);
  int Source = First | (Selector & ~Segment);
  if (Input.Op == WarpOp::ShuffleUp)
    Source = Lane - Selector;
  else if (Input.Op == WarpOp::ShuffleDown)
    Source = Lane + Selector;
  else if (Input.Op == WarpOp::ShuffleButterfly)
    Source = Lane ^ Selector;
  bool InRange =
      Input.Op == WarpOp::ShuffleUp ? Source >= Limit : Source <= Limit;
  if (!InRange)
    return uint32_t(Input.Value);
  // PTX leaves the value undefined if the source lane takes no part.
  uint32_t Value = Members >> Source & 1 ? Inputs[Source].Value : 0;
  return Value | uint64_t(1) << 32;
}

/// Returns the word of lane \p Source. On AMD, an inactive lane gives zero.
uint64_t gather(LaneInputs Inputs, LaneMask Members, unsigned Source) {
  return Source < Inputs.size() && Members >> Source & 1
             ? uint32_t(Inputs[Source].Value) | uint64_t(1) << 32
             : 0;
}

/// Returns the word that is sent to \p Lane. If several lanes send to it, the
/// highest wins.
uint64_t scatter(LaneInputs Inputs, LaneMask Members, unsigned Lane) {
  for (unsigned Source = Inputs.size(); Source-- != 0;)
    if (Members >> Source & 1 && Inputs[Source].Selector == Lane)
      return gather(Inputs, Members, Source);
  return 0;
}

unsigned quadSource(unsigned Lane, unsigned Pattern) {
  return (Lane & ~3U) | (Pattern >> (2 * (Lane & 3)) & 3);
}

/// Returns the lane that \p Lane reads under the DPP code \p Control, or a
/// number outside the wave if there is none.
unsigned dppSource(unsigned Lane, unsigned Control, unsigned Lanes) {
  constexpr unsigned None = ~0U;
  unsigned Row = Lane & ~15U, InRow = Lane & 15, N = Control & 15;
  switch (Control >> 4) {
  case 0x10:
    return InRow + N < 16 ? Lane + N : None;
  case 0x11:
    return InRow >= N ? Lane - N : None;
  case 0x12:
    return Row | ((Lane - N) & 15);
  case 0x13: {
    // These codes move the whole wave by one lane. Bit 3 picks right over left,
    // and bit 2 a rotation over a shift.
    unsigned Next = N & 8 ? Lane - 1 : Lane + 1;
    return N & 4 ? Next % Lanes : Next;
  }
  case 0x14:
    if (N < 2)
      return Lane ^ (N == 0 ? 15 : 7);
    return (N == 2 ? Row : Lane & ~31U) - 1;
  case 0x15:
    return Row | N;
  case 0x16:
    return Lane ^ N;
  default:
    return quadSource(Lane, Control);
  }
}

unsigned swizzleSource(unsigned Lane, unsigned Pattern) {
  if (Pattern & 0x8000)
    return quadSource(Lane, Pattern);
  return (Lane & 32) |
         ((((Lane & Pattern) | Pattern >> 5) ^ Pattern >> 10) & 31);
}

LaneMask lanesHolding(LaneInputs Inputs, LaneMask Members, uint64_t Value) {
  LaneMask Lanes = 0;
  for (unsigned Lane = 0; Lane < Inputs.size(); ++Lane)
    Lanes |= LaneMask(Inputs[Lane].Value == Value) << Lane;
  return Lanes & Members;
}

template <typename T, typename Fn>
uint32_t reduce(LaneInputs Inputs, LaneMask Members, Fn Combine) {
  T Result = T(Inputs[std::countr_zero(Members)].Value);
  while ((Members &= Members - 1))
    Result = Combine(Result, T(Inputs[std::countr_zero(Members)].Value));
  return Result;
}

} // namespace

uint64_t evaluateCollective(LaneInputs Inputs, LaneMask Members,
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
  case WarpOp::Gather:
    return gather(Inputs, Members, Inputs[Lane].Selector);
  case WarpOp::Scatter:
    return scatter(Inputs, Members, Lane);
  case WarpOp::Dpp:
    return gather(Inputs, Members,
                  dppSource(Lane, Inputs[Lane].Selector, Inputs.size()));
  case WarpOp::Swizzle:
    return gather(Inputs, Members, swizzleSource(Lane, Inputs[Lane].Selector));
  case WarpOp::Matrix:
  case WarpOp::Product: {
    bool Whole = size_t(std::popcount(Members)) == Inputs.size();
    if (Whole && Lane == 0)
      (Inputs[0].Op == WarpOp::Matrix ? multiplyMatrices
                                      : multiplyFragments)(Inputs);
    return Whole;
  }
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

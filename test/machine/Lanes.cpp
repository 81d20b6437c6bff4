//===- Lanes.cpp - Special registers, and operations across a warp's lanes --------------------===//
//
// An operation across lanes acts on the active lanes of the current path. The code before it has
// already brought those together, so nothing here waits.
//
//===------------------------------------------------------------------------------------------===//

#include "test/machine/Step.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

uint32_t threadIndex(const Step &S, unsigned Lane, unsigned Axis) {
  uint32_t Index = (S.W.Number * WarpSize) + Lane;
  for (unsigned Lower = 0; Lower < Axis; ++Lower)
    Index /= S.G.Work.Block[Lower];
  return Index % S.G.Work.Block[Axis];
}

using Reader = uint64_t (*)(const Step &S, unsigned Lane);
template <unsigned Axis> uint64_t thread(const Step &S, unsigned Lane) {
  return threadIndex(S, Lane, Axis);
}
template <unsigned Axis> uint64_t block(const Step &S, unsigned) { return S.G.BlockIndex[Axis]; }
template <uint64_t Value> uint64_t fixed(const Step &, unsigned) { return Value; }
/// Reads a clock. Time is the number of instructions that the multiprocessor has issued.
uint64_t ticks(const Step &S, unsigned) { return S.G.Processor->Clock; }

constexpr uint64_t WarpsPerProcessor = 64;

constexpr Meaning<Reader> SpecialRegisters[] = {
    {"SRZ", fixed<0>},
    {"SR_TID.X", thread<0>},
    {"SR_TID.Y", thread<1>},
    {"SR_TID.Z", thread<2>},
    {"SR_CTAID.X", block<0>},
    {"SR_CTAID.Y", block<1>},
    {"SR_CTAID.Z", block<2>},
    // Each block is alone in its cluster.
    {"SR_CgaCtaId", fixed<0>},
    {"SR_LANEID", [](const Step &, unsigned Lane) -> uint64_t { return Lane; }},
    {"SR_EQMASK", [](const Step &, unsigned Lane) -> uint64_t { return 1U << Lane; }},
    {"SR_LTMASK", [](const Step &, unsigned Lane) -> uint64_t { return ~(AllLanes << Lane); }},
    {"SR_LEMASK", [](const Step &, unsigned Lane) -> uint64_t { return ~(~1U << Lane); }},
    {"SR_GTMASK", [](const Step &, unsigned Lane) -> uint64_t { return ~1U << Lane; }},
    {"SR_GEMASK", [](const Step &, unsigned Lane) -> uint64_t { return AllLanes << Lane; }},
    {"SR_SWINHI", fixed<(SharedWindow >> 32)>},
    // Unoptimised code compares its stack pointer with this, and traps if it is lower.
    {"SR_LMEMHIOFF", [](const Step &S, unsigned) -> uint64_t { return StackTop - S.G.StackBytes; }},
    {"SR_SMEMSZ", [](const Step &S, unsigned) -> uint64_t { return S.G.SharedBytes; }},
    {"SR_VIRTUALSMID", [](const Step &S, unsigned) -> uint64_t { return S.G.ProcessorNumber; }},
    {"SR_VIRTID", [](const Step &S, unsigned Lane) -> uint64_t { return S.W.Number << 8 | Lane; }},
    {"SR_VIRTCFG", fixed<WarpsPerProcessor << 8 | WarpSize>},
    {"SR_CLOCKLO", ticks},
    {"SR_GLOBALTIMERLO", ticks},
};

Longs special(const Step &S) {
  const auto *Found =
      find_if(SpecialRegisters, [&](const auto &Row) { return Row.Modifier == S[1].Part; });
  if (Found == std::end(SpecialRegisters))
    refuse("this special register");
  Longs Values{};
  forEachLane(S.Active, [&](unsigned Lane) { Values[Lane] = Found->Value(S, Lane); });
  return Values;
}

void readSpecial(Step &S) { S.set(0, lanewise(Lo_32, special(S))); }

void readSpecialPair(Step &S) {
  if (S.has("32"))
    readSpecial(S);
  else
    S.setPair(0, special(S));
}

/// Refuses an exchange that the runner cannot do. WARPSYNC.COLLECTIVE can bring together lanes that
/// are at different instructions, and the hardware then exchanges values between them. The runner
/// executes only one instruction at a time.
void requireOnePath(const Step &S) {
  if ((S.W.current().Collective & S.W.Live & ~S.W.current().Lanes) != 0)
    refuse("an exchange between lanes at different instructions");
}

void vote(Step &S) {
  requireOnePath(S);
  Mask Ballot = S.predicate(2) & S.Active;
  const Meaning<bool> Outcomes[] = {
      {"ANY", Ballot != 0}, {"ALL", Ballot == S.Active}, {"EQ", Ballot == 0 || Ballot == S.Active}};
  S.set(0, broadcast(Ballot));
  S.setPredicate(1, S.choose(Outcomes) ? AllLanes : 0);
}

/// Executes SHFL. The low bits of the last operand give the furthest lane that may be read. From
/// bit 8 it has a mask of the bits of a lane's number that name its segment of the warp. A lane
/// that would read beyond that limit keeps its own value.
void shuffle(Step &S) {
  requireOnePath(S);
  static constexpr Meaning<int (*)(int, int, int)> Sources[] = {
      {"IDX", [](int Lane, int By, int Segment) { return (Lane & Segment) | (By & ~Segment); }},
      {"UP", [](int Lane, int By, int) { return Lane - By; }},
      {"DOWN", [](int Lane, int By, int) { return Lane + By; }},
      {"BFLY", [](int Lane, int By, int) { return Lane ^ By; }},
  };
  auto SourceOf = S.choose(Sources);
  bool Upward = S.has("UP");
  Words Values = S.bits(2), Selectors = S.bits(3), Bounds = S.bits(4), Result = Values;
  Mask InReach = 0;
  forEachLane(S.Active, [&](int Lane) {
    int Segment = int((Bounds[Lane] >> 8) % WarpSize);
    int End = (Lane & Segment) | (int(Bounds[Lane] % WarpSize) & ~Segment);
    int Source = SourceOf(Lane, int(Selectors[Lane] % WarpSize), Segment);
    if (Upward ? Source < End : Source > End)
      return;
    Result[Lane] = Values[Source];
    InReach |= Mask(1) << Lane;
  });
  S.set(1, Result);
  S.setPredicate(0, InReach);
}

void match(Step &S) {
  requireOnePath(S);
  Longs Keys =
      S.has("U64") ? S.pair(2) : lanewise([](uint32_t X) { return uint64_t(X); }, S.bits(2));
  auto Peers = [&](uint64_t Own) {
    return S.Active & lanesWhere([&](uint64_t Key) { return Key == Own; }, Keys);
  };
  if (S.has("ANY"))
    return S.set(1, lanewise(Peers, Keys));
  Mask Agreed = Peers(Keys[S.firstLane()]) == S.Active ? S.Active : 0;
  S.set(1, broadcast(Agreed));
  S.setPredicate(0, Agreed);
}

/// With no modifier for its operation, REDUX computes the AND.
void reduce(Step &S) {
  requireOnePath(S);
  using Operation = int64_t (*)(int64_t, int64_t);
  static constexpr Meaning<Operation> Operations[] = {
      {"OR", [](int64_t A, int64_t B) { return A | B; }},
      {"XOR", [](int64_t A, int64_t B) { return A ^ B; }},
      {"SUM", [](int64_t A, int64_t B) { return A + B; }},
      {"MIN", [](int64_t A, int64_t B) { return std::min(A, B); }},
      {"MAX", [](int64_t A, int64_t B) { return std::max(A, B); }},
  };
  Operation Apply = S.I.choose(Operations).value_or([](int64_t A, int64_t B) { return A & B; });
  PerLane<int64_t> Values = lanewise(
      [Signed = S.has("S32")](uint32_t X) { return Signed ? int32_t(X) : int64_t(X); }, S.bits(1));
  int64_t Result = Values[S.firstLane()];
  forEachLane(S.Active & (S.Active - 1),
              [&](unsigned Lane) { Result = Apply(Result, Values[Lane]); });
  S.set(0, broadcast(uint32_t(Result)));
}

constexpr Form Forms[] = {
    {"S2R S2UR", "", "ds", readSpecial},       {"CS2R", "32", "ds", readSpecialPair},
    {"VOTE VOTEU", "ANY ALL EQ", "Vpp", vote}, {"SHFL", "IDX UP DOWN BFLY", "pdrvv", shuffle},
    {"MATCH", "ANY ALL U64", "Pdr", match},    {"REDUX", "OR XOR SUM MIN MAX S32", "dr", reduce},
};

} // namespace

ArrayRef<Form> laneForms() { return Forms; }

} // namespace gputaint::machine

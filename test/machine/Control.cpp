//===- Control.cpp - Branches, calls and barriers ---------------------------------------------===//
//
// These instructions move lanes between the paths of a warp, which Warp.h describes. Each handler
// only says where its lanes go next, or what they wait for. Warp and Grid then decide who runs.
//
//===------------------------------------------------------------------------------------------===//

#include "test/machine/Step.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

uint64_t nextAddress(const Step &S) { return S.W.current().Next; }

/// Calls \p Visit once for each distinct value among the \p Lanes, with the lanes that hold it.
template <typename T, typename Fn>
void forEachValue(Mask Lanes, const PerLane<T> &Values, Fn Visit) {
  while (Lanes != 0) {
    T Value = Values[std::countr_zero(Lanes)];
    Mask Same = Lanes & lanesWhere([&](T X) { return X == Value; }, Values);
    Visit(Value, Same);
    Lanes &= ~Same;
  }
}

/// Returns the lanes that a control instruction acts on. Its first operand is a predicate, which
/// acts as a second guard.
Mask taken(const Step &S) { return S.Active & S.predicate(0); }

void branch(Step &S) { S.W.divert({taken(S), S[1].Value}); }

/// BRA.DIV guards code that needs a converged warp. It sends the whole path to a slower
/// alternative, unless the path is exactly the live lanes of a mask and the guard holds in all of
/// them. BRA.CONV branches in the opposite case.
void branchOnDivergence(Step &S) {
  Mask Wanted = S.I.Operands.size() == 3 ? S.integer(1)[0] : AllLanes, Lanes = S.W.current().Lanes;
  bool Converged = (Wanted & S.W.Live) == Lanes && taken(S) == Lanes;
  if (Converged == S.has("CONV"))
    S.W.divert({Lanes, S.I.Operands.back().Value});
}

/// Sends each lane to the sum of \p Base, its register pair and the immediate.
void jumpFrom(Step &S, uint64_t Base) {
  forEachValue(taken(S), S.pair(1), [&](uint64_t Offset, Mask Lanes) {
    S.W.divert({Lanes, Base + Offset + S[2].Value});
  });
}

/// The caller puts the return address in registers, so calls and returns are only jumps.
void jump(Step &S) { jumpFrom(S, 0); }
void jumpRelative(Step &S) { jumpFrom(S, nextAddress(S)); }

void call(Step &S) {
  uint64_t Target = S.pair(1)[S.firstLane()] + S[2].Value;
  std::optional<StringRef> External = S.G.Module.externalAt(Target);
  if (!External)
    return jump(S);
  if (taken(S) != S.Active)
    refuse("a call of the driver under two predicates");
  callDriverFunction(S, *External);
}

void readAddress(Step &S) {
  S.setPair(0, broadcast(S[1].Present ? S[1].Value : nextAddress(S) - InstructionBytes));
}

void exitLanes(Step &S) { S.W.retire(taken(S)); }

/// Executes BPT.TRAP. Unoptimised code checks its stack pointer, R1, and traps before the stack
/// would overflow, so such a trap is reported as an overflow.
void trap(Step &S) {
  uint32_t StackPointer = S.W.Registers[1][S.firstLane()];
  if (StackPointer < StackTop - S.G.StackBytes)
    throw Stop(emu::Fault::StackOverflow,
               "overflowed its stack of " + Twine(S.G.StackBytes) + " bytes");
  throw Stop(emu::Fault::Trap, "trapped");
}

void yield(Step &S) {
  S.W.yield();
  S.EndsTurn = true;
}

void setTickets(Step &S, unsigned Index, const Words &Values) {
  forEachLane(S.Active, [&](unsigned Lane) { S.W.Tickets[S[Index].Number][Lane] = Values[Lane]; });
}

/// Executes BSSY, which notes that the active lanes are to meet again. BSYNC then waits for them,
/// and BREAK takes some out of the meeting.
void planConvergence(Step &S) {
  setTickets(S, 0, broadcast<uint32_t>(S.W.Meetings.size()));
  S.W.Meetings.push_back(S.Active);
}

void converge(Step &S) {
  forEachValue(S.Active, S.W.Tickets[S[0].Number],
               [&, Next = nextAddress(S)](uint32_t Ticket, Mask Lanes) {
                 S.W.divert({Lanes, Next, Path::AtConvergence, Ticket});
               });
  S.W.reconverge();
}

void breakOut(Step &S) {
  forEachValue(taken(S), S.W.Tickets[S[1].Number],
               [&](uint32_t Ticket, Mask Lanes) { S.W.Meetings[Ticket] &= ~Lanes; });
  S.W.reconverge();
}

/// Executes the BMOV that reads a convergence barrier. A function uses it to save its caller's
/// barriers in registers, and restores them before it returns.
void saveBarrier(Step &S) {
  Words Saved = S.W.Tickets[S[1].Number];
  if (S.has("CLEAR"))
    setTickets(S, 1, {});
  if (S[0].Kind == Operand::Barrier)
    setTickets(S, 0, Saved);
  else
    S.set(0, Saved);
}

void restoreBarrier(Step &S) {
  Words Saved = S.bits(1);
  if ((S.Active & lanesWhere([&](uint32_t X) { return X >= S.W.Meetings.size(); }, Saved)) != 0)
    refuse("setting a convergence barrier to a value that was not saved from one");
  setTickets(S, 0, Saved);
}

void syncWarp(Step &S) {
  uint64_t Next = nextAddress(S);
  forEachValue(
      S.Active, S.has("ALL") ? broadcast(AllLanes) : S.bits(0), [&](Mask Named, Mask Lanes) {
        S.W.divert({Lanes, Next, Path::AtWarpSync, Named, S.has("COLLECTIVE") ? Named : 0});
      });
  S.W.reconverge();
}

void endCollective(Step &S) { S.W.current().Collective = 0; }

void barrier(Step &S) {
  static constexpr Meaning<Barrier::Reduction> Reductions[] = {
      {"POPC", Barrier::Count}, {"AND", Barrier::All}, {"OR", Barrier::Any}};
  // If both operands are the same register, it holds the barrier's number and, from bit 16, the
  // count of threads.
  uint32_t First = S.bits(0)[S.firstLane()], Number = First % emu::BarrierCount;
  Barrier &B = S.G.Barriers[Number];
  B.Expected = S.bits(1)[S.firstLane()];
  if (S[0].Kind == Operand::Register && S[1].Kind == Operand::Register && S[1].Present &&
      S[0].Number == S[1].Number)
    B.Expected = First >> 16;
  if (S.has("ARV")) {
    B.Passed += WarpSize;
    return;
  }
  B.Kind = S.I.choose(Reductions).value_or(Barrier::None);
  B.Voters += std::popcount(S.Active);
  B.Votes += std::popcount(S.Active & S.predicate(2));
  S.W.divert({S.Active, nextAddress(S), Path::AtBarrier, Number});
}

void readBarrierResult(Step &S) {
  S.set(0, broadcast(S.W.BarrierResult));
  S.setPredicate(1, S.W.BarrierResult != 0 ? AllLanes : 0);
}

void nothing(Step &) {}

constexpr Form Forms[] = {
    {"BRA JMP", "", "Pt", branch},
    {"BRA", "DIV CONV", "Pt", branchOnDivergence, /*NeedsActiveLane=*/false},
    {"BRA", "DIV CONV", "Pit", branchOnDivergence, /*NeedsActiveLane=*/false},
    {"BRX BRXU", "", "PrV", jumpRelative},
    {"CALL", "REL ABS NOINC", "PvV", call},
    {"RET", "REL ABS NODEC", "PrV", jump},
    {"LEPC", "", "dV", readAddress},
    {"EXIT", "", "P", exitLanes},
    {"BPT", "TRAP", "V", trap},
    {"YIELD NANOSLEEP", "", "V", yield},
    {"BSSY", "", "bt", planConvergence},
    {"BSYNC", "", "b", converge},
    {"BREAK", "", "Pb", breakOut},
    {"BMOV", "32 CLEAR", "db", saveBarrier},
    {"BMOV", "32 CLEAR", "bb", saveBarrier},
    {"BMOV", "32", "bv", restoreBarrier},
    {"WARPSYNC", "ALL EXCLUSIVE COLLECTIVE", "VV", syncWarp},
    {"ENDCOLLECTIVE", "", "", endCollective},
    {"BAR", "SYNC ARV RED POPC AND OR DEFER_BLOCKING", "vVN", barrier},
    {"B2R", "RESULT", "dP", readBarrierResult},
    {"NOP", "", "", nothing},
    // PMTRIG only counts an event for the profiler. The pass uses it for its markers.
    {"PMTRIG", "", "t", nothing},
};

} // namespace

ArrayRef<Form> controlForms() { return Forms; }

} // namespace gputaint::machine

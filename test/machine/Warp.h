//===- Warp.h - A warp's registers, stacks and paths ----------------------------------*- C++ -*-===//
//
// The lanes of a warp that are at one instruction and move together are a path. A branch that they
// disagree on splits the path. Paths join again only where the code says so: at BSYNC, at WARPSYNC
// and at a barrier of the block. That is how the hardware behaves, so a warp executes as many
// instructions here as it does there.
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_WARP_H
#define GPUTAINT_TEST_MACHINE_WARP_H

#include "test/machine/Instruction.h"

#include <array>
#include <bit>
#include <vector>

namespace gputaint::machine {

constexpr unsigned WarpSize = 32;
/// A bit for each lane.
using Mask = uint32_t;
constexpr Mask AllLanes = ~Mask(0);
template <typename T> using PerLane = std::array<T, WarpSize>;
using Words = PerLane<uint32_t>;
using Longs = PerLane<uint64_t>;

/// What on-chip storage holds before its first use. It is not zero, so that code which reads such
/// storage goes wrong visibly.
constexpr uint8_t FreshByte = 0xa5;
constexpr uint32_t FreshWord = FreshByte * 0x01010101U;

template <typename Fn> void forEachLane(Mask Lanes, Fn Visit) {
  for (; Lanes != 0; Lanes &= Lanes - 1)
    Visit(unsigned(std::countr_zero(Lanes)));
}

/// Applies \p Compute to each lane's element of the \p Inputs.
template <typename Fn, typename... T> auto lanewise(Fn Compute, const PerLane<T> &...Inputs) {
  PerLane<decltype(Compute(Inputs[0]...))> Result;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Result[Lane] = Compute(Inputs[Lane]...);
  return Result;
}

/// Returns the lanes for whose \p Inputs the \p Test holds.
template <typename Fn, typename... T> Mask lanesWhere(Fn Test, const PerLane<T> &...Inputs) {
  Mask Result = 0;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Result |= Mask(bool(Test(Inputs[Lane]...))) << Lane;
  return Result;
}

template <typename T> PerLane<T> broadcast(T Value) {
  PerLane<T> Result;
  Result.fill(Value);
  return Result;
}

/// Returns 1 in the \p Lanes, and 0 in the others.
inline Words flags(Mask Lanes) {
  Words Result;
  for (unsigned Lane = 0; Lane < WarpSize; ++Lane)
    Result[Lane] = (Lanes & (Mask(1) << Lane)) != 0;
  return Result;
}

struct Path {
  enum StateTy : uint8_t { Ready, AtConvergence, AtWarpSync, AtBarrier };

  Mask Lanes;
  /// The address of the instruction that the lanes execute next.
  uint64_t Next;
  StateTy State = Ready;
  /// What the lanes wait for. Depending on State, it is the ticket of a meeting, the mask of a
  /// WARPSYNC, or a barrier's number.
  uint32_t Awaited = 0;
  /// Between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE, the lanes that take part.
  Mask Collective = 0;
};

/// The state of one warp of a multiprocessor. Its registers and stacks outlive a block, so the next
/// block finds what this one left.
class Warp {
public:
  Warp();

  /// Starts the \p Lanes of warp \p Index of a block at \p Entry.
  void start(unsigned Index, Mask Lanes, uint64_t Entry, uint32_t StackBytes);
  /// Makes the first path that can run the current one, and returns it. Returns null if all are
  /// waiting.
  Path *schedule();
  Path &current() { return Paths.front(); }

  /// Splits the lanes of \p To off the current path.
  void divert(const Path &To);
  /// Ends some \p Lanes of the current path.
  void retire(Mask Lanes);
  /// Gives the other paths their turn.
  void yield();
  /// Releases the waiting paths whose partners have all arrived or ended.
  void reconverge();
  /// Lets the \p Lanes go on. Those of them that are at the same instruction become one path.
  void release(Mask Lanes);
  Mask waiting(Path::StateTy State, uint32_t Awaited) const;

  unsigned Number = 0;
  Mask Live = 0;
  llvm::SmallVector<Path, 4> Paths;

  std::array<Words, ZeroRegister + 1> Registers;
  std::array<uint32_t, ZeroUniform + 1> Uniforms;
  /// The lanes in which each predicate is true. The first index is 0 for ordinary predicates, and 1
  /// for uniform ones, which are true in all lanes or in none.
  std::array<std::array<Mask, TruePredicate + 1>, 2> Predicates;
  /// Each BSSY plans a meeting of its lanes, and gives them its index in Meetings as a ticket. A
  /// convergence barrier holds a ticket for each lane, because paths that have diverged may use one
  /// barrier for different meetings at once. Ticket 0 is for no meeting.
  std::array<Words, ConvergenceBarriers> Tickets{};
  std::vector<Mask> Meetings;
  /// What the last BAR.RED computed.
  uint32_t BarrierResult = 0;
  /// Each lane's stack, which grows down from the end of its vector.
  PerLane<std::vector<uint8_t>> Stacks;

  /// The lanes in which the running block has written each register. Only those count as its
  /// residue.
  struct {
    std::array<Mask, ZeroRegister + 1> Registers;
    std::array<std::array<Mask, TruePredicate + 1>, 2> Predicates;
    uint64_t Uniforms;
  } Written{};

private:
  unsigned Yields = 0;
};

} // namespace gputaint::machine

#endif

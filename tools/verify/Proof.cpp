//===- Proof.cpp - What is zero at every exit of a kernel -----------------===//

#include "tools/verify/Proof.h"

#include "llvm/ADT/SmallVector.h"

#include <set>

using namespace llvm;

namespace gputaint::verify {

bool Facts::meet(const Facts &Other) {
  Facts Before = *this;
  Registers &= Other.Registers;
  Uniform &= Other.Uniform;
  Predicates &= Other.Predicates;
  StackBytes = std::min(StackBytes, Other.StackBytes);
  PipelinesDrained &= Other.PipelinesDrained;
  Awaited &= Other.Awaited;
  StoresAreTracked &= Other.StoresAreTracked;
  return *this != Before;
}

namespace {

constexpr unsigned AllScoreboards = 0x3f, LongestStall = 15,
                   StackLoopLength = 6;
constexpr uint64_t DestinationField = 0xff0000,
                   ImmediateField = 0xffffffff00000000;

bool isQuiet(const Facts &F) {
  return F.PipelinesDrained && F.Awaited == AllScoreboards &&
         F.StoresAreTracked;
}

/// Uniform registers are read at issue; general ones, later.
bool readsRegisters(const Sass &Store) {
  return Store.firstSource() != ZeroRegister ||
         Store.secondSource() != ZeroRegister ||
         Store.is({Op::Atom, Op::Atomg, Op::Atoms, Op::Ldgsts});
}

/// Returns false if \p I is not a clear.
bool applyClear(const Sass &I, Facts &F) {
  unsigned R = I.destination();
  if (I.matches(0x7805, 0x1ff00, DestinationField) && R % 2 == 0)
    F.Registers.set(R).set(R + 1);
  else if (I.matches(0xff00007202, 0xf00, DestinationField))
    F.Registers.set(R);
  else if (I.matches(0x7fff007804, 0))
    F.Predicates = true;
  else if (I.matches(0x7882, 0, DestinationField) && R < 63)
    F.Uniform.set(R);
  else if (I.matches(0x789c, 0x3f0e170, 0, 7 << 17) && I.bits(81, 3) < 7)
    F.Uniform.set(63 + I.bits(81, 3));
  else
    return false;
  return true;
}

void apply(const Sass &I, Facts &F) {
  F.Awaited = (F.Awaited | I.waits()) & ~I.writeBarrier() & ~I.readBarrier();
  if (I.is({Op::Nop, Op::Bra, Op::Exit, Op::Membar, Op::Errbar, Op::Cctl,
            Op::Pmtrig})) {
    F.PipelinesDrained |= I.op() == Op::Nop && I.stall() == LongestStall;
    F.StoresAreTracked |= I.op() == Op::Membar && !I.isGuarded();
    return;
  }
  if (isQuiet(F) && applyClear(I, F))
    return;
  // The memory pipeline reads operands in order, so its last scoreboard serves
  // for all that went before, and so does a barrier.
  bool Tracked = F.StoresAreTracked,
       HasBarrier = I.readBarrier() | I.writeBarrier();
  if (I.is({Op::St, Op::Stg, Op::Stl, Op::Sts, Op::Red, Op::Redg, Op::Atom,
            Op::Atomg, Op::Atoms, Op::Ldgsts}))
    Tracked = HasBarrier || (Tracked && !readsRegisters(I));
  else if (I.is({Op::Ld, Op::Ldg, Op::Ldl, Op::Lds}))
    Tracked |= HasBarrier;
  else if (I.op() == Op::Bar)
    Tracked |= !I.isGuarded();
  F = {};
  F.StoresAreTracked = Tracked;
}

class Analysis {
public:
  Analysis(const Routine &Kernel, const std::vector<Sass> &Code,
           unsigned Architecture, Proof &Result)
      : Kernel(Kernel), Code(Code), Architecture(Architecture), Result(Result),
        Before(Code.size()) {}

  void run() {
    flow(0, {});
    while (!Work.empty()) {
      At = Work.extract(Work.begin()).value();
      if (const std::optional<Facts> &Known = Before[At])
        step(*Known);
    }
  }

private:
  void flow(uint64_t Offset, const Facts &F) {
    size_t Index = Offset / InstructionBytes;
    if (Offset % InstructionBytes != 0 || Index >= Code.size()) {
      Result.LostAt = At * InstructionBytes;
    } else if (std::optional<Facts> &Known = Before[Index]; !Known) {
      Known = F;
      Work.insert(Index);
    } else if (Known->meet(F)) {
      Work.insert(Index);
    }
  }

  /// The size that a loop at this place zeroes below the top of the stack:
  ///   R1 = top; R0 = R1 - size; do { [R0] = 0; R0 += 8; } while (R0 != R1);
  /// A branch into its middle meets ordinary instructions, which prove nothing.
  std::optional<uint32_t> stackLoop() const {
    if (At + StackLoopLength > Code.size())
      return std::nullopt;
    const Sass *I = &Code[At];
    int64_t Size = -int64_t(I[1].immediate());
    bool Computes =
        I[0].matches(0xa00ff017b82, 0x800) &&
        I[1].matches(0x1007810, 0x7ffe0ff, ImmediateField) && Size > 0 &&
        Size % 8 == 0 && I[2].matches(0xff00007387, 0x100a00) &&
        I[3].matches(0x800007810, 0x7ffe0ff) &&
        I[4].matches(0x10000720c, 0x3f05070) && I[5].bits(0, 16) == 0x0947 &&
        I[5].bits(32, 2) == 0 && I[5].bits(82, 23) == 0xe0 &&
        I[5].distance(Architecture) == -4 * int64_t(InstructionBytes);
    // A scoreboard takes two cycles to be set, a result six, and a
    // predicate 13.
    bool Waits = I[0].writeBarrier() & I[1].waits() &&
                 I[2].readBarrier() & I[3].waits() && I[0].stall() >= 2 &&
                 I[1].stall() >= 6 && I[2].stall() >= 2 && I[3].stall() >= 6 &&
                 I[4].stall() >= 13;
    return Computes && Waits ? std::optional(uint32_t(Size)) : std::nullopt;
  }

  void step(Facts F) {
    const Sass &I = Code[At];
    uint64_t Next = (At + 1) * InstructionBytes;
    if (std::optional<uint32_t> Size =
            isQuiet(F) ? stackLoop() : std::nullopt) {
      F.Registers.reset(0).reset(StackPointer);
      F.Predicates = false;
      F.Awaited &= ~Code[At + 2].readBarrier();
      F.StackBytes = std::max(F.StackBytes, *Size);
      return flow((At + StackLoopLength) * InstructionBytes, F);
    }
    apply(I, F);
    if (transfer(I, F, Next))
      flow(Next, F);
  }

  /// Follows \p I where it may go. Returns whether it may also fall through.
  bool transfer(const Sass &I, const Facts &F, uint64_t Next) {
    auto ToEach = [&](const std::vector<uint64_t> &Offsets) {
      for (uint64_t Offset : Offsets)
        flow(Offset, F);
    };
    switch (I.op()) {
    case Op::Exit:
    case Op::Kill:
      Result.AtExits.insert_or_assign(At * InstructionBytes, F);
      return I.isConditional();
    case Op::Bpt:
      return I.isConditional();
    case Op::Bra: {
      Facts Taken = F;
      // The lanes that stay behind clear the warp's registers.
      if (I.isBranchIfDivergent() && !I.isGuarded() && isQuiet(F))
        Taken.Uniform.set();
      flow(Next + I.distance(Architecture), Taken);
      return I.isConditional();
    }
    case Op::Brx:
    case Op::Brxu:
      if (Kernel.IndirectTargets.empty())
        Result.LostAt = At * InstructionBytes;
      ToEach(Kernel.IndirectTargets);
      return I.isConditional();
    // A callee returns to the next instruction, where nothing is known anyway.
    case Op::Ret:
      return I.isConditional();
    case Op::CallRelative:
    case Op::CallAbsolute:
      if (I.op() == Op::CallRelative && I.hasImmediate())
        flow(Next + I.distance(Architecture), F);
      else
        ToEach(Kernel.Functions);
      return true;
    // Lanes get to the place of reconvergence by the code in between, so this
    // edge only keeps it from lying inside a wipe.
    case Op::Bssy:
      flow(Next + I.distance(Architecture), {});
      return true;
    case Op::Warpsync:
      // Its collective form, which sm_90 brought, names where it ends.
      if (Architecture >= 90 && I.bits(86, 1) != 0)
        flow(Next + I.distance(Architecture), F);
      return true;
    case Op::Jmp:
    case Op::Jmx:
    case Op::Jmxu:
      Result.LostAt = At * InstructionBytes;
      return true;
    default:
      return true;
    }
  }

  const Routine &Kernel;
  const std::vector<Sass> &Code;
  unsigned Architecture;
  Proof &Result;
  std::vector<std::optional<Facts>> Before;
  std::set<size_t> Work;
  size_t At = 0;
};

} // namespace

Proof::Proof(const Routine &Kernel, const std::vector<Sass> &Code,
             unsigned Architecture) {
  Analysis(Kernel, Code, Architecture, *this).run();
}

} // namespace gputaint::verify

//===- SassProof.cpp - What is zero at every exit of a kernel -------------===//

#include "tools/verify/SassProof.h"

#include "llvm/ADT/SmallVector.h"

#include <set>

using namespace llvm;

namespace gputaint::verify {

bool Facts::meet(const Facts &Other) {
  Facts Before = *this;
  Registers &= Other.Registers;
  Uniform.Registers &= Other.Uniform.Registers;
  Uniform.Predicates &= Other.Uniform.Predicates;
  Predicates &= Other.Predicates;
  StackBytes = std::min(StackBytes, Other.StackBytes);
  KnowsTop &= Other.KnowsTop;
  ReadsTop |= Other.ReadsTop;
  PipelinesDrained &= Other.PipelinesDrained;
  CyclesSinceProduct = std::min(CyclesSinceProduct, Other.CyclesSinceProduct);
  AwaitedScoreboards &= Other.AwaitedScoreboards;
  LateReaders |= Other.LateReaders;
  return *this != Before;
}

namespace {

constexpr unsigned AllScoreboards = 0x3f, LongestStall = 15;
/// The cycles that pass until a scoreboard is set, until a result can be used,
/// and until a predicate can be used.
constexpr unsigned ScoreboardDelay = 2, ResultDelay = 6, PredicateDelay = 13;
constexpr uint64_t DestinationField = 0xff0000,
                   ImmediateField = 0xffffffff00000000;

/// Whether all earlier instructions are done with the registers when \p Next is
/// issued.
bool isQuiet(const Facts &F, const Sass &Next) {
  return F.PipelinesDrained && F.CyclesSinceProduct == MatrixLatency &&
         (F.AwaitedScoreboards | Next.waits()) == AllScoreboards &&
         F.LateReaders == 0;
}

/// Whether \p Store may read a register after it has been issued. A plain store
/// with only RZ and uniform registers does not, since it reads those at once.
bool readsRegistersLate(const Sass &Store) {
  return Store.firstSource() != ZeroRegister ||
         Store.secondSource() != ZeroRegister ||
         !Store.is({Op::St, Op::Stg, Op::Stl, Op::Sts, Op::Red, Op::Redg});
}

/// If \p I is one of the instructions that a wipe uses, records in \p F what it
/// clears and returns true.
bool applyClear(const Sass &I, Facts &F, const NvidiaArchitecture &Chip) {
  unsigned R = I.destination();
  bool IsPair = I.matches(0x7805, 0x1ff00, DestinationField) && R % 2 == 0;
  std::optional<Sass::LocalRange> Zeros = I.localZeros();
  if (IsPair || I.matches(0xff00007202, 0xf00, DestinationField)) {
    if (R + IsPair == StackPointer && F.ReadsTop)
      return false;
    F.KnowsTop &= R + IsPair != StackPointer;
    F.Registers.set(R).set(R + IsPair);
  } else if (I.matches(0xff017b82 | uint64_t(Chip.stackTopOffset()) << 38,
                       0x800)) {
    F.Registers.set(StackPointer);
    F.KnowsTop = I.writeBarrier() && I.stall() >= ScoreboardDelay;
  } else if (Zeros && F.KnowsTop && I.firstSource() == StackPointer &&
             Zeros->Offset < 0 && Zeros->Offset % Zeros->Size == 0) {
    if (Zeros->Offset + Zeros->Size >= -int64_t(F.StackBytes))
      F.StackBytes = std::max<int64_t>(F.StackBytes, -Zeros->Offset);
    F.ReadsTop = true;
  } else if (I.matches(0x7fff007804, 0)) {
    F.Predicates = true;
  } else if (I.matches(0x7882, 0, DestinationField) &&
             R < Chip.uniformRegisters()) {
    F.Uniform.Registers.set(R);
  } else if (I.matches(0x789c, 0x3f0e170, 0, 7 << 17) && I.bits(81, 3) < 7) {
    F.Uniform.Predicates.set(I.bits(81, 3));
  } else {
    return false;
  }
  return true;
}

/// Applies an instruction that is not understood, which may write any register.
/// \p F keeps only which stores and matrix products may still be running.
void applyOther(const Sass &I, Facts &F) {
  // A unit reads operands in order, so its last scoreboard serves for all that
  // went before. For memory, so does a barrier.
  unsigned LateReaders = F.LateReaders | (F.ReadsTop ? Sass::Memory : 0);
  bool HasBarrier = I.readBarrier() | I.writeBarrier();
  if (Sass::Unit Reader = I.lateReader(); Reader && HasBarrier)
    LateReaders &= ~Reader;
  else if (Reader && readsRegistersLate(I))
    LateReaders |= Reader;
  else if ((I.is({Op::Ld, Op::Ldg, Op::Ldl, Op::Lds}) && HasBarrier) ||
           (I.op() == Op::Bar && !I.isGuarded()))
    LateReaders &= ~Sass::Memory;
  unsigned Cycles = isMatrixOpcode(unsigned(I.op())) ? 0 : F.CyclesSinceProduct;
  F = {};
  F.LateReaders = LateReaders;
  F.CyclesSinceProduct = Cycles;
}

void apply(const Sass &I, Facts &F, const NvidiaArchitecture &Chip) {
  bool IsQuiet = isQuiet(F, I);
  F.AwaitedScoreboards =
      (F.AwaitedScoreboards | I.waits()) & ~I.writeBarrier() & ~I.readBarrier();
  if (I.is({Op::Nop, Op::Bra, Op::Exit, Op::Membar, Op::Errbar, Op::Cctl,
            Op::Pmtrig})) {
    F.PipelinesDrained |= I.op() == Op::Nop && I.stall() == LongestStall;
    if (I.op() == Op::Membar && !I.isGuarded())
      F.LateReaders &= Sass::BulkCopies;
  } else if (!IsQuiet || !applyClear(I, F, Chip)) {
    applyOther(I, F);
  }
  F.CyclesSinceProduct =
      std::min(F.CyclesSinceProduct + I.stall(), MatrixLatency);
}

class Analysis {
public:
  Analysis(const Routine &Kernel, const std::vector<Sass> &Code,
           const NvidiaArchitecture &Chip, SassProof &Result)
      : Kernel(Kernel), Code(Code), Chip(Chip), Architecture(Chip.Number),
        Result(Result), Before(Code.size()) {}

  void run() {
    flow(0, {});
    while (!Work.empty()) {
      At = Work.extract(Work.begin()).value();
      if (const std::optional<Facts> &Earlier = Before[At])
        step(*Earlier);
    }
  }

private:
  /// Passes \p F on to the instruction at \p Offset, and queues that
  /// instruction if its facts have changed.
  void flow(uint64_t Offset, const Facts &F) {
    size_t Index = Offset / InstructionBytes;
    if (Offset % InstructionBytes != 0 || Index >= Code.size()) {
      Result.LostAt = At * InstructionBytes;
    } else if (std::optional<Facts> &Earlier = Before[Index]; !Earlier) {
      Earlier = F;
      Work.insert(Index);
    } else if (Earlier->meet(F)) {
      Work.insert(Index);
    }
  }

  struct StackLoop {
    uint32_t Bytes;
    size_t Length;
  };

  /// Recognises a loop at this place that zeroes the top of the stack:
  ///   R0 = R1 - Bytes; do { zero N bytes at R0; R0 += N; } while (R0 != R1);
  /// A branch into its middle meets ordinary instructions, which prove nothing.
  std::optional<StackLoop> stackLoop() const {
    constexpr size_t OtherInstructions = 4;
    const Sass &Start = Code[At];
    ArrayRef<Sass> Stores = ArrayRef(Code).drop_front(At + 1).take_while(
        [](const Sass &I) { return I.op() == Op::Stl; });
    size_t Length = Stores.size() + OtherInstructions;
    if (!Start.matches(0x1007810, 0x7ffe0ff, ImmediateField) ||
        Stores.empty() || At + Length > Code.size())
      return std::nullopt;
    const Sass &Step = Stores.end()[0], &Test = Stores.end()[1],
               &Back = Stores.end()[2];
    int64_t Turn = 0, Bytes = -int64_t(Start.immediate());
    for (const Sass &Store : Stores) {
      std::optional<Sass::LocalRange> Zeros = Store.localZeros();
      if (!Zeros || Store.firstSource() != 0 || Zeros->Offset != Turn ||
          !(Store.readBarrier() & Step.waits()) ||
          Store.stall() < ScoreboardDelay)
        return std::nullopt;
      Turn += Zeros->Size;
    }
    bool Computes = Bytes > 0 && Bytes % Turn == 0 &&
                    Step.matches(0x7810 | uint64_t(Turn) << 32, 0x7ffe0ff) &&
                    Test.matches(0x10000720c, 0x3f05070) &&
                    Back.bits(0, 16) == 0x0947 && Back.bits(32, 2) == 0 &&
                    Back.bits(82, 23) == 0xe0 &&
                    Back.distance(Architecture) ==
                        -int64_t((Length - 1) * InstructionBytes);
    bool Waits = Start.stall() >= ResultDelay && Step.stall() >= ResultDelay &&
                 Test.stall() >= PredicateDelay;
    return Computes && Waits ? std::optional(StackLoop{uint32_t(Bytes), Length})
                             : std::nullopt;
  }

  void step(Facts F) {
    const Sass &I = Code[At];
    uint64_t Next = (At + 1) * InstructionBytes;
    if (std::optional<StackLoop> Loop =
            F.KnowsTop && isQuiet(F, I) ? stackLoop() : std::nullopt) {
      F.Registers.reset(0);
      F.Predicates = false;
      F.AwaitedScoreboards = AllScoreboards;
      F.StackBytes = std::max(F.StackBytes, Loop->Bytes);
      return flow((At + Loop->Length) * InstructionBytes, F);
    }
    apply(I, F, Chip);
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
      if (I.isBranchIfDivergent() && !I.isGuarded() && isQuiet(F, I)) {
        Taken.Uniform.Registers.set();
        Taken.Uniform.Predicates.set();
      }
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
  const NvidiaArchitecture &Chip;
  unsigned Architecture;
  SassProof &Result;
  std::vector<std::optional<Facts>> Before;
  std::set<size_t> Work;
  size_t At = 0;
};

} // namespace

SassProof::SassProof(const Routine &Kernel, const std::vector<Sass> &Code,
                     const NvidiaArchitecture &Chip) {
  Analysis(Kernel, Code, Chip, *this).run();
}

} // namespace gputaint::verify

//===- SassVerdicts.cpp - Judges each part of an NVIDIA kernel ------------===//

#include "tools/verify/Verdicts.h"

#include "common/abi/Markers.h"
#include "tools/verify/PtxWipes.h"
#include "tools/verify/SassProof.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace gputaint::verify {
namespace {

/// The last two of a kernel's registers hold the program counter.
constexpr unsigned HiddenRegisters = 2;
constexpr unsigned PredicateCount = 7;

class KernelJudge {
public:
  KernelJudge(const Cubin &Binary, const Routine &Kernel)
      : Binary(Binary), Kernel(Kernel), Code(Sass::decode(Kernel.Code)),
        All(Code), Proof(Kernel, Code, *Binary.Chip) {
    // Any function that was compiled apart may be the one that is called.
    if (any_of(Code, [](const Sass &I) { return I.op() == Op::CallAbsolute; }))
      for (const Routine &Other : Binary.Routines)
        if (!Other.IsKernel && Other.IsReferenced)
          append_range(All, Sass::decode(Other.Code));
  }

  Verdicts verdicts() const {
    if (std::optional<std::string> Problem = obstacle())
      return {{"all", {Verdict::NotErased, *Problem}}};
    if (!isWipedByPtx())
      return {{"registers", registers()},
              {"predicates", predicates()},
              {"uniform registers", uniformRegisters()},
              {"stack", stack(Verdict::Proved, provedStackBytes())},
              {"shared memory", sharedMemory()}};
    PtxWipeCoverage Least = coverageAtEveryExit();
    return {{"registers", overwritten(Least.Registers, usableRegisters() - 1)},
            {"predicates", overwritten(Least.Predicates, PredicateCount)},
            {"uniform registers",
             {Verdict::NotErased,
              "PTX cannot reach them; --gputaint-wipe=patch does", true}},
            {"stack", stack(Verdict::Present, Least.StackBytes)},
            {"shared memory", sharedMemory()}};
  }

private:
  bool isWipedByPtx() const {
    return Binary.HasMercury || hasMarker(marker::PtxWipe);
  }

  bool hasMarker(uint16_t Mask) const {
    return any_of(Code, [&](const Sass &I) { return I.isMarker(Mask); });
  }

  /// Returns why no part of the kernel can be judged erased, if there is such a
  /// reason.
  std::optional<std::string> obstacle() const {
    if (!Binary.Linked)
      return "the code is not linked yet";
    if (Binary.HasMercury && any_of(Proof.AtExits, [](const auto &Exit) {
          return Exit.second.Predicates;
        }))
      return "the driver can undo the patch, from the Mercury sections";
    if (Kernel.RegisterCount.value_or(0) - HiddenRegisters > ZeroRegister)
      return "the register count is missing";
    if (Kernel.ChangesRegisterCount)
      return "the kernel changes its register count (setmaxnreg)";
    if (Proof.LostAt)
      return formatv("the jump at {0:x} cannot be followed", *Proof.LostAt)
          .str();
    if (calleeExits())
      return "a separately compiled function can end the thread";
    if (hasMarker(marker::Incomplete))
      return "the compiler reported incomplete erasure";
    return std::nullopt;
  }

  /// Whether a separately compiled callee can end the thread, and so skip the
  /// wipe. An exit right after a trap does not count, since it is never
  /// reached.
  bool calleeExits() const {
    return any_of(seq(Code.size(), All.size()), [&](size_t I) {
      return All[I].op() == Op::Exit &&
             (All[I - 1].op() != Op::Bpt || All[I - 1].isConditional());
    });
  }

  /// Returns \p IfGood unless \p Fault objects to some exit. \p Fault returns
  /// what is wrong there, or an empty string.
  Verdict atEveryExit(Verdict IfGood,
                      function_ref<std::string(const Facts &)> Fault) const {
    for (const auto &[Offset, ExitFacts] : Proof.AtExits)
      if (std::string Problem = Fault(ExitFacts); !Problem.empty())
        return {Verdict::NotErased,
                formatv("{0} at the exit at {1:x}", Problem, Offset)};
    return IfGood;
  }

  unsigned usableRegisters() const {
    return Kernel.RegisterCount.value_or(0) - HiddenRegisters;
  }

  Verdict registers() const {
    return atEveryExit(
        {Verdict::Proved, formatv("R0 to R{0}", usableRegisters() - 1)},
        [&](const Facts &F) -> std::string {
          for (unsigned R = 0; R < usableRegisters(); ++R)
            if (!F.Registers[R])
              return formatv("R{0} is not known to be zero", R);
          return "";
        });
  }

  Verdict predicates() const {
    return atEveryExit({Verdict::Proved, "P0 to P6"}, [](const Facts &F) {
      return F.Predicates ? "" : "they are not known to be zero";
    });
  }

  /// The clears of the wipe count as writes too, which does no harm.
  Verdict uniformRegisters() const {
    UniformSet Written = uniformWrites(Kernel.Code, *Binary.Chip);
    if (Written == UniformSet())
      return {Verdict::NotNeeded, "the kernel writes none"};
    return atEveryExit(
        {Verdict::Present, "cleared when a warp's last lanes leave together"},
        [&](const Facts &F) -> std::string {
          for (unsigned R = 0; R < Written.Registers.size(); ++R)
            if (Written.Registers[R] && !F.Uniform.Registers[R])
              return formatv("UR{0} is not known to be zero", R);
          for (unsigned P = 0; P < Written.Predicates.size(); ++P)
            if (Written.Predicates[P] && !F.Uniform.Predicates[P])
              return formatv("UP{0} is not known to be zero", P);
          return "";
        });
  }

  uint64_t provedStackBytes() const {
    uint64_t Least = UINT64_MAX;
    for (const auto &[Offset, ExitFacts] : Proof.AtExits)
      Least = std::min<uint64_t>(Least, ExitFacts.StackBytes);
    return Least;
  }

  PtxWipeCoverage coverageAtEveryExit() const {
    PtxWipeCoverage Least{usableRegisters() - 1, PredicateCount, UINT64_MAX};
    for (const auto &[Offset, ExitFacts] : Proof.AtExits) {
      PtxWipeCoverage AtExit =
          coverageBefore(Offset, Kernel, Code, *Binary.Chip);
      Least = {std::min(Least.Registers, AtExit.Registers),
               std::min(Least.Predicates, AtExit.Predicates),
               std::min(Least.StackBytes, AtExit.StackBytes)};
    }
    return Least;
  }

  static Verdict overwritten(size_t Count, size_t Needed) {
    return {
        Count == Needed ? Verdict::Present : Verdict::NotErased,
        formatv("{0} of {1} are overwritten, with the clock", Count, Needed)};
  }

  /// Whether the functions in the kernel's section can call themselves.
  bool hasCallCycle() const {
    std::set<uint64_t> Starts(Kernel.Functions.begin(), Kernel.Functions.end());
    Starts.insert(0);
    auto Owner = [&](uint64_t Offset) {
      return *std::prev(Starts.upper_bound(Offset));
    };
    std::set<std::pair<uint64_t, uint64_t>> Calls;
    for (auto [Index, I] : enumerate(Code)) {
      uint64_t Target =
          ((Index + 1) * InstructionBytes) + I.distance(Binary.Architecture);
      if (I.op() == Op::CallRelative && I.hasImmediate() &&
          Starts.contains(Target))
        Calls.emplace(Owner(Index * InstructionBytes), Target);
    }
    // Calls to functions that call nothing drop out, until only cycles remain.
    for (size_t Before = 0;
         std::exchange(Before, Calls.size()) != Calls.size();)
      for (auto Call : std::set(Calls))
        if (auto Next = Calls.lower_bound({Call.second, 0});
            Next == Calls.end() || Next->first != Call.second)
          Calls.erase(Call);
    return !Calls.empty();
  }

  /// Whether the stack stays within \p Size, which the cubin states. That size
  /// is too small if there is recursion or a dynamic `alloca`.
  bool stackIsBounded(uint32_t Size) const {
    auto Fits = [&](const Sass &I) {
      return !I.writesStackPointer() ||
             I.readsConstant(Binary.Chip->stackTopOffset()) ||
             (I.is({Op::Iadd3, Op::Viadd}) && I.hasImmediate() &&
              I.firstSource() == StackPointer) ||
             // A function's size includes what aligning its frame may skip.
             (I.op() == Op::Lop3 && I.hasImmediate() && I.immediate() < 0 &&
              I.firstSource() == StackPointer) ||
             I.copiedRegister();
    };
    return Size != UINT32_MAX && !hasCallCycle() && all_of(All, Fits);
  }

  Verdict stack(Verdict::LevelTy IfZeroed, uint64_t Zeroed) const {
    uint32_t Size = Kernel.StackBytes.value_or(UINT32_MAX);
    if (!stackIsBounded(Size))
      return {Verdict::NotErased,
              "its size is not known, as with recursion or a dynamic alloca"};
    if (Size == 0)
      return {Verdict::NotNeeded, "there is none"};
    if (Zeroed < Size)
      return {Verdict::NotErased,
              formatv("{0} of {1} bytes are zeroed", Zeroed, Size)};
    return {IfZeroed, formatv("{0} bytes", Size)};
  }

  Verdict sharedMemory() const {
    // At -O0 the wipe is a call, and stores through a generic address.
    bool StoresZeros = any_of(All, [](const Sass &I) {
      return I.op() == Op::St ||
             (I.op() == Op::Sts && I.secondSource() == ZeroRegister);
    });
    if (StoresZeros && hasMarker(marker::SharedWipe))
      return sharedMemoryIsWiped(Binary.Modes);
    if (!hasMarker(marker::SharedIsPublic) &&
        Binary.Chip->reservedSharedBytes() != 0 &&
        any_of(All, [&](const Sass &I) {
          return I.readsConstant(Binary.Chip->reservedSharedOffset());
        }))
      return {Verdict::NotErased,
              "the area that cooperative groups use is not wiped"};
    if (StoresZeros && hasMarker(marker::FormerSharedWipe))
      return All.size() == Code.size()
                 ? sharedMemoryIsWiped(Binary.Modes)
                 : Verdict{Verdict::NotErased,
                           "the wipe is an earlier release's, which misses the "
                           "variables of other files; rebuild it"};
    if (hasMarker(marker::SharedIsPublic))
      return {Verdict::NotNeeded,
              "the compiler found that no secret reaches it"};
    // The wipe in PTX has stores, to address 0, that never run.
    bool IsPtx = isWipedByPtx();
    bool Writes = any_of(Code, [&](const Sass &I) {
      return I.is({Op::Atoms, Op::Ldgsts, Op::Stsm}) ||
             (I.op() == Op::Sts && (!IsPtx || I.firstSource() != ZeroRegister));
    });
    if (Kernel.HasSharedMemory || Writes)
      return {Verdict::NotErased, "there is no wipe"};
    return {Verdict::NotNeeded, "there is none"};
  }

  const Cubin &Binary;
  const Routine &Kernel;
  /// Code is the kernel's own section. All is that, followed by the functions
  /// that it may call.
  std::vector<Sass> Code, All;
  SassProof Proof;
};

} // namespace

Verdicts judge(const Cubin &Binary, const Routine &Kernel) {
  if (!Binary.Chip)
    return {{"all",
             {Verdict::NotErased,
              "the encodings of this architecture have not been checked"}}};
  return KernelJudge(Binary, Kernel).verdicts();
}

} // namespace gputaint::verify

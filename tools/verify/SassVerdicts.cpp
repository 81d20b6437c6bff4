//===- SassVerdicts.cpp - Judges each part of an NVIDIA kernel ------------===//

#include "tools/verify/Verdicts.h"

#include "common/abi/Markers.h"
#include "tools/verify/Proof.h"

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

bool writesStackPointer(const Sass &I) {
  return I.destination() == StackPointer &&
         I.is({Op::Mov, Op::Sel, Op::Iadd3, Op::Lea, Op::Lop3, Op::Imad,
               Op::Viadd, Op::Ldc, Op::Ldl});
}

class KernelJudge {
public:
  KernelJudge(const Image &Cubin, const Routine &Kernel)
      : Cubin(Cubin), Kernel(Kernel), Code(Sass::decode(Kernel.Code)),
        All(Code), Paths(Kernel, Code, Cubin.Architecture) {
    // Any function that was compiled apart may be the one that is called.
    if (any_of(Code, [](const Sass &I) { return I.op() == Op::CallAbsolute; }))
      for (const Routine &Other : Cubin.Routines)
        if (!Other.IsKernel && Other.IsReferenced)
          append_range(All, Sass::decode(Other.Code));
  }

  Verdicts verdicts() const {
    Verdict Uncovered{Verdict::NotErased,
                      "PTX cannot reach them on this architecture"};
    if (std::optional<std::string> Problem = obstacle())
      return {{"all", {Verdict::NotErased, *Problem}}};
    return {{"registers", isPatched() ? registers() : overwrittenRegisters()},
            {"predicates", isPatched() ? predicates() : Uncovered},
            {"uniform registers", isPatched() ? uniformRegisters() : Uncovered},
            {"stack", stack()},
            {"shared memory", sharedMemory()}};
  }

private:
  bool isPatched() const {
    return Cubin.Architecture < marker::FirstUnpatchable;
  }

  bool hasMarker(uint16_t Mask) const {
    return any_of(Code, [&](const Sass &I) { return I.isMarker(Mask); });
  }

  std::optional<std::string> obstacle() const {
    if (!Cubin.Linked)
      return "the code is not linked yet";
    if (Cubin.Architecture < 75)
      return "the architecture is older than sm_75";
    if (Kernel.RegisterCount.value_or(0) - HiddenRegisters > ZeroRegister)
      return "the register count is missing";
    if (Kernel.ChangesRegisterCount)
      return "the kernel changes its register count (setmaxnreg)";
    if (Paths.LostAt)
      return formatv("the jump at {0:x} cannot be followed", *Paths.LostAt)
          .str();
    if (calleeExits())
      return "a separately compiled function can end the thread";
    if (hasMarker(marker::Incomplete))
      return "the compiler reported incomplete erasure";
    return std::nullopt;
  }

  /// An exit right behind a trap is never reached.
  bool calleeExits() const {
    return any_of(seq(Code.size(), All.size()), [&](size_t I) {
      return All[I].op() == Op::Exit &&
             (All[I - 1].op() != Op::Bpt || All[I - 1].isConditional());
    });
  }

  /// \p Fault says what is wrong at one exit, or nothing.
  Verdict atEveryExit(Verdict IfGood,
                      function_ref<std::string(const Facts &)> Fault) const {
    for (const auto &[Offset, Known] : Paths.AtExits)
      if (std::string Problem = Fault(Known); !Problem.empty())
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

  Verdict uniformRegisters() const {
    return atEveryExit(
        {Verdict::Present, "cleared when a warp's last lanes leave together"},
        [](const Facts &F) {
          return F.Uniform.all() ? "" : "they are not known to be zero";
        });
  }

  /// Counts the readings of the clock that lead up to each exit's marker.
  Verdict overwrittenRegisters() const {
    size_t Fewest = usableRegisters() - 1;
    for (const auto &[Offset, Known] : Paths.AtExits) {
      size_t At = Offset / InstructionBytes;
      auto IsMarker = [](const Sass &I) {
        return I.isMarker(marker::Sled) || I.isMarker(marker::StrictSled);
      };
      while (At != 0 && !IsMarker(Code[At]) && Code[At].op() != Op::Bra)
        --At;
      std::set<unsigned> Written;
      ArrayRef<Sass> Before =
          ArrayRef(Code).take_front(IsMarker(Code[At]) ? At : 0);
      for (const Sass &I : reverse(Before)) {
        if (I.op() == Op::Bra)
          break;
        if (I.op() == Op::Cs2r && !I.isGuarded())
          Written.insert(I.destination());
      }
      Fewest = std::min(Fewest, Written.size());
    }
    return {Fewest == usableRegisters() - 1 ? Verdict::Present
                                            : Verdict::NotErased,
            formatv("{0} of {1} are overwritten, with the clock", Fewest,
                    usableRegisters() - 1)};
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
          ((Index + 1) * InstructionBytes) + I.distance(Cubin.Architecture);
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

  /// The cubin states too small a size for recursion and for dynamic `alloca`.
  bool stackIsBounded(uint32_t Size) const {
    auto Fits = [&](const Sass &I) {
      return !writesStackPointer(I) || I.readsStackTop(Cubin.Architecture) ||
             (I.is({Op::Iadd3, Op::Viadd}) && I.hasImmediate() &&
              I.firstSource() == StackPointer) ||
             // A function's size includes what aligning its frame may skip.
             (I.op() == Op::Lop3 && I.hasImmediate() && I.immediate() < 0 &&
              I.firstSource() == StackPointer) ||
             (I.op() == Op::Mov && I.bits(9, 3) == 1);
    };
    return Size != UINT32_MAX && !hasCallCycle() && all_of(All, Fits);
  }

  Verdict stack() const {
    uint32_t Size = Kernel.StackBytes.value_or(UINT32_MAX);
    if (!stackIsBounded(Size))
      return {Verdict::NotErased,
              "its size is not known, as with recursion or a dynamic alloca"};
    if (Size == 0)
      return {Verdict::NotNeeded, "there is none"};
    return atEveryExit(
        {Verdict::Proved, formatv("{0} bytes", Size)}, [&](const Facts &F) {
          return F.StackBytes >= Size ? ""
                                      : formatv("{0} of {1} bytes are zeroed",
                                                F.StackBytes, Size)
                                            .str();
        });
  }

  Verdict sharedMemory() const {
    // At -O0 the wipe is a call, and stores through a generic address.
    if (hasMarker(marker::SharedWipe) && any_of(All, [](const Sass &I) {
          return I.op() == Op::St ||
                 (I.op() == Op::Sts && I.secondSource() == ZeroRegister);
        }))
      return {Verdict::Present, "wiped as the block ends"};
    if (hasMarker(marker::SharedIsPublic))
      return {Verdict::NotNeeded,
              "the compiler found that no secret reaches it"};
    // On sm_100 and later, the wipe of registers has stores that never run.
    bool Writes = any_of(Code, [&](const Sass &I) {
      return I.is({Op::Atoms, Op::Ldgsts}) ||
             (I.op() == Op::Sts &&
              (isPatched() || I.firstSource() != ZeroRegister));
    });
    if (Kernel.HasSharedMemory || Writes)
      return {Verdict::NotErased, "there is no wipe"};
    return {Verdict::NotNeeded, "there is none"};
  }

  const Image &Cubin;
  const Routine &Kernel;
  /// The kernel's own section; and that with the functions it may call.
  std::vector<Sass> Code, All;
  Proof Paths;
};

} // namespace

Verdicts judge(const Image &Cubin, const Routine &Kernel) {
  return KernelJudge(Cubin, Kernel).verdicts();
}

} // namespace gputaint::verify

//===- GcnVerdicts.cpp - Judges each part of an AMD kernel ----------------===//

#include "tools/verify/Verdicts.h"

#include "common/abi/Markers.h"
#include "tools/verify/GcnProof.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;

namespace gputaint::verify {
namespace {

constexpr uint64_t MaxRegisters = 256;

class KernelJudge {
public:
  KernelJudge(const CodeObject &Object, const CodeObject::Kernel &Kernel)
      : Object(Object), Kernel(Kernel), Proof(Object, Kernel),
        Calls(has(
            [](const Gcn &I) { return I.is("s_swappc") || I.is("s_call"); })) {}

  Verdicts verdicts() const {
    if (std::optional<std::string> Problem = obstacle())
      return {{"all", {Verdict::NotErased, *Problem}}};
    // The count has room for VCC, and on CDNA for flat scratch and XNACK too.
    uint64_t Scalars =
        Kernel.Scalars -
        std::min<uint64_t>(Kernel.Scalars, Object.Chip->isCDNA() ? 6 : 2);
    Verdicts Result{{"vector registers",
                     registers('v', 0, Kernel.Vectors - Kernel.Accumulators)}};
    if (Object.Chip->isCDNA())
      Result.emplace_back("accumulators",
                          registers('a', 0, Kernel.Accumulators));
    Result.insert(Result.end(),
                  {{"scalar registers",
                    registers('s', Kernel.InitialisedScalars, Scalars)},
                   {"flags", flags()},
                   {"scratch", scratch()},
                   {"shared memory", sharedMemory()}});
    return Result;
  }

private:
  /// Whether an instruction of the kernel itself passes \p Test.
  bool has(function_ref<bool(const Gcn &)> Test) const {
    return any_of(Kernel.Code, Test);
  }
  /// Whether an instruction of the kernel, or of a function that it may call,
  /// passes \p Test.
  bool reaches(function_ref<bool(const Gcn &)> Test) const {
    return has(Test) || (Calls && any_of(Object.Functions, Test));
  }

  bool hasMarker(uint16_t Marker) const {
    return has([&](const Gcn &I) {
      return (I.is("s_cmpk_eq_u32") || I.is("s_cmp_eq_u32")) &&
             I.operand(0) == "m0" && I.number(1) == Marker;
    });
  }

  /// Returns why no part of the kernel can be judged erased, if there is such a
  /// reason.
  std::optional<std::string> obstacle() const {
    if (!Object.Linked)
      return "the code is not linked yet";
    if (Kernel.Accumulators > std::min(Kernel.Vectors, MaxRegisters) ||
        std::max(Kernel.Vectors - Kernel.Accumulators, Kernel.Scalars) >
            MaxRegisters)
      return "the register counts are impossible";
    if (Proof.LostAt)
      return formatv("the code at {0:x} cannot be followed", *Proof.LostAt)
          .str();
    for (auto [Index, I] : enumerate(Object.Functions))
      if (Calls && I.is("s_endpgm") &&
          (Index == 0 || !Object.Functions[Index - 1].is("s_trap")))
        return "a function that it may call can end the wave";
    if (hasMarker(marker::Incomplete))
      return "the compiler reported incomplete erasure";
    return std::nullopt;
  }

  Verdict allZero(ArrayRef<std::string> Names, std::string Summary) const {
    for (const GcnExit &Exit : Proof.Exits)
      for (const std::string &Name : Names)
        if (auto Found = Exit.Values.find(Name);
            Found == Exit.Values.end() || Found->second != 0)
          return {Verdict::NotErased,
                  formatv("{0} is not known to be zero at the exit at {1:x}",
                          Name, Exit.Offset)};
    return {Verdict::Proved, std::move(Summary)};
  }

  /// Judges the registers whose names start with \p File. Those from \p First
  /// up to \p Count must be zero, which covers the callees, and so must any
  /// other that the kernel names. The ones below \p First hold only what the
  /// launch put there.
  Verdict registers(char File, uint64_t First, uint64_t Count) const {
    std::set<uint64_t> Used;
    for (uint64_t Number = First; Number < Count; ++Number)
      Used.insert(Number);
    for (const Gcn &I : Kernel.Code)
      for (StringRef Operand : I.Operands) {
        Operand = Operand.ltrim("-|");
        uint64_t Low = 0, High = 0;
        if (!Operand.consume_front(StringRef(&File, 1)))
          continue;
        Operand.consume_front("[");
        if (Operand.consumeInteger(10, Low))
          continue;
        if (!Operand.consume_front(":") || Operand.consumeInteger(10, High))
          High = Low;
        for (; Low <= High; ++Low)
          Used.insert(Low);
      }
    if (Used.empty())
      return {Verdict::NotNeeded, "there are none"};
    std::vector<std::string> Names;
    Names.reserve(Used.size());
    for (uint64_t Number : Used)
      Names.push_back(File + std::to_string(Number));
    return allZero(Names, Names.front() + " to " + Names.back());
  }

  Verdict flags() const {
    return allZero({"vcc_lo", "vcc_hi", "m0", "scc"}, "VCC, M0 and SCC");
  }

  /// Whether the kernel sets one \p Half of the base address of scratch. On
  /// RDNA that is a hardware register, and not an operand.
  bool setsFlatScratch(StringRef Half) const {
    return has([&](const Gcn &I) {
      return I.operand(0) == ("flat_scratch_" + Half).str() ||
             I.operand(0) == "hwreg(HW_REG_FLAT_SCR_" + Half.upper() + ")";
    });
  }

  Verdict scratch() const {
    if (Kernel.ScratchBytes == 0 && !Kernel.HasDynamicStack)
      return {Verdict::NotNeeded, "there is none"};
    if (!Object.Chip->ArchitectedScratch &&
        !(setsFlatScratch("lo") && setsFlatScratch("hi")))
      return {Verdict::NotErased, "flat scratch is not set up"};
    bool Assumed = false;
    for (const GcnExit &Exit : Proof.Exits) {
      Assumed |= Exit.AssumedSize;
      if (Kernel.HasDynamicStack && !Exit.AssumedSize)
        return {Verdict::NotErased, "its size is not known until the launch"};
      if (Exit.ScratchBytes <
          (Exit.AssumedSize ? GcnExit::SampleSize : Kernel.ScratchBytes))
        return {Verdict::NotErased,
                formatv("{0} of {1} bytes are zeroed at the exit at {2:x}",
                        Exit.ScratchBytes, Kernel.ScratchBytes, Exit.Offset)};
    }
    return Assumed ? Verdict{Verdict::Present, "as much as the launch gives it"}
                   : Verdict{Verdict::Proved,
                             formatv("{0} bytes", Kernel.ScratchBytes)};
  }

  Verdict sharedMemory() const {
    auto Stores = [](const Gcn &I) {
      return I.is("ds_write") || I.is("ds_store");
    };
    // At -O0 the wipe is a call, and stores through a generic address.
    if ((hasMarker(marker::SharedWipe) ||
         hasMarker(marker::FormerSharedWipe)) &&
        reaches([&](const Gcn &I) { return Stores(I) || I.is("flat_store"); }))
      return sharedMemoryIsWiped(Object.Modes);
    if (hasMarker(marker::SharedIsPublic))
      return {Verdict::NotNeeded,
              "the compiler found that no secret reaches it"};
    if (Kernel.SharedBytes != 0 || Kernel.NamesDynamicShared || has(Stores))
      return {Verdict::NotErased, "there is no wipe"};
    return {Verdict::NotNeeded, "there is none"};
  }

  const CodeObject &Object;
  const CodeObject::Kernel &Kernel;
  GcnProof Proof;
  bool Calls;
};

} // namespace

Verdicts judge(const CodeObject &Object, const CodeObject::Kernel &Kernel) {
  return KernelJudge(Object, Kernel).verdicts();
}

} // namespace gputaint::verify

//===- GcnProof.cpp - What is zero at the exit of an AMD kernel -----------===//

#include "tools/verify/GcnProof.h"

#include <set>

using namespace llvm;

namespace gputaint::verify {
namespace {

/// The most wait states for which a matrix instruction goes on writing its
/// result.
constexpr unsigned MatrixWaitStates = 20;
constexpr unsigned MaxSteps = 1 << 20;

/// Whether \p I adds two scalars. RDNA 4 has renamed that instruction.
bool isScalarAdd(const Gcn &I) {
  return I.Mnemonic == "s_add_u32" || I.Mnemonic == "s_add_co_u32";
}

/// Simulates the tail of one exit.
class Tail {
public:
  Tail(ArrayRef<Gcn> Code, const AmdArchitecture &Chip, bool UsesMatrices)
      : Code(Code), WaitStates(UsesMatrices ? MatrixWaitStates : 0) {
    if (Chip.Family == AmdArchitecture::RDNA4)
      Pending = {"load", "store", "sample", "bvh", "exp", "ds", "km"};
    else if (!Chip.isCDNA())
      Pending.insert("vs");
  }

  GcnExit run() {
    const Gcn *At = Code.begin() + 1;
    for (unsigned Steps = 0; At && At != &Code.back(); ++Steps)
      At = Steps < MaxSteps ? step(At) : nullptr;
    return At ? State : GcnExit();
  }

private:
  /// Returns the next instruction, or null if that is not known.
  const Gcn *step(const Gcn *I) {
    std::optional<uint64_t> Target = I->target();
    if (!Target)
      return execute(*I) ? I + 1 : nullptr;
    std::optional<uint32_t> Taken = I->is("s_branch") ? 1 : lookUp("scc");
    if (!Taken || !(I->is("s_branch") || I->is("s_cbranch_scc1")))
      return nullptr;
    const Gcn *To = *Taken ? partition_point(Code,
                                             [&](const Gcn &Each) {
                                               return Each.Offset < *Target;
                                             })
                           : I + 1;
    return To != Code.end() && (!*Taken || To->Offset == *Target) ? To
                                                                  : nullptr;
  }

  /// Simulates \p I, and returns false if it is not understood.
  bool execute(const Gcn &I) {
    StringRef Name = I.Mnemonic;
    std::optional<uint32_t> A = value(I, 1), B = value(I, 2);
    if (Name == "s_waitcnt") {
      for (StringRef Operand : I.Operands)
        if (Operand.consume_back("cnt(0)"))
          Pending.erase(Operand);
    } else if (Name == "s_waitcnt_vscnt") {
      if (I.operand(0) == "null" && A == 0)
        Pending.erase("vs");
    } else if (StringRef Counter = Name; Counter.consume_front("s_wait_") &&
                                         Counter.consume_back("cnt")) {
      if (I.number(0) == 0)
        Pending.erase(Counter);
    } else if (Name == "s_nop") {
      WaitStates -= std::min(WaitStates, (I.number(0).value_or(0) & 15) + 1);
    } else if (Name == "s_mov_b32" && !A && I.operand(1).starts_with("s")) {
      State.AssumedSize = true;
      return set(I.operand(0), GcnExit::SampleSize);
    } else if (is_contained(
                   {"s_mov_b32", "v_mov_b32_e32", "v_accvgpr_write_b32"},
                   Name)) {
      return set(I.operand(0), A);
    } else if (isScalarAdd(I) && A && B) {
      return set(I.operand(0), *A + *B) && set("scc", *A + *B < *A);
    } else if (std::optional<uint32_t> First = value(I, 0);
               Name == "s_cmp_lt_u32" && First && A) {
      return set("scc", *First < *A);
    } else if (is_contained({"scratch_store_dword", "scratch_store_b32"},
                            Name) &&
               I.Operands.size() == 3 && I.operand(0) == "off" && A == 0 && B) {
      State.ScratchBytes += *B == State.ScratchBytes ? 4 : 0;
    } else {
      return is_contained({"s_delay_alu", "s_waitcnt_depctr", "s_wait_alu"},
                          Name) ||
             I.operand(0) == "sendmsg(MSG_DEALLOC_VGPRS)";
    }
    return true;
  }

  /// Records a write of \p Value to \p Register. The value counts as known only
  /// once all earlier instructions have finished, since one of them could still
  /// overwrite it. Returns false for the registers on which the wipe itself
  /// depends.
  bool set(StringRef Register, std::optional<uint32_t> Value) {
    if (Value && Pending.empty() && WaitStates == 0)
      State.Values[Register.str()] = *Value;
    else
      State.Values.erase(Register.str());
    return !Register.starts_with("exec") &&
           !Register.starts_with("flat_scratch");
  }

  std::optional<uint32_t> lookUp(StringRef Register) const {
    auto Found = State.Values.find(std::string_view(Register));
    return Found == State.Values.end() ? std::nullopt
                                       : std::optional(Found->second);
  }

  std::optional<uint32_t> value(const Gcn &I, size_t Operand) const {
    return I.number(Operand) ? I.number(Operand) : lookUp(I.operand(Operand));
  }

  ArrayRef<Gcn> Code;
  GcnExit State;
  unsigned WaitStates;
  /// The counters of accesses to memory that may not have reached zero yet.
  std::set<StringRef> Pending{"vm", "exp", "lgkm"};
};

/// Returns the target of the `s_setpc` that ends \p UpToJump, if the code
/// before it adds a constant to the program counter. That is how LLVM writes a
/// jump that is too far for a branch.
std::optional<uint64_t> farTarget(ArrayRef<Gcn> UpToJump) {
  constexpr size_t LongestSequence = 8;
  ArrayRef<Gcn> Before = UpToJump.take_back(LongestSequence);
  const Gcn *Start = find_if(Before, [&](const Gcn &I) {
    return I.is("s_getpc") && I.operand(0) == Before.back().operand(0);
  });
  const Gcn *Sum = std::find_if(Start, Before.end(), isScalarAdd);
  std::optional<uint32_t> Distance =
      Sum == Before.end() ? std::nullopt : Sum->number(2);
  return Distance ? std::optional(Start->Offset + 4 + int32_t(*Distance))
                  : std::nullopt;
}

} // namespace

GcnProof::GcnProof(const CodeObject &Object, const CodeObject::Kernel &Kernel) {
  ArrayRef<Gcn> Code = Kernel.Code;
  std::multimap<uint64_t, uint64_t> JumpsTo;
  for (auto [Index, I] : enumerate(Code)) {
    std::optional<uint64_t> Target =
        I.is("s_setpc") ? farTarget(Code.take_front(Index + 1)) : I.target();
    if (Target && *Target <= Code.back().Offset)
      JumpsTo.emplace(*Target, I.Offset);
    else if (Target || I.is("s_setpc") || I.Mnemonic.empty())
      LostAt = I.Offset;
  }
  // A kernel that could run past its last instruction would go on into other
  // code.
  if (Code.empty() ||
      none_of(ArrayRef<StringRef>{"s_endpgm", "s_branch", "s_setpc", "s_trap"},
              [&](StringRef End) { return Code.back().is(End); }))
    LostAt = Code.empty() ? 0 : Code.back().Offset;

  auto IsMatrix = [](const Gcn &I) {
    return I.is("v_mfma") || I.is("v_smfmac");
  };
  bool UsesMatrices =
      any_of(Code, IsMatrix) || any_of(Object.Functions, IsMatrix);
  auto EnablesAll = [&](const Gcn &I) {
    return I.operand(1) == "-1" &&
           (Kernel.IsWave32 ? I.is("s_mov_b32") && I.operand(0) == "exec_lo"
                            : I.is("s_mov_b64") && I.operand(0) == "exec");
  };
  const Gcn *Start = nullptr;
  for (const Gcn &I : Code) {
    Start = EnablesAll(I) ? &I : Start;
    if (!I.is("s_endpgm") || (&I != Code.begin() && (&I)[-1].is("s_trap") &&
                              !JumpsTo.contains(I.Offset)))
      continue;
    bool IsClosed =
        Start && std::all_of(JumpsTo.upper_bound(Start->Offset),
                             JumpsTo.upper_bound(I.Offset), [&](auto Jump) {
                               return Jump.second > Start->Offset &&
                                      Jump.second < I.Offset;
                             });
    Exits.push_back(
        IsClosed ? Tail({Start, &I + 1}, *Object.Chip, UsesMatrices).run()
                 : GcnExit());
    Exits.back().Offset = I.Offset;
    Start = nullptr;
  }
}

} // namespace gputaint::verify

//===- PtxWipe.cpp - Overwrites a thread's state with PTX -----------------===//

#include "tools/patch/PtxWipe.h"

#include "common/abi/Markers.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::patch {

namespace {

/// Of the registers that a cubin counts, two hold the program counter and one
/// is the stack pointer. The wipe cannot fill these.
constexpr unsigned UnusableRegisters = 3;
/// A thread has seven predicates. The last one guards the exit.
constexpr unsigned GuardPredicates = 6;

bool isSledMarker(StringRef Line) {
  unsigned Mask = 0;
  Line = Line.trim();
  return Line.consume_front("pmevent.mask ") && Line.consume_back(";") &&
         to_integer(Line, Mask) &&
         (Mask == marker::Sled || Mask == marker::StrictSled);
}

/// Whether the line at \p Index is a lone marker, which asks for this wipe. A
/// run of markers is a sled for the patch.
bool isSingleMarker(ArrayRef<StringRef> Lines, size_t Index) {
  return Index != 0 && Index + 1 < Lines.size() && isSledMarker(Lines[Index]) &&
         !isSledMarker(Lines[Index - 1]) && !isSledMarker(Lines[Index + 1]);
}

/// Returns by how many bytes the kernel's own code lowers the stack pointer, or
/// std::nullopt if it also aligns it, which makes the amount unknown.
std::optional<uint32_t> frameOf(const Cubin::Function &Kernel) {
  // These have an immediate operand: IADD3, VIADD and LOP3.
  constexpr uint64_t Adds[] = {0x810, 0x836}, Masks = 0x812;
  constexpr uint16_t FromR1ToR1 = 0x0101;
  uint32_t Frame = 0;
  for (Instruction I : Kernel.Code.take_front(Kernel.OwnLength)) {
    if (uint16_t(I.Low >> 16) != FromR1ToR1)
      continue;
    if ((I.Low & 0xfff) == Masks)
      return std::nullopt;
    if (is_contained(Adds, I.Low & 0xfff))
      Frame -= uint32_t(I.Low >> 32);
  }
  return Frame;
}

/// Emits the stores that zero the stack, from its top down. The top is aligned
/// to 16 bytes and the size is a multiple of 8, so only the last store can be
/// narrow.
void emitStackWipe(raw_ostream &OS, const Resources &Used) {
  if (Used.FrameBytes + Used.CalleeBytes == 0)
    return;
  OS << ".reg .b32 %gputaint_stack; stacksave.u32 %gputaint_stack;\n";
  for (int64_t End = Used.FrameBytes, Bottom = -int64_t(Used.CalleeBytes);
       End > Bottom;) {
    bool IsWide = End - Bottom >= 16;
    End -= IsWide ? 16 : 8;
    OS << formatv("st.local.{0}.u32 [%gputaint_stack+{1}], {2};\n",
                  IsWide ? "v4" : "v2", End,
                  IsWide ? "{0, 0, 0, 0}" : "{0, 0}");
  }
}

/// Emits the wipe in place of \p Marker. It relies on two limits of ptxas: it
/// cannot tell that the code after the exit never runs, and it cannot move a
/// reading of the clock past a marker.
void emitWipe(raw_ostream &OS, StringRef Marker, const Resources &Used) {
  unsigned Values =
      std::max(Used.Registers, UnusableRegisters + 1) - UnusableRegisters;
  OS << formatv("{{ .reg .b32 %gputaint<{0}>, %gputaint_zero, %gputaint_tick;\n"
                ".reg .pred %gputaint_never, %gputaint_guard<{1}>;\n",
                Values, GuardPredicates);
  emitStackWipe(OS, Used);
  OS << formatv("pmevent.mask {0:x};\n", marker::PtxWipe)
     // The clock keeps ptxas from sharing this test between exits.
     << "mov.u32 %gputaint_zero, 0; mov.u32 %gputaint_tick, %clock;\n"
        "mov.u32 %gputaint0, %dynamic_smem_size;\n"
        "lop3.b32 %gputaint0, %gputaint0, %gputaint_tick, 1, 0xf8;\n"
        "setp.eq.u32 %gputaint_never, %gputaint0, 0xffffffff;\n";
  for (unsigned I = 0; I < GuardPredicates; ++I)
    OS << formatv("mov.u32 %gputaint_tick, %clock; "
                  "setp.eq.u32 %gputaint_guard{0}, %gputaint_tick, 0;\n",
                  I);
  OS << formatv("pmevent.mask {0:x};\n", marker::PtxWipe);
  for (unsigned I = 0; I < Values; ++I)
    OS << formatv("mov.u32 %gputaint{0}, %clock;\n", I);
  OS << Marker << "\n@!%gputaint_never exit;\n";
  for (unsigned I = 0; I < Values; ++I)
    OS << formatv("st.volatile.shared.u32 [%gputaint_zero], %gputaint{0};\n",
                  I);
  for (unsigned I = 0; I < GuardPredicates; ++I)
    OS << formatv("@%gputaint_guard{0} pmevent {0};\n", I);
  OS << "}\n";
}

} // namespace

ResourcesByKernel resourcesIn(const Cubin &File) {
  ResourcesByKernel All;
  for (const auto &[Index, F] : File.functions()) {
    Resources &Used = All[F.Name];
    Used.Registers = F.RegisterCount;
    // Before the link, the size leaves out the callees and may be missing.
    if (std::optional<uint32_t> Frame = frameOf(F);
        File.isLinked() && Frame && *Frame <= F.StackBytes &&
        F.StackBytes <= LargestPtxStack)
      Used.FrameBytes = *Frame, Used.CalleeBytes = F.StackBytes - *Frame;
  }
  return All;
}

bool asksForPtxWipe(StringRef Ptx) {
  auto Lines = to_vector(split(Ptx, '\n'));
  return any_of(seq(Lines.size()),
                [&](size_t Index) { return isSingleMarker(Lines, Index); });
}

std::string expandMarkers(StringRef Ptx, const ResourcesByKernel &Kernels) {
  std::string Result;
  raw_string_ostream OS(Result);
  const Resources *Used = nullptr;
  auto Lines = to_vector(split(Ptx, '\n'));
  for (auto [Index, Line] : enumerate(Lines)) {
    if (Line.contains(".entry ") || Line.contains(".func ")) {
      auto Found = Kernels.find(
          Line.split(".entry ").second.split('(').first.trim().str());
      Used = Found == Kernels.end() ? nullptr : &Found->second;
    }
    if (Used && isSingleMarker(Lines, Index))
      emitWipe(OS, Line, *Used);
    else
      OS << Line << '\n';
  }
  return Result;
}

} // namespace gputaint::patch

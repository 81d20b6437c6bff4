//===- PtxWipe.cpp - Overwrites registers with documented PTX -------------===//

#include "tools/patch/PtxWipe.h"

#include "common/abi/Markers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::patch {

namespace {

/// Two hold the program counter, and one is the stack pointer.
constexpr unsigned UnusableRegisters = 3;

bool isSledMarker(StringRef Line) {
  unsigned Mask = 0;
  return Line.consume_front("pmevent.mask ") && Line.consume_back(";") &&
         to_integer(Line, Mask) &&
         (Mask == marker::Sled || Mask == marker::StrictSled);
}

/// ptxas cannot tell that the stores never run, and cannot move a reading of
/// the clock past the marker. No memory is needed.
void emitWipe(raw_ostream &OS, StringRef Marker, unsigned Values) {
  OS << formatv("{{ .reg .b32 %gputaint<{0}>, %gputaint_zero; .reg .pred "
                "%gputaint_never;\n",
                Values)
     << "mov.u32 %gputaint_zero, 0;\n"
     << "mov.u32 %gputaint0, %dynamic_smem_size; setp.eq.u32 %gputaint_never, "
        "%gputaint0, 0xffffffff;\n";
  for (unsigned I = 0; I < Values; ++I)
    OS << formatv("mov.u32 %gputaint{0}, %clock;\n", I);
  OS << Marker << "\n@!%gputaint_never exit;\n";
  for (unsigned I = 0; I < Values; ++I)
    OS << formatv("st.volatile.shared.u32 [%gputaint_zero], "
                  "%gputaint{0};\n",
                  I);
  OS << "}\n";
}

} // namespace

std::string expandMarkers(StringRef Ptx, const RegisterCounts &Counts) {
  std::string Result;
  raw_string_ostream OS(Result);
  unsigned Registers = 0;
  for (StringRef Line : split(Ptx, '\n')) {
    if (Line.contains(".entry ") || Line.contains(".func ")) {
      auto Found = Counts.find(
          Line.split(".entry ").second.split('(').first.trim().str());
      Registers = Found == Counts.end() ? 0 : Found->second;
    }
    if (Registers > UnusableRegisters && isSledMarker(Line.trim()))
      emitWipe(OS, Line, Registers - UnusableRegisters);
    else
      OS << Line << '\n';
  }
  return Result;
}

} // namespace gputaint::patch

//===- Verify.cpp - Prints a verdict on each part of each kernel ----------===//

#include "tools/verify/Verify.h"

#include "tools/verify/Verdicts.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::verify {

bool verifyFile(StringRef File, raw_ostream &OS) {
  constexpr StringLiteral LevelNames[] = {"proved", "present", "not needed",
                                          "not erased"};
  Contents Found = readContents(File);
  unsigned Kernels = 0, Erased = 0;
  auto Print = [&](const Twine &Architecture, StringRef Name,
                   const Verdicts &Parts) {
    bool Good = none_of(Parts, [](const auto &V) {
      return V.second.Level == Verdict::NotErased;
    });
    ++Kernels;
    Erased += Good;
    OS << Architecture << ' ';
    printEscapedString(demangle(Name), OS);
    OS << (Good ? ": erased\n" : ": NOT ERASED\n");
    for (const auto &[Part, V] : Parts)
      OS << formatv("  {0,-18} {1,-11} {2}\n", Part, LevelNames[V.Level],
                    V.Detail);
  };
  for (const Image &Cubin : Found.Cubins)
    for (const Routine &Kernel : Cubin.Routines)
      if (Kernel.IsKernel)
        Print("sm_" + Twine(Cubin.Architecture), Kernel.Name,
              judge(Cubin, Kernel));
  for (const CodeObject &Object : Found.CodeObjects)
    for (const CodeObject::Kernel &Kernel : Object.Kernels)
      Print(Object.Architecture, Kernel.Name, judge(Object, Kernel));

  if (Found.PtxImages != 0)
    OS << "NOT ERASED: there is embedded PTX, which the driver could compile "
          "instead\n";
  if (Found.OtherImages != 0)
    OS << "NOT ERASED: a bundle holds code that is not compiled yet, as with "
          "--emulate or SPIR-V\n";
  if (Kernels == 0)
    OS << "no kernel was found\n";
  else
    OS << Erased << " of " << Kernels << " kernels erased\n";
  return Kernels != 0 && Erased == Kernels &&
         Found.PtxImages + Found.OtherImages == 0;
}

} // namespace gputaint::verify

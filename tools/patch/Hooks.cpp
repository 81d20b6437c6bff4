//===- Hooks.cpp - Stand-ins for the toolkit's tools ----------------------===//

#include "tools/patch/Hooks.h"

#include "common/abi/Markers.h"
#include "tools/common/Errors.h"
#include "tools/patch/Cubin.h"
#include "tools/patch/PtxWipe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gputaint::patch {

namespace {

int runReal(const char *Tool, const Arguments &Given, bool Quietly = false) {
  std::string Program = Toolkit::find(Vendor::Cuda).Root / "bin" / Tool,
              Problem;
  SmallVector<StringRef> Command{Program};
  Command.append(Given.begin(), Given.end());
  SmallVector<std::optional<StringRef>> Redirects(Quietly ? 3 : 0, StringRef());
  int Status = sys::ExecuteAndWait(Program, Command, std::nullopt, Redirects, 0,
                                   0, &Problem);
  if (Status < 0)
    throw UsageError("cannot run " + Program + ": " + Problem);
  return Status;
}

std::string valueOf(const Arguments &Given, StringRef Option) {
  auto Found = find(Given, Option);
  return Found != Given.end() && Found + 1 != Given.end() ? Found[1] : "";
}

/// ptxas would also take the last, but with a warning.
void keepLastLevel(Arguments &Given) {
  auto IsLevel = [](StringRef A) {
    return A.size() == 3 && A.starts_with("-O");
  };
  while (count_if(Given, IsLevel) > 1)
    Given.erase(find_if(Given, IsLevel));
}

/// Returns the exit status.
int report(const Cubin::Outcome &Result) {
  for (const std::string &Gap : Result.Gaps)
    errs() << "gputaint: " << (Result.Strict ? "error" : "warning")
           << ": incomplete erasure: " << Gap
           << (Result.Strict ? " (--gputaint-incomplete=accept allows this)\n"
                             : "\n");
  return Result.Strict && !Result.Gaps.empty();
}

/// \p Input is the argument of \p Given that names the PTX.
int assembleWithPtxWipe(Arguments &Given, std::string *Input,
                        const std::string &Output) {
  std::string Ptx = readFile(*Input)->getBuffer().str();
  SmallString<128> Expanded;
  orThrow(errorCodeToError(
      sys::fs::createTemporaryFile("gputaint", "s", Expanded)));
  FileRemover Remover(Expanded);
  *Input = Expanded.str();
  // The wipe depends on the register counts, and can change them.
  constexpr unsigned MaxRounds = 5;
  RegisterCounts Assumed, Actual;
  for (unsigned Round = 0;
       Round == 0 || (Actual != Assumed && Round < MaxRounds); ++Round) {
    Assumed = Actual;
    writeFile(*Input, expandMarkers(Ptx, Assumed));
    if (runReal("ptxas", Given, true) != 0)
      break;
    for (Cubin Result(Output); const auto &[Index, F] : Result.functions())
      Actual[F.Name] = F.RegisterCount;
  }
  // Once more, for its messages.
  return runReal("ptxas", Given);
}

} // namespace

int runFatbinary(Arguments Given) {
  Cubin::Outcome OfPtx;
  OfPtx.Strict = std::erase(Given, StrictFlag) != 0;
  bool HasPtx = false;
  std::string Kernel;
  for (StringRef Argument : Given) {
    HasPtx |= Argument.starts_with("--image3=kind=ptx");
    if (!Argument.starts_with("--image3=kind=elf"))
      continue;
    Cubin Image(Argument.split(",file=").second.str());
    if (int Status = report(Image.patch()))
      return Status;
    for (const auto &[Index, F] : Image.functions())
      if (F.IsKernel)
        Kernel = F.Name;
  }
  if (HasPtx && !Kernel.empty())
    OfPtx.Gaps.push_back(
        "kernel '" + demangle(Kernel) +
        "' is also embedded as PTX, which the driver could compile without the "
        "wipe of registers and stack; build with --no-cuda-include-ptx=all");
  if (int Status = report(OfPtx))
    return Status;
  // So that `gputaint verify` can read it.
  Given.emplace_back("--compress=false");
  return runReal("fatbinary", Given);
}

int runPtxas(Arguments Given) {
  keepLastLevel(Given);
  unsigned Architecture = 0;
  std::string Name = valueOf(Given, "--gpu-name"),
              Output = valueOf(Given, "--output-file");
  auto Input = find_if(Given, [](StringRef A) { return A.ends_with(".s"); });
  if (!to_integer(StringRef(Name).substr(3).take_while(isDigit),
                  Architecture) ||
      Input == Given.end())
    return runReal("ptxas", Given);
  if (Architecture >= marker::FirstUnpatchable)
    return assembleWithPtxWipe(Given, &*Input, Output);
  int Status = runReal("ptxas", Given);
  bool Relocatable = is_contained(Given, "-c");
  return Status != 0 || Relocatable ? Status : report(Cubin(Output).patch());
}

} // namespace gputaint::patch

//===- Hooks.cpp - Stand-ins for the toolkit's tools ----------------------===//

#include "tools/patch/Hooks.h"

#include "runtime/Markers.h"
#include "tools/Errors.h"
#include "tools/patch/Cubin.h"
#include "tools/patch/PtxWipe.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gputaint::patch {

namespace {

int runReal(const char *Tool, const Arguments &Given, bool Quietly = false) {
  std::string Program = CudaToolkit::find("").Root / "bin" / Tool, Problem;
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

} // namespace

int runFatbinary(Arguments Given) {
  Cubin::Outcome All;
  bool HasPtx = false;
  for (StringRef Argument : Given) {
    HasPtx |= Argument.starts_with("--image3=kind=ptx");
    if (!Argument.starts_with("--image3=kind=elf"))
      continue;
    Cubin::Outcome One = Cubin(Argument.split(",file=").second.str()).patch();
    All.Strict |= One.Strict;
    append_range(All.Kernels, One.Kernels);
    for (const std::string &Gap : One.Gaps)
      if (!is_contained(All.Gaps, Gap))
        All.Gaps.push_back(Gap);
  }
  if (HasPtx && !All.Kernels.empty())
    All.Gaps.push_back(
        "kernel '" + All.Kernels.front() +
        "' is also embedded as PTX, which the driver could compile without the "
        "wipe of registers and stack; build with --no-cuda-include-ptx=all");
  for (const std::string &Gap : All.Gaps)
    errs() << "gputaint: " << (All.Strict ? "error" : "warning")
           << ": incomplete erasure: " << Gap
           << (All.Strict ? " (--gputaint-incomplete=accept allows this)\n"
                          : "\n");
  if (All.Strict && !All.Gaps.empty())
    return 1;
  // So that `gputaint verify` can read it.
  Given.emplace_back("--compress=false");
  return runReal("fatbinary", Given);
}

int runPtxas(Arguments Given) {
  unsigned Architecture = 0;
  std::string Name = valueOf(Given, "--gpu-name"),
              Output = valueOf(Given, "--output-file");
  auto Input = find_if(Given, [](StringRef A) { return A.ends_with(".s"); });
  if (!to_integer(StringRef(Name).substr(3).take_while(isDigit),
                  Architecture) ||
      Architecture < marker::FirstUnpatchable || Input == Given.end())
    return runReal("ptxas", Given);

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

} // namespace gputaint::patch

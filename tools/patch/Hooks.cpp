//===- Hooks.cpp - Stand-ins for the toolkit's tools ----------------------===//

#include "tools/patch/Hooks.h"

#include "common/abi/Markers.h"
#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/patch/PtxWipe.h"
#include "tools/patch/Sleds.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gputaint::patch {

namespace {

/// Runs the real \p Tool with the arguments \p Given, and returns its exit
/// status. The toolkit is the one that a ToolkitFlag names, or else the usual
/// one.
int runToolkitProgram(const char *Tool, const Arguments &Given,
                      bool Quietly = false) {
  SmallVector<StringRef> Command(1);
  std::string Chosen, Problem;
  for (StringRef Argument : Given)
    if (Argument.consume_front(ToolkitFlag))
      Chosen = Argument;
    else
      Command.push_back(Argument);
  std::string Program =
      ExitOnErr(Toolkit::find(Vendor::Cuda, Chosen)).Root / "bin" / Tool;
  Command.front() = Program;
  SmallVector<std::optional<StringRef>> Redirects(Quietly ? 3 : 0, StringRef());
  int Status = sys::ExecuteAndWait(Program, Command, std::nullopt, Redirects, 0,
                                   0, &Problem);
  if (Status < 0)
    exitWithError("cannot run " + Program + ": " + Problem);
  return Status;
}

std::string valueOf(const Arguments &Given, StringRef Option) {
  auto Found = find(Given, Option);
  return Found != Given.end() && Found + 1 != Given.end() ? Found[1] : "";
}

/// Removes all but the last `-O` from \p Given. ptxas would also use the last,
/// but with a warning.
void keepLastLevel(Arguments &Given) {
  auto IsLevel = [](StringRef A) {
    return A.size() == 3 && A.starts_with("-O");
  };
  while (count_if(Given, IsLevel) > 1)
    Given.erase(find_if(Given, IsLevel));
}

/// Prints each gap as a warning or an error, and returns the exit status that
/// follows from them.
int printGaps(const Gaps &Result) {
  for (const std::string &Gap : Result.Causes)
    errs() << "gputaint: " << (Result.AreErrors ? "error" : "warning")
           << ": incomplete erasure: " << Gap
           << (Result.AreErrors
                   ? " (--gputaint-incomplete=accept allows this)\n"
                   : "\n");
  return Result.AreErrors && !Result.Causes.empty();
}

void warnOfPtxWipe(StringRef Architecture, bool Relocatable) {
  errs() << "gputaint: warning: incomplete erasure: on " << Architecture
         << " the wipe is written in PTX, which leaves uniform registers"
         << (Relocatable ? ", and with -fgpu-rdc also spills and the registers "
                           "that the link adds"
                         : "")
         << "; --gputaint-wipe=patch wipes these too\n";
}

/// Takes the FamilyFlags out of \p Given, and returns their architectures.
StringSet<> takeFamilies(Arguments &Given) {
  StringSet<> Names;
  std::erase_if(Given, [&](StringRef Argument) {
    bool IsFlag = Argument.consume_front(FamilyFlag);
    if (IsFlag)
      Names.insert(Argument);
    return IsFlag;
  });
  return Names;
}

std::string replaceFirst(StringRef Text, const std::string &Old,
                         const std::string &New) {
  auto [Before, After] = Text.split(Old);
  return Text.contains(Old) ? (Before + New + After).str() : Text.str();
}

/// Runs ptxas on \p Ptx with the wipe added, and returns its exit status. \p
/// Input and \p Output are the files that \p Given names, and both are
/// overwritten.
int assembleWithPtxWipe(const Arguments &Given, const std::string &Input,
                        StringRef Ptx, const std::string &Output) {
  // The wipe depends on each kernel's registers and stack, and adding it can
  // change them. So ptxas runs quietly until they settle.
  constexpr unsigned MaxRounds = 5;
  ResourcesByKernel Assumed, Actual;
  for (unsigned Round = 0;
       Round == 0 || (Actual != Assumed && Round < MaxRounds); ++Round) {
    Assumed = Actual;
    ExitOnErr(writeFile(Input, expandMarkers(Ptx, Assumed)));
    if (runToolkitProgram("ptxas", Given, true) != 0)
      break;
    Actual = resourcesIn(Cubin(Output));
  }
  // The last run is repeated so that the user sees its messages.
  return runToolkitProgram("ptxas", Given);
}

} // namespace

int runFatbinary(Arguments Given, Checker Check) {
  Gaps PtxGaps;
  PtxGaps.AreErrors = std::erase(Given, StrictFlag) != 0;
  bool HasPtx = false;
  std::string Kernel;
  StringSet<> Families = takeFamilies(Given);
  for (StringRef Name : Families.keys())
    for (std::string &Argument : Given)
      Argument =
          replaceFirst(Argument, (",sm=" + Name.drop_front(3) + ",").str(),
                       (",sm=" + Name.drop_front(3) + "f,").str());
  for (StringRef Argument : Given) {
    HasPtx |= Argument.starts_with("--image3=kind=ptx");
    if (!Argument.starts_with("--image3=kind=elf"))
      continue;
    std::string Path = Argument.split(",file=").second.str();
    Cubin Binary(Path);
    if (int Status = printGaps(patchSleds(Binary)))
      return Status;
    // The plugin and the patch report the gaps that they know of. The verifier
    // finds any other that ptxas may have made.
    if (PtxGaps.AreErrors)
      printGaps({ExitOnErr(Check(ExitOnErr(readFile(Path))->getBuffer()))});
    for (const auto &[Index, F] : Binary.functions())
      if (F.IsKernel)
        Kernel = F.Name;
  }
  if (HasPtx && !Kernel.empty())
    PtxGaps.Causes.push_back(
        "kernel '" + demangle(Kernel) +
        "' is also embedded as PTX, which the driver could compile without the "
        "wipe of registers and stack; build with --no-cuda-include-ptx=all");
  if (int Status = printGaps(PtxGaps))
    return Status;
  // `gputaint verify` cannot read a compressed fat binary.
  Given.emplace_back("--compress=false");
  return runToolkitProgram("fatbinary", Given);
}

int runPtxas(Arguments Given) {
  keepLastLevel(Given);
  StringSet<> Families = takeFamilies(Given);
  std::string Name = valueOf(Given, "--gpu-name"),
              Output = valueOf(Given, "--output-file");
  auto Input = find_if(Given, [](StringRef A) { return A.ends_with(".s"); });
  if (Input == Given.end() || Output.empty())
    return runToolkitProgram("ptxas", Given);
  std::string Ptx = ExitOnErr(readFile(*Input))->getBuffer().str();
  bool Relocatable = is_contained(Given, "-c"), HasWipe = asksForPtxWipe(Ptx);
  if (StringRef(Ptx).contains(marker::EraseModeComment))
    warnOfPtxWipe(Name, Relocatable);

  // Clang's own file stays as it is, since the user may have asked to keep it.
  std::optional<TemporaryFolder> Folder;
  if (HasWipe || Families.contains(Name))
    *Input = Folder.emplace().Path + "/changed.s";
  if (Families.contains(Name)) {
    Ptx = replaceFirst(Ptx, ".target " + Name, ".target " + Name + "f");
    replace(Given, Name, Name + "f");
    ExitOnErr(writeFile(*Input, Ptx));
  }
  int Status = HasWipe ? assembleWithPtxWipe(Given, *Input, Ptx, Output)
                       : runToolkitProgram("ptxas", Given);
  if (Status != 0 || Relocatable)
    return Status;
  Cubin Result(Output);
  return printGaps(patchSleds(Result));
}

} // namespace gputaint::patch

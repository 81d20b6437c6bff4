//===- Tool.cpp - gputaint ------------------------------------------------===//

#include "common/Process.h"
#include "tools/common/Flags.h"
#include "tools/driver/Binaries.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Doctor.h"
#include "tools/driver/EmulatorLink.h"
#include "tools/driver/NvccTranslation.h"
#include "tools/module/Command.h"
#include "tools/patch/Hooks.h"
#include "tools/report/Command.h"
#include "tools/run/Command.h"
#include "tools/verify/Command.h"
#include "tools/verify/Verify.h"

#include <iostream>

using namespace gputaint;

namespace {

constexpr int UsageStatus = 2;

std::string usage() {
  return "usage: gputaint verify [OPTION...] BINARY\n"
         "       gputaint report [OPTION...] REPORT.json...\n"
         "       gputaint compile --offload-arch=NAME [OPTION...] IR -o "
         "MODULE\n"
         "       gputaint run [OPTION...] COMMAND...\n"
         "       gputaint doctor [--gpu[=ARCHITECTURE]]\n"
         "       gputaint flags [--compile | --link] [-xhip] [-fgpu-rdc] "
         "[-mwavefrontsize64]\n"
         "                      [--offload-arch=NAME] "
         "[-mcode-object-version=N]\n"
         "                      [--cuda-path=DIR | --rocm-path=DIR] "
         "[OPTION...]\n"
         "doctor checks the installation, or with --gpu the card.\n" +
         std::string(verify::Usage) + report::Usage + compile::Usage +
         run::Usage +
         "flags prints what a build with plain clang++ needs. Its options "
         "are:\n" +
         BuildOptions::help();
}

void printFlags(const Arguments &Given) {
  BuildOptions Options;
  bool Compile = false, Link = false;
  for (const std::string &Argument : Given) {
    if (Argument == "--compile")
      Compile = true;
    else if (Argument == "--link")
      Link = true;
    else if (llvm::is_contained<llvm::StringRef>(
                 {"-xhip", "-xcuda", "-fgpu-rdc", "-mwavefrontsize64"},
                 Argument) ||
             Argument.starts_with(CodeObjectFlag) ||
             Argument.starts_with("--offload-arch="))
      Options.observe(Argument, "");
    else if (!Options.take(Argument))
      throw UsageError("unknown argument '" + Argument + "'\n" + usage());
  }
  // Builds give the same flags to C and assembly files, which use only some.
  // Those for the link alone stay bare, so that gcc takes them too.
  Arguments Flags;
  if (Link && !Compile) {
    Flags = Options.linkFlags();
  } else {
    Arguments Wanted = Options.compileFlags();
    if (Link == Compile)
      append(Wanted, Options.linkFlags());
    appendQuietly(Flags, Wanted);
  }
  std::cout << shellLine(Flags) << '\n';
}

/// Runs CMake's command \p Given for clang, in which a project's flags may be
/// meant for nvcc.
int launch(const Arguments &Given) {
  NvccLine Line(Given, Grammar::Clang);
  if (Line.needsSteps())
    throw UsageError("this command needs nvcc's own steps; use gputaint-nvcc "
                     "as CMAKE_CUDA_COMPILER in place of the toolchain file");
  return runAndWait(translateForClang(Line, /*ForDriver=*/false));
}

} // namespace

int main(int Count, char **Values) try {
  std::string Command = Count > 1 ? Values[1] : "";
  Arguments Rest(Values + std::min(Count, 2), Values + Count);
  if (Command == "run")
    run::start(Rest);
  if (Command == "verify")
    return verify::run(Rest) ? 0 : 1;
  if (Command == "compile")
    return compile::run(Rest);
  if (Command == "doctor" && Rest.empty())
    return runDoctor() ? 0 : 1;
  if (llvm::StringRef Chip = Rest.size() == 1 ? Rest.front().c_str() : "";
      Command == "doctor" && Chip.consume_front("--gpu") &&
      (Chip.empty() || Chip.consume_front("=")))
    return runSelfTest(Chip.str()) ? 0 : 1;
  if (Command == "--as-launcher" && !Rest.empty())
    return launch(Rest);
  if (Command == "--as-fatbinary")
    return patch::runFatbinary(Rest, verify::findGaps);
  if (Command == "--as-ptxas")
    return patch::runPtxas(Rest);
  if (Command == "--as-lld")
    linkForEmulator(Rest);
  else if (Command == "--as-reader")
    printBinaries(Rest);
  else if (Command == "flags")
    printFlags(Rest);
  else if (Command == "--help")
    std::cout << usage();
  else if (Command == "--version")
    std::cout << "gputaint " GPUTAINT_VERSION "\n";
  else if (Command == "report")
    report::run(Rest);
  else
    throw UsageError("expected a command\n" + usage());
  return 0;
} catch (const std::exception &Error) {
  std::cerr << "gputaint: error: " << Error.what() << '\n';
  return UsageStatus;
}

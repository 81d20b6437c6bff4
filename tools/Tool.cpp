//===- Tool.cpp - gputaint ------------------------------------------------===//
//
// This program has the commands that usage() lists. It also has commands that
// begin with `--as-`, which are not for users: the hooks, the compiler drivers
// and CMake's toolchain file run them for work that needs LLVM's shared library
// or nvcc's options.
//
//===----------------------------------------------------------------------===//

#include "tools/common/Errors.h"
#include "tools/common/Flags.h"
#include "tools/common/OptionParser.h"
#include "tools/common/Process.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Doctor.h"
#include "tools/driver/EmulatorLink.h"
#include "tools/driver/InputSummary.h"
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

/// The exit status after an error. A check that has run and failed gives 1.
constexpr int ErrorStatus = 2;

constexpr CommandOption DoctorOptions[] = {
    {"--gpu", "run a self-test on the card instead"},
    {"--gpu=ARCHITECTURE", "the same, where the card's is not detected"},
};

/// Besides these, `gputaint flags` takes the options of BuildOptions.
constexpr CommandOption FlagsOptions[] = {
    {"--compile", "print only the flags for a compile"},
    {"--link", "print only the flags for a link"},
    {"-xcuda", "the sources are CUDA"},
    {"-xhip", "the sources are HIP"},
    {"-fgpu-rdc", "the device code is relocatable"},
    {"-mwavefrontsize64", "the build gives clang this option"},
    {"--offload-arch=NAME", "the build is for this architecture"},
    {"-mcode-object-version=N", "the version of AMD's code objects"},
};

std::string usage() {
  return "usage: gputaint verify [OPTION...] BINARY\n"
         "       gputaint report [OPTION...] REPORT.json...\n"
         "       gputaint compile --offload-arch=NAME [OPTION...] IR -o "
         "MODULE\n"
         "       gputaint run [OPTION...] COMMAND...\n"
         "       gputaint doctor [--gpu[=ARCHITECTURE]]\n"
         "       gputaint flags [--cuda-path=DIR | --rocm-path=DIR] "
         "[OPTION...]\n"
         "doctor checks the installation. Its options are:\n" +
         describeOptions(DoctorOptions) + verify::usage() + report::usage() +
         compile::usage() + run::usage() +
         "flags prints what a build with plain clang++ needs. Its options "
         "are:\n" +
         describeOptions(FlagsOptions) + BuildOptions::help();
}

/// Runs `gputaint doctor`, and returns whether all is well.
bool doctor(const Arguments &Given) {
  std::vector<CommandArgument> Parsed = parseCommand(DoctorOptions, Given);
  if (Parsed.empty())
    return runDoctor();
  if (Parsed.size() > 1 || Parsed.front().Name.empty())
    exitWithError("expected a command\n" + usage());
  return runSelfTest(Parsed.front().Value);
}

/// Runs `gputaint flags`.
void printFlags(const Arguments &Given) {
  BuildOptions Options;
  bool Compile = false, Link = false;
  for (const auto &[Name, Value, Word] : parseCommand(FlagsOptions, Given)) {
    if (Name == "--compile")
      Compile = true;
    else if (Name == "--link")
      Link = true;
    else if (!Name.empty())
      Options.observe(Word, "");
    else if (!Options.take(Word))
      exitWithError("unknown argument '" + Word + "'\n" + usage());
  }
  // Builds give the same flags to C and assembly files, which use only some of
  // them, so clang is told not to warn. Flags for the link alone are printed
  // without that, so that gcc takes them too.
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

/// Runs the clang command \p Given, after translating any of nvcc's options in
/// it. CMake's toolchain file makes this the launcher of each compile, since a
/// project's flags may be meant for nvcc.
int launch(const Arguments &Given) {
  NvccLine Line(Given, Grammar::Clang);
  if (Line.needsSteps())
    exitWithError("this command needs nvcc's own steps; use gputaint-nvcc "
                  "as CMAKE_CUDA_COMPILER in place of the toolchain file");
  return runAndWait(translateForClang(Line, /*ForDriver=*/false));
}

/// Runs \p Command with the arguments \p Rest, and returns the exit status.
int runCommand(const std::string &Command, const Arguments &Rest) {
  if (Command == "run")
    run::start(Rest);
  if (Command == "verify")
    return verify::run(Rest) ? 0 : 1;
  if (Command == "compile")
    return compile::run(Rest);
  if (Command == "doctor")
    return doctor(Rest) ? 0 : 1;
  if (Command == "--as-launcher" && !Rest.empty())
    return launch(Rest);
  if (Command == "--as-fatbinary")
    return patch::runFatbinary(Rest, verify::findGaps);
  if (Command == "--as-ptxas")
    return patch::runPtxas(Rest);
  if (Command == "--as-lld")
    linkForEmulator(Rest);
  else if (Command == "--as-reader")
    printInputSummaries(Rest);
  else if (Command == "flags")
    printFlags(Rest);
  else if (Command == "--help")
    std::cout << usage();
  else if (Command == "--version")
    std::cout << "gputaint " GPUTAINT_VERSION "\n";
  else if (Command == "report")
    report::run(Rest);
  else
    exitWithError("expected a command\n" + usage());
  return 0;
}

} // namespace

int main(int Count, char **Values) {
  return runTool("gputaint", ErrorStatus, [&] {
    return runCommand(Count > 1 ? Values[1] : "",
                      {Values + std::min(Count, 2), Values + Count});
  });
}

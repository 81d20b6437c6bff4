//===- HipccMain.cpp - gputaint-hipcc -------------------------------------===//
//
// hipcc passes nearly all of its command line on to clang, and so does this
// compiler driver. It adds what hipcc adds: a few options and environment
// variables, the default of -O3, and the rule that C++ files are compiled as
// HIP.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <fstream>
#include <iostream>

using namespace gputaint;

namespace {

/// An option that only hipcc has, and clang's option for the same purpose. If
/// the name ends in `=`, the value is kept. If Clang is empty, the option is
/// dropped.
struct Renaming {
  std::string_view Hipcc, Clang;
};

constexpr Renaming Renamings[] = {
    {"--amdgpu-target=", ArchitectureFlag},
    {"--amdhsa-code-object-version=", CodeObjectFlag},
    {"--genco", "--cuda-device-only"},
    // These choose whether all device functions are inlined.
    {"--hipcc-func-supp", ""},
    {"--hipcc-no-func-supp", ""},
    // hipcc itself ignores these.
    {"-use-staticlib", ""},
    {"-use-sharedlib", ""},
};

Arguments renameOptions(const Arguments &Given) {
  std::vector<Role> Roles = rolesOf(Given);
  Arguments Words;
  for (size_t I = 0; I < Given.size(); ++I) {
    const std::string &Word = Given[I];
    const Renaming *Found =
        std::ranges::find_if(Renamings, [&](const Renaming &Each) {
          return Each.Hipcc.ends_with('=') ? Word.starts_with(Each.Hipcc)
                                           : Word == Each.Hipcc;
        });
    if (Roles[I] != Role::Option || Found == std::end(Renamings))
      Words.push_back(Word);
    else if (!Found->Clang.empty())
      Words.push_back(concat(Found->Clang, Word.substr(Found->Hipcc.size())));
  }
  return Words;
}

/// Chooses the language of a file as hipcc does; see LanguageChooser.
std::string languageOf(const std::string &Path, const std::string &Named) {
  std::string Extension = std::filesystem::path(Path).extension();
  if (roleOfFile(Path) == Role::LinkerInput)
    return "";
  if (!Named.empty())
    return Named;
  if (Extension == ".c")
    return "c";
  bool IsHip = environmentVariable("HIP_COMPILE_CXX_AS_HIP") != "0" &&
               isOneOf(Extension, {".cpp", ".cxx", ".cc", ".C", ".cu", ".cuh"});
  return IsHip ? "hip" : "";
}

/// Returns the flags for the architectures of a build that names none. hipcc
/// takes them from HCC_AMDGPU_TARGET, or else from the cards of this machine.
Arguments defaultArchitectures(const BuildOptions &Options) {
  if (std::string Named = environmentVariable("HCC_AMDGPU_TARGET");
      !Named.empty())
    return {ArchitectureFlag + Named};
  Arguments Flags;
  if (!Options.emulates())
    for (const std::string &Name : architecturesOfThisMachine(Vendor::Hip))
      Flags.push_back(ArchitectureFlag + Name);
  return Flags;
}

/// Returns the version of the toolkit's headers, such as "6.3.42134".
std::string hipVersion(const Toolkit &Kit) {
  std::ifstream Header(Kit.Root / "include/hip/hip_version.h");
  std::string Version;
  for (std::string Word, Number; Header >> Word;)
    if (Word == "#define" && Header >> Word &&
        isOneOf(Word, {"HIP_VERSION_MAJOR", "HIP_VERSION_MINOR",
                       "HIP_VERSION_PATCH"}) &&
        Header >> Number)
      Version += (Version.empty() ? "" : ".") + Number;
  if (Version.empty())
    exitWithError("cannot tell the version of the ROCm in '" +
                  Kit.Root.string() + "'");
  return Version;
}

/// Prints what \p Words asks about, and returns whether that is all to do.
bool answerQuestions(const Arguments &Words, const BuildOptions &Options) {
  auto Asks = [&](const char *Word) {
    return std::ranges::count(Words, Word) != 0;
  };
  if (Asks("--help"))
    std::cout << "gputaint-hipcc takes these, and the options of hipcc and "
                 "clang++:\n"
              << BuildOptions::help() << '\n';
  if (Asks("--version"))
    std::cout << "HIP version: " << hipVersion(Options.toolkit()) << '\n';
  if (Asks("--short-version"))
    std::cout << hipVersion(Options.toolkit()) << '\n';
  if (Asks("--cxxflags"))
    std::cout << "-O3 " << shellLine(Options.compileFlags()) << '\n';
  if (Asks("--ldflags"))
    std::cout << shellLine(Options.linkFlags()) << '\n';
  std::cout << std::flush;
  return Asks("--short-version") || Asks("--cxxflags") || Asks("--ldflags");
}

int run(const Arguments &Given) {
  if (std::string Platform = environmentVariable("HIP_PLATFORM");
      !isOneOf(Platform, {"", "amd", "hcc"}))
    exitWithError("HIP_PLATFORM is '" + Platform +
                  "', but only 'amd' is supported; for NVIDIA's cards, use "
                  "gputaint-nvcc");
  if (Given.empty())
    exitWithError("no input files; --help lists the options");

  // As in hipcc, the command line overrides the variables. --hip-link also
  // tells that the build is for HIP, whatever the inputs are.
  Arguments CommandLine = renameOptions(Given), Words{"-O3"};
  appendQuietly(Words, {"--hip-link"});
  if (hasSource(CommandLine) || hasRole(CommandLine, Role::OtherInput))
    append(Words, wordsOfVariable("HIPCC_COMPILE_FLAGS_APPEND"));
  if (links(CommandLine))
    append(Words, wordsOfVariable("HIPCC_LINK_FLAGS_APPEND"));
  append(Words, CommandLine);
  Words = withLanguages(renameOptions(Words), languageOf);

  BuildOptions Options = optionsOf(Words);
  if (answerQuestions(Words, Options))
    return 0;
  if (hasRole(Words, Role::DeviceSource)) {
    if (std::ranges::none_of(Words, namesArchitectures))
      append(Words, defaultArchitectures(Options));
    append(Words, runtimeCheckFlags(Options));
    // With -M, the compiles for the host and for each architecture would each
    // print a rule.
    if (std::ranges::count(Words, "-M") != 0)
      Words.emplace_back("--cuda-host-only");
  }
  fitArchitectures(Words);
  if (parseNumber(environmentVariable("HIPCC_VERBOSE")).value_or(0) & 1)
    std::cout << "hipcc-cmd: " << shellLine(clangCommand(Words)) << '\n'
              << std::flush;
  return runClang(Words);
}

} // namespace

int main(int Count, char **Values) {
  return runDriver("gputaint-hipcc", Count, Values, run);
}

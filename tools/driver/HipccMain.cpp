//===- HipccMain.cpp - gputaint-hipcc -------------------------------------===//
//
// hipcc passes nearly all of its command line on to clang. What it adds is a
// few options and variables, its defaults, and that C++ files are HIP.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <fstream>
#include <iostream>

using namespace gputaint;

namespace {

/// An option that only hipcc has. One that ends in `=` keeps its value, and an
/// empty replacement drops the option.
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

std::string variable(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? Text : "";
}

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

std::string languageOf(const std::string &Path, const std::string &Named) {
  std::string Extension = std::filesystem::path(Path).extension();
  if (roleOfFile(Path) == Role::Binary)
    return "";
  if (!Named.empty())
    return Named;
  if (Extension == ".c")
    return "c";
  bool IsHip = variable("HIP_COMPILE_CXX_AS_HIP") != "0" &&
               isOneOf(Extension, {".cpp", ".cxx", ".cc", ".C", ".cu", ".cuh"});
  return IsHip ? "hip" : "";
}

/// Without an option, hipcc builds for what a variable names, and otherwise for
/// the cards of this machine.
Arguments defaultArchitectures(const BuildOptions &Options) {
  if (std::string Named = variable("HCC_AMDGPU_TARGET"); !Named.empty())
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
    throw UsageError("cannot tell the version of the ROCm in '" +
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
  if (std::string Platform = variable("HIP_PLATFORM");
      !isOneOf(Platform, {"", "amd", "hcc"}))
    throw UsageError("HIP_PLATFORM is '" + Platform +
                     "', but only 'amd' is supported; for NVIDIA's cards, use "
                     "gputaint-nvcc");
  if (Given.empty())
    throw UsageError("no input files; --help lists the options");

  // As in hipcc, the command line overrides the variables. --hip-link also
  // tells that the build is for HIP, whatever the inputs are.
  Arguments Own = renameOptions(Given), Words{"-O3"};
  appendQuietly(Words, {"--hip-link"});
  if (hasSource(Own) || hasRole(Own, Role::OtherInput))
    append(Words, wordsOfVariable("HIPCC_COMPILE_FLAGS_APPEND"));
  if (links(Own))
    append(Words, wordsOfVariable("HIPCC_LINK_FLAGS_APPEND"));
  append(Words, Own);
  Words = withLanguages(renameOptions(Words), languageOf);

  BuildOptions Options = optionsOf(Words);
  if (answerQuestions(Words, Options))
    return 0;
  if (hasRole(Words, Role::DeviceSource)) {
    if (std::ranges::none_of(Words, namesArchitectures))
      append(Words, defaultArchitectures(Options));
    append(Words, runtimeCheckFlags(Options));
    // Each pass would print its own rule.
    if (std::ranges::count(Words, "-M") != 0)
      Words.emplace_back("--cuda-host-only");
  }
  fitArchitectures(Words);
  if (parseNumber(variable("HIPCC_VERBOSE")).value_or(0) & 1)
    std::cout << "hipcc-cmd: " << shellLine(clangCommand(Words)) << '\n'
              << std::flush;
  return runClang(Words);
}

} // namespace

int main(int Count, char **Values) {
  return runDriver("gputaint-hipcc", Count, Values, run);
}

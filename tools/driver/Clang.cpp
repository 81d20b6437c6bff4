//===- Clang.cpp - Runs clang with gputaint set up ------------------------===//

#include "tools/driver/Clang.h"

#include "common/Process.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <cstring>
#include <iostream>

namespace fs = std::filesystem;

namespace gputaint {
namespace {

/// Moves gputaint's own options from \p Given into \p Options, and returns the
/// words that are left for clang.
Arguments takeOptions(const Arguments &Given, BuildOptions &Options) {
  std::vector<Role> Roles = rolesOf(Given);
  Arguments Words;
  for (size_t I = 0; I < Given.size(); ++I) {
    if (Roles[I] == Role::Option && Options.take(Given[I]))
      continue;
    Options.observe(Given[I], Words.empty() ? "" : Words.back());
    Words.push_back(Given[I]);
  }
  return Words;
}

/// The driver links the runtime, and then the vendor's library or the emulator,
/// in that order. A static libcudart would bypass the runtime.
bool isVendorRuntime(const std::string &Word) {
  std::string File = fs::path(Word).filename();
  return isOneOf(Word, {"-lcudart", "-lcudart_static", "-lamdhip64"}) ||
         File == "libcudart_static.a" || File.starts_with("libcudart.so") ||
         File.starts_with("libamdhip64.so");
}

/// The emulator has the driver API too.
bool isInEmulator(const std::string &Word) {
  return Word == "-lcuda" ||
         fs::path(Word).filename().string().starts_with("libcuda.so");
}

/// Clang takes a `.cu` file for CUDA even in a HIP build, and an object for
/// source after `-x hip`, as when that is part of a Makefile's `CC`.
Arguments withRightLanguages(const Arguments &Words, Vendor Which) {
  return withLanguages(Words, [&](const std::string &Path,
                                  const std::string &Named) {
    if (roleOfFile(Path) == Role::Binary)
      return std::string();
    bool IsHip = Named.empty() && Which == Vendor::Hip && Path.ends_with(".cu");
    return IsHip ? "hip" : Named;
  });
}

/// Beside a CUDA file, clang would give a C++ file its CUDA wrappers of the
/// standard headers. So each is compiled first, by itself.
std::optional<int> buildApart(Arguments Given) {
  std::vector<Role> Roles = rolesOf(Given);
  Arguments Options;
  std::vector<size_t> Sources;
  bool HasCuda = false, Links = links(Given);
  for (size_t I = 0; I < Given.size(); ++I) {
    HasCuda |= Roles[I] == Role::DeviceSource && Given[I].ends_with(".cu");
    if (Roles[I] == Role::Option && Given[I].starts_with("-x"))
      return std::nullopt;
    if (Roles[I] == Role::HostSource)
      Sources.push_back(I);
    else if (Roles[I] == Role::Option || Roles[I] == Role::Value)
      Options.push_back(Given[I]);
  }
  if (!HasCuda || Sources.empty())
    return std::nullopt;

  // With these and -fopenmp, clang would offload the C++ files too.
  if (optionsOf(Given).vendor() == Vendor::Cuda)
    std::erase_if(Options, namesArchitectures);
  TemporaryFolder Folder;
  int Status = 0;
  for (size_t Index : Sources) {
    Arguments Alone = Options;
    append(Alone, {"-Qunused-arguments", Given[Index]});
    Given[Index] =
        Links ? Folder.Path + "/" + std::to_string(Index) + ".o" : "";
    if (Links)
      append(Alone, {"-c", "-o", Given[Index]});
    Status = Status ? Status : runAndWait(clangCommand(Alone));
  }
  std::erase(Given, "");
  return Status ? Status : runAndWait(clangCommand(Given));
}

} // namespace

BuildOptions optionsOf(const Arguments &Words) {
  BuildOptions Options;
  for (const std::string &Word : takeOptions(Words, Options))
    if (Word == "-gputaint-emulate")
      Options.take("--emulate");
    else if (Word.starts_with("-gputaint-mode="))
      Options.take("-" + Word);
  return Options;
}

Arguments clangCommand(const Arguments &Given, DeviceLink When) {
  BuildOptions Options;
  Arguments Words = takeOptions(Given, Options), Command{findClang()};
  std::erase_if(Words, isVendorRuntime);
  bool HasInput = std::ranges::any_of(Words, [](const std::string &Word) {
    return Word == "-" || !Word.starts_with('-');
  });
  if (!HasInput) {
    append(Command, Words);
    return Command;
  }

  bool Links = links(Words);
  if (Links)
    LinkInputs(Words).fit(Words, Options, When);
  if (Options.emulates())
    std::erase_if(Words, isInEmulator);
  // For the patch step, which runs the toolkit's own tools.
  const VendorNames &Names = namesOf(Options.vendor());
  setenv(Names.PathVariable, Options.toolkit().Root.c_str(), 1);

  Arguments Added = Options.compileFlags();
  if (std::ranges::count(Words, "-frecord-command-line") == 0)
    append(Added, Options.record());
  // Anywhere else, an architecture would turn -fopenmp into offloading.
  bool NeedsArchitecture =
      hasRole(Words, Role::DeviceSource) ||
      (Options.vendor() == Vendor::Hip && Options.compilesRelocatable());
  if (NeedsArchitecture && std::ranges::none_of(Words, namesArchitectures))
    Added.push_back(std::string(ArchitectureFlag) + Names.DefaultArchitecture);
  if (Links)
    append(Added, Options.linkFlags());
  appendQuietly(Command, Added);
  append(Command, withRightLanguages(Words, Options.vendor()));
  return Command;
}

int runClang(const Arguments &Given) {
  if (std::optional<int> Status = buildApart(Given))
    return *Status;
  Arguments Command = clangCommand(Given);
  replaceProcess(Command);
  throw UsageError("cannot run " + Command.front() + ": " +
                   std::strerror(errno));
}

int runDriver(const char *Name, int Count, char **Values,
              const std::function<int(const Arguments &)> &Run) try {
  return Run(expandResponseFiles({Values + 1, Values + Count}));
} catch (const std::exception &Error) {
  std::cerr << Name << ": error: " << Error.what() << '\n';
  return 1;
}

} // namespace gputaint

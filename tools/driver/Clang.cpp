//===- Clang.cpp - Runs clang with gputaint set up ------------------------===//

#include "tools/driver/Clang.h"

#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/common/Process.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <cstring>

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

/// Whether \p Word links the vendor's runtime. Such words are dropped, since
/// gputaint's runtime must come first, and a static libcudart would bypass it.
/// BuildOptions::linkFlags() adds both libraries in the right order.
bool isVendorRuntime(const std::string &Word) {
  std::string File = fs::path(Word).filename();
  return isOneOf(Word, {"-lcudart", "-lcudart_static", "-lamdhip64"}) ||
         File == "libcudart_static.a" || File.starts_with("libcudart.so") ||
         File.starts_with("libamdhip64.so");
}

/// Whether \p Word links CUDA's driver API, which the emulator provides itself.
bool isInEmulator(const std::string &Word) {
  return Word == "-lcuda" ||
         fs::path(Word).filename().string().starts_with("libcuda.so");
}

/// Inserts `-x` where clang would guess wrongly. It takes a `.cu` file for CUDA
/// even in a HIP build. After `-x hip`, which may be part of a Makefile's `CC`,
/// it takes even an object for source.
Arguments withRightLanguages(const Arguments &Words, Vendor Which) {
  return withLanguages(Words, [&](const std::string &Path,
                                  const std::string &Named) {
    if (roleOfFile(Path) == Role::LinkerInput)
      return std::string();
    bool IsHip = Named.empty() && Which == Vendor::Hip && Path.ends_with(".cu");
    return IsHip ? "hip" : Named;
  });
}

/// If \p Given has both CUDA and host sources, compiles each host source by
/// itself, runs the rest of the command, and returns the exit status. Otherwise
/// it does nothing and returns std::nullopt.
///
/// In a command that has a CUDA file, clang 22 gives even the C++ files its
/// CUDA wrappers of the standard headers. This can go once it keeps those to
/// the CUDA files.
std::optional<int> compileHostSourcesApart(Arguments Given) {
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

  // Given an architecture and -fopenmp, clang would compile the host sources
  // for the device too.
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
  Arguments Words = takeOptions(Given, Options),
            Command{ExitOnErr(findClang())};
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
    LinkInputs(Words).adjustLink(Words, Options, When);
  if (Options.emulates())
    std::erase_if(Words, isInEmulator);
  // The hooks read this variable to find the real ptxas and fatbinary.
  const VendorNames &Names = namesOf(Options.vendor());
  setenv(Names.PathVariable, Options.toolkit().Root.c_str(), 1);

  Arguments Added = Options.compileFlags();
  if (std::ranges::count(Words, "-frecord-command-line") == 0)
    append(Added, Options.record());
  // A default architecture is added only where there is device code. In any
  // other command, it would make -fopenmp mean offloading.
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
  if (std::optional<int> Status = compileHostSourcesApart(Given))
    return *Status;
  Arguments Command = clangCommand(Given);
  replaceProcess(Command);
  exitWithError("cannot run " + Command.front() + ": " + std::strerror(errno));
}

int runDriver(const char *Name, int Count, char **Values,
              llvm::function_ref<int(const Arguments &)> Run) {
  return runTool(Name, 1, [&] {
    return Run(expandResponseFiles({Values + 1, Values + Count}));
  });
}

} // namespace gputaint

//===- Link.cpp - Fits a link to what its inputs hold ---------------------===//

#include "tools/driver/Link.h"

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/Process.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <iomanip>
#include <set>

namespace fs = std::filesystem;

namespace gputaint {
namespace {

bool contains(const Arguments &List, std::string_view Wanted) {
  return std::ranges::find(List, Wanted) != List.end();
}

bool isFile(const fs::path &Path) {
  std::error_code Ignored;
  return fs::is_regular_file(Path, Ignored);
}

/// Returns the words that name files, folders and libraries for the linker,
/// with each value joined to its option.
Arguments linkerWords(const Arguments &Words) {
  std::vector<Role> Roles = rolesOf(Words);
  Arguments Result;
  auto Add = [&](std::string_view Word) {
    if (!Result.empty() && isOneOf(Result.back(), {"-l", "-L"}))
      Result.back() += Word;
    else
      Result.emplace_back(Word);
  };
  for (size_t I = 0; I < Words.size(); ++I) {
    std::string_view Word = Words[I];
    if (Roles[I] == Role::Option && Word.starts_with("-Wl,"))
      std::ranges::for_each(split(Word.substr(4), ','), Add);
    else if (Roles[I] == Role::LinkerInput || Roles[I] == Role::OtherInput ||
             (Roles[I] == Role::Option &&
              (Word.starts_with("-l") || Word.starts_with("-L"))) ||
             (Roles[I] == Role::Value &&
              isOneOf(Words[I - 1], {"-l", "-L", "-Xlinker"})))
      Add(Word);
  }
  return Result;
}

/// Returns the file that the linker would take for `-lName`, if it is in one of
/// \p Folders.
std::optional<std::string> findLibrary(const std::string &Name,
                                       const Arguments &Folders,
                                       bool OnlyStatic) {
  Arguments Files{"lib" + Name + ".a"};
  if (Name.starts_with(':'))
    Files = {Name.substr(1)};
  else if (!OnlyStatic)
    Files.insert(Files.begin(), "lib" + Name + ".so");
  for (const fs::path Folder : Folders)
    for (const std::string &File : Files)
      if (isFile(Folder / File))
        return Folder / File;
  return std::nullopt;
}

/// Returns each file that the link \p Words reads, as far as it can be found.
Arguments filesOfLink(const Arguments &Words) {
  Arguments ForLinker = linkerWords(Words), Folders, Files;
  for (const std::string &Word : ForLinker)
    if (Word.starts_with("-L"))
      Folders.push_back(Word.substr(2));
  if (const char *More = std::getenv("LIBRARY_PATH"))
    for (std::string_view Folder : split(More, ':'))
      Folders.emplace_back(Folder);
  append(Folders, {"/usr/local/lib", "/usr/lib"});

  bool OnlyStatic = false;
  for (const std::string &Word : ForLinker) {
    std::optional<std::string> File;
    if (isOneOf(Word, {"-Bstatic", "-Bdynamic"}))
      OnlyStatic = Word == "-Bstatic";
    else if (Word.starts_with("-l"))
      File = findLibrary(Word.substr(2), Folders, OnlyStatic);
    else if (!Word.starts_with('-') && isFile(Word))
      File = Word;
    if (File && !contains(Files, *File))
      Files.push_back(*File);
  }
  return Files;
}

/// Runs `gputaint --as-reader` on \p Paths, and parses what
/// printInputSummaries() prints there.
std::vector<InputSummary> readSummaries(const Arguments &Paths) {
  std::vector<InputSummary> Inputs;
  if (Paths.empty())
    return Inputs;
  Arguments Command{installPrefix() / "bin/gputaint", "--as-reader"};
  append(Command, Paths);
  std::string Output = outputOf(Command).value_or("");
  if (!Output.ends_with("end \n"))
    exitWithError(Command.front() + " failed to read the link's inputs");
  std::istringstream Lines(Output);
  for (std::string Key, Value; std::getline(Lines, Key, ' ') &&
                               std::getline(Lines, Value) && Key != "end";) {
    InputSummary &Last = Key == "path" ? Inputs.emplace_back() : Inputs.back();
    for (auto [Name, Text] : {std::pair("path", &Last.Path),
                              {"member", &Last.Member},
                              {"language", &Last.Language}})
      if (Key == Name)
        *Text = Value;
    for (auto [Name, List] : {std::pair("architecture", &Last.Architectures),
                              {"recorded", &Last.Recorded},
                              {"needs", &Last.Needs},
                              {"defines", &Last.Defines}})
      if (Key == Name && !contains(*List, Value))
        List->push_back(Value);
    Last.IsShared |= Key == "shared";
    Last.IsForNewDriver |= Key == "new-driver";
    Last.HasPlugin |= Key == "plugin";
    Last.NeedsLibomp |= Key == "libomp";
  }
  return Inputs;
}

bool isRelocatable(const InputSummary &Each) {
  return !Each.Architectures.empty();
}
bool isDeviceLink(const InputSummary &Each) { return !Each.Defines.empty(); }

std::string describe(const InputSummary &Each) {
  return concat(Each.Path, Each.Member.empty() ? "" : "(" + Each.Member + ")",
                " has code for ", joined(Each.Architectures));
}

/// Whether \p Each has relocatable code for \p Architecture. Features do not
/// count, since code for gfx90a links with code for gfx90a:xnack-.
bool hasCodeFor(const InputSummary &Each, std::string_view Architecture) {
  return std::ranges::any_of(Each.Architectures, [&](std::string_view Present) {
    return withoutFeatures(Present) == withoutFeatures(Architecture);
  });
}

/// Makes the link use LLVM's OpenMP runtime in place of gcc's. Clang's objects
/// need it, and it also serves gcc's objects. With both runtimes in a program,
/// a thread would ask the wrong one for its number.
void useLibomp(Arguments &Words) {
  std::erase_if(Words, [](const std::string &Word) {
    return Word == "-lgomp" || Word == "-fopenmp=libgomp" ||
           fs::path(Word).filename().string().starts_with("libgomp.so");
  });
  if (!hasSource(Words))
    Words.emplace_back("-fopenmp=libomp");
}

std::string linkChecks() {
  return installPrefix() / "include/gputaint/link_checks.h";
}

} // namespace

Arguments deviceLinkFlags(const Arguments &Identity) {
  size_t Hash = std::hash<std::string>()(fs::current_path().string() +
                                         shellLine(Identity));
  return {concat("-DGPUTAINT_DEVICE_LINK=", DeviceLinkPrefix, std::hex,
                 std::setfill('0'), std::setw(DeviceLinkDigits), Hash),
          "-include", linkChecks()};
}

Arguments runtimeCheckFlags(const BuildOptions &Options) {
  if (Options.tracks() || !Options.erases())
    return {};
  return {"-DGPUTAINT_EXPECTS_RUNTIME", "-include", linkChecks()};
}

LinkInputs::LinkInputs(const Arguments &Words)
    : Inputs(readSummaries(filesOfLink(Words))) {}

bool LinkInputs::hasRelocatableCode() const {
  return std::ranges::any_of(Inputs, isRelocatable);
}

Arguments LinkInputs::sharedOptions() const {
  std::optional<Arguments> Shared;
  for (const InputSummary &Each : Inputs) {
    if (Each.IsShared || isDeviceLink(Each) ||
        (!Each.HasPlugin && Each.Recorded.empty()))
      continue;
    if (!Shared)
      Shared = Each.Recorded;
    std::erase_if(*Shared, [&](const std::string &Option) {
      return !contains(Each.Recorded, Option);
    });
  }
  return Shared.value_or(Arguments());
}

/// Whether exactly one input is a device link, and it includes all the
/// relocatable code. A program can have only one, since each registers every
/// kernel.
bool LinkInputs::isDeviceLinked() const {
  if (std::ranges::count_if(Inputs, isDeviceLink) != 1)
    return false;
  const InputSummary &Link = *std::ranges::find_if(Inputs, isDeviceLink);
  return std::ranges::all_of(Inputs, [&](const InputSummary &Each) {
    return !isRelocatable(Each) ||
           (!Each.Needs.empty() &&
            std::ranges::all_of(Each.Needs, [&](const std::string &Symbol) {
              return contains(Link.Defines, Symbol);
            }));
  });
}

/// Returns the architectures for which every relocatable input has code. Clang
/// links each architecture by itself, so on any other the program would lack
/// the kernels of some object. \p Named are the ones that the command line asks
/// for, if any.
Arguments LinkInputs::commonArchitectures(const Arguments &Named) const {
  Arguments Common = Named, All = Named;
  std::string Explanation =
      Named.empty() ? "" : "the command line asks for " + joined(Named);
  for (const InputSummary &Each : Inputs) {
    if (!isRelocatable(Each))
      continue;
    size_t Before = Common.size();
    if (All.empty())
      Common = Each.Architectures;
    std::erase_if(Common, [&](const std::string &Name) {
      return !hasCodeFor(Each, Name);
    });
    append(All, Each.Architectures);
    if (Common.size() != Before)
      Explanation += (Explanation.empty() ? "" : ", and ") + describe(Each);
    if (Common.empty())
      exitWithError("the relocatable device code has no architecture in "
                    "common: " +
                    Explanation);
    if (Common.size() < Before)
      say("warning: the device code is whole only for " + joined(Common) +
          ": " + Explanation);
  }
  return Common;
}

/// Makes the command \p Words do the device link of all the inputs.
void LinkInputs::linkDeviceCode(Arguments &Words, BuildOptions &Options) const {
  bool IsHip = Options.vendor() == Vendor::Hip;
  // For CUDA, the named architectures apply to the sources alone.
  bool HasSources = hasRole(Words, Role::DeviceSource);
  bool UsesNamed = IsHip || (HasSources && Options.compilesRelocatable());
  Arguments Named = UsesNamed ? architecturesIn(Words) : Arguments();
  if (contains(Named, "native"))
    Named.clear();
  Arguments Common = commonArchitectures(Named);
  if (UsesNamed && architecturesIn(Words).empty())
    for (const std::string &Name : Common)
      Words.push_back(ArchitectureFlag + Name);

  Options.linkDeviceCode();
  if (IsHip)
    Words.emplace_back("-fgpu-rdc");
  if (IsHip && std::ranges::any_of(Inputs, &InputSummary::IsForNewDriver))
    Words.emplace_back("--offload-new-driver");

  // This link replaces any earlier ones. Its symbols come first, so that the
  // linker does not take an earlier one from an archive.
  std::set<std::string> Symbols;
  for (const InputSummary &Each : Inputs) {
    Symbols.insert(Each.Needs.begin(), Each.Needs.end());
    if (isDeviceLink(Each) && Each.Member.empty())
      std::erase(Words, Each.Path);
  }
  for (const std::string &Symbol : Symbols)
    Words.insert(Words.begin(), "-Wl,--defsym=" + Symbol + "=0");
}

void LinkInputs::adjustLink(Arguments &Words, BuildOptions &Options,
                            DeviceLink When) const {
  // A library's vendor counts only if no object has one.
  for (bool Shared : {false, true})
    for (const InputSummary &Each : Inputs)
      if (Each.IsShared == Shared && !Each.Language.empty())
        Options.observeObject(Each.Language == "HIP" ? Vendor::Hip
                                                     : Vendor::Cuda);
  // Kernels that were compiled for the emulator can run nowhere else.
  for (const InputSummary &Each : Inputs)
    if (contains(Each.Recorded, "--emulate") && !Each.Language.empty())
      Options.take("--emulate");
  if (std::ranges::any_of(Inputs, &InputSummary::NeedsLibomp))
    useLibomp(Words);

  bool AddsCode =
      hasRole(Words, Role::DeviceSource) && Options.compilesRelocatable();
  if (When == DeviceLink::Never ||
      (When == DeviceLink::IfNeeded && !AddsCode && isDeviceLinked()))
    Options.skipDeviceLink();
  else if (hasRelocatableCode())
    linkDeviceCode(Words, Options);
}

} // namespace gputaint

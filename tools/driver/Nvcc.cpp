//===- Nvcc.cpp - Builds what nvcc would ----------------------------------===//

#include "tools/driver/Nvcc.h"

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/common/Process.h"
#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/NvccQuestions.h"
#include "tools/driver/NvccSources.h"
#include "tools/driver/NvccTranslation.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <iostream>

namespace fs = std::filesystem;

namespace gputaint {
namespace {

/// The phase at which a build stops. Up to Object, each source has an output of
/// its own. From there on, the whole build has one.
enum class Phase : uint8_t {
  Dependencies,
  Preprocessed,
  Ptx,
  Cubin,
  FatBinary,
  Object,
  DeviceLink,
  Archive,
  JoinedObject,
  Program,
};

/// An option of nvcc's that chooses the final phase, by its long name.
struct PhaseRow {
  std::string_view Option;
  Phase Stop;
  /// Without `-o`, the extension of each source's output, or the name of the
  /// one output. Empty stands for the standard output.
  std::string_view Output;
};

/// If a command line names several, the first row is used.
constexpr PhaseRow Phases[] = {
    {"generate-dependencies", Phase::Dependencies, ""},
    {"generate-nonsystem-dependencies", Phase::Dependencies, ""},
    {"preprocess", Phase::Preprocessed, ""},
    {"ptx", Phase::Ptx, ".ptx"},
    {"cubin", Phase::Cubin, ".cubin"},
    {"fatbin", Phase::FatBinary, ".fatbin"},
    {"compile", Phase::Object, ".o"},
    {"device-c", Phase::Object, ".o"},
    {"device-w", Phase::Object, ".o"},
    {"device-link", Phase::DeviceLink, "a_dlink.o"},
    {"lib", Phase::Archive, "a.a"},
    {"relocatable-link", Phase::JoinedObject, "a.out"},
    {"", Phase::Program, "a.out"},
};

struct Source {
  std::string Path;
  Scope Language;
};

/// The steps of one nvcc command line. If a step fails, the process ends with
/// that step's exit status.
class Build {
public:
  explicit Build(const Arguments &Given);
  void run();

private:
  std::optional<Source> asSource(const std::string &Path) const;
  DeviceOutput deviceOutput() const;
  fs::path inOutputFolder(const fs::path &Name) const;
  fs::path outputOf(const Source &Each) const;
  fs::path finalOutput() const;
  fs::path temporaryObject(const Source &Each);

  void execute(const Arguments &Command) const;
  void checkDeviceOutput() const;
  Arguments dependencyFlags(const Source &Each) const;
  void compile(const Source &Each, const fs::path &Output,
               const Arguments &Flags);
  void compileObject(const Source &Each, const fs::path &Output);
  void compileWithoutLink(const Source &Each);
  Arguments linkWords();
  void link();
  void linkDeviceCode();
  void archive();

  NvccLine Line;
  BuildOptions Options;
  PhaseRow FinalPhase;
  bool IsDryRun, IsVerbose;
  Arguments Inputs;
  std::vector<Source> Sources;
  /// The flags that all the sources share. This is null if there are no
  /// sources.
  std::unique_ptr<SourceFlags> CommonFlags;
  std::optional<TemporaryFolder> Folder;
  unsigned TemporaryCount = 0;
};

Build::Build(const Arguments &Given)
    : Line(Given, Grammar::Nvcc),
      FinalPhase(*std::ranges::find_if(Phases,
                                       [&](const PhaseRow &Row) {
                                         return Row.Option.empty() ||
                                                Line.has(Row.Option);
                                       })),
      IsDryRun(Line.has("dryrun") || Line.has("###")),
      IsVerbose(IsDryRun || Line.has("verbose")),
      Inputs(wordsFor(Line, AsGiven)) {
  Options = optionsOf(wordsFor(Line, ForLink));
  Options.observe("-xcuda", "");
  for (const std::string &Path : Inputs)
    if (std::optional<Source> Found = asSource(Path))
      Sources.push_back(*Found);
}

/// Returns std::nullopt if the file at \p Path is for the linker.
std::optional<Source> Build::asSource(const std::string &Path) const {
  Role Kind = roleOfFile(Path);
  std::string Named = Line.value("x"), Extension = fs::path(Path).extension();
  if (Kind == Role::LinkerInput)
    return std::nullopt;
  if (!Named.empty())
    return Source{Path, Named == "c"     ? ForC
                        : Named == "c++" ? ForCxx
                                         : ForCuda};
  if (isOneOf(Extension, {".ptx", ".cubin", ".fatbin", ".gpu", ".ltoir"}))
    exitWithError("'" + Path +
                  "' is compiled device code, which cannot be tracked or "
                  "erased; give its CUDA source");
  if (Kind == Role::OtherInput)
    return std::nullopt;
  if (Kind == Role::DeviceSource)
    return Source{Path, ForCuda};
  return Source{Path,
                isOneOf(Extension, {".c", ".i", ".s", ".S"}) ? ForC : ForCxx};
}

DeviceOutput Build::deviceOutput() const {
  if (FinalPhase.Stop <= Phase::Preprocessed ||
      std::ranges::count(Sources, ForCuda, &Source::Language) == 0)
    return DeviceOutput::None;
  if (FinalPhase.Stop <= Phase::Cubin)
    return DeviceOutput::OneArchitecture;
  return isRelocatable(Line) ? DeviceOutput::Relocatable
                             : DeviceOutput::FatBinary;
}

fs::path Build::inOutputFolder(const fs::path &Name) const {
  return Line.value("output-directory") / Name;
}

fs::path Build::outputOf(const Source &Each) const {
  if (Line.has("output-file") || FinalPhase.Output.empty())
    return Line.value("output-file");
  return inOutputFolder(
      fs::path(Each.Path).filename().replace_extension(FinalPhase.Output));
}

fs::path Build::finalOutput() const {
  return Line.has("output-file") ? fs::path(Line.value("output-file"))
                                 : inOutputFolder(FinalPhase.Output);
}

/// Returns a new path for the object of \p Each. The file is named after its
/// source, since a member of an archive keeps that name.
fs::path Build::temporaryObject(const Source &Each) {
  if (!Folder)
    Folder.emplace();
  fs::path Subfolder =
      fs::path(Folder->Path) / std::to_string(TemporaryCount++);
  fs::create_directory(Subfolder);
  return Subfolder / fs::path(Each.Path).filename().replace_extension(".o");
}

void Build::execute(const Arguments &Command) const {

  if (IsVerbose)
    std::cerr << "#$ " << shellLine(Command) << '\n';
  int Status = IsDryRun ? 0 : runAndWait(Command);
  if (Status == CannotStartStatus)
    exitWithError("cannot run " + Command.front());
  // The step has printed its own message.
  if (Status != 0)
    std::exit(Status);
}

/// Ends the process if `-ptx`, `-cubin` or `-fatbin` cannot be done as asked.
void Build::checkDeviceOutput() const {
  std::string Option = concat('-', FinalPhase.Option);
  for (const Source &Each : Sources)
    if (Each.Language != ForCuda)
      exitWithError(Option + " needs CUDA sources, and '" + Each.Path +
                    "' is not one");
  if (FinalPhase.Stop != Phase::FatBinary &&
      CommonFlags->architectures().size() > 1)
    exitWithError(Option + " takes one architecture, not " +
                  joined(CommonFlags->architectures()));
  if (FinalPhase.Stop == Phase::FatBinary && isRelocatable(Line))
    exitWithError("-fatbin cannot hold relocatable device code; use -dc");
  if (FinalPhase.Stop != Phase::Ptx || Options.emulates() || !Options.erases())
    return;
  std::string Gap = "the driver compiles PTX without the wipe of registers and "
                    "stack; use -cubin or -fatbin, or --gputaint-mode=track";
  if (Options.rejectsGaps())
    exitWithError("incomplete erasure: " + Gap +
                  " (--gputaint-incomplete=accept allows this)");
  if (!Line.has("disable-warnings"))
    say("warning: incomplete erasure: " + Gap);
}

/// Returns the flags that name the dependency file of \p Each and its rule as
/// nvcc does. Clang would name both after the temporary object.
Arguments Build::dependencyFlags(const Source &Each) const {
  bool IsWithCompile = Line.has("generate-dependencies-with-compile") ||
                       Line.has("generate-nonsystem-dependencies-with-compile");
  if (!IsWithCompile && FinalPhase.Stop != Phase::Dependencies)
    return {};
  fs::path Target =
      inOutputFolder(fs::path(Each.Path).filename().replace_extension(".o"));
  if (IsWithCompile &&
      (FinalPhase.Stop <= Phase::Object || Line.has("output-file")))
    Target = outputOf(Each);
  Arguments Flags;
  if (!Line.has("dependency-target-name"))
    append(Flags, {"-MQ", Target});
  if (IsWithCompile && !Line.has("dependency-output"))
    append(Flags, {"-MF", Target.replace_extension(".d")});
  return Flags;
}

void Build::compile(const Source &Each, const fs::path &Output,
                    const Arguments &Flags) {
  Arguments Words = CommonFlags->flagsFor(Each.Language);
  append(Words, Flags);
  append(Words, dependencyFlags(Each));
  if (!Output.empty())
    append(Words, {"-o", Output});
  // clang++ would take a C file for C++. It knows the other extensions.
  if (Each.Language == ForCuda)
    Words.emplace_back("-xcuda");
  else if (Line.has("x") || Each.Path.ends_with(".c"))
    Words.emplace_back(Each.Language == ForC ? "-xc" : "-xc++");
  Words.push_back(Each.Path);
  execute(clangCommand(Words));
}

void Build::compileObject(const Source &Each, const fs::path &Output) {
  Arguments Flags{"-c"};
  if (Each.Language == ForCuda && isRelocatable(Line))
    append(Flags, deviceLinkFlags({Each.Path, Line.value("output-file")}));
  if (!Line.has("keep") && !Line.has("save-temps"))
    return compile(Each, Output, Flags);
  // Clang keeps its files beside the object.
  fs::path Kept = Line.value("keep-dir") /
                  fs::path(Each.Path).filename().replace_extension(".kept.o");
  Flags.emplace_back("-save-temps=obj");
  compile(Each, Kept, Flags);
  execute({"mv", "--", Kept, Output});
}

/// Makes the output of one source, in a build that does not link.
void Build::compileWithoutLink(const Source &Each) {
  fs::path Output = outputOf(Each);
  if (FinalPhase.Stop == Phase::Object)
    return compileObject(Each, Output);
  if (FinalPhase.Stop == Phase::FatBinary) {
    // Clang makes a fat binary only as a section of an object, so it is copied
    // out of one.
    fs::path Object = temporaryObject(Each);
    compileObject(Each, Object);
    execute({"objcopy", "-O", "binary", "-j", ".nv_fatbin", Object, Output});
    if (std::error_code NotPlain;
        !IsDryRun && fs::file_size(Output, NotPlain) == 0 && fs::remove(Output))
      exitWithError("'" + Each.Path + "' has no kernel or device variable");
    return;
  }
  if (FinalPhase.Stop == Phase::Dependencies)
    return compile(Each, Output, {"--cuda-host-only"});
  Arguments Flags{FinalPhase.Stop == Phase::Preprocessed ? "-E"
                  : FinalPhase.Stop == Phase::Ptx        ? "-S"
                                                         : "-c"};
  if (Each.Language == ForCuda)
    append(Flags, {"--cuda-device-only", "--no-offload-arch=all",
                   ArchitectureFlag + CommonFlags->architectures().back()});
  compile(Each, Output, Flags);
}

/// Compiles the sources, and returns the link's options with their objects in
/// their places.
Arguments Build::linkWords() {
  Arguments Words = wordsFor(Line, ForLink | AsGiven);
  std::erase_if(Words, namesArchitectures);
  for (const Source &Each : Sources) {
    fs::path Object = temporaryObject(Each);
    compileObject(Each, Object);
    *std::ranges::find(Words, Each.Path) = Object;
  }
  // A link seldom repeats gputaint's options, so they are taken from the
  // objects. Any that the link does have come later, and override those.
  Arguments Result = LinkInputs(Words).sharedOptions();
  append(Result, {"-Qunused-arguments", "-Wno-unknown-warning-option",
                  "-Wno-ignored-optimization-argument"});
  append(Result, Words);
  return Result;
}

void Build::link() {
  // In nvcc, a library may come before the objects that need it.
  Arguments Words{"-Wl,--start-group"};
  append(Words, linkWords());
  BuildOptions LinkOptions = optionsOf(Words);
  // CMake passes back what printHostLink() has named, even if the objects ask
  // for the static runtime.
  for (const fs::path &Library : LinkOptions.sharedLibraries())
    std::erase(Words, Library.string());
  std::string Libraries = LinkOptions.toolkit().Libraries;
  append(Words,
         {"-Wl,--end-group", "-L" + Libraries, "-L" + Libraries + "/stubs",
          "-lrt", "-lpthread", "-ldl", "-o", finalOutput()});
  // For a library that the emulator lacks, such as cuRAND's.
  if (LinkOptions.emulates())
    Words.push_back("-Wl,-rpath," + Libraries);
  execute(clangCommand(Words, Line.has("no-device-link")
                                  ? DeviceLink::Never
                                  : DeviceLink::IfNeeded));
  if (IsVerbose)
    printHostLink(LinkOptions);
}

/// Does the device link alone, for `-dlink`. Clang does it only on its way to
/// the host's linker, so tools/shims/device-link stands in for that linker and
/// keeps the object that registers the device code. This can go if clang gets
/// an option that stops there.
void Build::linkDeviceCode() {
  Arguments Words = linkWords();
  if (!IsDryRun && !LinkInputs(Words).hasRelocatableCode()) {
    for (const std::string &Path : Inputs)
      if (!fs::exists(Path))
        exitWithError("there is no file '" + Path + "'");
    return execute({ExitOnErr(findClang()), "-c", "-xc", "/dev/null", "-o",
                    finalOutput()});
  }
  // Each device link defines this symbol with a value of its own. Linkers
  // reject two definitions that differ, so a program cannot have two device
  // links.
  size_t Identity = std::hash<std::string>()(fs::absolute(finalOutput()));
  append(Words,
         {concat("-Wl,--defsym=gputaint_allows_one_device_link_in_a_program=",
                 uint32_t(Identity)),
          "--ld-path=" +
              (installPrefix() / "libexec/gputaint/device-link").string(),
          "-o", finalOutput()});
  execute(clangCommand(Words, DeviceLink::Only));
}

/// Joins the objects into an archive for `-lib`, or into one object for `-r`.
void Build::archive() {
  Arguments Words = linkWords(), Command;
  if (FinalPhase.Stop == Phase::Archive) {
    Command = {Line.has("archiver-binary") ? Line.value("archiver-binary")
                                           : "ar",
               "qcs"};
    append(Command, Line.values("archive-options"));
    // `ar` would add to an existing archive, and keep its old members.
    if (!IsDryRun && fs::is_regular_file(finalOutput()))
      fs::remove(finalOutput());
  } else {
    Command = {ExitOnErr(findClang()), "-r", "-o"};
  }
  Command.push_back(finalOutput());
  std::vector<Role> Roles = rolesOf(Words);
  for (size_t I = 0; I < Words.size(); ++I)
    if (Roles[I] == Role::LinkerInput || Roles[I] == Role::OtherInput)
      Command.push_back(Words[I]);
  execute(Command);
}

void Build::run() {
  if (answerQuestion(Line, Options))
    return;
  if (!Sources.empty())
    CommonFlags = std::make_unique<SourceFlags>(Line, Options, deviceOutput());
  if (IsVerbose)
    printSettings(Options.toolkit(),
                  CommonFlags ? CommonFlags->architectures() : Arguments());
  bool IsPerSource = FinalPhase.Stop <= Phase::Object;
  if (IsPerSource ? Sources.empty() : Inputs.empty() && !Line.has("library"))
    exitWithError(concat("there is no ", IsPerSource ? "source" : "input",
                         " file; --help lists the options"));
  if (IsPerSource && Sources.size() > 1 &&
      (Line.has("output-file") || Line.has("dependency-output")))
    exitWithError("-o and -MF take one source, unless the build links");
  if (FinalPhase.Stop >= Phase::Ptx && FinalPhase.Stop <= Phase::FatBinary)
    checkDeviceOutput();

  if (IsPerSource) {
    for (const Source &Each : Sources)
      compileWithoutLink(Each);
  } else if (FinalPhase.Stop == Phase::DeviceLink) {
    linkDeviceCode();
  } else if (FinalPhase.Stop != Phase::Program) {
    archive();
  } else {
    // nvcc runs a program that is its only input as it is.
    bool IsBuilt = Line.has("run") && Sources.empty() && Inputs.size() == 1 &&
                   roleOfFile(Inputs.front()) == Role::OtherInput;
    if (!IsBuilt)
      link();
    Arguments Command{
        fs::absolute(IsBuilt ? fs::path(Inputs.front()) : finalOutput())};
    append(Command, Line.values("run-args"));
    if (Line.has("run"))
      execute(Command);
  }
}

} // namespace

int runNvcc(const Arguments &Given) {
  Build(Given).run();
  return 0;
}

} // namespace gputaint

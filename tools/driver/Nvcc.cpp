//===- Nvcc.cpp - Builds what nvcc would ----------------------------------===//

#include "tools/driver/Nvcc.h"

#include "common/Process.h"
#include "common/Text.h"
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

/// Where a build stops. Up to Object, each source has an output of its own.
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

/// A step has failed, and has said why.
struct StepFailure {
  int Status;
};

struct Source {
  std::string Path;
  Scope Language;
};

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
  void compileAlone(const Source &Each);
  Arguments linkWords();
  void link();
  void linkDeviceCode();
  void archive();

  NvccLine Line;
  BuildOptions Options;
  PhaseRow Last;
  bool IsDryRun, IsVerbose;
  Arguments Inputs;
  std::vector<Source> Sources;
  /// This is null if there are no sources.
  std::unique_ptr<SourceFlags> Shared;
  std::optional<TemporaryFolder> Folder;
  unsigned TemporaryCount = 0;
};

Build::Build(const Arguments &Given)
    : Line(Given, Grammar::Nvcc),
      Last(*std::ranges::find_if(Phases,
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

/// Returns nothing if the file is for the linker.
std::optional<Source> Build::asSource(const std::string &Path) const {
  Role Kind = roleOfFile(Path);
  std::string Named = Line.value("x"), Extension = fs::path(Path).extension();
  if (Kind == Role::Binary)
    return std::nullopt;
  if (!Named.empty())
    return Source{Path, Named == "c"     ? ForC
                        : Named == "c++" ? ForCxx
                                         : ForCuda};
  if (isOneOf(Extension, {".ptx", ".cubin", ".fatbin", ".gpu", ".ltoir"}))
    throw UsageError("'" + Path +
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
  if (Last.Stop <= Phase::Preprocessed ||
      std::ranges::count(Sources, ForCuda, &Source::Language) == 0)
    return DeviceOutput::None;
  if (Last.Stop <= Phase::Cubin)
    return DeviceOutput::OneImage;
  return isRelocatable(Line) ? DeviceOutput::Relocatable
                             : DeviceOutput::FatBinary;
}

fs::path Build::inOutputFolder(const fs::path &Name) const {
  return Line.value("output-directory") / Name;
}

fs::path Build::outputOf(const Source &Each) const {
  if (Line.has("output-file") || Last.Output.empty())
    return Line.value("output-file");
  return inOutputFolder(
      fs::path(Each.Path).filename().replace_extension(Last.Output));
}

fs::path Build::finalOutput() const {
  return Line.has("output-file") ? fs::path(Line.value("output-file"))
                                 : inOutputFolder(Last.Output);
}

/// An archive's members keep these names, so each is its source's.
fs::path Build::temporaryObject(const Source &Each) {
  if (!Folder)
    Folder.emplace();
  fs::path Own = fs::path(Folder->Path) / std::to_string(TemporaryCount++);
  fs::create_directory(Own);
  return Own / fs::path(Each.Path).filename().replace_extension(".o");
}

void Build::execute(const Arguments &Command) const {
  constexpr int CannotStart = 127;
  if (IsVerbose)
    std::cerr << "#$ " << shellLine(Command) << '\n';
  int Status = IsDryRun ? 0 : runAndWait(Command);
  if (Status == CannotStart)
    throw UsageError("cannot run " + Command.front());
  if (Status != 0)
    throw StepFailure{Status};
}

/// Refuses a `-ptx`, `-cubin` or `-fatbin` that cannot be served.
void Build::checkDeviceOutput() const {
  std::string Option = concat('-', Last.Option);
  for (const Source &Each : Sources)
    if (Each.Language != ForCuda)
      throw UsageError(Option + " needs CUDA sources, and '" + Each.Path +
                       "' is not one");
  if (Last.Stop != Phase::FatBinary && Shared->architectures().size() > 1)
    throw UsageError(Option + " takes one architecture, not " +
                     joined(Shared->architectures()));
  if (Last.Stop == Phase::FatBinary && isRelocatable(Line))
    throw UsageError("-fatbin cannot hold relocatable device code; use -dc");
  if (Last.Stop != Phase::Ptx || Options.emulates() || !Options.erases())
    return;
  std::string Gap = "the driver compiles PTX without the wipe of registers and "
                    "stack; use -cubin or -fatbin, or --gputaint-mode=track";
  if (Options.rejectsGaps())
    throw UsageError("incomplete erasure: " + Gap +
                     " (--gputaint-incomplete=accept allows this)");
  if (!Line.has("disable-warnings"))
    say("warning: incomplete erasure: " + Gap);
}

/// Clang would name a dependency file and its rule after a temporary object.
Arguments Build::dependencyFlags(const Source &Each) const {
  bool IsBeside = Line.has("generate-dependencies-with-compile") ||
                  Line.has("generate-nonsystem-dependencies-with-compile");
  if (!IsBeside && Last.Stop != Phase::Dependencies)
    return {};
  fs::path Target =
      inOutputFolder(fs::path(Each.Path).filename().replace_extension(".o"));
  if (IsBeside && (Last.Stop <= Phase::Object || Line.has("output-file")))
    Target = outputOf(Each);
  Arguments Flags;
  if (!Line.has("dependency-target-name"))
    append(Flags, {"-MQ", Target});
  if (IsBeside && !Line.has("dependency-output"))
    append(Flags, {"-MF", Target.replace_extension(".d")});
  return Flags;
}

void Build::compile(const Source &Each, const fs::path &Output,
                    const Arguments &Flags) {
  Arguments Words = Shared->flagsFor(Each.Language);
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
void Build::compileAlone(const Source &Each) {
  fs::path Output = outputOf(Each);
  if (Last.Stop == Phase::Object)
    return compileObject(Each, Output);
  if (Last.Stop == Phase::FatBinary) {
    // Clang makes a fat binary only for an object.
    fs::path Object = temporaryObject(Each);
    compileObject(Each, Object);
    execute({"objcopy", "-O", "binary", "-j", ".nv_fatbin", Object, Output});
    if (std::error_code NotPlain;
        !IsDryRun && fs::file_size(Output, NotPlain) == 0 && fs::remove(Output))
      throw UsageError("'" + Each.Path + "' has no kernel or device variable");
    return;
  }
  if (Last.Stop == Phase::Dependencies)
    return compile(Each, Output, {"--cuda-host-only"});
  Arguments Flags{Last.Stop == Phase::Preprocessed ? "-E"
                  : Last.Stop == Phase::Ptx        ? "-S"
                                                   : "-c"};
  if (Each.Language == ForCuda)
    append(Flags, {"--cuda-device-only", "--no-offload-arch=all",
                   ArchitectureFlag + Shared->architectures().back()});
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
  // A link seldom repeats gputaint's options. Any that it has come later, and
  // so override the objects'.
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
  BuildOptions OfLink = optionsOf(Words);
  // CMake passes back what printHostLink() has named, even if the objects ask
  // for the static runtime.
  for (const fs::path &Library : OfLink.sharedLibraries())
    std::erase(Words, Library.string());
  std::string Libraries = OfLink.toolkit().Libraries;
  append(Words,
         {"-Wl,--end-group", "-L" + Libraries, "-L" + Libraries + "/stubs",
          "-lrt", "-lpthread", "-ldl", "-o", finalOutput()});
  // For a library that the emulator lacks, such as cuRAND's.
  if (OfLink.emulates())
    Words.push_back("-Wl,-rpath," + Libraries);
  execute(clangCommand(Words, Line.has("no-device-link")
                                  ? DeviceLink::Never
                                  : DeviceLink::IfNeeded));
  if (IsVerbose)
    printHostLink(OfLink);
}

/// Clang links device code only on its way to the host's linker. A stand-in for
/// that linker keeps the object that registers the device code.
void Build::linkDeviceCode() {
  Arguments Words = linkWords();
  if (!IsDryRun && !LinkInputs(Words).hasRelocatableCode()) {
    for (const std::string &Path : Inputs)
      if (!fs::exists(Path))
        throw UsageError("there is no file '" + Path + "'");
    return execute(
        {findClang(), "-c", "-xc", "/dev/null", "-o", finalOutput()});
  }
  // Linkers take two definitions of a number for one if they are equal.
  size_t Identity = std::hash<std::string>()(fs::absolute(finalOutput()));
  append(Words,
         {concat("-Wl,--defsym=gputaint_allows_one_device_link_in_a_program=",
                 uint32_t(Identity)),
          "--ld-path=" +
              (installPrefix() / "libexec/gputaint/device-link").string(),
          "-o", finalOutput()});
  execute(clangCommand(Words, DeviceLink::Only));
}

void Build::archive() {
  Arguments Words = linkWords(), Command;
  if (Last.Stop == Phase::Archive) {
    Command = {Line.has("archiver-binary") ? Line.value("archiver-binary")
                                           : "ar",
               "qcs"};
    append(Command, Line.values("archive-options"));
    // An archive would keep its old members.
    if (!IsDryRun && fs::is_regular_file(finalOutput()))
      fs::remove(finalOutput());
  } else {
    Command = {findClang(), "-r", "-o"};
  }
  Command.push_back(finalOutput());
  std::vector<Role> Roles = rolesOf(Words);
  for (size_t I = 0; I < Words.size(); ++I)
    if (Roles[I] == Role::Binary || Roles[I] == Role::OtherInput)
      Command.push_back(Words[I]);
  execute(Command);
}

void Build::run() {
  if (answerQuestion(Line, Options))
    return;
  if (!Sources.empty())
    Shared = std::make_unique<SourceFlags>(Line, Options, deviceOutput());
  if (IsVerbose)
    printSettings(Options.toolkit(),
                  Shared ? Shared->architectures() : Arguments());
  bool IsAlone = Last.Stop <= Phase::Object;
  if (IsAlone ? Sources.empty() : Inputs.empty() && !Line.has("library"))
    throw UsageError(concat("there is no ", IsAlone ? "source" : "input",
                            " file; --help lists the options"));
  if (IsAlone && Sources.size() > 1 &&
      (Line.has("output-file") || Line.has("dependency-output")))
    throw UsageError("-o and -MF take one source, unless the build links");
  if (Last.Stop >= Phase::Ptx && Last.Stop <= Phase::FatBinary)
    checkDeviceOutput();

  if (IsAlone) {
    for (const Source &Each : Sources)
      compileAlone(Each);
  } else if (Last.Stop == Phase::DeviceLink) {
    linkDeviceCode();
  } else if (Last.Stop != Phase::Program) {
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
  try {
    Build(Given).run();
    return 0;
  } catch (const StepFailure &Failure) {
    return Failure.Status;
  }
}

} // namespace gputaint

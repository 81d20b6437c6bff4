//===- Flags.cpp - gputaint's options as clang's --------------------------===//

#include "tools/common/Flags.h"

#include "common/Architectures.h"
#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/OptionParser.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace gputaint {

namespace {

constexpr std::string_view Prefix = "--gputaint-";

/// A row of common/Options.def, which explains the kinds.
struct Option {
  enum KindTy : uint8_t { Choice, LinkChoice, Set, File } Kind;
  std::string_view Name, Values, Help;
};

constexpr Option Options[] = {
#define CHOICE_OPTION(Id, ...) {Option::Choice, __VA_ARGS__},
#define LINK_OPTION(Id, ...) {Option::LinkChoice, __VA_ARGS__},
#define SET_OPTION(Id, ...) {Option::Set, __VA_ARGS__},
#define FILE_OPTION(Id, ...) {Option::File, __VA_ARGS__},
#include "common/Options.def"
};

bool isValidValue(const Option &O, llvm::StringRef Value) {
  auto IsListed = [&](llvm::StringRef Item) {
    return llvm::is_contained(
        llvm::split(O.Values, O.Kind == Option::Set ? ',' : '|'), Item);
  };
  if (O.Kind == Option::File)
    return !Value.empty();
  if (O.Kind != Option::Set)
    return IsListed(Value);
  llvm::SmallVector<llvm::StringRef> Items;
  Value.split(Items, ',');
  return llvm::all_of(Items, IsListed);
}

/// Returns the folder that has the hooks, or with \p Emulate the emulator's
/// stand-ins. It is laid out like a toolkit, so that clang can be pointed at
/// it.
std::filesystem::path hookFolder(bool Emulate) {
  return installPrefix() / "libexec/gputaint" / (Emulate ? "emulate" : "patch");
}

/// Has clang search \p Folder for headers, unless that is /usr/include, as it
/// is for the Debian package. Naming that folder would move it before the C++
/// library's, whose `#include_next` would then miss the C headers.
void addSystemHeaders(Arguments &Flags, const std::filesystem::path &Folder) {
  std::error_code Missing;
  if (!std::filesystem::equivalent(Folder, "/usr/include", Missing))
    Flags.insert(Flags.end(), {"-isystem", Folder});
}

/// Adds the flags that give \p Option to the plugin.
void addPluginOption(Arguments &Flags, const std::string &Option) {
  // A plain -mllvm would also be handed to linkers that lack the plugin.
  Flags.insert(Flags.end(),
               {"-Xclang", "-mllvm", "-Xclang", "-gputaint-" + Option});
}

/// Whether the hooks would find \p Kit without being told. They always do under
/// a compiler driver, which names the toolkit in the environment.
bool isDefaultToolkit(const Toolkit &Kit) {
  std::optional<Toolkit> Default =
      expectedToOptional(Toolkit::find(Vendor::Cuda));
  return Default && Default->Root == Kit.Root;
}

/// Returns one linker flag that applies \p Flag and then links each of \p
/// Libraries, even those from which the program uses no symbol.
std::string linkEach(std::string Flag, const Arguments &Libraries) {
  for (const std::string &Name : Libraries)
    Flag += ",-l" + Name;
  return "-Wl,--push-state,--no-as-needed" + Flag + ",--pop-state";
}

} // namespace

std::string useHooks(bool Emulate) {
  return "-B" + (hookFolder(Emulate) / "bin").string();
}

void BuildOptions::observe(const std::string &Argument,
                           const std::string &Previous) {
  std::string Spelling = Previous == "-x" ? Previous + Argument : Argument;
  Relocatable |= Argument == "-fgpu-rdc" || Argument == "-fcuda-rdc" ||
                 Argument == "--offload-link";
  WideWaves |= Argument == "-mwavefrontsize64";
  if (Argument.starts_with(CodeObjectFlag))
    ChosenCodeObject = Argument;
  HasGenericChip |= Argument.starts_with("--offload-arch=") &&
                    Argument.find("-generic") != std::string::npos;
  if (Spelling == "-xhip" || Argument.ends_with(".hip") ||
      Argument == "--hip-link" || Argument.starts_with("--offload-arch=gfx"))
    SourceVendor = Vendor::Hip;
  else if (!SourceVendor && (Spelling == "-xcuda" || Spelling == "-xcu" ||
                             Argument.ends_with(".cu")))
    SourceVendor = Vendor::Cuda;
}

Vendor BuildOptions::vendor() const {
  bool OnlyRocm =
      ToolkitPaths.size() == 1 && ToolkitPaths.contains(Vendor::Hip);
  Vendor Which = SourceVendor.value_or(ObjectVendor.value_or(
      OnlyRocm || !hasBackEnd(Vendor::Cuda) ? Vendor::Hip : Vendor::Cuda));
  if (!hasBackEnd(Which))
    exitWithError(std::string("this gputaint was built without ") +
                  namesOf(Which).Language + "; build it again where a " +
                  namesOf(Which).Toolkit + " is installed");
  return Which;
}

bool BuildOptions::take(const std::string &Argument) {
  if (Argument == "--emulate")
    return Emulate = true;
  for (Vendor Which : {Vendor::Cuda, Vendor::Hip})
    if (std::string_view Option = namesOf(Which).PathOption;
        Argument.starts_with(Option)) {
      ToolkitPaths[Which] = Argument.substr(Option.size());
      return true;
    }
  if (!Argument.starts_with("--gputaint"))
    return false;
  size_t Equals = Argument.find('=');
  std::string Spelling = Argument.substr(0, Equals);
  std::string Value =
      Equals == std::string::npos ? "" : Argument.substr(Equals + 1);
  const Option *Found = std::ranges::find_if(Options, [&](const Option &O) {
    return Spelling == std::string(Prefix).append(O.Name);
  });
  if (Found == std::end(Options))
    exitWithError("unknown option '" + Spelling + "'. The options are:\n" +
                  help());

  if (!isValidValue(*Found, Value))
    exitWithError(Spelling + " takes " + std::string(Found->Values) +
                  ", not '" + Value + "'");
  std::string Name(Found->Name);
  if (Found->Kind == Option::File)
    PluginFiles.emplace_back(Name, std::filesystem::absolute(Value));
  else if (Found->Kind == Option::LinkChoice)
    LinkValues[Name] = Value;
  else if (Found->Kind == Option::Set && PluginValues.contains(Name))
    PluginValues[Name] += ',' + Value;
  else
    PluginValues[Name] = Value;
  return true;
}

std::string BuildOptions::choice(const std::string &Name) const {
  const Option *Row = std::ranges::find(Options, Name, &Option::Name);
  assert(Row != std::end(Options) && "common/Options.def has this option");
  const auto &Given =
      Row->Kind == Option::LinkChoice ? LinkValues : PluginValues;
  auto Found = Given.find(Name);
  return Found != Given.end() ? Found->second
                              : std::string(split(Row->Values, '|').front());
}

bool BuildOptions::rejectsGaps() const {
  return mode() == "erase" && choice("incomplete") == "reject";
}

Toolkit BuildOptions::toolkit() const {
  auto Chosen = ToolkitPaths.find(vendor());
  return ExitOnErr(Toolkit::find(
      vendor(), Chosen == ToolkitPaths.end() ? "" : Chosen->second));
}

void BuildOptions::addCudaFlags(Arguments &Flags) const {
  Flags.emplace_back("-Wno-unknown-cuda-version");
  // Clang 22 chooses the version of PTX that suits CUDA 12.8 or 12.9 by itself.
  // It takes CUDA 13 for 12.9, whose PTX lacks sm_110. This and the flag above
  // can go once clang knows CUDA 13.
  if (toolkit().Major >= 13)
    Flags.emplace_back("--cuda-feature=+ptx90");
  Flags.insert(Flags.end(), {"-include", installPrefix() /
                                             "include/gputaint/nvcc_compat.h"});
  for (const char *Headers : {"include", "include/cccl"})
    addSystemHeaders(Flags, toolkit().Root / Headers);
  // Relocatable code is not passed to fatbinary until the link, so clang would
  // warn that the options for it, such as CMake's, are unused.
  if (Relocatable)
    Flags.emplace_back("-Wno-unused-command-line-argument");
  // Tracking needs more registers. With 64 for each thread, a block of 1,024
  // threads still fits; see keepLaunchable() in passes/target/nvptx/NVPTX.cpp.
  if (Relocatable && tracks() && !Emulate)
    Flags.insert(Flags.end(), {"-Xcuda-ptxas", "-maxrregcount=64"});
  if (Emulate || !erases())
    return;
  addPluginOption(Flags, "sleds");
  Flags.push_back(useHooks(false));
  if (!isDefaultToolkit(toolkit()))
    for (const char *Tool : {"-Xcuda-ptxas", "-Xcuda-fatbinary"})
      Flags.insert(Flags.end(), {Tool, ToolkitFlag + toolkit().Root.string()});
  if (rejectsGaps())
    Flags.insert(Flags.end(), {"-Xcuda-fatbinary", StrictFlag});
}

void BuildOptions::addHipFlags(Arguments &Flags) const {
  Flags.insert(Flags.end(),
               {"-include", installPrefix() / "include/gputaint/hip_compat.h"});
  if (WideWaves)
    Flags.emplace_back("-DGPUTAINT_WAVEFRONT_SIZE=64");
  // ROCm reads version 6, which is clang's default, only from 6.3 on. Generic
  // architectures such as gfx11-generic exist in no earlier version.
  if (!ChosenCodeObject.empty())
    Flags.push_back(ChosenCodeObject);
  else if (!HasGenericChip)
    Flags.push_back(concat(CodeObjectFlag, '5'));
  // Clang searches the toolkit's headers last, so it would prefer any HIP
  // headers that the system has.
  addSystemHeaders(Flags, toolkit().Root / "include");
}

Arguments BuildOptions::compileFlags() const {
  std::filesystem::path Installation = installPrefix();
  std::string Plugin = Installation / "lib/libGPUTaint.so";
  std::error_code Missing;
  // Build systems and compiler caches do not know that an object depends on the
  // plugin. The entry in the dependency file tells the former, and the macro
  // with the plugin's time tells the latter.
  Arguments Flags{"-fpass-plugin=" + Plugin, "-Xclang",
                  "-fdepfile-entry=" + Plugin,
                  "-DGPUTAINT_BUILD=" +
                      std::to_string(uint64_t(
                          std::filesystem::last_write_time(Plugin, Missing)
                              .time_since_epoch()
                              .count())),
                  namesOf(vendor()).PathOption + toolkit().Root.string()};
  addSystemHeaders(Flags, Installation / "include");
  for (const auto &[Name, Value] : PluginValues)
    addPluginOption(Flags, concat(Name, '=', Value));
  for (const auto &[Name, Path] : PluginFiles) {
    addPluginOption(Flags, concat(Name, '=', Path));
    Flags.insert(Flags.end(), {"-Xclang", "-fdepfile-entry=" + Path});
  }
  if (tracks())
    Flags.emplace_back("-gline-tables-only");
  if (Emulate) {
    addPluginOption(Flags, "emulate");
    Flags.push_back(useHooks(true));
  }
  vendor() == Vendor::Cuda ? addCudaFlags(Flags) : addHipFlags(Flags);
  return Flags;
}

Arguments BuildOptions::librariesUnderRuntime() const {
  const VendorNames &Names = namesOf(vendor());
  if (!Emulate)
    return {linksStatically() && vendor() == Vendor::Cuda
                ? "cudart_static"
                : Names.VendorRuntime};
  // The second library is empty. Its presence tells the emulator that the
  // program calls functions with CUDA 12's signatures.
  if (vendor() == Vendor::Cuda && toolkit().Major == 12)
    return {Names.Emulator, "gputaint_emulator_cuda12"};
  return {Names.Emulator};
}

Arguments BuildOptions::sharedRuntimeFlags() const {
  const VendorNames &Names = namesOf(vendor());
  std::string OurLibraries = installPrefix() / "lib";
  Arguments Flags{"-L" + OurLibraries, "-Wl,-rpath," + OurLibraries};
  if (!Emulate) {
    std::string Libraries = toolkit().Libraries;
    Flags.insert(Flags.end(), {"-L" + Libraries, "-Wl,-rpath," + Libraries});
  }
  // gputaint's runtime defines most of the vendor's functions, and finds the
  // real ones in the library that follows it.
  Flags.push_back(linkEach(mode() == "off" ? "" : concat(",-l", Names.Runtime),
                           librariesUnderRuntime()));
  return Flags;
}

/// A program with the static runtime is shipped, so it gets no run path of this
/// machine unless it needs the emulator. These flags come before the program's
/// objects, so the archives are linked whole.
Arguments BuildOptions::staticRuntimeFlags() const {
  if (mode() != "erase")
    exitWithError("--gputaint-runtime=static only erases, so it needs "
                  "--gputaint-mode=erase");
  bool IsCuda = vendor() == Vendor::Cuda;
  std::string OurLibraries = installPrefix() / "lib",
              Runtime = IsCuda ? "gputaint_erase_cuda" : "gputaint_erase_hip";
  Arguments Flags{"-L" + OurLibraries,
                  concat("-Wl,@", OurLibraries, "/lib", Runtime, ".options")};
  Flags.push_back(Emulate ? "-Wl,-rpath," + OurLibraries
                          : "-L" + toolkit().Libraries.string());
  Flags.push_back(
      linkEach(",--whole-archive,-l" + Runtime, librariesUnderRuntime()));
  Flags.insert(Flags.end(), {"-ldl", "-lpthread", "-lrt"});
  return Flags;
}

Arguments BuildOptions::linkFlags() const {
  const VendorNames &Names = namesOf(vendor());
  bool HasDeviceLink = LinksDeviceCode.value_or(Relocatable);
  Arguments Flags =
      linksStatically() ? staticRuntimeFlags() : sharedRuntimeFlags();
  // In that folder, names such as -lcublas lead to the emulator.
  if (vendor() == Vendor::Cuda && Emulate)
    Flags.push_back("-L" + (hookFolder(true) / "lib").string());
  if (vendor() == Vendor::Hip) {
    Flags.emplace_back("-no-hip-rt");
    if (HasDeviceLink)
      Flags.emplace_back("--hip-link");
    if (HasDeviceLink && Emulate)
      Flags.push_back(useHooks(true));
  } else if (HasDeviceLink) {
    // Clang's linker wrapper starts a second clang to run nvlink, and does not
    // tell it of the toolkit. `--device-compiler` does that, for as long as the
    // wrapper does not.
    std::string Root = Names.PathOption + toolkit().Root.string();
    Flags.insert(Flags.end(),
                 {"--offload-link", Root, "-Wl,--device-compiler=" + Root,
                  // The second clang also gets the options for ptxas, and would
                  // warn when it has no use for them.
                  "-Wl,--device-compiler=-Qunused-arguments"});
    // Clang 22's linker wrapper would leave behind the device code of a static
    // library, unless each architecture is named here. It takes no pattern;
    // when it does, one flag will do.
    for (const NvidiaArchitecture &Chip : NvidiaArchitectures) {
      Flags.push_back(concat("-Wl,--should-extract=", Chip.Name));
      for (char Suffix : Chip.Suffixes)
        Flags.push_back(concat("-Wl,--should-extract=", Chip.Name, Suffix));
    }
  }
  if (vendor() == Vendor::Cuda && HasDeviceLink && (Emulate || erases())) {
    // This reaches clang's linker wrapper, which only such links go through.
    Flags.push_back(std::string("-Wl,") + Names.PathOption +
                    hookFolder(Emulate).string());
    if (Emulate)
      Flags.push_back("-Wl,--device-compiler=" + useHooks(true));
  }
  return Flags;
}

std::vector<std::filesystem::path> BuildOptions::sharedLibraries() const {
  std::filesystem::path OurLibraries = installPrefix() / "lib";
  const VendorNames &Names = namesOf(vendor());
  std::vector<std::filesystem::path> Files;
  auto Add = [&](const std::filesystem::path &Folder, const std::string &Name) {
    Files.push_back(Folder / ("lib" + Name + ".so"));
  };
  if (mode() != "off")
    Add(OurLibraries, Names.Runtime);
  if (!Emulate)
    Add(toolkit().Libraries, Names.VendorRuntime);
  else
    for (const std::string &Name : librariesUnderRuntime())
      Add(OurLibraries, Name);
  return Files;
}

Arguments BuildOptions::record() const {
  std::string Text = Emulate ? "\t--emulate" : "";
  if (mode() != "both")
    Text += "\t--gputaint-mode=" + mode();
  // A program with the static runtime must hold no path of this machine.
  if (linksStatically())
    Text += "\t--gputaint-runtime=static";
  else if (ToolkitPaths.contains(vendor()))
    Text += concat('\t', namesOf(vendor()).PathOption, toolkit().Root.string());
  if (Text.empty())
    return {};
  // Clang puts the text in the section .GCC.command.line.
  return {"-Xclang", "-record-command-line", "-Xclang", RecordPrefix + Text};
}

std::string BuildOptions::help() {
  std::string Text =
      describeOption({"--emulate", "build to run without a GPU"});
  for (const Option &O : Options)
    Text += describeOption({concat(Prefix, O.Name, '=', O.Values), O.Help});
  return Text;
}

} // namespace gputaint

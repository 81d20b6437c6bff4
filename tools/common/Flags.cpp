//===- Flags.cpp - gputaint's options as clang's --------------------------===//

#include "tools/common/Flags.h"

#include "common/Architectures.h"
#include "common/Text.h"

#include <algorithm>
#include <ranges>

namespace gputaint {

namespace {

constexpr std::string_view Prefix = "--gputaint-";

struct Option {
  /// Choices with the default first, a list to pick from, or a file.
  std::string_view Name, Values, Help;
};

constexpr Option Options[] = {
    {"mode", "both|track|erase|off", "track secrets, erase them, or both"},
    {"filter", "both|forward|backward|none", "which reachability filters run"},
    {"pack", "on|off", "pack register taint into words"},
    {"native", "on|off",
     "kernels skip tracking until the process has a secret"},
    {"inline", "auto|all|none",
     "which global accesses are tracked inline: faster, but slower to compile"},
    {"labels", "off|on", "each byte records which secrets it holds"},
    {"zero", "strict|finite",
     "with finite, a clean zero or infinity hides a finite secret"},
    {"address", "on|loads|off",
     "a secret address taints what it loads and stores, or only what it loads"},
    {"control", "on|off", "a secret condition taints what it chooses"},
    {"incomplete", "reject|accept",
     "in mode erase, what cannot be erased is an error, or a warning"},
    {"wipe", "auto|patch|ptx",
     "how NVIDIA registers are wiped; auto is patch up to sm_90, then ptx"},
    {"runtime", "shared|static",
     "static links a runtime that only erases into the program; for mode "
     "erase"},
    {"check", "branch,address,division,all",
     "also report branches, addresses or divisions that depend on a secret"},
    {"ignorelist", "FILE", "functions and files not to track"},
};

bool allows(const Option &O, const std::string &Value) {
  if (O.Values == "FILE")
    return !Value.empty();
  bool IsList = O.Values.find(',') != std::string_view::npos;
  auto Choices = std::views::split(O.Values, IsList ? ',' : '|');
  auto IsChoice = [&](auto Given) {
    return std::ranges::any_of(Choices, [&](auto Choice) {
      return std::ranges::equal(Choice, Given);
    });
  };
  return IsList
             ? !Value.empty() &&
                   std::ranges::all_of(std::views::split(Value, ','), IsChoice)
             : IsChoice(Value);
}

/// Laid out like a toolkit, with the patch step or stand-ins for its tools.
std::filesystem::path hooks(bool Emulate) {
  return installPrefix() / "libexec/gputaint" / (Emulate ? "emulate" : "patch");
}

void addPluginOption(Arguments &Flags, const std::string &Option) {
  // A plain -mllvm would also be handed to linkers that lack the plugin.
  Flags.insert(Flags.end(),
               {"-Xclang", "-mllvm", "-Xclang", "-gputaint-" + Option});
}

/// Whether the hooks would find \p Kit by themselves. They do under a driver,
/// which names it in the environment.
bool isDefaultToolkit(const Toolkit &Kit) {
  try {
    return Toolkit::find(Vendor::Cuda).Root == Kit.Root;
  } catch (const UsageError &) {
    return false;
  }
}

/// Returns the linker's flag that takes each of \p Libraries, needed or not.
std::string linkEach(std::string Flag, const Arguments &Libraries) {
  for (const std::string &Name : Libraries)
    Flag += ",-l" + Name;
  return "-Wl,--push-state,--no-as-needed" + Flag + ",--pop-state";
}

} // namespace

std::string useHooks(bool Emulate) {
  return "-B" + (hooks(Emulate) / "bin").string();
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
    OfSources = Vendor::Hip;
  else if (!OfSources && (Spelling == "-xcuda" || Spelling == "-xcu" ||
                          Argument.ends_with(".cu")))
    OfSources = Vendor::Cuda;
}

Vendor BuildOptions::vendor() const {
  bool OnlyRocm =
      ToolkitPaths.size() == 1 && ToolkitPaths.contains(Vendor::Hip);
  Vendor Which = OfSources.value_or(OfObjects.value_or(
      OnlyRocm || !hasBackEnd(Vendor::Cuda) ? Vendor::Hip : Vendor::Cuda));
  if (!hasBackEnd(Which))
    throw UsageError(std::string("this gputaint was built without ") +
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
    throw UsageError("unknown option '" + Spelling + "'. The options are:\n" +
                     help());

  if (!allows(*Found, Value))
    throw UsageError(Spelling + " takes " + std::string(Found->Values) +
                     ", not '" + Value + "'");
  if (Found->Name == "ignorelist")
    IgnoreLists.push_back(std::filesystem::absolute(Value));
  else if (Found->Name == "runtime")
    LinksStatically = Value == "static";
  else if (Found->Name == "check" && Values.contains("check"))
    Values["check"] += ',' + Value;
  else
    Values[std::string(Found->Name)] = Value;
  return true;
}

std::string BuildOptions::mode() const {
  auto Found = Values.find("mode");
  return Found == Values.end() ? "both" : Found->second;
}

bool BuildOptions::rejectsGaps() const {
  auto Incomplete = Values.find("incomplete");
  return mode() == "erase" &&
         (Incomplete == Values.end() || Incomplete->second == "reject");
}

Toolkit BuildOptions::toolkit() const {
  auto Chosen = ToolkitPaths.find(vendor());
  return Toolkit::find(vendor(),
                       Chosen == ToolkitPaths.end() ? "" : Chosen->second);
}

void BuildOptions::addCudaFlags(Arguments &Flags) const {
  Flags.emplace_back("-Wno-unknown-cuda-version");
  // Clang 22 chooses the version of PTX that suits CUDA 12.8 or 12.9 by itself.
  // It takes CUDA 13 for 12.9, whose PTX lacks sm_110.
  if (toolkit().Major >= 13)
    Flags.emplace_back("--cuda-feature=+ptx90");
  Flags.insert(Flags.end(), {"-include", installPrefix() /
                                             "include/gputaint/nvcc_compat.h"});
  for (const char *Headers : {"include", "include/cccl"})
    Flags.insert(Flags.end(), {"-isystem", toolkit().Root / Headers});
  // The options for fatbinary, CMake's too, have no use until the link.
  if (Relocatable)
    Flags.emplace_back("-Wno-unused-command-line-argument");
  // What lets 1,024 threads run; see keepLaunchable() in
  // passes/target/nvptx/NVPTX.cpp.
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
  // Clang looks there last, after any HIP headers of the system's.
  if (toolkit().Root != "/usr")
    Flags.insert(Flags.end(), {"-isystem", toolkit().Root / "include"});
}

Arguments BuildOptions::compileFlags() const {
  std::filesystem::path Home = installPrefix();
  std::string Plugin = Home / "lib/libGPUTaint.so";
  std::error_code Missing;
  // Neither build systems nor compiler caches look at a plugin by themselves.
  Arguments Flags{"-fpass-plugin=" + Plugin,
                  "-Xclang",
                  "-fdepfile-entry=" + Plugin,
                  "-DGPUTAINT_BUILD=" +
                      std::to_string(uint64_t(
                          std::filesystem::last_write_time(Plugin, Missing)
                              .time_since_epoch()
                              .count())),
                  namesOf(vendor()).PathOption + toolkit().Root.string(),
                  "-isystem",
                  Home / "include"};
  for (const auto &[Name, Value] : Values)
    addPluginOption(Flags, std::string(Name).append("=").append(Value));
  for (const std::string &List : IgnoreLists) {
    addPluginOption(Flags, "ignorelist=" + List);
    Flags.insert(Flags.end(), {"-Xclang", "-fdepfile-entry=" + List});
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
    return {LinksStatically && vendor() == Vendor::Cuda ? "cudart_static"
                                                        : Names.VendorRuntime};
  // By this empty library, the emulator knows that the program means CUDA 12's
  // signatures.
  if (vendor() == Vendor::Cuda && toolkit().Major == 12)
    return {Names.Emulator, "gputaint_emulator_cuda12"};
  return {Names.Emulator};
}

Arguments BuildOptions::sharedRuntimeFlags() const {
  const VendorNames &Names = namesOf(vendor());
  std::string Own = installPrefix() / "lib";
  Arguments Flags{"-L" + Own, "-Wl,-rpath," + Own};
  if (!Emulate) {
    std::string Libraries = toolkit().Libraries;
    Flags.insert(Flags.end(), {"-L" + Libraries, "-Wl,-rpath," + Libraries});
  }
  // The runtime defines most of what programs call, and finds the real
  // functions in the library after it.
  Flags.push_back(linkEach(mode() == "off" ? "" : concat(",-l", Names.Runtime),
                           librariesUnderRuntime()));
  return Flags;
}

/// The program gets no path of this machine, unless it needs the emulator.
/// These flags come before the program's objects, so archives are taken whole.
Arguments BuildOptions::staticRuntimeFlags() const {
  if (mode() != "erase")
    throw UsageError("--gputaint-runtime=static only erases, so it needs "
                     "--gputaint-mode=erase");
  bool IsCuda = vendor() == Vendor::Cuda;
  std::string Own = installPrefix() / "lib",
              Runtime = IsCuda ? "gputaint_erase_cuda" : "gputaint_erase_hip";
  Arguments Flags{"-L" + Own,
                  concat("-Wl,@", Own, "/lib", Runtime, ".options")};
  Flags.push_back(Emulate ? "-Wl,-rpath," + Own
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
      LinksStatically ? staticRuntimeFlags() : sharedRuntimeFlags();
  // In that folder, names such as -lcublas lead to the emulator.
  if (vendor() == Vendor::Cuda && Emulate)
    Flags.push_back("-L" + (hooks(true) / "lib").string());
  if (vendor() == Vendor::Hip) {
    Flags.emplace_back("-no-hip-rt");
    if (HasDeviceLink)
      Flags.emplace_back("--hip-link");
    if (HasDeviceLink && Emulate)
      Flags.push_back(useHooks(true));
  } else if (HasDeviceLink) {
    // The second clang, which runs nvlink, is not told of the toolkit.
    std::string Root = Names.PathOption + toolkit().Root.string();
    Flags.insert(Flags.end(),
                 {"--offload-link", Root, "-Wl,--device-compiler=" + Root,
                  // It gets the options for ptxas, which it seldom runs.
                  "-Wl,--device-compiler=-Qunused-arguments"});
    // Clang's linker wrapper would leave a static library's device code behind.
    for (const NvidiaArchitecture &Chip : NvidiaArchitectures) {
      Flags.push_back(concat("-Wl,--should-extract=", Chip.Name));
      for (char Suffix : Chip.Suffixes)
        Flags.push_back(concat("-Wl,--should-extract=", Chip.Name, Suffix));
    }
  }
  if (vendor() == Vendor::Cuda && HasDeviceLink && (Emulate || erases())) {
    // This reaches clang's linker wrapper, which only such links go through.
    Flags.push_back(std::string("-Wl,") + Names.PathOption +
                    hooks(Emulate).string());
    if (Emulate)
      Flags.push_back("-Wl,--device-compiler=" + useHooks(true));
  }
  return Flags;
}

std::vector<std::filesystem::path> BuildOptions::sharedLibraries() const {
  std::filesystem::path Own = installPrefix() / "lib";
  const VendorNames &Names = namesOf(vendor());
  std::vector<std::filesystem::path> Files;
  auto Add = [&](const std::filesystem::path &Folder, const std::string &Name) {
    Files.push_back(Folder / ("lib" + Name + ".so"));
  };
  if (mode() != "off")
    Add(Own, Names.Runtime);
  if (!Emulate)
    Add(toolkit().Libraries, Names.VendorRuntime);
  else
    for (const std::string &Name : librariesUnderRuntime())
      Add(Own, Name);
  return Files;
}

Arguments BuildOptions::record() const {
  std::string Text = Emulate ? "\t--emulate" : "";
  if (mode() != "both")
    Text += "\t--gputaint-mode=" + mode();
  // A program with the static runtime must hold no path of this machine.
  if (LinksStatically)
    Text += "\t--gputaint-runtime=static";
  else if (ToolkitPaths.contains(vendor()))
    Text += concat('\t', namesOf(vendor()).PathOption, toolkit().Root.string());
  if (Text.empty())
    return {};
  // Clang puts the text in the section .GCC.command.line.
  return {"-Xclang", "-record-command-line", "-Xclang", RecordPrefix + Text};
}

std::string BuildOptions::help() {
  std::string Text = "  --emulate\n      build to run without a GPU\n";
  for (const Option &O : Options)
    Text.append("  ")
        .append(Prefix)
        .append(O.Name)
        .append("=")
        .append(O.Values)
        .append("\n      ")
        .append(O.Help)
        .append("\n");
  return Text;
}

} // namespace gputaint

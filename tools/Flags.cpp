//===- Flags.cpp - gputaint's options as clang's --------------------------===//

#include "tools/Flags.h"

#include <algorithm>

namespace gputaint {

namespace {

constexpr std::string_view Prefix = "--gputaint-",
                           CudaPathOption = "--cuda-path=";

struct Option {
  /// The default comes first. An option with no values is not built yet.
  std::string_view Name, Values, Help;
};

constexpr Option Options[] = {
    {"mode", "both|track|erase|off", "track secrets, erase them, or both"},
    {"filter", "both|forward|backward|none", "which reachability filters run"},
    {"pack", "on|off", "pack register taint into words"},
    {"address", "on|off", "a secret address taints what it loads or stores"},
    {"control", "on|off", "a secret condition taints what it chooses"},
    {"incomplete", "reject|accept",
     "in mode erase, what cannot be erased is an error, or a warning"},
    {"check", "", ""},
    {"ignorelist", "", ""},
};

bool allows(const Option &O, const std::string &Value) {
  return Value.find('|') == std::string::npos &&
         ('|' + std::string(O.Values) + '|').find('|' + Value + '|') !=
             std::string::npos;
}

/// Laid out like a toolkit, with the patch step for its tools.
std::filesystem::path hooks() {
  return installPrefix() / "libexec/gputaint/patch";
}

void addPluginOption(Arguments &Flags, const std::string &Option) {
  // A plain -mllvm would also be handed to linkers that lack the plugin.
  Flags.insert(Flags.end(),
               {"-Xclang", "-mllvm", "-Xclang", "-gputaint-" + Option});
}

} // namespace

bool BuildOptions::take(const std::string &Argument) {
  Relocatable |= Argument == "-fgpu-rdc" || Argument == "-fcuda-rdc" ||
                 Argument == "--offload-link";
  Emulate |= Argument == "--emulate";
  if (Emulate && Relocatable)
    throw UsageError("--emulate does not support -fgpu-rdc yet");
  if (Argument == "--emulate")
    return true;
  if (Argument.starts_with(CudaPathOption)) {
    CudaPath = Argument.substr(CudaPathOption.size());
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
  if (Found->Values.empty())
    throw UsageError(Spelling + " is not supported yet");
  if (!allows(*Found, Value))
    throw UsageError(Spelling + " takes " + std::string(Found->Values) +
                     ", not '" + Value + "'");
  Values[std::string(Found->Name)] = Value;
  return true;
}

std::filesystem::path BuildOptions::toolkit() const {
  return CudaToolkit::find(CudaPath).Root;
}

std::string BuildOptions::mode() const {
  auto Found = Values.find("mode");
  return Found == Values.end() ? "both" : Found->second;
}

Arguments BuildOptions::compileFlags() const {
  CudaToolkit Cuda = CudaToolkit::find(CudaPath);
  std::filesystem::path Home = installPrefix();
  Arguments Flags{"-fpass-plugin=" + (Home / "lib/libGPUTaint.so").string(),
                  std::string(CudaPathOption) + Cuda.Root.string(),
                  "-Wno-unknown-cuda-version"};
  for (const auto &Headers :
       {Home / "include", Cuda.Root / "include", Cuda.Root / "include/cccl"})
    Flags.insert(Flags.end(), {"-isystem", Headers});
  for (const auto &[Name, Value] : Values)
    addPluginOption(Flags, std::string(Name).append("=").append(Value));
  if (mode() == "both" || mode() == "track")
    Flags.emplace_back("-gline-tables-only");
  if (Emulate) {
    addPluginOption(Flags, "emulate");
    Flags.push_back("-B" + (Home / "libexec/gputaint/emulate").string());
  } else if (erases()) {
    addPluginOption(Flags, "sleds");
    Flags.push_back("-B" + (hooks() / "bin").string());
    auto Incomplete = Values.find("incomplete");
    if (mode() == "erase" &&
        (Incomplete == Values.end() || Incomplete->second == "reject"))
      Flags.insert(Flags.end(), {"-Xcuda-fatbinary", StrictFlag});
  }
  return Flags;
}

Arguments BuildOptions::linkFlags() const {
  std::string Own = installPrefix() / "lib";
  Arguments Flags{"-L" + Own, "-Wl,-rpath," + Own};
  if (!Emulate) {
    std::string Vendor = CudaToolkit::find(CudaPath).Libraries;
    Flags.insert(Flags.end(), {"-L" + Vendor, "-Wl,-rpath," + Vendor});
  }
  // This reaches clang's linker wrapper, which only such links go through.
  if (Relocatable && erases())
    Flags.push_back("-Wl," + std::string(CudaPathOption) + hooks().string());
  // The runtime defines most of what programs call, and finds the real
  // functions in the library after it.
  Flags.push_back(std::string("-Wl,--push-state,--no-as-needed") +
                  (mode() == "off" ? "" : ",-lgputaint_cuda") +
                  (Emulate ? ",-lgputaint_emulator" : ",-lcudart") +
                  ",--pop-state");
  return Flags;
}

std::string BuildOptions::help() {
  std::string Text = "  --emulate\n      build to run without a GPU\n";
  for (const Option &O : Options)
    if (!O.Values.empty())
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

//===- NvccTranslation.cpp - nvcc's options as clang's --------------------===//

#include "tools/driver/NvccTranslation.h"

#include "common/Text.h"
#include "tools/common/Process.h"
#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/NvccTargets.h"
#include "tools/driver/Targets.h"

#include <algorithm>
#include <utility>

namespace gputaint {
namespace {

void addForDevice(Arguments &Flags, const char *Flag) {
  append(Flags, {"-Xarch_device", Flag});
}

void addForBackEnd(Arguments &Flags, const char *Flag) {
  append(Flags, {"-Xclang", "-mllvm", "-Xclang", Flag});
}

/// Adds the flags that give device code nvcc's floating-point arithmetic.
void addArithmetic(const NvccLine &Line, Arguments &Flags) {
  bool IsFast = Line.has("use_fast_math");
  auto IsOn = [&](const char *Name, bool Default) {
    return Line.has(Name) ? Line.value(Name) == "true" : Default;
  };
  if (IsFast)
    Flags.emplace_back("-fgpu-approx-transcendentals");
  if (IsOn("ftz", IsFast))
    Flags.emplace_back("-fgpu-flush-denormals-to-zero");
  // Level 0 is div.approx, and level 1 is div.full.
  if (!IsOn("prec-div", !IsFast))
    addForBackEnd(Flags,
                  IsFast ? "-nvptx-prec-divf32=0" : "-nvptx-prec-divf32=1");
  // nvcc's default is the exact square root, but clang 22 has libdevice take
  // the approximate one. This can go if clang's default changes.
  if (IsOn("prec-sqrt", !IsFast))
    addForBackEnd(Flags, "-nvvm-reflect-add=__CUDA_PREC_SQRT=1");
  if (!IsOn("fmad", true)) {
    addForDevice(Flags, "-ffp-contract=off");
    append(Flags, {"-Xcuda-ptxas", "--fmad=false"});
  }
}

/// Returns the Scopes of the one command that \p Given, in clang's grammar,
/// stands for.
unsigned scopesOf(const Arguments &Given) {
  if (hasRole(Given, Role::DeviceSource))
    return ForCuda | ForLink;
  return hasRole(Given, Role::HostSource) ? ForCxx | ForC | ForLink : ForLink;
}

void addPiece(const Piece &Each, unsigned Scopes, Arguments &Words) {
  if ((Scopes & ForCuda) && (Each.Scopes & HostOnly))
    Words.emplace_back("-Xarch_host");
  // As in nvcc, a link gets gcc's runtime, until an object needs LLVM's.
  bool IsOnlyLink = !(Scopes & ForSources) && !(Each.Scopes & AsGiven);
  Words.push_back(IsOnlyLink && Each.Word == "-fopenmp" ? "-fopenmp=libgomp"
                                                        : Each.Word);
}

/// Adds nvcc's defaults and \p Line's options for device code to \p Words.
void addForDeviceSources(const NvccLine &Line, Arguments &Words,
                         bool ForDriver) {
  BuildOptions Options = optionsOf(Words);
  auto Has = [&](const char *Word) {
    return std::ranges::count(Words, Word) != 0;
  };
  DeviceOutput Output = DeviceOutput::FatBinary;
  if (Has("--cuda-device-only") || Has("--offload-device-only"))
    Output = DeviceOutput::OneArchitecture;
  else if (Options.compilesRelocatable())
    Output = DeviceOutput::Relocatable;
  Arguments Added = translateTargets(Line, Options, Output, Has("-w"));

  // `-arch=gfx942` makes it a HIP build.
  Arguments Whole = Words;
  append(Whole, Added);
  bool IsCuda = optionsOf(Whole).vendor() == Vendor::Cuda;
  bool HasLevel = std::ranges::any_of(Line.pieces(), [](const Piece &Each) {
    return Each.Scopes == AsGiven && Each.Word.starts_with("-O");
  });
  append(Added, deviceFlags(Line, !HasLevel));
  if (IsCuda && ForDriver && isRelocatable(Line) && !links(Words))
    append(Added, deviceLinkFlags(Words));
  appendQuietly(Words, Added);
  // These go first, so that the command line can undefine them.
  if (IsCuda) {
    Arguments Macros = versionMacros(Options.toolkit());
    auto FirstOption = std::ranges::find_if(
        Words, [](const std::string &Word) { return Word.starts_with('-'); });
    Words.insert(FirstOption, Macros.begin(), Macros.end());
  }
}

} // namespace

Arguments wordsFor(const NvccLine &Line, unsigned Scopes) {
  Arguments Words;
  for (const Piece &Each : Line.pieces())
    if (Each.Scopes & Scopes)
      addPiece(Each, Scopes, Words);
  return Words;
}

bool isRelocatable(const NvccLine &Line) {
  if (Line.has("device-c") || Line.has("device-w"))
    return Line.has("device-c");
  return Line.value("relocatable-device-code") == "true" ||
         Line.has("dlink-time-opt") || Line.has("lto");
}

Arguments deviceFlags(const NvccLine &Line, bool Optimises) {
  Arguments Flags;
  bool Debugs = Line.has("device-debug") && !Line.has("dopt");
  if (Debugs || Optimises)
    addForDevice(Flags, Debugs ? "-O0" : "-O3");
  if (Debugs)
    addForDevice(Flags, "-g");
  else if (Line.has("device-debug") || Line.has("generate-line-info"))
    addForDevice(Flags, "-gline-tables-only");
  addArithmetic(Line, Flags);
  if (Line.value("default-stream") == "per-thread")
    append(Flags, {"-fgpu-default-stream=per-thread", PerThreadMacro});
  return Flags;
}

std::string fullVersion(const Toolkit &Kit) {
  // The headers lack the last number, but each of the tools prints it.
  std::string Text =
      outputOf({Kit.Root / "bin/ptxas", "--version"}).value_or("");
  size_t At = Text.find(", V" + Kit.release() + ".");
  if (At == std::string::npos)
    return Kit.release() + ".0";
  At += std::string_view(", V").size();
  return Text.substr(At, Text.find('\n', At) - At);
}

Arguments versionMacros(const Toolkit &Kit) {
  std::string Version = fullVersion(Kit);
  return {concat("-D__CUDACC_VER_MAJOR__=", Kit.Major),
          concat("-D__CUDACC_VER_MINOR__=", Kit.Minor),
          concat("-D__CUDACC_VER_BUILD__=", split(Version, '.').back()),
          concat("-D__CUDA_API_VER_MAJOR__=", Kit.Major),
          concat("-D__CUDA_API_VER_MINOR__=", Kit.Minor)};
}

Arguments translateForClang(const NvccLine &Line, bool ForDriver) {
  unsigned Scopes = scopesOf(wordsFor(Line, AsGiven));
  Arguments Words, Translated;
  for (const Piece &Each : Line.pieces()) {
    if (Each.Scopes == AsGiven) {
      appendQuietly(Words, std::exchange(Translated, {}));
      Words.push_back(Each.Word);
    } else if (Each.Scopes & Scopes) {
      addPiece(Each, Scopes, Translated);
    }
  }
  if (isRelocatable(Line))
    Translated.emplace_back("-fgpu-rdc");
  if (Line.has("device-c") || Line.has("device-w"))
    Translated.emplace_back("-c");
  if (Line.has("keep"))
    Translated.emplace_back("-save-temps");
  if (!(Scopes & ForCuda) && Line.value("default-stream") == "per-thread")
    Translated.emplace_back(PerThreadMacro);
  appendQuietly(Words, Translated);
  if (Line.isForNvcc() && (Scopes & ForCuda))
    addForDeviceSources(Line, Words, ForDriver);
  fitArchitectures(Words);
  return Words;
}

} // namespace gputaint

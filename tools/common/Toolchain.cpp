//===- Toolchain.cpp - Finds clang, the toolkits and gputaint -------------===//

#include "tools/common/Toolchain.h"
#include "common/Text.h"
#include "tools/common/Process.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <array>

#include <fstream>
#include <optional>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;
using llvm::createStringError;
using llvm::Expected;

namespace gputaint {

namespace {

constexpr char ClangVersion[] = GPUTAINT_CLANG_MAJOR;

/// Returns the major version of the compiler \p Program, which is empty if the
/// program does not run.
std::string majorVersion(const std::string &Program) {
  std::string Output = outputOf({Program, "-dumpversion"}).value_or("");
  return Output.substr(0, Output.find_first_not_of("0123456789"));
}

/// Describes the toolkit in \p Root. Fails if it is a CUDA toolkit whose
/// version is unknown or not supported.
Expected<Toolkit> readToolkit(Vendor Which, const fs::path &Root) {
  std::error_code Ignored;
  bool HasLib64 = fs::exists(Root / "lib64/libcudart.so", Ignored);
  Toolkit Kit{fs::absolute(Root),
              fs::absolute(Root) / (HasLib64 ? "lib64" : "lib")};
  if (Which != Vendor::Cuda)
    return Kit;

  constexpr std::string_view Definition = "#define CUDART_VERSION";
  constexpr uint64_t Oldest = 12080;
  fs::path Path = Kit.Root / "include/cuda_runtime_api.h";
  std::ifstream Header(Path);
  std::optional<uint64_t> Number;
  for (std::string Line; !Number && std::getline(Header, Line);)
    if (Line.starts_with(Definition))
      Number = parseNumber(trim(Line.substr(Definition.size())));
  if (!Number)
    return createStringError(
        "cannot tell the version of the CUDA toolkit, since " + Path.string() +
        " does not define CUDART_VERSION");
  Kit.Major = *Number / 1000;
  Kit.Minor = *Number % 1000 / 10;
  if (*Number < Oldest)
    return createStringError("the CUDA toolkit in '" + Kit.Root.string() +
                             "' is version " + Kit.release() +
                             "; gputaint needs 12.8 or later");
  // Signatures change between major versions, so the runtime would misread the
  // arguments of a later one.
  if (Kit.Major > 13)
    return createStringError(
        "the CUDA toolkit in '" + Kit.Root.string() + "' is version " +
        Kit.release() +
        "; this gputaint knows the functions of CUDA 12 and 13 "
        "only");
  return Kit;
}

} // namespace

const VendorNames &namesOf(Vendor Which) {
  static constexpr VendorNames Names[] = {
      {"CUDA", "CUDA toolkit", "--cuda-path=", "CUDA_PATH", "gputaint_cuda",
       "gputaint_emulator", "cudart", "sm_90"},
      {"HIP", "ROCm", "--rocm-path=", "ROCM_PATH", "gputaint_hip",
       "gputaint_emulator_hip", "amdhip64", "gfx942"}};
  return Names[int(Which)];
}

bool hasBackEnd(Vendor Which) {
  return *(Which == Vendor::Cuda ? GPUTAINT_BUILD_CUDA : GPUTAINT_BUILD_ROCM) !=
         0;
}

fs::path installPrefix() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

Expected<fs::path> findClang() {
  std::string Wanted = std::string("clang ") + ClangVersion;
  if (std::string Chosen = environmentVariable("GPUTAINT_CLANG");
      !Chosen.empty()) {
    std::string Version = majorVersion(Chosen);
    if (Version == ClangVersion)
      return Chosen;
    return createStringError(
        "GPUTAINT_CLANG is '" + Chosen + "', which " +
        (Version.empty() ? "does not run" : "is version " + Version) +
        "; gputaint needs " + Wanted);
  }
  if (access(GPUTAINT_BUILD_CLANG, X_OK) == 0)
    return GPUTAINT_BUILD_CLANG;
  for (const std::string &Name :
       {std::string("clang++-") + ClangVersion, std::string("clang++")})
    if (majorVersion(Name) == ClangVersion)
      return Name;
  return createStringError(
      Wanted + " was not found; install it, or name it in GPUTAINT_CLANG");
}

std::string Toolkit::release() const { return concat(Major, '.', Minor); }

Expected<Toolkit> Toolkit::find(Vendor Which, std::string Chosen) {
  const VendorNames &Names = namesOf(Which);
  bool IsCuda = Which == Vendor::Cuda;
  Arguments Needed = IsCuda
                         ? Arguments{"include/cuda_runtime.h", "nvvm/libdevice"}
                         : Arguments{"include/hip/hip_runtime.h"};
  auto HasToolkit = [&](const fs::path &Root) {
    std::error_code Ignored;
    return !Root.empty() &&
           std::ranges::all_of(Needed, [&](const std::string &File) {
             return fs::exists(Root / File, Ignored);
           });
  };
  if (Chosen.empty())
    Chosen = environmentVariable(Names.PathVariable);
  if (!Chosen.empty()) {
    if (HasToolkit(Chosen))
      return readToolkit(Which, Chosen);
    return createStringError(std::string("there is no ") + Names.Toolkit +
                             " in '" + Chosen + "': it lacks " +
                             llvm::join(Needed, " or "));
  }
  // A toolkit of the wrong version matters only if no later one will do.
  std::string FirstRefusal;
  for (const char *Root :
       IsCuda ? std::array{GPUTAINT_BUILD_CUDA, "/usr/local/cuda", "/opt/cuda"}
              : std::array{GPUTAINT_BUILD_ROCM, "/opt/rocm", "/usr"}) {
    if (!HasToolkit(Root))
      continue;
    Expected<Toolkit> Found = readToolkit(Which, Root);
    if (Found)
      return Found;
    std::string Refusal = toString(Found.takeError());
    if (FirstRefusal.empty())
      FirstRefusal = Refusal;
  }
  if (!FirstRefusal.empty())
    return createStringError(FirstRefusal);
  return createStringError(std::string("no ") + Names.Toolkit +
                           " was found; name one with " + Names.PathOption +
                           " or " + Names.PathVariable);
}

} // namespace gputaint

//===- Toolchain.cpp - Finds clang, the toolkits and gputaint -------------===//

#include "tools/common/Toolchain.h"
#include "common/Process.h"
#include "common/Text.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <unistd.h>
#include <vector>

namespace fs = std::filesystem;

namespace gputaint {

namespace {

constexpr char ClangVersion[] = GPUTAINT_CLANG_MAJOR;

std::string environment(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? Text : "";
}

/// Empty if \p Program does not run.
std::string majorVersion(const std::string &Program) {
  std::string Output = outputOf({Program, "-dumpversion"}).value_or("");
  return Output.substr(0, Output.find_first_not_of("0123456789"));
}

using Contents = std::vector<const char *>;

/// Fills in the version of a CUDA toolkit, and refuses one that is not
/// supported.
void readCudaVersion(Toolkit &Kit) {
  constexpr std::string_view Definition = "#define CUDART_VERSION";
  constexpr uint64_t Oldest = 12080;
  fs::path Path = Kit.Root / "include/cuda_runtime_api.h";
  std::ifstream Header(Path);
  std::optional<uint64_t> Number;
  for (std::string Line; !Number && std::getline(Header, Line);)
    if (Line.starts_with(Definition))
      Number = parseNumber(trim(Line.substr(Definition.size())));
  if (!Number)
    throw UsageError("cannot tell the version of the CUDA toolkit, since " +
                     Path.string() + " does not define CUDART_VERSION");
  Kit.Major = *Number / 1000;
  Kit.Minor = *Number % 1000 / 10;
  if (*Number < Oldest)
    throw UsageError("the CUDA toolkit in '" + Kit.Root.string() +
                     "' is version " + Kit.release() +
                     "; gputaint needs 12.8 or later");
  // Signatures change between major versions, so the runtime would misread the
  // arguments of a later one.
  if (Kit.Major > 13)
    throw UsageError("the CUDA toolkit in '" + Kit.Root.string() +
                     "' is version " + Kit.release() +
                     "; this gputaint knows the functions of CUDA 12 and 13 "
                     "only");
}

std::optional<Toolkit> toolkitAt(Vendor Which, const fs::path &Root,
                                 const Contents &Needed) {
  std::error_code Ignored;
  auto Has = [&](const char *File) { return fs::exists(Root / File, Ignored); };
  if (Root.empty() || !std::ranges::all_of(Needed, Has))
    return std::nullopt;
  fs::path Absolute = fs::absolute(Root);
  Toolkit Kit{Absolute,
              Absolute / (Has("lib64/libcudart.so") ? "lib64" : "lib")};
  if (Which == Vendor::Cuda)
    readCudaVersion(Kit);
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

TemporaryFolder::TemporaryFolder()
    : Path(fs::temp_directory_path() / "gputaint-XXXXXX") {
  if (!mkdtemp(Path.data()))
    throw UsageError("cannot make " + Path + ": " + std::strerror(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code Ignored;
  fs::remove_all(Path, Ignored);
}

fs::path findClang() {
  std::string Wanted = std::string("clang ") + ClangVersion;
  if (std::string Chosen = environment("GPUTAINT_CLANG"); !Chosen.empty()) {
    std::string Version = majorVersion(Chosen);
    if (Version == ClangVersion)
      return Chosen;
    throw UsageError(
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
  throw UsageError(Wanted +
                   " was not found; install it, or name it in GPUTAINT_CLANG");
}

std::string Toolkit::release() const { return concat(Major, '.', Minor); }

Toolkit Toolkit::find(Vendor Which, std::string Chosen) {
  const VendorNames &Names = namesOf(Which);
  bool IsCuda = Which == Vendor::Cuda;
  Contents Needed = IsCuda
                        ? Contents{"include/cuda_runtime.h", "nvvm/libdevice"}
                        : Contents{"include/hip/hip_runtime.h"};
  if (Chosen.empty())
    Chosen = environment(Names.PathVariable);
  if (!Chosen.empty()) {
    if (std::optional<Toolkit> Found = toolkitAt(Which, Chosen, Needed))
      return *Found;
    std::string Lacking;
    for (const char *File : Needed)
      Lacking.append(Lacking.empty() ? "" : " or ").append(File);
    throw UsageError(std::string("there is no ") + Names.Toolkit + " in '" +
                     Chosen + "': it lacks " + Lacking);
  }
  std::string FirstRefusal;
  for (const char *Root :
       IsCuda ? std::array{GPUTAINT_BUILD_CUDA, "/usr/local/cuda", "/opt/cuda"}
              : std::array{GPUTAINT_BUILD_ROCM, "/opt/rocm", "/usr"})
    try {
      if (std::optional<Toolkit> Found = toolkitAt(Which, Root, Needed))
        return *Found;
    } catch (const UsageError &WrongVersion) {
      if (FirstRefusal.empty())
        FirstRefusal = WrongVersion.what();
    }
  if (!FirstRefusal.empty())
    throw UsageError(FirstRefusal);
  throw UsageError(std::string("no ") + Names.Toolkit +
                   " was found; name one with " + Names.PathOption + " or " +
                   Names.PathVariable);
}

} // namespace gputaint

//===- Doctor.cpp - gputaint doctor ---------------------------------------===//

#include "tools/driver/Doctor.h"

#include "common/Process.h"
#include "common/Text.h"
#include "tools/common/Flags.h"

#include <dlfcn.h>
#include <fstream>
#include <functional>
#include <iostream>

namespace gputaint {
namespace {

namespace fs = std::filesystem;

constexpr char Probe[] = R"(
#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaMalloc hipMalloc
#endif
#include <gputaint.h>
__global__ void copy(int *Cells) { Cells[1] = Cells[0]; }
int main() {
  int *Cells = nullptr;
  size_t Tainted = 0;
  (void)cudaMalloc(&Cells, 8);
  gputaint_mark(Cells, 4, "probe");
  copy<<<1, 1>>>(Cells);
  gputaint_count(Cells, 8, &Tainted);
  return Tainted != 8;
}
)";

std::string findFile(const fs::path &Path, const std::string &Advice) {
  require(fs::exists(Path), Path.string() + " is missing; " + Advice);
  return Path;
}

/// Describes a CUDA toolkit, or throws if gputaint cannot build with it.
/// Toolkit::find() has already refused one that is too old or too new.
std::string judgeCudaToolkit(const Toolkit &Kit) {
  std::string Description =
      concat(Kit.Root.string(), ", version ", Kit.release());
  std::string Lacking;
  // Clang's own headers include the one of cuRAND.
  for (const fs::path &File :
       {Kit.Root / "bin/ptxas", Kit.Root / "bin/fatbinary",
        Kit.Root / "bin/nvlink", Kit.Root / "nvvm/libdevice/libdevice.10.bc",
        Kit.Root / "include/crt/host_config.h",
        Kit.Root / "include/curand_mtgp32_kernel.h",
        Kit.Libraries / "libcudart.so"})
    if (!fs::exists(File))
      Lacking += (Lacking.empty() ? "" : ", ") +
                 File.lexically_relative(Kit.Root).string();
  require(Lacking.empty(),
          Description + ", is incomplete: it lacks " + Lacking);
  // A path can mix the packages of several releases.
  require(outputOf({Kit.Root / "bin/ptxas", "--version"})
                  .value_or("")
                  .find("release " + Kit.release() + ',') != std::string::npos,
          Description +
              ", has a ptxas that does not run, or is of another version");
  return Description;
}

bool checkBuilds(Vendor Which) {
  TemporaryFolder Folder;
  std::string Source = Folder.Path +
                       (Which == Vendor::Hip ? "/probe.hip" : "/probe.cu"),
              Program = Folder.Path + "/probe",
              Language = namesOf(Which).Language;
  std::ofstream(Source) << Probe;
  auto Build = [&](const char *Option) {
    require(runAndWait({installPrefix() / "bin/gputaint-clang++", "-O1", Option,
                        Source, "-o", Program}) == 0,
            "clang failed, and its messages are above");
  };
  bool Emulates = check(Language + " in the emulator", true, [&] {
    Build("--emulate");
    require(runAndWait({Program}) == 0,
            "taint was not followed; unset the GPUTAINT_ variables, or install "
            "again");
    return "taint follows a kernel";
  });
  return check(Language + " for a GPU", true,
               [&] {
                 Build("--gputaint-mode=erase");
                 require(outputOf({installPrefix() / "bin/gputaint", "verify",
                                   Program})
                             .value_or("")
                             .ends_with("1 of 1 kernels erased\n"),
                         "the kernel is not erased; use a toolkit that "
                         "gputaint supports");
                 return "a kernel is erased";
               }) &&
         Emulates;
}

} // namespace

bool check(const std::string &Name, bool IsNeeded,
           const std::function<std::string()> &Test) {
  try {
    std::string Found = Test();
    std::cout << "ok       " << Name << ": " << Found << '\n' << std::flush;
    return true;
  } catch (const UsageError &Problem) {
    std::cout << (IsNeeded ? "PROBLEM  " : "note     ") << Name << ": "
              << Problem.what() << '\n'
              << std::flush;
    return false;
  }
}

void require(bool Holds, const std::string &Otherwise) {
  if (!Holds)
    throw UsageError(Otherwise);
}

std::string findDriver(Vendor Which) {
  if (Which == Vendor::Hip)
    return findFile("/dev/kfd",
                    "install the amdgpu driver, or build with --emulate");
  // A driver serves every toolkit of its own major version or an earlier one.
  unsigned Major = Toolkit::find(Which).Major;
  void *Library = dlopen("libcuda.so.1", RTLD_LAZY);
  void *Ask = Library ? dlsym(Library, "cuDriverGetVersion") : nullptr;
  int Version = 0;
  require(Ask && reinterpret_cast<int (*)(int *)>(Ask)(&Version) == 0 &&
              unsigned(Version) / 1000 >= Major,
          concat("there is none for CUDA ", Major, "; install NVIDIA's driver ",
                 Major == 12 ? "570" : "580",
                 " or later, or build with --emulate"));
  return "for CUDA " + std::to_string(Version / 1000);
}

bool runDoctor() {
  bool Works = check("clang", true, [] { return findClang().string(); });
  Works &= check("plugin", true, [] {
    findFile(installPrefix() / "lib/libGPUTaintClang.so",
             "install gputaint again");
    return findFile(installPrefix() / "lib/libGPUTaint.so",
                    "install gputaint again");
  });
  check("symbolizer", false, [] {
    for (const std::string &Name :
         {(findClang().parent_path() / "llvm-symbolizer").string(),
          std::string("llvm-symbolizer")})
      if (outputOf({Name, "--version"}))
        return Name;
    throw UsageError("reports will have no host lines; install "
                     "llvm-symbolizer, or name it in GPUTAINT_SYMBOLIZER");
  });
  bool CanBuild = Works, HasToolkit = false;
  for (Vendor Which : {Vendor::Cuda, Vendor::Hip}) {
    const VendorNames &Names = namesOf(Which);
    // One vendor is enough, unless the user has named the other's toolkit.
    bool IsNamed = std::getenv(Names.PathVariable) != nullptr;
    if (!check(Names.Toolkit, IsNamed, [&] {
          require(hasBackEnd(Which), "this gputaint was built without it; "
                                     "build it again where one is installed");
          Toolkit Kit = Toolkit::find(Which);
          return Which == Vendor::Cuda ? judgeCudaToolkit(Kit)
                                       : Kit.Root.string();
        })) {
      Works &= !IsNamed;
      continue;
    }
    HasToolkit = true;
    Works &= CanBuild && checkBuilds(Which);
    check(std::string(Names.Language) + " driver", false,
          [&] { return findDriver(Which); });
  }
  return Works && HasToolkit;
}

} // namespace gputaint

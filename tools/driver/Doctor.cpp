//===- Doctor.cpp - gputaint doctor ---------------------------------------===//

#include "tools/driver/Doctor.h"

#include "common/Process.h"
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
  constexpr int Cuda13 = 13000;
  void *Library = dlopen("libcuda.so.1", RTLD_LAZY);
  void *Ask = Library ? dlsym(Library, "cuDriverGetVersion") : nullptr;
  int Version = 0;
  require(Ask && reinterpret_cast<int (*)(int *)>(Ask)(&Version) == 0 &&
              Version >= Cuda13,
          "there is none for CUDA 13; install NVIDIA's driver 580 or later, or "
          "build with --emulate");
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
          return Toolkit::find(Which).Root.string();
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

//===- Doctor.cpp - gputaint doctor ---------------------------------------===//

#include "tools/driver/Doctor.h"

#include "common/Text.h"
#include "tools/common/Files.h"
#include "tools/common/Process.h"

#include <dlfcn.h>

#include <iostream>

using llvm::createStringError;
using llvm::Expected;

namespace gputaint {
namespace {

namespace fs = std::filesystem;

/// The smallest program that shows that tracking works. It exits with 0 if
/// taint has followed the kernel's copy.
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

Expected<std::string> findFile(const fs::path &Path,
                               const std::string &Advice) {
  if (!fs::exists(Path))
    return createStringError(Path.string() + " is missing; " + Advice);
  return Path.string();
}

Expected<std::string> describeClang() {
  Expected<fs::path> Clang = findClang();
  if (!Clang)
    return Clang.takeError();
  return Clang->string();
}

Expected<std::string> findPlugin() {
  constexpr char Advice[] = "install gputaint again";
  if (llvm::Error Missing =
          findFile(installPrefix() / "lib/libGPUTaintClang.so", Advice)
              .takeError())
    return Missing;
  return findFile(installPrefix() / "lib/libGPUTaint.so", Advice);
}

Expected<std::string> findSymbolizer() {
  Expected<fs::path> Clang = findClang();
  if (!Clang)
    return Clang.takeError();
  for (const std::string &Name :
       Arguments{Clang->parent_path() / "llvm-symbolizer", "llvm-symbolizer"})
    if (outputOf({Name, "--version"}))
      return Name;
  return createStringError(
      "reports will have no host lines; install "
      "llvm-symbolizer, or name it in GPUTAINT_SYMBOLIZER");
}

/// Describes a CUDA toolkit, or fails if it lacks a part that builds need.
/// Toolkit::find() has already refused one that is too old or too new.
Expected<std::string> describeCudaToolkit(const Toolkit &Kit) {
  std::string Description =
      concat(Kit.Root.string(), ", version ", Kit.release());
  std::string Lacking;
  // The last header is cuRAND's, which clang's own CUDA headers include.
  for (const fs::path &File :
       {Kit.Root / "bin/ptxas", Kit.Root / "bin/fatbinary",
        Kit.Root / "bin/nvlink", Kit.Root / "nvvm/libdevice/libdevice.10.bc",
        Kit.Root / "include/crt/host_config.h",
        Kit.Root / "include/curand_mtgp32_kernel.h",
        Kit.Libraries / "libcudart.so"})
    if (!fs::exists(File))
      Lacking += (Lacking.empty() ? "" : ", ") +
                 File.lexically_relative(Kit.Root).string();
  if (!Lacking.empty())
    return createStringError(Description + ", is incomplete: it lacks " +
                             Lacking);
  // One folder can mix the packages of several releases.
  if (!llvm::StringRef(
           outputOf({Kit.Root / "bin/ptxas", "--version"}).value_or(""))
           .contains("release " + Kit.release() + ','))
    return createStringError(
        Description +
        ", has a ptxas that does not run, or is of another version");
  return Description;
}

Expected<std::string> describeToolkit(Vendor Which) {
  if (!hasBackEnd(Which))
    return createStringError("this gputaint was built without it; build it "
                             "again where one is installed");
  Expected<Toolkit> Kit = Toolkit::find(Which);
  if (!Kit)
    return Kit.takeError();
  if (Which == Vendor::Cuda)
    return describeCudaToolkit(*Kit);
  return Kit->Root.string();
}

/// Builds the probe into \p Program, with gputaint's \p Option.
llvm::Error buildProbe(Vendor Which, const char *Option,
                       const std::string &Program) {
  std::string Source = Program + (Which == Vendor::Hip ? ".hip" : ".cu");
  if (llvm::Error Failure = writeFile(Source, Probe))
    return Failure;
  return buildWithDriver({"-O1", Option, Source, "-o", Program});
}

Expected<std::string> checkTracking(Vendor Which, const std::string &Program) {
  if (llvm::Error Failure = buildProbe(Which, "--emulate", Program))
    return Failure;
  if (runAndWait({Program}) != 0)
    return createStringError("taint was not followed; unset the GPUTAINT_ "
                             "variables, or install again");
  return "taint follows a kernel";
}

Expected<std::string> checkErasure(Vendor Which, const std::string &Program) {
  if (llvm::Error Failure = buildProbe(Which, "--gputaint-mode=erase", Program))
    return Failure;
  if (!outputOf({installPrefix() / "bin/gputaint", "verify", Program})
           .value_or("")
           .ends_with("1 of 1 kernels erased\n"))
    return createStringError(
        "the kernel is not erased; use a toolkit that gputaint supports");
  return "a kernel is erased";
}

bool checkBuilds(Vendor Which) {
  TemporaryFolder Folder;
  std::string Program = Folder.Path + "/probe",
              Language = namesOf(Which).Language;
  bool Tracks = printCheck(Language + " in the emulator", true,
                           checkTracking(Which, Program));
  bool Erases =
      printCheck(Language + " for a GPU", true, checkErasure(Which, Program));
  return Tracks && Erases;
}

} // namespace

bool printCheck(const std::string &Name, bool IsNeeded,
                Expected<std::string> Outcome) {
  if (Outcome) {
    std::cout << "ok       " << Name << ": " << *Outcome << '\n' << std::flush;
    return true;
  }
  std::cout << (IsNeeded ? "PROBLEM  " : "note     ") << Name << ": "
            << toString(Outcome.takeError()) << '\n'
            << std::flush;
  return false;
}

llvm::Error buildWithDriver(Arguments Words) {
  Words.insert(Words.begin(), installPrefix() / "bin/gputaint-clang++");
  if (runAndWait(Words) != 0)
    return createStringError("clang failed, and its messages are above");
  return llvm::Error::success();
}

Expected<std::string> describeDriverApi(Vendor Which) {
  if (Which == Vendor::Hip)
    return findFile("/dev/kfd",
                    "install the amdgpu driver, or build with --emulate");
  Expected<Toolkit> Kit = Toolkit::find(Which);
  if (!Kit)
    return Kit.takeError();
  void *Library = dlopen("libcuda.so.1", RTLD_LAZY);
  auto *GetVersion = reinterpret_cast<int (*)(int *)>(
      Library ? dlsym(Library, "cuDriverGetVersion") : nullptr);
  // The driver API serves every toolkit of its own major version or an earlier
  // one.
  int Version = 0;
  if (!GetVersion || GetVersion(&Version) != 0 ||
      unsigned(Version) / 1000 < Kit->Major)
    return createStringError(concat("there is none for CUDA ", Kit->Major,
                                    "; install NVIDIA's driver ",
                                    Kit->Major == 12 ? "570" : "580",
                                    " or later, or build with --emulate"));
  return "for CUDA " + std::to_string(Version / 1000);
}

bool runDoctor() {
  bool Works = printCheck("clang", true, describeClang());
  Works &= printCheck("plugin", true, findPlugin());
  printCheck("symbolizer", false, findSymbolizer());
  bool CanBuild = Works, HasToolkit = false;
  for (Vendor Which : {Vendor::Cuda, Vendor::Hip}) {
    const VendorNames &Names = namesOf(Which);
    // One vendor is enough, unless the user has named the other's toolkit.
    bool IsNamed = std::getenv(Names.PathVariable) != nullptr;
    if (!printCheck(Names.Toolkit, IsNamed, describeToolkit(Which))) {
      Works &= !IsNamed;
      continue;
    }
    HasToolkit = true;
    Works &= CanBuild && checkBuilds(Which);
    printCheck(concat(Names.Language, " driver"), false,
               describeDriverApi(Which));
  }
  return Works && HasToolkit;
}

} // namespace gputaint

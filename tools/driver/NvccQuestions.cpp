//===- NvccQuestions.cpp - What build systems ask nvcc --------------------===//

#include "tools/driver/NvccQuestions.h"

#include "common/Text.h"
#include "tools/driver/NvccTranslation.h"
#include "tools/driver/Targets.h"

#include <iostream>

namespace gputaint {
namespace {

std::string inQuotes(const char *Option, const std::filesystem::path &Path) {
  return concat('"', Option, Path.string(), '"');
}

std::string libraryFolders(const Toolkit &Kit) {
  return inQuotes("-L", Kit.Libraries / "stubs") + " " +
         inQuotes("-L", Kit.Libraries);
}

void printArchitectures(const Toolkit &Kit, bool Virtual, bool Real) {
  for (const SmName &Name : supportedArchitectures(Kit))
    if (Virtual && Real)
      std::cout << "arch=compute_" << Name.Number << ",code=" << Name.text()
                << '\n';
    else
      std::cout << (Virtual ? "compute_" : "sm_") << Name.Number << '\n';
}

} // namespace

bool answerQuestion(const NvccLine &Line, const BuildOptions &Options) {
  bool Virtual = Line.has("list-gpu-arch"), Real = Line.has("list-gpu-code");
  if (Line.has("help"))
    std::cout << "usage: gputaint-nvcc [OPTION...] FILE...\n\n"
              << "gputaint's options:\n"
              << BuildOptions::help()
              << "  --cuda-path=DIR\n      the toolkit\n\n"
              << "nvcc's options, and what becomes of each:\n"
              << NvccLine::help();
  else if (Line.has("version"))
    std::cout << "gputaint-nvcc " GPUTAINT_VERSION ", which stands in for "
                 "nvcc: NVIDIA (R) Cuda compiler driver\n"
              << "Cuda compilation tools, release "
              << Options.toolkit().release() << ", V"
              << fullVersion(Options.toolkit()) << '\n';
  else if (Virtual || Real)
    printArchitectures(Options.toolkit(), Virtual, Real);
  else
    return false;
  return true;
}

void printSettings(const Toolkit &Kit, const Arguments &Architectures) {
  std::cerr << "#$ TOP=" << Kit.Root.string() << "\n#$ NVVMIR_LIBRARY_DIR="
            << (Kit.Root / "nvvm/libdevice").string()
            << "\n#$ INCLUDES=" << inQuotes("-I", Kit.Root / "include");
  if (Kit.Major >= 13)
    std::cerr << "\n#$ SYSTEM_INCLUDES=\"-isystem\" "
              << inQuotes("", Kit.Root / "include/cccl");
  std::cerr << "\n#$ LIBRARIES=" << libraryFolders(Kit)
            << "\n#$ ARCHITECTURES=";
  for (const std::string &Name : Architectures)
    std::cerr << " -arch compute_" << Name.substr(Name.find('_') + 1);
  std::cerr << '\n';
}

/// CMake learns how to link from what `nvcc --verbose` prints, so the two lines
/// here are written for its parser. It adds what follows each `-l` on the line
/// for `ld` to the targets that it links with the C++ compiler, and keeps
/// nothing else of that line. A name that starts with a dash arrives as an
/// option. There is no `-lcudart`, which CMake would put ahead of the runtime.
/// The first word of the last line becomes the linker of the CUDA targets.
void printHostLink(const BuildOptions &Options) {
  std::string Libraries, RunPaths;
  for (const std::filesystem::path &Library : Options.sharedLibraries()) {
    Libraries += " " + inQuotes("-l", Library);
    std::string RunPath =
        " " + inQuotes("-l-Wl,-rpath,'", Library.parent_path().string() + "'");
    if (!RunPaths.ends_with(RunPath))
      RunPaths += RunPath;
  }
  std::string Rest = " -lstdc++ -lm " + libraryFolders(Options.toolkit());
  // g++ may leave out a library that defines nothing that the program names.
  std::cerr << "ld" << RunPaths << " -l-Wl,--push-state,--no-as-needed"
            << Libraries << " -l-Wl,--pop-state" << Rest << '\n'
            << inQuotes("", installPrefix() / "libexec/gputaint/host-link")
            << Libraries << Rest << '\n';
}

} // namespace gputaint

//===- Command.cpp - gputaint run -----------------------------------------===//

#include "tools/run/Command.h"

#include "tools/common/Errors.h"
#include "tools/common/OptionParser.h"
#include "tools/common/Process.h"
#include "tools/driver/ClangLine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Program.h"

#include <cstdlib>
#include <cstring>

namespace gputaint::run {

namespace {

/// Besides these, the command takes the options of BuildOptions.
constexpr CommandOption RunOptions[] = {
    {"--mpi", "also preload the library that carries taint between ranks"},
    {"-xcuda", "use the runtime for CUDA"},
    {"-xhip", "use the runtime for HIP"},
    {"--offload-arch=NAME", "compile Triton's kernels for this architecture"},
    {"--cuda-path=DIR", "build with this toolkit, and name it in CUDA_HOME"},
};

/// Puts \p Items before those that a variable lists already.
void prepend(const char *Variable, Arguments Items,
             const char *Separator = ":") {
  if (const char *Former = std::getenv(Variable); Former && *Former)
    Items.emplace_back(Former);
  setenv(Variable, llvm::join(Items, Separator).c_str(), /*replace=*/1);
}

/// Whether \p Program is a binary with HIP's device code. It must not get the
/// runtime for CUDA, which would answer its calls of gputaint.h.
bool isHipProgram(const std::string &Program) {
  llvm::ErrorOr<std::string> Path = llvm::sys::findProgramByName(Program);
  std::optional File = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(Path ? *Path : ""));
  return File && llvm::any_of(File->getBinary()->sections(), [](auto Section) {
           return llvm::expectedToOptional(Section.getName()) == ".hip_fatbin";
         });
}

/// Returns the libraries to preload, in the order in which they hide each
/// other.
Arguments librariesFor(const BuildOptions &Options, bool WithMpi) {
  const VendorNames &Names = namesOf(Options.vendor());
  Arguments Files;
  auto Add = [&](const std::string &Name) {
    Files.push_back(installPrefix() / "lib" / ("lib" + Name + ".so"));
  };
  if (WithMpi &&
      !std::filesystem::exists(installPrefix() / "lib/libgputaint_mpi.so"))
    exitWithError("the library for MPI is not installed; docs/mpi.md says how "
                  "to build it for your MPI");
  bool HasRuntime = Options.tracks() || Options.erases();
  if (WithMpi && HasRuntime)
    Add("gputaint_mpi");
  if (HasRuntime)
    Add(Names.Runtime);
  // The first library that needs the C++ library decides which copy is loaded.
  // The emulator has a search path of its own, and would hide the newer copy
  // that a program from conda brings. A bare name follows the program's path.
  if (!HasRuntime && Options.emulates())
    Files.emplace_back("libstdc++.so.6");
  // On a GPU, the program chooses the vendor's library itself.
  if (Options.emulates())
    Add(Names.Emulator);
  return Files;
}

} // namespace

std::string usage() {
  return "run starts COMMAND with the runtime preloaded and the Python package "
         "on its path.\nIt takes the options of flags, for the kernels that "
         "Python compiles, and:\n" +
         describeOptions(RunOptions);
}

void start(const Arguments &Given) {
  // No option has its value in the next word, so the first other word starts
  // the command.
  auto End = llvm::find_if(Given, [](const std::string &Word) {
    return Word == "--" || !Word.starts_with('-');
  });
  Arguments Command(End + (End != Given.end() && *End == "--"), Given.end());
  BuildOptions Options;
  Arguments Flags;
  bool WithMpi = false;
  for (const auto &[Name, Value, Word] :
       parseCommand(RunOptions, {Given.begin(), End})) {
    if (Name == "--mpi") {
      WithMpi = true;
      continue;
    }
    if (Word == "--gputaint-runtime=static")
      exitWithError("the static runtime is linked, and cannot be preloaded");
    Options.observe(Word, "");
    if (!Options.take(Word) && Name.empty())
      exitWithError("run has no option '" + Word + "'; see gputaint --help");
    Flags.push_back(Word);
    // PyTorch looks there for the headers and libraries of an extension.
    if (Name == "--cuda-path=")
      setenv("CUDA_HOME", std::filesystem::absolute(Value).c_str(), 1);
  }
  if (Command.empty())
    exitWithError(
        "run needs a command, as in: gputaint run --emulate python app.py");
  if (isHipProgram(Command.front()))
    Options.observe("-xhip", "");
  if (Options.vendor() == Vendor::Hip && !llvm::is_contained(Flags, "-xhip"))
    Flags.emplace_back("-xhip");

  std::filesystem::path Home = installPrefix();
  if (Home.string().find_first_of(" :") != std::string::npos)
    exitWithError("the dynamic loader cannot preload from '" + Home.string() +
                  "', since that path has a space or a colon");
  prepend("LD_PRELOAD", librariesFor(Options, WithMpi));
  // Frameworks open the driver API's library by its name.
  if (Options.emulates())
    prepend("LD_LIBRARY_PATH", {Home / "libexec/gputaint/emulate/driver"});
  prepend("PATH", {Home / "bin"});
  prepend("PYTHONPATH", {Home / "lib/gputaint/python"});
  prepend("PYTEST_PLUGINS", {"gputaint.pytest_plugin"}, ",");
  setenv("GPUTAINT_PREFIX", Home.c_str(), 1);
  setenv("GPUTAINT_FLAGS", shellLine(Flags).c_str(), 1);
  replaceProcess(Command);
  exitWithError("cannot start '" + Command.front() +
                "': " + std::strerror(errno));
}

} // namespace gputaint::run

//===- Toolchain.cpp - Finds clang, the CUDA toolkit and gputaint ---------===//

#include "tools/Toolchain.h"

#include <cstdlib>
#include <optional>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace gputaint {

namespace {

constexpr char ClangVersion[] = GPUTAINT_CLANG_MAJOR;

std::string environment(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? Text : "";
}

/// Empty if \p Program does not run.
std::string majorVersion(std::string Program) {
  int Pipe[2];
  if (pipe(Pipe) != 0)
    return "";
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Pipe[1], STDOUT_FILENO);
  std::string Flag = "-dumpversion", Output(32, '\0');
  char *Arguments[] = {Program.data(), Flag.data(), nullptr};
  pid_t Child = 0;
  bool Started = posix_spawnp(&Child, Arguments[0], &Actions, nullptr,
                              Arguments, environ) == 0;
  posix_spawn_file_actions_destroy(&Actions);
  close(Pipe[1]);
  bool Answered = read(Pipe[0], Output.data(), Output.size() - 1) > 0;
  close(Pipe[0]);
  if (Started)
    waitpid(Child, nullptr, 0);
  return Answered ? Output.substr(0, Output.find_first_not_of("0123456789"))
                  : "";
}

std::optional<CudaToolkit> toolkitAt(const fs::path &Root) {
  std::error_code Ignored;
  for (const char *Needed :
       {"include/cuda_runtime.h", "nvvm/libdevice/libdevice.10.bc"})
    if (!fs::exists(Root / Needed, Ignored))
      return std::nullopt;
  fs::path Absolute = fs::absolute(Root);
  return CudaToolkit{
      Absolute,
      Absolute / (fs::exists(Root / "lib64", Ignored) ? "lib64" : "lib")};
}

} // namespace

fs::path installPrefix() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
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

CudaToolkit CudaToolkit::find(std::string Chosen) {
  if (Chosen.empty())
    Chosen = environment("CUDA_PATH");
  if (!Chosen.empty()) {
    if (std::optional<CudaToolkit> Found = toolkitAt(Chosen))
      return *Found;
    throw UsageError("there is no CUDA toolkit in '" + Chosen +
                     "': it lacks include/cuda_runtime.h or nvvm/libdevice");
  }
  for (const char *Root : {GPUTAINT_BUILD_CUDA, "/usr/local/cuda", "/opt/cuda"})
    if (std::optional<CudaToolkit> Found = toolkitAt(Root))
      return *Found;
  throw UsageError(
      "no CUDA toolkit was found; name one with --cuda-path= or CUDA_PATH");
}

} // namespace gputaint

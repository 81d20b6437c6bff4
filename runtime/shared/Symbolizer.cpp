//===- Symbolizer.cpp - One llvm-symbolizer for the whole run -------------===//
//
// The symbolizer starts when the first address is looked up, and ends when the
// program does. The program must not notice it. So it is not the program's
// child, for which `wait` would wait; it keeps none of the program's files
// open; and it is outside the process group, to which a terminal sends signals.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/host/Build.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <map>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gputaint::build {
namespace {

/// Starts the symbolizer. Returns a socket that is both its input and its
/// output, or -1 if no socket can be made.
int start() {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return -1;
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Ends[1], STDOUT_FILENO);
  std::error_code Ignored;
  for (const auto &Open :
       std::filesystem::directory_iterator("/proc/self/fd", Ignored))
    if (std::optional File = parseNumber(Open.path().filename().native());
        File && *File != STDOUT_FILENO)
      posix_spawn_file_actions_addclose(&Actions, int(*File));
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setflags(&Attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  // A shell starts the symbolizer in the background and exits, so the
  // symbolizer is not the program's child. Its environment has only PATH. It
  // therefore neither preloads this library nor asks a debuginfod server.
  std::optional Chosen = setting("GPUTAINT_SYMBOLIZER");
  std::string Program = Chosen.value_or(
      access(GPUTAINT_BUILD_SYMBOLIZER, X_OK) == 0 ? GPUTAINT_BUILD_SYMBOLIZER
                                                   : "llvm-symbolizer");
  std::string Shell = "/bin/sh", Option = "-c",
              Script = R"("$0" <&1 2>/dev/null &)",
              Path = "PATH=" + setting("PATH").value_or("/usr/bin");
  char *Arguments[] = {Shell.data(), Option.data(), Script.data(),
                       Program.data(), nullptr},
       *Environment[] = {Path.data(), nullptr};
  pid_t Child = 0;
  if (posix_spawn(&Child, Arguments[0], &Actions, &Attributes, Arguments,
                  Environment) == 0)
    TEMP_FAILURE_RETRY(waitpid(Child, nullptr, 0));
  posix_spawnattr_destroy(&Attributes);
  posix_spawn_file_actions_destroy(&Actions);
  close(Ends[1]);
  // The time limit is long, because the first answer has to wait until the
  // program's debug information has been read.
  timeval Timeout{.tv_sec = 120, .tv_usec = 0};
  setsockopt(Ends[0], SOL_SOCKET, SO_RCVTIMEO, &Timeout, sizeof Timeout);
  return Ends[0];
}

/// Returns the inode of an open file, or 0. It changes if the program closes
/// the descriptor, even if the number is then used for another file.
ino_t identityOf(int File) {
  struct stat Facts{};
  return fstat(File, &Facts) == 0 ? Facts.st_ino : 0;
}

/// Sends \p Line to the symbolizer and returns its answer, which ends in an
/// empty line. Returns std::nullopt if the symbolizer has gone, or does not
/// answer in time.
std::optional<std::string> ask(int Socket, const std::string &Line) {
  if (TEMP_FAILURE_RETRY(send(Socket, Line.data(), Line.size(),
                              MSG_NOSIGNAL)) != std::ssize(Line))
    return std::nullopt;
  std::string Answer;
  while (!Answer.ends_with("\n\n")) {
    char Buffer[4096];
    ssize_t Got = TEMP_FAILURE_RETRY(recv(Socket, Buffer, sizeof Buffer, 0));
    if (Got <= 0)
      return std::nullopt;
    Answer.append(Buffer, Got);
  }
  return Answer;
}

} // namespace

std::string symbolize(const std::string &Binary, uint64_t Offset) {
  static int Socket = -1;
  static ino_t Identity = 0;
  static pid_t Owner = 0;
  static bool HasFailed = false;
  if (HasFailed)
    return "";
  // Start a new symbolizer in a forked child, which must not share its
  // parent's, and after the program has closed the socket, as a daemon does.
  if (Owner != getpid() || identityOf(Socket) != Identity) {
    Socket = start();
    Identity = identityOf(Socket);
    Owner = getpid();
  }

  // The symbolizer's input has no way to escape a quote or a line break. A file
  // with one in its name is therefore named by a descriptor in /proc. The
  // descriptor stays open, because the symbolizer caches files by name, and the
  // number must not come to mean another file.
  std::string Name = Binary;
  if (Name.find_first_of("\"\r\n") != std::string::npos) {
    static auto &Descriptors = *new std::map<std::string, int>;
    auto [Descriptor, IsNew] = Descriptors.try_emplace(Binary);
    if (IsNew)
      Descriptor->second = open(Binary.c_str(), O_RDONLY | O_CLOEXEC);
    Name = concat("/proc/", Owner, "/fd/", Descriptor->second);
  }
  std::optional Answer =
      ask(Socket, concat('"', Name, "\" 0x", std::hex, Offset, '\n'));
  HasFailed = !Answer;
  return Answer.value_or("");
}

} // namespace gputaint::build

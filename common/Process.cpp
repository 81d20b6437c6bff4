//===- Process.cpp - Runs other programs ----------------------------------===//

#include "common/Process.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gputaint {
namespace {

std::vector<char *> pointersTo(std::vector<std::string> &Command) {
  std::vector<char *> Pointers(Command.size() + 1);
  std::ranges::transform(Command, Pointers.begin(),
                         [](std::string &S) { return S.data(); });
  return Pointers;
}

} // namespace

std::optional<std::string> outputOf(std::vector<std::string> Command) {
  int Pipe[2];
  if (pipe2(Pipe, O_CLOEXEC) != 0)
    return std::nullopt;
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Pipe[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&Actions, STDIN_FILENO, "/dev/null",
                                   O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&Actions, STDERR_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  std::vector<char *> Arguments = pointersTo(Command);
  pid_t Child = 0;
  int Failed = posix_spawnp(&Child, Arguments[0], &Actions, nullptr,
                            Arguments.data(), environ);
  posix_spawn_file_actions_destroy(&Actions);
  close(Pipe[1]);

  std::string Output;
  char Buffer[4096];
  for (ssize_t Got = 0; (Got = ::read(Pipe[0], Buffer, sizeof Buffer)) != 0;) {
    if (Got > 0)
      Output.append(Buffer, Got);
    else if (errno != EINTR)
      break;
  }
  close(Pipe[0]);
  if (Failed)
    return std::nullopt;
  waitpid(Child, nullptr, 0);
  return Output;
}

int runAndWait(std::vector<std::string> Command) {
  constexpr int CannotStart = 127, BySignal = 128;
  pid_t Child = 0;
  int Status = 0;
  if (posix_spawnp(&Child, Command.front().c_str(), nullptr, nullptr,
                   pointersTo(Command).data(), environ) != 0 ||
      waitpid(Child, &Status, 0) != Child)
    return CannotStart;
  return WIFEXITED(Status) ? WEXITSTATUS(Status) : BySignal + WTERMSIG(Status);
}

void replaceProcess(std::vector<std::string> Command) {
  execvp(Command.front().c_str(), pointersTo(Command).data());
}

} // namespace gputaint

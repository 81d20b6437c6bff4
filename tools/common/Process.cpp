//===- Process.cpp - Runs other programs ----------------------------------===//

#include "tools/common/Process.h"

#include "tools/common/Errors.h"
#include "tools/common/Files.h"

#include "llvm/Support/Program.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gputaint {
namespace {

/// Runs \p Command and returns its exit status, or std::nullopt if it cannot
/// start. \p Redirects is empty, or has a file for each standard stream.
std::optional<int> execute(const Arguments &Command,
                           ArrayRef<std::optional<StringRef>> Redirects) {
  constexpr int KilledBySignal = 128;
  ErrorOr<std::string> Program = sys::findProgramByName(Command.front());
  if (!Program)
    return std::nullopt;
  SmallVector<StringRef> Words(Command.begin(), Command.end());
  sys::ProcessInfo Child =
      sys::ExecuteNoWait(*Program, Words, std::nullopt, Redirects);
  // sys::Wait() gives one status for all signals, and hides the statuses 126
  // and 127. Our callers pass the status on, so they need the real one. This
  // can use sys::ExecuteAndWait() once that function reports it.
  int Status = 0;
  if (Child.Pid == sys::ProcessInfo::InvalidPid ||
      waitpid(Child.Pid, &Status, 0) != Child.Pid)
    return std::nullopt;
  return WIFEXITED(Status) ? WEXITSTATUS(Status)
                           : KilledBySignal + WTERMSIG(Status);
}

} // namespace

std::string environmentVariable(const char *Name) {
  const char *Text = std::getenv(Name);
  return Text ? Text : "";
}

std::optional<std::string> outputOf(const Arguments &Command) {
  TemporaryFolder Folder;
  std::string Output = Folder.Path + "/output";
  // To LLVM, an empty name stands for /dev/null.
  if (!execute(Command, {StringRef(), StringRef(Output), StringRef()}))
    return std::nullopt;
  return ExitOnErr(readFile(Output))->getBuffer().str();
}

int runAndWait(const Arguments &Command) {
  return execute(Command, {}).value_or(CannotStartStatus);
}

void replaceProcess(Arguments Command) {
  std::vector<char *> Words;
  for (std::string &Word : Command)
    Words.push_back(Word.data());
  Words.push_back(nullptr);
  execvp(Words.front(), Words.data());
}

} // namespace gputaint

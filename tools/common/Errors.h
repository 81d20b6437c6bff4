//===- Errors.h - How the tools report a failure ----------------*- C++ -*-===//
//
// Every failure in the tools is an llvm::Error whose message tells the user
// what to mend. There are two kinds of code:
//
//   - Code whose caller may want to go on returns `Error` or `Expected`. This
//     is true of the readers of files, of the verifier, and of the searches
//     for clang and the toolkits.
//   - Code that carries out a command has nothing left to do after a failure.
//     It passes the error to ExitOnErr, or calls exitWithError(). This is true
//     of the compiler drivers and of the patch step.
//
// Both functions end the process with exit(), so destructors of local objects
// do not run. A TemporaryFolder is removed all the same.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_ERRORS_H
#define GPUTAINT_TOOLS_COMMON_ERRORS_H

#include "llvm/Support/Error.h"

#include <exception>

namespace gputaint {

/// Returns the value of an `Expected`, or prints its error and ends the
/// process. runTool() sets the program's name and the exit status.
inline llvm::ExitOnError ExitOnErr;

/// Prints \p Message as ExitOnErr prints an error, and ends the process.
[[noreturn]] inline void exitWithError(const llvm::Twine &Message) {
  ExitOnErr(llvm::createStringError(Message));
  llvm_unreachable("ExitOnErr has ended the process");
}

/// Calls \p Body, which is the work of a tool's main(), and returns its exit
/// status. After an error, the message is printed under \p Name and the process
/// ends with \p FailureStatus.
inline int runTool(const std::string &Name, int FailureStatus,
                   llvm::function_ref<int()> Body) {
  ExitOnErr = llvm::ExitOnError(Name + ": error: ", FailureStatus);
  // The tools throw nothing, but the standard library does, as when the current
  // folder has been deleted or memory runs out.
  try {
    return Body();
  } catch (const std::exception &Failure) {
    exitWithError(Failure.what());
  }
}

} // namespace gputaint

#endif

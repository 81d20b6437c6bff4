//===- PythonPackage.cpp - What the Python package calls ------------------===//
//
// The package in python/ is a thin layer over gputaint.h and over the functions
// here, which python/gputaint/_runtime.py declares to ctypes.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Operators.h"
#include "runtime/host/Runtime.h"

using namespace gputaint;

#define EXPORTED extern "C" __attribute__((visibility("default")))

namespace {

/// The bit of a scope's number that says whether it is an operator's. The bits
/// below it are the scope's stack.
constexpr uint64_t OperatorBit = uint64_t(1) << 32;

/// \p StreamOrNull points to the stream, or is null for the CPU.
std::optional<Stream> streamAt(const Stream *StreamOrNull) {
  return StreamOrNull ? std::optional(*StreamOrNull) : std::nullopt;
}

} // namespace

/// A Python program marks and allocates before it loads any kernel. This tells
/// the runtime what to do until then, as a module's registration would.
EXPORTED void __gputaint_start(bool Tracks, bool Erases, bool HasLabels) {
  abi::Mode Mode = !Tracks  ? abi::Mode::Erase
                   : Erases ? abi::Mode::Both
                            : abi::Mode::Track;
  Session S(Session::Plain);
  S->Modules.recordBuild(S, nullptr, Mode, abi::versionFor({HasLabels}));
}

/// Opens a scope in which every call of this thread has the present Python line
/// as its stack. Returns the number that __gputaint_leave() needs.
EXPORTED uint64_t __gputaint_enter(bool IsOperator) {
  uint64_t Outer =
      StackDepot::Pinned | (operators::isRunning() ? OperatorBit : 0);
  if (Runtime::get().Mode.tracks())
    StackDepot::Pinned = Runtime::get().Stacks.capturePython();
  if (IsOperator)
    operators::setRunning(true);
  return Outer;
}

EXPORTED void __gputaint_leave(uint64_t Outer) {
  StackDepot::Pinned = StackDepot::Id(Outer);
  operators::setRunning((Outer & OperatorBit) != 0);
}

EXPORTED int __gputaint_copy_taint(const gputaint_view *To,
                                   const gputaint_view *From, bool Converts,
                                   const Stream *In) {
  return operators::copy(*To, *From, Converts, streamAt(In));
}

EXPORTED int __gputaint_mix_taint(const gputaint_view *To, size_t ToCount,
                                  const gputaint_view *From, size_t FromCount,
                                  const char *Name, const Stream *In) {
  return operators::mix({To, ToCount}, {From, FromCount}, Name, streamAt(In));
}

EXPORTED int __gputaint_reveal(const gputaint_view *From, size_t FromCount,
                               const char *Name, Stream In) {
  return operators::reveal({From, FromCount}, Name, In);
}

/// Reports that taint does not follow \p What, if there may be a secret.
EXPORTED void __gputaint_unfollowed(const char *What) {
  Session S(Session::WithStack);
  if (S->Mode.followsCopies())
    S->Findings.reportUntracked(S,
                                std::string("taint does not follow ") + What);
}

/// Reports a way round the runtime, now or when the first secret comes.
EXPORTED void __gputaint_bypassed(const char *Reason) {
  Session S(Session::WithStack);
  S->Findings.reportBypass(S, Reason);
}

/// Prints \p Reason once as an error, and makes the run fail, in every mode.
EXPORTED void __gputaint_fail(const char *Reason) {
  Session(Session::Plain)->Results.addError(Reason);
}

/// Returns the JSON report as it stands. The text lasts until the thread's next
/// call.
EXPORTED const char *__gputaint_report() {
  static thread_local std::string Text;
  __gputaint_findings();
  Session S(Session::Plain);
  S.symbolize();
  Text = S->Results.json(S->Rules);
  return Text.c_str();
}

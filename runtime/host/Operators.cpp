//===- Operators.cpp - Taint through a framework's operators --------------===//

#include "runtime/host/Operators.h"

#include "common/Text.h"
#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>
#include <utility>

namespace gputaint::operators {

namespace {

thread_local bool IsRunning = false;
std::atomic<int> RunningThreads;

/// Calls \p Visit with the offset of each line of \p View, and that of the same
/// line in \p Other, which has as many.
template <typename Fn>
void forEachLine(const gputaint_view &View, const gputaint_view &Other,
                 Fn Visit) {
  for (uint64_t Layer = 0; Layer < View.layers; ++Layer)
    for (uint64_t Line = 0; Line < View.lines; ++Line)
      Visit((Layer * View.layer_pitch) + (Line * View.pitch),
            (Layer * Other.layer_pitch) + (Line * Other.pitch));
}

/// A view whose taint the host reads and writes itself. It lies in ordinary
/// host memory, or in an allocation on the map, as a pinned tensor does.
class HostSide {
public:
  HostSide(Session &S, const gputaint_view &View)
      : S(S), View(View), Address(addressOf(View.start)), Span(spanOf(View)),
        At(S->Allocations.locate(View.start, Span)) {
    if (!At)
      S->Graphs.fetchDownloadedTaint(S, Address, Span);
  }

  /// Whether the view is all in one place whose taint is known.
  bool isValid() const {
    return At ? At.In->IsOnMap : !S->Allocations.overlaps(View.start, Span);
  }
  bool mayHoldSecrets() const {
    return At || S->Host.Taint.overlaps(Address, Span);
  }

  /// Returns the taint from the first byte of the view to the last.
  std::optional<TaintBitmap> read() const {
    if (At)
      return S->Map->readTaint(At, Span);
    return S->Host.Taint.read(Address, Span).inLayout(S->Mode.layout());
  }
  bool write(const TaintBitmap &Taint) const {
    if (At)
      return transfers::writeTaintNow(S, At, Taint);
    S->Host.overwrite(Address, Span);
    S->Host.Taint.add(Address, Taint);
    return true;
  }

  /// With several layers, these rows cover more than the view does.
  Rows rows() const {
    return {At ? At.rangeOnMap(0).Begin : Address,
            ((View.layers - 1) * View.layer_pitch) + View.width, View.lines,
            View.pitch};
  }

private:
  Session &S;
  const gputaint_view &View;
  uint64_t Address, Span;
  Location At;
};

/// Returns all the taint of the bytes \p Part.
abi::LabelSet joined(const TaintBitmap &Taint, ByteRange Part) {
  abi::LabelSet Labels = 0;
  Taint.forEachRun(Part, [&](ByteRange, abi::LabelSet Run) { Labels |= Run; });
  return Labels;
}

int copyOnHost(const gputaint_view &To, const gputaint_view &From,
               bool Converts) {
  Session S(Session::WithStack);
  HostSide Target(S, To), Source(S, From);
  if (!Target.isValid() || !Source.isValid())
    return GPUTAINT_BAD_ADDRESS;
  if (!Target.mayHoldSecrets() && !Source.mayHoldSecrets())
    return GPUTAINT_OK;
  std::optional<TaintBitmap> New = Target.read(), Copied = Source.read();
  if (!New || !Copied)
    return GPUTAINT_DEVICE_ERROR;
  forEachLine(To, From, [&](uint64_t ToLine, uint64_t FromLine) {
    New->assign({ToLine, ToLine + To.width},
                Converts ? joined(*Copied, {FromLine, FromLine + From.width})
                         : 0);
    if (!Converts)
      New->merge(ToLine, *Copied, FromLine, To.width);
  });
  if (To.layers == 1 && !Converts)
    S->Provenances.copy(Target.rows(), Source.rows(), S.CallStack);
  else
    S->Provenances.add(Target.rows(), S->Provenances.of(Source.rows()),
                       Hop::Copied, S.CallStack);
  return Target.write(*New) ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR;
}

/// Adds all the secrets in \p From to \p Into.
int gather(Session &S, Views From, Secret &Into) {
  for (const gputaint_view &View : From) {
    HostSide Source(S, View);
    if (!Source.isValid())
      return GPUTAINT_BAD_ADDRESS;
    if (!Source.mayHoldSecrets())
      continue;
    std::optional<TaintBitmap> Taint = Source.read();
    if (!Taint)
      return GPUTAINT_DEVICE_ERROR;
    abi::LabelSet Labels = 0;
    forEachLine(View, View, [&](uint64_t Line, uint64_t) {
      Labels |= joined(*Taint, {Line, Line + View.width});
    });
    if (Labels)
      Into |= {S->Provenances.of(Source.rows()), Labels};
  }
  return GPUTAINT_OK;
}

int mixOnHost(Views To, Views From, StackDepot::Id Where) {
  Session S(Session::Plain);
  Secret Inputs;
  if (int Error = gather(S, From, Inputs))
    return Error;
  for (const gputaint_view &View : To) {
    HostSide Target(S, View);
    if (!Target.isValid())
      return GPUTAINT_BAD_ADDRESS;
    if (!Inputs && !Target.mayHoldSecrets())
      continue;
    std::optional<TaintBitmap> New = Target.read();
    if (!New)
      return GPUTAINT_DEVICE_ERROR;
    forEachLine(View, View, [&](uint64_t Line, uint64_t) {
      New->assign({Line, Line + View.width}, Inputs.Label);
    });
    if (View.layers == 1)
      S->Provenances.clear(Target.rows());
    S->Provenances.add(Target.rows(), Inputs.Origin, Hop::Copied, Where);
    if (!Target.write(*New))
      return GPUTAINT_DEVICE_ERROR;
  }
  return GPUTAINT_OK;
}

/// One block of the runtime's kernel serves each line of a flow. This cuts the
/// long line of a contiguous tensor into many, so that all blocks have work.
std::vector<gputaint_view> withShortLines(Views All) {
  constexpr uint64_t LineBytes = 1 << 18;
  std::vector<gputaint_view> Result;
  for (gputaint_view View : All) {
    if (uint64_t Lines = View.width / LineBytes;
        View.lines == 1 && View.layers == 1 && Lines > 1) {
      Result.push_back({View.start, Lines, LineBytes, LineBytes, 1, 0, 1, 0});
      View.start = static_cast<const char *>(View.start) + (Lines * LineBytes);
      View.width %= LineBytes;
    }
    if (View.width != 0)
      Result.push_back(View);
  }
  return Result;
}

bool overlap(const gputaint_view &A, const gputaint_view &B) {
  return addressOf(A.start) < addressOf(B.start) + spanOf(B) &&
         addressOf(B.start) < addressOf(A.start) + spanOf(A);
}

/// A flow joins each line of its source into the same line of its target. To
/// join all into all, the inputs first flow into one byte, the first of the
/// outputs, and that byte then flows into the outputs.
int mixInStream(Views To, Views From, const SummarizedCall &Call, Stream In) {
  auto FirstByteAs = [&](const gputaint_view &Shape) {
    return gputaint_view{
        To.front().start, Shape.lines, 0, 1, 1, 0, Shape.layers, 0};
  };
  std::vector<gputaint_view> Outputs = withShortLines(To);
  int Error = GPUTAINT_OK;
  // An output that may be an input too keeps its taint.
  for (const gputaint_view &Output : Outputs)
    if (!Error && std::ranges::none_of(From, [&](const gputaint_view &Input) {
          return overlap(Output, Input);
        }))
      Error = flow(Output, nullptr, In, Call);
  for (const gputaint_view &Input : withShortLines(From))
    Error = Error ? Error
                  : flow(FirstByteAs(Input), &Input, In, Call, {},
                         FlowKind::UncheckedJoin);
  for (const gputaint_view &Output : Outputs)
    if (gputaint_view Joined = FirstByteAs(Output); !Error && !From.empty())
      Error = flow(Output, &Joined, In, Call);
  return Error;
}

/// An operator that goes into a graph may run when there are secrets, even if
/// there are none yet.
bool mayMeetSecrets(std::optional<Stream> In) {
  Runtime &State = Runtime::get();
  return State.Mode.SecretsLive || (In && State.Vendor.isCapturing(*In));
}

} // namespace

bool isRunning() { return IsRunning; }

/// The watch on closed libraries records which functions have run, but not in
/// which thread. So those that ran before an operator are reported as it
/// begins, and those that ran during it are dropped as it ends.
void setRunning(bool Enters) {
  if (std::exchange(IsRunning, Enters) == Enters)
    return;
  bool IsFirst = RunningThreads.fetch_add(Enters ? 1 : -1) == 0;
  Runtime &State = Runtime::get();
  if (!State.Mode.SecretsLive || !State.Mode.isActive())
    return;
  if (!Enters) {
    State.Vendor.closedCodeInUse(false);
  } else if (IsFirst) {
    Session S(Session::Plain);
    S->Findings.reportUnseenWork(S, false);
  }
}

int copy(const gputaint_view &To, const gputaint_view &From, bool Converts,
         std::optional<Stream> In) {
  if (!mayMeetSecrets(In))
    return GPUTAINT_OK;
  if (!In)
    return copyOnHost(To, From, Converts);
  SummarizedCall Call{"a copy", Runtime::get().Stacks.capture()};
  if (!Converts)
    return flow(To, &From, *In, Call, {}, FlowKind::Copy);
  int Error = overlap(To, From) ? GPUTAINT_OK : flow(To, nullptr, *In, Call);
  return Error ? Error : flow(To, &From, *In, Call);
}

int mix(Views To, Views From, const char *Name, std::optional<Stream> In) {
  if (To.empty() || !mayMeetSecrets(In))
    return GPUTAINT_OK;
  StackDepot &Stacks = Runtime::get().Stacks;
  StackDepot::Id Where = Stacks.ofOperator(Stacks.capture(), Name);
  return In ? mixInStream(To, From, {Name, Where}, *In)
            : mixOnHost(To, From, Where);
}

int reveal(Views From, const char *Name, Stream In) {
  if (!Runtime::get().Mode.SecretsLive)
    return GPUTAINT_OK;
  Session S(Session::OnDeviceWithStack);
  if (!ContextTable::waitForStream(S, In))
    return GPUTAINT_DEVICE_ERROR;
  Secret Inputs;
  int Error = gather(S, From, Inputs);
  if (Inputs)
    S->Findings.report(
        {.Kind = abi::Finding::LeakToHost,
         .Bytes = 1,
         .Where = S.CallStack,
         .From = {Inputs.Origin},
         .Secrets = naming::namesIn(S, Inputs.Label, Inputs.Origin),
         .Notes = {concat(Name, " gives the host a value or a size that "
                                "depends on the secret")}});
  return Error;
}

} // namespace gputaint::operators

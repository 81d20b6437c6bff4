//===- Summaries.cpp - Taint through code that is not tracked -------------===//

#include "runtime/host/Summaries.h"

#include "runtime/host/ListedFlows.h"
#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint {

namespace {

uint64_t atLeastOne(size_t Count) { return std::max<uint64_t>(Count, 1); }

/// Returns the first position of \p V in each allocation that it covers, or an
/// empty list unless all of it is in allocations. There are several if it spans
/// adjacent mappings. For a listed view, this locates the array of pointers.
std::vector<Location> allocationsOf(Session &S, const gputaint_view &V,
                                    bool IsListed) {
  uint64_t Left = IsListed ? spanOf({V.start, 1, 0, sizeof(void *), 1, 0,
                                     V.layers, V.layer_pitch})
                           : spanOf(V);
  std::vector<Location> Parts;
  for (const char *Next = static_cast<const char *>(V.start); Left != 0;) {
    uint64_t Size = S->Allocations.sizeInFirstMapping(Next, Left);
    if (!Parts.emplace_back(S->Allocations.locate(Next, Size)))
      return {};
    Next += Size;
    Left -= Size;
  }
  return Parts;
}

abi::Request::Side sideOf(const gputaint_view &V, const Location &At,
                          bool IsListed) {
  abi::Request::Side Side = At.side(V.pitch);
  Side.Width = V.width;
  Side.Runs = atLeastOne(V.runs);
  Side.RunPitch = V.run_pitch;
  Side.LayerPitch = V.layer_pitch;
  Side.IsListed = IsListed;
  return Side;
}

/// Makes \p Work report the secrets that it puts where none are allowed.
void guard(Session &S, abi::Request &Work, const std::vector<Location> &Target,
           bool RunsLater) {
  // The host cannot tell which memory a listed view leads to, so it cannot
  // choose the kind of finding yet.
  if (Work.To.IsListed)
    return S->Events.addEvent(S, Work, abi::Finding::None);
  for (const Location &Part : Target) {
    Part.In->TaintedByHost = true;
    if (!Work.Event)
      Work = transfers::guarded(S, Work, *Part.In, RunsLater);
  }
}

} // namespace

uint64_t spanOf(const gputaint_view &V) {
  uint64_t Span = V.width;
  for (auto [Count, Pitch] :
       {std::pair(V.lines, V.pitch), std::pair(V.runs, V.run_pitch),
        std::pair(V.layers, V.layer_pitch)})
    if (uint64_t Step = 0;
        __builtin_mul_overflow(atLeastOne(Count) - 1, Pitch, &Step) ||
        __builtin_add_overflow(Span, Step, &Span))
      return UINT64_MAX;
  return Span;
}

int flow(const gputaint_view &To, const gputaint_view *From, Stream In,
         const SummarizedCall &Call, ListedSides Listed, FlowKind Kind) {
  if (!Runtime::get().Mode.tracks())
    return GPUTAINT_INACTIVE;
  if (From && (From->lines != To.lines ||
               atLeastOne(From->layers) != atLeastOne(To.layers)))
    return GPUTAINT_BAD_SHAPE;
  if (To.lines == 0 || To.width == 0 || (From && From->width == 0))
    return GPUTAINT_OK;
  Session S(Session::OnDevice);
  S.CallStack = Call.Where;
  if (!S->Map || S.Context < 0)
    return GPUTAINT_DEVICE_ERROR;
  std::vector<Location> Target = allocationsOf(S, To, Listed.To), Source;
  if (From)
    Source = allocationsOf(S, *From, Listed.From);
  bool IsFromHost = From && Source.empty();
  if (Target.empty() ||
      (IsFromHost && (Listed.From || Kind == FlowKind::Copy ||
                      !isAccessible(From->start, spanOf(*From), false))))
    return GPUTAINT_BAD_ADDRESS;

  // Any mark on a source in ordinary host memory taints every line.
  Provenance OnHost;
  TaintBitmap Marked;
  if (IsFromHost) {
    uint64_t Start = addressOf(From->start);
    S->Graphs.fetchDownloadedTaint(S, Start, spanOf(*From));
    Marked = S->Host.Taint.read(Start, spanOf(*From));
    if (!Marked.any())
      return GPUTAINT_OK;
    OnHost = S->Provenances.of(Start, Marked);
  }
  // Without a secret there is nothing to do, unless the request is captured:
  // there may be a secret by the time that its graph runs.
  bool RunsLater = S->Vendor.isCapturing(In);
  if (!S->Mode.SecretsLive && !RunsLater)
    return GPUTAINT_OK;
  if (RunsLater && !S->Contexts.isMember(S.Context))
    return GPUTAINT_DEVICE_ERROR;

  // The request holds these labels, and brings them in each time that its graph
  // runs. So they must never be given to other secrets.
  if (RunsLater && Marked.any())
    for (const std::string &Name :
         naming::namesIn(S, addressOf(From->start), Marked))
      S->Labels.makeLasting(Name);

  abi::Request Work =
      Kind == FlowKind::Copy
          ? S->Map->request(abi::Request::Copy, Target.front(), To.width,
                            To.lines)
          : S->Map->request(abi::Request::Spread, Target.front(), 0, To.lines);
  Work.To = sideOf(To, Target.front(), Listed.To);
  if (!Source.empty())
    Work.From = sideOf(*From, Source.front(), Listed.From);
  Work.Layers = atLeastOne(To.layers);
  Work.Cleans = !From;
  Work.Labels = Marked.joined();
  if (Kind != FlowKind::UncheckedJoin)
    guard(S, Work, Target, RunsLater);
  bool Done = false;
  if (RunsLater && !OnHost)
    Done = S->Contexts.serve(S, Work, In);
  else if (Listed.To || Listed.From)
    Done = listed::serve(S, {Work, OnHost, S.CallStack}, In, Call.Function);
  else
    Done = transfers::serve(S, Work, In, OnHost);
  return Done ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR;
}

} // namespace gputaint

int __gputaint_flow(const gputaint_view *To, const gputaint_view *From,
                    void *Stream) {
  if (!To)
    return GPUTAINT_NULL_POINTER;
  return gputaint::flow(
      *To, From, Stream,
      {"gputaint_flow", gputaint::Runtime::get().Stacks.capture()});
}

int __gputaint_summarize(const char *Name) {
  if (!Name)
    return GPUTAINT_NULL_POINTER;
  if (!gputaint::isAccessible(Name, 1, false))
    return GPUTAINT_BAD_ADDRESS;
  gputaint::Session S(gputaint::Session::Plain);
  S->Findings.Summarized.insert(Name);
  return S->Mode.tracks() ? GPUTAINT_OK : GPUTAINT_INACTIVE;
}

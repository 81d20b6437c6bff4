//===- Summaries.cpp - Taint through code that is not tracked -------------===//

#include "runtime/host/Summaries.h"

#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint {

namespace {

uint64_t atLeastOne(size_t Count) { return std::max<uint64_t>(Count, 1); }

/// From the first byte to the last, or all ones if that is too many.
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

abi::Request::Side sideOf(const gputaint_view &V, const Location &At) {
  if (!At)
    return {};
  return {At.rangeOnMap(0).Begin,
          V.pitch,
          0,
          V.width,
          atLeastOne(V.runs),
          V.run_pitch,
          V.layer_pitch};
}

} // namespace

int flow(const gputaint_view &To, const gputaint_view *From, Stream In) {
  if (!Runtime::get().Mode.tracks())
    return GPUTAINT_INACTIVE;
  if (From && (From->lines != To.lines ||
               atLeastOne(From->layers) != atLeastOne(To.layers)))
    return GPUTAINT_BAD_SHAPE;
  if (To.lines == 0 || To.width == 0 || (From && From->width == 0))
    return GPUTAINT_OK;
  Session S(Session::OnDeviceWithStack);
  if (!S->Map || S.Context < 0)
    return GPUTAINT_DEVICE_ERROR;
  Location Target = S->Memory.locate(To.start, spanOf(To)),
           Source =
               From ? S->Memory.locate(From->start, spanOf(*From)) : Location();
  if (!Target ||
      (From && !Source && !isAccessible(From->start, spanOf(*From), false)))
    return GPUTAINT_BAD_ADDRESS;

  // Any mark on a source in ordinary host memory taints every line.
  Provenance OnHost;
  Bits Marked;
  if (From && !Source) {
    uint64_t Start = addressOf(From->start);
    S->Planned.fetchAwaited(S, Start, spanOf(*From));
    Marked = S->Host.Taint.read(Start, spanOf(*From));
    if (!Marked.any())
      return GPUTAINT_OK;
    OnHost = S->Secrets.of(Start, Marked);
  }
  // A captured request is followed each time that its graph runs, and there may
  // be secrets by then.
  bool RunsLater = S->Device.isCapturing(In);
  if (!S->Mode.SecretsLive && !RunsLater)
    return GPUTAINT_OK;
  if (RunsLater && !S->Contexts.isMember(S.Context))
    return GPUTAINT_DEVICE_ERROR;

  // The graph will bring these labels in for as long as it exists.
  if (RunsLater && Marked.any())
    for (const std::string &Name :
         naming::namesIn(S, addressOf(From->start), Marked))
      S->Named.makeLasting(Name);

  abi::Request Work =
      S->Map->request(abi::Request::Spread, Target, 0, To.lines);
  Work.To = sideOf(To, Target);
  Work.From = From ? sideOf(*From, Source) : abi::Request::Side{};
  Work.Layers = atLeastOne(To.layers);
  Work.Cleans = !From;
  Work.Labels = Marked.joined();
  Work = transfers::guarded(S, Work, *Target.In, RunsLater);
  bool Done = RunsLater && !OnHost ? S->Contexts.serve(S, Work, In)
                                   : transfers::serve(S, Work, In, OnHost);
  return Done ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR;
}

} // namespace gputaint

int __gputaint_flow(const gputaint_view *To, const gputaint_view *From,
                    void *Stream) {
  return To ? gputaint::flow(*To, From, Stream) : GPUTAINT_NULL_POINTER;
}

int __gputaint_summarize(const char *Name) {
  if (!Name)
    return GPUTAINT_NULL_POINTER;
  if (!gputaint::isAccessible(Name, 1, false))
    return GPUTAINT_BAD_ADDRESS;
  gputaint::Session S(gputaint::Session::Plain);
  S->Found.Summarized.insert(Name);
  return S->Mode.tracks() ? GPUTAINT_OK : GPUTAINT_INACTIVE;
}

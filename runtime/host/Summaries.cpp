//===- Summaries.cpp - Taint through code that is not tracked -------------===//

#include "runtime/host/Tracker.h"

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

int Tracker::flow(const gputaint_view &To, const gputaint_view *From,
                  Stream In) {
  Lock Held(Mutex);
  if (!tracking())
    return GPUTAINT_INACTIVE;
  if (From && (From->lines != To.lines ||
               atLeastOne(From->layers) != atLeastOne(To.layers)))
    return GPUTAINT_BAD_SHAPE;
  if (To.lines == 0 || To.width == 0 || (From && From->width == 0))
    return GPUTAINT_OK;
  open(Device.current());
  if (!start())
    return GPUTAINT_DEVICE_ERROR;
  Location Target = locate(To.start, spanOf(To)),
           Source = From ? locate(From->start, spanOf(*From)) : Location();
  if (!Target ||
      (From && !Source && !isAccessible(From->start, spanOf(*From), false)))
    return GPUTAINT_BAD_ADDRESS;

  // Any mark on a source in ordinary host memory taints every line.
  Provenance OnHost;
  if (From && !Source) {
    auto Start = reinterpret_cast<uint64_t>(From->start);
    Bits Marked = HostTaint.read(Start, spanOf(*From));
    if (!Marked.any())
      return GPUTAINT_OK;
    OnHost = Secrets.of(Start, Marked);
  }
  // A graph may be launched when there are secrets.
  if (!SecretsLive && (Source || !From) && !Device.isCapturing(In))
    return GPUTAINT_OK;

  abi::Request Work = Map->request(abi::Request::Spread, Target, 0, To.lines);
  Work.To = sideOf(To, Target);
  Work.From = From ? sideOf(*From, Source) : abi::Request::Side{};
  Work.Layers = atLeastOne(To.layers);
  Work.Cleans = !From;
  if (From && !Source && !announceSecrets())
    return GPUTAINT_DEVICE_ERROR;
  // A captured request is followed each time that its graph runs.
  bool RunsLater = Device.isCapturing(In);
  Work = guarded(Work, *Target.In, RunsLater);
  bool Done =
      RunsLater && !OnHost ? Map->serve(Work, In) : serve(Work, In, OnHost);
  return Done ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR;
}

int Tracker::summarize(const char *Name) {
  Lock Held(Mutex);
  if (!Name)
    return GPUTAINT_NULL_POINTER;
  if (!isAccessible(Name, 1, false))
    return GPUTAINT_BAD_ADDRESS;
  Summarized.insert(Name);
  return tracking() ? GPUTAINT_OK : GPUTAINT_INACTIVE;
}

} // namespace gputaint

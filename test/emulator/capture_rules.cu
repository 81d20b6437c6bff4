// A call that a capture forbids fails, and invalidates that capture. The capture's mode and the
// thread's decide which calls those are.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 --gputaint-mode=off %s -o %t && env GPUTAINT_EMULATOR=devices=2 %run %t
#include "rules.h"

using Mode = GPU(StreamCaptureMode);
constexpr Mode kGlobal = GPU(StreamCaptureModeGlobal), kLocal = GPU(StreamCaptureModeThreadLocal),
               kRelaxed = GPU(StreamCaptureModeRelaxed);
constexpr auto kFine = GPU(Success), kUnsupported = GPU(ErrorStreamCaptureUnsupported),
               kImplicit = GPU(ErrorStreamCaptureImplicit);

static GPU(Stream_t) stream, other;
static GPU(Event_t) event;
static GPU(Graph_t) graph;
static unsigned *counter;

__global__ void step(unsigned *value) { *value += 1; }

/// Makes `call` during a capture. Returns its error, which must have invalidated the capture.
template <typename Fn> static GPU(Error_t) during(Mode how, Fn call, GPU(Stream_t) in = stream) {
  MUST(GPU(StreamBeginCapture)(in, how));
  const GPU(Error_t) outcome = call();
  GPU(StreamCaptureStatus) status;
  MUST(GPU(StreamIsCapturing)(in, &status));
  HOLDS(status == (outcome ? GPU(StreamCaptureStatusInvalidated) : GPU(StreamCaptureStatusActive)));
  const GPU(Error_t) later = outcome ? GPU(ErrorStreamCaptureInvalidated) : kFine;
  RETURNS(later, GPU(MemsetAsync)(counter, 0, 4, in));
  RETURNS(later, GPU(StreamEndCapture)(in, &graph));
  HOLDS((graph == nullptr) == (outcome != kFine));
  return outcome;
}

template <typename Fn> static GPU(Error_t) beside(Mode how, Fn call) {
  return during(how, [&] {
    GPU(Error_t) outcome = kFine;
    inAnotherThread([&] { outcome = call(); });
    return outcome;
  });
}

static GPU(Error_t) allocate() {
  void *memory;
  return GPU(Malloc)(&memory, 4);
}

static void modes_decide_on_unsafe_calls() {
  RETURNS(kUnsupported, during(kGlobal, allocate));
  RETURNS(kUnsupported, during(kLocal, allocate));
  RETURNS(kFine, during(kRelaxed, allocate));
  RETURNS(kUnsupported, beside(kGlobal, allocate));
  RETURNS(kFine, beside(kLocal, allocate));
  RETURNS(kUnsupported, during(kGlobal, [] { return GPU(Free)(counter); }));
  RETURNS(kUnsupported, during(kGlobal, [] { return GPU(StreamSynchronize)(other); }));
  RETURNS(kFine, during(kRelaxed, [] { return GPU(StreamSynchronize)(other); }));
}

static void a_thread_can_relax_its_mode() {
  Mode how = kRelaxed;
  MUST(GPU(ThreadExchangeStreamCaptureMode)(&how));
  HOLDS(how == kGlobal);
  RETURNS(kFine, during(kGlobal, allocate));
  RETURNS(kUnsupported, during(kGlobal, GPU(DeviceSynchronize)));
  MUST(GPU(ThreadExchangeStreamCaptureMode)(&how));
  HOLDS(how == kRelaxed);
}

static void no_mode_allows_a_wait_for_captured_work() {
  RETURNS(kUnsupported, during(kRelaxed, GPU(DeviceSynchronize)));
  RETURNS(kUnsupported, beside(kRelaxed, GPU(DeviceSynchronize)));
  RETURNS(kUnsupported, during(kRelaxed, [] { return GPU(StreamSynchronize)(stream); }));
  RETURNS(kUnsupported, during(kRelaxed, [] { return GPU(StreamQuery)(stream); }));
  FAILS(CapturedEvent, during(kRelaxed, [] {
          MUST(GPU(EventRecord)(event, stream));
          return GPU(EventQuery)(event);
        }));
}

static void the_legacy_stream_cannot_join() {
  RETURNS(kUnsupported, GPU(StreamBeginCapture)(nullptr, kRelaxed));
  auto useLegacy = [] { return GPU(MemsetAsync)(counter, 0, 4, nullptr); };
  RETURNS(kImplicit, during(kRelaxed, useLegacy, makeStream(GPU(StreamDefault))));
  RETURNS(kFine, during(kRelaxed, useLegacy));
}

static void rocm_spoils_every_capture() {
  RETURNS(BY_VENDOR(kFine, kUnsupported), beside(kRelaxed, [] {
            MUST(GPU(SetDevice)(1));
            return GPU(DeviceSynchronize)();
          }));
  RETURNS(BY_VENDOR(kFine, kImplicit), during(kRelaxed, [] {
            unsigned value = 0;
            return GPU(Memcpy)(&value, counter, 4, GPU(MemcpyDeviceToHost));
          }));
}

static void a_capture_is_closed_to_other_work() {
  MUST(GPU(EventRecord)(event, other));
  FAILS(StreamCaptureIsolation,
        during(kRelaxed, [] { return GPU(StreamWaitEvent)(stream, event, 0); }));
  MUST(GPU(StreamBeginCapture)(other, kRelaxed));
  MUST(GPU(EventRecord)(event, other));
  FAILS(StreamCaptureMerge,
        during(kRelaxed, [] { return GPU(StreamWaitEvent)(stream, event, 0); }));
  FAILS(StreamCaptureInvalidated, GPU(StreamEndCapture)(other, &graph));
}

/// Begins a capture, and gives it a kernel in each of two streams.
static void beginAndFork() {
  MUST(GPU(StreamBeginCapture)(stream, kGlobal));
  MUST(GPU(EventRecord)(event, stream));
  MUST(GPU(StreamWaitEvent)(other, event, 0));
  step<<<1, 1, 0, stream>>>(counter);
  step<<<1, 1, 0, other>>>(counter);
}

static void a_capture_ends_where_it_began() {
  FAILS(IllegalState, GPU(StreamEndCapture)(stream, &graph));
  beginAndFork();
  inAnotherThread([] { FAILS(StreamCaptureWrongThread, GPU(StreamEndCapture)(stream, &graph)); });
  FAILS(StreamCaptureUnjoined, GPU(StreamEndCapture)(stream, &graph));
  beginAndFork();
  FAILS(StreamCaptureUnmatched, GPU(StreamEndCapture)(other, &graph));
  FAILS(StreamCaptureInvalidated, GPU(StreamEndCapture)(stream, &graph));
}

static void a_capture_names_its_last_nodes() {
  beginAndFork();
  MUST(GPU(EventRecord)(event, other));
  MUST(GPU(StreamWaitEvent)(stream, event, 0));
  GPU(StreamCaptureStatus) status;
  GPU(Graph_t) growing;
  const GPU(GraphNode_t) * last;
  size_t count = 0;
#ifdef __HIP__
  MUST(hipStreamGetCaptureInfo_v2(stream, &status, nullptr, &growing, &last, &count));
#else
  MUST(cudaStreamGetCaptureInfo(stream, &status, nullptr, &growing, &last, nullptr, &count));
#endif
  GPU(GraphNode_t) nodes[2];
  HOLDS(count == 2);
  MUST(GPU(GraphGetNodes)(growing, nodes, &count));
  HOLDS(last[0] == nodes[0] && last[1] == nodes[1]);
  MUST(GPU(StreamEndCapture)(stream, &graph));
  HOLDS(graph == growing && readWord(counter) == 0);
}

int main() {
  stream = makeStream();
  other = makeStream();
  counter = makeWord();
  MUST(GPU(EventCreate)(&event));
  RULE(modes_decide_on_unsafe_calls);
  RULE(a_thread_can_relax_its_mode);
  RULE(no_mode_allows_a_wait_for_captured_work);
  RULE(the_legacy_stream_cannot_join);
  RULE(rocm_spoils_every_capture);
  RULE(a_capture_is_closed_to_other_work);
  RULE(a_capture_ends_where_it_began);
  RULE(a_capture_names_its_last_nodes);
  return finish();
}

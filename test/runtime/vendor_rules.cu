// Programs that obey the rules of CUDA and ROCm must still work under the runtime: it may not spoil
// a capture, wait where the vendor would not, or zero memory that is still in use. Every scenario
// that lists mode off passes there too, which shows that the program itself is right.
//
// The build in mode track also uses the per-thread default stream, whose calls have other names.
//
// TARGETS: cuda gfx942
// DEFINE: %{build} = %emulate -O1 %s -o %t
// RUN: %{build} %if cuda %{ -lcuda %} && %t both
// RUN: %{build} --gputaint-mode=erase %if cuda %{ -lcuda %} && %t erase
// RUN: %if cuda %{ %{build} --gputaint-mode=track -lcuda -DCUDA_API_PER_THREAD_DEFAULT_STREAM && %t track %}
// RUN: %if slow %{ %{build} --gputaint-mode=off %if cuda %{ -lcuda %} && %t off %}
#include "mappings.h"
#include "scenarios.h"

#include <thread>

__global__ void step(unsigned *value) { *value += 1; }
__global__ void copy(const unsigned *in, unsigned *out) { *out = *in; }

constexpr const char *kTracking = "track both", *kNoResidue = "off erase both";
constexpr size_t kKeyBytes = 1024;

/// Requires that no new allocation holds the key. Freed memory keeps its contents, and the
/// allocator soon hands it out again.
static void requireKeyIsGone() {
  MUST(GPU(DeviceSynchronize)());
  for (int i = 0; i < 8 && modeIsIn("erase both"); ++i) {
    unsigned *reused;
    MUST(GPU(Malloc)(&reused, kKeyBytes));
    REQUIRE(fetch(reused + 100) != kKey);
  }
}

/// Runs `during` in the middle of a capture, and requires the graph to work.
template <typename Fn>
static void besideCapture(GPU(StreamCaptureMode) how, unsigned streamFlags, Fn during) {
  GPU(Stream_t) stream = newStream(streamFlags);
  unsigned *counter = filled(0);
  auto submit = [&] {
    step<<<1, 1, 0, stream>>>(counter);
    during();
    step<<<1, 1, 0, stream>>>(counter);
  };
  replay(captured(stream, submit, how), stream);
  REQUIRE(fetch(counter) == 2);
}

// Captures. A wait for the whole device would invalidate them.

SCENARIO(free_in_a_relaxed_capture,
         Expect().exits(66, "track").saysOnce("residue: 1024 secret bytes", "track")) {
  unsigned *key = newKey(kKeyBytes);
  besideCapture(GPU(StreamCaptureModeRelaxed), GPU(StreamNonBlocking),
                [&] { MUST(GPU(Free)(key)); });
  requireKeyIsGone();
}

SCENARIO(frees_beside_the_capture_of_another_thread,
         Expect(kNoResidue)
             .with("GPUTAINT_OPTIONS=verbosity=1")
             .says(" 1036 bytes of global memory erased", "both")) {
  unsigned *key = newKey(kKeyBytes), *pinned;
  MUST(allocatePinned(&pinned, 8));
  pinned[0] = pinned[1] = kKey;
  accepted(gputaint_mark(pinned, 8, "pinned key"));
  const Physical physical = createPhysical();
  unsigned *view = mapView(physical);
  accepted(gputaint_mark(view, 4, "mapped key"));
  besideCapture(GPU(StreamCaptureModeThreadLocal), GPU(StreamNonBlocking), [&] {
    std::thread([&] {
      MUST(GPU(Free)(key));
      MUST(freePinned(pinned));
      MUST(VIRTUAL(Release)(physical));
      unmapView(view);
    }).join();
  });
  requireKeyIsGone();
}

/// Calls every function of gputaint.h that takes a range, and leaves that range clean.
static void useWholeApi(unsigned *memory) {
  size_t tainted = 0;
  accepted(gputaint_mark(memory, 8, "next"));
  accepted(gputaint_declassify(memory, 2));
  accepted(gputaint_count(memory, 8, &tainted));
  REQUIRE(modeIsIn("off erase") || (tainted == 6 && taintIs(memory, {bytes(2, 8)}, 8)));
  accepted(gputaint_forbid(memory, 8));
  accepted(gputaint_allow(memory, 8));
  accepted(gputaint_erase(memory, 8));
  REQUIRE(gputaint_findings() == 0);
}

SCENARIO(marks_beside_each_kind_of_capture, Expect()) {
  static unsigned ordinary[2];
  unsigned *device = filled(0, 8), *pinned;
  MUST(allocatePinned(&pinned, 8));
  auto useAll = [&] {
    for (unsigned *memory : {&ordinary[0], device, pinned})
      useWholeApi(memory);
  };
  for (auto how : {GPU(StreamCaptureModeGlobal), GPU(StreamCaptureModeThreadLocal),
                   GPU(StreamCaptureModeRelaxed)})
    for (unsigned flags : {GPU(StreamDefault), GPU(StreamNonBlocking)})
      besideCapture(how, flags, [&] {
        std::thread(useAll).join();
        useAll();
      });
}

SCENARIO(query_beside_a_capture_follows_earlier_work, Expect("both")) {
  unsigned *key = newKey(), *out = filled(0);
  GPU(Stream_t) other = newStream();
  besideCapture(GPU(StreamCaptureModeRelaxed), GPU(StreamNonBlocking), [&] {
    copy<<<1, 1, 0, other>>>(key, out);
    REQUIRE(taintIs(out, {word(0)}, 4));
  });
}

// Waits. Each of these calls returns while another stream is busy.

SCENARIO(asynchronous_free_never_waits,
         Expect()
             .with("GPUTAINT_OPTIONS=verbosity=1")
             .exits(66, "track")
             .says("residue: 1024 secret bytes", "track")
             .says(" 2048 bytes of global memory erased", "erase both")) {
  GPU(Stream_t) streams[] = {newStream(), newStream()};
  void *keys[2];
  for (int i = 0; i < 2; ++i) {
    MUST(GPU(MallocAsync)(&keys[i], kKeyBytes, streams[i]));
    MUST(GPU(MemsetAsync)(keys[i], kKey & 0xff, kKeyBytes, streams[i]));
    accepted(gputaint_mark(keys[i], kKeyBytes, "key"));
  }
  const Gate gate(streams[1]);
  for (int i = 0; i < 2; ++i)
    MUST(GPU(FreeAsync)(keys[i], streams[i]));
  Gate::open();
  MUST(GPU(DeviceSynchronize)());
}

SCENARIO(asynchronous_free_erases_after_earlier_work, Expect(kNoResidue)) {
  static unsigned result;
  GPU(Stream_t) stream = newStream();
  unsigned *key = newKey(), *out = filled(0), *scratch;
  MUST(GPU(MallocAsync)(&scratch, kKeyBytes, stream));
  // Loading a kernel may wait for the device, so its first launch comes before the gate.
  copy<<<1, 1, 0, stream>>>(out, scratch);
  const Gate gate(stream);
  copy<<<1, 1, 0, stream>>>(key, scratch + 100);
  copy<<<1, 1, 0, stream>>>(scratch + 100, out);
  MUST(GPU(FreeAsync)(scratch, stream));
  Gate::open();
  requireKeyIsGone();
  accepted(gputaint_allow(&result, 4));
  MUST(GPU(Memcpy)(&result, out, 4, GPU(MemcpyDeviceToHost)));
  REQUIRE(result == kKey);
}

// The runtime's own kernel is first needed here, and loading it now would wait for the device.
SCENARIO(first_secret_arrives_beside_a_busy_stream, Expect(kNoResidue)) {
  static unsigned secret = kKey;
  GPU(Stream_t) busy = newStream(), feed = newStream();
  unsigned *key;
  accepted(gputaint_mark(&secret, 4, "key"));
  MUST(GPU(Malloc)(&key, 4));
  const Gate gate(busy);
  MUST(GPU(MemcpyAsync)(key, &secret, 4, GPU(MemcpyHostToDevice), feed));
  MUST(GPU(StreamSynchronize)(feed));
  Gate::open();
  REQUIRE(!modeIsIn("both") || taintIs(key, {word(0)}, 4));
}

SCENARIO(marking_ordinary_memory_does_not_wait, Expect()) {
  static unsigned secret;
  filled(0);
  const Gate gate(newStream());
  accepted(gputaint_mark(&secret, 4, "key"));
  accepted(gputaint_allow(&secret, 4));
  Gate::open();
}

// Several devices.

static Expect onTwoDevices(const char *modes) {
  return Expect(modes).with("GPUTAINT_EMULATOR=devices=2").onlyEmulated();
}

SCENARIO(free_waits_only_for_its_own_device, onTwoDevices(kNoResidue)) {
  unsigned *key = newKey(kKeyBytes);
  MUST(GPU(SetDevice)(1));
  filled(0);
  const Gate gate(newStream());
  MUST(GPU(SetDevice)(0));
  MUST(GPU(Free)(key));
  Gate::open();
  requireKeyIsGone();
}

// ROCm says that a module's tables are on device 0, whichever device has them.
SCENARIO(finding_on_the_second_device, onTwoDevices("both")
                                           .exits(66)
                                           .saysOnce("gputaint: leak-to-mapped")
                                           .says("copy.*vendor_rules.cu:[0-9]")) {
  filled(0);
  MUST(GPU(SetDevice)(1));
  unsigned *key = newKey(), *reply;
  MUST(allocatePinned(&reply, 4));
  copy<<<1, 1>>>(key, reply);
  MUST(GPU(SetDevice)(0));
  REQUIRE(gputaint_findings() == 1);
}

// Mapped memory lives until its last view and its last handle are gone.

static void store42(unsigned *view) {
  const unsigned value = 42;
  MUST(GPU(Memcpy)(view, &value, 4, GPU(MemcpyHostToDevice)));
  MUST(GPU(DeviceSynchronize)());
}

SCENARIO(second_view_keeps_the_data, Expect().maySay("untracked: .*mapped twice", kTracking)) {
  const Physical physical = createPhysical();
  unsigned *first = mapView(physical), *second = mapView(physical);
  MUST(VIRTUAL(Release)(physical));
  store42(first);
  unmapView(first);
  REQUIRE(fetch(second) == 42);
}

SCENARIO(retained_handle_keeps_the_data,
         Expect(kNoResidue)
             .with("GPUTAINT_OPTIONS=verbosity=1")
             .says(" 2097152 bytes of global memory erased", "erase")
             .says(" 4 bytes of global memory erased", "both")) {
  Physical physical = createPhysical(), retained;
  unsigned *view = mapView(physical);
  store42(view);
  accepted(gputaint_mark(view + 1, 4, "key"));
  MUST(VIRTUAL(RetainAllocationHandle)(&retained, view));
  MUST(VIRTUAL(Release)(physical));
  unmapView(view);
  view = mapView(retained);
  REQUIRE(fetch(view) == 42 && (!modeIsIn("both") || taintIs(view, {word(1)}, 8)));
  MUST(VIRTUAL(Release)(retained));
  unmapView(view);
}

/// The exporter passes its memory to the importer as this file descriptor.
constexpr int kSharedFile = 100;

// This is the other process of the next scenario, so no mode lists it.
SCENARIO(importer, Expect("")) {
  const Physical physical = importPhysical(kSharedFile);
  unsigned *view = mapView(physical);
  accepted(gputaint_mark(view, 4, "key"));
  MUST(VIRTUAL(Release)(physical));
  unmapView(view);
  // This view lasts until the exit.
  accepted(gputaint_mark(mapView(importPhysical(kSharedFile)), 4, "key"));
}

SCENARIO(imported_memory_is_never_zeroed, Expect(kNoResidue)
                                              .with("GPUTAINT_OPTIONS=exitcode=0")
                                              .maySay("gputaint: (untracked|erase-failed)")) {
  const Physical physical = createPhysical(true);
  unsigned *view = mapView(physical);
  store42(view);
  REQUIRE(dup2(exportPhysical(physical), kSharedFile) == kSharedFile);
  const pid_t child = fork();
  if (child == 0)
    becomeScenario("importer");
  REQUIRE(statusOf(child) == 0 && fetch(view) == 42);
}

SCENARIO(exported_secret_is_left_and_reported,
         Expect(kNoResidue)
             .exits(66, "both")
             .says("gputaint: erase-failed", "both")
             .says("warning: memory that was exported", "erase")
             .maySay("gputaint: untracked", "both")) {
  const Physical physical = createPhysical(true);
  unsigned *view = mapView(physical);
  store42(view);
  accepted(gputaint_mark(view + 1, 4, "key"));
  const int file = exportPhysical(physical);
  unmapView(view);
  MUST(VIRTUAL(Release)(physical));
  REQUIRE(fetch(mapView(importPhysical(file))) == 42);
}

// Graphs.

// ROCm does not say what a linear copy node does, so the runtime has to remember it.
SCENARIO(linear_copy_nodes_are_followed, Expect("both")
                                             .with("GPUTAINT_OPTIONS=verbosity=1")
                                             .exits(66)
                                             .says("leak-to-host: 4 secret bytes")
                                             .says(" 12 bytes of global memory erased")) {
  static unsigned host;
  unsigned *key = newKey(), *twin = filled(0), *third = filled(0);
  GPU(Stream_t) stream = newStream();
  auto submit = [&] {
    MUST(GPU(MemcpyAsync)(twin, key, 4, GPU(MemcpyDeviceToDevice), stream));
    MUST(GPU(MemcpyAsync)(&host, twin, 4, GPU(MemcpyDeviceToHost), stream));
  };
  replay(captured(stream, submit), stream);

  GPU(Graph_t) graph, clone;
  GPU(GraphNode_t) node;
  GPU(GraphExec_t) exec;
  MUST(GPU(GraphCreate)(&graph, 0));
  MUST(GPU(GraphAddMemcpyNode1D)(&node, graph, nullptr, 0, third, twin, 4, GPU(MemcpyDefault)));
  MUST(GPU(GraphClone)(&clone, graph));
  MUST(GPU(GraphDestroy)(graph));
  MUST(GPU(GraphInstantiateWithFlags)(&exec, clone, 0));
  replay(exec, stream);
  REQUIRE(taintIs(third, {word(0)}, 4));
}

// A node has the same %gridid in every replay, so that cannot tell the replays apart.
SCENARIO(each_replay_counts, Expect("both")
                                 .exits(66)
                                 .says("gputaint: leak-to-(host|mapped)")
                                 .says("leak-to-host.*, 3 times, 12 bytes")
                                 .says("leak-to-mapped.*, 3 times, 12 bytes")) {
  unsigned *key = newKey(), *reply;
  MUST(allocatePinned(&reply, 8));
  GPU(Stream_t) stream = newStream();
  GPU(GraphExec_t)
  exec = captured(stream, [&] {
    MUST(GPU(MemcpyAsync)(reply, key, 4, GPU(MemcpyDeviceToHost), stream));
    copy<<<1, 1, 0, stream>>>(key, reply + 1);
  });
  for (int round = 0; round < 3; ++round)
    MUST(GPU(GraphLaunch)(exec, stream));
}

// Single calls.

// The CPU's stores are not tracked, but the runtime can see that only zeros are left.
SCENARIO(wiped_pinned_key_is_no_residue, Expect("track")) {
  unsigned *key;
  MUST(allocatePinned(&key, 32));
  key[0] = kKey;
  MUST(gputaint_mark(key, 32, "key"));
  explicit_bzero(key, 32);
  MUST(freePinned(key));
}

__device__ unsigned variable;

// ROCm makes this copy by calling hipMemcpyAsync, which the runtime also sees.
SCENARIO(copy_from_a_variable_is_followed_once, Expect("both")
                                                    .exits(66)
                                                    .saysOnce("gputaint: leak-to-host")
                                                    .says("leak-to-host.*, 1 time, 4 bytes")) {
  static unsigned secret = kKey, back;
  GPU(Stream_t) stream = newStream();
  MUST(gputaint_mark(&secret, 4, "key"));
  MUST(GPU(MemcpyToSymbolAsync)(variable, &secret, 4, 0, GPU(MemcpyHostToDevice), stream));
  MUST(GPU(MemcpyFromSymbolAsync)(&back, variable, 4, 0, GPU(MemcpyDeviceToHost), stream));
  MUST(GPU(StreamSynchronize)(stream));
}

// CUDA keeps an error until it is read. Up to ROCm 6, the next successful call clears it.
SCENARIO(last_error_is_the_vendors, Expect()) {
  unsigned *cached = filled(0), *counter = filled(0), *large;
  REQUIRE(GPU(Malloc)(&large, size_t(1) << 46) == GPU(ErrorMemoryAllocation));
  MUST(GPU(Free)(cached));
  step<<<1, 1>>>(counter);
  REQUIRE(GPU(GetLastError)() == BY_VENDOR(cudaErrorMemoryAllocation, hipSuccess));
  MUST(GPU(GetLastError)());
}

SCENARIO(missing_image_fails_the_run,
         Expect()
             .with("GPUTAINT_EMULATOR=missing_image=1")
             .onlyEmulated()
             .exits(66, kTracking)
             .says("error: .*no code for this card .(sm_|gfx)[1-9]", kTracking)) {
  unsigned *counter;
  MUST(GPU(Malloc)(&counter, 4));
  step<<<1, 1>>>(counter);
  REQUIRE(GPU(GetLastError)() != GPU(Success));
}

#ifndef __HIP__
SCENARIO(other_launch_calls_are_tracked, Expect()) {
  unsigned *key = newKey(), *out = filled(0, 8), *second = out + 1;
  cudaLaunchConfig_t config = {};
  config.gridDim = config.blockDim = 1;
  MUST(cudaLaunchKernelEx(&config, copy, key, out));
  void *arguments[] = {static_cast<void *>(&key), static_cast<void *>(&second)};
  MUST(cudaLaunchCooperativeKernel(reinterpret_cast<void *>(copy), 1, 1, arguments));
  cudaStreamCaptureStatus status;
  MUST(cudaStreamIsCapturing(nullptr, &status));
  REQUIRE(!modeIsIn(kTracking) || taintIs(out, {words(0, 2)}, 8));
  accepted(gputaint_erase(key, 4));
  accepted(gputaint_erase(out, 8));
}

// Contexts. Each owns its memory, and the runtime must not change which one is current.

static CUcontext currentContext() {
  CUcontext context;
  MUST(cuCtxGetCurrent(&context));
  return context;
}

SCENARIO(destroying_a_context_leaves_the_others, Expect(kNoResidue)) {
  unsigned *kept = filled(0, 8);
  store42(kept);
  accepted(gputaint_mark(kept + 1, 4, "key"));
  CUcontext helper;
  MUST(cuCtxCreate(&helper, nullptr, 0, 0));
  MUST(cudaSetDevice(0));
  MUST(cuCtxDestroy(helper));
  REQUIRE(fetch(kept) == 42 && (!modeIsIn("both") || taintIs(kept, {word(1)}, 8)));
}

SCENARIO(second_context_works_and_is_reported,
         Expect(kNoResidue).says("gputaint: untracked: .*context", "both")) {
  unsigned *key = newKey();
  CUcontext helper;
  MUST(cuCtxCreate(&helper, nullptr, 0, 0));
  unsigned *counter = filled(0);
  step<<<1, 1>>>(counter);
  REQUIRE(!modeIsIn("both") || taintIs(key, {word(0)}, 4));
  REQUIRE(fetch(counter) == 1);
  MUST(cudaFree(counter));
  REQUIRE(currentContext() == helper);
  MUST(cuCtxDestroy(helper));
}

// The total is the key, the kept word, and the eight buffers in which the key is looked for.
SCENARIO(second_context_is_erased_by_itself, Expect("erase")
                                                 .with("GPUTAINT_OPTIONS=verbosity=1")
                                                 .says(" 9220 bytes of global memory erased")) {
  unsigned *kept = filled(0);
  store42(kept);
  CUcontext helper;
  MUST(cuCtxCreate(&helper, nullptr, 0, 0));
  newKey(kKeyBytes);
  MUST(cuCtxDestroy(helper));
  MUST(cudaSetDevice(0));
  REQUIRE(fetch(kept) == 42);
  requireKeyIsGone();
}

SCENARIO(reset_through_the_driver_is_seen, Expect(kNoResidue)) {
  copy<<<1, 1>>>(newKey(kKeyBytes), filled(0));
  MUST(cuDevicePrimaryCtxReset(0));
  MUST(cudaSetDevice(0));
  requireKeyIsGone();
  unsigned *out = filled(0);
  copy<<<1, 1>>>(newKey(), out);
  MUST(cudaDeviceSynchronize());
  REQUIRE(!modeIsIn("both") || taintIs(out, {word(0)}, 4));
}

// A new thread's device is number 0, but a context is made there only if the thread uses it.
SCENARIO(no_context_is_made_on_an_unused_device, onTwoDevices(kNoResidue)) {
  MUST(cudaSetDevice(1));
  unsigned *memory = filled(0, 8), flags = 0;
  std::thread([&] { useWholeApi(memory); }).join();
  int isActive = 1;
  MUST(cuDevicePrimaryCtxGetState(0, &flags, &isActive));
  REQUIRE(!isActive);
}
#endif

int main(int argc, char **argv) { return runScenarios(argc, argv); }

// A setting means what it says: none is swallowed by its neighbour, a source that marks nothing
// fails a strict run, and a suppression hides only what it names.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %t both
//
// A quote in the program's name does not keep the symbolizer from finding a site.
// RUN: cp %t '%t"quoted'
// RUN: env GPUTAINT_SOURCES=site:round_trip.cu:1 %exits 66 '%t"quoted' both --body commas | grep leak-to-host
#include "scenarios.h"

__device__ __attribute__((noinline)) void put(unsigned *to, unsigned value) { *to = value; }
KERNEL(reviewed) { put(out, in[0]); }
KERNEL(unreviewed) { put(out + 1, in[1]); }
KERNEL(copy) { *out = *in; }

static void roundTrip();
static void leakOnTwoLines(const unsigned *key);

static Expect blocksAndReports(const char *options) {
  return Expect()
      .with("GPUTAINT_SOURCES=alloc:0")
      .with(options)
      .exits(66)
      .says("gputaint: leak-to-host")
      .says("got 0")
      .says("^r\\.json: ");
}

SCENARIO(commas, blocksAndReports("GPUTAINT_OPTIONS=report=r.json,on_leak=block")) { roundTrip(); }
SCENARIO(spaces, blocksAndReports("GPUTAINT_OPTIONS=report=r.json on_leak=block")) { roundTrip(); }

SCENARIO(unused_source_fails_a_strict_run, Expect()
                                               .with("GPUTAINT_SOURCES=alloc:7")
                                               .with("GPUTAINT_OPTIONS=strict=1")
                                               .exits(66)
                                               .says("alloc:7")) {
  roundTrip();
}

SCENARIO(unused_source_is_otherwise_a_warning,
         Expect().with("GPUTAINT_SOURCES=alloc:7").says("warning: .*alloc:7")) {
  roundTrip();
}

// Each of these leaks twice, and suppresses only the first leak. The file of suppressions is read
// before main, so the scenario writes it and starts again.

static void suppress(const char *line, const char *scenario) {
  if (std::getenv("GPUTAINT_OPTIONS"))
    return;
  std::FILE *file = std::fopen("accepted", "w");
  REQUIRE(file && std::fputs(line, file) >= 0 && std::fclose(file) == 0);
  setenv("GPUTAINT_OPTIONS", "suppressions=accepted", 1);
  becomeScenario(scenario);
}

static Expect reportsOnlyTheSecond(const char *place) {
  return Expect()
      .exits(66)
      .saysOnce("gputaint: leak-to-")
      .says(place)
      .says("leak-to-.*, 1 time, 4 bytes")
      .says("1 suppressed by");
}

static unsigned *key, *reply;

static void allocate() {
  key = newKey(8);
  MUST(allocatePinned(&reply, 8));
}

SCENARIO(kernels_share_a_store, reportsOnlyTheSecond("unreviewed")) {
  suppress("leak:^reviewed$", __func__);
  allocate();
  reviewed<<<1, 1>>>(key, reply);
  MUST(GPU(DeviceSynchronize)());
  unreviewed<<<1, 1>>>(key, reply);
}

__attribute__((noinline)) void selfTest() {
  copy<<<1, 1>>>(key, reply);
  MUST(GPU(DeviceSynchronize)());
}

__attribute__((noinline)) void answerRequest() {
  copy<<<1, 1>>>(key + 1, reply + 1);
  MUST(GPU(DeviceSynchronize)());
}

SCENARIO(callers_share_a_kernel, reportsOnlyTheSecond("answerRequest")) {
  suppress("leak:^selfTest$", __func__);
  allocate();
  selfTest();
  answerRequest();
}

SCENARIO(line_is_not_a_prefix, reportsOnlyTheSecond("two_lines.cu:105")) {
  suppress("leak:two_lines.cu:10", __func__);
  leakOnTwoLines(newKey(8));
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

static void roundTrip() {
  unsigned secret = 7, *device;
#line 1 "round_trip.cu"
  MUST(GPU(Malloc)(&device, 4));
  MUST(GPU(Memcpy)(device, &secret, 4, GPU(MemcpyHostToDevice)));
  std::printf("got %u\n", fetch(device));
}

static void leakOnTwoLines(const unsigned *key) {
  static unsigned host;
#line 10 "two_lines.cu"
  MUST(GPU(Memcpy)(&host, key, 4, GPU(MemcpyDeviceToHost)));
#line 105
  MUST(GPU(Memcpy)(&host, key + 1, 4, GPU(MemcpyDeviceToHost)));
}

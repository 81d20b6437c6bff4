// With stale=1, global memory that its present owner has not written counts as a secret, once the
// process has had one. Freeing such memory is not reported as residue.
//
// TARGETS: cuda gfx942
// DEFINE: %{build} = %emulate -O1 %s -o %t
// DEFINE: %{labels} = --gputaint-labels=on -DLABELS
// RUN: %if cuda %{ %{build} -lcuda --gputaint-mode=track && %t track %}
// RUN: %if hip %{ %{build} %{labels} && %t both %}
// RUN: %if slow && cuda %{ %{build} -lcuda --gputaint-mode=track %{labels} && %t track %}
// RUN: %if slow && hip %{ %{build} && %t both %}
#include "mappings.h"
#include "pools.h"

static Expect withStale() { return Expect(kTracking).with("GPUTAINT_OPTIONS=stale=1"); }

static unsigned *unwritten(size_t size = kPart) {
  unsigned *memory;
  MUST(GPU(Malloc)(&memory, size));
  return memory;
}

/// An earlier request, which has cleaned up after itself.
static void haveSecret() { wipe(newKey(), 4); }

static void readHalfWritten() {
  unsigned *zeros = filled(0, kPart);
  haveSecret();
  unsigned *scratch = unwritten(), *out = filled(0, kPart);
  move<<<1, 64>>>(scratch, zeros);
  move<<<1, kPartWords>>>(out, scratch);
  static unsigned reply[kPartWords];
  MUST(GPU(Memcpy)(reply, out, sizeof reply, GPU(MemcpyDeviceToHost)));
}

SCENARIO(reading_new_memory_is_a_leak,
         withStale()
             .exits(66)
             .saysOnce("^gputaint: leak-to-host: 256 secret bytes")
             .says("hold.*: \"stale memory\"$")
             .says("in bytes \\[256, 512\\) of allocation 3")
             .says("route: \"stale memory\", not yet written in allocation 2, allocated at")) {
  readHalfWritten();
}

SCENARIO(without_the_option_it_is_not, Expect(kTracking)) { readHalfWritten(); }

SCENARIO(what_is_stale_and_what_is_not, withStale()) {
  unsigned *early = unwritten(), *managed, *pinned, *inStream;
  REQUIRE(secretBytes(take(early, "early")) == 0);
  haveSecret();
  MUST(GPU(MallocManaged)(&managed, kPart));
  MUST(allocatePinned(&pinned, kPart));
  for (unsigned *clean : {early, managed, pinned, take(pinned, "pinned"), filled(0, kPart)})
    REQUIRE(secretBytes(clean) == 0);

  // A stream may hand out the addresses that it is yet to free.
  GPU(Stream_t) stream = newStream();
  const Gate gate(stream);
  MUST(GPU(MallocAsync)(&inStream, kPart, stream));
  MUST(GPU(MemsetAsync)(inStream, 0, kPart / 2, stream));
  MUST(GPU(FreeAsync)(inStream, stream));
  MUST(GPU(MallocAsync)(&inStream, kPart, stream));
  Gate::open();
  Physical physical = createPhysical();
  unsigned *freed = unwritten(), *view = mapView(physical);
  for (unsigned *stale : {freed, inStream, view, take(early, "late"), unwritten()})
    REQUIRE(secretBytes(stale) == kPart);

  // Memory that is mapped again has kept its owner.
  wipe(view);
  unmapView(view);
  REQUIRE(secretBytes(view = mapView(physical)) == 0);
  // None of it is residue, whichever way it goes.
  MUST(VIRTUAL(Release)(physical));
  unmapView(view);
  MUST(GPU(Free)(freed));
  MUST(GPU(FreeAsync)(inStream, stream));
  giveBack(early);
}

SCENARIO(a_secret_among_stale_bytes_is_residue,
         withStale()
             .exits(66, "track")
             .says("^gputaint: residue: 16 secret bytes", "track")
             .says("in bytes \\[32, 48\\) of allocation 1", "track")
             .says("in bytes 32 to 48 of part", "track")) {
  unsigned *key = newKey(16), *memory = unwritten(), *part = take(unwritten(), "part");
  move<<<1, 4>>>(memory + 8, key);
  move<<<1, 4>>>(part + 8, key);
  MUST(GPU(Free)(memory));
  giveBack(part);
  REQUIRE(keyWords(part) == (modeIsIn("track") ? 4 : 0));
  wipe(key, 16);
}

SCENARIO(a_block_that_is_reused_is_stale,
         withStale()
             .exits(66)
             .saysOnce("^gputaint: leak-to-host: 480 secret bytes")
             .says("in bytes 32 to 512 of second")
             .says("route: \"stale memory\", not yet written in second, taken at")) {
  unsigned *pool = filled(0, kPart), *zeros = filled(0, kPart);
  haveSecret();
  GPU(Stream_t) stream = newStream();
  take(pool, "first");
  const Gate gate(stream);
  move<<<1, kPartWords, 0, stream>>>(pool, zeros);
  giveBack(pool, stream);
  move<<<1, 8, 0, stream>>>(take(pool, "second"), zeros);
  Gate::open();
  static unsigned reply[kPartWords];
  MUST(GPU(MemcpyAsync)(reply, pool, sizeof reply, GPU(MemcpyDeviceToHost), stream));

  GPU(GraphExec_t)
  graph = captured(stream, [&] {
    move<<<1, 8, 0, stream>>>(pool, zeros);
    giveBack(pool, stream);
  });
  wipe(pool);
  replay(graph, stream);
  REQUIRE(secretBytes(pool) == kPart);
}

SCENARIO(a_take_keeps_a_live_secret, withStale()
                                         .exits(66)
                                         .saysOnce("^gputaint: leak-to-host")
                                         .says("hold.*: \"key\", \"stale memory\"$")
                                         .saysOnce("^gputaint: residue: 4 secret", "track")) {
  unsigned *pool = filled(0, kPart);
  MUST(gputaint_mark(pool, 4, "key"));
  fetch(take(pool, "heir"));
  if (size_t count = 0; kHasLabels) {
    MUST(gputaint_count_named(pool, kPart, "stale memory", &count));
    REQUIRE(count == kPart);
  }
}

static __global__ void readUnwrittenTile(unsigned *out) {
  __shared__ volatile unsigned tile[32];
  tile[0] = 0;
  *out = tile[*out + 1];
}

SCENARIO(what_comes_from_the_chip_is_named_too,
         withStale()
             .exits(66)
             .saysOnce("^gputaint: leak-to-host")
             .says("hold.*: \"stale memory\"$")
             .says("route: \"stale memory\", not yet written in shared or local memory$")
             .says("then stored by readUnwrittenTile")) {
  unsigned *out = filled(0);
  haveSecret();
  readUnwrittenTile<<<1, 1>>>(out);
  fetch(out);
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

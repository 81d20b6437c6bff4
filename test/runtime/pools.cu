// A part that is taken from a pool is a buffer of its own, and its return does what a free does.
//
// TARGETS: cuda gfx942
// DEFINE: %{build} = %emulate -O1 %s -o %t
// DEFINE: %{labels} = --gputaint-labels=on -DLABELS
// RUN: %if cuda %{ %{build} -lcuda && %t both %}
// RUN: %if cuda %{ %{build} -lcuda --gputaint-mode=erase --gputaint-runtime=static && %t erase %}
// RUN: %if hip %{ %{build} --gputaint-mode=track %{labels} && %t track %}
// RUN: %if slow && cuda %{ %{build} -lcuda --gputaint-mode=track && %t track %}
// RUN: %if slow && cuda %{ %{build} -lcuda %{labels} && %t both %}
// RUN: %if slow && hip %{ %{build} && %t both %}
// RUN: %if slow && hip %{ %{build} --gputaint-mode=erase && %t erase %}
#include "mappings.h"
#include "pools.h"

constexpr const char *kErasing = "erase both", *kActive = "erase track both";

/// In mode `track`, a return erases nothing.
static size_t left(size_t words) { return modeIsIn(kErasing) ? 0 : words; }

SCENARIO(findings_and_routes_name_parts,
         Expect(kTracking)
             .exits(66)
             .with("GPUTAINT_OPTIONS=report=r.json")
             .saysOnce("^gputaint: leak-to-host: 512 secret bytes")
             .says("^  in bytes 0 to 512 of kv_cache, taken at .*pools.* from byte 1024 of "
                   "allocation 0 \\(1024 bytes\\)$")
             .says("route: \"key\", marked at .* in prompt, taken at .* from byte 0 of")
             .says("then stored by move\\(\\) at .* into the part at byte 512 of allocation 0")
             .says("then copied at .* into kv_cache, taken")
             .says("\"range\":\\{\"buffer\":\"kv_cache[^}]*\"end\":512,\"part\":\"kv_cache\"\\}")
             .says("\"buffer\",\"name\":\"prompt\".*\"buffer\",\"name\":\"the part at byte 512 of "
                   "allocation 0\".*\"buffer\",\"name\":\"kv_cache\"")
             .neverSays("\"buffer\",\"name\":\"allocation 0\"")) {
  unsigned *pool = filled(0, 4 * kPart), *prompt = take(pool, "prompt"),
           *scratch = take(pool + kPartWords, nullptr),
           *cache = take(pool + 2 * kPartWords, "kv_cache", 2 * kPart);
  MUST(gputaint_mark(prompt, kPart, "key"));
  move<<<1, kPartWords>>>(scratch, prompt);
  MUST(GPU(Memcpy)(cache, scratch, kPart, GPU(MemcpyDeviceToDevice)));
  static unsigned reply[2 * kPartWords];
  MUST(GPU(Memcpy)(reply, cache, sizeof reply, GPU(MemcpyDeviceToHost)));
  wipe(pool, 4 * kPart);
}

SCENARIO(a_store_to_many_parts_is_named_by_the_one_that_leaks,
         Expect(kTracking)
             .exits(66)
             .saysOnce("^gputaint: leak-to-host")
             .says("then stored by move\\(\\) at .* into second, taken")) {
  unsigned *pool = filled(0, 2 * kPart), *key = newKey(2 * kPart);
  take(pool, "first");
  unsigned *second = take(pool + kPartWords, "second");
  move<<<2, kPartWords>>>(pool, key);
  fetch(second);
  wipe(pool, 2 * kPart), wipe(key, 2 * kPart);
}

SCENARIO(a_return_follows_its_stream_and_does_not_wait,
         Expect(kActive)
             .exits(66, "track")
             .with("GPUTAINT_OPTIONS=report=r.json")
             .saysOnce("^gputaint: residue: 256 secret bytes", "track")
             .says("in bytes 128 to 384 of old, taken", "track")
             .says("then stored by move", "track")
             .says("\"parts\":\\[\\{\"name\":\"old\",\"returns\":1,\"bytes\":256,", kTracking)) {
  unsigned *pool = filled(0, 3 * kPart), *key = newKey(kPart), *part = pool + kPartWords;
  GPU(Stream_t) stream = newStream();
  move<<<1, kPartWords, 0, stream>>>(pool, key);
  move<<<1, kPartWords, 0, stream>>>(pool + 2 * kPartWords, key);
  const Gate gate(stream);
  move<<<1, 64, 0, stream>>>(take(part, "old") + 32, key);
  giveBack(part, stream);
  move<<<1, 8, 0, stream>>>(take(part, "new"), key);
  Gate::open();
  REQUIRE(keyWords(part) == 8 + left(64));
  REQUIRE(keyWords(pool, 3 * kPartWords) == 2 * kPartWords + 8 + left(64));
  REQUIRE(secretBytes(part) == (modeIsIn(kTracking) ? 32 : 0));
  wipe(pool, 3 * kPart), wipe(key);
}

/// Each owner stores a key, and only the first one's part is forbidden. All is submitted before
/// anything runs, so the finding is read after both have returned their parts.
static void checkPermissionsEnd(size_t offset, size_t words) {
  unsigned *pool = filled(0, 4 * kPart), *key = newKey(kPart), *part = pool + offset;
  GPU(Stream_t) stream = newStream();
  MUST(gputaint_forbid(take(part, "first", 4 * words), 4 * words));
  MUST(gputaint_forbid(take(part + words, "neighbour", 4), 4));
  const Gate gate(stream);
  for (const char *next : {"second", "third"}) {
    move<<<1, words, 0, stream>>>(part, key);
    MUST(GPU(MemsetAsync)(part, 0, 4 * words, stream));
    giveBack(part, stream);
    take(part, next, 4 * words);
  }
  MUST(GPU(MemcpyAsync)(part + words, key, 4, GPU(MemcpyDeviceToDevice), stream));
  Gate::open();
  MUST(GPU(StreamSynchronize)(stream));
  move<<<1, words>>>(part, key);
  wipe(pool, 4 * kPart), wipe(key);
}

static Expect permissionsEnd(const char *summary, const char *range) {
  return Expect(kTracking)
      .exits(66)
      .says("^gputaint: leak-to-sink")
      .says(summary)
      .says(range)
      .says("into bytes 0 to 4 of neighbour");
}

SCENARIO(permissions_end_in_the_stream,
         permissionsEnd("sink at .*pools.h:[0-9]+, 128 times", "into bytes 0 to 512 of first")) {
  checkPermissionsEnd(kPartWords, kPartWords);
}

SCENARIO(permissions_end_beside_a_neighbour,
         permissionsEnd("sink at .*pools.h:[0-9]+, 10 times", "into bytes 0 to 40 of first")) {
  checkPermissionsEnd(3, 10);
}

SCENARIO(another_stream_ends_no_permission_early, Expect(kTracking)
                                                      .exits(66)
                                                      .saysOnce("^gputaint: leak-to-sink")
                                                      .says("sink at .*, 8 times")
                                                      .says("into bytes 0 to 32 of slow")) {
  unsigned *pool = filled(0, kPart), *key = newKey(kPart);
  GPU(Stream_t) slow = newStream(), fast = newStream();
  take(pool, "slow", 32), take(pool + 8, "fast", 32);
  MUST(gputaint_forbid(pool, 64));
  const Gate gate(slow);
  move<<<1, 8, 0, slow>>>(pool, key);
  MUST(GPU(MemsetAsync)(pool, 0, 32, slow));
  giveBack(pool, slow), giveBack(pool + 8, fast);
  MUST(GPU(StreamSynchronize)(fast));
  move<<<1, 1, 0, fast>>>(key, key);
  MUST(GPU(StreamSynchronize)(fast));
  Gate::open();
  MUST(GPU(StreamSynchronize)(slow));
  move<<<1, 16>>>(pool, key);
  wipe(pool), wipe(key);
}

SCENARIO(a_pool_keeps_its_own_permissions, Expect(kTracking)
                                               .exits(66)
                                               .saysOnce("^gputaint: leak-to-mapped")
                                               .says("mapped at .*, 2 times")) {
  unsigned *pool, *key = newKey(kPart);
  MUST(GPU(MallocManaged)(&pool, 2 * kPart));
  unsigned *open = pool + kPartWords;
  MUST(gputaint_allow(open, kPart));
  MUST(gputaint_allow(take(pool, "allowed"), kPart));
  MUST(gputaint_forbid(take(open, "forbidden"), kPart));
  giveBack(pool), giveBack(open);
  move<<<1, 2>>>(pool, key);
  move<<<1, 4>>>(open, key);
  wipe(pool, 2 * kPart), wipe(key);
}

SCENARIO(a_captured_return_happens_at_each_replay,
         Expect(kActive)
             .exits(66, kTracking)
             .saysOnce("^gputaint: residue: 64 secret bytes", "track")
             .says("in bytes 0 to 64 of scratch", "track")
             .says("residue at .*, 128 bytes", "track")
             .saysOnce("^gputaint: leak-to-sink", kTracking)
             .says("sink at .*, 16 times", kTracking)) {
  unsigned *pool = filled(0, kPart), *input = filled(kKey & 0xff, kPart);
  GPU(Stream_t) stream = newStream();
  accepted(gputaint_forbid(take(pool, "scratch"), kPart));
  // There is no secret yet.
  GPU(GraphExec_t)
  graph = captured(stream, [&] {
    move<<<1, 16, 0, stream>>>(pool, input);
    giveBack(pool, stream);
    giveBack(take(pool, "next"), stream);
  });
  accepted(gputaint_mark(input, kPart, "key"));
  replay(graph, stream);
  REQUIRE(keyWords(pool) == left(16) && secretBytes(pool) == 0);
  // A replay that finds nothing does not hide the one before it.
  MUST(GPU(GraphLaunch)(graph, stream));
  MUST(GPU(MemsetAsync)(input, 0, kPart, stream));
  replay(graph, stream);
}

SCENARIO(parts_nest_and_take_over, Expect(kActive)
                                       .exits(66, kTracking)
                                       .says("^gputaint: leak-to-host", kTracking)
                                       .says("in bytes 0 to 4 of inner,", kTracking)
                                       .says("in bytes 512 to 516 of arena,", kTracking)
                                       .says("in bytes 4 to 8 of cover,", kTracking)
                                       .saysOnce("^gputaint: residue: 2044", "track")
                                       .saysOnce("error: .* overlaps one end of inner")) {
  unsigned *pool = newKey(4 * kPart), *arena = take(pool, "arena", 2 * kPart),
           *inner = take(arena + kPartWords, "inner", 64);
  REQUIRE(gputaint_pool_take(inner + 8, 64, "across") == GPUTAINT_BAD_PART);
  fetch(inner);
  MUST(GPU(Memset)(inner, 0, 64));
  giveBack(inner);
  move<<<1, 16>>>(inner, pool);
  fetch(inner);
  // The bytes of a part that is covered stay, and its permissions go.
  accepted(gputaint_forbid(take(inner, "dropped", 64), 64));
  take(inner - 1, "cover", 128);
  REQUIRE(gputaint_pool_return(inner, nullptr) == GPUTAINT_BAD_PART);
  move<<<1, 16>>>(inner, pool);
  fetch(inner);

  // Returning the first part twice does not return the arena with a part in use.
  MUST(GPU(Memset)(arena, 0, 4));
  giveBack(take(arena, "empty", 4));
  REQUIRE(gputaint_pool_return(arena, nullptr) == GPUTAINT_BAD_PART);
  REQUIRE(keyWords(inner, 16) == 16);
  giveBack(take(pool, "whole", 4 * kPart));
  REQUIRE(keyWords(pool, 4 * kPartWords) == left(4 * kPartWords - 1));
}

SCENARIO(bad_calls_lose_nothing, Expect(kActive).saysOnce("error: .* at most 16 deep")) {
  unsigned *pool = newKey(kPart), onHost[4];
  REQUIRE(gputaint_pool_take(nullptr, 4, "") == GPUTAINT_NULL_POINTER);
  REQUIRE(gputaint_pool_take(pool, kPart + 1, "") == GPUTAINT_BAD_ADDRESS);
  REQUIRE(gputaint_pool_take(pool, SIZE_MAX, "") == GPUTAINT_BAD_ADDRESS);
  REQUIRE(gputaint_pool_take(onHost, 4, "") == GPUTAINT_BAD_ADDRESS);
  REQUIRE(gputaint_pool_take(pool, 4, reinterpret_cast<char *>(8)) == GPUTAINT_BAD_ADDRESS);
  REQUIRE(gputaint_pool_return(nullptr, nullptr) == GPUTAINT_NULL_POINTER);
  REQUIRE(gputaint_pool_return(onHost, nullptr) == GPUTAINT_BAD_PART);
  REQUIRE(gputaint_pool_return(take(pool, "none", 0), nullptr) == GPUTAINT_BAD_PART);
  for (int depth = 0; depth < 16; ++depth)
    take(pool + depth, "deep", kPart - 4 * depth);
  REQUIRE(gputaint_pool_take(pool + 16, 4, "") == GPUTAINT_BAD_PART);
  REQUIRE(gputaint_pool_return(pool + 16, nullptr) == GPUTAINT_BAD_PART);
  REQUIRE(keyWords(pool) == kPartWords);

  // A return ends the parts inside, and a free ends all.
  wipe(pool);
  giveBack(pool + 1);
  for (int depth : {1, 2})
    REQUIRE(gputaint_pool_return(pool + depth, nullptr) == GPUTAINT_BAD_PART);
  MUST(GPU(Free)(pool));
  filled(0, kPart);
  REQUIRE(gputaint_pool_return(pool, nullptr) == GPUTAINT_BAD_PART);
}

__device__ unsigned variable[2 * kPartWords];

/// Returns the address at which two mappings meet, as in a pool that grows.
static unsigned *betweenTwoViews() {
  const BY_VENDOR(CUmemAccessDesc, hipMemAccessDesc)
      access{{kOnDevice, 0},
             BY_VENDOR(CU_MEM_ACCESS_FLAGS_PROT_READWRITE, hipMemAccessFlagsProtReadWrite)};
  ViewAddress both;
  MUST(VIRTUAL(AddressReserve)(&both, 2 * kViewBytes, 0, ViewAddress(), 0));
  unsigned *middle = reinterpret_cast<unsigned *>(both) + kViewBytes / 4;
  for (ViewAddress view : {both, reinterpret_cast<ViewAddress>(middle)})
    MUST(VIRTUAL(Map)(view, kViewBytes, 0, createPhysical(), 0));
  MUST(VIRTUAL(SetAccess)(both, 2 * kViewBytes, &access, 1));
  return middle;
}

SCENARIO(any_memory_can_be_a_pool, Expect(kActive)
                                       .exits(66, "track")
                                       .says("^gputaint: residue: 512", "track")
                                       .says("residue at .*, 3 times", "track")) {
  unsigned *pinned, *symbol, *key = newKey(kPart);
  MUST(allocatePinned(&pinned, 2 * kPart));
  accepted(gputaint_allow(pinned, 2 * kPart));
  MUST(GPU(GetSymbolAddress)(reinterpret_cast<void **>(&symbol), variable));
  for (unsigned *part : {pinned + kPartWords, symbol + kPartWords, betweenTwoViews() - 8}) {
    move<<<1, kPartWords>>>(take(part, "part"), key);
    giveBack(part);
    REQUIRE(keyWords(part) == left(kPartWords) && secretBytes(part) == 0);
  }
  wipe(key);
}

SCENARIO(thousands_of_parts, Expect(kActive)
                                 .exits(66, kTracking)
                                 .saysOnce("^gputaint: leak-to-host", kTracking)
                                 .says("in bytes 0 to 4 of block 19999,", kTracking)) {
  constexpr int kBlocks = 20000;
  unsigned *pool = filled(0, 64 * kBlocks), *key = newKey(), *last = nullptr;
  for (int block = 0; block < kBlocks; ++block)
    last = take(pool + 16 * block, ("block " + std::to_string(block)).c_str(), 64);
  // The emulator takes a while over each launch that a return makes.
  for (int block = 0; block < 300; ++block)
    giveBack(pool + 16 * block);
  move<<<1, 1>>>(last, key);
  fetch(last);
  wipe(last, 4), wipe(key, 4);
}

#ifdef LABELS
SCENARIO(a_crossing_names_a_part_that_has_gone,
         Expect(kTracking)
             .exits(66)
             .with("GPUTAINT_OPTIONS=report=r.json")
             .saysOnce("^gputaint: leak-to-other: \"key\" reaches memory that allows only \"own\"")
             .says("into bytes 16 to 32 of reply,")
             .saysOnce("^gputaint: residue: 16", "track")
             .says("\"name\":\"reply\",.*\"labels\":\\[\\{\"name\":\"key\",\"bytes\":16\\}\\]")) {
  unsigned *pool = filled(0, kPart), *key = newKey(kPart);
  MUST(gputaint_allow_only(take(pool, "reply"), kPart, "own"));
  move<<<1, 4>>>(pool + 4, key);
  giveBack(pool);
  move<<<1, kPartWords>>>(take(pool, "free for all"), key);
  wipe(pool), wipe(key);
}

SCENARIO(a_retired_label_does_not_come_back,
         Expect(kTracking).exits(66).saysOnce("^gputaint: leak-to-other: \"heir\" reaches")) {
  unsigned *pool = filled(0, kPart), *input = filled(0, kPart);
  MUST(gputaint_allow_only(pool, kPart, "old"));
  MUST(gputaint_allow_only(pool, kPart, "other"));
  take(pool, "part");
  MUST(gputaint_retire("old"));
  MUST(gputaint_mark(input, kPart, "heir"));
  giveBack(pool);
  move<<<1, 4>>>(pool, input);
  wipe(pool), wipe(input);
}
#endif

int main(int argc, char **argv) { return runScenarios(argc, argv); }

// NCCL's calls carry taint between ranks, which are processes joined by a stand-in for NCCL.
//
// TARGETS: cuda gfx942
// DEFINE: %{launch} = %S/Inputs/launch
// DEFINE: %{check} = FileCheck %s --implicit-check-not=FAIL --implicit-check-not=error: \
// DEFINE:   --implicit-check-not=untracked: --implicit-check-not=": leak-to" --check-prefix
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang -x c++ -std=c++17 -shared -fPIC -I%S/Inputs %if hip %{-D__HIP_PLATFORM_AMD__%} \
// RUN:   %S/Inputs/nccl_stand_in.cpp -o libnccl.so
// RUN: %emulate -O1 -g --gputaint-labels=on -I%S/Inputs %s -L. -Wl,-rpath,%t -lnccl -o program
// RUN: export GPUTAINT_OPTIONS=nccl=mail
//
// RUN: %{launch} 3 ./program calls | %{check}=CALLS
// CALLS-COUNT-3: exits with 0
// RUN: rmdir mail
//
// RUN: GPUTAINT_EMULATOR=devices=2 %exits 66 ./program 0 2 one_thread | %{check}=THREAD
// THREAD: gputaint: leak-to-host: 4 secret bytes
// THREAD: route: "key", marked at
// THREAD-NEXT: then copied at {{.*}}nccl_taint.cu
// THREAD: DONE
//
// A rank that has not opted in gets the right data, and the others say which rank it is.
// RUN: OPTIONS_OF_1= %{launch} 3 ./program sum | %{check}=OUTSIDER
// OUTSIDER: error: NCCL no longer carries taint between ranks: rank 1 has not opted in
// OUTSIDER: untracked: taint does not follow a collective between ranks
// OUTSIDER: rank 0 exits with 66
// OUTSIDER: rank 1 exits with 0
// OUTSIDER: error: NCCL no longer carries taint between ranks: rank 1 has not opted in
// OUTSIDER: rank 2 exits with 66
// RUN: rmdir mail
//
// The letters of a run that was killed are not taken for those of a rank that has not opted in.
// RUN: NCCL_COMM_ID=fixed %{launch} 2 ./program killed
// RUN: NCCL_COMM_ID=fixed OPTIONS_OF_1= %{launch} 2 ./program sum | %{check}=STALE
// STALE: error: NCCL no longer {{.*}} is left from an earlier run
// STALE: untracked: taint does not follow a collective between ranks
// STALE: rank 0 exits with 66
//
// RUN: GPUTAINT_OPTIONS=nccl=program/mail %{launch} 2 ./program sum | %{check}=UNWRITABLE
// UNWRITABLE: error: NCCL no longer {{.*}}: cannot write '{{.*}}': Not a directory
// UNWRITABLE: untracked: taint does not follow a collective between ranks
// UNWRITABLE: error: NCCL no longer {{.*}}: cannot write
//
// RUN: GPUTAINT_OPTIONS= %{launch} 2 ./program handed | %{check}=HANDED
// HANDED: untracked: ncclSend may send "key" without its taint
// HANDED: untracked: ncclAlltoAll may send "key" without its taint
// HANDED: untracked: taint does not follow a collective between ranks
// HANDED: rank 0 exits with 0
// HANDED: rank 1 exits with 0
//
// A capture is reported even in the rank that has no secret. On HIP the stand-in's own nodes
// would be reported too.
// RUN: %if cuda %{ %{launch} 2 ./program capture | %{check}=CAPTURE %}
// CAPTURE: untracked: ncclAllReduce is captured in a graph
// CAPTURE: untracked: taint does not follow a collective between ranks
// CAPTURE: rank 0 exits with 0
// CAPTURE: untracked: ncclAllReduce is captured in a graph
// CAPTURE: untracked: taint does not follow a collective between ranks
// CAPTURE: rank 1 exits with 0
//
// RUN: GPUTAINT_OPTIONS=nccl=mail:nccl_wait=1 %{launch} 2 ./program cycle | %{check}=CYCLE
// CYCLE: error: NCCL no longer {{.*}}: rank 1 did not make its call within 1 second
// CYCLE: rank 0 exits with 66
// CYCLE: error: NCCL no longer {{.*}}: rank 0 has ended, or has given up
// CYCLE: rank 1 exits with 66
//
// A leak is zeroed after it has arrived, even if the call returns before its work is launched.
// RUN: GPUTAINT_OPTIONS=nccl=mail:on_leak=block %{launch} 2 ./program forbidden | %{check}=BLOCK
// BLOCK: rank 0 exits with 0
// BLOCK: gputaint: leak-to-sink: 4 secret bytes {{.*}} (withheld)
// BLOCK: rank 1 exits with 66
//
// A secret that goes back and forth for ever makes a bounded list of sends, and a whole route.
// RUN: GPUTAINT_OPTIONS=nccl=mail:report=r.json %{launch} 2 ./program rally | %{check}=RALLY
// RALLY: gputaint: leak-to-host: 4 secret bytes
// RALLY: rank 0 exits with 66
// RALLY: rank 1 exits with 0
// RUN: test $(grep -o '"route":' r.rank0.*.json | wc -l) -le 10
// RUN: gputaint report r.rank*.json | FileCheck %s --check-prefix=LONG
// LONG: route: rank 0: "key", marked at
// LONG: then ... {{[0-9]+}} more sends ...
// LONG: then rank 0: copied to the host
#include "check.h"

#include <nccl.h>

#include <csignal>
#include <string>
#include <unistd.h>

constexpr size_t kCount = 4;
constexpr ncclDataType_t kType = ncclUint32;
static int rank, ranks;
static ncclComm_t world;
static GPU(Stream_t) stream;
static unsigned *in, *out;

static void awaitFile(const char *name) {
  while (access(name, R_OK) != 0)
    usleep(1000);
}

static ncclUniqueId sharedId() {
  ncclUniqueId id;
  if (rank == 0) {
    MUST(ncclGetUniqueId(&id));
    FILE *file = std::fopen("nccl.new", "wb");
    MUST(std::fwrite(&id, sizeof id, 1, file) != 1 || std::fclose(file));
    MUST(std::rename("nccl.new", "nccl.id"));
  }
  awaitFile("nccl.id");
  FILE *file = std::fopen("nccl.id", "rb");
  MUST(std::fread(&id, sizeof id, 1, file) != 1 || std::fclose(file));
  return id;
}

/// Word i of the buffer is 100 * owner + i.
static unsigned *newBuffer(int owner) {
  unsigned host[kWords], *buffer;
  for (unsigned i = 0; i < kWords; ++i)
    host[i] = (100 * owner) + i;
  MUST(GPU(Malloc)(&buffer, kBytes));
  MUST(GPU(Memcpy)(buffer, host, kBytes, GPU(MemcpyHostToDevice)));
  MUST(GPU(DeviceSynchronize)());
  return buffer;
}

static unsigned valueOf(unsigned *word) {
  unsigned value = 0;
  MUST(gputaint_declassify(word, sizeof *word));
  MUST(GPU(Memcpy)(&value, word, sizeof value, GPU(MemcpyDeviceToHost)));
  return value;
}

static size_t countOf(const char *name) {
  size_t count = 0;
  MUST(gputaint_count_named(out, kBytes, name, &count));
  return count;
}

/// Requires exactly the bytes \p key and \p salt of `out` to hold those secrets, and cleans it.
static void check(const char *name, Ranges key, const Ranges &salt = {}) {
  auto sizeOf = [](const Ranges &ranges) {
    size_t size = 0;
    for (Range range : ranges)
      size += range.end - range.begin;
    return size;
  };
  const bool areNamed = countOf("key") == sizeOf(key) && countOf("salt") == sizeOf(salt);
  key.insert(key.end(), salt.begin(), salt.end());
  expect(name, taintIs(out, key) && areNamed);
  MUST(gputaint_declassify(out, kBytes));
}

static Ranges at(int owner, const Ranges &ranges) { return rank == owner ? ranges : Ranges(); }

__global__ void copy(const unsigned *from, unsigned *to) { to[tid()] = from[tid()]; }

/// Rank 0 has "key" in one byte of word 1, and rank 1 has "salt" in word 6. Each has given its own
/// secret the first label. Rank 2 starts with none.
static void collectives() {
  if (rank == 0)
    MUST(gputaint_mark(reinterpret_cast<char *>(in) + 5, 1, "key"));
  if (rank == 1)
    MUST(gputaint_mark(in + 6, 4, "salt"));
  // One kernel, which is still to run, makes what is sent. Another overwrites the destination.
  unsigned *made = newBuffer(0), *clean = newBuffer(0);
  copy<<<1, 8, 0, stream>>>(in, made);
  copy<<<1, 8, 0, stream>>>(clean, out);
  MUST(ncclAllReduce(made, out, 8, kType, ncclSum, world, stream));
  check("all_reduce", {word(1)}, {word(6)});
  expect("sum", valueOf(out + 1) == 303);
  MUST(ncclReduce(in, out, 8, kType, ncclSum, 2, world, stream));
  check("reduce", at(2, {word(1)}), at(2, {word(6)}));
  MUST(ncclReduceScatter(in, out, kCount, kType, ncclSum, world, stream));
  check("reduce_scatter", at(0, {word(1)}), at(1, {word(2)}));
  MUST(gputaint_mark(out, 4, "overwritten"));
  MUST(ncclBroadcast(in, out, 8, kType, 0, world, stream));
  check("broadcast", {bytes(5, 6)});
  copy<<<1, 8, 0, stream>>>(in, out);
  MUST(ncclBcast(out, 8, kType, 1, world, stream));
  check("in_place", {}, {word(6)});
  MUST(ncclAllGather(in, out, 8, kType, world, stream));
  check("all_gather", {bytes(5, 6)}, {word(14)});
  MUST(ncclAllGatherConfig(in, out, 7, kType, world, stream, nullptr));
  check("with_config", {bytes(5, 6)}, {word(13)});
  MUST(ncclAlltoAll(in, out, kCount, kType, world, stream));
  check("all_to_all", at(0, {bytes(5, 6)}), at(1, {word(6)}));
  MUST(ncclGather(in, out, 8, kType, 2, world, stream));
  check("gather", at(2, {bytes(5, 6)}), at(2, {word(14)}));
  MUST(ncclScatter(in, out, 3, kType, 1, world, stream));
  check("scatter", {}, at(2, {word(0)}));
#ifdef __HIP__
  const size_t counts[] = {2, 2, 2}, fromAt[] = {5, 0, 0}, toAt[] = {20, 10, 0};
  MUST(ncclAllToAllv(in, counts, fromAt, out, counts, toAt, kType, world, stream));
  check("all_to_all_v", rank == 0 ? Ranges() : Ranges{bytes(85, 86)}, at(0, {word(11)}));
#endif
}

static void groups() {
  const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
  // A call that NCCL refuses, and the group that it spoils, must leave no letter behind.
  MUST(ncclGroupStart());
  MUST(ncclSend(in, 8, kType, next, world, stream));
  expect("refused", ncclSend(in, 8, kType, ranks, world, stream) == ncclInvalidArgument &&
                        ncclGroupEnd() == ncclInvalidArgument);

  MUST(ncclGroupStart());
  MUST(ncclRecv(out, kCount, kType, previous, world, stream));
  MUST(ncclGroupStart());
  MUST(ncclAllReduce(in, out + 32, 2, kType, ncclSum, world, stream));
  MUST(ncclSend(in + 4, kCount, kType, next, world, stream));
  MUST(ncclGroupEnd());
  MUST(ncclSend(in, kCount, kType, next, world, stream));
  MUST(ncclRecv(out + 8, kCount, kType, previous, world, stream));
  MUST(ncclGroupEnd());
  check("ring", rank == 1 ? Ranges{word(33), bytes(37, 38)} : Ranges{word(33)}, at(2, {word(2)}));
  expect("ring_data", valueOf(out) == (100U * previous) + 4);
}

static ncclResult_t complete(ncclResult_t result) {
  while (result == ncclInProgress)
    MUST(ncclCommGetAsyncError(world, &result));
  return result;
}

static void joinWithoutBlocking(const ncclUniqueId &id) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  MUST(complete(ncclCommInitRankConfig(&world, ranks, id, rank, &config)));
}

static void otherCommunicators(const ncclUniqueId &id) {
  // Ranks 2 and 0 become ranks 0 and 1.
  ncclComm_t part;
  MUST(ncclCommSplit(world, rank == 1 ? -1 : 5, -rank, &part, nullptr));
  if (rank != 1) {
    MUST(ncclAllGather(in, out, kCount, kType, part, stream));
    check("split", {bytes(21, 22)});
    MUST(ncclCommDestroy(part));
  }

  // This one has the same id as the first, as happens with NCCL_COMM_ID, and does not block.
  MUST(ncclAllReduce(in, out, 1, kType, ncclSum, world, stream));
  MUST(GPU(StreamSynchronize)(stream));
  joinWithoutBlocking(id);
  MUST(complete(ncclBroadcast(in, out, 8, kType, 1, world, stream)));
  check("not_blocking", {}, {word(6)});
}

static void oneThread() {
  ncclComm_t comms[2];
  GPU(Stream_t) streams[2];
  unsigned *buffers[2], host[kCount];
  for (int device : {0, 1}) {
    MUST(GPU(SetDevice)(device));
    MUST(GPU(StreamCreate)(&streams[device]));
    buffers[device] = newBuffer(device);
  }
  MUST(ncclCommInitAll(comms, 2, nullptr));
  MUST(gputaint_mark(buffers[0] + 1, 4, "key"));
  MUST(ncclGroupStart());
  for (int device : {0, 1})
    MUST(ncclAllReduce(buffers[device], buffers[device], kCount, kType, ncclSum, comms[device],
                       streams[device]));
  MUST(ncclGroupEnd());
  expect("both", taintIs(buffers[0], {word(1)}) && taintIs(buffers[1], {word(1)}));
  MUST(GPU(Memcpy)(host, buffers[1], sizeof host, GPU(MemcpyDeviceToHost)));
  expect("sum", host[1] == 102);
}

/// Rank \p from sends the start of \p data, and the other of two ranks receives it in `out`.
static void pass(int from, const unsigned *data) {
  MUST(complete(rank == from ? ncclSend(data, kCount, kType, 1 - from, world, stream)
                             : ncclRecv(out, kCount, kType, from, world, stream)));
}

static void capture() {
  GPU(Graph_t) graph;
  GPU(GraphExec_t) exec;
  MUST(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  // The runtime sees the stand-in's copies once they are nodes of a graph, so these words are clean.
  MUST(ncclAllReduce(in + 8, out, kCount, kType, ncclSum, world, stream));
  MUST(GPU(StreamEndCapture)(stream, &graph));
  MUST(GPU(GraphInstantiateWithFlags)(&exec, graph, 0));
  pass(0, in);
  check("after_capture", at(1, {word(1)}));
  MUST(GPU(GraphLaunch)(exec, stream));
  expect("replayed", valueOf(out) == 116);
}

/// Rank 1 sends only once rank 0 is back from its receive, which NCCL allows between ranks that are
/// connected.
static void cycle() {
  pass(1, in);
  if (rank == 1)
    awaitFile("returned");
  pass(1, in + 8);
  if (rank == 0) {
    MUST(std::fclose(std::fopen("returned", "w")));
    expect("data", valueOf(out) == 108);
  }
  // Rank 0 posts no more letters now, and rank 1 must learn that.
  pass(0, in);
}

static void withKey(const std::string &scenario) {
  if (rank == 0)
    MUST(gputaint_mark(in + (scenario == "handed" ? 5 : 1), 4, "key"));
  if (scenario == "sum") {
    MUST(ncclAllReduce(in, out, kCount, kType, ncclSum, world, stream));
    expect("sum", valueOf(out + 1) == (ranks == 3 ? 303 : 102));
  } else if (scenario == "killed") {
    MUST(ncclAllReduce(in, out, kCount, kType, ncclSum, world, stream));
    MUST(GPU(StreamSynchronize)(stream));
    std::raise(SIGKILL);
  } else if (scenario == "handed") {
    pass(0, in);
    pass(0, in + 4);
    MUST(ncclAlltoAll(in, out, kCount, kType, world, stream));
  } else if (scenario == "capture") {
    capture();
  } else if (scenario == "forbidden") {
    MUST(gputaint_forbid(out, kBytes));
    pass(0, in);
    expect("zeros", rank == 0 || (valueOf(out + 1) == 0 && valueOf(out + 2) == 2));
  } else {
    for (int turn = 0; turn < 40; ++turn)
      pass(turn % 2, turn == 0 ? in : out);
    MUST(GPU(StreamSynchronize)(stream));
    if (unsigned host[kCount]; rank == 0)
      MUST(GPU(Memcpy)(host, out, sizeof host, GPU(MemcpyDeviceToHost)));
  }
}

int main(int /*argc*/, char **argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  rank = int(std::strtol(argv[1], nullptr, 10));
  ranks = int(std::strtol(argv[2], nullptr, 10));
  const std::string scenario = argv[3];
  if (scenario == "one_thread") {
    oneThread();
    return finish();
  }
  in = newBuffer(rank);
  out = newBuffer(rank);
  MUST(GPU(StreamCreate)(&stream));
  const ncclUniqueId id = sharedId();
  if (scenario == "forbidden")
    joinWithoutBlocking(id);
  else
    MUST(ncclCommInitRank(&world, ranks, id, rank));
  if (scenario == "calls") {
    collectives();
    groups();
    otherCommunicators(id);
  } else if (scenario == "cycle") {
    cycle();
  } else {
    withKey(scenario);
  }
  MUST(GPU(StreamSynchronize)(stream));
  MUST(ncclCommDestroy(world));
  return finish();
}

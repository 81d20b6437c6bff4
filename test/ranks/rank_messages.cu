// The entry points of common/abi/Ranks.h. Each rank is a run of this program, and files stand in
// for the network.
//
// TARGETS: once
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %emulate -O1 -g -I%root %s -o bits
// RUN: %emulate -O1 -g -I%root --gputaint-labels=on %s -o labels
//
// Taint and names cross between all four pairs of builds, into a process that has had no secret.
// RUN: %exits 0 ./labels send && %exits 0 ./labels receive && %exits 0 ./bits receive
// RUN: %exits 0 ./bits send && %exits 0 ./labels receive && %exits 0 ./bits receive
//
// RUN: %exits 66 ./bits bad | FileCheck %s --implicit-check-not=FAIL --check-prefix=BAD
// BAD: error: the taint that came with Receive is damaged, or is from another version
// BAD: error: the taint that came with Receive describes fewer bytes than arrived
// BAD: DONE
//
// RUN: %exits 0 ./labels send
// RUN: %exits 66 ./labels guards | FileCheck %s --implicit-check-not=FAIL --check-prefix=GUARDS -DHOW=
// RUN: GPUTAINT_OPTIONS=on_leak=block %exits 66 ./labels guards blocked \
// RUN:   | FileCheck %s --implicit-check-not=FAIL --check-prefix=GUARDS -DHOW=' (withheld)'
// GUARDS: leak-to-host: 10 secret bytes copied to host memory that is not allowed[[HOW]]{{$}}
// GUARDS: route: "{{key|salt}}", received from rank 0 by Receive at {{.*}}rank_messages.cu
// GUARDS: leak-to-sink: 10 secret bytes stored in a forbidden buffer or through a sink[[HOW]]{{$}}
// GUARDS: leak-to-other: "salt" reaches memory that allows only "key"[[HOW]]{{$}}
// GUARDS-NOT: leak-to
// GUARDS: DONE
//
// RUN: %exits 0 ./bits library | FileCheck %s --implicit-check-not=FAIL --check-prefix=LIBRARY --implicit-check-not=early
// LIBRARY: untracked: a peer's taint is lost
// LIBRARY: untracked: late
//
// A retired secret stays foreign to every place, even to one that allows its name.
// RUN: %exits 0 ./labels retired && %exits 66 ./labels guards | FileCheck %s --implicit-check-not=FAIL --check-prefix=RETIRED
// RETIRED: leak-to-other: "key" reaches memory that allows only "key"
#include "check.h"
#include "common/abi/Ranks.h"

#include <cstring>
#include <string>

using namespace gputaint::abi;
using List = std::vector<RankRange>;

static std::string exported(const List &ranges) {
  const RankBuffer buffer{ranges.data(), ranges.size(), "Send"};
  void *data;
  size_t size;
  MUST(__gputaint_rank_export(&buffer, &data, &size));
  std::string message(static_cast<char *>(data), size);
  std::free(data);
  return message;
}

static int imported(const List &ranges, const std::string &message, RankImportOptions how = {},
                    size_t offset = 0) {
  const RankBuffer buffer{ranges.data(), ranges.size(), "Receive"};
  const RankMessage one{message.data(), message.size(), offset};
  return __gputaint_rank_import(&buffer, &one, 1, &how);
}

static void post(const char *name, const std::string &message) {
  FILE *file = std::fopen(name, "wb");
  MUST(!file || std::fwrite(message.data(), 1, message.size(), file) != message.size());
  MUST(std::fclose(file));
}

static std::string fetch(const char *name) {
  std::string message(4096, 0);
  FILE *file = std::fopen(name, "rb");
  MUST(!file);
  message.resize(std::fread(message.data(), 1, message.size(), file));
  MUST(std::fclose(file));
  return message;
}

static char *newBuffer() {
  char *buffer;
  MUST(GPU(Malloc)(&buffer, kBytes));
  MUST(GPU(Memset)(buffer, 7, kBytes));
  MUST(GPU(DeviceSynchronize)());
  return buffer;
}

/// Returns \p count ranges of four bytes, \p pitch apart.
static List column(const char *start, size_t count, size_t pitch) {
  List ranges;
  for (size_t row = 0; row < count; ++row)
    ranges.push_back({start + (row * pitch), 4});
  return ranges;
}

/// Holds trivially in a build without labels.
static bool holds(const void *start, size_t size, const char *name, size_t wanted) {
  size_t count = 0;
  const int error = gputaint_count_named(start, size, name, &count);
  return error == GPUTAINT_NO_LABELS || (error == 0 && count == wanted);
}

__global__ void copy(const char *in, char *out) { out[tid()] = in[tid()]; }

/// Sends 32 bytes: "key" in [2, 10) from a column on the device, and "salt" in [29, 31) from the
/// host. The secret between the column's rows must not travel.
static void send() {
  char *device = newBuffer(), host[8];
  List ranges = column(device, 6, 16);
  ranges.push_back({host, 8});
  expect("nothing_before_a_secret", exported(ranges).empty());
  MUST(gputaint_mark(device + 4, 12, "between"));
  expect("nothing_if_clean", exported(ranges).empty());
  for (Range part : {bytes(2, 4), bytes(16, 20), bytes(32, 34)})
    MUST(gputaint_mark(device + part.begin, part.end - part.begin, "key"));
  MUST(gputaint_mark(host + 5, 2, "salt"));
  const RankBuffer buffer{ranges.data(), ranges.size(), "Send"};
  size_t count = 0;
  expect("count", __gputaint_rank_count(&buffer, &count) == 0 && count == 10);
  post("0", exported(ranges));
  MUST(gputaint_declassify(device, kBytes));
}

static void receive() {
  const std::string message = fetch("0");
  char *in = newBuffer(), *out = newBuffer(), host[32];
  expect("no_secret_yet", __gputaint_rank_state() == RankTracks);
  MUST(imported({{in, 32}}, message));
  copy<<<1, 64>>>(in, out);
  expect("kernels_follow", taintIs(out, {bytes(2, 10), bytes(29, 31)}));
  expect("names", holds(out, kBytes, "key", 8) && holds(out, kBytes, "salt", 2) &&
                      holds(out, kBytes, "between", 0));

  MUST(imported({{out, kBytes}}, ""));
  MUST(gputaint_mark(out, 8, "own"));
  MUST(imported(column(out, 3, 8), message));
  expect("shorter_column",
         taintIs(out, {bytes(2, 12), bytes(16, 18)}) && holds(out, kBytes, "own", 4));
  MUST(imported({{out, 32}}, message, {true, 4}));
  expect("reduction", taintIs(out, {bytes(0, 12), bytes(16, 18), bytes(28, 32)}) &&
                          holds(out, kBytes, "own", 4) && holds(out, kBytes, "key", 14));

  MUST(gputaint_allow(host, sizeof host));
  MUST(imported({{host, 24}}, message, {}, 8));
  expect("offset_on_host", taintIs(host, {bytes(0, 2), bytes(21, 23)}, sizeof host));
  MUST(imported({{in, kBytes}, {out, kBytes}, {host, sizeof host}}, ""));
  expect("empty_cleans", taintIs(in, {}) && taintIs(out, {}) && taintIs(host, {}, sizeof host));
}

static void bad() {
  const std::string message = fetch("0");
  char *in = newBuffer();
  MUST(gputaint_mark(in, 1, "own"));
  bool refused = imported({{in, 32}}, message + '\0') == BadRankMessage;
  for (size_t at = 0; at < message.size(); ++at) {
    refused &= at == 0 || imported({{in, 32}}, message.substr(0, at)) == BadRankMessage;
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = message;
      damaged[at] = char(damaged[at] ^ (1 << bit));
      refused &= imported({{in, 32}}, damaged) == BadRankMessage;
    }
  }
  expect("damaged", refused);
  expect("too_long", imported({{in, 33}}, message) == BadRankMessage &&
                         imported({{in, 32}}, message, {}, SIZE_MAX) == BadRankMessage);
  expect("arguments", imported({{nullptr, 1}}, message) == GPUTAINT_NULL_POINTER &&
                          imported({{in, SIZE_MAX}}, message) == GPUTAINT_BAD_ADDRESS &&
                          imported({{in, 1}}, message, {false, 0}) == GPUTAINT_BAD_SHAPE &&
                          __gputaint_rank_set(2, 2) == GPUTAINT_BAD_SHAPE);
  expect("unchanged", taintIs(in, {bytes(0, 1)}));
  MUST(gputaint_declassify(in, 1));
}

static void guards(bool isBlocked) {
  const std::string message = fetch("0");
  char *forbidden = newBuffer(), *reserved = newBuffer(), host[32];
  std::memset(host, 7, sizeof host);
  MUST(gputaint_forbid(forbidden, kBytes));
  MUST(gputaint_allow_only(reserved, kBytes, "key"));
  MUST(imported({{host, 32}}, message));
  MUST(imported({{forbidden, 32}}, message));
  MUST(imported({{reserved, 32}}, message));
  expect("host_data", host[1] == 7 && host[2] == (isBlocked ? 0 : 7));
  expect("taint", holds(forbidden, kBytes, "key", isBlocked ? 0 : 8));
  MUST(imported({{forbidden, 32}, {reserved, 32}}, ""));
  MUST(GPU(Memcpy)(host, reserved, sizeof host, GPU(MemcpyDeviceToHost)));
  expect("device_data", host[2] == 7 && host[29] == (isBlocked ? 0 : 7));
}

static void retired() {
  char host[32];
  MUST(gputaint_mark(host, 8, "key"));
  MUST(gputaint_retire("key"));
  post("0", exported({{host, 32}}));
}

static void library() {
  char *key = newBuffer(), *staging = newBuffer(), host[8];
  MUST(__gputaint_rank_untracked("early", RankConcern::IfSecretNow));
  MUST(__gputaint_rank_untracked("late", RankConcern::IfSecretEver));
  MUST(__gputaint_rank_untracked("a peer's taint is lost"));
  MUST(gputaint_mark(key, 8, "key"));
  const bool wasInside = __gputaint_rank_in_library(true);
  MUST(GPU(Memcpy)(staging, key, 8, GPU(MemcpyDeviceToDevice)));
  MUST(GPU(Memcpy)(host, staging, 8, GPU(MemcpyDeviceToHost)));
  expect("restored", !wasInside && __gputaint_rank_in_library(wasInside));
  expect("staged", host[0] == 7 && taintIs(host, {}, 8) && taintIs(staging, {bytes(0, 8)}));
}

int main(int argc, char **argv) {
  const std::string role = argv[1];
  MUST(__gputaint_rank_set(role == "send" || role == "retired" ? 0 : 1, 2));
  if (role == "send")
    send();
  else if (role == "receive")
    receive();
  else if (role == "bad")
    bad();
  else if (role == "guards")
    guards(argc > 2);
  else if (role == "retired")
    retired();
  else
    library();
  return finish();
}

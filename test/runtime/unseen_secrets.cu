// Ways for a secret to move that no single copy shows. Each is followed or reported, and none ends
// in a clean run.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 %s -o %t && %t both
#include "scenarios.h"

#include <sys/mman.h>

struct Key {
  unsigned words[8];
};
struct Request {
  const unsigned *in;
  unsigned *out;
};

KERNEL(copy) { out[tid()] = in[tid()]; }
__global__ void copy_by_value(Key key, unsigned *out) { out[tid()] = key.words[tid()]; }
__global__ void copy_for(Request request) { request.out[tid()] = request.in[tid()]; }
__global__ void copy_through(const unsigned *in, unsigned *volatile *table) { **table = *in; }

/// Says in mail[1] that it runs, and waits for mail[0] before it reads the key.
__global__ void serve(volatile unsigned *mail, const volatile unsigned *key, unsigned *out) {
  mail[1] = 1;
  while (!mail[0]) {
  }
  *out = *key;
}

static Expect leaksToHost() { return Expect().exits(66).says("gputaint: leak-to-host"); }

// Marks and permissions end with the host memory that they are on.

constexpr size_t kBlock = 256, kPage = 4096;

static char *mapPages(void *at, size_t size) {
  void *pages = mmap(at, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
  REQUIRE(pages != MAP_FAILED);
  return static_cast<char *>(pages);
}

/// Allocates until malloc hands out the block that was at `address`.
static void *allocateAgain(uintptr_t address) {
  static void *volatile blocks[1000];
  for (void *volatile &block : blocks)
    if (block = std::malloc(kBlock); reinterpret_cast<uintptr_t>(block) == address)
      return block;
  std::puts("FAIL: malloc did not reuse the block");
  std::exit(1);
}

static uintptr_t markAndAllow(void *memory, size_t size = kBlock) {
  MUST(gputaint_mark(memory, size, "old"));
  MUST(gputaint_allow(memory, size));
  return reinterpret_cast<uintptr_t>(memory);
}

/// Requires that memory is clean, and that copying a secret into it is a leak.
static void requireFresh(void *memory, const unsigned *key) {
  REQUIRE(taintIs(memory, {}, kBlock));
  MUST(GPU(Memcpy)(memory, key, 4, GPU(MemcpyDeviceToHost)));
}

SCENARIO(free_ends_marks_and_permissions, leaksToHost()) {
  unsigned *key = newKey();
  void *reply = std::calloc(1, kBlock);
  const uintptr_t address = markAndAllow(reply);
  std::free(reply);
  requireFresh(allocateAgain(address), key);
}

SCENARIO(delete_ends_marks_and_permissions, leaksToHost()) {
  unsigned *key = newKey();
  char *reply = new char[kBlock]();
  const uintptr_t address = markAndAllow(reply);
  delete[] reply;
  requireFresh(allocateAgain(address), key);
}

SCENARIO(realloc_moves_marks, Expect()) {
  void *small = std::calloc(1, kBlock);
  const auto address = reinterpret_cast<uintptr_t>(small);
  MUST(gputaint_mark(static_cast<char *>(small) + 8, 4, "key"));
  // A block of this size gets pages of its own, so it has to move.
  static void *const large = std::realloc(small, 64 << 20);
  REQUIRE(large && taintIs(large, {word(2)}, kBlock));
  REQUIRE(taintIs(allocateAgain(address), {}, kBlock));
}

SCENARIO(munmap_ends_only_what_it_unmaps, leaksToHost().says("leak-to-host.*, 1 time, 4 bytes")) {
  unsigned *key = newKey(8);
  char *pages = mapPages(nullptr, 2 * kPage);
  markAndAllow(pages, 2 * kPage);
  MUST(munmap(pages, kPage));
  requireFresh(mapPages(pages, kPage), key);
  REQUIRE(taintIs(pages + kPage, {bytes(0, kPage)}, kPage));
  MUST(GPU(Memcpy)(pages + kPage, key, 8, GPU(MemcpyDeviceToHost)));
}

// A graph obeys the guards that are in force at its launch, not at its instantiation.

/// Launches a graph that copies a secret to `to`, whose guard is changed after the instantiation.
/// Before that it has the opposite guard, or with `keepsFirstGuard` the one it was allocated with.
static void copyAfterChange(unsigned *to, bool isAllowedAtLaunch, bool keepsFirstGuard = false) {
  unsigned *key = newKey();
  GPU(Stream_t) stream = newStream();
  if (!keepsFirstGuard)
    MUST((isAllowedAtLaunch ? gputaint_forbid : gputaint_allow)(to, 4));
  GPU(GraphExec_t)
  exec = captured(stream, [&] { MUST(GPU(MemcpyAsync)(to, key, 4, GPU(MemcpyDefault), stream)); });
  MUST((isAllowedAtLaunch ? gputaint_allow : gputaint_forbid)(to, 4));
  replay(exec, stream);
}

static unsigned pageable;

static unsigned *newPinned() {
  unsigned *pinned;
  MUST(allocatePinned(&pinned, 8));
  pinned[0] = pinned[1] = 0;
  return pinned;
}

static unsigned valueOf(const unsigned *device) {
  MUST(gputaint_declassify(device, 4));
  return fetch(device);
}

SCENARIO(device_buffer_forbidden_later, Expect().exits(66).says("gputaint: leak-to-sink")) {
  copyAfterChange(filled(0), false, true);
}
SCENARIO(pinned_buffer_forbidden_later, leaksToHost()) { copyAfterChange(newPinned(), false); }
SCENARIO(pageable_buffer_forbidden_later, leaksToHost()) { copyAfterChange(&pageable, false); }

SCENARIO(buffers_allowed_later, Expect()) {
  for (unsigned *to : {filled(0), newPinned(), &pageable}) {
    copyAfterChange(to, true);
    REQUIRE(taintIs(to, {word(0)}, 4));
  }
}

SCENARIO(
    blocking_follows_later_guards,
    Expect().with("GPUTAINT_OPTIONS=on_leak=block").exits(66).saysOnce("gputaint: leak-to-sink")) {
  unsigned *forbidden = filled(1), *allowed = filled(1);
  copyAfterChange(forbidden, false, true);
  copyAfterChange(allowed, true);
  REQUIRE(valueOf(forbidden) == 0 && valueOf(allowed) == kKey);
}

// Secrets that reach a kernel straight from the host. All that it may write becomes tainted.

static Expect isAssumedToLeak() { return leaksToHost().says("gputaint: untracked"); }

static Key hostKey{{1, 2, 3, 4, 5, 6, 7, 8}};

template <typename Fn> static void launchWithHostKey(Fn launch) {
  unsigned *out = filled(0, sizeof hostKey), *unrelated = filled(0);
  MUST(gputaint_mark(&hostKey, sizeof hostKey, "key"));
  launch(out);
  REQUIRE(taintIs(out, {words(0, 8)}, sizeof hostKey) && taintIs(unrelated, {}, 4));
  REQUIRE(fetch(out + 2) == 3);
}

SCENARIO(argument_passed_by_value, isAssumedToLeak()) {
  launchWithHostKey([](unsigned *out) { copy_by_value<<<1, 8>>>(hostKey, out); });
}

SCENARIO(argument_passed_in_a_list, isAssumedToLeak()) {
  launchWithHostKey([](unsigned *out) {
    void *arguments[] = {&hostKey, static_cast<void *>(&out)};
    MUST(GPU(LaunchKernel)(reinterpret_cast<void *>(copy_by_value), 1, 8, arguments, 0, nullptr));
  });
}

// Kernels can read ordinary host memory on a system with HMM.
SCENARIO(host_memory_read_in_place, isAssumedToLeak()) {
  launchWithHostKey([](unsigned *out) { copy<<<1, 8>>>(hostKey.words, out); });
}

SCENARIO(host_memory_read_through_a_struct, isAssumedToLeak()) {
  launchWithHostKey([](unsigned *out) { copy_for<<<1, 8>>>({hostKey.words, out}); });
}

SCENARIO(unmarked_argument_stays_clean, Expect()) {
  unsigned *out = filled(0, sizeof hostKey);
  MUST(gputaint_mark(&hostKey, sizeof hostKey, "key"));
  copy_by_value<<<1, 8>>>(Key{{9, 9, 9}}, out);
  REQUIRE(taintIs(out, {}, sizeof hostKey));
}

// Kernels that are still waiting or running when something changes.

SCENARIO(buffer_newer_than_the_last_launch, leaksToHost()) {
  unsigned *key = newKey(), *late, **table;
  MUST(allocatePinned(&table, sizeof *table));
  GPU(Stream_t) stream = newStream();
  const Gate gate(stream);
  copy_through<<<1, 1, 0, stream>>>(key, table);
  MUST(GPU(Malloc)(&late, 4));
  *table = late;
  Gate::open();
  MUST(GPU(DeviceSynchronize)());
  REQUIRE(fetch(late) == kKey);
}

/// Feeds a key to a kernel that is already running, by a copy in another stream.
static void feedResidentKernel(bool isMarkedBeforeLaunch) {
  static unsigned secret = kKey;
  unsigned *key = filled(0), *out = filled(0);
  volatile unsigned *mail = newPinned();
  GPU(Stream_t) resident = newStream(), feed = newStream();
  if (isMarkedBeforeLaunch)
    MUST(gputaint_mark(&secret, 4, "key"));
  serve<<<1, 1, 0, resident>>>(mail, key, out);
  while (!mail[1])
    usleep(1000);
  if (!isMarkedBeforeLaunch)
    MUST(gputaint_mark(&secret, 4, "key"));
  MUST(GPU(MemcpyAsync)(key, &secret, 4, GPU(MemcpyHostToDevice), feed));
  MUST(GPU(StreamSynchronize)(feed));
  mail[0] = 1;
  MUST(GPU(DeviceSynchronize)());
  REQUIRE(fetch(out) == kKey);
}

SCENARIO(resident_kernel_launched_after_a_host_mark, leaksToHost()) { feedResidentKernel(true); }

SCENARIO(resident_kernel_older_than_any_secret, Expect()
                                                    .with("GPUTAINT_OPTIONS=strict=1")
                                                    .exits(66)
                                                    .says("gputaint: untracked")
                                                    .maySay("gputaint: leak-to-host")) {
  feedResidentKernel(false);
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

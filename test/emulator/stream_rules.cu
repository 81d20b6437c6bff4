// Checks what waits for what: each device has its own streams, and kernels run side by side.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 --gputaint-mode=off %s -o %t
// RUN: env GPUTAINT_EMULATOR=devices=2:processors=1 %run %t
#include "rules.h"

#include <sys/wait.h>

/// Waits until the word holds `turn`, and then passes it on, twice.
__global__ void takeTurns(volatile unsigned *word, unsigned turn) {
  for (; turn < 4; turn += 2) {
    while (*word != turn) {
    }
    *word = turn + 1;
  }
}

static void kernels_run_side_by_side() {
  unsigned *word = makeWord();
  for (unsigned turn : {1, 0})
    takeTurns<<<1, 1, 0, makeStream()>>>(word, turn);
  MUST(GPU(DeviceSynchronize)());
  HOLDS(readWord(word) == 4);
}

static void a_device_waits_only_for_itself() {
  MUST(GPU(SetDevice)(1));
  GPU(Stream_t) far = makeStream(GPU(StreamDefault));
  unsigned *farWord = makeWord();
  MUST(GPU(SetDevice)(0));
  HOLDS(overtakes(far, [] {
    MUST(GPU(Free)(makeWord()));
    MUST(GPU(DeviceSynchronize)());
  }));
  HOLDS(waitsFor(far, [&] { MUST(GPU(Free)(farWord)); }));
  HOLDS(waitsFor(makeStream(GPU(StreamDefault)), [] { MUST(GPU(StreamSynchronize)(nullptr)); }));
}

static void an_asynchronous_free_does_not_wait() {
  GPU(Stream_t) stream = makeStream();
  void *first, *again, *elsewhere;
  MUST(GPU(MallocAsync)(&first, 4096, stream));
  HOLDS(overtakes(stream, [&] {
    MUST(GPU(FreeAsync)(first, stream));
    FAILS(InvalidValue, GPU(FreeAsync)(first, stream));
    MUST(GPU(MallocAsync)(&elsewhere, 4096, makeStream()));
    MUST(GPU(MallocAsync)(&again, 4096, stream));
  }));
  HOLDS(again == first && elsewhere != first);
}

static void priorities_are_kept_in_range() {
  int least = 0, greatest = 0, priority = 0;
  GPU(Stream_t) stream;
  MUST(GPU(DeviceGetStreamPriorityRange)(&least, &greatest));
  MUST(GPU(StreamCreateWithPriority)(&stream, GPU(StreamNonBlocking), -100));
  MUST(GPU(StreamGetPriority)(stream, &priority));
  HOLDS(greatest < least && priority == greatest);
}

static void a_forked_child_gets_an_error() {
  unsigned *word = makeWord(42);
  HOLDS(overtakes(makeStream(), [&] {
    std::fflush(stdout);
    if (fork() == 0) {
      FAILS(InitializationError, GPU(DeviceSynchronize)());
      FAILS(InitializationError, GPU(Free)(word));
      std::exit(0);
    }
    int status = -1;
    HOLDS(wait(&status) > 0 && status == 0);
  }));
  HOLDS(readWord(word) == 42);
}

int main() {
  RULE(kernels_run_side_by_side);
  RULE(a_device_waits_only_for_itself);
  RULE(an_asynchronous_free_does_not_wait);
  RULE(priorities_are_kept_in_range);
  RULE(a_forked_child_gets_an_error);
  return finish();
}

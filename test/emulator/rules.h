// Harness for tests of the vendors' rules. Each rule is a function that ends the program, with its
// line, at the first call that does not behave as on a real card.
#pragma once

#include "check.h"

#include <atomic>
#include <thread>
#include <unistd.h>

#define RETURNS(error, call) MUST(difference(int(call), int(error)))
#define FAILS(error, call) RETURNS(GPU(Error##error), call)
#define HOLDS(condition) MUST((condition) ? 0 : 1)
#define RULE(name) (name(), expect(#name, true))

inline int difference(int got, int wanted) {
  if (got != wanted)
    std::printf("got %d, not %d\n", got, wanted);
  return got != wanted;
}

inline GPU(Stream_t) makeStream(unsigned flags = GPU(StreamNonBlocking)) {
  GPU(Stream_t) stream;
  MUST(GPU(StreamCreateWithFlags)(&stream, flags));
  return stream;
}

/// Copies a word from the device.
inline unsigned readWord(const void *from) {
  unsigned value = 0;
  MUST(GPU(Memcpy)(&value, from, 4, GPU(MemcpyDeviceToHost)));
  return value;
}

inline void writeWord(void *to, unsigned value) {
  MUST(GPU(Memcpy)(to, &value, 4, GPU(MemcpyHostToDevice)));
}

inline unsigned *makeWord(unsigned value = 0) {
  unsigned *word;
  MUST(GPU(Malloc)(&word, 4));
  writeWord(word, value);
  return word;
}

template <typename Fn> void inAnotherThread(Fn body) { std::thread(body).join(); }

/// Runs `call` while `stream` is busy for at most `ms` milliseconds, and says whether that work was
/// over when the call returned.
template <typename Fn> bool outlasts(GPU(Stream_t) stream, int ms, Fn call) {
  static std::atomic<int> left;
  static std::atomic<bool> isOver;
  left = ms;
  isOver = false;
  auto hold = [](void *) {
    while (left-- > 0)
      usleep(1000);
    isOver = true;
  };
  MUST(GPU(LaunchHostFunc)(stream, hold, nullptr));
  call();
  const bool wasOver = isOver;
  left = 0;
  MUST(GPU(StreamSynchronize)(stream));
  return wasOver;
}

// A slow machine cannot make either of these false.
template <typename Fn> bool waitsFor(GPU(Stream_t) stream, Fn call) {
  return outlasts(stream, 300, call);
}
template <typename Fn> bool overtakes(GPU(Stream_t) stream, Fn call) {
  return !outlasts(stream, 60000, call);
}

// The runtime under threads, fork, early exits and failing allocations. The script `stress` has the
// expectations, and scripts/stress runs it under the sanitizers.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 %s -o %t && %S/stress %t
#include "check.h"

#include <atomic>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

KERNEL(shift) { out[tid() + 1] = in[tid()]; }
KERNEL(at_the_end) { out[0] = in[0]; }
KERNEL(crash) { out[in[2] << 26] = 1; }

static bool threads() {
  std::atomic<int> wrong = 0;
  std::vector<std::thread> all(16);
  for (size_t own = 0; own < all.size(); ++own)
    all[own] = std::thread([&, own] {
      for (int round = 0; round < 8; ++round) {
        GPU(Stream_t) stream;
        unsigned *pinned;
        Buffers b({word(own)});
        MUST(GPU(StreamCreateWithFlags)(&stream, round % 2));
        MUST(allocatePinned(&pinned, 128));
        gputaint_allow(pinned, 128);
        shift<<<1, 31, 0, stream>>>(b.in, b.out);
        MUST(GPU(MemcpyAsync)(pinned, b.out, 128, GPU(MemcpyDeviceToHost), stream));
        MUST(GPU(StreamSynchronize)(stream));
        wrong += pinned[own + 1] != 7 * own + 3 || !taintIs(pinned, {word(own + 1)}, 128) ||
                 GPU(GetLastError)() != GPU(Success);
        MUST(freePinned(pinned));
        MUST(GPU(StreamDestroy)(stream));
      }
    });
  for (std::thread &each : all)
    each.join();
  return wrong == 0;
}

// A child that exits must not erase, or report, what is its parent's.
static bool forks() {
  Buffers b({word(0)});
  shift<<<1, 1>>>(b.in, b.out);
  int status = -1;
  if (fork() == 0)
    std::exit(0);
  wait(&status);
  return status == 0 && taintIs(b.out, {word(1)});
}

// Each call either works in full, or says that memory has run out.
static bool scarce() {
  unsigned values[64] = {1, 2}, back[64] = {}, *in = nullptr, *out = nullptr;
  gputaint_mark(values, 4, "key");
  gputaint_allow(back, sizeof back);
  for (unsigned **buffer : {&in, &out})
    if (int error = GPU(Malloc)(buffer, sizeof values))
      return error == GPU(ErrorMemoryAllocation) && GPU(GetLastError)() == error && !*buffer;
  const int guarded = gputaint_forbid(out, 4);
  MUST(GPU(Memcpy)(in, values, sizeof values, GPU(MemcpyHostToDevice)));
  shift<<<1, 2>>>(in, out);
  if (GPU(GetLastError)() != GPU(Success))
    return true;
  MUST(GPU(Memcpy)(back, out, sizeof back, GPU(MemcpyDeviceToHost)));
  const bool followed = taintIs(back, {word(1)}, 12);
  if (followed && guarded == GPUTAINT_OK)
    std::puts("nothing failed");
  return back[1] == 1 && back[2] == 2 && (followed || gputaint_findings() != 0);
}

// Its kernel is first launched, and so compiled, by a static destructor.
struct Late {
  Buffers *buffers = new Buffers({word(0)});
  ~Late() { at_the_end<<<1, 1>>>(buffers->in, buffers->out); }
};

int main(int argc, char **argv) {
  const std::string part = argc > 1 ? argv[1] : "";
  if (part == "in-flight") {
    static const Late late;
    shift<<<1, 1>>>(late.buffers->in + 9, late.buffers->out + 9);
    return 0;
  }
  if (part == "fault") {
    auto *b = new Buffers({word(0)});
    crash<<<1, 1>>>(b->in, b->out);
    return GPU(DeviceSynchronize)() != GPU(ErrorIllegalAddress);
  }
  return !(part == "threads" ? threads() : part == "fork" ? forks() : scarce());
}

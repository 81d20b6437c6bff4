// Each of AMD's operations across lanes moves the right word, and exactly that word's taint.
//
// TARGETS: hip
// RUN: %emulate -O0 %s -o %t && %run %t
// RUN: %emulate -O2 %s -o %t && %run %t
// RUN: env GPUTAINT_EMULATOR=seed=7 %run %t
// RUN: %if gfx1100 %{ %emulate -O2 -mwavefrontsize64 %s -o %t && %run %t %}
// RUN: %cxx -O2 %s -o %t -Rpass-missed=gputaint 2>&1 | count 0 && gputaint verify %t
#include "check.h"

#include <functional>

constexpr unsigned kThreads = 128, kNobody = ~0U;

// Lane 5 of every 16 stays away. A word that comes from nobody is zero.
#define MOVE(name, expression)                                                                     \
  KERNEL(name) {                                                                                   \
    unsigned x = in[tid()];                                                                        \
    if (tid() % 16 != 5)                                                                           \
      out[tid()] = (expression);                                                                   \
  }

MOVE(pull, __builtin_amdgcn_ds_bpermute(4 * (__lane_id() ^ 3), x))
MOVE(push, __builtin_amdgcn_ds_permute(4 * (__lane_id() ^ 3), x))
MOVE(swizzle_bits, __builtin_amdgcn_ds_swizzle(x, 0x101f))
MOVE(swizzle_quad, __builtin_amdgcn_ds_swizzle(x, 0x801b))
MOVE(read_lane, __builtin_amdgcn_readlane(x, 9))
MOVE(first_lane, __builtin_amdgcn_readfirstlane(x))
MOVE(shuffle_wide, __shfl_down(static_cast<unsigned long long>(x) << 32, 2, 16) >> 32)
MOVE(row_shift, __builtin_amdgcn_update_dpp(0U, x, 0x112, 15, 15, false))
MOVE(row_rotate, __builtin_amdgcn_mov_dpp(x, 0x123, 15, 15, true))
MOVE(masked_mirror, __builtin_amdgcn_update_dpp(x, x, 0x140, 1, 3, false))
#ifdef __GFX11__
MOVE(other_row, __builtin_amdgcn_permlanex16(0, x, 0x76543210, 0xfedcba98, false, false))
MOVE(within_eight, __builtin_amdgcn_mov_dpp8(x, 0x53977))
#else
MOVE(other_row, __builtin_amdgcn_update_dpp(0U, x, 0x142, 15, 15, false))
MOVE(within_eight, __builtin_amdgcn_mov_dpp(x, 0x141, 15, 15, true))
#endif

// Triton's reductions may fetch from lanes that are not active. That is exact if there are none.
KERNEL(whole_rows) {
#ifdef __GFX11__
  out[tid()] = __builtin_amdgcn_permlanex16(0, in[tid()], 0x76543210, 0xfedcba98, true, false);
#else
  out[tid()] = __shfl_xor(in[tid()], 16);
#endif
}

// `source` gives the lane whose word a lane receives.
static void checkMove(const char *name, void (*kernel)(const unsigned *, unsigned *),
                      const std::function<unsigned(unsigned)> &source) {
  bool right = true;
  for (unsigned secret : {0U, 6U, 9U, 15U, 21U, 47U, 73U}) {
    Buffers b({bytes((4 * secret) + 1, (4 * secret) + 2)});
    kernel<<<1, kThreads>>>(b.in, b.out);
    unsigned got[kThreads];
    gputaint_allow(got, sizeof got);
    MUST(hipMemcpy(got, b.out, sizeof got, hipMemcpyDeviceToHost));
    Ranges expected;
    for (unsigned thread = 0; thread < kThreads; ++thread) {
      unsigned lane = thread % warpLanes(), from = source(lane);
      bool arrives = lane % 16 != 5 && from != kNobody && from % 16 != 5;
      from += thread - lane;
      right &= got[thread] == (arrives ? (7 * from) + 3 : 0);
      if (arrives && from == secret)
        expected.push_back(bytes((4 * thread) + 1, (4 * thread) + 2));
    }
    right &= taintIs(b.out, expected);
  }
  expect(name, right);
}

KERNEL(secret_selector) { out[tid()] = __shfl(tid(), in[tid()] % 4); }
KERNEL(secret_destination) { out[tid()] = __builtin_amdgcn_ds_permute(4 * in[tid()], tid()); }
KERNEL(ballot) {
  if (tid() % 2)
    out[tid()] = __popcll(__ballot(in[tid()] > 99));
}
KERNEL(reduction) { out[tid()] = __builtin_amdgcn_wave_reduce_max_u32(in[tid()], 0); }

// Lanes that skip the end of an iteration, or that finish early, wait for the others.
KERNEL(lockstep) {
  unsigned total = 0;
#pragma nounroll
  for (unsigned round = 0; round < in[0]; ++round) {
    total += __popcll(__ballot(true));
    if (tid() % 2)
      total += 1000 * __popcll(__ballot(true));
  }
#pragma nounroll
  for (unsigned i = 0; tid() == 1 && i < 70000; ++i)
    atomicAdd(out + 100, 1);
  out[tid()] = total + (1000000 * __popcll(__ballot(true)));
}

int main() {
  hipDeviceProp_t card;
  MUST(hipGetDeviceProperties(&card, 0));
  unsigned lanes = warpLanes();
  checkMove("pull", pull, [](unsigned lane) { return lane ^ 3; });
  checkMove("push", push, [](unsigned lane) { return lane ^ 3; });
  checkMove("swizzle_bits", swizzle_bits, [](unsigned lane) { return lane ^ 4; });
  checkMove("swizzle_quad", swizzle_quad, [](unsigned lane) { return lane ^ 3; });
  checkMove("read_lane", read_lane, [](unsigned) { return 9; });
  checkMove("first_lane", first_lane, [](unsigned) { return 0; });
  checkMove("shuffle_wide", shuffle_wide,
            [](unsigned lane) { return lane % 16 < 14 ? lane + 2 : lane; });
  checkMove("row_shift", row_shift,
            [](unsigned lane) { return lane % 16 < 2 ? kNobody : lane - 2; });
  checkMove("row_rotate", row_rotate,
            [](unsigned lane) { return (lane / 16 * 16) + ((lane + 13) % 16); });
  checkMove("masked_mirror", masked_mirror,
            [](unsigned lane) { return lane < 8 ? 15 - lane : lane; });
  checkMove("other_row", other_row,
            [&](unsigned lane) { return card.major == 11 ? lane ^ 16 : (lane / 16 * 16) - 1; });
  checkMove("within_eight", within_eight, [](unsigned lane) { return lane ^ 7; });

  CASE(whole_rows, 1, 64, word(3), word(19));
  CASE(secret_selector, 1, 64, word(7), word(7));
  CASE(secret_destination, 1, 128, word(7), words(0, lanes));
  CASE(ballot, 1, 4, word(2));
  CASE(ballot, 1, 4, word(3), word(1), word(3));
  CASE(reduction, 1, 128, word(127), words(128 - lanes, 128));

  Buffers b({});
  lockstep<<<1, 8>>>(b.in, b.out);
  unsigned totals[2];
  MUST(hipMemcpy(totals, b.out, sizeof totals, hipMemcpyDeviceToHost));
  expect("lockstep", totals[0] == 8'000'024 && totals[1] == 8'012'024);
  return finish();
}

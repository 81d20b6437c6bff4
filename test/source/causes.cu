// The constant-time checks report divisions, and each cause once. Each line that must be reported
// ends in a comment with the finding's kind, and no other line may be.
//
// TARGETS: cuda gfx942
// DEFINE: %{check} = %python %S/Inputs/reported_lines.py %s %vendor
// RUN: %emulate -O2 --gputaint-check=all %s -o %t && %exits 66 %t | %{check}
// RUN: %if cuda || slow %{ %emulate -O0 --gputaint-check=all %s -o %t && %exits 66 %t | %{check} %}
#include "check.h"

#define CALLED __device__ __attribute__((noinline))

struct Hash {
  unsigned length, buffer[64];
};

CALLED void append(Hash &hash, unsigned value) { hash.buffer[hash.length++] = value; }
CALLED void absorb(Hash &hash, unsigned value) {
  append(hash, value);
  while (hash.length % 4 != 0)
    append(hash, 0);
}

// The length is public, though it is stored under the test of the key.
KERNEL(validate_then_hash) {
  if (in[0] == 0) // secret-branch
    return;
  Hash hash;
  hash.length = 0;
  for (unsigned i = 0; i < in[1]; ++i)
    absorb(hash, in[0]);
  out[0] = hash.buffer[0] / 4;
  out[1] = hash.length;
}

CALLED unsigned digest(unsigned key) {
  Hash hash;
  hash.length = 0;
  absorb(hash, key);
  return hash.length;
}
static __device__ unsigned inlinedDigest(unsigned key) {
  Hash hash;
  hash.length = 0;
  absorb(hash, key);
  return hash.buffer[0];
}
KERNEL(validate_in_a_loop) {
  for (unsigned i = 0; i < in[1] - 8; ++i) {
    if (in[0] != i) // secret-branch
      out[i] = digest(in[0]) + inlinedDigest(in[0]);
    out[4 + i] = 1;
  }
}

CALLED unsigned stepsFor(unsigned key, unsigned *out) {
  if (key > 1) { // secret-branch
    atomicAdd(out, 1);
    return 5;
  }
  return 7;
}
CALLED void useSteps(unsigned steps, const unsigned *in, unsigned *out) {
  if (steps == 5)
    atomicAdd(out + 1, 1);
  out[2] = in[steps] / steps;
}
KERNEL(chosen_by_a_branch) { useSteps(stepsFor(in[0], out), in, out); }

// These use the secret itself, after or under a branch that was reported.
CALLED void useSecret(unsigned mixed, const unsigned *in, unsigned *out) {
  if (mixed % 2 == 0) // secret-branch
    atomicAdd(out + 1, 1);
  out[2] = in[mixed % 64]; // secret-address
  out[3] = 1000 / mixed;   // secret-division
}
KERNEL(independent_causes) {
  Hash hash;
  hash.length = 0;
  unsigned mixed = 1;
  if (in[0] != 0) { // secret-branch
    absorb(hash, in[0]);
    if (hash.buffer[0] == 3) // secret-branch
      atomicAdd(out, 1);
    mixed = in[0] + 1;
  }
  useSecret(mixed, in, out);
}

// An array that is read after the paths rejoin still carries the condition to a leak.
KERNEL(array_outlives_branch) {
  Hash hash;
  hash.length = 0;
  if (in[0] != 0) // secret-branch
    append(hash, 1);
  out[0] = hash.length;
}

KERNEL(integer_divisions) {
  const unsigned key = in[0], open = in[2];
  const auto wide = uint64_t(key) * 0x123456789;
  out[0] = key / open;                                               // secret-division
  out[1] = int(open) % int(key);                                     // secret-division
  out[2] = wide % (uint64_t(open) << 30 | 1);                        // secret-division
  out[3] = static_cast<unsigned __int128>(wide) * wide % (open + 2); // secret-division
  out[4] = key / 3329;                                               // secret-division
  out[5] = (key / 8) + (int(key) % 16) + (open / in[3]);
}

KERNEL(float_divisions) {
  const auto key = float(in[0]), open = float(in[2]);
  out[0] = key / open;                                       // secret-division
  out[1] = double(in[3]) / (key + 0.1);                      // secret-division
  out[2] = __fdividef(open, key + 1);                        // secret-division
  out[3] = BY_VENDOR(__frcp_rn, __builtin_amdgcn_rcpf)(key); // secret-division
  out[4] = (key / 4) + fmodf(open, 5);
}

#ifndef __HIP__
KERNEL(inline_ptx) {
  asm("rem.u32 %0, %1, %2;" : "=r"(out[0]) : "r"(in[0]), "r"(in[2])); // cuda secret-division
  asm("{.reg .u32 q; div.u32 q, %2, 7; add.u32 %0, q, %1;}"
      : "=r"(out[1])
      : "r"(in[0]), "r"(in[2]));
}
#endif

// The library takes a remainder with branches, which are no findings of their own.
KERNEL(library_remainder) {
  out[0] = fmodf(float(in[0]), float(in[2])); // secret-division
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  CASE(validate_then_hash, 1, 1, word(0), words(0, 2));
  CASE(validate_in_a_loop, 1, 1, word(0), words(0, 2));
  CASE(chosen_by_a_branch, 1, 1, word(0), words(0, 3));
  CASE(independent_causes, 1, 1, word(0), words(0, 4));
  CASE(array_outlives_branch, 1, 1, word(0), word(0));
  CASE(integer_divisions, 1, 1, word(0), words(0, 6));
  CASE(float_divisions, 1, 1, word(0), words(0, 5));
#ifndef __HIP__
  CASE(inline_ptx, 1, 1, word(0), words(0, 2));
#endif
  CASE(library_remainder, 1, 1, word(0), word(0));
  return finish();
}

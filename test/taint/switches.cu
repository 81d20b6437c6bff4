// Each option turns off its own rule and no other.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 --gputaint-address=off %s -o %t && %exits 1 %t | FileCheck %s --check-prefix=ADDRESS
// RUN: %emulate -O2 --gputaint-control=off %s -o %t && %exits 1 %t | FileCheck %s --check-prefix=CONTROL
// ADDRESS: FAIL lookup
// ADDRESS: PASS guarded
// CONTROL: PASS lookup
// CONTROL: FAIL guarded
#include "check.h"

KERNEL(lookup) { out[0] = in[512 + (in[0] & 15)]; }

KERNEL(guarded) {
  if (in[0] != 0)
    out[0] = 1;
}

int main() {
  CASE(lookup, 1, 1, word(0), word(0));
  CASE(guarded, 1, 1, word(0), word(0));
  return finish();
}

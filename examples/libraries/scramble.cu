#include "libraries.h"

static __global__ void mixEnds(unsigned *Cells) {
  Cells[Words - 1] = mix(Cells[0], Cells[Words - 1]);
}

void scramble(unsigned *Device) { mixEnds<<<1, 1>>>(Device); }

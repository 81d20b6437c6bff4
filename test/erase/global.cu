// Checks what is left of a buffer after it is freed, in each mode. In mode both, one secret word
// has the whole buffer zeroed, since zeros in only some places would show where the secrets were.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %exits 0 %t | FileCheck %s --check-prefix=BOTH
// BOTH: mark 0: left 0 0 0
// BOTH: erase 0: left 3 10 17
// RUN: %emulate -O2 --gputaint-mode=erase %s -o %t && %exits 0 %t | FileCheck %s --check-prefix=ERASE
// ERASE: mark 1: left 0 0 0
// ERASE: erase 0: left 0 0 17
// RUN: %emulate -O2 --gputaint-mode=off %s -o %t && %exits 0 %t | FileCheck %s --check-prefix=OFF
// OFF: mark 1: left 3 10 17
// OFF: erase 1: left 3 10 17
// RUN: %emulate -O2 --gputaint-mode=track %s -o %t && %exits 66 %t | FileCheck %s --check-prefix=TRACK
// TRACK: residue: 4 secret bytes left in memory without erasure
// TRACK: of allocation 0, allocated at {{.*}} (4096 bytes)
// TRACK: residue: 2 secret bytes
// TRACK-NEXT: #0 kept (device variable)
// TRACK: mark 0: left 3 10 17
#include "check.h"

__device__ unsigned kept;

static void show(const char *call, int status, const unsigned *device) {
  unsigned host[3];
  MUST(GPU(Memcpy)(host, device, sizeof host, GPU(MemcpyDeviceToHost)));
  std::printf("%s %d: left %u %u %u\n", call, status, host[0], host[1], host[2]);
}

int main() {
  int status = 0;
  unsigned *freed = nullptr, *again = nullptr;
  {
    Buffers b({});
    freed = b.in;
    status = gputaint_mark(b.in + 1, 4, "key");
  }
  MUST(GPU(Malloc)(&again, kBytes));
  MUST(again != freed);
  show("mark", status, again);

  Buffers b({});
  show("erase", gputaint_erase(b.in, 8), b.in);
  void *variable = nullptr;
  MUST(GPU(GetSymbolAddress)(&variable, kept));
  gputaint_mark(variable, 2, "key");
  return 0;
}

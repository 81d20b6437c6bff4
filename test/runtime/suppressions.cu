// A suppression silences its own kind at its own place, however the file was saved.
//
// TARGETS: once
// RUN: %emulate -O2 %s -o %t
// DEFINE: %{with} = env GPUTAINT_OPTIONS=suppressions=%t.supp:report=%t.json %exits
// RUN: printf '\357\273\277# Accepted.\r\n\r\n leak-to-host : ^download$ \r\nresidue:*\r\n' > %t.supp
// RUN: %{with} 66 %t | FileCheck %s --implicit-check-not='leak-to-host: '
// CHECK: gputaint: leak-to-mapped:
// CHECK: summary: 1 finding
// CHECK: 1 suppressed by leak-to-host:^download$
// RUN: gputaint report %t.json | grep 'summary: 1 finding, 0 untracked places, 1 suppressed'
//
// RUN: echo 'leak:*/suppressions.cu' > %t.supp && %{with} 0 %t | count 0
// RUN: echo 'leak:^own' > %t.supp && %{with} 66 %t | grep 'summary: 2 findings'
//
// RUN: printf 'leak:a\n\nrace:b\n' > %t.supp && %{with} 2 %t | FileCheck %s --check-prefix=KIND
// KIND: .supp:3: 'race' is neither a kind of finding nor 'leak'
// RUN: printf '# A\nleak\n' > %t.supp && %{with} 2 %t | grep 'supp:2: expected kind:pattern'
// RUN: rm %t.supp && %{with} 2 %t | grep 'cannot read'
#include "check.h"

KERNEL(store) { out[0] = in[0]; }

static void download(unsigned *to, const unsigned *from) {
  MUST(GPU(Memcpy)(to, from, 4, GPU(MemcpyDeviceToHost)));
}

int main() {
  Buffers b({word(0)});
  unsigned host = 0, *pinned = nullptr;
  download(&host, b.in);
  MUST(allocatePinned(&pinned, 4));
  store<<<1, 1>>>(b.in, pinned);
  MUST(GPU(DeviceSynchronize)());
}

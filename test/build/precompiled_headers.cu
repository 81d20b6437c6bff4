// The precompiled headers that other tests use change nothing in the object that the driver makes;
// see test/precompile.py. The fixed -cuid keeps clang from naming symbols after the command line.
//
// TARGETS: cuda gfx942
// DEFINE: %{flags} = -c -O2 -cuid=1 -DFACTOR=3 -I%root/test --offload-arch=%architecture %oldest %s
// DEFINE: %{precompiled} = %python %root/test/precompile.py %build/bin/gputaint-clang++ %t.cache
// RUN: rm -rf %t.cache && mkdir %t.cache
// RUN: gputaint-clang++ %{flags} -o %t.plain
// RUN: %{precompiled} %{flags} -o %t.precompiled
// RUN: cmp %t.plain %t.precompiled
//
// That compile did load them, for the host and for two architectures: it fails once they are
// damaged. With a macro that the headers test, they are not used.
//
// RUN: ls %t.cache/*.pch | count 3
// RUN: for file in %t.cache/*.pch; do echo damaged > "$file"; done
// RUN: %exits 1 %{precompiled} %{flags} -o %t.precompiled | grep -E 'error: .*\.pch'
// RUN: %{precompiled} %{flags} --offload-host-only -DNDEBUG -o %t.precompiled
#include "check.h"

#ifndef FACTOR
#define FACTOR 1
#endif

KERNEL(scale) { out[tid()] = __popc(in[tid()]) * FACTOR; }

int main() {
  CASE(scale, 1, 1, word(0), word(0));
  return finish();
}

// GPUTAINT_SOURCES marks secrets with no source edit.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t
// DEFINE: %{with} = env GPUTAINT_SOURCES
// RUN: %exits 0 %t | FileCheck %s --match-full-lines -DWANT='0 0 0'
// RUN: %{with}=all %exits 0 %t | FileCheck %s --match-full-lines -DWANT='64 32 16'
// RUN: %{with}=alloc:1 %exits 0 %t | FileCheck %s --match-full-lines -DWANT='0 32 0'
// RUN: %{with}='alloc:1[30:40], symbol:key[0:3]' %exits 0 %t | FileCheck %s --match-full-lines -DWANT='0 8 3'
// RUN: %{with}=symbol:crypto::key %exits 0 %t | FileCheck %s --match-full-lines -DWANT='0 0 16'
// RUN: %{with}=site:sources.cu:$(grep -n 'Malloc)(&[f]irst' %s | cut -d: -f1) %exits 0 %t \
// RUN:   | FileCheck %s --match-full-lines -DWANT='64 0 0'
// CHECK-NOT: {{.*}}gputaint{{.*}}
// CHECK: [[WANT]]
//
// RUN: %{with}=alloc:0,alloc:7,symbol:ey,site:ources.cu:1 %exits 0 %t | FileCheck %s --check-prefix=UNUSED
// UNUSED-NOT: alloc:0
// UNUSED: entry 'alloc:7' never matched
// UNUSED: entry 'symbol:ey' never matched
// UNUSED: entry 'site:ources.cu:1' never matched
//
// RUN: %{with}='all,alloc:x' %exits 2 %t | FileCheck %s --check-prefix=BAD-SOURCE
// BAD-SOURCE: gputaint: error: GPUTAINT_SOURCES: bad entry 'alloc:x': expected alloc:N
// RUN: env GPUTAINT_OPTIONS=colour=1 %exits 2 %t | FileCheck %s --check-prefix=BAD-OPTION
// BAD-OPTION: gputaint: error: GPUTAINT_OPTIONS: unknown option 'colour'
// RUN: env GPUTAINT_OPTIONS=help=1 %exits 0 %t | FileCheck %s --check-prefix=HELP
// HELP: exitcode=66
// RUN: env GPUTAINT_OPTIONS=report=%t.missing/r.json %exits 1 %t | FileCheck %s --check-prefix=BAD-REPORT
// BAD-REPORT: gputaint: error: cannot write the report to '{{.*}}r.json': No such file
// RUN: rm -f %t.*.json && env GPUTAINT_OPTIONS=report=%t.%%p.json %run %t && ls %t.[0-9]*.json
#include "check.h"

namespace crypto {
__constant__ unsigned key[4];
} // namespace crypto

static size_t taintedIn(const void *memory, size_t size) {
  size_t count = 0;
  MUST(gputaint_count(memory, size, &count));
  return count;
}

int main() {
  static char host[64], *first, *second, *pinned;
  void *key = nullptr;
  MUST(GPU(Malloc)(&first, 64));
  MUST(allocatePinned(&pinned, 64));
  MUST(GPU(Malloc)(&second, 64));
  MUST(GPU(Memcpy)(first, host, 64, GPU(MemcpyHostToDevice)));
  MUST(GPU(MemcpyAsync)(second + 32, pinned, 32, GPU(MemcpyHostToDevice)));
  MUST(GPU(MemcpyToSymbol)(crypto::key, host, 16));
  MUST(GPU(GetSymbolAddress)(&key, crypto::key));
  std::printf("%zu %zu %zu\n", taintedIn(first, 64), taintedIn(second, 64), taintedIn(key, 16));
}

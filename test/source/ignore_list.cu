// A function on the ignore list is reported as untracked, whatever line ends or byte order mark the
// list was saved with.
//
// TARGETS: cuda gfx942
// RUN: printf '\357\273\277# Ours.\r\n  fun : legacy*  \r\n\r\n[address]\r\nfun:followed\r\n[gputaint]\r\nfun:skipped\r\n' > %t.list
// RUN: %emulate -O2 --gputaint-ignorelist=%t.list %s -MD -MF %t.d -o %t
// RUN: %exits 0 %t | FileCheck %s --implicit-check-not=untracked:
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 66 %t
// RUN: grep -q '\.list' %t.d
//
// DEFINE: %{compile} = %cxx --offload-device-only -S -o %t.s %s --gputaint-ignorelist=%t.list
// RUN: echo 'src:*/ignore_list.cu' > %t.list
// RUN: %{compile} -Rpass-missed=gputaint 2>&1 | FileCheck %s --check-prefix=WHOLE
// WHOLE: kernel 'followed({{.*}})' is on the ignore list
// RUN: printf 'fun:a\n\nfunction:b\n' > %t.list && not %{compile} 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: .list:3: expected fun:, src: or mainfile:
// RUN: rm %t.list && not %{compile} 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cannot read the ignore list
#include "check.h"

__device__ unsigned legacyHash(unsigned x) { return x * 3; }
KERNEL(followed) { out[0] = in[0]; }
KERNEL(caller) { out[0] = legacyHash(in[1]); }
KERNEL(skipped) { out[0] = in[0]; }

int main() {
  CASE(followed, 1, 1, word(0), word(0));
  // CHECK: untracked: call to 'legacyHash(unsigned int)', which is on the ignore list
  CASE(caller, 1, 1, word(0), word(0));
  // CHECK: untracked: kernel 'skipped({{.*}})' is on the ignore list
  CASE(skipped, 1, 1, word(1));
  return finish();
}

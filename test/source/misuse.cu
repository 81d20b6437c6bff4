// Each misuse of an attribute gets an error from clang. Correct use also compiles without the
// plugin.
//
// TARGETS: cuda gfx942
// RUN: %cxx -DMISUSE -fsyntax-only --offload-device-only -Wno-unused-parameter -Xclang -verify %s
// RUN: %cxx -Wno-error -O2 -S --offload-device-only %s -o %t 2>&1 | FileCheck %s
// RUN: %cxx -Wno-error -O0 -S --offload-device-only %s -o %t 2>&1 | FileCheck %s
// RUN: %clang -x %vendor --offload-arch=%architecture -I%root/test -Wall -Werror -fsyntax-only %s \
// RUN:   $(gputaint flags --compile -x%vendor | sed 's/-fpass-plugin=[^ ]*//; s/-Xclang [^ ]*//g') \
// RUN:   -Wno-unused-command-line-argument
#include "portable.h"

#include <gputaint.h>

#ifdef MISUSE
// expected-error@+1 {{applies only to parameters, and device and constant variables}}
[[gputaint::secret]] __device__ void function();
// expected-error@+1 {{applies only to device functions}}
[[gputaint::declassify]] __device__ int variable;
// expected-error@+1 {{'kernel' is not one}}
[[gputaint::declassify]] __global__ void kernel() {}
// expected-error@+1 {{'onHost' is a host function}}
void onHost([[gputaint::secret]] int key) {}
// expected-error@+1 {{'plain' is not one; use gputaint_mark}}
[[gputaint::secret]] int plain;
// expected-error@+1 {{folds the value of the constant 'folded'}}
[[gputaint::secret]] __constant__ const int folded = 5;
// expected-error@+1 {{folds the value of the constant 'table'}}
[[gputaint::secret]] __device__ constexpr int table[2] = {1, 2};
// expected-error@+1 {{applies only to pointer parameters, and 'log' is not one}}
__device__ void number([[gputaint::sink]] int log) {}
// expected-error@+1 {{'log' points to const}}
__device__ void constant([[gputaint::sink]] const int *log) {}
// expected-error@+1 {{applies only to pointer parameters, and 'log' is not one}}
template <typename T> __device__ void generic([[gputaint::sink]] T log) {}
__device__ void instantiate(int *pointer) { generic(pointer), generic(1); }
__device__ void late(int key) {}
// expected-error@+1 {{comes after the definition of 'late'}}
__device__ void late([[gputaint::secret]] int key);
#else
__global__ void certain(GPUTAINT_SECRET const int *key, GPUTAINT_SINK int *log) {
  // CHECK: misuse.cu:[[#@LINE+1]]:{{.*}} warning: {{.*}}secret 'key' is stored through the sink 'log'
  log[threadIdx.x] = key[0] + 1;
}

// CHECK-NOT: warning:
GPUTAINT_DECLASSIFY __device__ int digest(int key) { return key * 7; }
__global__ void uncertain(GPUTAINT_SECRET int key, GPUTAINT_SINK int *log, int *out, bool debug) {
  log[0] = digest(key);
  log[1] = gputaint::declassify(key);
  log[2] = debug ? key : 0;
  out[0] = gputaint::is_tainted(key) ? gputaint::secret(1) : key;
}
#endif

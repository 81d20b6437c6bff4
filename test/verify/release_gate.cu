// `gputaint verify --release` passes only a build that always erases, and so is fit to ship.
//
// TARGETS: cuda gfx942
// RUN: %cxx -O2 --gputaint-mode=erase %oldest --offload-arch=%architecture %s -o %t && gputaint verify --release %t
// RUN: gputaint verify --release --arch=%architecture %t | FileCheck %s --check-prefix=ONE
// ONE: {{^}}1 of 1 kernels erased
// RUN: %exits 1 gputaint verify --arch=%architecture,sm_121a %t | FileCheck %s --check-prefix=MISSING
// MISSING: NOT ERASED: there is no kernel for sm_121
// RUN: %exits 2 gputaint verify --arch=sm_9 %t | grep "not 'sm_9'"
// RUN: %exits 2 gputaint verify --arch= %t && %exits 2 gputaint verify --relase %t
//
// RUN: gputaint verify --json --arch=%architecture %t | %python -m json.tool --sort-keys | FileCheck %s --check-prefix=JSON
// JSON: "erased": true,
// JSON: "name": "reverse(unsigned int*)",
// JSON: "part": "shared memory",
// JSON-NEXT: "verdict": "present"
// JSON: "passed": true,
// JSON: "problems": [],
//
// A tracked build wipes shared and global memory only where a secret was marked.
// RUN: %cxx -O2 %s -o %t && gputaint verify %t | FileCheck %s --check-prefix=TRACKED -DLEVEL=note
// RUN: %exits 1 gputaint verify --release %t | FileCheck %s --check-prefix=TRACKED "-DLEVEL=NOT ERASED"
// RUN: %exits 1 gputaint verify --release --json %t | grep '"passed": false'
// TRACKED: shared memory present wiped as the block ends, but only if a marked secret reached it
// TRACKED: [[LEVEL]]: this was built for tracking
//
// An object needs no runtime yet, but a program does, ahead of the vendor's library.
// RUN: %cxx -O2 --gputaint-mode=erase -c %s -o %t.o && gputaint verify --release %t.o
// RUN: %cxx --gputaint-mode=off %t.o -o %t && gputaint verify %t
// RUN: %exits 1 gputaint verify --release %t | FileCheck %s --check-prefix=BARE
// RUN: %cxx --gputaint-mode=off %t.o -Wl,--no-as-needed -lgputaint_%vendor -o %t
// RUN: %exits 1 gputaint verify --release %t | FileCheck %s --check-prefix=BARE
// BARE: NOT ERASED: the program's calls do not pass through gputaint's runtime
//
// PTX that nvcc's options ask for is left out, with a warning. Any other PTX fails the check only
// for the architectures that could run it.
// RUN: %if cuda %{ %cxx -O2 --gputaint-mode=erase -gencode 'arch=compute_90,code=[sm_90,compute_90]' -c %s -o %t.o 2>&1 \
// RUN:   | grep 'the PTX that was asked for is left out' %}
// RUN: %if cuda %{ %cxx -O2 --gputaint-mode=erase --gputaint-incomplete=accept --offload-arch=sm_80,sm_90 \
// RUN:   --cuda-include-ptx=sm_90 -c %s -o %t.o 2>/dev/null && gputaint verify --release --arch=sm_80 %t.o \
// RUN:   && %exits 1 gputaint verify --release --arch=sm_90 %t.o | grep 'embedded PTX' %}
#include "portable.h"

__global__ void reverse(unsigned *data) {
  __shared__ unsigned row[32];
  row[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = row[31 - threadIdx.x];
}

int main() { reverse<<<1, 32>>>(nullptr); }

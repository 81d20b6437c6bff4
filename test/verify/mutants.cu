// The verifier rejects each way of spoiling an NVIDIA kernel's wipe, on every
// architecture.
//
// TARGETS: cuda
// DEFINE: %{erase} = %cxx -O2 --gputaint-mode=erase --gputaint-wipe=patch
// RUN: for chip in $(%python %S/architectures.py nvidia | tr , ' '); do \
// RUN:   %{erase} --offload-arch=$chip --cuda-device-only -c %s -o %t.cubin \
// RUN:   && %python %S/mutate.py %t.cubin %t.mutant %nvdisasm || exit 1; done
// RUN: %{erase} -c %s -o %t.o
//
// Damaged and foreign files get a message and status 2, and never a crash.
// RUN: %build/test/gputaint_verify_fuzzer %t.o 30000 | FileCheck %s --check-prefix=FUZZ
// FUZZ: {{[1-9][0-9]+}} erased, {{[1-9][0-9]+}} not erased, {{[1-9][0-9]+}} unreadable
// RUN: head -c 3000 %t.o > %t.short && %exits 2 gputaint verify %t.short | FileCheck %s --check-prefix=BAD
// RUN: %exits 2 gputaint verify %s | FileCheck %s --check-prefix=BAD
// RUN: %exits 2 gputaint verify %t.missing | FileCheck %s --check-prefix=BAD
// RUN: %emulate -c %s -o %t.emulated && %exits 2 gputaint verify %t.emulated | FileCheck %s --check-prefix=BAD
// BAD: gputaint: error: cannot read '{{.*}}': {{.+}}
// RUN: %exits 1 gputaint verify %build/bin/gputaint | FileCheck %s --check-prefix=EMPTY
// EMPTY: no kernel was found
//
// NVIDIA's own disassembler agrees on what the patch is.
// RUN: llvm-objcopy --dump-section .nv_fatbin=%t.fatbin %t.o && tail -c +81 %t.fatbin > %t.cubin
// RUN: gputaint verify %t.fatbin && gputaint verify %t.cubin
// RUN: %if nvdisasm %{ %nvdisasm %t.cubin | FileCheck %s --check-prefix=SASS --implicit-check-not=PMTRIG %}
// SASS: STG
// SASS-NEXT: NOP
// SASS-NEXT: LDC R1, c[0x0][0x28]
// SASS-NEXT: IADD3 R0, R1, -0x1000, RZ
// SASS-NEXT: [[LOOP:.L_x_[0-9]+]]:
// SASS-NEXT: STL.128 [R0], RZ
// SASS: STL.128 [R0+0x30], RZ
// SASS-NEXT: IADD3 R0, R0, 0x40, RZ
// SASS-NEXT: ISETP.NE.U32.AND P0, PT, R0, R1, PT
// SASS-NEXT: @P0 BRA `([[LOOP]])
// SASS-NEXT: STL.128 [R1+-0x1010], RZ
// SASS-NEXT: STL.64 [R1+-0x1018], RZ
// SASS-NEXT: MOV R0, RZ
// SASS-NEXT: CS2R R2, SRZ
// SASS: R2P PR, RZ, 0x7f
// SASS-NEXT: BRA.DIV `([[SKIP:.L_x_[0-9]+]])
// SASS-NEXT: UMOV UR4, 0x0
// SASS-NEXT: UMOV UR5, 0x0
// SASS-NEXT: [[SKIP]]:
// SASS-NEXT: EXIT

__global__ void lookUp(int *data) {
  volatile int table[1030];
  table[data[1]] = data[threadIdx.x];
  data[0] = table[data[2]] + table[data[3]] + table[data[4]];
}

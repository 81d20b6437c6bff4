// TARGETS: cuda
// RUN: %cxx -O2 --gputaint-mode=erase -c %s -o %t.o
// RUN: %python %S/mutate.py %t.o %t.mutant | FileCheck %s
// CHECK: 18 of 18 mutants caught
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
// SASS: NOP
// SASS-NEXT: NOP
// SASS-NEXT: LDC R1, c[0x0][0x28]
// SASS-NEXT: IADD3 R0, R1, -0xa0, RZ
// SASS-NEXT: [[LOOP:.L_x_[0-9]+]]:
// SASS-NEXT: STL.64 [R0], RZ
// SASS-NEXT: IADD3 R0, R0, 0x8, RZ
// SASS-NEXT: ISETP.NE.U32.AND P0, PT, R0, R1, PT
// SASS-NEXT: @P0 BRA `([[LOOP]])
// SASS-NEXT: NOP
// SASS-NEXT: CS2R R0, SRZ
// SASS: R2P PR, RZ, 0x7f
// SASS-NEXT: BRA.DIV `([[SKIP:.L_x_[0-9]+]])
// SASS-NEXT: UMOV UR0, 0x0
// SASS: UPLOP3.LUT UP6
// SASS-NEXT: [[SKIP]]:
// SASS-NEXT: NOP
// SASS-NEXT: BRA `([[END:.L_x_[0-9]+]])
// SASS: [[END]]:
// SASS-NEXT: EXIT

__global__ void lookUp(int *data) {
  int table[40];
  for (int i = 0; i < 40; ++i)
    table[i] = data[i];
  data[0] = table[data[40]];
}

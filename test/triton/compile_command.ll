; `gputaint compile` takes IR as Triton writes it for NVIDIA: with no triple, no chip, short pointers
; and line tables.
;
; TARGETS: cuda
; RUN: gputaint compile --emulate --gputaint-mode=off --offload-arch=sm_80 -ffp-contract=fast %s -o %t.image
; RUN: llvm-dis %t.image -o - | FileCheck %s
; CHECK-NOT: p3:32
; CHECK: target triple = "nvptx64-nvidia-cuda"
;
; The registers of assembly and the pointers in memory keep their 32 bits.
; CHECK: asm sideeffect "st.shared.b32 [$0], $1;", "r,r"(i32 {{.*}}, i32 {{.*}}) #[[ASM:[0-9]+]]
; CHECK: store volatile i32 {{.*}}, ptr addrspace(3) @shared
; CHECK: load volatile i32, ptr addrspace(3) @shared
; CHECK: call { i32, i32 } asm sideeffect "// wait"
; CHECK: fmul contract
; CHECK: "target-cpu"="sm_80"
; CHECK: attributes #[[ASM]] = { convergent
;
; RUN: gputaint compile --gputaint-mode=erase --offload-arch=sm_80 %s -o %t.cubin
; RUN: gputaint verify --release --arch=sm_80 %t.cubin
;
; Bad input gets an error, and leaves no output.
; DEFINE: %{fails} = rm -f %t.none && %exits 2 gputaint compile -o %t.none
; RUN: %{fails} %s | FileCheck %s --check-prefix=NO-CHIP
; NO-CHIP: error: compile needs one architecture
; RUN: %{fails} --offload-arch=sm_60 %s | FileCheck %s --check-prefix=OLD-CHIP
; OLD-CHIP: error: sm_60 is not supported
; RUN: echo 'define' > %t.ll && %{fails} --offload-arch=sm_80 %t.ll | FileCheck %s --check-prefix=BROKEN
; BROKEN: error: cannot read the IR: {{.*}}.ll:2:1:
; RUN: echo 'target triple = "x86_64"' > %t.ll && %{fails} --offload-arch=sm_80 %t.ll | FileCheck %s --check-prefix=HOST
; HOST: the IR is for x86_64, and cannot be compiled for sm_80
; RUN: sed 's/^;table //' %s > %t.ll && %{fails} --offload-arch=sm_80 %t.ll | FileCheck %s --check-prefix=TABLE
; TABLE: variable 'table' depends on the size of a short pointer
; RUN: not ls %t.none
;
; Whatever changes the output changes the fingerprint, and nothing else does.
; DEFINE: %{key} = gputaint compile --fingerprint --offload-arch=sm_80
; RUN: %{key} > %t.keys && %{key} | diff - %t.keys
; RUN: for each in --emulate --gputaint-mode={off,track,erase} --gputaint-labels=on --offload-arch=sm_90 \
; RUN:   -ffp-contract=fast '-Xcuda-ptxas -O1'; do %{key} $each; done >> %t.keys
; RUN: for each in fun:a fun:ab; do echo $each > %t.list && %{key} --gputaint-ignorelist=%t.list; done >> %t.keys
; RUN: sort -u %t.keys | count 11

target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"

@shared = external addrspace(3) global [0 x i8], align 16
;table @table = addrspace(1) global [2 x ptr addrspace(3)] zeroinitializer

define ptx_kernel void @square(ptr addrspace(1) %out, i32 %offset, i32 %word) !dbg !3 {
  %cell = getelementptr i8, ptr addrspace(3) @shared, i32 %offset
  call void asm sideeffect "st.shared.b32 [$0], $1;", "r,r"(ptr addrspace(3) nonnull %cell, i32 %word)
  store volatile ptr addrspace(3) %cell, ptr addrspace(3) @shared
  %again = load volatile ptr addrspace(3), ptr addrspace(3) @shared
  %pair = call { i32, ptr addrspace(3) } asm sideeffect "// wait", "=r,=r,0,1"(i32 %word, ptr addrspace(3) %again)
  %passed = extractvalue { i32, ptr addrspace(3) } %pair, 1
  %value = load float, ptr addrspace(3) %passed
  %square = fmul float %value, %value
  store float %square, ptr addrspace(1) %out, !dbg !5
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, isOptimized: true, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "square.py", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "square", scope: !1, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)

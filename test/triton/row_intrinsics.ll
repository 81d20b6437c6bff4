; The intrinsics for `ldmatrix` and `stmatrix`, which Triton emits, are tracked as the inline PTX is.
; The instructions stay, and what they load or store is the program's own data.
;
; TARGETS: cuda
; RUN: %opt -mcpu=sm_90 -gputaint-mode=track -gputaint-native=off -pass-remarks-missed=gputaint %s -o %t.ll 2>&1 | count 0
; RUN: FileCheck %s < %t.ll
; RUN: %llc %t.ll -o /dev/null
; CHECK: [[PART:%[a-z0-9.]+]] = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3
; CHECK: call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.trans.b16.p3(ptr addrspace(3) {{.*}}, i32 [[PART]])
;
; A shape that has no model is still reported.
; RUN: sed 's/^;other //' %s | %opt -mcpu=sm_100a -gputaint-mode=track -pass-remarks-missed=gputaint -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --check-prefix=OTHER
; OTHER: untracked: intrinsic 'llvm.nvvm.stmatrix.sync.aligned.m16n8

@tile = external addrspace(3) global [0 x i32], align 16

define ptx_kernel void @transpose(ptr %data) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = getelementptr i32, ptr %data, i32 %lane
  %cell = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  %word = load i32, ptr %own
  store i32 %word, ptr addrspace(3) %cell
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %row = getelementptr [4 x i32], ptr addrspace(3) @tile, i32 %lane
  %part = call i32 @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x1.b16.p3(ptr addrspace(3) %row)
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.trans.b16.p3(ptr addrspace(3) %row, i32 %part)
;other call void @llvm.nvvm.stmatrix.sync.aligned.m16n8.x1.trans.b8.p3(ptr addrspace(3) %row, i32 %part)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %moved = load i32, ptr addrspace(3) %cell
  store i32 %moved, ptr %own
  ret void
}

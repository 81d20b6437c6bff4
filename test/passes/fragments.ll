; A lane's fragment of a matrix takes one shadow access, and a whole chain of
; matrix products takes one set of votes.
;
; TARGETS: once
; RUN: %track %s | FileCheck %s

@tile = addrspace(3) global [1024 x i8] undef, align 16

; Each lane holds two elements that are far apart in memory.
; CHECK-LABEL: @copy(
; CHECK-NOT: call {{.*}} @__gputaint_{{load|store}}
; CHECK: @llvm.nvvm.wmma.m8n8k4.load.c
; CHECK: call i32 @__gputaint_load(ptr %{{[0-9]+}}, i32 16, i32 16,
; CHECK-NOT: call {{.*}} @__gputaint_{{load|store}}
; CHECK: call {{.*}} @__gputaint_store_value(ptr %{{[0-9]+}}, i32 16, i32 16,
; CHECK-NOT: call {{.*}} @__gputaint_{{load|store}}
; CHECK: @llvm.nvvm.wmma.m8n8k4.store.d
; CHECK-NOT: call {{.*}} @__gputaint_{{load|store}}
; CHECK: ret void
define ptx_kernel void @copy(ptr %from, ptr %to) {
  %c = call {double, double} @llvm.nvvm.wmma.m8n8k4.load.c.col.stride.f64.p0(ptr %from, i32 64)
  %c0 = extractvalue {double, double} %c, 0
  %c1 = extractvalue {double, double} %c, 1
  call void @llvm.nvvm.wmma.m8n8k4.store.d.col.stride.f64.p0(ptr %to, double %c0, double %c1, i32 64)
  ret void
}

; The two fragments share a check of their bounds. The lanes vote once on the rows and once on
; the columns, after the last product.
; CHECK-LABEL: @chain(
; CHECK-SAME: [[BOUNDS:#[0-9]+]]
; CHECK-NOT: vote.ballot
; CHECK: @llvm.nvvm.wmma.m8n8k4.mma
; CHECK-NOT: vote.ballot
; CHECK: %fits{{[0-9]*}} = icmp
; CHECK-NOT: {{vote.ballot|%fits[0-9]* =}}
; CHECK: @llvm.nvvm.wmma.m8n8k4.mma
; CHECK-COUNT-2: call {{.*}}vote.ballot
; CHECK-NOT: vote.ballot
; CHECK: ret void
define ptx_kernel void @chain(ptr %p) {
  %b = load double, ptr %p
  %x = load i128, ptr %p
  store i128 %x, ptr addrspace(3) @tile
  %first = call double @llvm.nvvm.wmma.m8n8k4.load.a.row.stride.f64.p3(ptr addrspace(3) @tile, i32 8)
  %s = call {double, double} @llvm.nvvm.wmma.m8n8k4.mma.row.col.f64(double %first, double %b, double 0.0, double 0.0)
  %s0 = extractvalue {double, double} %s, 0
  %s1 = extractvalue {double, double} %s, 1
  %next = getelementptr i8, ptr addrspace(3) @tile, i64 32
  %second = call double @llvm.nvvm.wmma.m8n8k4.load.a.row.stride.f64.p3(ptr addrspace(3) %next, i32 8)
  %t = call {double, double} @llvm.nvvm.wmma.m8n8k4.mma.row.col.f64(double %second, double %b, double %s0, double %s1)
  store {double, double} %t, ptr %p
  ret void
}

; ptxas may give a kernel with products all the registers that the largest block leaves.
; CHECK: attributes [[BOUNDS]] = {{.*}} "nvvm.maxntid"="1024" "nvvm.minctasm"="1"

; A CPU hides reordering, so the fences around accesses that synchronise are
; checked here, in the PTX of the linked and cleaned-up code as well.
;
; TARGETS: once
; RUN: %track %s | FileCheck %s
; RUN: %opt -gputaint-mode=track %s | llc -mcpu=sm_80 -mattr=+ptx80 | FileCheck %s --check-prefix=PTX

; The last three arguments are the fences (1 before, 2 after), set and clear.
; CHECK-LABEL: @publish(
; CHECK: @__gputaint_store({{.*}}, i32 2, i32 %{{.*}}, i32 0)
; CHECK: store volatile
; CHECK-NEXT: @__gputaint_store({{.*}}, i32 1, i32 0, i32 %{{.*}})
; PTX-LABEL: .entry publish(
; PTX: atom.{{.*}}or.b32
; PTX: membar.gl
; PTX: st.volatile.global.b32
; PTX: membar.gl
; PTX: atom.{{.*}}and.b32
define ptx_kernel void @publish(ptr %in, ptr %flag) {
  %x = load i32, ptr %in
  store volatile i32 %x, ptr %flag
  ret void
}

; CHECK-LABEL: @observe(
; CHECK: @__gputaint_load({{.*}}, ptr %flag, {{.*}}, i32 0)
; CHECK-NEXT: load atomic
; CHECK-NEXT: @__gputaint_load({{.*}}, ptr %flag, {{.*}}, i32 1)
; PTX-LABEL: .entry observe(
; PTX: ld.relaxed.cta.global.b32
; PTX: ld.relaxed.sys.global.b32
; PTX: membar.gl
; PTX: ld.relaxed.cta.global.b32
define ptx_kernel void @observe(ptr %flag, ptr %out) {
  %x = load atomic i32, ptr %flag monotonic, align 4
  store i32 %x, ptr %out
  ret void
}

; An atomic operation never clears.
; CHECK-LABEL: @update(
; CHECK: @__gputaint_store({{.*}}, ptr %cell, {{.*}}, i32 2, i32 %{{.*}}, i32 0)
; CHECK-NOT: @__gputaint_
; CHECK: atomicrmw
; CHECK-NOT: @__gputaint_
; CHECK: ret void
define ptx_kernel void @update(ptr %in, ptr %cell) {
  %x = load i32, ptr %in
  %old = atomicrmw add ptr %cell, i32 %x monotonic
  ret void
}

@tile = internal addrspace(3) global [64 x i32] undef, align 4

; PTX-LABEL: .entry across_barrier(
; PTX: bar.sync
; PTX: atom.{{.*}}shared.or.b32
; PTX: bar.sync
; PTX: ld.relaxed.cta.shared.b32
define ptx_kernel void @across_barrier(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr addrspace(3) @tile
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %y = load i32, ptr addrspace(3) @tile
  store i32 %y, ptr %out
  ret void
}

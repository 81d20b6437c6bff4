; Checks the epilogue that erasure adds to a kernel.
;
; TARGETS: once
; RUN: %opt -mcpu=sm_80 -gputaint-mode=erase -gputaint-incomplete=accept -gputaint-link=false %s 2> %t \
; RUN:   | FileCheck %s --implicit-check-not=__gputaint_load --implicit-check-not=__gputaint_store
; RUN: FileCheck %s --check-prefix=WARNING < %t

@tile = internal addrspace(3) global [64 x i32] undef
@full = internal addrspace(3) global [49152 x i8] undef
@dynamic = external addrspace(3) global [0 x i8]

; Each way out has its own epilogue, and none of them has a barrier.
; CHECK-LABEL: @early_return(
; CHECK-NEXT: entry:
; CHECK-NEXT: @__gputaint_count_in({{.*}}@early_return.remaining
; CHECK: @llvm.nvvm.barrier
; CHECK-NOT: @llvm.nvvm.barrier
; CHECK: [[LANES:%.*]] = call i64 @__gputaint_count_out
; CHECK: @__gputaint_wipe_shared({{.*}}@tile{{.*}}, i64 256, i32 16, i64 [[LANES]])
; CHECK: @__gputaint_count_out
; CHECK: @__gputaint_wipe_shared({{.*}}@tile
; CHECK-COUNT-2: ret void
define ptx_kernel void @early_return() {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %leave = trunc i32 %thread to i1
  br i1 %leave, label %done, label %work
work:
  store i32 1, ptr addrspace(3) @tile
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %done
done:
  ret void
}

; The ways out that part after the last barrier share one.
; CHECK-LABEL: @late_returns(
; CHECK-COUNT-2: @__gputaint_count_out
; CHECK-NOT: @__gputaint_count_out
define ptx_kernel void @late_returns() {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %leave = trunc i32 %thread to i1
  br i1 %leave, label %done, label %work
work:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %first = icmp eq i32 %thread, 0
  br i1 %first, label %done, label %more
more:
  store i32 1, ptr addrspace(3) @tile
  br label %done
done:
  ret void
}

; If whole blocks leave early, there is one exit, and all threads wipe.
; CHECK-LABEL: @early_block(
; CHECK-NOT: @__gputaint_count
; CHECK: @__gputaint_wait_for_block
; CHECK-NEXT: @__gputaint_rank_in_block
; CHECK-NEXT: @__gputaint_wipe_together({{.*}}@tile{{.*}}, i64 256, i32 16,
; CHECK-NOT: @__gputaint_
define ptx_kernel void @early_block(i1 %leave) {
  br i1 %leave, label %done, label %work
work:
  store i32 1, ptr addrspace(3) @tile
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
done:
  ret void
}

; The kernels below call this, so their threads count themselves out.
; CHECK-LABEL: @wait(
define void @wait() convergent {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}

; CHECK-LABEL: @no_room(
; CHECK-NEXT: @__gputaint_lease_counter({{.*}}@full
define ptx_kernel void @no_room() {
  store i8 1, ptr addrspace(3) @full
  call void @wait()
  ret void
}

; CHECK-LABEL: @dynamic_size(
; CHECK: @__gputaint_lease_counter({{.*}}@dynamic
; CHECK: @llvm.nvvm.cp.async.wait.all
; CHECK: @__gputaint_count_out
; CHECK: @llvm.nvvm.read.ptx.sreg.dynamic_smem_size
; CHECK: @__gputaint_wipe_shared({{.*}}@dynamic
define ptx_kernel void @dynamic_size(ptr addrspace(1) %from) {
  call void @llvm.nvvm.cp.async.ca.shared.global.4(ptr addrspace(3) @dynamic, ptr addrspace(1) %from)
  call void @wait()
  ret void
}

; An array is wiped after its lifetime, so it must keep its slot until then.
; CHECK-LABEL: @callee(
; CHECK-NOT: lifetime
; CHECK: @__gputaint_wipe_local(ptr %array, i64 40, i32 4)
; CHECK-NEXT: ret void
define void @callee() {
  %array = alloca [10 x i32]
  call void @llvm.lifetime.start.p0(ptr %array)
  store volatile i32 1, ptr %array
  call void @llvm.lifetime.end.p0(ptr %array)
  ret void
}

; An exit inside longer assembly is brought out, and gets an epilogue.
; CHECK-LABEL: @exit_in_assembly(
; CHECK: call { i32, i32 } asm {{.*}}setp.eq.u32 p, $2, 0; @p mov.u32 $1, 1; @p bra {{.*}}mov.u32 $0, $2;{{.*}} "=r,=&r,r"(i32 %x)
; CHECK-COUNT-2: @__gputaint_count_out
define ptx_kernel void @exit_in_assembly(i32 %x) {
  %y = call i32 asm sideeffect "{ .reg .pred p; setp.eq.u32 p, $1, 0; @p exit; mov.u32 $0, $1; }", "=r,r"(i32 %x)
  store i32 %y, ptr addrspace(3) @tile
  call void @wait()
  ret void
}

; WARNING: kernel 'hidden_exit' cannot be erased in full: an exit that cannot be made a return
; CHECK-LABEL: @hidden_exit(
; CHECK-NOT: call {{.*}} @__gputaint_
; CHECK: ret void
define ptx_kernel void @hidden_exit() {
  store i32 1, ptr addrspace(3) @tile
  call void asm sideeffect "ret;", ""()
  ret void
}

; Four more bytes would cost this kernel a resident block.
@seventh = internal addrspace(3) global [32256 x i8] undef
; CHECK-LABEL: @at_the_edge(
; CHECK-NEXT: @__gputaint_lease_counter
define ptx_kernel void @at_the_edge() {
  store i8 1, ptr addrspace(3) @seventh
  call void @wait()
  ret void
}

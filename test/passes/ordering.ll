; The emulator runs on a CPU, where a missing fence would not show. So the
; fences around accesses that synchronise are checked here: as flags of the
; runtime's calls, as fences once those are linked, and in the back end's
; output. In that output the cold paths come last, so the read of the taint map
; stands for its update.
;
; RUN: %instrument | FileCheck %s
; RUN: %steps -passes=gputaint -gputaint-mode=track -gputaint-native=off -o %t
; RUN: FileCheck %s --check-prefix=LINKED < %t %if cuda %{ \
; RUN:   -DDEVICE=@llvm.nvvm.membar.gl -DBLOCK=@llvm.nvvm.membar.cta \
; RUN:   -DSET=red.global.or -DCLEAR=red.global.and %} %else %{ \
; RUN:   -DDEVICE='fence syncscope("agent") seq_cst' -DBLOCK='fence syncscope("workgroup") seq_cst' \
; RUN:   -DSET='atomicrmw or' -DCLEAR='atomicrmw and' %}
; RUN: %if cuda %{ %llc < %t | FileCheck %s --check-prefix=PTX %}
; RUN: %if gfx942 %{ %llc < %t | FileCheck %s --check-prefix=GCN %}
;
; The fourth argument of the runtime's calls is abi::AccessFlags. Each here has
; Uncached (4) and MayBeIdle (8), to which FenceBefore adds 1 and FenceAfter 2.
; A store's next two are the bytes to taint, and those that it may clean.

; CHECK-LABEL: @publish(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: @__gputaint_store(ptr %flag, i32 4, i32 4, i32 14, i32 [[X]], i32 0,
; CHECK: store volatile
; CHECK-NEXT: [[NOT:%.*]] = xor i32 [[X]], -1
; CHECK-NEXT: [[CLEAN:%.*]] = and i32 [[NOT]], 15
; CHECK-NEXT: @__gputaint_store(ptr %flag, i32 4, i32 4, i32 [[#256+13]], i32 0, i32 [[CLEAN]],
; LINKED-LABEL: @publish(
; LINKED: [[SET]]
; LINKED: [[DEVICE]]
; LINKED: store volatile i32 {{.*}}, align 4{{$}}
; LINKED: [[DEVICE]]
; LINKED: [[CLEAR]]
; PTX-LABEL: .entry publish(
; PTX: ld.relaxed.gpu.global.b32
; PTX: membar.gl
; PTX: st.volatile.global.b32
; PTX: membar.gl
; PTX: ld.relaxed.gpu.global.b32
; GCN-LABEL: publish:
; GCN: global_load_dword {{.*}}] sc1
; GCN: buffer_wbl2 sc1
; GCN: store_dword {{.*}} sc0 sc1
; GCN: buffer_wbl2 sc1
; GCN: global_load_dword {{.*}}] sc1
define ptx_kernel void @publish(ptr %in, ptr %flag) {
  %x = load i32, ptr %in
  store volatile i32 %x, ptr %flag
  ret void
}

; CHECK-LABEL: @observe(
; CHECK: [[BEFORE:%.*]] = call i32 @__gputaint_load(ptr %flag, i32 4, i32 4, i32 12,
; CHECK-NEXT: load atomic
; CHECK-NEXT: [[AFTER:%.*]] = call i32 @__gputaint_load(ptr %flag, i32 4, i32 4, i32 13,
; CHECK: [[EITHER:%.*]] = or i32 [[BEFORE]], [[AFTER]]
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[EITHER]],
; LINKED-LABEL: @observe(
; LINKED: load atomic i32, ptr addrspace(1)
; LINKED: %x = load atomic
; LINKED: [[DEVICE]]
; LINKED: load atomic i32, ptr addrspace(1)
; PTX-LABEL: .entry observe(
; PTX: ld.relaxed.gpu.global.b32
; PTX: ld.relaxed.sys.global.b32
; PTX: membar.gl
; PTX: ld.relaxed.gpu.global.b32
; GCN-LABEL: observe:
; GCN: global_load_dword {{.*}}] sc1
; GCN: load_dword {{.*}} sc0 sc1
; GCN: buffer_inv sc1
; GCN: global_load_dword {{.*}}] sc1
define ptx_kernel void @observe(ptr %flag, ptr %out) {
  %x = load atomic i32, ptr %flag monotonic, align 4
  store i32 %x, ptr %out
  ret void
}

; An atomic operation never cleans.
; CHECK-LABEL: @update(
; CHECK: @__gputaint_store(ptr %cell, i32 4, i32 4, i32 14, i32 %{{[0-9]+}}, i32 0, {{.*}}
; CHECK-NOT: call {{.*}} @__gputaint_
; CHECK: atomicrmw
; CHECK-NOT: call {{.*}} @__gputaint_
; CHECK: ret void
; LINKED-LABEL: @update(
; LINKED: [[SET]]
; LINKED: [[DEVICE]]
; LINKED: atomicrmw add
define ptx_kernel void @update(ptr %in, ptr %cell) {
  %x = load i32, ptr %in
  %old = atomicrmw add ptr %cell, i32 %x monotonic
  ret void
}

@tile = internal addrspace(3) global [64 x i32] undef, align 4

; On chip, a fence for the block is enough.
; LINKED-LABEL: @publish_on_chip(
; LINKED: atomicrmw or ptr addrspace(3)
; LINKED: [[BLOCK]]
; LINKED: store volatile i32 %x, ptr addrspace(3) @tile
; LINKED: [[BLOCK]]
; LINKED: atomicrmw and ptr addrspace(3)
; LINKED: load volatile i8, {{.*}} @publish_on_chip.shadow
; LINKED: %y = load volatile
; LINKED: [[BLOCK]]
; LINKED: load volatile i8, {{.*}} @publish_on_chip.shadow
define ptx_kernel void @publish_on_chip(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  store volatile i32 %x, ptr addrspace(3) @tile
  %y = load volatile i32, ptr addrspace(3) @tile
  store i32 %y, ptr %out
  ret void
}

; The first barrier follows the clearing of the shadow. The program's own must
; stay between the store to the shadow and the load from it.
; PTX-LABEL: .entry across_barrier(
; PTX: bar.sync
; PTX: st.shared.b8
; PTX: bar.sync
; PTX: ld.shared.b8
; GCN-LABEL: across_barrier:
; GCN: s_barrier
; GCN: ds_write_b8
; GCN: s_barrier
; GCN: ds_read_u8
define ptx_kernel void @across_barrier(ptr %in, ptr %out) {
  %x = load i32, ptr %in
  store i32 %x, ptr addrspace(3) @tile
;cuda call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
;hip call void @llvm.amdgcn.s.barrier()
  %y = load i32, ptr addrspace(3) @tile
  store i32 %y, ptr %out
  ret void
}

; Nothing depends on the flag's taint, but the data's must not come from a stale cache line.
; CHECK-LABEL: @spin(
; CHECK: load volatile
; CHECK-NEXT: @__gputaint_load(ptr %flag, i32 1, i32 1, i32 13,
; CHECK: atomicrmw
; CHECK: @__gputaint_load(ptr %lock, i32 1, i32 1, i32 13,
; LINKED-LABEL: @spin(
; LINKED: %ready = load volatile
; LINKED: [[DEVICE]]
; LINKED: %owner = atomicrmw
; LINKED: [[DEVICE]]
define ptx_kernel void @spin(ptr %flag, ptr %lock, ptr %data, ptr %out) {
entry:
  br label %wait
wait:
  %ready = load volatile i32, ptr %flag
  %early = icmp eq i32 %ready, 0
  br i1 %early, label %wait, label %locked
locked:
  %owner = atomicrmw xchg ptr %lock, i32 1 monotonic
  %taken = icmp eq i32 %owner, 0
  br i1 %taken, label %go, label %unlucky
unlucky:
  br label %go
go:
  %x = load i32, ptr %data
  store i32 %x, ptr %out
  ret void
}

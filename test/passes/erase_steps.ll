; With tracking, shared memory is wiped on the tracked path alone, and only if
; its shadow shows a secret. In the emulator, local arrays are wiped on both
; paths. On a GPU they are left to the wipe of the stack.
;
; DEFINE: %{first} = gputaint-prepare,gputaint-track,gputaint-erase-shared,gputaint-join-paths
; RUN: %steps -passes=%{first} | FileCheck %s --implicit-check-not='call {{.*}}wipe_local' \
; RUN:   --implicit-check-not='call {{.*}}describe_shared'
; RUN: %steps -passes=%{first},gputaint-erase-threads -gputaint-emulate \
; RUN:   | FileCheck %s --check-prefixes=CHECK,THREADS%if hip %{,HIP%}
; RUN: %steps -passes=%{first},gputaint-erase-threads -gputaint-sleds \
; RUN:   | FileCheck %s --implicit-check-not='call {{.*}}wipe_local'

@tile = internal addrspace(3) global [64 x i32] undef

; CHECK-LABEL: @kernel(
; CHECK: tracked:
; CHECK: @__gputaint_count_in(
; CHECK: [[LANES:%.*]] = call i64 @__gputaint_count_out(
; CHECK: [[HELD:%.*]] = call i32 @__gputaint_take_shared_taint({{.*}}@kernel.shadow{{.*}}, i32 80, i64 [[LANES]])
; CHECK-NEXT: [[CLEAN:%.*]] = icmp eq i32 [[HELD]], 0
; CHECK-NEXT: [[SIZE:%.*]] = select i1 [[CLEAN]], i64 0, i64 256
; CHECK-NEXT: @__gputaint_wipe_shared({{.*}}@tile{{.*}}, i64 [[SIZE]], i32 {{[0-9]+}}, i64 [[LANES]])
; HIP: @__gputaint_wipe_local(ptr {{.*}}, i64 40,
; CHECK: native:
; CHECK-NOT: call {{.*}} @__gputaint_{{count|wipe_shared}}
; THREADS: @__gputaint_wipe_local(ptr {{.*}}, i64 40,
; CHECK: ret void
define ptx_kernel void @kernel(ptr %in, ptr %out, i32 %i) {
  %table = alloca [10 x i32], addrspace("A")
  %x = load i32, ptr %in
  store i32 %x, ptr addrspace(3) @tile
  %y = load i32, ptr addrspace(3) @tile
  store i32 %y, ptr %out
  %to = getelementptr i32, ptr addrspace("A") %table, i32 %i
  store i32 %y, ptr addrspace("A") %to
  ret void
}

; Shared memory is not wiped if the filter finds that no secret can reach it.
;
; TARGETS: once
; RUN: %opt -gputaint-sleds -gputaint-link=false %s | FileCheck %s --check-prefix=BOTH
; RUN: %opt -gputaint-sleds -gputaint-link=false -gputaint-mode=erase %s | FileCheck %s --check-prefix=ERASE

@indices = internal addrspace(3) global [8 x i32] undef

; BOTH: pmevent.mask 0xA5D2;
; BOTH-NOT: @__gputaint_wipe_shared
; BOTH: pmevent.mask 0xA5C3;{{.*}}exit;
; ERASE: @__gputaint_wipe_together
; ERASE: pmevent.mask 0xA5C5;{{.*}}exit;
define ptx_kernel void @kernel(ptr %out, i32 %n) {
  store i32 %n, ptr addrspace(3) @indices
  %x = load i32, ptr addrspace(3) @indices
  store i32 %x, ptr %out
  ret void
}

; The taint map must learn of every block of the device heap, so a kernel that
; allocates one runs its tracked code even before there is a secret.
;
; RUN: %steps -passes=gputaint-prepare,gputaint-track,gputaint-join-paths \
; RUN:   -pass-remarks-missed=gputaint 2> %t | FileCheck %s --implicit-check-not=is_idle
; RUN: FileCheck %s --check-prefix=REMARK < %t

;cuda declare ptr @malloc(i64)
;hip declare ptr @__ockl_dm_alloc(i64)

; REMARK: kernel 'allocates' uses the device heap, so it has no separate path for a process with no secret
; CHECK-LABEL: @allocates(
; CHECK: @__gputaint_allocated(i64 %{{.*}}, i64 16)
define ptx_kernel void @allocates(ptr %out) {
;cuda %block = call ptr @malloc(i64 16)
;hip %block = call ptr @__ockl_dm_alloc(i64 16)
  store ptr %block, ptr %out
  ret void
}

; Taint moves between lanes by the same instruction as its data.
;
; RUN: %instrument | FileCheck %s --check-prefixes=CHECK,%VENDOR

; CHECK-LABEL: @shuffle(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CUDA: [[MOVED:%.*]] = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 [[X]], i32 %lane, i32 31)
; HIP: [[MOVED:%.*]] = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 [[X]])
; CHECK: [[SET:%.*]] = and i32 [[MOVED]], 15
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @shuffle(ptr %in, ptr %out, i32 %lane) {
  %x = load i32, ptr %in
;cuda %y = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %x, i32 %lane, i32 31)
;hip %y = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %x)
  store i32 %y, ptr %out
  ret void
}

; A lane with a clean value still sends its taint, since the lane that it meets
; may have come from another call. A secret selector taints all of the result.
; CHECK-LABEL: @secret_selector(
; CHECK: [[LANE:%.*]] = call i32 @__gputaint_load(ptr %in,
; CUDA: call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 0, i32 %lane, i32 31)
; HIP: call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 0)
; CHECK: [[ANY:%.*]] = icmp ne i32 [[LANE]], 0
; CHECK: select i1 [[ANY]], i32 15, i32 0
define ptx_kernel void @secret_selector(ptr %in, ptr %out) {
  %lane = load i32, ptr %in
;cuda %y = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 7, i32 %lane, i32 31)
;hip %y = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 7)
  store i32 %y, ptr %out
  ret void
}

; CHECK-LABEL: @under_condition(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[ANY:%.*]] = icmp ne i32 [[X]], 0
; CHECK: [[SENT:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CUDA: call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 [[SENT]], i32 0, i32 31)
; HIP: call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 [[SENT]])
define ptx_kernel void @under_condition(ptr %in) {
  %x = load i32, ptr %in
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %then, label %done
then:
;cuda %y = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 7, i32 0, i32 31)
;hip %y = call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 7)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @vote(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: [[OWN:%.*]] = icmp ne i32 [[X]], 0
; CUDA: [[ANY:%.*]] = call i1 @llvm.nvvm.vote.any.sync(i32 %members, i1 [[OWN]])
; HIP: [[ALL:%.*]] = call i64 @llvm.amdgcn.ballot.i64(i1 [[OWN]])
; HIP: [[ANY:%.*]] = icmp ne i64 [[ALL]], 0
; CHECK: [[ROOT:%.*]] = zext i1 [[ANY]] to i32
; CHECK: [[TAINTED:%.*]] = icmp ne i32 [[ROOT]], 0
; CHECK: select i1 [[TAINTED]], i32 15, i32 0
define ptx_kernel void @vote(ptr %in, ptr %out, i32 %members) {
  %x = load i32, ptr %in
  %zero = icmp eq i32 %x, 0
;cuda %y = call i32 @llvm.nvvm.vote.ballot.sync(i32 %members, i1 %zero)
;hip %y = call i32 @llvm.amdgcn.ballot.i32(i1 %zero)
  store i32 %y, ptr %out
  ret void
}

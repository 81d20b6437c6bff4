; Host code tells the runtime of each fat binary, and of the mode that it was
; built in. It warns if it was built for tracking and there is no runtime.
;
; TARGETS: once
; DEFINE: %{register} = opt -load-pass-plugin=%plugin -passes=gputaint-register -S %s
; RUN: %{register} | FileCheck %s --check-prefixes=CHECK,TRACKS
; RUN: %{register} -gputaint-mode=erase | FileCheck %s --implicit-check-not=@write

target triple = "x86_64-unknown-linux-gnu"

; CHECK: @llvm.global_ctors = {{.*}} { i32 101, ptr @gputaint.module_ctor,

declare void @__cudaRegisterFatBinaryEnd(ptr)
declare ptr @__hipRegisterFatBinary(ptr)

; CHECK-LABEL: @cuda(
; CHECK: call void @[[REGISTER:__gputaint_[a-z_]+]](ptr %handle,
; TRACKS: call i64 @write(i32 2,
; CHECK: call void @__cudaRegisterFatBinaryEnd(ptr %handle)
define void @cuda(ptr %handle) {
  call void @__cudaRegisterFatBinaryEnd(ptr %handle)
  ret void
}

; CHECK-LABEL: @hip(
; CHECK-NEXT: %handle = call ptr @__hipRegisterFatBinary(
; CHECK: call void @[[REGISTER]](ptr %handle,
define void @hip(ptr %binary) {
  %handle = call ptr @__hipRegisterFatBinary(ptr %binary)
  ret void
}

; CHECK: declare extern_weak void @[[REGISTER]](

; A tracked function's body moves to a clone, a thunk keeps its name, and
; attributes that are no longer true are dropped. Running the pass a second time
; changes nothing.
;
; RUN: %instrument | FileCheck %s --check-prefixes=CHECK,%VENDOR
; RUN: %steps -passes=gputaint -gputaint-sleds | %target_opt > %t.once
; RUN: %target_opt -passes=gputaint -gputaint-sleds < %t.once | diff - %t.once

; CHECK: @__gputaint_module = weak {{.*}} externally_initialized

; Non-coherent loads depend on `noalias readonly`.
; CHECK: define {{.*}} void @kernel(ptr noalias readonly %in, ptr %out) [[UNBOUNDED:#[0-9]+]]
; CHECK: call void @external.gputaint(ptr %out, i32 %x, ptr null, i32 %
define ptx_kernel void @kernel(ptr noalias readonly captures(none) %in, ptr %out) memory(argmem: readwrite) {
  %x = load i32, ptr %in
  call void @external(ptr %out, i32 %x) memory(argmem: write)
  ret void
}

; CHECK: define {{.*}} void @bounded() [[BOUNDED:#[0-9]+]]
define ptx_kernel void @bounded() "nvvm.maxntid"="128" {
  ret void
}

; CHECK-LABEL: define void @external(
; CHECK-NEXT: call void @external.gputaint(ptr %0, i32 %1, ptr null, i32 0)
define void @external(ptr %to, i32 %x) memory(argmem: write) {
  store i32 %x, ptr %to
  ret void
}

; A multiply and an add are fused before shadow code can part them.
; CHECK-LABEL: @contracts(
; CHECK: %sum = call contract float @llvm.fmuladd.f32(float %a, float %b, float %c)
; CHECK: %exact = fadd float
define ptx_kernel void @contracts(ptr %p, float %a, float %b) {
  %product = fmul contract float %a, %b
  %c = load float, ptr %p
  %sum = fadd contract float %product, %c
  %other = fmul float %sum, %a
  %exact = fadd float %other, %b
  store float %exact, ptr %p
  ret void
}

; Padding is not written, so it keeps its taint.
; CHECK-LABEL: @padding(
; CHECK: @__gputaint_store(ptr %p, i32 8, i32 4, i32 {{[0-9]+}}, i32 0, i32 241,
define ptx_kernel void @padding(ptr %p) {
  store { i8, i32 } zeroinitializer, ptr %p
  ret void
}

; CUDA: attributes [[UNBOUNDED]] = { convergent "gputaint-one-exit" "nvvm.maxntid"="1024" "target-cpu"="sm_90" }
; CUDA: attributes [[BOUNDED]] = { convergent "gputaint-one-exit" "nvvm.maxntid"="128" "target-cpu"="sm_90" }
; HIP: attributes [[UNBOUNDED]] = { convergent "target-cpu"="{{[a-z0-9]+}}" }

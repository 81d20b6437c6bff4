; The first step turns Clang's annotations into markers, which the optimiser
; keeps in the data flow. Tracking then follows and removes them.
;
; RUN: %steps -passes=gputaint-annotate \
; RUN:   | FileCheck %s --check-prefix=MARKED --implicit-check-not=llvm.global.annotations
; RUN: %steps -gputaint-native=off \
; RUN:   -passes='gputaint-annotate,function(sroa),gputaint-prepare,gputaint-track' \
; RUN:   | FileCheck %s --implicit-check-not='call {{.*}}annotation'
;
; Without tracking they just go, and so cost nothing.
; RUN: %steps -passes=gputaint-annotate -gputaint-mode=erase -o %t
; RUN: not grep -E 'call .*annotation|gputaint-clean|externally_initialized' %t

@secret = private constant [20 x i8] c"gputaint.secret:key\00", section "llvm.metadata"
@sink = private constant [18 x i8] c"gputaint.sink:log\00", section "llvm.metadata"
@declassify = private constant [20 x i8] c"gputaint.declassify\00", section "llvm.metadata"
@file = private constant [5 x i8] c"a.cu\00", section "llvm.metadata"

; A secret constant must not be folded into the code, and must be writable so
; that it can be erased.
; MARKED: @key = internal addrspace(1) externally_initialized global i32 7, !gputaint.declared
@key = internal addrspace(4) constant i32 7

@llvm.global.annotations = appending global [2 x { ptr, ptr, ptr, i32, ptr }] [
  { ptr, ptr, ptr, i32, ptr } { ptr addrspacecast (ptr addrspace(4) @key to ptr), ptr @secret, ptr @file, i32 1, ptr null },
  { ptr, ptr, ptr, i32, ptr } { ptr @encrypt, ptr @declassify, ptr @file, i32 2, ptr null }
], section "llvm.metadata"

; MARKED-LABEL: @secret_value(
; MARKED-NOT: @llvm.var.annotation
; MARKED: [[KEY:%.*]] = call i32 @llvm.annotation
; MARKED: store i32 [[KEY]],
; CHECK-LABEL: @secret_value(
; CHECK: [[ACTIVE:%.*]] = call i32 @__gputaint_is_active()
; CHECK: [[ANY:%.*]] = icmp ne i32 [[ACTIVE]], 0
; CHECK: [[SET:%.*]] = select i1 [[ANY]], i32 15, i32 0
; CHECK: @__gputaint_store_value(ptr %out, i32 4, i32 4, i32 8, i32 [[SET]], i32 15,
define ptx_kernel void @secret_value(i32 %key, ptr %out) {
  %slot = alloca i32, addrspace("A")
  store i32 %key, ptr addrspace("A") %slot
  call void @llvm.var.annotation(ptr addrspace("A") %slot, ptr @secret, ptr @file, i32 3, ptr null)
  %x = load i32, ptr addrspace("A") %slot
  store i32 %x, ptr %out
  ret void
}

; MARKED-LABEL: @sink_pointer(
; MARKED: [[LOG:%.*]] = call ptr @llvm.ptr.annotation
; MARKED: store ptr [[LOG]],
; CHECK-LABEL: @sink_pointer(
; CHECK: [[X:%.*]] = call i32 @__gputaint_load(ptr %in,
; CHECK: @__gputaint_store_to_sink({{.*}}, i32 [[X]],
define ptx_kernel void @sink_pointer(ptr %in, ptr %log) {
  %slot = alloca ptr, addrspace("A")
  store ptr %log, ptr addrspace("A") %slot
  call void @llvm.var.annotation(ptr addrspace("A") %slot, ptr @sink, ptr @file, i32 4, ptr null)
  %to = load ptr, ptr addrspace("A") %slot
  %x = load i32, ptr %in
  store i32 %x, ptr %to
  ret void
}

; What a declassifying function stores or returns is clean.
; CHECK-LABEL: @declassified(
; CHECK: call i32 @encrypt.gputaint(
; CHECK-NEXT: @__gputaint_store(ptr %out, i32 4, i32 4, i32 {{[0-9]+}}, i32 0, i32 15,
define ptx_kernel void @declassified(ptr %in, ptr %out) {
  %y = call i32 @encrypt(ptr %in)
  store i32 %y, ptr %out
  ret void
}

; MARKED: define internal i32 @encrypt(ptr %data) [[DECLASSIFIES:#[0-9]+]]
; MARKED: attributes [[DECLASSIFIES]] = { noinline "gputaint-clean-result" "gputaint-clean-stores"
; CHECK-LABEL: define internal i32 @encrypt.gputaint(
; CHECK: @__gputaint_store(ptr %data, i32 4, i32 4, i32 {{[0-9]+}}, i32 0, i32 15,
define internal i32 @encrypt(ptr %data) alwaysinline {
  %x = load i32, ptr %data
  %k = load i32, ptr addrspace(4) @key
  %y = xor i32 %x, %k
  store i32 %y, ptr %data
  ret i32 %y
}

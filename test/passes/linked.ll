; The link step inlines the device runtime. A call would cost the whole kernel
; registers and a stack, so ordinary accesses must leave none.
;
; RUN: %steps -passes=gputaint -gputaint-sleds -o %t
; RUN: grep 'call .* @' %t | not grep -v '@llvm\.'
; RUN: %steps -passes=gputaint -gputaint-mode=track -gputaint-native=off | FileCheck %s

@tile = internal addrspace(3) global [64 x <4 x i32>] undef, align 16

; Each word has a byte of shadow to itself, so no other thread can be harmed.
; CHECK-LABEL: @whole_words(
; CHECK-NOT: atomic
; CHECK: store i8 %{{.*}}, ptr addrspace(3)
; CHECK-NOT: atomic
; CHECK: store i32 %x, ptr addrspace(3) %word
; CHECK-NOT: atomic
; CHECK: store i32 %{{.*}}, ptr addrspace(3)
; CHECK-NOT: atomic
; CHECK: store <4 x i32> %v, ptr addrspace(3) %four
define ptx_kernel void @whole_words(ptr %in, i32 %i) {
  %x = load i32, ptr %in
  %word = getelementptr i32, ptr addrspace(3) @tile, i32 %i
  store i32 %x, ptr addrspace(3) %word
  %v = load <4 x i32>, ptr %in
  %four = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %i
  store <4 x i32> %v, ptr addrspace(3) %four
  ret void
}

; The other bytes of the word may belong to other threads.
; CHECK-LABEL: @part_of_shared_word(
; CHECK: atomicrmw or ptr addrspace(3)
; CHECK: atomicrmw and ptr addrspace(3)
; CHECK: store i16 %x, ptr addrspace(3) %half
define ptx_kernel void @part_of_shared_word(ptr %in, i32 %i) {
  %x = load i16, ptr %in
  %half = getelementptr i16, ptr addrspace(3) @tile, i32 %i
  store i16 %x, ptr addrspace(3) %half
  ret void
}

; CHECK-LABEL: @part_of_local_word(
; CHECK-NOT: atomic
; CHECK: %y = load i8
define ptx_kernel void @part_of_local_word(ptr %in, ptr %out, i32 %i, i32 %j) {
  %table = alloca [64 x i8], addrspace("A")
  %x = load i8, ptr %in
  %to = getelementptr i8, ptr addrspace("A") %table, i32 %i
  store i8 %x, ptr addrspace("A") %to
  %from = getelementptr i8, ptr addrspace("A") %table, i32 %j
  %y = load i8, ptr addrspace("A") %from
  store i8 %y, ptr %out
  ret void
}

define ptx_kernel void @other_accesses(ptr %in, ptr %out) {
  %x = load i32, ptr addrspace(3) @tile
  store i32 %x, ptr %out, align 1
  %old = atomicrmw add ptr %in, i32 %x monotonic
  store volatile i32 %old, ptr %out
  store i64 0, ptr %in
  ret void
}

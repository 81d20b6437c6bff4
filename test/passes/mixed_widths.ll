; Accesses of 8 and of 16 bytes reach the same cells of a shadow as integers of
; different types. The back end must still keep them in their order.
;
; TARGETS: gfx942
; RUN: %steps -passes=gputaint -gputaint-mode=track -gputaint-native=off | %llc | FileCheck %s

@tile = internal addrspace(3) global [64 x <4 x i32>] undef, align 16

; The shadow of the load is read before the store cleans half of it.
; CHECK-LABEL: take_and_clear:
; CHECK: ds_read_b32
; CHECK: ds_write_b16
define ptx_kernel void @take_and_clear(ptr %in, ptr %out, i32 %i, i32 %j) {
  %x = load <4 x i32>, ptr %in, align 16
  store <4 x i32> %x, ptr addrspace(3) @tile, align 16
  fence seq_cst
  %from = getelementptr inbounds <4 x i32>, ptr addrspace(3) @tile, i32 %i
  %taken = load <4 x i32>, ptr addrspace(3) %from, align 16
  %to = getelementptr inbounds i64, ptr addrspace(3) @tile, i32 %j
  store i64 0, ptr addrspace(3) %to, align 8
  store <4 x i32> %taken, ptr %out, align 16
  ret void
}

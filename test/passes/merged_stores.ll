; Preparation joins the neighbouring stores of one source line.
;
; RUN: %steps -passes=gputaint-prepare -gputaint-native=off | FileCheck %s

; They may come in any order, and have any types of one size.
; CHECK-LABEL: @joined(
; CHECK-NOT: store
; CHECK: [[LOW:%.*]] = insertelement <2 x i32> poison, i32 %a, i64 0
; CHECK-NEXT: [[BITS:%.*]] = bitcast float %b to i32
; CHECK-NEXT: [[BOTH:%.*]] = insertelement <2 x i32> [[LOW]], i32 [[BITS]], i64 1
; CHECK-NEXT: store <2 x i32> [[BOTH]], ptr %p, align 4
; CHECK-NEXT: ret void
define ptx_kernel void @joined(ptr %p, i32 %a, float %b) {
  %next = getelementptr i8, ptr %p, i64 4
  store float %b, ptr %next
  store i32 %a, ptr %p
  ret void
}

; CHECK-NOT: store <

define ptx_kernel void @gap(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %p
  store i32 2, ptr %next
  ret void
}

define ptx_kernel void @load_between(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  %x = load i32, ptr %q
  store i32 %x, ptr %next
  ret void
}

define ptx_kernel void @store_between(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store i32 2, ptr %q
  store i32 3, ptr %next
  ret void
}

define ptx_kernel void @overlap_between(ptr %p) {
  %across = getelementptr i8, ptr %p, i64 2
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store i32 2, ptr %across, align 2
  store i32 3, ptr %next
  ret void
}

define ptx_kernel void @one_is_volatile(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p
  store volatile i32 2, ptr %next
  ret void
}

; A finding must name the line of its own store.
define ptx_kernel void @two_lines(ptr %p) !dbg !3 {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, !dbg !DILocation(line: 1, scope: !3)
  store i32 2, ptr %next, !dbg !DILocation(line: 2, scope: !3)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "a.cu", directory: "")
!3 = distinct !DISubprogram(name: "two_lines", file: !2, type: !4, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})

; A module that is loaded at run time turns on tracking and erasure as a linked one does, also for
; memory that was allocated before it.
;
; TARGETS: cuda gfx942
; DEFINE: %{compile} = gputaint compile --emulate --offload-arch=%architecture %t.ll -o %t.module
; DEFINE: %{load} = env GPUTAINT_EMULATOR=devices=2 \
; DEFINE:   LD_PRELOAD=%build/lib/libgputaint_%vendor.so:%build/lib/lib%emulator.so \
; DEFINE:   %python %S/Inputs/load_module.py %vendor
; RUN: %ir > %t.ll
; RUN: %{compile} && %exits 0 %{load} %t.module | FileCheck %s --check-prefix=BOTH
; BOTH: tracked: True, left: ''
; RUN: %{compile} --gputaint-mode=erase && %exits 0 %{load} %t.module | FileCheck %s --check-prefix=ERASE
; RUN: %exits 0 %{load} none | FileCheck %s --check-prefix=ERASE
; ERASE: tracked: False, left: ''
; RUN: %{compile} --gputaint-mode=track && %exits 66 %{load} %t.module | FileCheck %s --check-prefix=TRACK
; TRACK-DAG: residue: 6 secret bytes
; TRACK-DAG: tracked: True, left: 'secret'
; RUN: %{compile} --gputaint-mode=off && %exits 0 %{load} %t.module | FileCheck %s --check-prefix=OFF
; OFF: tracked: False, left: 'secret'
;
; A tool that inherits the preloaded emulator, as the children of `gputaint run` do, keeps its output.
; RUN: env LD_PRELOAD=%build/lib/lib%emulator.so gputaint compile --fingerprint --offload-arch=%architecture | count 1

define ptx_kernel void @copy(ptr %from, ptr %to) {
  %word = load i32, ptr %from
  store i32 %word, ptr %to
  ret void
}

; RUN: sed s/ARCH/sm_60/ %s | not %opt 2>&1 | FileCheck %s --check-prefix=OLD
; OLD: gputaint: sm_60 is not supported; build for sm_70 or later
; RUN: not opt -load-pass-plugin=%plugin -mtriple=amdgcn-amd-amdhsa -passes=gputaint -S %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=AMD
; AMD: gputaint: device code for amdgcn-amd-amdhsa is not supported yet
; RUN: not %opt -gputaint-check=branch %s 2>&1 | FileCheck %s --check-prefix=UNBUILT
; UNBUILT: gputaint: -gputaint-check is not supported yet

define void @f() "target-cpu"="ARCH" {
  ret void
}

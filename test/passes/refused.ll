; Code for an architecture that is not supported is refused, with a clear error.
;
; TARGETS: once
; RUN: sed s/ARCH/sm_60/ %s | not %opt 2>&1 | FileCheck %s --check-prefix=OLD
; OLD: gputaint: sm_60 is not supported; build for sm_75 or later
; RUN: sed s/ARCH/gfx1010/ %s | not %amd_opt 2>&1 | FileCheck %s --check-prefix=AMD
; AMD: gputaint: 'gfx1010' is not supported, as its encodings have not been checked; build for gfx90a, {{.*}}gfx942, {{.*}}gfx1201

define void @f() "target-cpu"="ARCH" {
  ret void
}

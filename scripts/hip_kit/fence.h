// The kit's headers call a function that ROCm 6's device
// libraries no longer have.
#pragma once

#define GPUTAINT_FENCE(Scope)                                                  \
  (Order == __ATOMIC_RELEASE ? __builtin_amdgcn_fence(__ATOMIC_RELEASE, Scope) \
   : Order == __ATOMIC_ACQUIRE                                                 \
       ? __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, Scope)                       \
       : __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, Scope))

extern "C" __device__ inline void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order Order,
                         __memory_scope Scope) {
  if (Scope == __memory_scope_work_group)
    GPUTAINT_FENCE("workgroup");
  else if (Scope == __memory_scope_device)
    GPUTAINT_FENCE("agent");
  else
    GPUTAINT_FENCE("");
}

#undef GPUTAINT_FENCE

// Host code tells the runtime which memory a launch's arguments were read from.
//
// DEFINE: %{host} = %cxx --cuda-host-only -S -emit-llvm %s -o -
// RUN: %{host} -O0 | FileCheck %s --implicit-check-not='call void @__gputaint_argument'
// RUN: %{host} -O2 --gputaint-mode=track | FileCheck %s --check-prefix=OPTIMISED
// RUN: %{host} --gputaint-mode=erase > %t && not grep __gputaint_argument %t
// RUN: %{host} --gputaint-mode=off > %t && not grep __gputaint_argument %t
#include "portable.h"

struct Large {
  unsigned words[8];
};
struct Small {
  unsigned long low, high;
};
struct Owner {
  __host__ __device__ Owner(const Owner &other) : value(other.value) {}
  __host__ __device__ ~Owner() {}
  unsigned value;
};

// These kernels are defined in another file.
__global__ void takeLarge(Large);
__global__ void takeSmall(Small);
__global__ void takeOwner(Owner);
extern "C" __global__ void takeNumber(long);
template <typename T> __global__ void takeAny(T) {}

extern "C" {
extern Large large, other;
extern Small small;
extern Owner owner;
extern int number, another;
void mark(void *);

// CHECK-LABEL: define {{.*}} @in_memory(
// CHECK: PushCallConfiguration
// CHECK: icmp ne ptr @__gputaint_argument, null
// CHECK: call void @__gputaint_argument(ptr @large, i64 32)
// CHECK: call {{.*}}__device_stub__takeLarge
// OPTIMISED-LABEL: define {{.*}} @in_memory(
// OPTIMISED: call void @__gputaint_argument(ptr nonnull @large, i64 32)
void in_memory() { takeLarge<<<1, 1>>>(large); }

// CHECK-LABEL: define {{.*}} @in_registers(
// CHECK: call void @__gputaint_argument(ptr @small, i64 16)
void in_registers() { takeSmall<<<1, 1>>>(small); }

// CHECK-LABEL: define {{.*}} @converted(
// CHECK: call void @__gputaint_argument(ptr @number, i64 4)
void converted() { takeNumber<<<another, 1>>>(number); }

// CHECK-LABEL: define {{.*}} @constructed(
// CHECK: call void @__gputaint_argument(ptr @owner, i64 4)
// CHECK: invoke {{.*}}__device_stub__takeOwner
void constructed() { takeOwner<<<1, 1>>>(owner); }

// CHECK-LABEL: define {{.*}} @element(
// CHECK: [[ELEMENT:%.*]] = getelementptr inbounds %struct.Large,
// CHECK: call void @__gputaint_argument(ptr [[ELEMENT]], i64 32)
void element(const Large *keys, int index) { takeAny<<<1, 1>>>(keys[index]); }

// CHECK-LABEL: define {{.*}} @built(
// CHECK-DAG: call void @__gputaint_argument(ptr @number, i64 4)
// CHECK-DAG: call void @__gputaint_argument(ptr @another, i64 4)
void built() { takeSmall<<<1, 1>>>({unsigned(number), unsigned(another)}); }

// Only the side that was taken is passed on.
// CHECK-LABEL: define {{.*}} @chosen(
// CHECK: [[FROM:%.*]] = phi ptr [ @number, %{{.*}} ], [ null, %{{.*}} ]
// CHECK: icmp ne ptr [[FROM]], null
// CHECK: call void @__gputaint_argument(ptr [[FROM]], i64 4)
void chosen(bool which) { takeNumber<<<1, 1>>>(which ? number : 0); }

// CHECK-LABEL: define {{.*}} @through_a_pointer(
// CHECK: call void @__gputaint_argument(ptr @other, i64 32)
void through_a_pointer(void (*kernel)(Large)) { kernel<<<1, 1>>>(other); }

// CHECK-LABEL: define {{.*}} @marked_local(
// CHECK: call void @mark(ptr noundef [[LOCAL:%.*]])
// CHECK: call void @__gputaint_argument(ptr [[LOCAL]], i64 32)
void marked_local() {
  Large local{};
  mark(&local);
  takeLarge<<<1, 1>>>(local);
}

// CHECK-LABEL: define {{.*}} @ordinary(
// OPTIMISED-LABEL: define {{.*}} @ordinary(
// OPTIMISED-NOT: @__gputaint_argument
// OPTIMISED: ret void
void ordinary(int count, float *data, Large parameter) {
  Small local{1, 2};
  int copy = number;
  takeNumber<<<1, 1>>>(count);
  takeNumber<<<1, 1>>>(copy);
  takeAny<<<1, 1>>>(data);
  takeAny<<<1, 1>>>(&large);
  takeSmall<<<1, 1>>>(local);
  takeLarge<<<1, 1>>>(parameter);
}
}

// CHECK: declare extern_weak void @__gputaint_argument(ptr, i64)

// The runner names what it cannot do and ends the program, and a kernel's fault is a CUDA error.
//
// TARGETS: cuda
// REQUIRES: nvdisasm
// DEFINE: %{build} = %cxx -O2 --gputaint-mode=off %s
// RUN: %{build} --offload-arch=sm_90 -o %t
//
// RUN: %exits 70 gputaint-machine %t instruction | FileCheck %s --check-prefix=INSTRUCTION
// INSTRUCTION: kernel 'instruction(unsigned int*)': the instruction MOVM is not supported
// INSTRUCTION-NEXT: in warp 0 of block (0, 0, 0), at 0x{{.*}}: MOVM
// RUN: %exits 70 gputaint-machine %t modifier | FileCheck %s --check-prefix=MODIFIER
// MODIFIER: the modifier .RELU of VIMNMX is not supported
// RUN: %exits 70 gputaint-machine %t special | FileCheck %s --check-prefix=SPECIAL
// SPECIAL: this special register is not supported
// SPECIAL-NEXT: SR_PM0
// RUN: %exits 127 gputaint-machine %t call | FileCheck %s --check-prefix=CALL
// CALL: undefined symbol: cudaDeviceGetByPCIBusId
//
// RUN: %exits 1 gputaint-machine %t outside | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: lane 31 accessed 4 bytes at {{.*}}, outside any allocation
// OUTSIDE: cudaErrorIllegalAddress
// RUN: %exits 1 gputaint-machine %t shared | FileCheck %s --check-prefix=SHARED
// SHARED: lane 1 accessed 4 bytes at {{.*}}, outside the block's shared memory
// RUN: %exits 1 gputaint-machine %t misaligned | FileCheck %s --check-prefix=MISALIGNED
// MISALIGNED: which is misaligned
// RUN: %exits 1 gputaint-machine %t deadlock | FileCheck %s --check-prefix=DEADLOCK
// DEADLOCK: a barrier cannot complete
//
// RUN: %{build} --offload-arch=sm_100 -o %t.newer
// RUN: %exits 70 gputaint-machine %t.newer outside | FileCheck %s --check-prefix=NEWER
// NEWER: there is no code for sm_90
// RUN: %exits 2 gputaint-machine --count %t | grep usage:
#include <cstdio>
#include <map>
#include <string>

__global__ void instruction(unsigned *data) {
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(data[threadIdx.x]));
}
__global__ void modifier(unsigned *data) {
  asm("max.s32.relu %0, %0, %1;" : "+r"(data[0]) : "r"(data[1]));
}
__global__ void special(unsigned *data) { asm volatile("mov.u32 %0, %%pm0;" : "=r"(*data)); }

__global__ void outside(unsigned *data) { data[threadIdx.x + 1] = 0; }
__global__ void shared(unsigned *data) {
  extern __shared__ unsigned words[];
  *data = words[threadIdx.x * 32];
}
__global__ void misaligned(unsigned *data) {
  asm volatile("st.global.u32 [%0+2], 0;" ::"l"(data + threadIdx.x));
}
__global__ void deadlock(unsigned * /*data*/) { asm volatile("bar.sync 1, 64;"); }

int main(int /*count*/, char **arguments) {
  if (int device = 0; arguments[1] == std::string("call"))
    return cudaDeviceGetByPCIBusId(&device, "0000:00:00.0");
  const std::map<std::string, void (*)(unsigned *)> kernels = {
      {"instruction", instruction}, {"modifier", modifier}, {"special", special},
      {"outside", outside},         {"shared", shared},     {"misaligned", misaligned},
      {"deadlock", deadlock}};
  unsigned *data = nullptr;
  cudaMalloc(&data, 32 * sizeof *data);
  kernels.find(arguments[1])->second<<<1, 32, 128>>>(data);
  cudaError_t error = cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(error));
  return error != cudaSuccess;
}

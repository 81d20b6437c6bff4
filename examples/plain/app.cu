// An ordinary CUDA program, which knows nothing of gputaint.

#include <cstdio>

static __global__ void encrypt(const unsigned *Key, unsigned *Message) {
  Message[threadIdx.x] ^= Key[threadIdx.x % 4];
}

int main() {
  unsigned Key[4] = {11, 22, 33, 44}, Message[8] = {};
  unsigned *DeviceKey = nullptr, *DeviceMessage = nullptr;
  cudaMalloc(&DeviceKey, sizeof Key);
  cudaMalloc(&DeviceMessage, sizeof Message);
  cudaMemcpy(DeviceKey, Key, sizeof Key, cudaMemcpyHostToDevice);
  cudaMemcpy(DeviceMessage, Message, sizeof Message, cudaMemcpyHostToDevice);
  encrypt<<<1, 6>>>(DeviceKey, DeviceMessage);
  cudaError_t Error = cudaMemcpy(Message, DeviceMessage, sizeof Message,
                                 cudaMemcpyDeviceToHost);
  std::puts(cudaGetErrorString(Error));
}

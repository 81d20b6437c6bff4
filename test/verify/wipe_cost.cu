// The wipe clears only the uniform registers that a kernel writes, wipes a local
// array once, and does not make ptxas copy the memory descriptor in the body.
//
// TARGETS: cuda
// REQUIRES: nvdisasm
// RUN: %cxx -O3 --gputaint-mode=erase --cuda-device-only -c %s -o %t && gputaint verify %t
// RUN: %nvdisasm -c %t | sed -n '/^.text.relu:/,/EXIT/p' | grep -E 'UMOV|UPLOP3' | count 2
// RUN: %nvdisasm -c %t | sed -n '/^.text.look_up:/,/EXIT/p' | grep -E 'STL.* RZ' | count 10
// RUN: %nvdisasm -c %t | not grep R2UR

extern "C" __global__ void relu(float *out, const float *in, unsigned count) {
  if (unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x; i < count)
    out[i] = fmaxf(in[i], 0.F);
}

extern "C" __global__ void look_up(int *data) {
  int table[40];
  table[data[1]] = data[threadIdx.x];
  data[0] = table[data[2]];
}

extern "C" __global__ void scale_rows(float *rows, unsigned count, unsigned width) {
  unsigned row = (blockIdx.x * 8) + (threadIdx.x / 32), lane = threadIdx.x % 32;
  if (row >= count)
    return;
  rows += size_t(row) * width;
  float sum = 0;
  for (unsigned i = lane; i < width; i += 32)
    sum += rows[i];
  for (int distance = 16; distance != 0; distance /= 2)
    sum += __shfl_xor_sync(~0U, sum, distance);
  for (unsigned i = lane; i < width; i += 32)
    rows[i] /= sum;
}

// Textures, surfaces and arrays.
//
// TARGETS: cuda
// RUN: %emulate -O2 %s -o %t -Rpass-missed=gputaint 2>&1 | not grep untracked
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked:
// RUN: %emulate -O0 %s -o %t.0 && env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t.0 | \
// RUN:   FileCheck %s --check-prefix=BLOCK --implicit-check-not=FAIL
// RUN: %cxx -O2 %s -o %t.gpu && gputaint verify %t.gpu
#include "check.h"

constexpr int kSide = 32;
using Texture = cudaTextureObject_t;

__global__ void fetch(Texture t, unsigned *out) {
  out[tid()] = tex1Dfetch<uint2>(t, int(tid()) - 1).y;
}
__global__ void fetch_at(Texture t, const unsigned *in, unsigned *out) {
  out[tid()] = tex1Dfetch<uint2>(t, int(in[tid()] % 2)).x;
}
__global__ void sample(Texture t, float scale, float shift, unsigned *out) {
  float x = float(threadIdx.x) + shift, y = float(blockIdx.x) + 0.5f;
  out[tid()] = __float_as_uint(tex2D<float>(t, x * scale, y * scale));
}
__global__ void layer(Texture t, unsigned *out) {
  out[tid()] = __float_as_uint(tex2DLayered<float>(t, 1.5f, 0.5f, int(tid())));
}
__global__ void paint(cudaSurfaceObject_t s, const unsigned *in) {
  surf2Dwrite(in[tid()], s, 4 * int(tid()), 1, cudaBoundaryModeZero);
}
__global__ void inspect(cudaSurfaceObject_t s, unsigned *out) {
  out[tid()] = surf2Dread<unsigned char>(s, int(tid()), 1);
}

static Texture textureOf(const cudaResourceDesc &resource, cudaTextureDesc how = {}) {
  Texture made = 0;
  MUST(cudaCreateTextureObject(&made, &resource, &how, nullptr));
  return made;
}

static cudaResourceDesc arrayOf(const unsigned *in, cudaExtent size, unsigned flags) {
  cudaResourceDesc resource{};
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  MUST(cudaMalloc3DArray(&resource.res.array.array, &format, size, flags));
  cudaMemcpy3DParms copy{};
  copy.dstArray = resource.res.array.array;
  copy.srcPtr = {const_cast<unsigned *>(in), 4 * size.width, size.width, size.height};
  copy.extent = {size.width, size.height, size.depth ? size.depth : 1};
  copy.kind = cudaMemcpyDeviceToDevice;
  MUST(cudaMemcpy3D(&copy));
  return resource;
}

static void linear() {
  Buffers b({word(4), word(7), word(1023)});
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {b.in, cudaCreateChannelDesc<uint2>(), kBytes};
  Texture t = textureOf(resource);
  fetch<<<1, 520>>>(t, b.out);
  b.check("channels_stay_apart", {word(4), word(512)});
  fetch_at<<<1, 6>>>(t, b.in, b.out);
  b.check("secret_index", {word(4)});
  MUST(cudaDestroyTextureObject(t));
}

static void filtered() {
  Buffers b({word(2 * kSide)});
  cudaResourceDesc resource = arrayOf(b.in, {kSide, kSide, 0}, 0);
  sample<<<kSide, kSide>>>(textureOf(resource), 1, -0.5f, b.out);
  b.check("clamped", {words(64, 66)});
  cudaTextureDesc how{};
  how.normalizedCoords = 1;
  sample<<<kSide, kSide>>>(textureOf(resource, how), 1.0f / kSide, 1.5f, b.out);
  b.check("wrapped", {word(95)});
  how = {};
  how.filterMode = cudaFilterModeLinear;
  sample<<<kSide, kSide>>>(textureOf(resource, how), 1, 0.25f, b.out);
  b.check("blended", {words(32, 34), words(64, 66)});
  MUST(cudaFreeArray(resource.res.array.array));
  layer<<<1, 8>>>(textureOf(arrayOf(b.in + 63 - 16, {4, 2, 3}, cudaArrayLayered)), b.out);
  b.check("layered", {words(2, 8)});
}

static void surfaces() {
  Buffers b({bytes(9, 10), word(40)});
  cudaResourceDesc resource = arrayOf(b.out, {kSide, 2, 0}, cudaArraySurfaceLoadStore);
  cudaArray_t array = resource.res.array.array;
  cudaSurfaceObject_t s = 0;
  MUST(cudaCreateSurfaceObject(&s, &resource));
  paint<<<1, 64>>>(s, b.in);
  inspect<<<1, 16>>>(s, b.out);
  b.check("surface", {bytes(36, 37)});

  gputaint_mark(b.in + 3, 4, "more");
  paint<<<1, 64>>>(s, b.in);
  unsigned row[4] = {};
  // CHECK: leak-to-host: 5 secret bytes
  // CHECK-NEXT: #0 surfaces {{.*}}textures.cu:[[#@LINE+2]]
  // CHECK: stored by paint()
  MUST(cudaMemcpy2DFromArray(row, 16, array, 0, 1, 16, 1, cudaMemcpyDeviceToHost));
  // CHECK: arrived 17 24
  // BLOCK: arrived 17 0
  std::printf("arrived %u %u\n", row[2], row[3]);

  // The emulator hands the same memory out again.
  MUST(cudaFreeArray(array));
  cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  MUST(cudaMallocArray(&array, &format, kSide, 2));
  MUST(cudaMemcpy2DFromArray(row, 16, array, 0, 1, 16, 1, cudaMemcpyDeviceToHost));
  expect("erased", row[3] == 0);
}

int main() {
  linear();
  filtered();
  surfaces();
  return finish();
}

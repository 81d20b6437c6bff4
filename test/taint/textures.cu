// Taint follows data through textures, surfaces and the vendors' texture arrays.
//
// TARGETS: cuda gfx1100
// RUN: %emulate -O2 %s -o %t -Rpass-missed=gputaint 2>&1 | not grep untracked
// RUN: %exits 66 %t | FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked:
// RUN: %emulate -O0 %s -o %t.0 && env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t.0 | \
// RUN:   FileCheck %s --check-prefix=BLOCK --implicit-check-not=FAIL
// RUN: %cxx -O2 %s -o %t.gpu && gputaint verify %t.gpu
#include "check.h"

constexpr int kSide = 32;
using Texture = GPU(TextureObject_t);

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
#ifdef __HIP__
// HIP's surfaces move whole texels, through floats.
__global__ void paint(hipSurfaceObject_t s, const unsigned *in) {
  surf2Dwrite(__uint_as_float(in[tid()]), s, 4 * int(tid()), 1);
}
__global__ void inspect(hipSurfaceObject_t s, unsigned *out) {
  float texel = 0;
  surf2Dread(&texel, s, int(tid() / 4 * 4), 1);
  out[tid()] = __float_as_uint(texel);
}
#else
__global__ void paint(GPU(SurfaceObject_t) s, const unsigned *in) {
  surf2Dwrite(in[tid()], s, 4 * int(tid()), 1, GPU(BoundaryModeZero));
}
__global__ void inspect(GPU(SurfaceObject_t) s, unsigned *out) {
  out[tid()] = surf2Dread<unsigned char>(s, int(tid()), 1);
}
#endif

static Texture textureOf(const GPU(ResourceDesc) & resource, GPU(TextureDesc) how = {}) {
  Texture made{};
  MUST(GPU(CreateTextureObject)(&made, &resource, &how, nullptr));
  return made;
}

static GPU(ResourceDesc) arrayOf(const unsigned *in, GPU(Extent) size, unsigned flags) {
  GPU(ResourceDesc) resource{};
  GPU(ChannelFormatDesc) format = GPU(CreateChannelDesc)<float>();
  MUST(GPU(Malloc3DArray)(&resource.res.array.array, &format, size, flags));
  GPU(Memcpy3DParms) copy{};
  copy.dstArray = resource.res.array.array;
  copy.srcPtr = {const_cast<unsigned *>(in), 4 * size.width, size.width, size.height};
  copy.extent = {size.width, size.height, size.depth ? size.depth : 1};
  copy.kind = GPU(MemcpyDeviceToDevice);
  MUST(GPU(Memcpy3D)(&copy));
  return resource;
}

static void linear() {
  Buffers b({word(4), word(7), word(1023)});
  GPU(ResourceDesc) resource{};
  resource.resType = GPU(ResourceTypeLinear);
  resource.res.linear = {b.in, GPU(CreateChannelDesc) < uint2>(), kBytes};
  Texture t = textureOf(resource);
  fetch<<<1, 520>>>(t, b.out);
  b.check("channels_stay_apart", {word(4), word(512)});
  fetch_at<<<1, 6>>>(t, b.in, b.out);
  b.check("secret_index", {word(4)});
  MUST(GPU(DestroyTextureObject)(t));
}

static void filtered() {
  Buffers b({word(2 * kSide)});
  GPU(ResourceDesc) resource = arrayOf(b.in, {kSide, kSide, 0}, 0);
  sample<<<kSide, kSide>>>(textureOf(resource), 1, -0.5f, b.out);
  b.check("clamped", {words(64, 66)});
  GPU(TextureDesc) how{};
  how.normalizedCoords = 1;
  sample<<<kSide, kSide>>>(textureOf(resource, how), 1.0f / kSide, 1.5f, b.out);
  b.check("wrapped", {word(95)});
  how = {};
  how.filterMode = GPU(FilterModeLinear);
  sample<<<kSide, kSide>>>(textureOf(resource, how), 1, 0.25f, b.out);
  b.check("blended", {words(32, 34), words(64, 66)});
  MUST(GPU(FreeArray)(resource.res.array.array));
  layer<<<1, 8>>>(textureOf(arrayOf(b.in + 63 - 16, {4, 2, 3}, GPU(ArrayLayered))), b.out);
  b.check("layered", {words(2, 8)});
}

static void surfaces() {
  Buffers b({bytes(9, 10), word(40)});
  GPU(ResourceDesc) resource = arrayOf(b.out, {kSide, 2, 0}, GPU(ArraySurfaceLoadStore));
  GPU(Array_t) array = resource.res.array.array;
  GPU(SurfaceObject_t) s{};
  MUST(GPU(CreateSurfaceObject)(&s, &resource));
  paint<<<1, 64>>>(s, b.in);
  inspect<<<1, 16>>>(s, b.out);
  b.check("surface", {BY_VENDOR(bytes(36, 37), words(8, 12))});

  gputaint_mark(b.in + 3, 4, "more");
  paint<<<1, 64>>>(s, b.in);
  unsigned row[4] = {};
  // CHECK: leak-to-host: {{[58]}} secret bytes
  // CHECK-NEXT: #0 surfaces {{.*}}textures.cu:[[#@LINE+2]]
  // CHECK: stored by paint()
  MUST(GPU(Memcpy2DFromArray)(row, 16, array, 0, 1, 16, 1, GPU(MemcpyDeviceToHost)));
  // CHECK: arrived 17 24
  // BLOCK: arrived {{17|0}} 0
  std::printf("arrived %u %u\n", row[2], row[3]);

  // The emulator hands the same memory out again.
  MUST(GPU(FreeArray)(array));
  GPU(ChannelFormatDesc) format = GPU(CreateChannelDesc)<float>();
  MUST(GPU(MallocArray)(&array, &format, kSide, 2));
  MUST(GPU(Memcpy2DFromArray)(row, 16, array, 0, 1, 16, 1, GPU(MemcpyDeviceToHost)));
  expect("erased", row[3] == 0);
}

int main() {
  linear();
  filtered();
  surfaces();
  return finish();
}

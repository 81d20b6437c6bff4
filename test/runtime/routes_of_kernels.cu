// Each kernel reads the secret "own", which lies between two others, and writes between two
// outputs of theirs. The bounds of its accesses leave all four out, however it finds its addresses.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && %exits 66 %t | FileCheck %s --check-prefixes=CHECK,EXACT
// Without optimisation the bounds may be loose, but no source is missed.
// RUN: %emulate -O0 %s -o %t && %exits 66 %t | FileCheck %s
#include "check.h"

constexpr int kCount = 100;

struct View {
  int count;
  const unsigned *in;
  unsigned *out;
};

__global__ void guarded(const unsigned *in, unsigned *out, int count) {
  if (int i = tid(); i < count)
    out[i] = in[i];
}
__global__ void strided(const unsigned *in, unsigned *out, int count) {
  for (int i = tid(); i < count; i += gridDim.x * blockDim.x)
    out[i] = in[i];
}
__global__ void summed(const unsigned *in, unsigned *out, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; ++i)
    sum += in[i];
  out[tid()] = sum;
}
__global__ void offsets(unsigned *pool, size_t from, size_t to) {
  pool[to + tid()] = pool[from + tid()];
}
__global__ void viewed(View view) {
  if (int i = tid(); i < view.count)
    view.out[i] = view.in[i];
}
__global__ void rows(const unsigned *in, unsigned *out, unsigned width) {
  out[threadIdx.x * width + blockIdx.y] = in[blockIdx.y * width + threadIdx.x];
}

__device__ unsigned kept[kCount];
__global__ void keep(const unsigned *in) { kept[tid()] = in[tid()]; }
__global__ void recall(unsigned *out) { out[tid()] = kept[tid()]; }

__device__ __noinline__ void put(unsigned *to, const unsigned *from, int depth) {
  if (depth > 0)
    put(to + 1, from + 1, depth - 1);
  *to = *from;
}
KERNEL(called) { put(out, in, in[1000] % 2 + 2); }
__global__ void indirect(const View *view) { view->out[tid()] = view->in[tid()]; }

static unsigned *pool, *in, *out, reply[kCount];

static void start(const char *name) {
  MUST(GPU(Memset)(pool, 0, 6 * sizeof reply));
  gputaint_mark(pool, sizeof reply, "before");
  gputaint_mark(in, sizeof reply, "own");
  gputaint_mark(in + kCount, sizeof reply, "after");
  gputaint_mark(out - kCount, sizeof reply, "left");
  gputaint_mark(out + kCount, sizeof reply, "right");
  std::printf("case %s\n", name);
}

#define TRY(name, ...)                                                                             \
  start(name);                                                                                     \
  __VA_ARGS__;                                                                                     \
  MUST(GPU(Memcpy)(reply, out, sizeof reply, GPU(MemcpyDeviceToHost)))
// Copies the word before the output, and the word after it.
#define NEIGHBOURS()                                                                               \
  MUST(GPU(Memcpy2D)(reply, 4, out - 1, sizeof reply + 4, 4, 2, GPU(MemcpyDeviceToHost)))

static void inAGraph() {
  GPU(Stream_t) stream;
  GPU(Graph_t) graph;
  GPU(GraphExec_t) exec;
  MUST(GPU(StreamCreate)(&stream));
  MUST(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  guarded<<<1, 128, 0, stream>>>(in, pool, kCount);
  MUST(GPU(MemcpyAsync)(out, pool, sizeof reply, GPU(MemcpyDeviceToDevice), stream));
  MUST(GPU(StreamEndCapture)(stream, &graph));
  MUST(GPU(GraphInstantiateWithFlags)(&exec, graph, 0));
  MUST(GPU(Memset)(pool, 0, sizeof reply));
  MUST(GPU(GraphLaunch)(exec, stream));
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  MUST(GPU(Malloc)(&pool, 1 << 20));
  in = pool + kCount, out = pool + 4 * kCount;

  // CHECK-LABEL: case guarded
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  // CHECK: stored by guarded()
  TRY("guarded", guarded<<<2, 64>>>(in, out, kCount));
  // EXACT: may hold: "left", "right"{{$}}
  NEIGHBOURS();

  // CHECK-LABEL: case strided
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  TRY("strided", strided<<<2, 8>>>(in, out, kCount));
  // EXACT: may hold: "left", "right"{{$}}
  NEIGHBOURS();

  // CHECK-LABEL: case summed
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  TRY("summed", summed<<<1, kCount>>>(in, out, kCount));

  // CHECK-LABEL: case offsets
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  TRY("offsets", offsets<<<1, kCount>>>(pool, kCount, 4 * kCount));

  // CHECK-LABEL: case viewed
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  TRY("viewed", viewed<<<2, 64>>>(View{kCount, in, out}));

  // CHECK-LABEL: case rows
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  TRY("rows", rows<<<dim3(1, 10), 10>>>(in, out, 10));

  // CHECK-LABEL: case variable
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  // CHECK: stored by keep() at {{.*}} into variable 'kept'
  // CHECK-NEXT: stored by recall()
  // EXACT-NOT: route: "{{[^o]}}
  TRY("variable", keep<<<1, kCount>>>(in), recall<<<1, kCount>>>(out));

  // CHECK-LABEL: case graph
  // CHECK: may hold: {{.*}}"own"
  // EXACT-NOT: route: "{{[^o]}}
  // CHECK: stored by guarded()
  // CHECK-NEXT: then copied at
  // EXACT-NOT: route: "{{[^o]}}
  TRY("graph", inAGraph());

  // These two have no bounds.
  // CHECK-LABEL: case called
  // CHECK: may hold: {{.*}}"own"
  // CHECK: stored by called()
  // EXACT-SAME: into allocation 0
  TRY("called", called<<<1, 1>>>(in, out));

  // CHECK-LABEL: case indirect
  // CHECK: may hold: {{.*}}"own"
  // CHECK: stored by indirect() at {{.*}} through a pointer from memory
  View view{kCount, in, out}, *onDevice;
  MUST(GPU(Malloc)(&onDevice, sizeof view));
  MUST(GPU(Memcpy)(onDevice, &view, sizeof view, GPU(MemcpyHostToDevice)));
  TRY("indirect", indirect<<<1, kCount>>>(onDevice));
}

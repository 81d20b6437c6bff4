// Checks the ways in which ROCm differs from CUDA that an interposing library has to know about.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 --gputaint-mode=off %s -rdynamic -o %t
// RUN: env GPUTAINT_EMULATOR=devices=2 %run %t
#include "rules.h"

#include <dlfcn.h>

constexpr bool kIsROCm = BY_VENDOR(false, true);

__device__ unsigned variable;

// A module's constants are not registered with the API, as its variables are.
__global__ void locateText(const char **out) { *out = "text"; }

static int linearCopies;

// This stands in front of the emulator's function, as the taint runtime's does.
extern "C" GPU(Error_t) GPU(MemcpyAsync)(void *to, const void *from, size_t size,
                                         GPU(MemcpyKind) kind, GPU(Stream_t) stream) {
  ++linearCopies;
  void *next = dlsym(RTLD_NEXT, BY_VENDOR("cudaMemcpyAsync", "hipMemcpyAsync"));
  return reinterpret_cast<decltype(&GPU(MemcpyAsync))>(next)(to, from, size, kind, stream);
}

static void a_symbol_copy_calls_the_linear_copy() {
  unsigned value = 42, back = 0;
  MUST(GPU(MemcpyToSymbolAsync)(variable, &value, 4, 0, GPU(MemcpyHostToDevice), nullptr));
  MUST(GPU(MemcpyFromSymbolAsync)(&back, variable, 4, 0, GPU(MemcpyDeviceToHost), nullptr));
  HOLDS(back == 42 && linearCopies == (kIsROCm ? 2 : 0));
}

static void a_linear_copy_node_has_junk_parameters() {
  GPU(Stream_t) stream = makeStream(GPU(StreamDefault));
  unsigned *from = makeWord(42), *to = makeWord();
  GPU(Graph_t) graph;
  MUST(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  MUST(GPU(MemcpyAsync)(to, from, 4, GPU(MemcpyDeviceToDevice), stream));
  MUST(GPU(Memcpy2DAsync)(to, 2, from, 2, 1, 2, GPU(MemcpyDeviceToDevice), stream));
  MUST(GPU(StreamEndCapture)(stream, &graph));
  GPU(GraphNode_t) nodes[2];
  size_t count = 2;
  GPU(Memcpy3DParms) linear{}, rows{};
  MUST(GPU(GraphGetNodes)(graph, nodes, &count));
  MUST(GPU(GraphMemcpyNodeGetParams)(nodes[0], &linear));
  MUST(GPU(GraphMemcpyNodeGetParams)(nodes[1], &rows));
  HOLDS(kIsROCm ? linear.extent.depth > 1 && linear.dstPtr.ptr != to : linear.dstPtr.ptr == to);
  HOLDS(rows.dstPtr.ptr == to && rows.extent.height == 2);
  GPU(GraphExec_t) exec;
  MUST(GPU(GraphInstantiateWithFlags)(&exec, graph, 0));
  MUST(GPU(GraphLaunch)(exec, stream));
  HOLDS(readWord(to) == 42);
}

static int ownerOf(const void *pointer) {
  BY_VENDOR(cudaPointerAttributes, hipPointerAttribute_t) attributes;
  MUST(GPU(PointerGetAttributes)(&attributes, pointer));
  return attributes.device;
}

static void module_memory_has_no_known_owner() {
  const char **text;
  void *registered;
  char letter = 0;
  MUST(GPU(SetDevice)(1));
  MUST(allocatePinned(&text, sizeof *text));
  locateText<<<1, 1>>>(text);
  MUST(GPU(GetSymbolAddress)(&registered, variable));
  MUST(GPU(DeviceSynchronize)());
  HOLDS(ownerOf(registered) == 1 && ownerOf(*text) == (kIsROCm ? 0 : 1));
  MUST(GPU(Memcpy)(&letter, *text, 1, GPU(MemcpyDeviceToHost)));
  HOLDS(letter == 't');
  MUST(GPU(SetDevice)(0));
  RETURNS(BY_VENDOR(cudaSuccess, hipErrorIllegalAddress),
          GPU(Memcpy)(&letter, *text, 1, GPU(MemcpyDeviceToHost)));
}

static void success_clears_the_last_error() {
  constexpr bool kClears = BY_VENDOR(false, HIP_VERSION_MAJOR < 7);
  void *memory;
  FAILS(MemoryAllocation, GPU(Malloc)(&memory, size_t(1) << 46));
  FAILS(MemoryAllocation, GPU(PeekAtLastError)());
  MUST(GPU(Malloc)(&memory, 4));
  RETURNS(kClears ? GPU(Success) : GPU(ErrorMemoryAllocation), GPU(GetLastError)());
  MUST(GPU(GetLastError)());
}

int main() {
  RULE(a_symbol_copy_calls_the_linear_copy);
  RULE(a_linear_copy_node_has_junk_parameters);
  RULE(module_memory_has_no_known_owner);
  RULE(success_clears_the_last_error);
  return finish();
}

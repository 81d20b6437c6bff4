// Taint follows graphs: captured, built by hand, replayed and updated.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 66 %t > %t.out
// RUN: FileCheck %s --implicit-check-not=FAIL --implicit-check-not=untracked: < %t.out
// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %t | grep 'pinned holds 3 0'
// RUN: %cxx -O2 %s -o %t
#include "check.h"

KERNEL(shift) { out[tid() + 1] = in[tid()]; }

static GPU(Stream_t) stream;

template <typename Fn> static GPU(Graph_t) captured(Fn submit) {
  GPU(Graph_t) graph;
  MUST(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  submit();
  MUST(GPU(StreamEndCapture)(stream, &graph));
  return graph;
}

static GPU(GraphExec_t) instance(GPU(Graph_t) graph) {
  GPU(GraphExec_t) exec;
  MUST(GPU(GraphInstantiateWithFlags)(&exec, graph, 0));
  return exec;
}

int main() {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  MUST(GPU(StreamCreate)(&stream));
  Buffers b({});
  auto work = [&](size_t at) {
    return captured([&] {
      MUST(GPU(MemsetAsync)(b.out, 0, kBytes, stream));
      MUST(GPU(MemcpyAsync)(b.out + at, b.in, 16, GPU(MemcpyDeviceToDevice), stream));
      shift<<<1, 4, 0, stream>>>(b.out + at, b.out + 100);
    });
  };
  // It is made before there is any secret.
  GPU(Graph_t) graph = work(0);
  GPU(GraphExec_t) exec = instance(graph);
  size_t nodes = 0;
  MUST(GPU(GraphGetNodes)(graph, nullptr, &nodes));
  expect("the_graph_is_unchanged", nodes == 3);
  MUST(GPU(GraphDestroy)(graph));
  gputaint_mark(b.in + 1, 4, "key");
  expect("nothing_has_run", taintIs(b.out, {}));
  MUST(GPU(GraphLaunch)(exec, stream));
  expect("launch", taintIs(b.out, {word(1), word(102)}));
#ifdef __HIP__
  hipGraphNode_t bad;
  hipGraphExecUpdateResult outcome;
  MUST(hipGraphExecUpdate(exec, work(8), &bad, &outcome));
#else
  cudaGraphExecUpdateResultInfo outcome;
  MUST(cudaGraphExecUpdate(exec, work(8), &outcome));
#endif
  MUST(GPU(GraphLaunch)(exec, stream));
  expect("update", taintIs(b.out, {word(9), word(102)}));
  gputaint_declassify(b.in, kBytes);
  MUST(GPU(GraphLaunch)(exec, stream));
  expect("replay", taintIs(b.out, {}));
  MUST(GPU(GraphExecDestroy)(exec));

  gputaint_mark(b.in + 1, 4, "key");
  GPU(GraphNode_t) copy, child;
  MUST(GPU(GraphCreate)(&graph, 0));
  MUST(GPU(GraphAddMemcpyNode1D)(&copy, graph, nullptr, 0, b.out, b.in, 8, GPU(MemcpyDefault)));
  MUST(GPU(GraphAddChildGraphNode)(&child, graph, &copy, 1, captured([&] {
    MUST(GPU(MemcpyAsync)(b.out + 20, b.out, 16, GPU(MemcpyDeviceToDevice), stream));
  })));
  exec = instance(graph);
  MUST(GPU(GraphExecMemcpyNodeSetParams1D)(exec, copy, b.out + 2, b.in, 8, GPU(MemcpyDefault)));
  MUST(GPU(GraphLaunch)(exec, stream));
  expect("changed_node_and_child", taintIs(b.out, {word(3), word(23)}));

  // CHECK: PASS changed_node_and_child
  // CHECK: leak-to-host: 4 secret bytes
  // CHECK: may hold: "key"
  // CHECK: pinned holds 3 10
  unsigned *pinned;
  MUST(allocatePinned(&pinned, 8));
  exec = instance(
      captured([&] { MUST(GPU(MemcpyAsync)(pinned, b.in, 8, GPU(MemcpyDefault), stream)); }));
  MUST(GPU(GraphLaunch)(exec, stream));
  MUST(GPU(StreamSynchronize)(stream));
  std::printf("pinned holds %u %u\n", pinned[0], pinned[1]);

  // CHECK: leak-to-host: 3 secret bytes
  // CHECK: may hold: "key"
  unsigned char pageable[7];
  exec = instance(
      captured([&] { MUST(GPU(MemcpyAsync)(pageable, b.in, 7, GPU(MemcpyDefault), stream)); }));
  MUST(GPU(GraphLaunch)(exec, stream));
  MUST(GPU(StreamSynchronize)(stream));
  return finish();
}

// Closed code is reported when it runs while there is a secret, not because it is imported.
//
// TARGETS: cuda
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{library} = %clang -x c -shared -fPIC %S/Inputs/closed_libraries.c
// DEFINE: %{link} = %emulate %t/program.o -L%t -Wl,-rpath,%t -lcudnn -o %t/program
// RUN: %{library} -o %t/libcudnn.so && %{library} -DPRIVATE_RUNTIME -o %t/libfetch.so
// RUN: %emulate -O1 -c %s -o %t/program.o
// RUN: %{link} && %t/program both
//
// The calls are also seen if the loader binds them all at the start.
// RUN: %{link} -Wl,-z,now,-z,relro && %t/program both called_with_a_secret only_imported
//
// A call through a pointer in a table cannot be seen, so that function is reported at exit.
// RUN: echo 'int cudnnGroupedProduct(void); int (*table[])(void) = {cudnnGroupedProduct};' | \
// RUN:   %clang -x c -c -fPIC - -o %t/table.o
// RUN: %{link} %t/table.o && %exits 0 %t/program both --body only_imported | \
// RUN:   FileCheck %s --check-prefix=TABLE --implicit-check-not=untracked:
// TABLE: untracked: {{.*}}cudnnGroupedProduct
//
// A library with its own libcudart is reported by its file name.
// RUN: %{link} -Wl,--no-as-needed -lfetch
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 66 %t/program both --body only_imported | \
// RUN:   FileCheck %s --check-prefix=PRIVATE --implicit-check-not=untracked:
// PRIVATE: untracked: {{.*}}libfetch.so
#include "scenarios.h"

extern "C" {
int cudnnCreate(), cudnnAddTensor(), cudnnScaleTensor(), cudnnGroupedProduct();
long cudnnOpTensor(long, long, long, long, long, long, long, double);
int ncclAllReduce(void *, void *, size_t, int, int, void *, void *);
}

__global__ void unused() {}

SCENARIO(only_imported, Expect()) { newKey(); }

SCENARIO(called_before_any_secret, Expect()) {
  MUST(cudnnAddTensor());
  newKey();
}

SCENARIO(called_with_a_secret, Expect()
                                   .with("GPUTAINT_OPTIONS=strict=1")
                                   .exits(66)
                                   .saysOnce("gputaint: untracked: .*cudnnAddTensor")
                                   .saysOnce("gputaint: untracked: .*cudnnOpTensor")) {
  // This first call makes the loader bind the function.
  MUST(cudnnAddTensor());
  newKey();
  MUST(cudnnCreate());
  MUST(cudnnAddTensor());
  REQUIRE(cudnnOpTensor(1, 2, 3, 4, 5, 6, 7, 0.5) == 144);
}

SCENARIO(group_in_its_name, Expect().says("gputaint: untracked: .*cudnnGroupedProduct")) {
  newKey();
  MUST(cudnnGroupedProduct());
}

SCENARIO(inner_call_of_a_summarised_function, Expect()) {
  unsigned *key = newKey(), *out = filled(0);
  MUST(ncclAllReduce(key, out, 1, 7, 0, nullptr, nullptr));
  REQUIRE(taintIs(out, {word(0)}, 4));
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

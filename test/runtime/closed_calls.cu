// Closed code is reported when it runs while there is a secret, not because it is imported.
//
// TARGETS: cuda
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{library} = %clang -x c -shared -fPIC %S/Inputs/closed_libraries.c
// DEFINE: %{link} = %emulate %t/program.o -L%t -Wl,-rpath,%t -lcublas -o %t/program
// RUN: %{library} -o %t/libcublas.so && %{library} -DPRIVATE_RUNTIME -o %t/libfetch.so
// RUN: %emulate -O1 -c %s -o %t/program.o
// RUN: %{link} && %t/program both
//
// The calls are also seen if the loader binds them all at the start.
// RUN: %{link} -Wl,-z,now,-z,relro && %t/program both called_with_a_secret only_imported
//
// A call through a pointer in a table cannot be seen, so that function is reported at exit.
// RUN: echo 'int cublasGemmGroupedBatchedEx(void); int (*table[])(void) = {cublasGemmGroupedBatchedEx};' | \
// RUN:   %clang -x c -c -fPIC - -o %t/table.o
// RUN: %{link} %t/table.o && %exits 0 %t/program both --body only_imported | \
// RUN:   FileCheck %s --check-prefix=TABLE --implicit-check-not=untracked:
// TABLE: untracked: {{.*}}cublasGemmGroupedBatchedEx
//
// A library with its own libcudart is reported by its file name.
// RUN: %{link} -Wl,--no-as-needed -lfetch
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 66 %t/program both --body only_imported | \
// RUN:   FileCheck %s --check-prefix=PRIVATE --implicit-check-not=untracked:
// PRIVATE: untracked: {{.*}}libfetch.so
#include "scenarios.h"

extern "C" {
int cublasCreate_v2(), cublasSaxpy_v2(), cublasSgemv_v2(), cublasGemmGroupedBatchedEx();
long cublasDrot_v2(long, long, long, long, long, long, long, double);
int cublasSgemm_v2(void *, int, int, int, int, int, const float *, void *, int, void *, int,
                   const float *, void *, int);
}

__global__ void unused() {}

SCENARIO(only_imported, Expect()) { newKey(); }

SCENARIO(called_before_any_secret, Expect()) {
  MUST(cublasSaxpy_v2());
  newKey();
}

SCENARIO(called_with_a_secret, Expect()
                                   .with("GPUTAINT_OPTIONS=strict=1")
                                   .exits(66)
                                   .saysOnce("gputaint: untracked: .*cublasSaxpy_v2")
                                   .saysOnce("gputaint: untracked: .*cublasDrot_v2")) {
  // This first call makes the loader bind the function.
  MUST(cublasSaxpy_v2());
  newKey();
  MUST(cublasCreate_v2());
  MUST(cublasSaxpy_v2());
  REQUIRE(cublasDrot_v2(1, 2, 3, 4, 5, 6, 7, 0.5) == 144);
}

SCENARIO(grouped_product, Expect().says("gputaint: untracked: .*cublasGemmGroupedBatchedEx")) {
  newKey();
  MUST(cublasGemmGroupedBatchedEx());
}

SCENARIO(inner_call_of_a_summarised_function, Expect()) {
  const float one = 1, zero = 0;
  unsigned *key = newKey(), *out = filled(0);
  MUST(cublasSgemm_v2(nullptr, 0, 0, 1, 1, 1, &one, key, 1, key, 1, &zero, out, 1));
  REQUIRE(taintIs(out, {word(0)}, 4));
}

int main(int argc, char **argv) { return runScenarios(argc, argv); }

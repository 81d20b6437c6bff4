/* Stands in for cuBLAS, or with PRIVATE_RUNTIME for a library that nvcc has linked with a static
   libcudart. Such a library holds device code, but registers it with its own copy of the runtime. */
#ifdef PRIVATE_RUNTIME
__attribute__((used, section(".nv_fatbin"))) static const char deviceCode[16] = "device code";
int fetchPrivately(void) { return 0; }
#else
int cublasCreate_v2(void) { return 0; }
int cublasSaxpy_v2(void) { return 0; }
int cublasSgemv_v2(void) { return 0; }
int cublasGemmGroupedBatchedEx(void) { return 0; }
int cublasGetStream_v2(void) { return 0; }
int cublasGetPointerMode_v2(void) { return 0; }

/* The real library also calls its own exported functions. */
int cublasSgemm_v2(void) { return cublasSgemv_v2(); }

/* Arguments and results pass through the runtime's hook, in registers and on the stack. */
long cublasDrot_v2(long a, long b, long c, long d, long e, long f, long g, double h) {
  return a + (2 * b) + (3 * c) + (4 * d) + (5 * e) + (6 * f) + (7 * g) + (long)(8 * h);
}
#endif

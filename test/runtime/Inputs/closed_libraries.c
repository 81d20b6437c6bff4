/* Stands in for cuDNN and NCCL, or with PRIVATE_RUNTIME for a library that nvcc has linked with a static
   libcudart. Such a library holds device code, but registers it with its own copy of the runtime. */
#ifdef PRIVATE_RUNTIME
__attribute__((used, section(".nv_fatbin"))) static const char deviceCode[16] = "device code";
int fetchPrivately(void) { return 0; }
#else
int cudnnCreate(void) { return 0; }
int cudnnAddTensor(void) { return 0; }
int cudnnScaleTensor(void) { return 0; }
int cudnnGroupedProduct(void) { return 0; }
int ncclCommCount(void *communicator, int *out) { return (void)communicator, *out = 1, 0; }
int ncclCommUserRank(void *communicator, int *out) { return (void)communicator, *out = 0, 0; }

/* A real library also calls its own exported functions. */
int ncclAllReduce(void) { return cudnnScaleTensor(); }

/* Arguments and results pass through the runtime's hook, in registers and on the stack. */
long cudnnOpTensor(long a, long b, long c, long d, long e, long f, long g, double h) {
  return a + (2 * b) + (3 * c) + (4 * d) + (5 * e) + (6 * f) + (7 * g) + (long)(8 * h);
}
#endif

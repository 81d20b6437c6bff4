/* Stands in for cuBLAS, cuBLASLt and NCCL. It computes nothing: only taint is tested. */
#include <stddef.h>
#include <string.h>

#define SUCCEEDS(name)                                                                             \
  int name(void) { return 0; }
SUCCEEDS(cublasSgemm_v2)
SUCCEEDS(cublasGemmStridedBatchedEx)
SUCCEEDS(cublasLtMatmul)
SUCCEEDS(cublasSaxpy_v2)
SUCCEEDS(cublasSscal_v2)
SUCCEEDS(cublasGetStream_v2)
SUCCEEDS(cublasGetPointerMode_v2)
SUCCEEDS(ncclAllGather)
SUCCEEDS(ncclAllReduce)

/* A communicator is its number of ranks and its own, and a descriptor its attributes. */
int ncclCommCount(const int *communicator, int *out) { return *out = communicator[0], 0; }
int ncclCommUserRank(const int *communicator, int *out) { return *out = communicator[1], 0; }
int cublasLtMatrixLayoutGetAttribute(const long *of, int which, void *out, size_t size) {
  return memcpy(out, of + which, size), 0;
}
int cublasLtMatmulDescGetAttribute(const long *of, int which, void *out, size_t size) {
  return memcpy(out, of + which, size), 0;
}

/* Stands in for cuDNN and NCCL. It computes nothing: only taint is tested. */

#define SUCCEEDS(name)                                                                             \
  int name(void) { return 0; }
SUCCEEDS(cudnnAddTensor)
SUCCEEDS(cudnnScaleTensor)
SUCCEEDS(ncclAllGather)
SUCCEEDS(ncclAllReduce)

/* A communicator is its number of ranks and its own. */
int ncclCommCount(const int *communicator, int *out) { return *out = communicator[0], 0; }
int ncclCommUserRank(const int *communicator, int *out) { return *out = communicator[1], 0; }

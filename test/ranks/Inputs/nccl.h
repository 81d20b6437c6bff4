// Declares the part of NCCL's interface that the stand-in has.
#pragma once

#include <stddef.h>

#ifdef __HIP_PLATFORM_AMD__
using NcclStream = struct ihipStream_t *;
#else
using NcclStream = struct CUstream_st *;
#endif

extern "C" {
using ncclComm_t = struct ncclComm *;
struct ncclUniqueId {
  char internal[128];
};
struct ncclConfig_t {
  int blocking;
};
#define NCCL_CONFIG_INITIALIZER {1}
// NOLINTBEGIN(performance-enum-size): these are as large as in NCCL.
enum ncclResult_t { ncclSuccess, ncclInvalidArgument = 4, ncclInvalidUsage, ncclInProgress = 7 };
enum ncclDataType_t { ncclUint32 = 3 };
enum ncclRedOp_t { ncclSum };
// NOLINTEND(performance-enum-size)

ncclResult_t ncclGetUniqueId(ncclUniqueId *);
ncclResult_t ncclCommInitRank(ncclComm_t *, int ranks, ncclUniqueId, int rank);
ncclResult_t ncclCommInitRankConfig(ncclComm_t *, int ranks, ncclUniqueId, int rank,
                                    ncclConfig_t *);
ncclResult_t ncclCommInitAll(ncclComm_t *, int ranks, const int *devices);
ncclResult_t ncclCommSplit(ncclComm_t, int colour, int key, ncclComm_t *, ncclConfig_t *);
ncclResult_t ncclCommDestroy(ncclComm_t);
ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t *);
ncclResult_t ncclCommCount(ncclComm_t, int *);
ncclResult_t ncclCommUserRank(ncclComm_t, int *);
ncclResult_t ncclCommCuDevice(ncclComm_t, int *);
ncclResult_t ncclGroupStart();
ncclResult_t ncclGroupEnd();

#define BUFFERS const void *from, void *to, size_t count, ncclDataType_t
ncclResult_t ncclAllReduce(BUFFERS, ncclRedOp_t, ncclComm_t, NcclStream);
ncclResult_t ncclReduceScatter(BUFFERS, ncclRedOp_t, ncclComm_t, NcclStream);
ncclResult_t ncclReduce(BUFFERS, ncclRedOp_t, int root, ncclComm_t, NcclStream);
ncclResult_t ncclBroadcast(BUFFERS, int root, ncclComm_t, NcclStream);
ncclResult_t ncclAllGather(BUFFERS, ncclComm_t, NcclStream);
ncclResult_t ncclAllGatherConfig(BUFFERS, ncclComm_t, NcclStream, const struct ncclCollConfig_t *);
ncclResult_t ncclAlltoAll(BUFFERS, ncclComm_t, NcclStream);
ncclResult_t ncclGather(BUFFERS, int root, ncclComm_t, NcclStream);
ncclResult_t ncclScatter(BUFFERS, int root, ncclComm_t, NcclStream);
#undef BUFFERS
ncclResult_t ncclBcast(void *, size_t, ncclDataType_t, int root, ncclComm_t, NcclStream);
ncclResult_t ncclSend(const void *, size_t, ncclDataType_t, int peer, ncclComm_t, NcclStream);
ncclResult_t ncclRecv(void *, size_t, ncclDataType_t, int peer, ncclComm_t, NcclStream);
// Only RCCL has this one.
ncclResult_t ncclAllToAllv(const void *from, const size_t *fromCounts, const size_t *fromAt,
                           void *to, const size_t *toCounts, const size_t *toAt, ncclDataType_t,
                           ncclComm_t, NcclStream);
}

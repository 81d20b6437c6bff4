//===- Untracked.cpp - The calls that taint does not follow ---------------===//
//
// These calls reach MPI unchanged, device addresses included.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "runtime/mpi/Buffer.h"

namespace gputaint::mpi {

namespace {

/// Makes the real call. The copies that a GPU-aware MPI makes for it are not
/// the program's, and so are not leaks.
int callQuietly(const auto &C, auto... Args) {
  if (!__gputaint_rank_in_library)
    return C(Args...);
  bool WasInside = __gputaint_rank_in_library(true);
  int Error = C(Args...);
  __gputaint_rank_in_library(WasInside);
  return Error;
}

void report(const char *Function, abi::RankConcern When) {
  reportUntracked(concat("taint does not follow ", Function), When);
}

/// For a call that can only move the secrets that this rank has now.
int untracked(const auto &C, auto... Args) {
  report(C.Name, abi::RankConcern::IfSecretNow);
  return callQuietly(C, Args...);
}

/// For a call after which this rank's memory can be read with no further call,
/// or after which its messages and their notes may be out of step.
int untrackedFromNowOn(const auto &C, auto... Args) {
  report(C.Name, abi::RankConcern::IfSecretEver);
  return callQuietly(C, Args...);
}

} // namespace

} // namespace gputaint::mpi

// One-sided communication.
MPI_COUNTED_CALL(MPI_Win_allocate, untrackedFromNowOn)
MPI_COUNTED_CALL(MPI_Win_allocate_shared, untrackedFromNowOn)
MPI_COUNTED_CALL(MPI_Win_create, untrackedFromNowOn)
MPI_CALL(MPI_Win_attach, untrackedFromNowOn)
MPI_CALL(MPI_Win_create_dynamic, untrackedFromNowOn)
MPI_COUNTED_CALL(MPI_Accumulate, untracked)
MPI_COUNTED_CALL(MPI_Get, untracked)
MPI_COUNTED_CALL(MPI_Get_accumulate, untracked)
MPI_COUNTED_CALL(MPI_Put, untracked)
MPI_COUNTED_CALL(MPI_Raccumulate, untracked)
MPI_COUNTED_CALL(MPI_Rget, untracked)
MPI_COUNTED_CALL(MPI_Rget_accumulate, untracked)
MPI_COUNTED_CALL(MPI_Rput, untracked)
MPI_CALL(MPI_Compare_and_swap, untracked)
MPI_CALL(MPI_Fetch_and_op, untracked)

// MPI may move the data of one-sided calls as late as in these.
MPI_CALL(MPI_Win_complete, callQuietly)
MPI_CALL(MPI_Win_fence, callQuietly)
MPI_CALL(MPI_Win_flush, callQuietly)
MPI_CALL(MPI_Win_flush_all, callQuietly)
MPI_CALL(MPI_Win_flush_local, callQuietly)
MPI_CALL(MPI_Win_flush_local_all, callQuietly)
MPI_CALL(MPI_Win_free, callQuietly)
MPI_CALL(MPI_Win_post, callQuietly)
MPI_CALL(MPI_Win_test, callQuietly)
MPI_CALL(MPI_Win_unlock, callQuietly)
MPI_CALL(MPI_Win_unlock_all, callQuietly)
MPI_CALL(MPI_Win_wait, callQuietly)

// Files.
#define FILE_ACCESS(Verb)                                                      \
  MPI_COUNTED_CALL(MPI_File_##Verb, untracked)                                 \
  MPI_COUNTED_CALL(MPI_File_##Verb##_all, untracked)                           \
  MPI_COUNTED_CALL(MPI_File_##Verb##_at, untracked)                            \
  MPI_COUNTED_CALL(MPI_File_##Verb##_at_all, untracked)                        \
  MPI_COUNTED_CALL(MPI_File_##Verb##_shared, untracked)
#define SPLIT_FILE_ACCESS(Name)                                                \
  MPI_COUNTED_CALL(MPI_File_##Name##_begin, untracked)                         \
  MPI_CALL(MPI_File_##Name##_end, untracked)
FILE_ACCESS(read)
FILE_ACCESS(iread)
FILE_ACCESS(write)
FILE_ACCESS(iwrite)
MPI_COUNTED_CALL(MPI_File_read_ordered, untracked)
MPI_COUNTED_CALL(MPI_File_write_ordered, untracked)
SPLIT_FILE_ACCESS(read_all)
SPLIT_FILE_ACCESS(read_at_all)
SPLIT_FILE_ACCESS(read_ordered)
SPLIT_FILE_ACCESS(write_all)
SPLIT_FILE_ACCESS(write_at_all)
SPLIT_FILE_ACCESS(write_ordered)

// The portable format of packed data, which reorders and resizes values.
MPI_COUNTED_CALL(MPI_Pack_external, untracked)
MPI_COUNTED_CALL(MPI_Unpack_external, untracked)

// Other jobs. Each transfer on the communicators that these make is reported
// too.
MPI_CALL(MPI_Comm_accept, untracked)
MPI_CALL(MPI_Comm_connect, untracked)
MPI_CALL(MPI_Comm_join, untracked)
MPI_CALL(MPI_Comm_spawn, untracked)
MPI_CALL(MPI_Comm_spawn_multiple, untracked)

#if MPI_VERSION >= 4
MPI_CALL(MPI_Precv_init, untrackedFromNowOn)
MPI_CALL(MPI_Psend_init, untrackedFromNowOn)
MPI_CALL(MPI_Pready, untracked)
MPI_CALL(MPI_Pready_list, untracked)
MPI_CALL(MPI_Pready_range, untracked)
MPI_CALL(MPI_Comm_create_from_group, untracked)
MPI_CALL(MPI_Intercomm_create_from_groups, untracked)
#endif

// Collective scenarios.
#pragma once

#include "mpi_scenario.h"

#if MPI_VERSION >= 4
#define PERSISTENT(name) MPI_##name##_init
#elif defined(OPEN_MPI)
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name##_init
#endif

// Runs a collective in its blocking and its nonblocking form.
#define BOTH(blocking, nonblocking, ...)                                                           \
  do {                                                                                             \
    scenario(where + " " #blocking "(" #__VA_ARGS__ ")",                                           \
             [&] { MPI_##blocking(__VA_ARGS__, comm); });                                          \
    scenario(where + " " #nonblocking "(" #__VA_ARGS__ ")", [&] {                                  \
      MPI_Request request;                                                                         \
      MPI_##nonblocking(__VA_ARGS__, comm, &request);                                              \
      MPI_Wait(&request, MPI_STATUS_IGNORE);                                                       \
    });                                                                                            \
  } while (0)

const int kCounts[] = {5, 0, 11, 8}, kOffsets[] = {40, 3, 20, 1}, kEqual[] = {9, 9, 9, 9};
const int kByteOffsets[] = {150, 100, 3, 50}, kShares[] = {70, 30, 0, 90};
const MPI_Datatype kTypes[] = {MPI_SHORT, MPI_SHORT, MPI_SHORT, MPI_SHORT};

// These work within a group, and between two. `root` is what this rank has to pass.
inline void collectivesOn(const std::string &where, MPI_Comm comm, int root) {
  int own;
  MPI_Comm_rank(comm, &own);
  const int mine[] = {kCounts[own], kCounts[own], kCounts[own], kCounts[own]};
  BOTH(Bcast, Ibcast, out + 3, 50, MPI_INT, root);
  BOTH(Gather, Igather, in, 10, MPI_INT, out, 10, MPI_INT, root);
  BOTH(Gatherv, Igatherv, in, kCounts[own], MPI_INT, out, kCounts, kOffsets, MPI_INT, root);
  BOTH(Scatter, Iscatter, in, 10, MPI_INT, out, 10, MPI_INT, root);
  BOTH(Scatterv, Iscatterv, in, kCounts, kOffsets, MPI_INT, out, kCounts[own], MPI_INT, root);
  BOTH(Allgather, Iallgather, in, 10, MPI_INT, out, 10, MPI_INT);
  BOTH(Allgatherv, Iallgatherv, in, kCounts[own], MPI_INT, out, kCounts, kOffsets, MPI_INT);
  BOTH(Alltoall, Ialltoall, in, 10, MPI_INT, out, 10, MPI_INT);
  BOTH(Alltoallv, Ialltoallv, in, mine, kOffsets, MPI_INT, out, kCounts, kOffsets, MPI_INT);
  BOTH(Alltoallw, Ialltoallw, in, mine, kByteOffsets, kTypes, out, kCounts, kByteOffsets, kTypes);
  BOTH(Reduce, Ireduce, in, out, 200, MPI_BYTE, MPI_BOR, root);
  BOTH(Allreduce, Iallreduce, in, out, 200, MPI_BYTE, MPI_BOR);
  BOTH(Reduce_scatter, Ireduce_scatter, in, out, kShares, MPI_BYTE, MPI_BOR);
  BOTH(Reduce_scatter_block, Ireduce_scatter_block, in, out, 60, MPI_BYTE, MPI_BOR);
}

inline void collectivesInPlace() {
  const std::string where = "in place";
  MPI_Comm comm = MPI_COMM_WORLD;
  constexpr int kRoot = 2;
  void *inAtRoot = rank == kRoot ? MPI_IN_PLACE : in,
       *outAtRoot = rank == kRoot ? MPI_IN_PLACE : out;
  BOTH(Gather, Igather, inAtRoot, 10, MPI_INT, out, 10, MPI_INT, kRoot);
  BOTH(Scatterv, Iscatterv, in, kCounts, kOffsets, MPI_INT, outAtRoot, kCounts[rank], MPI_INT,
       kRoot);
  BOTH(Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, kCounts, kOffsets,
       MPI_INT);
  BOTH(Alltoall, Ialltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, out, 10, MPI_INT);
  BOTH(Reduce, Ireduce, inAtRoot, out, 200, MPI_BYTE, MPI_BOR, kRoot);
  BOTH(Allreduce, Iallreduce, MPI_IN_PLACE, out, 200, MPI_BYTE, MPI_BOR);
  BOTH(Scan, Iscan, MPI_IN_PLACE, out, 200, MPI_BYTE, MPI_BOR);
  BOTH(Exscan, Iexscan, MPI_IN_PLACE, out, 200, MPI_BYTE, MPI_BOR);
  BOTH(Reduce_scatter_block, Ireduce_scatter_block, MPI_IN_PLACE, out, 60, MPI_BYTE, MPI_BOR);
}

inline void neighboursOn(const std::string &where, MPI_Comm comm) {
  const MPI_Aint offsets[] = {100, 7};
  BOTH(Neighbor_allgather, Ineighbor_allgather, in, 10, MPI_INT, out, 10, MPI_INT);
  BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, in, 9, MPI_INT, out, kEqual, kOffsets, MPI_INT);
  BOTH(Neighbor_alltoall, Ineighbor_alltoall, in, 10, MPI_INT, out, 10, MPI_INT);
  BOTH(Neighbor_alltoallv, Ineighbor_alltoallv, in, kEqual, kOffsets, MPI_INT, out, kEqual,
       kOffsets, MPI_INT);
  BOTH(Neighbor_alltoallw, Ineighbor_alltoallw, in, kEqual, offsets, kTypes, out, kEqual, offsets,
       kTypes);
  MPI_Comm_free(&comm);
}

inline void collectives() {
  const std::string where = "world";
  MPI_Comm comm = MPI_COMM_WORLD, half, other;
  collectivesOn(where, comm, 3);
  collectivesInPlace();
  BOTH(Scan, Iscan, in, out, 200, MPI_BYTE, MPI_BOR);
  BOTH(Exscan, Iexscan, in, out, 200, MPI_BYTE, MPI_BOR);
  scenario(
      "whole elements", [&] { MPI_Allreduce(in, out, 20, MPI_UINT64_T, MPI_BOR, comm); }, 160, 8);
  scenario("local", [] { MPI_Reduce_local(in, out, 20, MPI_UINT32_T, MPI_BOR); }, 80, 4);
  scenario("overlapping", [&] {
    MPI_Request requests[4];
    MPI_Ibcast(out, 50, MPI_BYTE, 0, comm, &requests[3]);
    MPI_Ibcast(out + 50, 50, MPI_BYTE, 0, comm, &requests[2]);
    MPI_Iallreduce(in, out + 100, 50, MPI_BYTE, MPI_BOR, MPI_COMM_SELF, &requests[1]);
    MPI_Iallreduce(in + 50, out + 150, 50, MPI_BYTE, MPI_BOR, MPI_COMM_SELF, &requests[0]);
    MPI_Bcast(out + 200, 50, MPI_BYTE, 0, comm);
    for (MPI_Request &each : requests)
      MPI_Wait(&each, MPI_STATUS_IGNORE);
  });
#ifdef PERSISTENT
  scenario("persistent collective", [&] {
    MPI_Request request;
    PERSISTENT(Allgather)(in, 10, MPI_INT, out, 10, MPI_INT, comm, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; ++round) {
      input->fill(round + 10 * rank);
      MPI_Start(&request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
  });
#endif

  MPI_Comm_split(comm, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, comm, 1 - rank % 2, 0, &other);
  collectivesOn("two groups", other, rank % 2 ? 0 : rank == 0 ? MPI_ROOT : MPI_PROC_NULL);
  MPI_Comm_free(&other);
  MPI_Comm_free(&half);

  const int line = kRanks, isPeriodic = 0, sources[] = {previous, rank ^ 2},
            targets[] = {rank ^ 2, next};
  MPI_Cart_create(comm, 1, &line, &isPeriodic, 0, &other);
  neighboursOn("line", other);
  MPI_Dist_graph_create_adjacent(comm, 2, sources, MPI_UNWEIGHTED, 2, targets, MPI_UNWEIGHTED,
                                 MPI_INFO_NULL, 0, &other);
  neighboursOn("directed graph", other);
  const int ends[] = {2, 4, 6, 8}, edges[] = {1, 3, 2, 0, 1, 3, 0, 2};
  MPI_Graph_create(comm, kRanks, ends, edges, 0, &other);
  neighboursOn("graph", other);
}

// What is reported when a secret goes where it may not, or where taint does not follow. This build
// has no labels.
//
// REQUIRES: mpi
// TARGETS: cuda gfx942
// RUN: %mpicxx %s -o %t

// RUN: %exits 0 %mpirun -n 2 %t clean | FileCheck %s --check-prefix=QUIET --implicit-check-not=gputaint
// QUIET: done
// RUN: %exits 0 %mpirun -n 2 %t bare | FileCheck %s --check-prefix=BARE
// BARE: untracked: a secret is handed to MPI_Send, {{.*}} -lgputaint_mpi
// BARE: mpi_findings.cu
// BARE: untracked: a secret is handed to MPI_Allreduce
// BARE: untracked: a secret may be handed to MPI_Alltoall

// RUN: %exits 0 %mpirun -n 2 %with_library %t unfollowed %t.file \
// RUN:   | FileCheck %s --check-prefix=UNFOLLOWED --implicit-check-not='handed to'
// UNFOLLOWED-DAG: untracked: taint does not follow MPI_Win_create
// UNFOLLOWED-DAG: untracked: taint does not follow MPI_Put
// UNFOLLOWED-DAG: untracked: taint does not follow MPI_File_write_at
// UNFOLLOWED-DAG: untracked: taint does not follow MPI_Send on a communicator that
// UNFOLLOWED-DAG: untracked: the taint of what MPI_Recv gets from rank 0 is not known
// UNFOLLOWED-DAG: untracked: rank 1 has sent secrets, and not all its messages were received

// RUN: env GPUTAINT_OPTIONS=on_leak=block %exits 66 %mpirun -n 2 %with_library %t guards \
// RUN:   | FileCheck %s --check-prefix=GUARDS
// GUARDS-DAG: leak-to-host: 4 secret bytes
// GUARDS-DAG: leak-to-sink: 4 secret bytes
// GUARDS-DAG: the host has 1 2 0 4, and the device 1 2 0 4
// GUARDS-DAG: rank 1's two faces have 4 and 4 secret bytes

// The second rank has the library and the runtime, but was not built to track.
// RUN: %mpicc %S/Inputs/mpi_plain.c -o %t.plain
// RUN: %exits 2 %mpirun -n 1 %with_library %t alone : -n 1 env \
// RUN:   LD_PRELOAD=%build/lib/libgputaint_mpi.so:%build/lib/libgputaint_%vendor.so %t.plain wait \
// RUN:   | FileCheck %s --check-prefix=ALONE
// ALONE: error: on rank 1: a secret has arrived by MPI_Recv, {{.*}} this rank is not built

#include "../portable.h"

#include <gputaint.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void unused() {}

static int rank, values[4] = {1, 2, 3, 4}, received[4];

static void markThird(int *where) {
  if (rank == 0)
    gputaint_mark(where + 2, sizeof(int), "key");
}

static void transfer(int *from, int *to, int count, MPI_Comm comm = MPI_COMM_WORLD) {
  if (rank == 0)
    MPI_Send(from, count, MPI_INT, 1, 0, comm);
  else
    MPI_Recv(to, count, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
}

static void withoutLibrary(bool sendsSecret) {
  markThird(values);
  transfer(values, received, sendsSecret ? 3 : 2);
  MPI_Allreduce(MPI_IN_PLACE, values, sendsSecret ? 3 : 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (sendsSecret)
    MPI_Alltoall(values, 2, MPI_INT, received, 2, MPI_INT, MPI_COMM_WORLD);
}

static void unfollowed(const char *path) {
  // The window is there before the secret is.
  MPI_Win window;
  MPI_Win_create(received, sizeof received, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  markThird(values);
  MPI_Win_fence(0, window);
  MPI_Put(values, 4, MPI_INT, 1 - rank, 0, 4, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);

  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, rank * sizeof values, values, 4, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  MPI_Info hints;
  MPI_Comm unordered;
  MPI_Info_create(&hints);
  MPI_Info_set(hints, "mpi_assert_allow_overtaking", "true");
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &unordered);
  transfer(values, received, 4, unordered);

  // A send that bypasses the library has no note, and its receiver must not hang.
  if (rank == 0)
    PMPI_Send(values, 4, MPI_INT, 1, 0, MPI_COMM_WORLD);
  else
    MPI_Recv(received, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

  // A receive that bypasses the library leaves its note behind.
  if (rank == 0) {
    PMPI_Recv(received, 4, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    gputaint_mark(values, sizeof values, "reply");
    MPI_Send(values, 4, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
}

static void guards() {
  int *device, copy[4];
  (void)GPU(Malloc)(&device, 3 * sizeof values);
  (void)GPU(Memcpy)(device, values, sizeof values, GPU(MemcpyDefault));
  markThird(device);
  int *forbidden = device + 4, *faces = device + 8;
  gputaint_forbid(forbidden, sizeof values);
  transfer(device, received, 4);
  transfer(device, forbidden, 4);

  // In a ring of two, a rank's neighbours are the same rank, so both faces get the taint.
  MPI_Comm ring;
  const int size = 2, isPeriodic = 1;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &isPeriodic, 0, &ring);
  MPI_Neighbor_alltoall(device, 2, MPI_INT, faces, 2, MPI_INT, ring);
  if (rank == 0)
    return;
  size_t tainted[2];
  for (int i : {0, 1})
    gputaint_count(faces + 2 * i, 2 * sizeof(int), &tainted[i]);
  std::printf("rank 1's two faces have %zu and %zu secret bytes\n", tainted[0], tainted[1]);
  gputaint_allow(copy, sizeof copy);
  (void)GPU(Memcpy)(copy, forbidden, sizeof copy, GPU(MemcpyDefault));
  std::printf("the host has %d %d %d %d, and the device %d %d %d %d\n", received[0], received[1],
              received[2], received[3], copy[0], copy[1], copy[2], copy[3]);
}

// Plays the partner of mpi_plain.c.
static void alone() {
  markThird(values);
  transfer(values + 2, received, 1);
  MPI_Allreduce(MPI_IN_PLACE, received, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  std::string what = argv[1];
  if (what == "unfollowed")
    setenv("GPUTAINT_MPI_WAIT", "3", 1);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (what == "unfollowed")
    unfollowed(argv[2]);
  else if (what == "alone")
    alone();
  else if (what == "guards")
    guards();
  else
    withoutLibrary(what == "bare");
  std::puts("done");
  MPI_Finalize();
}

// Taint and labels follow every kind of message and collective between four ranks, in host and in
// device memory, with no finding. The values are those of a run without the library.
//
// REQUIRES: mpi
// TARGETS: cuda
// RUN: %mpicxx --gputaint-labels=on %s -o %t
// RUN: %run %mpirun -n 4 %t unmarked > %t.plain
// RUN: grep -c VALUE %t.plain | FileCheck %s
// CHECK: {{^[1-9][0-9][0-9]$}}
// RUN: env GPUTAINT_OPTIONS=strict=1 %exits 0 %mpirun -n 4 %with_library %t host device > %t.tracked
// RUN: cat %t.plain %t.plain | diff - %t.tracked

#include "Inputs/mpi_collectives.h"
#include "Inputs/mpi_messages.h"

// The program needs a kernel to count as tracked.
__global__ void unused() {}

int main(int argc, char **argv) {
  int threading;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  next = (rank + 1) % kRanks;
  previous = (rank + kRanks - 1) % kRanks;
  isTracked = argv[1] != std::string("unmarked");

  // Neighbouring ranks give the secrets their labels in opposite orders.
  static unsigned char samples[2];
  for (int which : {rank % 2, 1 - rank % 2})
    if (isTracked)
      REQUIRE(gputaint_mark(&samples[which], 1, kSecrets[which]) == 0);
  gputaint_query(samples, 2, taintOfSecret);

  for (int i = 1; i < argc; ++i) {
    isOnDevice = argv[i] == std::string("device");
    Memory first, second;
    input = &first, output = &second;
    in = first.data, out = second.data;
    messages();
    datatypes();
    collectives();
  }
  MPI_Finalize();
  return failures != 0;
}

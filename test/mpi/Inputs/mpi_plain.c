// A rank that knows nothing of gputaint, and waits for a message that never comes if it is told to.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int value = 0;
  MPI_Init(&argc, &argv);
  if (argc > 1) {
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    puts("received a stray message");
    fflush(stdout);
  }
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  puts("finished");
  MPI_Finalize();
  return 0;
}

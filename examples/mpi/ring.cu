// Rank 0 has a key. It goes round a ring of ranks, and each uses it to add a
// tag to a message. The last rank then saves its whole state as a checkpoint,
// and that still holds the key. With -DFIXED it saves only the tag.
//
//   OMPI_CXX=gputaint-clang++ mpicxx --emulate -O2 ring.cu -lgputaint_mpi -o
//   ring GPUTAINT_OPTIONS=report=ring.json mpirun -n 4 ./ring gputaint report
//   ring.rank*.json

#include <gputaint.h>
#include <mpi.h>

#include <cstdio>

namespace {

constexpr int KeyWords = 4;

struct State {
  unsigned Tag;
  unsigned Key[KeyWords];
};

/// A toy. What matters is that its result may be published.
GPUTAINT_DECLASSIFY __device__ unsigned tagOf(const State &Own, int Rank) {
  return ((Own.Key[Rank % KeyWords] ^ Own.Tag) * 2654435761U) >> 16;
}

__global__ void addTag(State *Own, int Rank) { Own->Tag = tagOf(*Own, Rank); }

} // namespace

int main(int Argc, char **Argv) {
  int Rank = 0, Ranks = 0;
  MPI_Init(&Argc, &Argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &Rank);
  MPI_Comm_size(MPI_COMM_WORLD, &Ranks);

  State *Own = nullptr;
  cudaMalloc(&Own, sizeof *Own);
  if (Rank == 0) {
    const State First{42, {0x2b7e1516, 0x28aed2a6, 0xabf71588, 0x09cf4f3c}};
    cudaMemcpy(Own, &First, sizeof First, cudaMemcpyHostToDevice);
    gputaint_mark(Own->Key, sizeof First.Key, "key");
  } else {
    MPI_Recv(Own, sizeof *Own, MPI_BYTE, Rank - 1, 0, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
  }

  addTag<<<1, 1>>>(Own, Rank);
  cudaDeviceSynchronize();

  if (Rank + 1 < Ranks) {
    MPI_Send(Own, sizeof *Own, MPI_BYTE, Rank + 1, 0, MPI_COMM_WORLD);
  } else {
    State Checkpoint{};
#ifdef FIXED
    cudaMemcpy(&Checkpoint.Tag, &Own->Tag, sizeof Checkpoint.Tag,
               cudaMemcpyDeviceToHost);
#else
    cudaMemcpy(&Checkpoint, Own, sizeof Checkpoint, cudaMemcpyDeviceToHost);
#endif
    std::printf("rank %d has saved tag %04x\n", Rank, Checkpoint.Tag);
  }
  cudaFree(Own);
  MPI_Finalize();
}

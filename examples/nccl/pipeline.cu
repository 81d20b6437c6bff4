// A pipeline of ranks. Rank 0 encrypts a message, each rank passes the result
// to the next, and the last one prints it. With the argument `leak`, rank 0
// sends its whole work area, in which the key follows the ciphertext.
//
//   pipeline RANK RANKS [leak]
//
// The ranks find one another through the file nccl.id, which must not exist
// yet.

#include <gputaint.h>
#include <nccl.h>

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace {

constexpr int Words = 8;

struct WorkArea {
  unsigned Text[Words], Key[Words];
};

__global__ void encrypt(WorkArea *Work) {
  unsigned I = threadIdx.x;
  Work->Text[I] = gputaint::declassify(I ^ Work->Key[I]);
}

__global__ void forward(const unsigned *In, unsigned *Out) {
  Out[threadIdx.x] = In[threadIdx.x];
}

void check(int Error) {
  if (Error != 0) {
    std::fprintf(stderr, "a call failed with error %d\n", Error);
    std::exit(1);
  }
}

ncclUniqueId sharedId(int Rank) {
  ncclUniqueId Id;
  if (Rank == 0) {
    check(ncclGetUniqueId(&Id));
    FILE *File = std::fopen("nccl.id.new", "wb");
    check(!File || std::fwrite(&Id, sizeof Id, 1, File) != 1 ||
          std::fclose(File) || std::rename("nccl.id.new", "nccl.id"));
    return Id;
  }
  while (access("nccl.id", R_OK) != 0)
    usleep(1000);
  FILE *File = std::fopen("nccl.id", "rb");
  check(!File || std::fread(&Id, sizeof Id, 1, File) != 1 || std::fclose(File));
  return Id;
}

} // namespace

int main(int Argc, char **Argv) {
  if (Argc < 3) {
    std::fprintf(stderr, "usage: pipeline RANK RANKS [leak]\n");
    return 2;
  }
  int Rank = int(std::strtol(Argv[1], nullptr, 10)),
      Ranks = int(std::strtol(Argv[2], nullptr, 10)), Devices = 0;
  size_t Count = Argc > 3 ? 2 * Words : Words;
  check(cudaGetDeviceCount(&Devices));
  check(cudaSetDevice(Rank % Devices));
  ncclComm_t Comm;
  check(ncclCommInitRank(&Comm, Ranks, sharedId(Rank), Rank));

  WorkArea Host{}, *In, *Out;
  check(cudaMalloc(&In, sizeof *In));
  check(cudaMalloc(&Out, sizeof *Out));
  if (Rank == 0) {
    check(cudaMemset(Out->Key, 0x5a, sizeof Host.Key));
    gputaint_mark(Out->Key, sizeof Host.Key, "key");
    encrypt<<<1, Words>>>(Out);
  } else {
    check(ncclRecv(In, Count, ncclUint32, Rank - 1, Comm, nullptr));
    forward<<<1, Count>>>(In->Text, Out->Text);
  }
  if (Rank + 1 < Ranks) {
    check(ncclSend(Out, Count, ncclUint32, Rank + 1, Comm, nullptr));
  } else {
    check(cudaMemcpy(&Host, Out, Count * sizeof(unsigned),
                     cudaMemcpyDeviceToHost));
    std::printf("the ciphertext starts with %08x\n", Host.Text[0]);
  }
  check(cudaDeviceSynchronize());
  check(ncclCommDestroy(Comm));
  check(cudaFree(In));
  check(cudaFree(Out));
}

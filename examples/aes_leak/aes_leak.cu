// Encrypts a message with AES-128 in counter mode. With -DDEBUG_DUMP, the
// kernel also logs what its author took for a harmless intermediate state.
// With the argument `scan`, a later kernel searches memory for the key.

#include "key_scan.h"

#include <gputaint.h>

#include <cstring>

namespace {

constexpr int Blocks = 64, Rounds = 10;

__device__ uint8_t twice(uint8_t X) { return X << 1 ^ (X >> 7) * 0x1b; }

/// Computes entry X of the S-box: X to the power 254, and then the affine map.
__device__ uint8_t substitute(uint8_t X) {
  uint8_t Power = 1;
  for (int Step = 0; Step < 254; ++Step) {
    uint8_t Factor = Power;
    Power = 0;
    for (int Bit = 0; Bit < 8; ++Bit, Factor = twice(Factor))
      Power ^= (X >> Bit & 1) * Factor;
  }
  unsigned Spread = Power ^ Power << 1 ^ Power << 2 ^ Power << 3 ^ Power << 4;
  return Spread ^ Spread >> 8 ^ 0x63;
}

__global__ void encrypt(const uint8_t *Key, uint8_t *Message,
                        [[maybe_unused]] uint8_t *Debug) {
  __shared__ uint8_t Box[256], SharedKey[KeyBytes];
  for (unsigned I = threadIdx.x; I < 256; I += blockDim.x)
    Box[I] = substitute(I);
  if (threadIdx.x < KeyBytes)
    SharedKey[threadIdx.x] = Key[threadIdx.x]; // global to shared
  __syncthreads();

  uint8_t Schedule[(Rounds + 1) * KeyBytes], Constant = 1;
  for (int I = 0; I < KeyBytes; ++I)
    Schedule[I] = SharedKey[I]; // shared to local
#pragma nounroll
  for (int I = KeyBytes; I < int(sizeof Schedule); ++I) {
    int Place = I % KeyBytes;
    uint8_t Before = Place < 4
                         ? Box[Schedule[I - Place - 4 + ((Place + 1) % 4)]]
                         : Schedule[I - 4];
    Schedule[I] = Schedule[I - KeyBytes] ^ Before ^ (Place == 0 ? Constant : 0);
    Constant = Place == 0 ? twice(Constant) : Constant;
  }

  uint8_t State[16] = {uint8_t(threadIdx.x)}, Shifted[16];
  for (int I = 0; I < 16; ++I)
    State[I] ^= Schedule[I];
#ifdef DEBUG_DUMP
  if (threadIdx.x == 0)
    memcpy(Debug + 32, State,
           sizeof State); // local to global: zero XOR the key
#endif
#pragma nounroll
  for (int Round = 1; Round <= Rounds; ++Round) {
    for (int I = 0; I < 16; ++I)
      Shifted[I] = Box[State[(I + (I % 4 * 4)) % 16]];
    for (int I = 0; I < 16; ++I) {
      auto Below = [&](int Rows) {
        return Shifted[(I / 4 * 4) + ((I + Rows) % 4)];
      };
      uint8_t Mixed =
          twice(Below(0) ^ Below(1)) ^ Below(1) ^ Below(2) ^ Below(3);
      State[I] = (Round < Rounds ? Mixed : Shifted[I]) ^
                 Schedule[(Round * KeyBytes) + I];
    }
  }
  for (int I = 0; I < 16; ++I)
    Message[(threadIdx.x * 16) + I] ^= State[I];
}

} // namespace

int main(int Count, char **Values) {
  static uint8_t Key[KeyBytes], Message[Blocks * 16], Log[64];
  for (int I = 0; I < KeyBytes; ++I)
    Key[I] = keyByte(I);
  gputaint_mark(Key, sizeof Key, "AES key");

  uint8_t *DeviceKey = nullptr, *DeviceMessage = nullptr, *Debug = nullptr;
  must(cudaMalloc(&DeviceKey, sizeof Key));
  must(cudaMalloc(&DeviceMessage, sizeof Message));
  must(cudaMalloc(&Debug, sizeof Log));
  must(cudaMemcpy(DeviceKey, Key, sizeof Key, cudaMemcpyHostToDevice));
  must(cudaMemcpy(DeviceMessage, Message, sizeof Message,
                  cudaMemcpyHostToDevice));
  must(cudaMemset(Debug, 0, sizeof Log));
  encrypt<<<1, Blocks>>>(DeviceKey, DeviceMessage, Debug);
  must(cudaGetLastError());

  // The ciphertext depends on the key, and is meant to be published.
  gputaint_declassify(DeviceMessage, sizeof Message);
  must(cudaMemcpy(Message, DeviceMessage, sizeof Message,
                  cudaMemcpyDeviceToHost));
  must(cudaMemcpy(Log, Debug, sizeof Log, cudaMemcpyDeviceToHost));
  std::printf("ciphertext starts with %02x%02x%02x%02x\n", Message[0],
              Message[1], Message[2], Message[3]);

  must(cudaFree(DeviceKey));
  if (Count > 1 && std::strcmp(Values[1], "scan") == 0)
    scanForKey();
  must(cudaFree(DeviceMessage));
  must(cudaFree(Debug));
}

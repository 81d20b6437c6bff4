// Table-based AES-128 in CBC mode over many connections, one thread and one key
// for each, as a TLS terminator runs it. Round keys are in local memory and the
// tables in shared memory, so all mixing happens through secret addresses.

#include "workload.h"

#include <array>
#include <cstring>

namespace {

constexpr int Rounds = 10, BlockWords = 4, TableSize = 256;
using Block = std::array<uint8_t, 16>;

__host__ __device__ uint8_t twice(uint8_t X) {
  return X << 1 ^ (X >> 7) * 0x1b;
}

__device__ uint32_t rotate(uint32_t Word, int Bytes) {
  return __builtin_rotateleft32(Word, 8 * Bytes);
}

/// Each word is one column of the AES state, in little-endian order. For the
/// S-box's value s, an entry of the table has the bytes 2s, s, s and 3s.
__global__ void encrypt(const uint32_t *Tables, const uint32_t *Keys,
                        const uint32_t *Plain, uint32_t *Cipher,
                        unsigned Connections, int Blocks) {
  __shared__ uint32_t Table[TableSize];
  for (unsigned I = threadIdx.x; I < TableSize; I += blockDim.x)
    Table[I] = Tables[I];
  __syncthreads();
  unsigned Own = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (Own >= Connections)
    return;
  auto Look = [&](uint32_t Word, int Byte) {
    return Table[Word >> (8 * Byte) & 0xff];
  };
  auto Box = [&](uint32_t Word, int Byte) {
    return Look(Word, Byte) >> 8 & 0xff;
  };

  uint32_t Schedule[(Rounds + 1) * BlockWords];
  for (int I = 0; I < BlockWords; ++I)
    Schedule[I] = Keys[(Own * BlockWords) + I];
  uint8_t Constant = 1;
#pragma nounroll
  for (int I = BlockWords; I < (Rounds + 1) * BlockWords; ++I) {
    uint32_t Word = Schedule[I - 1];
    if (I % BlockWords == 0) {
      Word = (Box(Word, 1) ^ Constant) | Box(Word, 2) << 8 |
             Box(Word, 3) << 16 | Box(Word, 0) << 24;
      Constant = twice(Constant);
    }
    Schedule[I] = Schedule[I - BlockWords] ^ Word;
  }

  uint32_t State[BlockWords] = {};
  for (int At = int(Own) * Blocks * BlockWords, Left = Blocks; Left != 0;
       --Left, At += BlockWords) {
    for (int C = 0; C < BlockWords; ++C)
      State[C] ^= Plain[At + C] ^ Schedule[C];
#pragma nounroll
    for (int Round = 1; Round <= Rounds; ++Round) {
      uint32_t Next[BlockWords];
      for (int C = 0; C < BlockWords; ++C) {
        Next[C] = Schedule[(Round * BlockWords) + C];
        for (int Row = 0; Row < 4; ++Row) {
          uint32_t From = State[(C + Row) % BlockWords];
          Next[C] ^=
              rotate(Round < Rounds ? Look(From, Row) : Box(From, Row), Row);
        }
      }
      for (int C = 0; C < BlockWords; ++C)
        State[C] = Next[C];
    }
    for (int C = 0; C < BlockWords; ++C)
      Cipher[At + C] = State[C];
  }
}

/// Computes the S-box. Each entry is an inverse in the AES field, found through
/// powers of 3, to which the affine map is applied.
std::array<uint8_t, TableSize> makeSBox() {
  std::array<uint8_t, TableSize> Powers{1}, Box{0x63};
  for (int I = 1; I < TableSize; ++I)
    Powers[I] = Powers[I - 1] ^ twice(Powers[I - 1]);
  for (int I = 0; I < TableSize - 1; ++I) {
    unsigned X = Powers[TableSize - 1 - I];
    X ^= X << 1 ^ X << 2 ^ X << 3 ^ X << 4;
    Box[Powers[I]] = X ^ X >> 8 ^ 0x63;
  }
  return Box;
}

/// Encrypts one block on the CPU, byte by byte, as FIPS 197 describes it.
Block referenceEncrypt(Block State, Block Key) {
  static const std::array<uint8_t, TableSize> Box = makeSBox();
  uint8_t Constant = 1;
  for (int Round = 0; Round <= Rounds; ++Round, Constant = twice(Constant)) {
    Block Shifted = State;
    for (int I = 0; I < 16 && Round > 0; ++I)
      Shifted[I] = Box[State[(I + (I % 4 * 4)) % 16]];
    for (int I = 0; I < 16; ++I) {
      auto Below = [&](int Rows) {
        return Shifted[(I / 4 * 4) + ((I + Rows) % 4)];
      };
      uint8_t Mixed =
          twice(Below(0) ^ Below(1)) ^ Below(1) ^ Below(2) ^ Below(3);
      State[I] = (Round > 0 && Round < Rounds ? Mixed : Shifted[I]) ^ Key[I];
    }
    for (int I = 0; I < 16; ++I)
      Key[I] ^= I < 4 ? Box[Key[12 + ((I + 1) % 4)]] ^ (I == 0 ? Constant : 0)
                      : Key[I - 4];
  }
  return State;
}

/// Checks the reference against the example in appendix C.1 of FIPS 197.
bool referenceIsAes() {
  Block Key, Plain;
  for (int I = 0; I < 16; ++I)
    Key[I] = I, Plain[I] = I * 0x11;
  return referenceEncrypt(Plain, Key) ==
         Block{0x69, 0xc4, 0xe0, 0xd8, 0x6a, 0x7b, 0x04, 0x30,
               0xd8, 0xcd, 0xb7, 0x80, 0x70, 0xb4, 0xc5, 0x5a};
}

/// XORs four words into \p Bytes, and returns whether any is secret.
bool absorb(Block &Bytes, const Shadowed<uint32_t> *Words) {
  bool Secret = false;
  for (int I = 0; I < 16; ++I) {
    Bytes[I] ^= Words[I / 4].Value >> (I % 4 * 8);
    Secret |= Words[I / 4].Secret;
  }
  return Secret;
}

Data<uint32_t> reference(const Data<uint32_t> &Keys,
                         const Data<uint32_t> &Plain, int Blocks) {
  Data<uint32_t> Cipher;
  for (size_t First = 0; First < Keys.size(); First += BlockWords) {
    Block Key{}, Chain{};
    bool Secret = absorb(Key, &Keys[First]);
    for (int I = 0; I < Blocks; ++I) {
      Secret |= absorb(Chain, &Plain[Cipher.size()]);
      Chain = referenceEncrypt(Chain, Key);
      uint32_t Words[BlockWords];
      std::memcpy(Words, Chain.data(), sizeof Words);
      for (uint32_t Word : Words)
        Cipher.emplace_back(Word, Secret);
    }
  }
  return Cipher;
}

} // namespace

int main(int Count, char **Values) {
  int Connections = 200, Blocks = 4;
  parseSizes(Count, Values,
             {{"connections", &Connections}, {"blocks", &Blocks}});
  Data<uint32_t> Plain = randomData<uint32_t>(
      elementCount({Connections, Blocks, BlockWords}), 0, UINT32_MAX);
  Data<uint32_t> Keys = randomData<uint32_t>(
      elementCount({Connections, BlockWords}), 0, UINT32_MAX);
  Keys[Keys.size() / 2].Secret = true;
  Data<uint32_t> Tables;
  for (uint32_t S : makeSBox())
    Tables.emplace_back(twice(S) | S << 8 | S << 16 | (twice(S) ^ S) << 24);

  Buffer<uint32_t> Table(Tables), Key(Keys), In(Plain), Out(Plain.size());
  launchOrMeasure([&] {
    encrypt<<<blocksFor(Connections, 128), 128>>>(
        Table.get(), Key.get(), In.get(), Out.get(), Connections, Blocks);
  });
  return Out.check("aes", reference(Keys, Plain, Blocks)) && referenceIsAes()
             ? 0
             : 1;
}

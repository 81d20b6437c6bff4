// Harness for transfers between four ranks. The two low bits of each byte's value say which of two
// secrets it holds. So whatever moves bytes, or combines them with OR, must leave every byte with
// the taint that its value names. Rank 0 prints a hash of all ranks' bytes after each scenario, to
// compare with that of a run without the library.
#pragma once

#include "../../portable.h"

#include <gputaint.h>
#include <mpi.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int kRanks = 4, kSize = 256;
const char *const kSecrets[] = {"first", "second"};

inline int rank, next, previous, failures;
// Whether secrets are marked and checked, and where the buffers are.
inline bool isTracked, isOnDevice;
// What gputaint_query gives for each secret. With labels that differs between the ranks.
inline unsigned char taintOfSecret[2];

inline void require(bool holds, const char *file, int line) {
  if (!holds)
    std::printf("FAIL on rank %d at %s:%d\n", rank, file, line);
  failures += !holds;
}
#define REQUIRE(condition) require(condition, __FILE__, __LINE__)

class Memory {
public:
  explicit Memory(size_t size = kSize) : host(size), data(host.data()) {
    gputaint_allow(data, size);
    if (isOnDevice)
      REQUIRE(GPU(Malloc)(&data, size) == GPU(Success));
  }
  Memory(const Memory &) = delete;
  ~Memory() {
    if (data != host.data())
      REQUIRE(GPU(Free)(data) == GPU(Success));
  }

  // Gives the bytes values that depend on `seed`, in short runs of the same secrets.
  void fill(uint32_t seed) {
    gputaint_declassify(host.data(), host.size());
    auto random = [&] { return (seed = seed * 1664525 + 1013904223) >> 24; };
    for (size_t at = 0; at < host.size();) {
      size_t length = std::min<size_t>(1 + random() % 7, host.size() - at);
      unsigned secrets = random() % 2 ? 0 : random() % 4;
      for (int which : {0, 1})
        if (isTracked && (secrets >> which & 1))
          REQUIRE(gputaint_mark(&host[at], length, kSecrets[which]) == 0);
      for (; length != 0; --length)
        host[at++] = (random() & ~3u) | secrets;
    }
    if (data != host.data())
      REQUIRE(GPU(Memcpy)(data, host.data(), host.size(), GPU(MemcpyDefault)) == GPU(Success));
  }

  // Checks the taint, and returns a hash of the values. The first `widened` bytes must have the
  // secrets of their whole element of `element` bytes.
  uint32_t check(const char *name, size_t widened = 0, size_t element = 1) {
    std::vector<unsigned char> taint(host.size());
    REQUIRE(!isTracked || gputaint_query(data, host.size(), taint.data()) == 0);
    if (data != host.data())
      REQUIRE(GPU(Memcpy)(host.data(), data, host.size(), GPU(MemcpyDefault)) == GPU(Success));
    uint32_t hash = 0;
    for (unsigned char value : host)
      hash = (hash ^ value) * 16777619u;
    for (size_t at = 0; isTracked && at < host.size(); ++at) {
      unsigned secrets = host[at];
      for (size_t i = 0; at < widened && i < element; ++i)
        secrets |= host[at / element * element + i];
      unsigned wanted = (secrets & 1 ? taintOfSecret[0] : 0) | (secrets & 2 ? taintOfSecret[1] : 0);
      if (taint[at] != wanted) {
        std::printf("FAIL %s on rank %d, in %s memory: byte %zu has taint %u, not %u\n", name, rank,
                    isOnDevice ? "device" : "host", at, taint[at], wanted);
        ++failures;
        break;
      }
    }
    return hash;
  }

  std::vector<unsigned char> host;
  unsigned char *data;
};

// Each scenario gets these two buffers with new contents.
inline Memory *input, *output;
inline unsigned char *in, *out;

inline void printHash(const std::string &name, uint32_t own) {
  uint32_t all = 0;
  own *= 2 * rank + 1;
  PMPI_Reduce(&own, &all, 1, MPI_UINT32_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("VALUE %s %08x\n", name.c_str(), all);
}

template <typename Body>
void scenario(const std::string &name, Body body, size_t widened = 0, size_t element = 1) {
  uint32_t seed = rank;
  for (char letter : name)
    seed = seed * 31 + letter;
  input->fill(seed * 2654435761u);
  output->fill(~seed * 2654435761u);
  body();
  printHash(name, input->check(name.c_str()) + 3 * output->check(name.c_str(), widened, element));
}

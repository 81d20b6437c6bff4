//===- Counts.h - What a launch executed ------------------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_COUNTS_H
#define GPUTAINT_EMULATOR_EXEC_COUNTS_H

#include <cstdint>
#include <map>
#include <set>
#include <tuple>

namespace gputaint::emu {

/// Not thread-safe: with counts, there is one processor.
class Counts {
public:
  /// Accesses by the lanes of a warp are one request if they are each lane's
  /// Nth at the same \p Site.
  void access(uint32_t Thread, uint32_t Warp, uint32_t Site, uint64_t Address,
              uint64_t Size) {
    constexpr uint64_t SectorBytes = 32;
    uint32_t Visit = Visits[{Thread, Site}]++;
    for (uint64_t Sector = Address / SectorBytes;
         Sector * SectorBytes < Address + Size; ++Sector) {
      Sectors += Requested.emplace(Warp, Site, Visit, Sector).second;
      Touched.insert(Sector);
    }
  }

  void startBlock() {
    Visits.clear();
    Requested.clear();
  }

  /// Instructions and atomics are summed over threads. Sectors and atomics are
  /// those of global memory.
  uint64_t Instructions = 0, Sectors = 0, Atomics = 0;
  std::set<uint64_t> Touched;

private:
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> Visits;
  std::set<std::tuple<uint32_t, uint32_t, uint32_t, uint64_t>> Requested;
};

} // namespace gputaint::emu

#endif

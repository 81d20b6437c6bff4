//===- Directory.h - The radix tree from addresses to regions ---*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_DIRECTORY_H
#define GPUTAINT_RUNTIME_HOST_DIRECTORY_H

#include "runtime/host/Driver.h"

#include <map>
#include <memory>

namespace gputaint {

/// Keeps the tree's shape on the host and its entries on the device. An update
/// never rewrites an entry that another range relies on, so kernels may run
/// meanwhile. Its cost does not depend on how many ranges there are.
class Directory {
public:
  /// \p Root is zeroed device memory for the first level.
  Directory(Driver &Device, uint64_t Root) : Device(Device) {
    Top.Address = Root;
  }

  /// Points the range at \p Region, or with 0 removes a range that was added
  /// or tried. Ranges do not overlap.
  bool assign(uint64_t Begin, uint64_t Size, uint64_t Region);

private:
  struct Table {
    uint64_t Address = 0;
    /// Which entries hold a region.
    std::vector<bool> Taken;
    std::map<uint64_t, std::unique_ptr<Table>> Children;
  };

  bool assign(Table &T, uint32_t Level, uint64_t Begin, uint64_t End,
              uint64_t Region);
  bool descend(Table &T, uint32_t Level, uint64_t Begin, uint64_t End,
               uint64_t Region);
  bool writeEntries(const Table &T, uint64_t First, uint64_t Count,
                    uint64_t Value);
  uint64_t newTable(uint32_t Level);

  Driver &Device;
  Table Top;
  /// Zeroed tables, for each level.
  std::vector<uint64_t> Spare[abi::DirectoryLevels];
};

} // namespace gputaint

#endif

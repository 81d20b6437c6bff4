//===- KernelSummary.h - What a launch may read and write -------*- C++ -*-===//
//
// Reads the pass's summaries (common/abi/Summaries.h), and applies them to the
// arguments and dimensions of a launch.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_KERNELSUMMARY_H
#define GPUTAINT_RUNTIME_HOST_KERNELSUMMARY_H

#include "runtime/host/Intervals.h"
#include "runtime/host/Sources.h"
#include "runtime/host/TaintBitmap.h"

#include <array>
#include <memory>

namespace gputaint {

/// A launch as the program describes it. Whatever is 0 or null is not known.
struct KernelLaunch {
  const void *Stub = nullptr;
  std::array<uint32_t, 3> Grid{}, Block{};
  /// The address of each argument, or else all of them in one buffer.
  void *const *Arguments = nullptr;
  std::span<const char> Packed{};
};

struct KernelSummary {
  /// Copies the launch's arguments into one buffer. It is empty if they are not
  /// known.
  std::vector<char> pack(const KernelLaunch &Launch) const;

  /// The kernel's symbol, and the names of its variables.
  std::string Text;
  std::vector<abi::ArgumentPlace> Arguments;
  std::vector<abi::Term> Terms;
  std::vector<abi::Access> Accesses;
  std::vector<uint32_t> Secrets, Functions;
  uint32_t Flags = 0;
  /// The address that the offsets of sites count from.
  uint64_t Sites = 0;

  /// \name Read from the device when the kernel is first launched
  /// A route may be printed when the module has gone.
  /// @{
  bool IsResolved = false;
  std::string Name;
  std::set<std::string> FunctionNames;
  std::vector<NodeId> DeclaredSecrets;
  /// For each access, the place of its store, and the address of its variable
  /// on the map or 0.
  std::vector<StackDepot::Id> Places;
  std::vector<uint64_t> VariableAddresses;
  /// @}
};

/// Returns the kernels up to the first that is malformed.
std::vector<KernelSummary> parseSummaries(std::string_view Bytes);

/// The bytes that one launch may touch.
struct Footprint {
  struct AccessRange {
    /// The pointer, unless the access may be anywhere.
    std::optional<uint64_t> Base;
    /// It may be far larger than the allocation that Base points into.
    ByteRange Range;
    /// For a store, its index in the kernel's accesses, and the origin that it
    /// leaves where it turns taint on.
    uint32_t Index, Origin;
  };

  std::shared_ptr<const KernelSummary> Kernel;
  std::vector<AccessRange> Reads, Writes;
  /// The stores that carry no secret unless the arguments do.
  std::vector<AccessRange> CleanWrites{};
};

/// Works out the footprints of one kernel. Programs mostly repeat a launch, so
/// it remembers the last.
class FootprintCache {
public:
  explicit FootprintCache(std::shared_ptr<KernelSummary> Kernel)
      : Kernel(std::move(Kernel)) {}

  /// The kernel must be resolved.
  const std::shared_ptr<const Footprint> &of(const KernelLaunch &Launch);

  const std::shared_ptr<KernelSummary> Kernel;

private:
  /// The value of each term, and the base of each access, in the last launch.
  std::vector<Interval> Values;
  std::vector<std::optional<uint64_t>> Bases;
  std::shared_ptr<const Footprint> Last;
};

} // namespace gputaint

#endif

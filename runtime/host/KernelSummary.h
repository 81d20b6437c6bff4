//===- KernelSummary.h - What a launch may read and write -------*- C++ -*-===//
//
// The pass writes a summary of each kernel (common/abi/Summaries.h), which
// lists its loads and stores with formulas for their addresses. Putting the
// arguments and dimensions of one launch into those formulas gives the launch's
// footprint: the bytes that it may read and write.
//
//    KernelSummary + KernelLaunch --> Footprint --> ProvenanceMap
//
// Footprints mainly serve to name secrets and their routes. Whether a byte is
// tainted is decided on the device, unless a secret comes straight from the
// host (HostArguments.h).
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

/// A launch as the program describes it. A field that is 0 or null is unknown.
struct KernelLaunch {
  /// The key by which the vendor knows the kernel: its host stub, or a function
  /// handle of the driver API.
  const void *Stub = nullptr;
  std::array<uint32_t, 3> Grid{}, Block{};
  /// Either Arguments has the address of each argument, or Packed has all their
  /// values in one buffer.
  void *const *Arguments = nullptr;
  std::span<const char> Packed{};
};

/// The pass's summary of one kernel, parsed.
struct KernelSummary {
  /// Copies the launch's arguments into one buffer. The result is empty if they
  /// are not known.
  std::vector<char> pack(const KernelLaunch &Launch) const;

  /// The kernel's symbol and then the names of its variables, each ended by a
  /// null character.
  std::string Text;
  std::vector<abi::ArgumentPlace> Arguments;
  std::vector<abi::Term> Terms;
  std::vector<abi::Access> Accesses;
  /// The sites of the secrets that the kernel declares, and of the functions
  /// that it runs, as offsets from Sites.
  std::vector<uint32_t> Secrets, Functions;
  uint32_t Flags = 0;
  /// The address that the offsets of sites count from.
  uint64_t Sites = 0;

  /// \name Read from the device when the kernel is first launched
  /// The host keeps copies, since a route may be printed after the module has
  /// been unloaded.
  /// @{
  bool IsResolved = false;
  std::string Name;
  std::set<std::string> FunctionNames;
  std::vector<NodeId> DeclaredSecrets;
  /// For each access, the source location of its store, and the address on the
  /// map of the variable that it uses, or 0.
  std::vector<StackDepot::Id> Places;
  std::vector<uint64_t> VariableAddresses;
  /// @}
};

/// Parses a module's summaries. It stops at the first that is malformed.
std::vector<KernelSummary> parseSummaries(std::string_view Bytes);

/// The bytes that one launch may touch.
struct Footprint {
  /// The bytes that one load or store of the kernel may touch.
  struct AccessRange {
    /// The pointer through which the access goes, or std::nullopt if it may be
    /// anywhere.
    std::optional<uint64_t> Base;
    /// The bounds of the access. They may be far wider than the allocation that
    /// Base points into.
    ByteRange Range;
    /// For a store, its index in the kernel's accesses, and the origin that it
    /// leaves in a guard block when it taints a byte there. See
    /// abi::originOf().
    uint32_t Index, Origin;
  };

  std::shared_ptr<const KernelSummary> Kernel;
  std::vector<AccessRange> Reads, Writes;
  /// The stores that carry no secret unless the arguments do.
  std::vector<AccessRange> CleanWrites{};
};

/// Computes the footprints of one kernel's launches. Programs mostly repeat a
/// launch, so it keeps the last result.
class FootprintCache {
public:
  explicit FootprintCache(std::shared_ptr<KernelSummary> Kernel)
      : Kernel(std::move(Kernel)) {}

  /// Returns the footprint of \p Launch. Kernel->IsResolved must be set.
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

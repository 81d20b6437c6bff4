//===- ModuleLinks.h - Connects modules to the taint map --------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_MODULELINKS_H
#define GPUTAINT_RUNTIME_HOST_MODULELINKS_H

#include "common/abi/Module.h"
#include "runtime/host/PageTables.h"
#include "runtime/host/Stacks.h"

namespace gputaint {

/// The release before this one. Its modules cannot be tracked, but their links
/// start like ours, so their variables can still be found and erased.
constexpr uint32_t FormerVersion = 3, FormerLinkBytes = 88;

/// Returns the map that code of \p Version needs, or nothing if it was built by
/// another version of gputaint.
std::optional<abi::Layout> layoutOf(uint64_t Version);

/// What one file of device code says of itself.
struct LinkedUnit {
  /// Of a unit of another version, only Version is set.
  abi::ModuleFacts Facts{};
  std::vector<abi::Variable> Variables;
  /// The strings that Facts points to.
  std::string Kernels, Padded, Summaries;

  bool isCurrent() const { return layoutOf(Facts.Version).has_value(); }
};

struct DeviceSite {
  Stack Frames;
  std::string Note;
};

/// Reads the abi::ModuleLink at \p Link, and changes nothing.
std::optional<LinkedUnit> readUnit(ModuleMemory Memory, uint64_t Link);
DeviceSite readSite(ModuleMemory Memory, uint64_t Address);
std::string readString(ModuleMemory Memory, uint64_t Address);

/// Keeps the host's part of each abi::ModuleLink up to date.
class ModuleLinks {
public:
  /// What all links hold.
  struct Contents {
    uint64_t Runtime = 0, GuardPatterns = 0;
    uint32_t Stale = 0;
    bool Withholds = false, IsActive = false;
    TableList Tables{};

    bool operator==(const Contents &) const = default;
  };

  explicit ModuleLinks(VendorApi &Vendor) : Vendor(Vendor) {}

  void add(uint64_t Link, int Context) { Links[Link].Context = Context; }
  /// Gives a link its first doorbell, or another, and brings it up to date.
  bool setDoorbell(uint64_t Link, uint64_t Doorbell);
  void remove(uint64_t Link) { Links.erase(Link); }
  /// Writes \p New to every link, and to those that are added later.
  bool publish(const Contents &New);

private:
  struct Known {
    int Context = VendorApi::FirstMember;
    /// The device's address of the doorbell.
    uint64_t Doorbell = 0;
  };

  bool write(uint64_t Link, Known Its);

  VendorApi &Vendor;
  Contents Current;
  std::map<uint64_t, Known> Links;
};

} // namespace gputaint

#endif

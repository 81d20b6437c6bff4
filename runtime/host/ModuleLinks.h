//===- ModuleLinks.h - Connects modules to the taint map --------*- C++ -*-===//
//
// Every instrumented file of device code has a link: a device variable of the
// type abi::ModuleLink, or abi::ErasureLink if it only erases. The first half
// holds facts that the pass wrote, and the host fills in the second half:
//
//    +-------------------------------------+
//    | Facts: variables, events, summaries |  read by readUnit()
//    +-------------------------------------+
//    | the map's addresses, and IsActive   |  written by ModuleLinks
//    +-------------------------------------+
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_MODULELINKS_H
#define GPUTAINT_RUNTIME_HOST_MODULELINKS_H

#include "common/abi/Module.h"
#include "runtime/host/PageTables.h"
#include "runtime/host/Stacks.h"

namespace gputaint {

/// The ABI version and link size of the previous release. Its modules cannot be
/// tracked, but their links start like ours, so their variables can still be
/// found and erased. Remove this when binaries of that release need no longer
/// run with this runtime.
constexpr uint32_t FormerVersion = 3, FormerLinkBytes = 88;

/// Returns the layout of the map that code of \p Version needs, or std::nullopt
/// if it was built by another version of gputaint.
std::optional<abi::Layout> layoutOf(uint64_t Version);

/// The host's copy of what one file of device code says in its link.
struct LinkedUnit {
  /// If the file was built by another version of gputaint, only Version is set.
  abi::ModuleFacts Facts{};
  std::vector<abi::Variable> Variables;
  /// The strings that Facts points to.
  std::string Kernels, Padded, Summaries;

  bool isCurrent() const { return layoutOf(Facts.Version).has_value(); }
};

/// A place in device code, with the calls that it was inlined into. Note is why
/// the place is untracked, or the name of the secret that it declares.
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
  /// The fields that are the same in every link.
  struct Contents {
    uint64_t Runtime = 0, GuardPatterns = 0;
    uint32_t Stale = 0;
    bool Withholds = false, IsActive = false;
    TableList Tables{};

    bool operator==(const Contents &) const = default;
  };

  explicit ModuleLinks(VendorApi &Vendor) : Vendor(Vendor) {}

  void add(uint64_t Link, int Context) { Links[Link].Context = Context; }
  /// Sets the doorbell of a link, and writes all the host's fields to it.
  bool setDoorbell(uint64_t Link, uint64_t Doorbell);
  void remove(uint64_t Link) { Links.erase(Link); }
  /// Writes \p New to every link, and to those that are added later.
  bool publish(const Contents &New);

private:
  struct LinkState {
    int Context = VendorApi::FirstMember;
    /// The device address of the module's doorbell.
    uint64_t Doorbell = 0;
  };

  bool write(uint64_t Link, LinkState State);

  VendorApi &Vendor;
  Contents Current;
  std::map<uint64_t, LinkState> Links;
};

} // namespace gputaint

#endif

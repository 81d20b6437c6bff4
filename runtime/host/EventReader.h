//===- EventReader.h - Reads the findings that the device made --*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_EVENTREADER_H
#define GPUTAINT_RUNTIME_HOST_EVENTREADER_H

#include "runtime/host/ModuleLinks.h"

#include <map>
#include <memory>
#include <optional>

namespace gputaint {

/// An event that has happened since the last reading.
struct Occurrence {
  /// The key of its array, and its place there.
  uint64_t Key, Index;
  /// All that the device knows of it, with the running totals. With labels, its
  /// labels and addresses are those since the last reading. The labels are 0 if
  /// they are not known.
  abi::Event Totals;
  /// What has been added to the totals.
  uint64_t Count, Bytes;
  /// For an event of a module, its description and the address of its site.
  abi::EventSite Description;
  uint64_t Site;
  /// What the site says. It is empty for an event of a copy.
  std::shared_ptr<const DeviceSite> Place;
};

/// Watches arrays of abi::Event, each with a doorbell. It reads a whole array
/// only when its doorbell has rung, and otherwise only the events that have
/// happened before.
class EventReader {
public:
  EventReader(VendorApi &Vendor, abi::Layout Map) : Vendor(Vendor), Map(Map) {}

  /// Watches the events of \p Facts under the name \p Key, and returns the
  /// device address of their doorbell, or 0. For a key that is known, the
  /// totals that have been read still count.
  uint64_t watch(uint64_t Key, const abi::ModuleFacts &Facts, int Context);
  bool hasRung() const;
  void forget(uint64_t Key);
  /// Gives each array a new doorbell, as the device that had them is being
  /// reset. Returns their device addresses by key.
  std::optional<std::map<uint64_t, uint64_t>> replaceDoorbells();

  /// If a doorbell has rung and its array cannot be read, as after a trap, this
  /// returns the event that rang last and sets \p Lost, since there may be
  /// more. With \p IsFinal, no kernel is still filling an event in.
  std::vector<Occurrence> read(bool IsFinal, bool &Lost);

private:
  struct Doorbell {
    uint32_t *OnHost = nullptr;
    uint64_t OnDevice = 0;
  };
  struct Seen {
    uint64_t Count = 0, Bytes = 0;
    /// Whether a running kernel may have added labels that have been lost.
    bool HasLostLabels = false;
  };
  struct Array {
    abi::ModuleFacts Facts;
    int Context = VendorApi::FirstMember;
    Doorbell Bell;
    /// These are read early, as nothing can be read once a kernel has trapped.
    /// Of the sites, only those of `printf` are, which often precedes a trap.
    std::vector<abi::EventSite> Descriptions;
    std::map<uint64_t, std::shared_ptr<const DeviceSite>> Places;
    /// The events that have happened, by their index.
    std::map<uint64_t, Seen> Happened;
  };

  Doorbell takeDoorbell();
  Occurrence describe(uint64_t Key, Array &A, uint64_t Index);
  bool readArray(uint64_t Key, Array &A, bool HasRung, bool IsFinal,
                 std::vector<Occurrence> &Out);
  bool startAfresh(const Array &A, uint64_t Index, const abi::Event &Read);

  VendorApi &Vendor;
  const abi::Layout Map;
  std::map<uint64_t, Array> Arrays;
  std::vector<Doorbell> SpareDoorbells;
};

} // namespace gputaint

#endif

//===- EventReader.h - Reads the findings that the device made --*- C++ -*-===//
//
// A kernel cannot call the host, so it counts each finding in an abi::Event in
// device memory, and sets a doorbell: a word of mapped host memory. This file
// only fetches what is new. Events.h turns that into findings.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_EVENTREADER_H
#define GPUTAINT_RUNTIME_HOST_EVENTREADER_H

#include "runtime/host/ModuleLinks.h"

#include <map>
#include <memory>
#include <optional>

namespace gputaint {

/// What one event has counted since the host last read it.
struct Occurrence {
  /// The key under which the event's array is watched, and its index there.
  uint64_t Key, Index;
  /// The event as the device has it. Its count and bytes are running totals. In
  /// a process with labels, its labels and addresses cover only the time since
  /// the last reading, and the labels are 0 if they were lost.
  abi::Event Totals;
  /// How much the two totals have grown since the last reading.
  uint64_t Count, Bytes;
  /// For an event of a module, what the pass says about it, and the device
  /// address of its abi::Site.
  abi::EventSite Description;
  uint64_t Site;
  /// The source location of that site. It is empty for an event of the service
  /// kernel.
  std::shared_ptr<const DeviceSite> Place;
};

/// Watches arrays of abi::Event, each of which has a doorbell. An event rings
/// only the first time that it happens. So the reader fetches a whole array
/// when its doorbell has rung, and otherwise only the events that have happened
/// before.
class EventReader {
public:
  EventReader(VendorApi &Vendor, abi::Layout Map) : Vendor(Vendor), Map(Map) {}

  /// Starts to watch the events of \p Facts under \p Key. Returns the device
  /// address of their doorbell, or 0 on failure. If the key is watched already,
  /// what has been read before is not returned again.
  uint64_t watch(uint64_t Key, const abi::ModuleFacts &Facts, int Context);
  bool hasRung() const;
  void forget(uint64_t Key);
  /// Gives each array a new doorbell, because the device that owns the old ones
  /// is being reset. Returns their device addresses by key.
  std::optional<std::map<uint64_t, uint64_t>> replaceDoorbells();

  /// Returns the events that have happened since the last call. Pass \p IsFinal
  /// if the device is idle, so that no event can be half written.
  ///
  /// After a trap, device memory cannot be read. This then returns only the
  /// event that rang each doorbell last, and sets \p Lost, since there may be
  /// more.
  std::vector<Occurrence> read(bool IsFinal, bool &Lost);

private:
  struct Doorbell {
    uint32_t *OnHost = nullptr;
    uint64_t OnDevice = 0;
  };
  /// An event's totals at the last reading.
  struct EventTotals {
    uint64_t Count = 0, Bytes = 0;
    /// Whether a running kernel added to the event while the host was clearing
    /// its labels, so that some may be missing.
    bool HasLostLabels = false;
  };
  struct Array {
    abi::ModuleFacts Facts;
    int Context = VendorApi::FirstMember;
    Doorbell Bell;
    /// The descriptions are read when watching starts, because nothing can be
    /// read once a kernel has trapped. Places are read on demand, except for
    /// those of `printf`, which often comes just before a trap.
    std::vector<abi::EventSite> Descriptions;
    std::map<uint64_t, std::shared_ptr<const DeviceSite>> Places;
    /// The events that have happened, by their index.
    std::map<uint64_t, EventTotals> LastTotals;
  };

  Doorbell takeDoorbell();
  Occurrence describe(uint64_t Key, Array &A, uint64_t Index);
  bool readArray(uint64_t Key, Array &A, bool HasRung, bool IsFinal,
                 std::vector<Occurrence> &Out);
  bool clearLabelsAndRange(const Array &A, uint64_t Index,
                           const abi::Event &Read);

  VendorApi &Vendor;
  const abi::Layout Map;
  std::map<uint64_t, Array> Arrays;
  std::vector<Doorbell> SpareDoorbells;
};

} // namespace gputaint

#endif

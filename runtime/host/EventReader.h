//===- EventReader.h - Reads the findings that the device made --*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_EVENTREADER_H
#define GPUTAINT_RUNTIME_HOST_EVENTREADER_H

#include "common/abi/Module.h"
#include "runtime/host/Driver.h"

#include <map>
#include <optional>

namespace gputaint {

/// An event that has happened since the last reading.
struct Occurrence {
  /// The key of its array, and its place there.
  uint64_t Key, Index;
  /// All that the device knows of it, with the running totals.
  abi::Event Totals;
  /// What has been added to the totals.
  uint64_t Count, Bytes;
  /// For an event of a module, its description and the address of its site.
  abi::EventSite Description;
  uint64_t Site;
};

/// Watches arrays of abi::Event, each with a doorbell. It reads a whole array
/// only when its doorbell has rung, and otherwise only the events that have
/// happened before.
class EventReader {
public:
  explicit EventReader(Driver &Device) : Device(Device) {}

  /// Watches the events of \p Facts under the name \p Key, and returns the
  /// device address of their doorbell, or 0. For a key that is known, the
  /// totals that have been read still count.
  uint64_t watch(uint64_t Key, const abi::ModuleFacts &Facts);
  void forget(uint64_t Key);
  /// Gives each array a new doorbell, as the device that had them is being
  /// reset. Returns their device addresses by key.
  std::optional<std::map<uint64_t, uint64_t>> replaceDoorbells();

  /// Sets \p Lost if a doorbell has rung and its array could not be read. With
  /// \p IsFinal, no kernel is still filling an event in.
  std::vector<Occurrence> read(bool IsFinal, bool &Lost);

private:
  struct Doorbell {
    uint32_t *OnHost = nullptr;
    uint64_t OnDevice = 0;
  };
  struct Seen {
    uint64_t Count = 0, Bytes = 0;
    std::optional<abi::EventSite> Description;
  };
  struct Array {
    abi::ModuleFacts Facts;
    Doorbell Bell;
    /// The events that have happened, by their index.
    std::map<uint64_t, Seen> Happened;
  };

  Doorbell takeDoorbell();
  bool readArray(uint64_t Key, Array &A, bool HasRung, bool IsFinal,
                 std::vector<Occurrence> &Out);

  Driver &Device;
  std::map<uint64_t, Array> Arrays;
  std::vector<Doorbell> SpareDoorbells;
};

} // namespace gputaint

#endif

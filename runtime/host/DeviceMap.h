//===- DeviceMap.h - The taint map in device memory -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_DEVICEMAP_H
#define GPUTAINT_RUNTIME_HOST_DEVICEMAP_H

#include "runtime/host/Allocation.h"
#include "runtime/host/Bits.h"
#include "runtime/host/Directory.h"

namespace gputaint {

struct DeviceSite {
  Stack Frames;
  std::string Note;
};

struct LinkedUnit {
  std::vector<abi::Variable> Variables;
  std::string Kernels, Padded;
  bool HasSecrets, UsesHeap;
};

/// Not thread-safe. A function that returns false or nothing met a device error
/// or ran out of memory. Its memory lasts until the device is reset.
class DeviceMap {
public:
  /// With \p Withholds, kernels store zeros in place of bytes that would leak.
  static std::unique_ptr<DeviceMap> create(Driver &Device, bool Withholds);

  /// Gives \p A a clean shadow if it has none, and makes it known to kernels.
  bool attach(Allocation &A);
  /// Returns the device memory that is now to be released.
  std::vector<uint64_t> detach(Allocation &A);

  /// Connects the module whose abi::ModuleLink is at \p Link.
  std::optional<LinkedUnit> link(uint64_t Link, int Ordinal);
  void unlink(uint64_t Link) { IdleLinks.erase(Link); }
  bool announceSecrets();
  /// Lets kernels track their heap, under the name \p Node.
  bool addHeap(NodeId Node, bool Erases);
  /// The pages that kernels have taken.
  std::optional<std::vector<abi::Region>> heapPages();

  /// See Tracker::describeImage(). An object that finds no room is untracked.
  void describeImage(uint64_t Key, std::optional<abi::Image> Layout);

  /// Of the kernels that have finished. It does not read the bitmap.
  bool wasNeverTainted(const Allocation &A);
  std::optional<Bits> readTaint(const Location &At, uint64_t Size);
  /// The bytes that it is a finding to taint.
  std::optional<Bits> readGuard(const Location &At, uint64_t Size);

  /// A request that acts on the taint of the range, and ignores its guard.
  abi::Request request(abi::Request::OpTy Op, const Location &At,
                       uint64_t Width, uint64_t Rows = 1,
                       uint64_t Pitch = 0) const;
  /// Serves \p Work at once, apart from the program's streams.
  bool serveNow(const abi::Request &Work);
  /// Says whether tainting these bytes is a finding.
  bool setGuard(const Location &At, uint64_t Size, bool Guarded);

  /// Buffers through which host bitmaps reach the device.
  static constexpr uint64_t StagingBytes = 1 << 20;
  uint64_t takeStaging();
  void returnStaging(uint64_t Buffer) { Staging.push_back(Buffer); }

  /// Whether an event has appeared since events() was last called.
  bool hasNewEvents() const;
  /// All events so far, with their running totals. A stray access is one that
  /// is not Ready.
  std::vector<abi::Event> events();
  /// What has been logged since the last call. Sets \p Lost if some is missing.
  std::vector<abi::Flow> flows(bool &Lost);
  DeviceSite readSite(uint64_t Address);
  std::string readString(uint64_t Address);

private:
  DeviceMap(Driver &Device, uint64_t Root, uint32_t *Doorbell, bool Withholds)
      : Device(Device), Root(Root), Doorbell(Doorbell), Withholds(Withholds),
        Regions(Device, Root) {}

  std::optional<Bits> readBits(uint64_t Bitmap, uint64_t Address,
                               uint64_t Size);

  bool addBitmap(Allocation &A);
  bool addRecords(Allocation &A);
  bool setState(uint64_t Link, uint64_t State);
  bool writeGuard(const Allocation &A);

  Driver &Device;
  uint64_t Root;
  uint32_t *Doorbell;
  bool Withholds, Announced = false;
  /// Each has the state that it gets when there is a secret.
  std::map<uint64_t, uint64_t> IdleLinks;
  uint64_t FlowsRead = 0, Heap = 0, HeapPages = 0;
  Directory Regions;
  std::vector<uint64_t> Staging, SpareRecords;
  struct ImageSlot {
    uint64_t Key;
    bool IsLive;
  };
  std::vector<ImageSlot> Images;
};

} // namespace gputaint

#endif

//===- DeviceMap.h - The taint map in device memory -------------*- C++ -*-===//
//
// This class puts the parts of the map together: pages (PageTables.h), guards
// (Guards.h), the modules' links (ModuleLinks.h) and events (EventReader.h).
//
// Memory for the map is reserved as the program allocates, but nothing is
// written to it until something may read it. That is from the first secret, the
// first use of the device heap, or the first request to the service kernel.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_DEVICEMAP_H
#define GPUTAINT_RUNTIME_HOST_DEVICEMAP_H

#include "common/abi/Runtime.h"
#include "runtime/host/Allocation.h"
#include "runtime/host/EventReader.h"
#include "runtime/host/ModuleLinks.h"

namespace gputaint {

/// A hash table of abi::HeapPages in device memory.
struct HeapRecords {
  /// Returns a table that is empty, and large enough for the heaps of so many
  /// devices. It has no records if there is no room.
  static HeapRecords allocate(VendorApi &Vendor, int Ordinal, size_t Devices);

  uint64_t Address = 0, Count = 0;
};

/// Not thread-safe. A function that returns false or nothing met a device error
/// or ran out of memory. Its memory lasts until the device is reset.
class DeviceMap {
public:
  enum class Outcome : uint8_t { Done, NoMemory, NoPatterns, OutOfRange };

  /// With \p Withholds, kernels store zeros in place of bytes that would leak.
  static std::unique_ptr<DeviceMap> create(VendorApi &Vendor, abi::Layout Map,
                                           bool Withholds);

  abi::Layout layout() const { return Map; }

  /// Brings the device up to date, if anything may read the map. Call this
  /// before any kernel of the program's starts.
  bool update();
  /// Makes kernels track taint from now on.
  bool activate();
  /// See abi::ModuleLink::Stale.
  bool setStale(uint32_t Word);
  /// Whether anything on the device may read the map.
  bool isRead() const { return IsRead; }
  /// Moves what lies on a device that has just been closed to one that is open.
  bool leaveDevice(int Ordinal);

  /// \name Allocations
  /// @{
  /// Puts \p A on the map, clean unless it is declared secret. It may overlap
  /// an allocation that a stream is yet to free.
  Outcome attach(Allocation &A);
  /// Returns the requests that clean \p A where it shares a page with others.
  std::vector<abi::Request> cleanEnds(Allocation &A);
  /// Takes \p A off the map. Its ends must be clean.
  void detach(Allocation &A);
  /// Says whether tainting these bytes is a finding, and if so which labels are
  /// \p Allowed there nevertheless.
  Outcome setGuard(const Location &At, uint64_t Size, bool Guarded,
                   abi::LabelSet Allowed = 0);
  /// The guard that setGuard() gives to bytes of \p A.
  Guard guardOf(const Allocation &A, bool Guarded,
                abi::LabelSet Allowed = 0) const;
  /// Takes \p Label out of every permission. A byte that then allows none is
  /// forbidden. Returns false if a block had to keep its old pattern.
  bool withdraw(abi::LabelSet Label);
  /// A mix of all eight labels looks like a secret that has none. So a byte
  /// that allows all eight takes anything, until this says that there is such a
  /// secret. Returns what withdraw() does.
  bool checkAllEight();
  /// Gives the variables that are declared as the secret \p Source their label.
  void setDeclared(NodeId Source, abi::LabelSet Label) {
    DeclaredLabels[Source] = Label;
  }
  /// The taint that \p A keeps whatever is put there, or 0.
  abi::LabelSet declaredLabel(const Allocation &A) const;
  /// Changes the host's view alone. The device keeps its guards until it serves
  /// a Reguard, or refreshGuards() is called.
  void presetGuard(ByteRange Range, Guard Of) { ByteGuards.assign(Range, Of); }
  void refreshGuards(ByteRange Range) { Pages.guardsChanged(Range); }
  const Guards &guards() const { return ByteGuards; }
  std::optional<TaintBitmap> readTaint(const Location &At, uint64_t Size);
  /// Returns offsets in \p A between which all its taint lies.
  std::optional<ByteRange> findTaint(const Allocation &A);
  /// One for each block that \p Range overlaps on the map.
  std::optional<std::vector<uint32_t>> readOrigins(ByteRange Range);
  /// @}

  /// \name Modules
  /// @{
  /// Connects the abi::ModuleLink at \p Link, whose facts are \p Facts.
  bool link(uint64_t Link, const abi::ModuleFacts &Facts, int Context);
  void unlink(uint64_t Link);
  /// Returns every module to its original code, before the map is dropped.
  void disconnect() { Links.publish({}); }
  bool hasNewEvents() const { return Events.hasRung(); }
  /// See EventReader::read(). An event's key is its module's link, or CopyKey.
  std::vector<Occurrence> readEvents(bool IsFinal, bool &Lost) {
    return Events.read(IsFinal, Lost);
  }
  /// See AllocationTable::describeImage(). An object that finds no room is
  /// untracked.
  void describeImage(uint64_t Key, std::optional<abi::Image> Layout);
  /// @}

  /// \name DeviceHeap.cpp
  /// @{
  /// Lets kernels put the blocks of their heap on the map.
  bool addHeap(abi::HeapPool::ErasesTy Erases);
  HeapRecords heapRecords() const { return {Heap.Pages, Heap.Count}; }
  /// A module that is loaded later can ask for more erasure.
  bool setHeapErasure(abi::HeapPool::ErasesTy Erases);
  /// The ranges in which the heap's blocks lie.
  std::optional<std::vector<ByteRange>> heapRanges();
  /// @}

  /// \name The service kernel
  /// @{
  /// A request that acts on the taint of the range, and ignores its guard. A
  /// Set or a Spread brings in abi::EveryLabel, unless its Labels are changed.
  abi::Request request(abi::Request::OpTy Op, const Location &At,
                       uint64_t Width, uint64_t Rows = 1, uint64_t Pitch = 0);
  /// A Set that adds \p Labels to those that the bytes have.
  abi::Request adding(abi::LabelSet Labels, const Location &At, uint64_t Width,
                      uint64_t Rows = 1, uint64_t Pitch = 0);
  /// The service kernel has this many events, under this key.
  static constexpr uint64_t CopyEvents = 1024, CopyKey = 0;
  /// Makes \p Work add to the event \p Index when it taints a reported byte.
  /// With labels it also uses the next one.
  void addEvent(abi::Request &Work, uint64_t Index) const;
  static uint64_t eventOf(const abi::Request &Work);

  /// Buffers through which host bitmaps reach the device.
  static constexpr uint64_t StagingBytes = 1 << 20;
  uint64_t takeStaging();
  void returnStaging(uint64_t Buffer) { Staging.push_back(Buffer); }
  /// @}

private:
  DeviceMap(VendorApi &Vendor, abi::Layout Map, bool Withholds)
      : Vendor(Vendor), Map(Map), Withholds(Withholds) {}

  /// Allocates all that belongs to no page, on the first device.
  bool allocateRoot();
  bool moveRoot();
  /// Tells the modules where the map is. If it is active, it must be up to
  /// date.
  bool publish();
  bool writePatterns();

  VendorApi &Vendor;
  const abi::Layout Map;
  const bool Withholds;
  Slabs Shadows{Vendor, Map};
  Guards ByteGuards{Map};
  PageTables Pages{Vendor, Shadows, ByteGuards};
  ModuleLinks Links{Vendor};
  EventReader Events{Vendor, Map};
  /// The latest allocation that each byte has been attached for.
  RangeMap<const Allocation *> Owners;

  /// The device that has the tables and all of the following.
  int Home = 0;
  /// The addresses of the abi::Runtime, the table of guard patterns, and the
  /// service kernel's doorbell.
  uint64_t Root = 0, Patterns = 0, CopyDoorbell = 0;
  abi::HeapPool Heap{};
  std::vector<uint64_t> Staging;

  /// Whether anything on the device may read the map, and whether kernels do.
  bool IsRead = false, IsActive = false;
  bool ChecksAllEight = false;
  uint32_t Stale = 0;
  std::map<NodeId, abi::LabelSet> DeclaredLabels;
  struct ImageSlot {
    uint64_t Key;
    bool IsLive;
  };
  std::vector<ImageSlot> Images;
};

} // namespace gputaint

#endif

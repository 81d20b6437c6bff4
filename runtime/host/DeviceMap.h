//===- DeviceMap.h - The taint map in device memory -------------*- C++ -*-===//
//
// common/abi/TaintMap.h describes the map as kernels see it. DeviceMap is the
// host's side: it allocates the map, and keeps it in step with the program's
// allocations and permissions. It joins five smaller classes:
//
//    on the host           in device memory
//    ModuleLinks  -------> each module's link, which points to the tables
//    PageTables   -------> the tables, with an entry for each 2 MiB page
//    Slabs        -------> each page's shadow: its bitmap and its notes
//    Guards       -------> the guards in those notes, and their patterns
//    EventReader  <------- the events, in which kernels count findings
//
// The host only clears or moves whole bitmaps. For any other change of taint it
// builds an abi::Request, which the service kernel (runtime/device/Service.cpp)
// carries out, usually in the program's own stream.
//
// Memory for the map is reserved as the program allocates, but its pages and
// tables are not written until something may read them. That starts with the
// first secret, the first use of the device heap, or the first request. A
// program without secrets thus pays very little.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_DEVICEMAP_H
#define GPUTAINT_RUNTIME_HOST_DEVICEMAP_H

#include "common/abi/Runtime.h"
#include "runtime/host/Allocation.h"
#include "runtime/host/EventReader.h"
#include "runtime/host/ModuleLinks.h"

namespace gputaint {

/// A hash table of abi::HeapPages in device memory, in which kernels note the
/// blocks that their `malloc` returns.
struct HeapRecords {
  /// Allocates an empty table that is large enough for the heaps of \p Devices
  /// devices. Its Count is 0 if there is no room.
  static HeapRecords allocate(VendorApi &Vendor, int Ordinal, size_t Devices);

  uint64_t Address = 0, Count = 0;
};

/// The caller must hold the runtime's lock. A function that returns false or
/// std::nullopt has met a device error or run out of device memory. The map's
/// device memory is not freed by the destructor, but by the device's reset.
class DeviceMap {
public:
  enum class Outcome : uint8_t { Done, NoMemory, NoPatterns, OutOfRange };

  /// Allocates a map, or returns null if there is no room. With \p Withholds,
  /// kernels store zeros in place of bytes that would leak.
  static std::unique_ptr<DeviceMap> create(VendorApi &Vendor, abi::Layout Map,
                                           bool Withholds);

  abi::Layout layout() const { return Map; }

  /// Writes the host's pending changes to the device, if isRead(). Call this
  /// before any kernel of the program's starts.
  bool update();
  /// Makes kernels track taint from now on.
  bool activate();
  /// Tells all modules which taint their shared and local memory has until it
  /// is written. See abi::ModuleLink::Stale.
  bool setStale(uint32_t Word);
  /// Whether anything on the device may read the map.
  bool isRead() const { return IsRead; }
  /// Moves the pieces of the map that lie on the device \p Ordinal, which is
  /// about to be reset, to the first remaining member.
  bool leaveDevice(int Ordinal);

  /// \name Allocations
  /// @{
  /// Puts \p A on the map. It starts clean, unless it is a variable that is
  /// declared secret. It may overlap an allocation whose stream-ordered free
  /// has not run yet.
  Outcome attach(Allocation &A);
  /// Returns the requests that clean \p A in its first and last page, which it
  /// may share with other allocations. Pages that it covers wholly need none,
  /// since they leave the map with it.
  std::vector<abi::Request> cleanEnds(Allocation &A);
  /// Takes \p A off the map. The requests of cleanEnds() must have been served,
  /// unless it holds no taint.
  void detach(Allocation &A);
  /// Sets whether a secret that arrives in these bytes is a finding. If it is,
  /// the labels \p Allowed are still accepted there.
  Outcome setGuard(const Location &At, uint64_t Size, bool Guarded,
                   abi::LabelSet Allowed = 0);
  /// Returns the guard that setGuard() would give to bytes of \p A.
  Guard guardOf(const Allocation &A, bool Guarded,
                abi::LabelSet Allowed = 0) const;
  /// Removes \p Label from the labels that any byte allows. A byte that is left
  /// with none is forbidden. Returns false if the table of patterns was full,
  /// so that some block still allows the label.
  bool withdraw(abi::LabelSet Label);
  /// Makes bytes that allow all eight labels refuse abi::EveryLabel from now
  /// on.
  ///
  /// That taint stands both for a mix of all eight labels and for a secret that
  /// has no label. Such bytes therefore accept anything until the process has a
  /// secret without a label, and this is called. Returns false as withdraw()
  /// does.
  bool checkAllEight();
  /// Records the label of the declared secret \p Source, for declaredLabel().
  void setDeclared(NodeId Source, abi::LabelSet Label) {
    DeclaredLabels[Source] = Label;
  }
  /// Returns the taint that \p A keeps whatever is stored in it, because it is
  /// declared secret. For any other allocation this is 0.
  abi::LabelSet declaredLabel(const Allocation &A) const;
  /// Changes guards on the host only. The device keeps its old guards until it
  /// serves a Reguard request, or until refreshGuards() and update() are
  /// called.
  void presetGuard(ByteRange Range, Guard Of) { ByteGuards.assign(Range, Of); }
  void refreshGuards(ByteRange Range) { Pages.guardsChanged(Range); }
  const Guards &guards() const { return ByteGuards; }
  std::optional<TaintBitmap> readTaint(const Location &At, uint64_t Size);
  /// Returns a range of offsets in \p A outside which it is clean.
  std::optional<ByteRange> findTaint(const Allocation &A);
  /// Returns the origin of each guard block that \p Range overlaps on the map.
  /// See abi::originOf().
  std::optional<std::vector<uint32_t>> readOrigins(ByteRange Range);
  /// @}

  /// \name Modules
  /// @{
  /// Points the abi::ModuleLink at the address \p Link to this map, and starts
  /// to watch the module's events.
  bool link(uint64_t Link, const abi::ModuleFacts &Facts, int Context);
  void unlink(uint64_t Link);
  /// Makes every module run its original code again. Call this before the map
  /// is dropped.
  void disconnect() { Links.publish({}); }
  bool hasNewEvents() const { return Events.hasRung(); }
  /// Returns the events that are new, as EventReader::read() does. Each one's
  /// key is the address of its module's link, or CopyKey for the service
  /// kernel.
  std::vector<Occurrence> readEvents(bool IsFinal, bool &Lost) {
    return Events.read(IsFinal, Lost);
  }
  /// Tells kernels the layout of the texture or surface object \p Key. Pass
  /// std::nullopt when the object is destroyed. If the table is full, the
  /// object is left out, and kernels report their uses of it as untracked.
  void describeImage(uint64_t Key, std::optional<abi::Image> Layout);
  /// @}

  /// \name DeviceHeap.cpp
  /// @{
  /// Lets kernels put the blocks of their heap on the map.
  bool addHeap(abi::HeapPool::ErasesTy Erases);
  HeapRecords heapRecords() const { return {Heap.Pages, Heap.Count}; }
  /// Changes which heap blocks are zeroed at their `free`. A module that is
  /// loaded later can ask for more erasure than the earlier ones did.
  bool setHeapErasure(abi::HeapPool::ErasesTy Erases);
  /// Returns the ranges of addresses in which the heap's blocks lie.
  std::optional<std::vector<ByteRange>> heapRanges();
  /// @}

  /// \name The service kernel
  /// @{
  /// Builds a request that applies \p Op to the taint of a range, and reports
  /// no leak. A Set or a Spread brings in abi::EveryLabel, unless the caller
  /// changes the request's Labels.
  abi::Request request(abi::Request::OpTy Op, const Location &At,
                       uint64_t Width, uint64_t Rows = 1, uint64_t Pitch = 0);
  /// Builds a request that adds \p Labels to those that the bytes have.
  abi::Request adding(abi::LabelSet Labels, const Location &At, uint64_t Width,
                      uint64_t Rows = 1, uint64_t Pitch = 0);
  /// The service kernel has CopyEvents events, which readEvents() returns under
  /// the key CopyKey.
  static constexpr uint64_t CopyEvents = 1024, CopyKey = 0;
  /// Makes \p Work count, in the event \p Index, the secrets that it puts into
  /// guarded bytes. With labels, the next event counts its crossings.
  void addEvent(abi::Request &Work, uint64_t Index) const;
  /// Returns the index that addEvent() gave to \p Work.
  static uint64_t eventOf(const abi::Request &Work);

  /// A staging buffer is scratch memory on the device, through which the host
  /// passes a bitmap to the service kernel. takeStaging() returns the address
  /// of one, or 0 if there is no room.
  static constexpr uint64_t StagingBytes = 1 << 20;
  uint64_t takeStaging();
  void returnStaging(uint64_t Buffer) { Staging.push_back(Buffer); }
  /// @}

private:
  DeviceMap(VendorApi &Vendor, abi::Layout Map, bool Withholds)
      : Vendor(Vendor), Map(Map), Withholds(Withholds) {}

  /// Allocates, on the first member, everything that belongs to no page: the
  /// abi::Runtime, the guard patterns and the tables.
  bool allocateRoot();
  bool moveRoot();
  /// Writes the map's addresses and flags into every module's link. If the map
  /// is active, call update() first.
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
  /// For each byte, the allocation that was attached there last. An address can
  /// be reused before its former allocation is detached.
  RangeMap<const Allocation *> Owners;

  /// The device that holds the tables, and what the members below point to.
  int Home = 0;
  /// The addresses of the abi::Runtime, the table of guard patterns, and the
  /// service kernel's doorbell.
  uint64_t Root = 0, Patterns = 0, CopyDoorbell = 0;
  abi::HeapPool Heap{};
  std::vector<uint64_t> Staging;

  /// IsRead says that something on the device may read the map, if only the
  /// service kernel. IsActive says that the program's kernels track taint.
  bool IsRead = false, IsActive = false;
  bool ChecksAllEight = false;
  uint32_t Stale = 0;
  std::map<NodeId, abi::LabelSet> DeclaredLabels;
  /// The host's copy of one slot in the device's table of textures and
  /// surfaces.
  struct ImageSlot {
    uint64_t Key;
    bool IsLive;
  };
  std::vector<ImageSlot> Images;
};

} // namespace gputaint

#endif

//===- Tracker.h - The vendor-neutral host runtime --------------*- C++ -*-===//
//
// An interposer calls the vendor's function and tells the tracker what it did.
// Public functions are thread-safe. One lock guards all state; it is dropped
// while waiting for the program's own work, which may need another host thread.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_TRACKER_H
#define GPUTAINT_RUNTIME_HOST_TRACKER_H

#include "include/gputaint.h"
#include "runtime/host/DeviceMap.h"
#include "runtime/host/HostMemory.h"
#include "runtime/host/PendingWork.h"
#include "runtime/host/Report.h"
#include "runtime/host/Routes.h"

#include <mutex>
#include <unordered_map>
#include <variant>

namespace gputaint {

/// A copy or fill of Rows rows of Width bytes. A fill has no From.
struct Transfer {
  const void *To = nullptr, *From = nullptr;
  uint64_t Width = 0, Rows = 1, ToPitch = 0, FromPitch = 0;
  Stream In = nullptr;
  /// Whether the call is complete on return if host memory takes part.
  bool Blocking = false;

  /// The bytes from the start of the first row to the end of the last.
  uint64_t toSpan() const { return ((Rows - 1) * ToPitch) + Width; }
  uint64_t fromSpan() const { return ((Rows - 1) * FromPitch) + Width; }
  uint64_t toRow(uint64_t Row) const {
    return reinterpret_cast<uint64_t>(To) + (Row * ToPitch);
  }
  uint64_t fromRow(uint64_t Row) const {
    return reinterpret_cast<uint64_t>(From) + (Row * FromPitch);
  }
};

/// What a graph does in place of Tracker::transferred(), for one of its nodes.
struct PlannedTransfer {
  /// With the op Deliver, it replaces the node.
  abi::Request Work{};
  /// Pageable memory takes part, whose marks only the host knows.
  std::optional<Transfer> Pageable;
  /// The secrets that the destination gets whatever is copied.
  Provenance Added;
  StackDepot::Id Where = StackDepot::None;
};

/// A launch that owns its arguments, for a graph's node.
struct SavedLaunch {
  const void *Stub;
  std::array<uint32_t, 3> Grid, Block;
  std::vector<char> Packed{};
};

/// What a graph does each time that it runs.
struct GraphWork {
  /// In an order in which they may run.
  std::vector<std::variant<SavedLaunch, PlannedTransfer>> Steps;
  /// Whether some of them may have been disabled or replaced.
  bool MaySkip = false;
};

/// The taint of memory that is off the map, and the secrets that it stands for.
struct Marks {
  Bits Bytes;
  Provenance Secrets;
};

class Tracker {
public:
  /// Never destroyed: the program's static destructors may still call in.
  static Tracker &get();

  /// \name Modules.cpp
  /// @{
  void moduleLoaded(void *Handle);
  /// Says how to register the module's link with the vendor. Key is null if it
  /// has none.
  struct LinkVariable {
    const void *Key = nullptr;
    const char *Name = nullptr;
    size_t Size = 0;
  };
  LinkVariable moduleInstrumented(void *Handle, uint32_t Mode,
                                  uint32_t Version);
  void kernelRegistered(void *Handle, const void *Stub, const char *Name);
  void variableRegistered(void *Handle, const void *Key, const char *Name);
  /// For the driver API. These are the addresses of the module's
  /// abi::ModuleLink and of its abi::ErasureLink, or 0.
  void moduleLoadedAt(void *Handle, uint64_t Link, uint64_t ErasureLink);
  void moduleUnloading(void *Handle);
  /// See abi::ModuleFacts::Padded.
  uint64_t sharedPadding(const void *Stub);
  /// @}

  /// \name Launches.cpp
  /// @{
  using Ticket = std::vector<std::shared_ptr<Work>>;
  /// Call this before the vendor's function. If the launch runs, and is not
  /// being captured, pass the result to launched() afterwards.
  Ticket launching(const KernelLaunch &Launch, Stream In, bool Runs);
  void launched(const Ticket &Noted, bool Succeeded);
  SavedLaunch save(const KernelLaunch &Launch);
  /// @}

  /// \name Allocations.cpp
  /// @{
  /// If false, the taint map has no room and the allocation must be undone.
  bool allocated(void *Pointer, uint64_t Size, Allocation::KindTy Kind);
  /// Waits for \p After, or with nothing for the device.
  void freeing(const void *Pointer,
               std::initializer_list<Allocation::KindTy> Kinds,
               std::optional<Stream> After = std::nullopt);
  /// Takes mapped memory off the map, and leaves its contents alone. Returns
  /// its taint, if it has to be erased some day.
  std::optional<Marks> unmapping(const void *Pointer);
  /// Gives new mapped memory what unmapping() returned.
  void remapped(const void *Pointer, const Marks &Taint);
  /// For a texture or surface object. Nothing says that it is destroyed.
  void describeImage(uint64_t Key, std::optional<abi::Image> Layout);
  bool erasing() const { return Erasing; }
  /// How much of the range lies in the mapping of its first byte, if another
  /// mapping follows. Otherwise all of it.
  uint64_t firstPart(const void *Pointer, uint64_t Size);
  /// @}

  /// \name Erasure.cpp
  /// @{
  /// Says that memory which may hold secrets could not be zeroed.
  void eraseFailed(const char *Reason);
  /// @}

  /// \name Transfers.cpp
  /// @{
  void transferred(const Transfer &T);
  /// @}

  /// \name Plans.cpp
  /// @{
  /// Whether graphs need nodes for the taint map.
  bool plans();
  /// Nothing if taint cannot follow \p T in a graph.
  std::optional<PlannedTransfer> plan(const Transfer &T, bool MayDeliver);
  /// Like launching(). Pass the result to launchedGraph().
  Ticket launchingGraph(const GraphWork &Planned, Stream In);
  void launchedGraph(const Ticket &Noted);
  /// @}

  /// \name Summaries.cpp
  /// These return the codes of gputaint.h.
  /// @{
  int flow(const gputaint_view &To, const gputaint_view *From, Stream In);
  int summarize(const char *Name);
  /// @}

  /// \name Withholding.cpp
  /// @{
  bool withholds() const { return Settings.withholds(); }
  /// Returns true if \p T would leak, and so has been done here in its place.
  bool deliver(const Transfer &T);
  /// @}

  /// \name Events.cpp
  /// @{
  /// Call this before the program waits, and pass the result on afterwards.
  uint64_t synchronizing();
  /// The program has waited for one stream, or else for the current device.
  /// Pass a \p Time of 0 if it is not known what has finished.
  void synchronized(uint64_t Time, std::optional<Stream> Which);
  /// @}

  /// \name Findings.cpp
  /// @{
  /// Reports a call whose effect on taint is not modelled.
  void unmodelled(const char *Call);
  /// Likewise, for one that leaves a way round the runtime open. That matters
  /// even if the first secret comes later.
  void bypassed(const char *Call);
  /// @}

  /// \name Lifetime.cpp
  /// @{
  void resetting();
  /// @}

  /// \name Api.cpp
  /// These return the codes of gputaint.h.
  /// @{
  int mark(const void *P, uint64_t Size, const char *Name);
  int declassify(const void *P, uint64_t Size);
  int query(const void *P, uint64_t Size, Bits &Taint);
  int erase(void *P, uint64_t Size);
  int guard(const void *P, uint64_t Size, bool Forbidden);
  size_t findings();
  /// @}

private:
  /// With `on_leak=abort`, the process ends when the call that found a leak
  /// does.
  struct Lock : std::unique_lock<std::mutex> {
    using unique_lock::unique_lock;
    ~Lock();
  };

  /// A module on one device.
  struct Instance {
    /// How many of the module's links are in use, and where they are.
    size_t Linked = 0;
    std::vector<uint64_t> Addresses{};
    /// Whether one of them was built by another version of gputaint.
    bool IsStale = false;
    /// For each kernel, how many files track it.
    std::map<std::string, unsigned> Tracked{};
    /// By their kernel's symbol, which several files may define.
    std::unordered_multimap<std::string, FootprintCache> Summaries{};
    /// The sites of the secrets that are declared outside kernels.
    std::vector<uint64_t> SecretsOfFunctions{};
    /// By name, on the map. It is 0 if several variables have the name.
    std::map<std::string, uint64_t> VariableAddresses{};
    std::vector<std::shared_ptr<Allocation>> Variables;
    /// How many of the module's abi::ErasureLinks have been read. The addresses
    /// are those of the ones that use the heap, and whether they know of it.
    size_t ErasureLinked = 0;
    std::map<uint64_t, bool> HeapUsers{};
  };
  struct Module {
    /// The keys of its abi::ModuleLinks, and of its abi::ErasureLinks.
    std::vector<const void *> Links, ErasureLinks;
    /// If set, it is on that device alone, and its links are addresses.
    std::optional<int> OnlyOn;
    bool UsesHeap = false, Recurses = false;
    /// Whether each of its files has its own link, if it was built to track.
    bool Relocatable = false;
    /// For each kernel, how many files register it.
    std::map<std::string, unsigned> Registered;
    /// The program's own variables that it has registered.
    std::map<std::string, const void *> VariableKeys;
    std::map<std::string, uint64_t> Padding;
    std::map<int, Instance> On;
  };
  struct Kernel {
    void *Module;
    std::string Name;
  };
  /// The place of a copy whose leak the device will find.
  struct CopySite {
    StackDepot::Id Where;
    abi::Finding Kind;
    bool Withheld;

    auto operator<=>(const CopySite &) const = default;
  };

  Tracker();

  // Lifetime.cpp
  bool tracking() const;
  /// Opens a device if none is, and brings the map up to date. False if it
  /// cannot.
  bool start();
  /// Opens \p Ordinal, on which the program is working.
  bool open(int Ordinal);
  /// Waits without the lock, and then collects events.
  bool wait(Lock &Held, std::optional<Stream> Which);
  /// Erases what a device holds, or what all do.
  void leave(std::optional<int> Ordinal = std::nullopt);
  void dropMap();
  void finish(int Status);
  [[noreturn]] void abortRun();

  // Modules.cpp
  static const void *addLinkForTracking(Module &M, const void *Key);
  void foundStaleModule();
  void unlink(const Instance &I);
  NodeId declaredSecret(uint64_t Site);
  uint64_t addressOfLink(const Module &M, const void *Key, int Ordinal);
  void addUnit(Module &M, int Ordinal, const LinkedUnit &Unit);
  void linkModule(Module &M, int Ordinal);
  void addVariables(Module &M, int Ordinal,
                    const std::vector<abi::Variable> &List);

  // Launches.cpp
  bool prepareLaunch(const void *Stub, int Ordinal);
  void checkKernel(const void *Stub, int Ordinal, bool IsOpen);
  static void addSummaries(Instance &I, const LinkedUnit &Unit);
  void resolve(KernelSummary &K, const Instance &I);
  template <typename Fn>
  void forEachSummary(const void *Stub, int Ordinal, Fn Visit);
  Ticket noteLaunch(const KernelLaunch &Launch, StreamKey In,
                    StackDepot::Id Where);
  void followLaunch(const Ticket &Noted);
  void followPolling(std::optional<StreamKey> After);

  // Allocations.cpp
  Location locate(const void *Pointer, uint64_t Size) const;
  bool overlapsAllocation(const void *Pointer, uint64_t Size) const;
  void remember(const std::shared_ptr<Allocation> &A);
  /// Returns the device memory that is now to be released.
  std::vector<uint64_t> forget(Allocation &A, bool IsClean = false);
  bool attach(Allocation &A);
  void adoptHostMarks(Lock &Held, const std::shared_ptr<Allocation> &A);

  // Erasure.cpp
  /// Reads the module's abi::ErasureLinks, unless that has been done.
  void linkForErasure(Module &M, int Ordinal);
  /// Does so for each module whose variables the host may have written.
  void findVariablesToErase();
  /// Gives the kernels of \p M somewhere to note their blocks of the heap.
  void prepareHeapErasure(Module &M, int Ordinal);
  /// Reports it if they have found no room there for a block.
  void checkHeapErasure(const Instance &I);
  abi::HeapPool::ErasesTy heapErasure() const;
  /// Returns whether no bit of its taint is left.
  bool settle(const std::shared_ptr<Allocation> &A, bool DeviceWorks,
              std::optional<StackDepot::Id> FreedAt);
  /// Returns how many secret bytes \p A held, or nothing if the device failed.
  std::optional<uint64_t> settleTaint(const std::shared_ptr<Allocation> &A,
                                      StackDepot::Id Place,
                                      AllocationSummary &Summary);
  void settleHeap(bool DeviceWorks);
  /// Zeroes the blocks that are noted in \p Records.
  void zeroHeap(HeapRecords Records, bool DeviceWorks);
  /// Whether erasure must zero all memory, and not only what holds a secret.
  /// That is so if a module has asked for it, or if the taint is not known.
  bool erasesWhole() const {
    return erasing() && (ErasesEverything || !tracking() || TaintIsUnknown);
  }
  bool zeroAll(const Location &At, uint64_t Size);
  void reportEraseFailure(const std::string &Reason);

  // Transfers.cpp
  /// Whether a transfer can matter. Brings the map up to date.
  bool followsTransfers();
  /// Without asking the device.
  bool isKnownClean(const Allocation &A) const;
  bool announceSecrets();
  abi::Request guarded(abi::Request Work, const Allocation &To,
                       bool RunsLater = false);
  /// Does to the provenance of bytes what \p Plan does to their taint. If it
  /// has an event, returns the pending work, which is yet to be submitted.
  std::shared_ptr<Work> follow(const PlannedTransfer &Plan, Stream In,
                               bool MaySkip = false);
  /// Follows the request, and has the device serve it.
  bool serve(const abi::Request &Work, Stream In, const Provenance &Added = {});
  /// The rows of one side of \p T, which is at \p At if it is on the map.
  static Rows rowsOf(const Transfer &T, const Location &At, bool IsSource);
  bool withholdsIn(const Allocation &A) const {
    return withholds() && A.HasGuards && A.Kind != Allocation::Managed;
  }
  bool copyWithinMap(const Transfer &T, const Location &To,
                     const Location &From,
                     abi::Request::OpTy Op = abi::Request::Copy);
  bool copyToDeclared(const Transfer &T, const Location &To,
                      const Location &From);
  bool upload(Lock &Held, const Transfer &T, const Location &To);
  bool writeTaint(Lock &Held, const Location &To, const Bits &New, Stream In,
                  bool Check);
  std::optional<Bits> taintOfSource(Lock &Held, const Transfer &T,
                                    const Location &From);
  bool download(Lock &Held, const Transfer &T, const Location &From);
  Provenance sourceOf(const SourceRule &Rule) {
    return Secrets.ofSource(
        Graph.source(Rule.Text, "named in GPUTAINT_SOURCES", StackDepot::None));
  }
  bool applyRules(const Transfer &T, const Location &To);

  // Plans.cpp
  std::optional<PlannedTransfer> planDownload(const Transfer &T,
                                              const Location &From);

  // Withholding.cpp
  bool readWithheld(char *To, const Location &From, const Bits &Taint,
                    const Bits &Leaked);
  bool deliverRow(Lock &Held, const Transfer &T, const Location &To,
                  const Location &From, uint64_t Row, const Bits &Taint,
                  const Bits &Leaked);

  // Events.cpp
  /// With \p IsFinal, the device is idle.
  void collectEvents(bool IsFinal = false);
  Finding describe(const Occurrence &New, const DeviceSite &Site,
                   std::span<const Work *const> Suspects);
  void addDestination(Finding &F, const abi::Event &E);
  void correctKind(Finding &F, const Occurrence &New);
  /// The index of the service kernel's event for \p Site.
  uint64_t eventFor(CopySite Site);

  // Findings.cpp
  std::string describe(const Allocation &A);
  Finding::Extent extent(const Allocation &A, ByteRange Bytes,
                         bool IsDestination);
  Finding &report(Finding New, const Cause &From = {});
  /// The finding for a copy of which the bytes \p Leaked, by source offset,
  /// leak. Call this before the copy's provenance is followed.
  void reportCopy(abi::Finding Kind, const Transfer &T, const Location &From,
                  const Bits &Leaked, bool Withheld = false);
  /// The cause of a finding in the bytes from \p Address on that have a bit in
  /// \p Chosen.
  Cause causeIn(uint64_t Address, const Bits &Chosen);
  void reportUntracked(const std::string &Reason, bool WithStack = true);
  void reportUnseenWork();

  // Api.cpp
  int resolve(Lock &Held, const void *P, uint64_t Size, bool ForWriting,
              Location &At);

  std::mutex Mutex;
  Driver &Device = vendorDriver();
  Options Settings;
  std::vector<SourceRule> Rules;
  StackDepot Stacks;
  Flows Graph{Stacks};
  Report Results{Settings, Stacks, Graph};
  const int ProcessId;

  /// What the program's modules were built for.
  bool BuiltToTrack = false, Erasing = false, ErasesEverything = false;
  /// By device, where kernels that are not tracked note their blocks of the
  /// heap, unless they share the records of the map.
  std::map<int, HeapRecords> OwnHeapRecords;
  /// Whether secrets may have gone where the map does not show them: a module
  /// was built by another version, or the map was lost.
  bool TaintIsUnknown = false;
  /// Whether each device that the program has used could be opened.
  std::map<int, bool> Opened;
  bool ExitHandlerSet = false, Finished = false;
  /// Whether a module or an allocation still has to be put on the map.
  bool MapIsBehind = true;
  std::unique_ptr<DeviceMap> Map;

  std::map<void *, Module> Modules;
  /// Several modules may define one template's kernel, and any of them may run.
  std::unordered_multimap<const void *, Kernel> Kernels;
  AllocationsByAddress Allocations;
  uint64_t NextIndex = 0;
  ProvenanceMap Secrets{Allocations, Graph};
  PendingWork Pending;
  /// By their name and the place of their declaration.
  std::map<std::pair<std::string, std::string>, NodeId> DeclaredSecrets;

  HostMarks HostTaint, HostAllowed;
  /// Whether a secret has been where kernels can reach, or one may make it.
  bool SecretsLive = false;
  bool Aborting = false;
  /// How many launches have begun, and how many of them are known to be over.
  uint64_t LaunchesBegun = 0, LaunchesOver = 0;
  /// Whether the program has a way to launch that the runtime does not see.
  bool HasUnseenLaunches = false;
  /// By the index of their events, and the reverse.
  std::vector<CopySite> CopySites;
  std::map<CopySite, uint64_t> CopyEvents;
  std::set<std::string> Summarized;
  /// What bypassed() was told before there was a secret.
  std::set<std::string> EarlyBypasses;
  /// The finding of each event that has happened, by its key and its index.
  std::map<uint64_t, std::map<uint64_t, Finding *>> EventFindings;
};

} // namespace gputaint

#endif

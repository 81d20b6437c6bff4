//===- Tracker.h - The vendor-neutral host runtime --------------*- C++ -*-===//
//
// An interposer calls the vendor's function and tells the tracker what it did.
// Public functions are thread-safe. One lock guards all state; it is dropped
// while waiting for the program's own work, which may need another host thread.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_TRACKER_H
#define GPUTAINT_RUNTIME_HOST_TRACKER_H

#include "runtime/host/DeviceMap.h"
#include "runtime/host/HostMemory.h"
#include "runtime/host/Report.h"

#include <mutex>
#include <unordered_map>

namespace gputaint {

/// A copy or fill of Rows rows of Width bytes. A fill has no From.
struct Transfer {
  const void *To = nullptr, *From = nullptr;
  uint64_t Width = 0, Rows = 1, ToPitch = 0, FromPitch = 0;
  Stream In = nullptr;
  /// Whether the call is complete on return if host memory takes part.
  bool Blocking = false;
};

class Tracker {
public:
  /// Never destroyed: the program's static destructors may still call in.
  static Tracker &get();

  /// \name Modules.cpp
  /// @{
  void moduleLoaded(void *Handle);
  /// Returns the key under which to register the module's link, or null.
  const void *moduleInstrumented(void *Handle, uint32_t Mode, uint32_t Version);
  void kernelRegistered(void *Handle, const void *Stub, const char *Name);
  void variableRegistered(void *Handle, const void *Key, const char *Name);
  void moduleUnloading(void *Handle);
  void launching(const void *Stub);
  void launched();
  /// @}

  /// \name Allocations.cpp
  /// @{
  /// If false, the taint map has no room and the allocation must be undone.
  bool allocated(void *Pointer, uint64_t Size, Allocation::KindTy Kind);
  /// Waits for \p After, or with nothing for the device.
  void freeing(const void *Pointer,
               std::initializer_list<Allocation::KindTy> Kinds,
               std::optional<Stream> After = std::nullopt);
  /// @}

  /// \name Transfers.cpp
  /// @{
  void transferred(const Transfer &T);
  /// @}

  /// \name Findings.cpp
  /// @{
  void synchronized();
  /// Reports a call whose effect on taint is not modelled.
  void unmodelled(const char *Call);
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
  using Lock = std::unique_lock<std::mutex>;

  struct Module {
    bool isLinked() const { return Linked != 0 && Linked == Links.size(); }

    /// The keys of its abi::ModuleLinks, of which the first Linked are in use.
    std::vector<const void *> Links;
    size_t Linked = 0;
    /// Whether each of its files has its own link, if it was built to track.
    bool Relocatable = false;
    /// For each kernel, how many files register it and how many track it.
    std::map<std::string, unsigned> Registered, Tracked;
    std::map<std::string, const void *> VariableKeys;
    std::vector<std::shared_ptr<Allocation>> Variables;
  };
  struct Kernel {
    void *Module;
    std::string Name;
  };
  /// The place of a copy whose leak the device will find.
  struct CopySite {
    StackDepot::Id Stack;
    SourceSet Sources;
  };
  struct SeenEvent {
    Finding *Merged = nullptr;
    uint64_t Count = 0, Bytes = 0;
  };

  Tracker();

  // Lifetime.cpp
  bool tracking() const;
  bool erasing() const { return Erasing; }
  /// Opens the device and brings the map up to date. False if it cannot.
  bool start();
  /// Waits without the lock, and then collects events.
  bool wait(Lock &Held, std::optional<Stream> Which);
  void leaveDevice();
  void finish(int Status);

  // Modules.cpp
  void linkModule(Module &M);
  void addVariables(Module &M, const std::vector<abi::Variable> &List);

  // Allocations.cpp
  Location locate(const void *Pointer, uint64_t Size) const;
  bool overlapsAllocation(const void *Pointer, uint64_t Size) const;
  void remember(const std::shared_ptr<Allocation> &A);
  std::vector<uint64_t> forget(Allocation &A);
  void adoptHostMarks(Lock &Held, const std::shared_ptr<Allocation> &A);
  void settle(const std::shared_ptr<Allocation> &A, bool DeviceWorks,
              std::optional<StackDepot::Id> FreedAt);
  bool settleTaint(const std::shared_ptr<Allocation> &A, StackDepot::Id Place,
                   AllocationSummary &Summary);
  bool zeroAll(const Location &At, uint64_t Size);

  // Transfers.cpp
  bool bringSecrets(Allocation &To, const SourceSet &Sources);
  SourceSet sourcesOf(const Allocation &A);
  abi::Request guarded(abi::Request Work, const Allocation &To,
                       const SourceSet &Sources);
  bool copyWithinMap(const Transfer &T, const Location &To,
                     const Location &From);
  bool upload(Lock &Held, const Transfer &T, const Location &To);
  bool writeTaint(Lock &Held, const Location &To, const Marks &New, Stream In,
                  bool Check);
  bool download(Lock &Held, const Transfer &T, const Location &From);
  bool applyRules(const Transfer &T, const Location &To);

  // Findings.cpp
  void collectEvents(bool Always = false);
  Finding describe(const abi::Event &E);
  std::string describe(const Allocation &A);
  void noteOrigin(Finding &F, const Allocation &A);
  void reportUntracked(const std::string &Reason, bool WithStack = true);

  // Api.cpp
  int resolve(Lock &Held, const void *P, uint64_t Size, bool ForWriting,
              Location &At);

  std::mutex Mutex;
  Driver &Device = vendorDriver();
  Options Settings;
  std::vector<SourceRule> Rules;
  StackDepot Stacks;
  Report Results{Settings};
  const int ProcessId;

  /// What the program's modules were built for.
  bool BuiltToTrack = false, Erasing = false;
  bool Opened = false, ExitHandlerSet = false, Finished = false;
  /// Whether a module or an allocation still has to be put on the map.
  bool MapIsBehind = true;
  std::unique_ptr<DeviceMap> Map;

  std::map<void *, Module> Modules;
  /// Several modules may define one template's kernel, and any of them may run.
  std::unordered_multimap<const void *, Kernel> Kernels;
  /// By each of their addresses.
  std::map<uint64_t, std::shared_ptr<Allocation>> Allocations;
  uint64_t NextIndex = 0;

  HostMarks HostTaint, HostAllowed;
  /// Every secret so far, and those that have been where kernels can reach.
  SourceSet AllSources, DeviceSources;
  std::vector<CopySite> CopySites;
  uint64_t NextTicket = 1;
  std::map<uint64_t, SeenEvent> SeenEvents;
};

} // namespace gputaint

#endif

//===- Launches.cpp - Prepares for a launch, and follows it ---------------===//

#include "common/Text.h"
#include "runtime/host/Tracker.h"

namespace gputaint {

/// Gets the device ready for a kernel, and reports it if it is not tracked.
/// Returns whether it needs a larger stack.
bool Tracker::prepareLaunch(const void *Stub, int Ordinal) {
  bool IsOpen = open(Ordinal);
  auto [First, Last] = Kernels.equal_range(Stub);
  // Another thread may have tried to link a module while it was still loading.
  for (auto K = First; K != Last && IsOpen; ++K)
    if (Module &M = Modules[K->second.Module];
        M.On[Ordinal].Linked < M.Links.size())
      MapIsBehind = true;
  start();
  ++LaunchesBegun;
  bool UsesHeap = false, Recurses = false;
  for (auto K = First; K != Last; ++K) {
    Module &M = Modules[K->second.Module];
    if (IsOpen)
      linkForErasure(M, Ordinal);
    UsesHeap |= M.UsesHeap;
    Recurses |= M.Recurses;
  }
  // By now the program has chosen the heap's size.
  if (UsesHeap && Map && !Secrets.HeapNode) {
    Secrets.HeapNode = Graph.add({Flows::Node::Buffer, "the device heap"});
    if (!Map->addHeap(heapErasure()))
      reportUntracked("the device heap could not be put on the taint map");
  }
  if (UsesHeap && Map)
    Map->setHeapErasure(heapErasure());
  for (auto K = First; K != Last && UsesHeap; ++K)
    prepareHeapErasure(Modules[K->second.Module], Ordinal);
  if (Map && !Map->update())
    reportUntracked("the taint map could not be brought up to date");
  if (tracking() && SecretsLive)
    checkKernel(Stub, Ordinal, IsOpen);
  return Recurses && IsOpen;
}

/// Reports a launch that will not be tracked.
void Tracker::checkKernel(const void *Stub, int Ordinal, bool IsOpen) {
  auto [First, Last] = Kernels.equal_range(Stub);
  if (First != Last && !Summarized.empty() &&
      (Summarized.contains(First->second.Name) ||
       Summarized.contains(shortName(demangled(First->second.Name)))))
    return;
  if (First == Last)
    return reportUntracked("a kernel that was not built with tracking ran");
  if (!IsOpen)
    return reportUntracked(
        "a kernel ran on a device that is not a peer of the others");
  for (auto K = First; K != Last; ++K) {
    auto &[Handle, Name] = K->second;
    Module &M = Modules[Handle];
    if (Instance &I = M.On[Ordinal]; I.IsStale)
      reportUntracked(concat("kernel '", demangled(Name),
                             "' was built by another version of gputaint"));
    else if (I.Linked == 0 || I.Linked < M.Links.size() ||
             (M.Relocatable && I.Tracked[Name] < M.Registered[Name]))
      reportUntracked(
          concat("kernel '", demangled(Name), "' was built without tracking"));
  }
}

void Tracker::addSummaries(Instance &I, const LinkedUnit &Unit) {
  for (KernelSummary &Each : parseSummaries(Unit.Summaries)) {
    Each.Sites = Unit.Facts.Sites;
    std::string Symbol = Each.Text.substr(0, Each.Text.find('\0'));
    if (Symbol.empty())
      for (uint32_t Site : Each.Secrets)
        I.SecretsOfFunctions.push_back(Each.Sites + Site);
    else
      I.Summaries.emplace(Symbol,
                          std::make_shared<KernelSummary>(std::move(Each)));
  }
}

/// Reads what the summary's sites and names stand for.
void Tracker::resolve(KernelSummary &K, const Instance &I) {
  K.IsResolved = true;
  K.Name = demangled(K.Text.substr(0, K.Text.find('\0')));
  for (uint32_t Site : K.Functions)
    if (Stack Frames = readSite(Device, K.Sites + Site).Frames; !Frames.empty())
      K.FunctionNames.insert(Frames.back().Function);
  for (uint32_t Site : K.Secrets)
    K.DeclaredSecrets.push_back(declaredSecret(K.Sites + Site));
  if (K.Flags & abi::KernelHeader::CallsOthers)
    for (uint64_t Site : I.SecretsOfFunctions)
      K.DeclaredSecrets.push_back(declaredSecret(Site));

  std::map<uint32_t, StackDepot::Id> Places{{0, StackDepot::None}};
  for (const abi::Access &A : K.Accesses) {
    auto [Place, IsNew] = Places.try_emplace(A.Site);
    if (IsNew)
      Place->second = Stacks.add(readSite(Device, K.Sites + A.Site).Frames);
    K.Places.push_back(Place->second);
    auto Variable = A.Base == abi::Access::Variable
                        ? I.VariableAddresses.find(&K.Text[A.Index])
                        : I.VariableAddresses.end();
    K.VariableAddresses.push_back(
        Variable == I.VariableAddresses.end() ? 0 : Variable->second);
  }
}

/// Calls \p Visit with the FootprintCache of each kernel that \p Stub may run.
template <typename Fn>
void Tracker::forEachSummary(const void *Stub, int Ordinal, Fn Visit) {
  for (auto [K, Last] = Kernels.equal_range(Stub); K != Last; ++K) {
    Instance &I = Modules[K->second.Module].On[Ordinal];
    for (auto [Each, End] = I.Summaries.equal_range(K->second.Name);
         Each != End; ++Each)
      Visit(Each->second, I);
  }
}

/// A kernel's event may be read as soon as the vendor has the launch, so the
/// launch is noted before that.
Tracker::Ticket Tracker::noteLaunch(const KernelLaunch &Launch, StreamKey In,
                                    StackDepot::Id Where) {
  Ticket Noted;
  forEachSummary(Launch.Stub, In.Ordinal,
                 [&](FootprintCache &Cache, const Instance &I) {
                   if (!Cache.Kernel->IsResolved)
                     resolve(*Cache.Kernel, I);
                   Work New{In, Where, Cache.of(Launch)};
                   New.Read = Secrets.inputsOf(*New.Launch);
                   Noted.push_back(Pending.add(std::move(New)));
                 });
  return Noted;
}

void Tracker::followLaunch(const Ticket &Noted) {
  for (const std::shared_ptr<Work> &Each : Noted) {
    Pending.submitted(*Each);
    Secrets.store(Each->Launch, Each->Read);
    followPolling(Each->In);
  }
}

/// A kernel that polls may still be running, and so may get what work in the
/// stream \p After has just done, or may overwrite it.
void Tracker::followPolling(std::optional<StreamKey> After) {
  for (const std::shared_ptr<Work> &Each : Pending.polling())
    if (Each->In != After) {
      ProvenanceMap::Inputs Now = Secrets.inputsOf(*Each->Launch);
      if (Now.Secrets)
        Each->Read = {Each->Read.Secrets | Now.Secrets, Now.Node};
      Secrets.store(Each->Launch, Each->Read);
    }
}

Tracker::Ticket Tracker::launching(const KernelLaunch &Launch, Stream In,
                                   bool Runs) {
  // Three frames are the runtime's.
  constexpr int LaunchFrames = 7;
  Lock Held(Mutex);
  int Ordinal = Device.current();
  bool NeedsStack = prepareLaunch(Launch.Stub, Ordinal);
  Ticket Noted;
  if (Runs && SecretsLive)
    Noted = noteLaunch(Launch, {Ordinal, In}, Stacks.capture(LaunchFrames));
  Held.unlock();
  // That may wait for the device, so a captured launch leaves it to its graph.
  if (NeedsStack && Runs)
    Device.growStacks(Ordinal);
  return Noted;
}

void Tracker::launched(const Ticket &Noted, bool Succeeded) {
  Lock Held(Mutex);
  Results.Launches += Succeeded;
  if (Succeeded)
    return followLaunch(Noted);
  for (const std::shared_ptr<Work> &Each : Noted)
    Pending.remove(Each);
}

SavedLaunch Tracker::save(const KernelLaunch &Launch) {
  Lock Held(Mutex);
  int Ordinal = Device.current();
  open(Ordinal);
  start();
  SavedLaunch Saved{Launch.Stub, Launch.Grid, Launch.Block};
  forEachSummary(Launch.Stub, Ordinal,
                 [&](const FootprintCache &Cache, const Instance &) {
                   Saved.Packed = Cache.Kernel->pack(Launch);
                 });
  return Saved;
}

} // namespace gputaint

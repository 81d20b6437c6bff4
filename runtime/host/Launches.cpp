//===- Launches.cpp - Prepares for a launch, and follows it ---------------===//

#include "runtime/host/Launches.h"

#include "common/Text.h"
#include "runtime/host/HostArguments.h"
#include "runtime/host/Operators.h"
#include "runtime/host/Runtime.h"
#include "runtime/host/Transfers.h"

#include <algorithm>
#include <utility>

namespace gputaint {

namespace {

/// Returns the reason why a kernel will not be tracked, or an empty string if
/// it will be, or if the program has summarised it.
std::string whyUntracked(Session &S, const Kernel &K) {
  const std::set<std::string> &Summarized = S->Findings.Summarized;
  if (!Summarized.empty() &&
      (Summarized.contains(K.Name) ||
       Summarized.contains(shortName(demangled(K.Name)))))
    return "";
  if (!S->Contexts.isMember(S.Context))
    return "a kernel ran on a device that is not a peer of the others, or in a "
           "second context";
  Module &M = *K.Of;
  ModuleInstance &I = M.In[S.Context];
  if (I.HasOtherVersion)
    return concat("kernel '", demangled(K.Name),
                  "' was built by another version of gputaint");
  if (I.HasOtherLayout)
    return concat("kernel '", demangled(K.Name),
                  "' was built with another --gputaint-labels");
  if (I.Linked == 0 || I.Linked < M.Links.size() ||
      (M.Relocatable && I.Tracked[K.Name] < M.Registered[K.Name]))
    return concat("kernel '", demangled(K.Name),
                  "' was built without tracking");
  return "";
}

/// Fills in the fields of \p K that must be read from the device: source
/// locations, declared secrets and the addresses of variables.
void resolve(Session &S, KernelSummary &K, const ModuleInstance &I) {
  ModuleMemory Memory{S->Vendor, S.Context};
  auto Declare = [&](uint64_t Site) {
    K.DeclaredSecrets.push_back(
        S->Modules.declaredSecret(S, S.Context, Site).second);
  };
  K.IsResolved = true;
  K.Name = demangled(K.Text.substr(0, K.Text.find('\0')));
  for (uint32_t Site : K.Functions)
    if (Stack Frames = readSite(Memory, K.Sites + Site).Frames; !Frames.empty())
      K.FunctionNames.insert(Frames.back().Function);
  for (uint32_t Site : K.Secrets)
    Declare(K.Sites + Site);
  if (K.Flags & abi::KernelHeader::CallsOthers)
    std::ranges::for_each(I.SecretsOfFunctions, Declare);

  std::map<uint32_t, StackDepot::Id> Places{{0, StackDepot::None}};
  for (const abi::Access &A : K.Accesses) {
    auto [Place, IsNew] = Places.try_emplace(A.Site);
    if (IsNew)
      Place->second = S->Stacks.add(readSite(Memory, K.Sites + A.Site).Frames);
    K.Places.push_back(Place->second);
    auto Variable = A.Base == abi::Access::Variable
                        ? I.VariableAddresses.find(&K.Text[A.Index])
                        : I.VariableAddresses.end();
    K.VariableAddresses.push_back(
        Variable == I.VariableAddresses.end() ? 0 : Variable->second);
  }
}

/// Calls \p Visit with the FootprintCache of each of \p Kernels.
template <typename Fn>
void forEachSummary(Session &S, const std::vector<Kernel> &Kernels, Fn Visit) {
  for (const Kernel &K : Kernels) {
    ModuleInstance &I = K.Of->In[S.Context];
    for (auto [Each, End] = I.Summaries.equal_range(K.Name); Each != End;
         ++Each)
      Visit(Each->second, I);
  }
}

/// Works out what a launch may read, and adds it to the pending work. This
/// comes before the vendor's call, since another thread may read the kernel's
/// events as soon as the vendor has the launch.
void addPending(Session &S, FootprintCache &Cache, const ModuleInstance &I,
                const KernelLaunch &Launch, Ticket &Into) {
  KernelSummary &K = *Cache.Kernel;
  bool Polls = (K.Flags & abi::KernelHeader::Polls) != 0;
  if (!S->Mode.SecretsLive && !Polls)
    return;
  if (Polls)
    S->Launches.HasPolled = true;
  if (!K.IsResolved)
    resolve(S, K, I);
  WorkItem New{StreamKey(S.Context, Into.In), S.CallStack, Cache.of(Launch)};
  New.MayBeUntracked = !S->Mode.SecretsLive;
  New.Read = S->Provenances.inputsOf(*New.Launch);
  if (K.Flags &
      (abi::KernelHeader::ReadsUnwritten | abi::KernelHeader::CallsOthers))
    S->Stale.addOnChip(S, New.Read.Secrets);
  auto Assume = [&](const Secret &Secrets, const char *How) {
    if (!Secrets)
      return;
    New.Read.Secrets |= Secrets.Origin;
    auto Wider = std::make_shared<Footprint>(*New.Launch);
    std::ranges::copy(std::exchange(Wider->CleanWrites, {}),
                      std::back_inserter(Wider->Writes));
    Into.AssumedTainted.emplace_back(New.Launch = Wider, Secrets.Label);
    Into.Problems.push_back(concat("kernel '", K.Name, "' ", How,
                                   ", so all that it may write is taken to be "
                                   "secret; copy the secret to the device"));
  };
  if (S->Mode.SecretsLive) {
    Assume(secretsInArguments(S, K, Launch), "gets a secret by value");
    Assume(secretsReadInPlace(S, *New.Launch),
           "reads a secret in ordinary host memory");
  }
  if (New.Read.Secrets && !New.Read.Node)
    New.Read.Node = S->Diagram.kernel(K.Name, {});
  Into.PendingItems.push_back(S->Pending.add(std::move(New)));
}

/// Taints, in the stream \p In, all that a launch may write through its
/// arguments and variables.
void taintAllWrites(Session &S, const Footprint &Launch, abi::LabelSet Labels,
                    Stream In) {
  for (const auto &[At, Size] : S->Provenances.writtenBy(Launch))
    if (S->Map)
      transfers::serve(
          S, transfers::guarded(S, S->Map->adding(Labels, At, Size), *At.In),
          In);
}

} // namespace

void Ticket::open(Session &S) {
  Context = S.Context;
  Where = S.CallStack;
  S->Launches.Unsubmitted += !std::exchange(IsOpen, true);
}

void LaunchTracker::begin(Session &S, const KernelLaunch &Launch,
                          Ticket &Into) {
  Into.open(S);
  if (S.Context < 0)
    return;
  std::vector<Kernel> Kernels = S->Modules.linkedKernels(S, Launch.Stub);
  // Growing the stacks may wait for the device, so it drops the lock. A
  // kernel's first launch may wait anyway.
  if (std::ranges::any_of(Kernels,
                          [](const Kernel &K) { return K.Of->Recurses; }))
    S.unlocked([&] { S->Vendor.growStacks(S.Context); });
  ++StartedCount;
  for (const Kernel &K : Kernels)
    if (K.Of->UsesHeap)
      S->Eraser.prepareHeap(S, *K.Of);
  if (S->Map && !S->Map->update())
    Into.Problems.emplace_back("the taint map could not be brought up to date");
  if (!S->Mode.tracks())
    return;

  // The Python package describes what a framework's own kernels do.
  bool NeedsTracking = S->Mode.SecretsLive && !operators::isRunning();
  if (NeedsTracking && Kernels.empty())
    Into.Problems.emplace_back("a kernel that was not built with tracking ran");
  for (const Kernel &K : Kernels)
    if (std::string Problem = NeedsTracking ? whyUntracked(S, K) : "";
        !Problem.empty())
      Into.Problems.push_back(std::move(Problem));
  forEachSummary(S, Kernels,
                 [&](FootprintCache &Cache, const ModuleInstance &I) {
                   addPending(S, Cache, I, Launch, Into);
                 });
}

void LaunchTracker::end(const Ticket &Launched, bool Succeeded,
                        bool IsFollowed) {
  Runtime::get().Results.Launches += Succeeded;
  Runtime::get().Launches.Unsubmitted -= Launched.IsOpen;
  if (Launched.isEmpty())
    return;
  Session S(Session::Plain);
  S.Context = Launched.Context;
  S.CallStack = Launched.Where;
  for (const std::shared_ptr<WorkItem> &Each : Launched.PendingItems) {
    if (!Succeeded) {
      S->Pending.remove(Each);
      continue;
    }
    S->Pending.submitted(*Each);
    if (!IsFollowed)
      S->Provenances.store(Each->Launch, Each->Read);
  }
  if (!Succeeded)
    return;
  followPolling(S, {S.Context, Launched.In});
  for (const std::string &Problem : Launched.Problems)
    S->Findings.reportUntracked(S, Problem);
  for (const auto &[Launch, Labels] : Launched.AssumedTainted)
    taintAllWrites(S, *Launch, Labels, Launched.In);
}

void LaunchTracker::prepareForGraph(Session &S, const KernelLaunch &Launch) {
  std::vector<Kernel> Kernels = S->Modules.linkedKernels(S, Launch.Stub);
  for (const Kernel &K : Kernels)
    if (K.Of->UsesHeap)
      S->Eraser.prepareHeap(S, *K.Of);
  if (S.Context < 0 || !S->Mode.SecretsLive)
    return;
  forEachSummary(S, Kernels,
                 [&](const FootprintCache &Cache, const ModuleInstance &) {
                   if (secretsInArguments(S, *Cache.Kernel, Launch))
                     S->Findings.reportUntracked(
                         S, "a kernel in a graph gets a secret by value; copy "
                            "the secret to the device");
                 });
}

SavedLaunch LaunchTracker::save(Session &S, const KernelLaunch &Launch) {
  SavedLaunch Saved{Launch.Stub, Launch.Grid, Launch.Block};
  forEachSummary(S, S->Modules.linkedKernels(S, Launch.Stub),
                 [&](const FootprintCache &Cache, const ModuleInstance &) {
                   Saved.Packed = Cache.Kernel->pack(Launch);
                 });
  return Saved;
}

uint64_t LaunchTracker::sharedPadding(Session &S, const void *Stub) {
  for (const Kernel &K : S->Modules.linkedKernels(S, Stub))
    if (auto Found = K.Of->Padding.find(K.Name); Found != K.Of->Padding.end())
      return Found->second;
  return 0;
}

void LaunchTracker::followPolling(Session &S, StreamKey After) {
  for (const std::shared_ptr<WorkItem> &Each : S->Pending.polling())
    if (Each->In != After) {
      ProvenanceMap::Inputs Now = S->Provenances.inputsOf(*Each->Launch);
      if (Now.Secrets)
        Each->Read = {Each->Read.Secrets | Now.Secrets, Now.Node};
      S->Provenances.store(Each->Launch, Each->Read);
    }
}

void LaunchTracker::checkResidentKernels(Session &S, StreamKey In) {
  for (const std::shared_ptr<WorkItem> &Each : S->Pending.polling())
    if (Each->MayBeUntracked && Each->In != In &&
        S->Provenances.inputsOf(*Each->Launch).Secrets) {
      Each->MayBeUntracked = false;
      S->Findings.reportUntracked(
          S,
          concat("kernel '", Each->Launch->Kernel->Name,
                 "' was launched before the first secret, and may still be "
                 "running without tracking; mark a secret before its launch"));
    }
}

} // namespace gputaint

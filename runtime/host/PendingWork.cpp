//===- PendingWork.cpp - The work that may have made an event -------------===//

#include "runtime/host/PendingWork.h"

namespace gputaint {
namespace {

/// How many entries are kept unmerged, which is about as many launches as a GPU
/// queues, and how many polling launches are followed.
constexpr size_t MaxRecent = 1024, MaxPolling = 8;

} // namespace

StreamKey::StreamKey(int Ordinal, Stream Handle)
    : Ordinal(Ordinal), Handle(Handle) {
  // This is cudaStreamPerThread or hipStreamPerThread, which names a different
  // stream in each thread.
  constexpr uintptr_t PerThread = 2;
  if (reinterpret_cast<uintptr_t>(Handle) == PerThread)
    Thread = std::this_thread::get_id();
}

std::shared_ptr<WorkItem> PendingWork::add(WorkItem New) {
  if (Recent.size() == MaxRecent) {
    const WorkItem &Old = *Recent.front();
    auto [Entry, IsFirst] = Older.try_emplace(
        {Old.Launch ? Old.Launch->Kernel.get() : nullptr, Old.CopyEvent}, Old);
    WorkItem &All = Entry->second;
    All.Submitted = Clock;
    All.Read = {All.Read.Secrets | Old.Read.Secrets,
                Old.Read.Node ? Old.Read.Node : All.Read.Node};
    All.IsMerged |= All.Launch != Old.Launch;
    if (All.In != Old.In)
      All.In.reset();
    if (All.Where != Old.Where)
      All.Where = StackDepot::None;
    Recent.pop_front();
  }
  New.Added = ++Clock;
  std::shared_ptr<WorkItem> Added =
      Recent.emplace_back(std::make_shared<WorkItem>(std::move(New)));
  if (Added->Launch &&
      Added->Launch->Kernel->Flags & abi::KernelHeader::Polls) {
    // A repeat of a launch in the same stream replaces the earlier one.
    std::erase_if(Polling, [&](const std::shared_ptr<WorkItem> &Each) {
      return Each->Launch == Added->Launch && Each->In == Added->In;
    });
    Polling.push_back(Added);
    if (Polling.size() > MaxPolling)
      Polling.pop_front();
  }
  return Added;
}

void PendingWork::remove(const std::shared_ptr<WorkItem> &W) {
  std::erase(Recent, W);
  std::erase(Polling, W);
}

void PendingWork::forgetFinished(uint64_t Time, std::optional<int> Ordinal,
                                 std::optional<Stream> Handle) {
  auto IsOver = [&](const WorkItem &W) {
    if (W.Submitted > Time)
      return false;
    if (!Ordinal || !W.In)
      return !Ordinal;
    return Handle ? *W.In == StreamKey(*Ordinal, *Handle)
                  : W.In->Ordinal == *Ordinal;
  };
  for (auto *List : {&Recent, &Polling})
    std::erase_if(*List, [&](const auto &Each) { return IsOver(*Each); });
  std::erase_if(Older, [&](const auto &Each) { return IsOver(Each.second); });
}

std::vector<const WorkItem *> PendingWork::all() const {
  std::vector<const WorkItem *> List;
  List.reserve(Older.size() + Recent.size());
  for (const auto &[Key, Each] : Older)
    List.push_back(&Each);
  std::ranges::sort(List, {}, &WorkItem::Added);
  for (const std::shared_ptr<WorkItem> &Each : Recent)
    List.push_back(Each.get());
  return List;
}

} // namespace gputaint

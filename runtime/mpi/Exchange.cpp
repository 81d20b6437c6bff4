//===- Exchange.cpp - The taint of one collective call --------------------===//

#include "runtime/mpi/Exchange.h"

#include <map>

namespace gputaint::mpi {

Exchange::Exchange(const char *Function, MPI_Comm Handle, const void *From,
                   void *To)
    : On(Communicator::of(Handle)), From(From), To(To), Function(Function) {
  // All ranks make a communicator's collective calls in the same order.
  Lock Held;
  Tag = -++On->CollectiveCalls;
}

/// An empty part has no note, since its receiver need not wait for its sender.
void Exchange::add(std::vector<Part> &List, Part New) const {
  std::erase_if(New.Others, [&](int Peer) { return !On->isPeer(Peer); });
  if (!New.Bytes.empty())
    List.push_back(std::move(New));
}

void Exchange::send(Ranges Part, Peers Receivers) {
  add(Sent, {std::move(Part), std::move(Receivers)});
}

void Exchange::receive(Ranges Part, Peers Senders, uint64_t ElementSize,
                       std::optional<uint64_t> Offset) {
  add(Received, {std::move(Part), std::move(Senders), ElementSize, Offset});
}

void Exchange::keep(const Ranges &Part) {
  Kept.insert(Kept.end(), Part.begin(), Part.end());
}

int Exchange::run(const std::shared_ptr<Exchange> &Self,
                  const std::function<int(void *, void *)> &Real,
                  bool IsPersistent, MPI_Request *Request) {
  Ranges Read, Written = Self->Kept;
  for (const Part &Each : Self->Sent)
    std::ranges::copy(
        Each.Bytes,
        std::back_inserter(Self->From == MPI_IN_PLACE ? Written : Read));
  for (const Part &Each : Self->Received)
    std::ranges::copy(Each.Bytes, std::back_inserter(Written));
  Self->Input = std::make_unique<HostCopy>(std::move(Read));
  Self->Output = std::make_unique<HostCopy>(std::move(Written));
  auto Create = [&] {
    return Real(Self->Input->translate(Self->From),
                Self->Output->translate(Self->To));
  };
  if (Request)
    return requests::submit(Self, IsPersistent, Request, Create);

  Self->prepare();
  {
    Lock Held;
    Self->start();
  }
  int Error = Create();
  Lock Held;
  Self->Ended = {{}, Error};
  Self->finish();
  requests::finishFreed();
  return Error;
}

void Exchange::prepare() {
  IsFollowed = On->checkFollowed(Function);
  Output->load(Kept);
  for (Part &Each : Sent) {
    (From == MPI_IN_PLACE ? Output : Input)->load(Each.Bytes);
    if (IsFollowed && !Each.Others.empty())
      Each.Taint = exportTaint(Each.Bytes, Function);
  }
}

void Exchange::start() {
  if (IsFollowed)
    for (const Part &Each : Sent)
      for (int Peer : Each.Others)
        channel::post(On->envelope(Peer, Tag), Each.Taint);
}

void Exchange::finish() {
  if (Ended && Ended->Error != MPI_SUCCESS) {
    // The other ranks may not have made the call, so no note is waited for.
    int Class = MPI_SUCCESS;
    PMPI_Error_class(Ended->Error, &Class);
    reportUntracked(std::string("taint does not follow ") + Function +
                        " when it fails",
                    Class == MPI_ERR_TRUNCATE ? abi::RankConcern::Always
                                              : abi::RankConcern::IfSecretNow);
    return;
  }
  for (const Part &Each : Received)
    if (!Each.Others.empty())
      Output->store(Each.Bytes);
  if (IsFollowed)
    receiveTaint();
}

void Exchange::receiveTaint() {
  std::map<int, std::vector<Note>> ByPeer;
  for (const Part &Each : Received)
    for (int Peer : Each.Others)
      if (std::optional<Note> Arrived =
              channel::take(channel::claim(On->envelope(Peer, Tag))))
        ByPeer[Peer].push_back(std::move(*Arrived));
      else
        reportLostNote(On->Peers[Peer], Function);

  for (const Part &Each : Received) {
    // A rank can be a neighbour twice. MPIs differ in which of its parts then
    // goes where, so a part takes the taint of all that have its size.
    uint64_t Size = sizeOf(Each.Bytes);
    std::vector<Note> Fitting;
    bool IsComplete = !Each.Others.empty();
    for (int Peer : Each.Others) {
      size_t Before = Fitting.size();
      std::ranges::copy_if(
          ByPeer[Peer], std::back_inserter(Fitting), [&](const Note &Sent) {
            return Each.Offset ? Sent.Size >= *Each.Offset + Size
                               : Sent.Size == Size;
          });
      IsComplete &= Fitting.size() != Before;
      if (Fitting.size() == Before && !ByPeer[Peer].empty())
        reportUntracked(std::string("taint does not follow ") + Function +
                            " when its ranks disagree on a size",
                        abi::RankConcern::Always);
    }
    importTaint(Each.Bytes, Fitting, Function,
                {.Adds = !IsComplete, .ElementSize = Each.ElementSize},
                Each.Offset.value_or(0));
  }
}

} // namespace gputaint::mpi

// Stands in for NCCL and RCCL, for a few ranks that sum and move 32-bit words through a mapped
// file. It keeps the rules of NCCL that can make a program hang:
//
//  - Initialising or splitting a communicator waits for all its ranks.
//  - A call is launched at once, or in a group at the end of the outermost group.
//  - A launch waits on the host until each peer has first called this rank. After that it only puts
//    work into the stream, which waits there for the peers. Nothing is buffered.
//  - A communicator that does not block puts its work into the stream later, once it is polled.
//  - Transfers are matched only by their order. One of the wrong size ends the process.
//
// NCCL has a private copy of the vendor's runtime, so the stand-in calls the emulator directly.
#include <nccl.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <functional>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>
#include <vector>

namespace {

constexpr int MaxRanks = 4, All = -1;
constexpr size_t MaxWords = 256, StagingWords = 1 << 16;
enum Channel : char { Collective, Pairwise };

struct Slot {
  std::atomic<bool> IsConnected, IsFull;
  size_t Count;
  unsigned Words[MaxWords];
};
struct Shared {
  std::atomic<int> Joined, Splitting;
  int Colours[MaxRanks], Keys[MaxRanks];
  /// By channel, sender and receiver.
  Slot Slots[2][MaxRanks][MaxRanks];
};

template <typename... Params> void gpu(const char *Name, Params... Args) {
#ifdef __HIP_PLATFORM_AMD__
  const char *Library = "libgputaint_emulator_hip.so", *Prefix = "hip";
#else
  const char *Library = "libgputaint_emulator.so", *Prefix = "cuda";
#endif
  char Symbol[64];
  std::snprintf(Symbol, sizeof Symbol, "%s%s", Prefix, Name);
  void *Function = dlsym(dlopen(Library, RTLD_NOW | RTLD_NOLOAD), Symbol);
  if (!Function || reinterpret_cast<int (*)(Params...)>(Function)(Args...) != 0) {
    std::printf("FAIL: %s in the stand-in\n", Symbol);
    std::exit(1);
  }
}

template <typename Fn> void waitUntil(Fn IsDone) {
  while (!IsDone())
    usleep(500);
}

} // namespace

struct ncclComm {
  ncclUniqueId Id;
  int Ranks, Rank, Device = 0;
  bool Blocks = true, IsInProgress = false;
  Shared *File = nullptr;
  unsigned *Staging = nullptr;
  size_t Staged = 0;
  std::function<void()> Deferred{};
};

namespace {

struct Transfer {
  ncclComm_t Comm;
  NcclStream In;
  Slot *Via;
  bool IsSend, Adds;
  unsigned *Data, *Staging;
  size_t Count;
  enum : char { Waiting, Offered, Done } State = Waiting;
};
using Transfers = std::vector<Transfer>;

thread_local int Depth = 0;
thread_local bool HasFailed = false;
thread_local Transfers Queued;
thread_local std::vector<ncclComm_t> Joining;

void advance(Transfer &T) {
  Slot &Via = *T.Via;
  if (T.IsSend && !Via.IsFull) {
    if (T.State == Transfer::Waiting) {
      std::memcpy(Via.Words, T.Staging, (Via.Count = T.Count) * sizeof(unsigned));
      Via.IsFull = true;
    }
    T.State = T.State == Transfer::Waiting ? Transfer::Offered : Transfer::Done;
  } else if (!T.IsSend && Via.IsFull) {
    if (Via.Count != T.Count)
      std::abort();
    std::memcpy(T.Staging, Via.Words, T.Count * sizeof(unsigned));
    Via.IsFull = false;
    T.State = Transfer::Done;
  }
}

/// Runs in a stream, in place of NCCL's kernel. It works on a copy, as a graph may run it again.
void communicate(void *Launched) {
  Transfers Own = *static_cast<Transfers *>(Launched);
  waitUntil([&] {
    bool IsOver = true;
    for (Transfer &T : Own) {
      bool IsNext = T.State != Transfer::Done;
      for (const Transfer *Earlier = Own.data(); Earlier != &T; ++Earlier)
        IsNext &= Earlier->State == Transfer::Done || Earlier->Via != T.Via ||
                  Earlier->IsSend != T.IsSend;
      if (IsNext)
        advance(T);
      IsOver &= T.State == Transfer::Done;
    }
    return IsOver;
  });
  for (size_t I = 0; I < Own.size(); ++I)
    for (size_t Word = 0; Own[I].Adds && Word < Own[I].Count; ++Word)
      Own[I].Staging[Word] += Own[I - 1].Staging[Word];
}

void enqueue(Transfers *Own) {
  constexpr int AnyDirection = 4;
  NcclStream In = Own->front().In;
  int Before = 0;
  gpu("GetDevice", &Before);
  gpu("SetDevice", Own->front().Comm->Device);
  for (const Transfer &T : *Own)
    if (T.IsSend)
      gpu("MemcpyAsync", T.Staging, T.Data, T.Count * sizeof(unsigned), AnyDirection, In);
  gpu("LaunchHostFunc", In, communicate, Own);
  for (const Transfer &T : *Own)
    if (!T.IsSend)
      gpu("MemcpyAsync", T.Data, T.Staging, T.Count * sizeof(unsigned), AnyDirection, In);
  gpu("SetDevice", Before);
}

/// Returns the slot that carries data the other way.
Slot &reverseOf(const Transfer &T) {
  auto &Slots = T.Comm->File->Slots;
  ptrdiff_t Index = T.Via - &Slots[0][0][0];
  return Slots[Index / MaxRanks / MaxRanks][Index % MaxRanks][Index / MaxRanks % MaxRanks];
}

/// Launches what is queued, unless the thread is in a group.
ncclResult_t launch() {
  if (Depth != 0)
    return ncclSuccess;
  for (ncclComm_t Comm : Joining)
    ++Comm->File->Joined;
  for (ncclComm_t Comm : Joining) {
    waitUntil([&] { return Comm->File->Joined == Comm->Ranks; });
    unlink(Comm->Id.internal);
  }
  Joining.clear();
  // The slot from a rank to its peer also says that this rank has called that peer.
  for (const Transfer &T : Queued)
    (T.IsSend ? *T.Via : reverseOf(T)).IsConnected = true;
  for (const Transfer &T : Queued)
    waitUntil([&] { return T.Via->IsConnected && reverseOf(T).IsConnected; });
  ncclResult_t Result = ncclSuccess;
  while (!Queued.empty()) {
    auto *Own = new Transfers;
    Transfers Others;
    for (const Transfer &T : Queued)
      (T.Comm->Device == Queued[0].Comm->Device && T.In == Queued[0].In ? *Own : Others)
          .push_back(T);
    Queued = Others;
    if (ncclComm_t Comm = Own->front().Comm; Comm->Blocks) {
      enqueue(Own);
    } else {
      Comm->Deferred = [Own] { enqueue(Own); };
      Comm->IsInProgress = true;
      Result = ncclInProgress;
    }
  }
  return Result;
}

/// Queues the transfers of one call. With a stride, each peer has its own words.
struct Call {
  Call &send(int Peer, const void *From, size_t Stride = 0) {
    return add(true, Peer, From, Stride);
  }
  Call &receive(int Peer, void *To, size_t Stride = 0) { return add(false, Peer, To, Stride); }
  Call &add(bool IsSend, int Peer, const void *Data, size_t Stride) {
    IsBad |= Peer >= Comm->Ranks || Count > MaxWords || Comm->IsInProgress;
    for (int Each = 0; !IsBad && Count != 0 && Each < Comm->Ranks; ++Each) {
      if (Peer != All && Peer != Each)
        continue;
      auto &Slots = Comm->File->Slots[Kind];
      Comm->Staged = (Comm->Staged + MaxWords) % StagingWords;
      Queued.push_back({Comm, In, IsSend ? &Slots[Comm->Rank][Each] : &Slots[Each][Comm->Rank],
                        IsSend, !IsSend && Peer == All && Stride == 0 && Each != 0,
                        static_cast<unsigned *>(const_cast<void *>(Data)) + (Each * Stride),
                        Comm->Staging + Comm->Staged, Count});
    }
    return *this;
  }
  /// As a peer, this is all ranks at the root, and none elsewhere.
  int allAt(int Root) const { return Comm->Rank == Root ? All : All - 1; }
  ncclResult_t end() const {
    if (!IsBad)
      return launch();
    HasFailed = Depth != 0;
    Queued.clear();
    return ncclInvalidArgument;
  }

  ncclComm_t Comm;
  NcclStream In;
  Channel Kind;
  size_t Count;
  bool IsBad = false;
};

ncclComm_t join(const ncclUniqueId &Id, int Ranks, int Rank) {
  auto *Comm = new ncclComm{Id, Ranks, Rank};
  int File = open(Id.internal, O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
  if (Ranks > MaxRanks || ftruncate(File, sizeof(Shared)) != 0)
    std::abort();
  Comm->File = static_cast<Shared *>(
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, File, 0));
  close(File);
  gpu("GetDevice", &Comm->Device);
  gpu("MallocHost", &Comm->Staging, StagingWords * sizeof(unsigned));
  Joining.push_back(Comm);
  return Comm;
}

ncclResult_t answer(ncclComm_t Comm, int *Out, int Value) {
  *Out = Value;
  return Comm->IsInProgress ? ncclInvalidArgument : ncclSuccess;
}

} // namespace

ncclResult_t ncclGetUniqueId(ncclUniqueId *Id) {
  static int Count = 0;
  *Id = {};
  std::snprintf(Id->internal, sizeof Id->internal, "stand-in-%d-%d", getpid(), ++Count);
  // With this variable, NCCL gives every run the same id.
  if (const char *Fixed = std::getenv("NCCL_COMM_ID"))
    std::strncpy(Id->internal, Fixed, sizeof Id->internal - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t *Out, int Ranks, ncclUniqueId Id, int Rank) {
  *Out = join(Id, Ranks, Rank);
  return launch();
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *Out, int Ranks, ncclUniqueId Id, int Rank,
                                    ncclConfig_t *Config) {
  ncclCommInitRank(Out, Ranks, Id, Rank);
  (*Out)->Blocks = Config->blocking != 0;
  (*Out)->IsInProgress = !(*Out)->Blocks;
  return (*Out)->Blocks ? ncclSuccess : ncclInProgress;
}

ncclResult_t ncclCommInitAll(ncclComm_t *Out, int Ranks, const int *Devices) {
  ncclUniqueId Id;
  ncclGetUniqueId(&Id);
  for (int Rank = 0; Rank < Ranks; ++Rank) {
    Out[Rank] = join(Id, Ranks, Rank);
    Out[Rank]->Device = Devices ? Devices[Rank] : Rank;
  }
  return launch();
}

/// A communicator of the stand-in can be split only once.
ncclResult_t ncclCommSplit(ncclComm_t Comm, int Colour, int Key, ncclComm_t *Out,
                           ncclConfig_t * /*Config*/) {
  Shared &File = *Comm->File;
  File.Colours[Comm->Rank] = Colour;
  File.Keys[Comm->Rank] = Key;
  ++File.Splitting;
  waitUntil([&] { return File.Splitting == Comm->Ranks; });
  int Ranks = 0, Rank = 0;
  for (int Each = 0; Each < Comm->Ranks; ++Each)
    if (File.Colours[Each] == Colour) {
      ++Ranks;
      Rank += File.Keys[Each] < Key || (File.Keys[Each] == Key && Each < Comm->Rank);
    }
  ncclUniqueId Id{};
  std::snprintf(Id.internal, sizeof Id.internal, "%.100s-%d", Comm->Id.internal, Colour);
  *Out = Colour < 0 ? nullptr : join(Id, Ranks, Rank);
  return launch();
}

ncclResult_t ncclCommDestroy(ncclComm_t Comm) {
  delete Comm;
  return ncclSuccess;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t Comm, ncclResult_t *Out) {
  if (Comm->Deferred)
    std::exchange(Comm->Deferred, nullptr)();
  Comm->IsInProgress = false;
  return *Out = ncclSuccess;
}

ncclResult_t ncclCommCount(ncclComm_t Comm, int *Out) { return answer(Comm, Out, Comm->Ranks); }
ncclResult_t ncclCommUserRank(ncclComm_t Comm, int *Out) { return answer(Comm, Out, Comm->Rank); }
ncclResult_t ncclCommCuDevice(ncclComm_t Comm, int *Out) { return answer(Comm, Out, Comm->Device); }

ncclResult_t ncclGroupStart() {
  ++Depth;
  return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
  if (Depth == 0)
    return ncclInvalidUsage;
  if (--Depth != 0 || !HasFailed)
    return launch();
  HasFailed = false;
  Queued.clear();
  return ncclInvalidArgument;
}

#define BUFFERS const void *From, void *To, size_t Count, ncclDataType_t
#define WHERE ncclComm_t Comm, NcclStream In

ncclResult_t ncclAllReduce(BUFFERS, ncclRedOp_t, WHERE) {
  return Call{Comm, In, Collective, Count}.send(All, From).receive(All, To).end();
}
ncclResult_t ncclReduceScatter(BUFFERS, ncclRedOp_t, WHERE) {
  return Call{Comm, In, Collective, Count}.send(All, From, Count).receive(All, To).end();
}
ncclResult_t ncclReduce(BUFFERS, ncclRedOp_t, int Root, WHERE) {
  Call C{Comm, In, Collective, Count};
  return C.send(Root, From).receive(C.allAt(Root), To).end();
}
ncclResult_t ncclBroadcast(BUFFERS, int Root, WHERE) {
  Call C{Comm, In, Collective, Count};
  return C.send(C.allAt(Root), From).receive(Root, To).end();
}
ncclResult_t ncclBcast(void *Data, size_t Count, ncclDataType_t Type, int Root, WHERE) {
  return ncclBroadcast(Data, Data, Count, Type, Root, Comm, In);
}
ncclResult_t ncclAllGatherConfig(BUFFERS, WHERE, const ncclCollConfig_t * /*Config*/) {
  return ncclAllGather(From, To, Count, ncclUint32, Comm, In);
}
ncclResult_t ncclAllGather(BUFFERS, WHERE) {
  return Call{Comm, In, Collective, Count}.send(All, From).receive(All, To, Count).end();
}
ncclResult_t ncclAlltoAll(BUFFERS, WHERE) {
  return Call{Comm, In, Pairwise, Count}.send(All, From, Count).receive(All, To, Count).end();
}
ncclResult_t ncclGather(BUFFERS, int Root, WHERE) {
  Call C{Comm, In, Pairwise, Count};
  return C.send(Root, From).receive(C.allAt(Root), To, Count).end();
}
ncclResult_t ncclScatter(BUFFERS, int Root, WHERE) {
  Call C{Comm, In, Pairwise, Count};
  return C.send(C.allAt(Root), From, Count).receive(Root, To).end();
}
ncclResult_t ncclSend(const void *From, size_t Count, ncclDataType_t, int Peer, WHERE) {
  return Call{Comm, In, Pairwise, Count}.send(Peer, From).end();
}
ncclResult_t ncclRecv(void *To, size_t Count, ncclDataType_t, int Peer, WHERE) {
  return Call{Comm, In, Pairwise, Count}.receive(Peer, To).end();
}

/// As in RCCL, this calls other exported functions, which must not be followed a second time.
extern "C" ncclResult_t ncclAllToAllv(const void *From, const size_t *FromCounts,
                                      const size_t *FromAt, void *To, const size_t *ToCounts,
                                      const size_t *ToAt, ncclDataType_t Type, WHERE) {
  ncclGroupStart();
  for (int Peer = 0; Peer < Comm->Ranks; ++Peer) {
    ncclSend(static_cast<const unsigned *>(From) + FromAt[Peer], FromCounts[Peer], Type, Peer, Comm,
             In);
    ncclRecv(static_cast<unsigned *>(To) + ToAt[Peer], ToCounts[Peer], Type, Peer, Comm, In);
  }
  return ncclGroupEnd();
}

//===- Nccl.cpp - The functions of NCCL and RCCL that the runtime sees ----===//
//
// The runtime is built without NCCL's header. Its handles are pointers, and its
// enumerations and results are integers. Nccl.h gives the method.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Nccl.h"

#include "common/abi/Ranks.h"
#include "runtime/api/Summary.h"
#include "runtime/host/RankLog.h"

#include <climits>
#include <dlfcn.h>
#include <random>

using namespace gputaint;
using namespace gputaint::api;
using namespace gputaint::nccl;

namespace {

/// Operations of ncclRedOp_t from this one on are the program's own.
constexpr int BuiltInOperations = 5;
/// The size of each ncclDataType_t.
constexpr uint8_t ElementSizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};

struct UniqueId {
  std::string_view bytes() const { return {Internal, sizeof Internal}; }

  char Internal[128];
};

/// What the calling thread has asked for since its outermost ncclGroupStart.
struct Group {
  unsigned Depth = 0;
  std::vector<Operation> Operations;
  std::vector<Split> Splits;
};

/// Returns the calling thread's group. The object is never destroyed, as an
/// exit handler may still call NCCL.
Group &group() {
  static thread_local auto *const Own = new Group;
  return *Own;
}

bool isAccepted(int Result) {
  return Result == Succeeded || Result == InProgress;
}

/// RCCL implements some of these functions with others. Only the call that the
/// program has made is followed.
bool follows() {
  return Summary::isOutermost() && (__gputaint_rank_state() & abi::RankTracks);
}

bool exchanges() {
  return follows() && !Runtime::get().Settings.NcclFolder.empty();
}

/// `--as-needed` drops NCCL from a program if the runtime defines all that the
/// program uses of it.
void loadLibrary() {
  static constinit std::atomic<bool> IsLoaded;
  if (!IsLoaded && !findElsewhere("ncclCommCount"))
#ifdef __HIP_PLATFORM_AMD__
    dlopen("librccl.so.1", RTLD_NOW | RTLD_LOCAL);
#else
    dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL);
#endif
  IsLoaded = true;
}

using RealCall = std::function<int()>;

int callLibrary(const RealCall &Real) {
  loadLibrary();
  bool WasInside = __gputaint_rank_in_library(true);
  int Result = Summary::callUnfollowed([&] { return Status(Real()); });
  __gputaint_rank_in_library(WasInside);
  return Result;
}

/// Follows all that the thread has queued, which \p Real makes NCCL launch.
int launch(const RealCall &Real) {
  std::vector<Split> Splits = std::exchange(group().Splits, {});
  Exchange Taint(std::exchange(group().Operations, {}));
  int Result = callLibrary(Real);
  if (!isAccepted(Result))
    return Result;
  for (const Split &Each : Splits)
    Each.announce();
  Taint.finish();
  for (const Split &Each : Splits)
    Each.finish();
  return Result;
}

/// Outside a group NCCL launches each call at once. In a group, a call that it
/// refuses makes the group's end fail too, so nothing that is queued is used.
int submit(const RealCall &Real) {
  return group().Depth == 0 ? launch(Real) : callLibrary(Real);
}

/// Lists the pieces of an operation. Counts and offsets are in elements.
class Pieces {
public:
  explicit Pieces(Operation &Op) : Op(Op) {}

  /// As a peer, this stands for each rank.
  static constexpr int All = INT_MIN;
  /// Says whether each peer has a piece of its own, one after the other.
  enum Layout : uint8_t { Shared, ByPeer };

  void send(int Peer, const char *Start, size_t Count, Layout How = Shared) {
    add(Op.Sends, Peer, Start, Count, How);
  }
  void receive(int Peer, const char *Start, size_t Count, Layout How = Shared) {
    add(Op.Receives, Peer, Start, Count, How);
  }

  /// Every rank sends to \p Root.
  void toRoot(int Root, const char *From, char *To, size_t Count, Layout How) {
    send(Root, From, Count);
    if (Op.Rank == Root)
      receive(All, To, Count, How);
  }
  /// Every rank receives from \p Root.
  void fromRoot(int Root, const char *From, char *To, size_t Count,
                Layout How) {
    if (Op.Rank == Root)
      send(All, From, Count, How);
    receive(Root, To, Count);
  }
  void amongAll(const char *From, Layout FromHow, char *To, Layout ToHow,
                size_t Count) {
    send(All, From, Count, FromHow);
    receive(All, To, Count, ToHow);
  }
  void varying(const char *From, const size_t *FromCounts, const size_t *FromAt,
               char *To, const size_t *ToCounts, const size_t *ToAt) {
    for (int Peer = 0; Peer < Op.Ranks; ++Peer) {
      send(Peer, From + (FromAt[Peer] * Op.ElementSize), FromCounts[Peer]);
      receive(Peer, To + (ToAt[Peer] * Op.ElementSize), ToCounts[Peer]);
    }
  }

  Pieces &reducing(int Reducer) {
    if (Reducer >= BuiltInOperations)
      reportUnmodelled(
          "the scalar of an operation of ncclRedOpCreatePreMulSum");
    return *this;
  }

private:
  /// A peer that does not exist gets no piece, and NCCL refuses the call.
  void add(std::vector<Piece> &List, int Peer, const char *Start, size_t Count,
           Layout How) const {
    size_t Size = Count * Op.ElementSize;
    for (int Each = 0; Size != 0 && Each < Op.Ranks; ++Each)
      if (Peer == All || Peer == Each)
        List.push_back({Each, Start + (How == ByPeer ? Each * Size : 0), Size});
  }

  Operation &Op;
};

/// Asks NCCL about the communicator. One that does not block refuses such
/// questions while a call is in progress, so this comes before the real call.
bool identify(Operation &Op, unsigned Type) {
  void *Handle = Op.Handle;
  using Question = int(void *, int *);
  loadLibrary();
  if (Type >= std::size(ElementSizes) ||
      REAL_SYMBOL(ncclCommCount, Question)(Handle, &Op.Ranks) != Succeeded ||
      REAL_SYMBOL(ncclCommUserRank, Question)(Handle, &Op.Rank) != Succeeded)
    return false;
  Op.ElementSize = ElementSizes[Type];
  Op.Where = Runtime::get().Stacks.capture();
  Op.Among = findCommunicator(Handle);
  // A thread that drives several ranks need not make each one's device current.
  const KeepLastError Hidden;
  if (int Own = 0, Current = 0;
      REAL_SYMBOL(ncclCommCuDevice, Question)(Handle, &Own) == Succeeded &&
      REAL(GetDevice)(&Current) == Success && Own != Current)
    Op.Context = Own;
  return true;
}

int transfer(Operation Op, unsigned Type, const RealCall &Real,
             const std::function<void(Pieces)> &Describe) {
  if (!follows())
    return callLibrary(Real);
  if (identify(Op, Type)) {
    Describe(Pieces(Op));
    if (!Op.Sends.empty() || !Op.Receives.empty())
      group().Operations.push_back(std::move(Op));
    return submit(Real);
  }
  int Result = callLibrary(Real);
  if (isAccepted(Result))
    __gputaint_rank_untracked(
        concat("taint does not follow ", Op.Function).c_str(),
        exchanges() ? abi::RankConcern::Always : abi::RankConcern::IfSecretNow);
  return Result;
}

/// A process is named by its rank in the largest communicator that it has
/// joined, unless MPI has named it.
void nameProcess(int Rank, int Ranks) {
  Session S(Session::Plain);
  static int Largest = 1;
  if (Ranks <= Largest || (Largest == 1 && RankLog::get().rank()))
    return;
  Largest = Ranks;
  RankLog::get().setRank(S, Rank, Ranks, true);
}

int initialise(void **Out, int Ranks, const UniqueId *Id, int Rank,
               const RealCall &Real) {
  if (!exchanges() || !Out || !Id || Rank < 0 || Rank >= Ranks)
    return callLibrary(Real);
  std::shared_ptr New = openCommunicator(Id->bytes(), Rank, Ranks);
  int Result = callLibrary(Real);
  if (isAccepted(Result)) {
    setCommunicator(*Out, std::move(New));
    nameProcess(Rank, Ranks);
  }
  return Result;
}

int initialiseAll(void **Out, int Ranks, const RealCall &Real) {
  int Result = callLibrary(Real);
  if (!exchanges() || !isAccepted(Result))
    return Result;
  std::random_device Random;
  std::string Id = concat(Random(), ' ', Random());
  for (int Rank = 0; Rank < Ranks; ++Rank)
    setCommunicator(Out[Rank], openCommunicator(Id, Rank, Ranks));
  return Result;
}

int splitUp(void *Handle, int Colour, int Key, void **Out,
            const RealCall &Real) {
  std::shared_ptr Parent = exchanges() ? findCommunicator(Handle) : nullptr;
  if (!Parent)
    return callLibrary(Real);
  group().Splits.push_back({Parent, Colour, Key, Out});
  return submit(Real);
}

/// The handle is forgotten first, since another thread may get its address as
/// soon as NCCL has freed it. The mailboxes close afterwards.
int destroy(void *Handle, const RealCall &Real) {
  std::shared_ptr Known = findCommunicator(Handle);
  setCommunicator(Handle, nullptr);
  return callLibrary(Real);
}

int startGroup(const RealCall &Real) {
  group().Depth += Summary::isOutermost();
  return callLibrary(Real);
}

/// Without \p Launches, NCCL only estimates the time that the group would take.
int endGroup(bool Launches, const RealCall &Real) {
  Group &Own = group();
  if (!Summary::isOutermost() || Own.Depth == 0)
    return callLibrary(Real);
  --Own.Depth;
  if (!Launches && Own.Depth == 0)
    Own.Operations.clear();
  return submit(Real);
}

} // namespace

#define UNPACK(...) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): these are argument lists.
/// Defines \p Symbol as \p Body, in which `Real` calls NCCL's own function.
#define NCCL_CALL(Symbol, Params, Args, Body)                                  \
  extern "C" __attribute__((visibility("default"))) int Symbol Params {        \
    RealCall Real = [&] { return REAL_SYMBOL(Symbol, int Params) Args; };      \
    return Body;                                                               \
  }
/// The body of a function that moves data. \p Listing is a call on its Pieces.
#define NCCL_BODY(Symbol, Kind, Listing)                                       \
  transfer({#Symbol, Operation::Kind, Handle, In}, Type, Real,                 \
           [&](Pieces List) {                                                  \
             using enum Pieces::Layout;                                        \
             List.Listing;                                                     \
           })
#define NCCL_TRANSFER(Symbol, Kind, Params, Args, Listing)                     \
  NCCL_CALL(Symbol, (UNPACK Params, void *Handle, VendorStream In),            \
            (UNPACK Args, Handle, In), NCCL_BODY(Symbol, Kind, Listing))
/// Also defines the variant that takes settings for this one call.
#define NCCL_COLLECTIVE(Symbol, Kind, Params, Args, Listing)                   \
  NCCL_TRANSFER(Symbol, Kind, Params, Args, Listing)                           \
  NCCL_CALL(Symbol##Config,                                                    \
            (UNPACK Params, void *Handle, VendorStream In, void *Config),      \
            (UNPACK Args, Handle, In, Config),                                 \
            NCCL_BODY(Symbol##Config, Kind, Listing))
// NOLINTEND(bugprone-macro-parentheses)

#define BUFFER char *Data, size_t Count, unsigned Type
#define BUFFERS const char *From, char *To, size_t Count, unsigned Type

NCCL_COLLECTIVE(ncclAllReduce, Reduction, (BUFFERS, int Op),
                (From, To, Count, Type, Op),
                reducing(Op).amongAll(From, Shared, To, Shared, Count))
NCCL_COLLECTIVE(ncclReduceScatter, Reduction, (BUFFERS, int Op),
                (From, To, Count, Type, Op),
                reducing(Op).amongAll(From, ByPeer, To, Shared, Count))
NCCL_COLLECTIVE(ncclReduce, Reduction, (BUFFERS, int Op, int Root),
                (From, To, Count, Type, Op, Root),
                reducing(Op).toRoot(Root, From, To, Count, Shared))
NCCL_COLLECTIVE(ncclBroadcast, Collective, (BUFFERS, int Root),
                (From, To, Count, Type, Root),
                fromRoot(Root, From, To, Count, Shared))
NCCL_TRANSFER(ncclBcast, Collective, (BUFFER, int Root),
              (Data, Count, Type, Root),
              fromRoot(Root, Data, Data, Count, Shared))
NCCL_COLLECTIVE(ncclAllGather, Collective, (BUFFERS), (From, To, Count, Type),
                amongAll(From, Shared, To, ByPeer, Count))
NCCL_COLLECTIVE(ncclAlltoAll, Composite, (BUFFERS), (From, To, Count, Type),
                amongAll(From, ByPeer, To, ByPeer, Count))
NCCL_COLLECTIVE(ncclGather, Composite, (BUFFERS, int Root),
                (From, To, Count, Type, Root),
                toRoot(Root, From, To, Count, ByPeer))
NCCL_COLLECTIVE(ncclScatter, Composite, (BUFFERS, int Root),
                (From, To, Count, Type, Root),
                fromRoot(Root, From, To, Count, ByPeer))
NCCL_TRANSFER(ncclSend, PointToPoint, (BUFFER, int Peer),
              (Data, Count, Type, Peer), send(Peer, Data, Count))
NCCL_TRANSFER(ncclRecv, PointToPoint, (BUFFER, int Peer),
              (Data, Count, Type, Peer), receive(Peer, Data, Count))

#ifdef __HIP_PLATFORM_AMD__
// RCCL had these before NCCL had ncclAlltoAll.
NCCL_TRANSFER(ncclAllToAll, Composite, (BUFFERS), (From, To, Count, Type),
              amongAll(From, ByPeer, To, ByPeer, Count))
NCCL_TRANSFER(ncclAllToAllv, Composite,
              (const char *From, const size_t *FromCounts, const size_t *FromAt,
               char *To, const size_t *ToCounts, const size_t *ToAt,
               unsigned Type),
              (From, FromCounts, FromAt, To, ToCounts, ToAt, Type),
              varying(From, FromCounts, FromAt, To, ToCounts, ToAt))
#endif

NCCL_CALL(ncclGroupStart, (), (), startGroup(Real))
NCCL_CALL(ncclGroupEnd, (), (), endGroup(true, Real))
NCCL_CALL(ncclGroupSimulateEnd, (void *Info), (Info), endGroup(false, Real))

NCCL_CALL(ncclCommInitRank, (void **Out, int Ranks, UniqueId Id, int Rank),
          (Out, Ranks, Id, Rank), initialise(Out, Ranks, &Id, Rank, Real))
NCCL_CALL(ncclCommInitRankConfig,
          (void **Out, int Ranks, UniqueId Id, int Rank, void *Config),
          (Out, Ranks, Id, Rank, Config),
          initialise(Out, Ranks, &Id, Rank, Real))
NCCL_CALL(ncclCommInitRankScalable,
          (void **Out, int Ranks, int Rank, int IdCount, UniqueId *Ids,
           void *Config),
          (Out, Ranks, Rank, IdCount, Ids, Config),
          initialise(Out, Ranks, IdCount > 0 ? Ids : nullptr, Rank, Real))
NCCL_CALL(ncclCommInitAll, (void **Out, int Ranks, const int *Devices),
          (Out, Ranks, Devices), initialiseAll(Out, Ranks, Real))
NCCL_CALL(ncclCommSplit,
          (void *Handle, int Colour, int Key, void **Out, void *Config),
          (Handle, Colour, Key, Out, Config),
          splitUp(Handle, Colour, Key, Out, Real))
NCCL_CALL(ncclCommDestroy, (void *Handle), (Handle), destroy(Handle, Real))
NCCL_CALL(ncclCommAbort, (void *Handle), (Handle), destroy(Handle, Real))

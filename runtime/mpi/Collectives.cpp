//===- Collectives.cpp - Whose data reaches whom in each collective -------===//
//
// One handler serves the blocking, nonblocking and persistent forms of a call,
// which differ only in their last parameters. A handler looks only at those
// arguments that MPI says are significant on this rank.
//
//===----------------------------------------------------------------------===//

#include "runtime/mpi/Exchange.h"

#include <numeric>

namespace gputaint::mpi {

namespace {

using Peers = Exchange::Peers;
/// Gives the Nth block of a buffer that has one for each peer.
using Blocks = std::function<Ranges(int)>;

Blocks equalBlocks(const void *Start, int64_t Count, MPI_Datatype Type) {
  return [=, Of = std::optional<Layout>()](int Index) mutable {
    if (!Of)
      Of.emplace(Type);
    return Of->at(addressOf(Start) + (Index * Count * Of->extent()), Count);
  };
}

Blocks variedBlocks(const void *Start, const auto *Counts, const auto *Offsets,
                    MPI_Datatype Type) {
  return [=, Of = std::optional<Layout>()](int Index) mutable {
    if (!Counts || !Offsets)
      return Ranges();
    if (!Of)
      Of.emplace(Type);
    return Of->at(addressOf(Start) + (Offsets[Index] * Of->extent()),
                  Counts[Index]);
  };
}

/// Each block has its own type, and its offset is in bytes.
Blocks variedBlocks(const void *Start, const auto *Counts, const auto *Offsets,
                    const MPI_Datatype *Types) {
  return [=](int Index) {
    return Counts && Offsets && Types && Counts[Index] > 0
               ? Layout(Types[Index])
                     .at(addressOf(Start) + Offsets[Index], Counts[Index])
               : Ranges();
  };
}

/// The ranks from \p Begin up to \p End.
Peers ranks(int Begin, int End) {
  Peers All(End - Begin);
  std::iota(All.begin(), All.end(), Begin);
  return All;
}

Peers everyone(const Exchange &X) { return ranks(0, X.On->peerCount()); }

bool isRoot(const Exchange &X, int Root) {
  return X.On->IsInter ? Root == MPI_ROOT : Root == X.On->Rank;
}

/// Where a reduction's input lies.
const void *inputOf(const Exchange &X) {
  return X.From == MPI_IN_PLACE ? X.To : X.From;
}

/// The peers that a rank of a topology exchanges its blocks with, in order.
struct Neighbours {
  Peers Sources, Destinations;
};

Neighbours neighboursIn(MPI_Comm Handle, const Communicator &On) {
  int Kind = MPI_UNDEFINED, In = 0, Out = 0, IsWeighted = 0;
  if (On.Size != 0 && !On.IsInter)
    PMPI_Topo_test(Handle, &Kind);
  Neighbours Found;
  if (Kind == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(Handle, &In, &Out, &IsWeighted);
    Found = {Peers(In + 1), Peers(Out + 1)};
    std::vector<int> Weights(In + Out + 1);
    PMPI_Dist_graph_neighbors(Handle, In, Found.Sources.data(), Weights.data(),
                              Out, Found.Destinations.data(),
                              Weights.data() + In);
    // The spare elements have kept the pointers from being null.
    Found.Sources.pop_back();
    Found.Destinations.pop_back();
    return Found;
  }
  if (Kind == MPI_GRAPH) {
    PMPI_Graph_neighbors_count(Handle, On.Rank, &In);
    Found.Sources.resize(In);
    if (In != 0)
      PMPI_Graph_neighbors(Handle, On.Rank, In, Found.Sources.data());
  } else if (Kind == MPI_CART) {
    PMPI_Cartdim_get(Handle, &In);
    for (int Dimension = 0, Lower = 0, Upper = 0; Dimension < In; ++Dimension) {
      PMPI_Cart_shift(Handle, Dimension, 1, &Lower, &Upper);
      Found.Sources.insert(Found.Sources.end(), {Lower, Upper});
    }
  }
  Found.Destinations = Found.Sources;
  return Found;
}

void receiveBlocks(Exchange &X, const Blocks &In, const Peers &Sources) {
  for (int Index = 0; int Peer : Sources)
    if (Ranges Block = In(Index++);
        X.From == MPI_IN_PLACE && Peer == X.On->Rank)
      X.keep(Block);
    else
      X.receive(Block, {Peer});
}

/// With MPI_IN_PLACE, a rank's own block stays where it is.
void sendBlocks(Exchange &X, const Blocks &Out, const Peers &Destinations) {
  bool KeepsOwn = X.From == MPI_IN_PLACE || X.To == MPI_IN_PLACE;
  for (int Index = 0; int Peer : Destinations)
    X.send(Out(Index++),
           KeepsOwn && Peer == X.On->Rank ? Peers() : Peers{Peer});
}

/// \name The patterns
/// Each describes a call to \p X, given the blocks of its two buffers.
/// @{
void gatherTo(Exchange &X, const Blocks &Out, const Blocks &In, int Root) {
  if (X.On->isPeer(Root) && X.From != MPI_IN_PLACE)
    X.send(Out(0), {Root});
  if (isRoot(X, Root))
    receiveBlocks(X, In, everyone(X));
}

void scatterFrom(Exchange &X, const Blocks &Out, const Blocks &In, int Root) {
  if (isRoot(X, Root))
    sendBlocks(X, Out, everyone(X));
  if (X.On->isPeer(Root) && X.To != MPI_IN_PLACE)
    X.receive(In(0), {Root});
}

void gatherToAll(Exchange &X, const Blocks &Out, const Blocks &In,
                 const Neighbours &With) {
  Peers Others = With.Destinations;
  if (X.From == MPI_IN_PLACE)
    std::erase(Others, X.On->Rank);
  X.send(X.From == MPI_IN_PLACE ? In(X.On->Rank) : Out(0), Others);
  receiveBlocks(X, In, With.Sources);
}

void allToAll(Exchange &X, const Blocks &Out, const Blocks &In,
              const Neighbours &With) {
  sendBlocks(X, X.From == MPI_IN_PLACE ? In : Out, With.Destinations);
  receiveBlocks(X, In, With.Sources);
}

/// Each rank gets the reduction of \p CountOf(its rank) elements. Between two
/// groups, a rank does not know how the other group divides the result, so each
/// peer gets the taint of the whole input, and takes its own part of it.
void reduceAndScatter(Exchange &X, MPI_Datatype Type,
                      const std::function<int64_t(int)> &CountOf) {
  Layout Of(Type);
  int64_t Before = 0, Own = 0, Total = 0;
  for (int Rank = 0; Rank < X.On->Size; Total += CountOf(Rank++)) {
    if (Rank == X.On->Rank) {
      Before = Total;
      Own = CountOf(Rank);
    }
    if (!X.On->IsInter)
      X.send(
          Of.at(addressOf(inputOf(X)) + (Total * Of.extent()), CountOf(Rank)),
          {Rank});
  }
  if (X.On->IsInter)
    X.send(Of.at(addressOf(X.From), Total), everyone(X));
  X.receive(Of.at(addressOf(X.To), Own), everyone(X), Of.size(),
            X.On->IsInter ? std::optional(Before * Of.size()) : std::nullopt);
}
/// @}

/// One collective call of the program's.
struct Collective {
  Collective(const auto &C, MPI_Comm Handle, const void *From, void *To)
      : X(std::make_shared<Exchange>(C.Name, Handle, From, To)),
        Handle(Handle) {}

  Neighbours peers(bool IsInTopology) const {
    return IsInTopology ? neighboursIn(Handle, *X->On)
                        : Neighbours{everyone(*X), everyone(*X)};
  }

  using Real = std::function<int(void *, void *)>;
  int run(const Real &Make) const {
    return Exchange::run(X, Make, false, nullptr);
  }
  int run(const Real &Make, MPI_Request *Request) const {
    return Exchange::run(X, Make, false, Request);
  }
  int run(const Real &Make, MPI_Info, MPI_Request *Request) const {
    return Exchange::run(X, Make, true, Request);
  }

  std::shared_ptr<Exchange> X;
  MPI_Comm Handle;
};

/// Makes the real call with the arguments given, in which `From` and `To` stand
/// for the buffers that MPI is to use.
#define RUN(...)                                                               \
  This.run([&]([[maybe_unused]] void *From,                                    \
               void *To) { return C(__VA_ARGS__, Handle, Rest...); },          \
           Rest...)

int broadcast(const auto &C, void *To, auto Count, MPI_Datatype Type, int Root,
              MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, MPI_IN_PLACE, To);
  Exchange &X = *This.X;
  Blocks Data = equalBlocks(To, Count, Type);
  Peers Others = everyone(X);
  std::erase(Others, Root);
  if (isRoot(X, Root))
    X.send(Data(0), Others);
  else if (X.On->isPeer(Root))
    X.receive(Data(0), {Root});
  return RUN(To, Count, Type, Root);
}

/// Serves MPI_Gather and MPI_Scatter.
template <auto Pattern>
int rooted(const auto &C, const void *From, auto SendCount,
           MPI_Datatype SendType, void *To, auto Count, MPI_Datatype Type,
           int Root, MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  Pattern(*This.X, equalBlocks(From, SendCount, SendType),
          equalBlocks(To, Count, Type), Root);
  return RUN(From, SendCount, SendType, To, Count, Type, Root);
}

int gatherVaried(const auto &C, const void *From, auto SendCount,
                 MPI_Datatype SendType, void *To, auto Counts, auto Offsets,
                 MPI_Datatype Type, int Root, MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  gatherTo(*This.X, equalBlocks(From, SendCount, SendType),
           variedBlocks(To, Counts, Offsets, Type), Root);
  return RUN(From, SendCount, SendType, To, Counts, Offsets, Type, Root);
}

int scatterVaried(const auto &C, const void *From, auto Counts, auto Offsets,
                  MPI_Datatype SendType, void *To, auto Count,
                  MPI_Datatype Type, int Root, MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  scatterFrom(*This.X, variedBlocks(From, Counts, Offsets, SendType),
              equalBlocks(To, Count, Type), Root);
  return RUN(From, Counts, Offsets, SendType, To, Count, Type, Root);
}

constexpr bool InTopology = true, WithAll = false;

/// Serves MPI_Allgather, MPI_Alltoall and their forms for neighbours.
template <auto Pattern, bool IsInTopology>
int unrooted(const auto &C, const void *From, auto SendCount,
             MPI_Datatype SendType, void *To, auto Count, MPI_Datatype Type,
             MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  Pattern(*This.X, equalBlocks(From, SendCount, SendType),
          equalBlocks(To, Count, Type), This.peers(IsInTopology));
  return RUN(From, SendCount, SendType, To, Count, Type);
}

template <bool IsInTopology>
int gatherToAllVaried(const auto &C, const void *From, auto SendCount,
                      MPI_Datatype SendType, void *To, auto Counts,
                      auto Offsets, MPI_Datatype Type, MPI_Comm Handle,
                      auto... Rest) {
  Collective This(C, Handle, From, To);
  gatherToAll(*This.X, equalBlocks(From, SendCount, SendType),
              variedBlocks(To, Counts, Offsets, Type),
              This.peers(IsInTopology));
  return RUN(From, SendCount, SendType, To, Counts, Offsets, Type);
}

/// Serves the forms that end in `v` and in `w`.
template <bool IsInTopology>
int allToAllVaried(const auto &C, const void *From, auto SendCounts,
                   auto SendOffsets, auto SendTypes, void *To, auto Counts,
                   auto Offsets, auto Types, MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  allToAll(*This.X, variedBlocks(From, SendCounts, SendOffsets, SendTypes),
           variedBlocks(To, Counts, Offsets, Types), This.peers(IsInTopology));
  return RUN(From, SendCounts, SendOffsets, SendTypes, To, Counts, Offsets,
             Types);
}

int reduce(const auto &C, const void *From, void *To, auto Count,
           MPI_Datatype Type, MPI_Op Op, int Root, MPI_Comm Handle,
           auto... Rest) {
  Collective This(C, Handle, From, To);
  Exchange &X = *This.X;
  Layout Of(Root == MPI_PROC_NULL ? MPI_DATATYPE_NULL : Type);
  if (X.On->isPeer(Root))
    X.send(Of.at(addressOf(inputOf(X)), Count), {Root});
  if (isRoot(X, Root))
    X.receive(Of.at(addressOf(To), Count), everyone(X), Of.size());
  return RUN(From, To, Count, Type, Op, Root);
}

/// Which ranks' inputs a rank's result is made from.
enum class Reach : uint8_t { All, UpToOwn, BeforeOwn };

template <Reach Inputs>
int reduceForAll(const auto &C, const void *From, void *To, auto Count,
                 MPI_Datatype Type, MPI_Op Op, MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  Exchange &X = *This.X;
  Peers Senders = everyone(X), Receivers = Senders;
  if (Inputs != Reach::All) {
    int Own = X.On->Rank, Gap = Inputs == Reach::BeforeOwn;
    std::erase_if(Senders, [&](int Peer) { return Peer + Gap > Own; });
    std::erase_if(Receivers, [&](int Peer) { return Own + Gap > Peer; });
  }
  Layout Of(Type);
  X.send(Of.at(addressOf(inputOf(X)), Count), Receivers);
  X.receive(Of.at(addressOf(To), Count), Senders, Of.size());
  return RUN(From, To, Count, Type, Op);
}

/// \p Counts is one count for all ranks, or an array.
int reduceScatter(const auto &C, const void *From, void *To, auto Counts,
                  MPI_Datatype Type, MPI_Op Op, MPI_Comm Handle, auto... Rest) {
  Collective This(C, Handle, From, To);
  reduceAndScatter(*This.X, Type, [&](int Rank) -> int64_t {
    if constexpr (std::is_pointer_v<decltype(Counts)>)
      return Counts ? Counts[Rank] : 0;
    else
      return Counts;
  });
  return RUN(From, To, Counts, Type, Op);
}

} // namespace

} // namespace gputaint::mpi

// Open MPI had persistent collectives as an extension before version 4 of MPI.
#if MPI_VERSION < 4 && defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define PERSISTENT(Name, ...) MPI_CALL(MPIX_##Name##_init, __VA_ARGS__)
#else
#define PERSISTENT(Name, ...)                                                  \
  SINCE_MPI_4(MPI_COUNTED_CALL(MPI_##Name##_init, __VA_ARGS__))
#endif

#define COLLECTIVE(Blocking, Nonblocking, ...)                                 \
  MPI_COUNTED_CALL(MPI_##Blocking, __VA_ARGS__)                                \
  MPI_COUNTED_CALL(MPI_##Nonblocking, __VA_ARGS__)                             \
  PERSISTENT(Blocking, __VA_ARGS__)

COLLECTIVE(Bcast, Ibcast, broadcast)
COLLECTIVE(Gather, Igather, rooted<gatherTo>)
COLLECTIVE(Gatherv, Igatherv, gatherVaried)
COLLECTIVE(Scatter, Iscatter, rooted<scatterFrom>)
COLLECTIVE(Scatterv, Iscatterv, scatterVaried)
COLLECTIVE(Allgather, Iallgather, unrooted<gatherToAll, WithAll>)
COLLECTIVE(Allgatherv, Iallgatherv, gatherToAllVaried<WithAll>)
COLLECTIVE(Alltoall, Ialltoall, unrooted<allToAll, WithAll>)
COLLECTIVE(Alltoallv, Ialltoallv, allToAllVaried<WithAll>)
COLLECTIVE(Alltoallw, Ialltoallw, allToAllVaried<WithAll>)
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather,
           unrooted<gatherToAll, InTopology>)
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv,
           gatherToAllVaried<InTopology>)
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall,
           unrooted<allToAll, InTopology>)
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, allToAllVaried<InTopology>)
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, allToAllVaried<InTopology>)
COLLECTIVE(Reduce, Ireduce, reduce)
COLLECTIVE(Allreduce, Iallreduce, reduceForAll<Reach::All>)
COLLECTIVE(Scan, Iscan, reduceForAll<Reach::UpToOwn>)
COLLECTIVE(Exscan, Iexscan, reduceForAll<Reach::BeforeOwn>)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, reduceScatter)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, reduceScatter)

//===- Nccl.cpp - Summaries of NCCL's and RCCL's collectives --------------===//
//
// No taint travels between ranks: a collective of our own would hang if one
// rank lacked the runtime. Each rank takes the others to be like itself, and
// says so.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Summary.h"

using namespace gputaint::api;

namespace {

class Collective {
public:
  Collective(const Summary &S, void *Communicator, size_t Count, unsigned Type)
      : S(S), Count(Count) {
    // Indexed by ncclDataType_t.
    constexpr uint8_t Sizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
    Size = Type < std::size(Sizes) ? Sizes[Type] : 0;
    if (REAL_SYMBOL(ncclCommCount, Status(void *, int *))(Communicator,
                                                          &Ranks) != Success ||
        REAL_SYMBOL(ncclCommUserRank,
                    Status(void *, int *))(Communicator, &Rank) != Success ||
        Size == 0)
      S.giveUp();
    else if (Ranks > 1)
      reportUnmodelled(
          "a collective between ranks: the others' data is taken to be as "
          "secret as this one's");
  }

  /// Gives the part \p ToPart of \p To the taint of a part of \p From.
  void move(const char *To, int ToPart, const char *From, int FromPart) const {
    gputaint_view Target = elements(To, ToPart),
                  Source = elements(From, FromPart);
    if (Target.start != Source.start)
      S.clean(Target);
    S.add(Target, Source);
  }

  void gather(const char *To, const char *From) const {
    for (int Part = 0; Part < Ranks; ++Part)
      move(To, Part, From, 0);
  }
  void scatter(const char *To, const char *From) const {
    move(To, 0, From, Rank);
  }
  void moveAtRoot(int Root, const char *To, const char *From) const {
    if (Rank == Root)
      move(To, 0, From, 0);
  }

private:
  gputaint_view elements(const char *Start, int Part) const {
    return {Start + (Part * Count * Size), Count, Size, Size, 1, 0, 1, 0};
  }

  const Summary &S;
  size_t Count, Size;
  int Ranks = 0, Rank = 0;
};

} // namespace

#define BUFFERS const char *From, char *To, size_t Count, unsigned Type
#define COLLECTIVE(Symbol, Params, Args, Step)                                 \
  SUMMARIZE(Symbol, (UNPACK Params, void *Communicator, VendorStream In),      \
            (UNPACK Args, Communicator, In), In,                               \
            Collective(S, Communicator, Count, Type).Step)

COLLECTIVE(ncclAllReduce, (BUFFERS, int Op), (From, To, Count, Type, Op),
           move(To, 0, From, 0))
COLLECTIVE(ncclReduce, (BUFFERS, int Op, int Root),
           (From, To, Count, Type, Op, Root), moveAtRoot(Root, To, From))
COLLECTIVE(ncclBroadcast, (BUFFERS, int Root), (From, To, Count, Type, Root),
           moveAtRoot(Root, To, From))
COLLECTIVE(ncclBcast, (char *To, size_t Count, unsigned Type, int Root),
           (To, Count, Type, Root), moveAtRoot(Root, To, To))
COLLECTIVE(ncclAllGather, (BUFFERS), (From, To, Count, Type), gather(To, From))
COLLECTIVE(ncclReduceScatter, (BUFFERS, int Op), (From, To, Count, Type, Op),
           scatter(To, From))

//===- Track.cpp - The calls that tracked code makes ----------------------===//
//
// The pass inlines these with constant arguments, which leaves only the case
// at hand. A mask has one bit for each byte of the access.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Block.h"
#include "runtime/device/TaintMap.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

GPUTAINT_INLINE uint64_t number(const void *P) {
  return reinterpret_cast<uint64_t>(P);
}

/// The bytes from \p Address to the end of its shadow word, up to \p Left.
GPUTAINT_INLINE uint32_t stepAt(uint64_t Address, uint64_t Left) {
  uint32_t Room = abi::BytesPerWord - (Address % abi::BytesPerWord);
  return Left < Room ? uint32_t(Left) : Room;
}

GPUTAINT_INLINE bool isOneOf(char C, const char *Set) {
  while (*Set && *Set != C)
    ++Set;
  return *Set != 0;
}

struct PrintfScanner {
  const abi::Area *Areas;
  uint64_t Site, Next;
  uint32_t Tainted = 0;

  GPUTAINT_INLINE void check(uint64_t Address, uint32_t Size) {
    Tainted +=
        __builtin_popcount(accessAnywhere(Areas, Address, Size, 0, 0, Site));
  }

  template <typename T> GPUTAINT_INLINE T argument() {
    Next = (Next + sizeof(T) - 1) & -sizeof(T);
    check(Next, sizeof(T));
    Next += sizeof(T);
    return reinterpret_cast<const T *>(Next)[-1];
  }

  GPUTAINT_INLINE void string(const char *Text, uint32_t Limit) {
    for (uint32_t I = 0; Text && I < Limit; ++I) {
      check(number(Text + I), 1);
      if (!Text[I])
        break;
    }
  }

  /// Returns the last character of the conversion that starts at \p At.
  GPUTAINT_INLINE const char *conversion(const char *At) {
    uint32_t Precision = ~0U;
    bool Wide = false, AfterDot = false;
    for (; isOneOf(*At, "#+- .*0123456789hlzjt"); ++At) {
      if (*At == '.')
        AfterDot = true, Precision = 0;
      else if (*At == '*' && !AfterDot)
        argument<uint32_t>();
      else if (*At == '*')
        Precision = argument<uint32_t>();
      else if (AfterDot && *At >= '0' && *At <= '9')
        Precision = (Precision * 10) + (*At - '0');
      Wide |= isOneOf(*At, "lzjt");
    }
    if (*At == 's')
      string(reinterpret_cast<const char *>(argument<uint64_t>()), Precision);
    else if (isOneOf(*At, Wide ? "diouxXeEfFgGaAp" : "eEfFgGaAp"))
      argument<uint64_t>();
    else if (isOneOf(*At, "diouxXc"))
      argument<uint32_t>();
    return *At ? At : At - 1;
  }
};

/// Returns the first of \p Count adjacent chunks, plus one; or 0.
GPUTAINT_INLINE uint32_t takeChunks(abi::Runtime &RT, uint32_t Count) {
  constexpr uint32_t Sweeps = 64;
  auto *Taken = inGlobalMemory<uint64_t>(RT.ScratchTaken);
  uint64_t Run = (uint64_t(1) << Count) - 1;
  for (uint32_t Try = 0; Try < Sweeps * RT.ScratchPools; ++Try) {
    uint32_t Pool =
        (processorId() * abi::PoolsPerProcessor + Try) % RT.ScratchPools;
    uint64_t Seen = __atomic_fetch_or(Taken + Pool, 0, __ATOMIC_RELAXED);
    for (uint32_t First = 0; First + Count <= abi::ChunksPerPool;) {
      if (Seen & Run << First)
        ++First;
      else if (__atomic_compare_exchange_n(Taken + Pool, &Seen,
                                           Seen | Run << First, false,
                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return (Pool * abi::ChunksPerPool) + First + 1;
    }
  }
  return 0;
}

GPUTAINT_INLINE uint32_t chunksFor(uint32_t Words) {
  return ((Words + 1) * sizeof(uint32_t) + abi::ScratchChunkBytes - 1) /
         abi::ScratchChunkBytes;
}

} // namespace

extern "C" {

void *__gputaint_resolve(const void *Pointer) {
  return findRegion(number(Pointer));
}

uint32_t __gputaint_load(uint32_t Kind, void *Origin, uint64_t Extent,
                         uint32_t *Shadow, const void *Pointer, uint32_t Size,
                         uint32_t Align, const void *Site, uint32_t Fences) {
  Place P{Space(Kind), Origin, Extent, Shadow};
  if (Fences & abi::FenceBefore)
    P.fence();
  return P.access({number(Pointer), Size, Align, 0, 0, number(Site)});
}

/// Taints the bytes in \p Set and cleans those in \p Clear. FenceAfter orders
/// the former before the program's store, and FenceBefore the latter after it.
void __gputaint_store(uint32_t Kind, void *Origin, uint64_t Extent,
                      uint32_t *Shadow, const void *Pointer, uint32_t Size,
                      uint32_t Align, const void *Site, uint32_t Fences,
                      uint32_t Set, uint32_t Clear) {
  Place P{Space(Kind), Origin, Extent, Shadow};
  if (Fences && !(Set | Clear))
    return;
  if (Fences & abi::FenceBefore)
    P.fence();
  P.access({number(Pointer), Size, Align, Set, Clear, number(Site)});
  if (Fences & abi::FenceAfter)
    P.fence();
}

GPUTAINT_OUTLINED void __gputaint_fill(uint32_t Kind, void *Origin,
                                       uint64_t Extent, uint32_t *Shadow,
                                       const void *Pointer, uint64_t Size,
                                       const void *Site, uint32_t Tainted) {
  Place P{Space(Kind), Origin, Extent, Shadow};
  for (uint64_t At = number(Pointer), End = At + Size; At != End;) {
    uint32_t Step = stepAt(At, End - At), All = abi::lowBits(Step);
    P.access({At, Step, 1, Tainted ? All : 0, Tainted ? 0 : All, number(Site)});
    At += Step;
  }
}

/// The ranges may overlap. With \p Tainted, every byte arrives tainted.
GPUTAINT_OUTLINED void __gputaint_copy(uint32_t ToKind, void *ToOrigin,
                                       uint64_t ToExtent, uint32_t *ToShadow,
                                       const void *To, uint32_t FromKind,
                                       void *FromOrigin, uint64_t FromExtent,
                                       uint32_t *FromShadow, const void *From,
                                       uint64_t Size, const void *Site,
                                       uint32_t Tainted) {
  Place Target{Space(ToKind), ToOrigin, ToExtent, ToShadow};
  Place Source{Space(FromKind), FromOrigin, FromExtent, FromShadow};
  bool Backwards = number(To) - number(From) < Size;
  for (uint64_t Done = 0; Done < Size;) {
    uint32_t Step = stepAt(0, Size - Done), All = abi::lowBits(Step);
    uint64_t At = Backwards ? Size - Done - Step : Done;
    uint32_t Mask =
        Tainted
            ? All
            : Source.access({number(From) + At, Step, 1, 0, 0, number(Site)});
    Target.access({number(To) + At, Step, 1, Mask, All & ~Mask, number(Site)});
    Done += Step;
  }
}

GPUTAINT_OUTLINED void __gputaint_printf(const abi::Area *Areas,
                                         const char *Format, const void *Values,
                                         const void *Site, uint32_t Tainted) {
  abi::Runtime *RT = runtime();
  if (!RT || !Format || !loadRelaxed(&RT->SecretsLive))
    return;
  PrintfScanner Scanner{Areas, number(Site), number(Values)};
  Scanner.string(Format, ~0U);
  for (const char *At = Format; *At; ++At)
    if (*At == '%')
      At = Scanner.conversion(At + 1);
  if (Tainted || Scanner.Tainted)
    report(Finding::LeakToPrintf, number(Site), 0, Scanner.Tainted);
}

/// For a printf that sends its parts one by one: \p Size bytes of a string, and
/// \p Bytes secret bytes of other arguments.
GPUTAINT_OUTLINED void __gputaint_print_part(const abi::Area *Areas,
                                             const char *Text, uint64_t Size,
                                             uint32_t Bytes, const void *Site,
                                             uint32_t Tainted) {
  abi::Runtime *RT = runtime();
  if (!RT || !loadRelaxed(&RT->SecretsLive))
    return;
  PrintfScanner Scanner{Areas, number(Site), 0, Bytes};
  Scanner.string(Text, Size);
  if (Tainted || Scanner.Tainted)
    report(Finding::LeakToPrintf, number(Site), 0, Scanner.Tainted);
}

uint32_t __gputaint_untracked(const void *Site) { return giveUp(number(Site)); }

/// Every thread of the block calls this first.
void __gputaint_clear_shared_shadow(uint32_t *Shadow, uint32_t Words) {
#pragma nounroll
  for (uint32_t I = threadRank(); I < Words; I += blockThreads())
    Shadow[I] = 0;
  blockBarrier();
}

/// Every thread of the block calls this first. Returns \p Words clean words of
/// global memory, or null; then each shared access falls under rule 9.
uint32_t *__gputaint_lease_shared_shadow(uint32_t Words,
                                         unsigned char *Borrowed,
                                         uint64_t BorrowedSize) {
  abi::Runtime *RT = runtime();
  if (!RT || BorrowedSize == 0)
    return nullptr;
  uint32_t Chunk = 0;
  if (threadRank() == 0) {
    Chunk = takeChunks(*RT, chunksFor(Words));
    deviceFence();
  }
  Chunk = broadcast(Chunk, Borrowed, BorrowedSize);
  if (Chunk == 0)
    return nullptr;
  auto *Lease = inGlobalMemory<uint32_t>(
      RT->Scratch + (uint64_t(Chunk - 1) * abi::ScratchChunkBytes));
  if (threadRank() == 0)
    Lease[0] = blockThreads();
  __gputaint_clear_shared_shadow(Lease + 1, Words);
  return Lease + 1;
}

/// \p Lanes call this together, once no other thread is left. Clears the
/// shadow, and returns whether the \p Extent bytes that it covers may hold a
/// secret.
uint32_t __gputaint_take_shared_taint(uint32_t *Shadow, uint64_t Extent,
                                      LaneMask Lanes) {
  uint32_t Seen = !runtime() || Extent == 0;
#pragma nounroll
  for (uint32_t I = rankAmong(Lanes); I < abi::wordsFor(Extent);
       I += countOf(Lanes)) {
    Seen |= loadRelaxed(Shadow + I);
    Shadow[I] = 0;
  }
  return anyAmong(Lanes, Seen != 0);
}

/// Every thread of the block calls this last.
void __gputaint_return_shared_shadow(uint32_t *Shadow, uint32_t Words) {
  if (!Shadow || !isLastOut(Shadow - 1))
    return;
  abi::Runtime &RT = *runtime();
  uint64_t Chunk = (number(Shadow) - RT.Scratch) / abi::ScratchChunkBytes;
  uint64_t Run = (uint64_t(1) << chunksFor(Words)) - 1;
  deviceFence();
  __atomic_fetch_and(inGlobalMemory<uint64_t>(RT.ScratchTaken) +
                         (Chunk / abi::ChunksPerPool),
                     ~(Run << Chunk % abi::ChunksPerPool), __ATOMIC_RELAXED);
}

} // extern "C"

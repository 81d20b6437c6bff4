//===- Service.cpp - The kernel that does the host's work on the map ------===//
//
// It runs in the stream of the copy or fill that it mirrors, so that taint
// follows the program's own ordering. Each thread takes whole shadow words.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Events.h"

using namespace gputaint;
using namespace gputaint::device;
using abi::BytesPerWord;
using abi::Request;

GPUTAINT_INLINE uint64_t device::linkState() { return 0; }

namespace {

GPUTAINT_INLINE uint32_t *wordOf(uint64_t Bitmap, uint64_t Address) {
  return inGlobalMemory<uint32_t>(Bitmap + abi::wordOffset(Address));
}

GPUTAINT_INLINE uint32_t readBits(uint64_t Bitmap, uint64_t Address,
                                  uint32_t Count) {
  const uint32_t *Word = wordOf(Bitmap, Address);
  uint32_t Bit = Address % BytesPerWord, Bits = loadRelaxed(Word) >> Bit;
  if (Bit + Count > BytesPerWord)
    Bits |= loadRelaxed(Word + 1) << (BytesPerWord - Bit);
  return Bits & abi::lowBits(Count);
}

GPUTAINT_INLINE void zeroBytes(uint64_t Address, uint32_t Mask) {
  if (Mask == ~0U)
    __builtin_memset_inline(
        __builtin_assume_aligned(inGlobalMemory<char>(Address), BytesPerWord),
        0, BytesPerWord);
  else
    for (; Mask; Mask &= Mask - 1)
      inGlobalMemory<char>(Address)[__builtin_ctz(Mask)] = 0;
}

GPUTAINT_INLINE void moveBytes(uint64_t To, uint64_t From, uint32_t Count,
                               uint32_t Zeros) {
  for (uint32_t I = 0; I < Count; ++I)
    inGlobalMemory<char>(To)[I] =
        Zeros >> I & 1 ? '\0' : inGlobalMemory<char>(From)[I];
}

/// Visits every \p Stride th shadow word of the runs, from \p Item on, with the
/// bytes that it covers, their run, and their offset in it.
template <typename Fn>
GPUTAINT_INLINE void forWords(uint64_t Start, uint64_t Width, uint64_t Runs,
                              uint64_t Pitch, uint64_t Item, uint64_t Stride,
                              Fn Visit) {
  uint64_t WordsPerRun = abi::wordsFor(Width) + 1;
  for (; Item < WordsPerRun * Runs; Item += Stride) {
    uint64_t Run = Item / WordsPerRun, Word = Item % WordsPerRun;
    uint64_t First = Start + (Run * Pitch), Phase = First % BytesPerWord;
    uint64_t Begin = Word ? (Word * BytesPerWord) - Phase : 0;
    uint64_t End = ((Word + 1) * BytesPerWord) - Phase;
    if (Begin < Width)
      Visit(First + Begin, uint32_t((End < Width ? End : Width) - Begin), Run,
            Begin);
  }
}

/// Handles the \p Count bytes at \p Address, which share one word.
GPUTAINT_INLINE void serve(const Request &R, uint64_t Address, uint64_t From,
                           uint32_t Count) {
  uint32_t Bit = Address % BytesPerWord, Range = abi::lowBits(Count) << Bit;
  if (R.Op == Request::Inspect) {
    if (uint32_t Found = readBits(R.To.Bitmap, Address, Count))
      recordEvent(*inGlobalMemory<abi::Runtime>(R.Runtime), R.Guard, R.Site, 0,
                  Found, false, thisLaunch());
    return;
  }
  uint32_t New = R.Op == Request::Set || (R.Op == Request::Spread && !R.Cleans)
                     ? Range
                     : 0;
  if (R.Op == Request::Copy || R.Op == Request::Deliver ||
      R.Op == Request::Redact)
    New = readBits(R.From.Bitmap, From, Count) << Bit;
  if (R.Op == Request::Redact)
    return moveBytes(Address, From, Count, New >> Bit);

  uint32_t Leaked = R.Guard == abi::Finding::None ? 0 : New;
  if (Leaked && R.Guarded)
    Leaked &= *wordOf(R.Guarded, Address);
  if (R.Op == Request::Deliver) {
    moveBytes(Address, From, Count, Leaked >> Bit);
    New &= ~Leaked;
  }
  uint32_t *Word = wordOf(R.To.Bitmap, Address),
           Old = loadRelaxed(Word) & Range;
  if (R.Op == Request::Erase)
    zeroBytes(Address - Bit, Old);
  if (New & ~Old)
    __atomic_fetch_or(Word, New, __ATOMIC_RELAXED);
  if (Old & ~New)
    __atomic_fetch_and(Word, ~(Old & ~New), __ATOMIC_RELAXED);
  if (Leaked)
    recordEvent(*inGlobalMemory<abi::Runtime>(R.Runtime), R.Guard, R.Site,
                Address, Leaked >> Bit, R.Op == Request::Deliver, thisLaunch());
}

__attribute__((address_space(3), loader_uninitialized)) uint32_t LineIsTainted;

/// A source with no bitmap is all tainted.
GPUTAINT_INLINE void spread(const Request &R, uint64_t Thread,
                            uint64_t Threads) {
  bool Together = abi::hasLongLines(R);
  uint32_t Team = Together ? blockThreads() : 1, Rank = Thread % Team;
  for (uint64_t Line = Thread / Team; Line < R.Rows * R.Layers;
       Line += Threads / Team) {
    auto ForLine = [&](const Request::Side &S, auto Visit) {
      forWords(S.Address + (Line % R.Rows * S.Pitch) +
                   (Line / R.Rows * S.LayerPitch),
               S.Width, S.Runs, S.RunPitch, Rank, Team, Visit);
    };
    uint32_t Any = !R.From.Bitmap;
    if (!Any)
      ForLine(R.From,
              [&](uint64_t Address, uint32_t Count, uint64_t, uint64_t) {
                Any |= readBits(R.From.Bitmap, Address, Count);
              });
    if (Together) {
      LineIsTainted = 0;
      blockBarrier();
      if (Any)
        LineIsTainted = 1;
      blockBarrier();
      Any = LineIsTainted;
      blockBarrier();
    }
    if (Any)
      ForLine(R.To, [&](uint64_t Address, uint32_t Count, uint64_t, uint64_t) {
        serve(R, Address, 0, Count);
      });
  }
}

} // namespace

GPUTAINT_KERNEL void __gputaint_service(Request R) {
  uint64_t Threads = uint64_t(gridWidth()) * blockThreads(),
           Thread = (uint64_t(blockIndex().X) * blockThreads()) + threadRank();
  if (R.Op == Request::Spread)
    return spread(R, Thread, Threads);
  forWords(
      R.To.Address, R.Width, R.Rows, R.To.Pitch, Thread, Threads,
      [&](uint64_t Address, uint32_t Count, uint64_t Row, uint64_t Offset) {
        serve(R, Address, R.From.Address + (Row * R.From.Pitch) + Offset,
              Count);
      });
}

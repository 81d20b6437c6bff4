//===- Service.cpp - The kernel that does the host's work on the map ------===//
//
// It runs in the stream of the copy or fill that it mirrors, so that taint
// follows the program's own ordering. Each thread takes whole shadow words.
//
//===----------------------------------------------------------------------===//

#include "common/abi/Service.h"

#include "runtime/device/Events.h"
#include "runtime/device/HeapBlocks.h"
#include "runtime/device/Lookup.h"

using namespace gputaint;
using namespace gputaint::device;
using abi::BytesPerWord;
using abi::Request;

namespace {

GPUTAINT_INLINE const abi::Runtime &runtimeOf(const Request &R) {
  return *inGlobalMemory<const abi::Runtime>(R.Runtime);
}

GPUTAINT_INLINE uint64_t entryOf(const Request &R, uint64_t Address) {
  return device::entryOf(runtimeOf(R).Tables, Address);
}

GPUTAINT_INLINE uint32_t *stagedWord(const Request &R, uint64_t Address,
                                     uint64_t Bitmap = 0) {
  return inGlobalMemory<uint32_t>(R.Staged + Bitmap + abi::wordOffset(Address));
}

GPUTAINT_INLINE abi::Event &eventOf(const Request &R) {
  return *inGlobalMemory<abi::Event>(R.Event);
}

/// The word of the source's taint that has the bit of \p Address.
GPUTAINT_INLINE uint32_t sourceWord(const Request &R, uint64_t Address) {
  return loadRelaxed(R.Staged && R.Op == Request::Copy
                         ? stagedWord(R, Address)
                         : wordOf(entryOf(R, Address), Address));
}

/// The bits may lie in two words, and those in two pages.
GPUTAINT_INLINE uint32_t readBits(const Request &R, uint64_t Address,
                                  uint32_t Count) {
  uint32_t Bit = Address % BytesPerWord, Bits = sourceWord(R, Address) >> Bit;
  if (Bit + Count > BytesPerWord)
    Bits |= sourceWord(R, Address + BytesPerWord) << (BytesPerWord - Bit);
  return Bits & abi::lowBits(Count);
}

/// Adds the bytes that \p Mask picks to the request's event. Bit N stands for
/// the byte at \p Address + N, unless \p Address is 0.
GPUTAINT_INLINE void addBytes(const Request &R, uint64_t Address,
                              uint32_t Mask) {
  abi::Event &E = eventOf(R);
  __atomic_fetch_add(&E.Bytes, __builtin_popcount(Mask), __ATOMIC_RELAXED);
  if (Address) {
    __atomic_fetch_max(&E.InvertedLeast,
                       ~abi::leakKey(Address + __builtin_ctz(Mask), 1),
                       __ATOMIC_RELAXED);
    __atomic_fetch_max(&E.Greatest,
                       abi::leakKey(Address + 31 - __builtin_clz(Mask), 1),
                       __ATOMIC_RELAXED);
  }
}

GPUTAINT_INLINE void reportCopy(const Request &R, uint64_t Address,
                                uint32_t Mask) {
  abi::Event &E = eventOf(R);
  addBytes(R, Address, Mask);
  // A launch's number is never 0, which a new event holds.
  uint32_t Launch = launchNumber() | 1U << 31;
  if (__atomic_exchange_n(&E.Origin, Launch, __ATOMIC_RELAXED) == Launch)
    return;
  __atomic_fetch_add(&E.Count, 1, __ATOMIC_RELAXED);
  E.HasThread = 1;
  ring(R.Doorbell, E);
}

/// Each replay of a graph's node has the same launch number, so the last block
/// of a launch makes the event forget it. The blocks' shares add up to 2^32,
/// and so the sum is 0 again just when every launch that has begun is over.
GPUTAINT_INLINE void finishCopy(const Request &R) {
  blockBarrier();
  if (threadRank() != 0)
    return;
  abi::Event &E = eventOf(R);
  uint32_t Share = blockIndex().X == 0 ? 1 - gridWidth() : 1;
  deviceFence();
  if (__atomic_add_fetch(&E.Thread, Share, __ATOMIC_RELAXED) == 0)
    __atomic_store_n(&E.Origin, 0, __ATOMIC_RELAXED);
}

GPUTAINT_INLINE void sign(const Request &R) {
  abi::Event &E = eventOf(R);
  auto &Out = *inGlobalMemory<abi::Receipt>(R.Doorbell);
  Out.Bytes = E.Bytes;
  Out.Begin = ~E.InvertedLeast / abi::leakKey(1, 0);
  Out.End = (E.Greatest / abi::leakKey(1, 0)) + 1;
  E.Bytes = E.InvertedLeast = E.Greatest = 0;
  __atomic_store_n(&Out.IsSigned, 1, __ATOMIC_RELEASE);
}

/// Changes some bits of a word from \p Old to \p New, and leaves the others.
GPUTAINT_INLINE void replaceBits(uint32_t *Word, uint32_t Old, uint32_t New) {
  if (New & ~Old)
    __atomic_fetch_or(Word, New, __ATOMIC_RELAXED);
  if (Old & ~New)
    __atomic_fetch_and(Word, ~(Old & ~New), __ATOMIC_RELAXED);
}

GPUTAINT_INLINE void zeroBytes(uint64_t Address, uint32_t Mask) {
  if (Mask == ~0U && Address % BytesPerWord == 0)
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
    // Most requests have one run, and need no division.
    uint64_t Run = 0;
    if (Item >= WordsPerRun)
      Run = Item / WordsPerRun;
    uint64_t Word = Item - (Run * WordsPerRun);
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
  if (R.Op == Request::Tally) {
    if (uint32_t Found = readBits(R, Address, Count))
      addBytes(R, Address, Found);
    return;
  }
  if (R.Op == Request::Download) {
    uint32_t Arrives = readBits(R, From, Count) << Bit,
             *Word = stagedWord(R, Address);
    replaceBits(Word, loadRelaxed(Word) & Range, Arrives);
    if (uint32_t Leaked =
            Arrives & ~loadRelaxed(stagedWord(R, Address, R.To.DataOffset)))
      reportCopy(R, 0, Leaked);
    return;
  }
  uint32_t New = R.Op == Request::Set || (R.Op == Request::Spread && !R.Cleans)
                     ? Range
                     : 0;
  if (R.Op == Request::Copy || R.Op == Request::Deliver ||
      R.Op == Request::Redact)
    New = readBits(R, From, Count) << Bit;
  uint64_t Data = Address + R.To.DataOffset, Source = From + R.From.DataOffset;
  if (R.Op == Request::Redact)
    return moveBytes(Data, Source, Count, New >> Bit);

  uint64_t Entry = entryOf(R, Address);
  uint32_t Guard = R.Event && New ? guardOf(Entry, Address) : 0, Leaked = 0;
  if (Guard)
    Leaked =
        New & guardWordOf(runtimeOf(R).GuardPatterns, Guard, Address).Reported;
  if (R.Op == Request::Deliver) {
    moveBytes(Data, Source, Count, Leaked >> Bit);
    New &= ~Leaked;
  }
  uint32_t *Word = wordOf(Entry, Address), Old = loadRelaxed(Word) & Range;
  if (R.Op == Request::Erase)
    zeroBytes(Data - Bit, Old);
  if (R.Op == Request::Retire && R.Zeroes && eventOf(R).Bytes != 0)
    zeroBytes(Data - Bit, Range);
  replaceBits(Word, Old, R.OnlyAdds ? New | Old : New);
  if (Leaked)
    reportCopy(R, Address - Bit, Leaked);
}

__attribute__((address_space(3), loader_uninitialized)) uint32_t LineIsTainted;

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
    uint32_t Any = !R.From.Address;
    if (!Any)
      ForLine(R.From, [&](uint64_t Address, uint32_t Count, uint64_t,
                          uint64_t) { Any |= readBits(R, Address, Count); });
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
  if (R.Op == Request::Sign)
    return sign(R);
  if (R.Op == Request::ZeroHeap)
    return HeapBlocks(R.To.Address, R.Rows).zeroAll(Thread, Threads);
  if (R.Op == Request::Spread)
    spread(R, Thread, Threads);
  else
    forWords(
        R.To.Address, R.Width, R.Rows, R.To.Pitch, Thread, Threads,
        [&](uint64_t Address, uint32_t Count, uint64_t Row, uint64_t Offset) {
          serve(R, Address, R.From.Address + (Row * R.From.Pitch) + Offset,
                Count);
        });
  if (R.Event && R.Doorbell)
    finishCopy(R);
}

//===- Service.cpp - The kernel that does the host's work on the map ------===//
//
// The host launches this kernel in the stream of each copy, fill or free that
// changes taint, so that the map changes in the program's own order.
// common/abi/Service.h lists the requests.
//
// forWords() cuts a request's range at the words of the map, and shares those
// out among the threads. serveWord() then does the request for one word: it
// reads the source's taint, applies the guards, and writes the result. One
// kernel serves both layouts of the map; see common/abi/TaintWords.h.
//
//===----------------------------------------------------------------------===//

#include "common/abi/Service.h"

#include "runtime/device/Events.h"
#include "runtime/device/HeapBlocks.h"
#include "runtime/device/Lookup.h"

using namespace gputaint;
using namespace gputaint::device;
using abi::Request;

namespace {

GPUTAINT_INLINE const abi::Runtime &runtimeOf(const Request &R) {
  return *inGlobalMemory<const abi::Runtime>(R.Runtime);
}

GPUTAINT_INLINE uint64_t entryOf(const Request &R, uint64_t Address) {
  return device::entryOf(runtimeOf(R).Tables, Address);
}

GPUTAINT_INLINE uint32_t *mapWord(const Request &R, uint64_t Entry,
                                  uint64_t Address) {
  return inGlobalMemory<uint32_t>(
      R.Map.bitmapOf(Entry) + abi::wordOffset(R.Map, Address % abi::PageBytes));
}

GPUTAINT_INLINE uint32_t *stagedWord(const Request &R, uint64_t Address,
                                     uint64_t Bitmap = 0) {
  return inGlobalMemory<uint32_t>(R.Staged + Bitmap +
                                  abi::wordOffset(R.Map, Address));
}

/// Returns the position of \p Address among the bytes that its word covers.
GPUTAINT_INLINE uint32_t phaseOf(const Request &R, uint64_t Address) {
  return uint32_t(Address) & (abi::bytesPerWord(R.Map) - 1);
}

/// Returns an event of the request. With labels, index 1 is the event for
/// crossings: secrets that arrive where only other secrets are allowed.
GPUTAINT_INLINE abi::Event &eventOf(const Request &R, uint32_t Index = 0) {
  return inGlobalMemory<abi::Event>(R.Event)[Index];
}

/// Returns the word that holds the taint of the source's byte at \p Address.
GPUTAINT_INLINE uint32_t sourceWord(const Request &R, uint64_t Address) {
  return loadRelaxed(R.Staged && R.Op != Request::Download
                         ? stagedWord(R, Address)
                         : mapWord(R, entryOf(R, Address), Address));
}

/// Returns the taint of \p Count bytes of the source, moved down to bit 0. It
/// may come from two words, and those may belong to two pages.
GPUTAINT_INLINE uint32_t readBits(const Request &R, uint64_t Address,
                                  uint32_t Count) {
  uint32_t Bit = phaseOf(R, Address) * R.Map.bitsPerByte(),
           Length = Count * R.Map.bitsPerByte(),
           Bits = sourceWord(R, Address) >> Bit;
  if (Bit + Length > 32)
    Bits |= sourceWord(R, Address + Count - 1) << (32 - Bit);
  return Bits & abi::lowBits(Length);
}

/// Returns \p Word with the taint of only those bytes that have all the bits of
/// Request::Labels.
GPUTAINT_INLINE uint32_t keepMatching(const Request &R, uint32_t Word) {
  return Word &
         ~abi::wholeBytes(R.Map, ~Word & abi::wordOfLabels(R.Map, R.Labels));
}

/// Adds the bytes that are tainted in the word \p Taint to \p E. \p Address is
/// that of the word's first byte, or 0 if the event is to get no addresses.
GPUTAINT_INLINE void addBytes(const Request &R, abi::Event &E, uint64_t Address,
                              uint32_t Taint, uint32_t Allowed = 0) {
  if (R.Map.HasLabels)
    __atomic_fetch_or(
        reinterpret_cast<uint32_t *>(&E.Labels),
        abi::seenLabels(
            abi::labelsIn(R.Map, Taint),
            Allowed ? abi::labelsIn(R.Map, abi::foreignLabels(Taint, Allowed))
                    : 0,
            abi::labelsIn(R.Map, Allowed)),
        __ATOMIC_RELAXED);
  uint32_t Mask = abi::maskOfBytes(R.Map, Taint);
  if (Address) {
    __atomic_fetch_max(&E.InvertedLeast,
                       ~abi::leakKey(Address + __builtin_ctz(Mask), 1),
                       __ATOMIC_RELAXED);
    __atomic_fetch_max(&E.Greatest,
                       abi::leakKey(Address + 31 - __builtin_clz(Mask), 1),
                       __ATOMIC_RELAXED);
  }
  __atomic_fetch_add(&E.Bytes, __builtin_popcount(Mask), __ATOMIC_RELAXED);
}

/// Records the taint \p Leaked of one word. At a byte that has \p Allowed
/// labels the leak is a crossing, and goes to the second event.
GPUTAINT_INLINE void reportCopy(const Request &R, uint64_t Address,
                                uint32_t Leaked, uint32_t Allowed) {
#pragma nounroll
  while (Leaked) {
    uint32_t Crossed = Leaked & abi::wholeBytes(R.Map, Allowed),
             Now = Crossed ? Crossed : Leaked;
    Leaked ^= Now;
    abi::Event &E = eventOf(R, Crossed != 0);
    addBytes(R, E, Address, Now, Allowed & abi::wholeBytes(R.Map, Now));
    // The top bit keeps the number from being 0, which a new event holds.
    uint32_t Launch = launchNumber() | 1U << 31;
    if (__atomic_exchange_n(&E.Origin, Launch, __ATOMIC_RELAXED) == Launch)
      continue;
    __atomic_fetch_add(&E.Count, 1, __ATOMIC_RELAXED);
    E.HasThread = 1;
    ringDoorbell(R.Doorbell, E);
  }
}

/// Makes the request's events forget this launch, once all its blocks are done.
/// Every replay of a graph's node has the same launch number, and would
/// otherwise not be counted. Each block adds a share to the event's Thread
/// field, and the shares of one launch add up to 2^32. The sum is therefore 0
/// exactly when every launch that has begun is over.
GPUTAINT_INLINE void finishCopy(const Request &R) {
  blockBarrier();
  if (threadRank() != 0)
    return;
  uint32_t Share = blockIndex().X == 0 ? 1 - gridWidth() : 1;
  deviceFence();
  if (__atomic_add_fetch(&eventOf(R).Thread, Share, __ATOMIC_RELAXED) != 0)
    return;
  __atomic_store_n(&eventOf(R).Origin, 0, __ATOMIC_RELAXED);
  if (R.Map.HasLabels)
    __atomic_store_n(&eventOf(R, 1).Origin, 0, __ATOMIC_RELAXED);
}

/// Moves what a Tally has counted into the receipt, and resets the event.
GPUTAINT_INLINE void signReceipt(const Request &R) {
  abi::Event &E = eventOf(R);
  auto &Out = *inGlobalMemory<abi::Receipt>(R.Doorbell);
  if (E.Bytes != 0) {
    Out.Bytes += E.Bytes;
    Out.Begin = ~E.InvertedLeast / abi::leakKey(1, 0);
    Out.End = (E.Greatest / abi::leakKey(1, 0)) + 1;
    Out.Labels |= E.Labels.Arrived;
  }
  E.Bytes = E.InvertedLeast = E.Greatest = 0;
  E.Labels.Arrived = 0;
  __atomic_store_n(&Out.TimesSigned, Out.TimesSigned + 1, __ATOMIC_RELEASE);
}

/// Changes some bits of a word from \p Old to \p New, and leaves the others.
GPUTAINT_INLINE void replaceBits(uint32_t *Word, uint32_t Old, uint32_t New) {
  if (New & ~Old)
    __atomic_fetch_or(Word, New, __ATOMIC_RELAXED);
  if (Old & ~New)
    __atomic_fetch_and(Word, ~(Old & ~New), __ATOMIC_RELAXED);
}

template <uint32_t Size> GPUTAINT_INLINE void zeroAligned(uint64_t Address) {
  __builtin_memset_inline(
      __builtin_assume_aligned(inGlobalMemory<char>(Address), Size), 0, Size);
}

/// Zeroes the byte at \p Address + N for each bit N that is set in \p Mask.
GPUTAINT_INLINE void zeroBytes(uint64_t Address, uint32_t Mask) {
  if (Mask == ~0U && Address % 32 == 0)
    zeroAligned<32>(Address);
  else if (Mask == 15 && Address % 4 == 0)
    zeroAligned<4>(Address);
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

/// Calls \p Visit for a thread's share of the map's words that cover \p Runs
/// runs of \p Width bytes: those numbered \p Item, \p Item + \p Stride, and so
/// on. \p Visit gets the address and the number of the bytes that lie in the
/// word, the index of their run, and their offset in the run.
template <typename Fn>
GPUTAINT_INLINE void forWords(const Request &R, uint64_t Start, uint64_t Width,
                              uint64_t Runs, uint64_t Pitch, uint64_t Item,
                              uint64_t Stride, Fn Visit) {
  uint64_t WordsPerRun = abi::wordsFor(R.Map, Width) + 1;
  uint32_t Shift = abi::wordShift(R.Map);
  for (; Item < WordsPerRun * Runs; Item += Stride) {
    // Most requests have one run, and need no division.
    uint64_t Run = 0;
    if (Item >= WordsPerRun)
      Run = Item / WordsPerRun;
    uint64_t Word = Item - (Run * WordsPerRun);
    uint64_t First = Start + (Run * Pitch), Phase = phaseOf(R, First);
    uint64_t Begin = Word ? (Word << Shift) - Phase : 0;
    uint64_t End = ((Word + 1) << Shift) - Phase;
    if (Begin < Width)
      Visit(First + Begin, uint32_t((End < Width ? End : Width) - Begin), Run,
            Begin);
  }
}

/// The guards of the bytes that one word of the map covers, in the layout of
/// that word. Reported has all the bits of each byte where a secret is a
/// finding, and Allowed has the labels that may arrive there anyway.
struct WordGuard {
  /// Returns the taint of those bytes in \p New that leak.
  GPUTAINT_INLINE uint32_t leaksOf(const Request &R, uint32_t New) const {
    return New & Reported &
           (Allowed ? abi::wholeBytes(R.Map, abi::foreignLabels(New, Allowed))
                    : ~0U);
  }

  uint32_t Reported = 0, Allowed = 0;
  /// All the bits of the bytes that are in no allocation, and must stay clean.
  uint32_t Unknown = 0;
};

GPUTAINT_INLINE uint16_t &blockGuard(const Request &R, uint64_t Entry,
                                     uint64_t Address) {
  return inGlobalMemory<abi::PageNotes>(R.Map.notesOf(Entry))
      ->Guards[abi::blockIndex(Address)];
}

/// Returns the guards of the word whose first byte is at \p First.
GPUTAINT_INLINE WordGuard guardOnMap(const Request &R, uint64_t Entry,
                                     uint64_t First) {
  uint32_t Guard = blockGuard(R, Entry, First);
  if (!Guard)
    return {};
  uint64_t Patterns = runtimeOf(R).GuardPatterns;
  const abi::GuardWord &Flags = guardWordOf(Patterns, Guard, First);
  uint32_t Bit = First % abi::BytesPerWord;
  return {abi::wordOfMask(R.Map, Flags.Reported >> Bit),
          R.Map.HasLabels ? *reinterpret_cast<const uint32_t *>(
                                allowedLabelsOf(Patterns, Guard, First))
                          : 0,
          abi::wordOfMask(R.Map, (Flags.StayClean & ~Flags.Withheld) >> Bit)};
}

GPUTAINT_INLINE WordGuard guardOfDownload(const Request &R, uint64_t First) {
  return {~loadRelaxed(stagedWord(R, First, R.To.DataOffset)),
          R.Map.HasLabels
              ? loadRelaxed(stagedWord(R, First, 2 * R.To.DataOffset))
              : 0};
}

/// Does the request for the \p Count bytes at \p Address, whose taint lies in
/// one word. \p From is the address of their source, if the request has one.
/// They gain the taint \p Added, besides any that is copied.
GPUTAINT_INLINE void serveWord(const Request &R, uint64_t Address,
                               uint64_t From, uint32_t Count,
                               abi::LabelSet Added) {
  uint32_t Phase = phaseOf(R, Address), Bit = Phase * R.Map.bitsPerByte(),
           Range = abi::lowBits(Count * R.Map.bitsPerByte()) << Bit;
  uint64_t First = Address - Phase;
  bool IsDownload = R.Op == Request::Download,
       MovesData = R.Op == Request::Deliver || R.Op == Request::Redact;
  uint32_t Read = 0;
  if (R.Op == Request::Copy || IsDownload || MovesData ||
      (R.Op == Request::Erase && R.Staged))
    Read = readBits(R, From, Count) << Bit;
  uint64_t Entry =
      IsDownload || R.Op == Request::Redact ? 0 : entryOf(R, Address);
  if (R.Op == Request::Reguard) {
    if (Address % abi::BlockBytes == 0)
      blockGuard(R, Entry, Address) = R.BlockGuard;
    return;
  }

  uint32_t AddedBits = abi::wordOfLabels(R.Map, Added) & Range,
           New = Read | AddedBits;
  WordGuard Guard;
  if (R.Op == Request::Redact)
    Guard.Reported = ~0U;
  else if (R.Event && New)
    Guard =
        IsDownload ? guardOfDownload(R, First) : guardOnMap(R, Entry, First);
  uint32_t Leaked = Guard.leaksOf(R, MovesData ? Read : New);
  if (MovesData) {
    moveBytes(Address + R.To.DataOffset, From + R.From.DataOffset, Count,
              abi::maskOfBytes(R.Map, Leaked) >> Phase);
    New = (Read & ~Leaked) | AddedBits;
  }
  if (R.Op == Request::Redact)
    return;
  if (R.To.IsListed)
    New &= ~Guard.Unknown;

  uint32_t *Word = IsDownload ? stagedWord(R, First) : mapWord(R, Entry, First),
           Old = loadRelaxed(Word) & Range, Zeroed = 0;
  if (R.Op == Request::Tally) {
    if (uint32_t Found =
            keepMatching(R, Old) &
            abi::wholeBytes(R.Map, Old & ~abi::wordOfLabels(R.Map, R.Ignored)))
      addBytes(R, eventOf(R), First, Found);
    return;
  }
  if (R.Op == Request::Erase) {
    Zeroed = keepMatching(R, Old) & (R.Staged ? Read : ~0U);
    New = Old & ~Zeroed;
  }
  if (R.Op == Request::Reclaim && R.Zeroes && eventOf(R).Bytes != 0)
    Zeroed = Range;
  zeroBytes(First + R.To.DataOffset, abi::maskOfBytes(R.Map, Zeroed));
  bool OnlyAdds = R.OnlyAdds || (R.Op == Request::Spread && !R.Cleans);
  replaceBits(Word, Old, OnlyAdds ? New | Old : New);
  reportCopy(R, IsDownload ? 0 : First, Leaked, Guard.Allowed);
}

/// The threads of a block join the taint of a long line in this shared word.
__attribute__((address_space(3), loader_uninitialized)) uint32_t TaintOfLine;

/// Does a Spread. A team, which is a block or one thread, takes each line.
GPUTAINT_INLINE void spread(const Request &R, uint64_t Thread,
                            uint64_t Threads) {
  bool Together = abi::hasLongLines(R);
  uint32_t Team = Together ? blockThreads() : 1, Rank = Thread % Team;
  for (uint64_t Line = Thread / Team; Line < R.Rows * R.Layers;
       Line += Threads / Team) {
    auto ForLine = [&](const Request::Side &S, auto Visit) {
      uint64_t Layer = S.Address + (Line / R.Rows * S.LayerPitch);
      if (S.IsListed)
        Layer = *inGlobalMemory<const uint64_t>(Layer + S.DataOffset);
      forWords(R, Layer + (Line % R.Rows * S.Pitch), S.Width, S.Runs,
               S.RunPitch, Rank, Team, Visit);
    };
    uint32_t Any = R.From.Address ? 0 : R.Labels;
    if (R.From.Address)
      ForLine(R.From, [&](uint64_t Address, uint32_t Count, uint64_t,
                          uint64_t) { Any |= readBits(R, Address, Count); });
    if (Together) {
      TaintOfLine = 0;
      blockBarrier();
      if (Any)
        __atomic_fetch_or(&TaintOfLine, Any, __ATOMIC_RELAXED);
      blockBarrier();
      Any = TaintOfLine;
      blockBarrier();
    }
    if (Any || R.Cleans)
      ForLine(R.To, [&](uint64_t Address, uint32_t Count, uint64_t, uint64_t) {
        serveWord(R, Address, 0, Count,
                  R.Cleans ? 0 : abi::labelsIn(R.Map, Any));
      });
  }
}

} // namespace

GPUTAINT_KERNEL void __gputaint_service(Request R) {
  uint64_t Threads = uint64_t(gridWidth()) * blockThreads(),
           Thread = (uint64_t(blockIndex().X) * blockThreads()) + threadRank();
  if (R.Op == Request::Sign)
    return signReceipt(R);
  if (R.Op == Request::ZeroHeap)
    return HeapBlocks(R.To.Address, R.Rows).zeroAll(Thread, Threads);
  bool LabelsSelect = R.Op == Request::Tally || R.Op == Request::Erase;
  if (R.Op == Request::Spread)
    spread(R, Thread, Threads);
  else
    // Only the copy of a strided tensor has layers. Other requests leave that
    // count at 0.
    for (uint64_t Layer = 0; Layer == 0 || Layer < R.Layers; ++Layer)
      forWords(
          R, R.To.Address + (Layer * R.To.LayerPitch), R.Width, R.Rows,
          R.To.Pitch, Thread, Threads,
          [&](uint64_t Address, uint32_t Count, uint64_t Row, uint64_t Offset) {
            serveWord(R, Address,
                      R.From.Address + (Layer * R.From.LayerPitch) +
                          (Row * R.From.Pitch) + Offset,
                      Count, LabelsSelect ? 0 : R.Labels);
          });
  if (R.Event && R.Doorbell)
    finishCopy(R);
}

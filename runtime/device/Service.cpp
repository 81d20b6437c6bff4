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

/// Handles the \p Count bytes at \p Offset in \p Row, which share one word.
GPUTAINT_INLINE void serve(const Request &R, uint64_t Row, uint64_t Offset,
                           uint32_t Count) {
  uint64_t Address = R.To.Address + (Row * R.To.Pitch) + Offset;
  uint32_t Bit = Address % BytesPerWord, Range = abi::lowBits(Count) << Bit;
  uint64_t From = R.From.Address + (Row * R.From.Pitch) + Offset;
  uint32_t New = R.Op == Request::Set ? Range : 0;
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
  if (New != Old)
    __atomic_fetch_xor(Word, New ^ Old, __ATOMIC_RELAXED);
  if (Leaked)
    recordEvent(*inGlobalMemory<abi::Runtime>(R.Runtime), R.Guard, R.Site,
                Address, Leaked >> Bit, R.Op == Request::Deliver, R.Ticket);
}

} // namespace

GPUTAINT_KERNEL void __gputaint_service(Request R) {
  uint64_t WordsPerRow = abi::wordsFor(R.Width) + 1;
  uint64_t Stride = uint64_t(gridWidth()) * blockThreads();
  for (uint64_t Item =
           (uint64_t(blockIndex().X) * blockThreads()) + threadRank();
       Item < WordsPerRow * R.Rows; Item += Stride) {
    uint64_t Row = Item / WordsPerRow, Word = Item % WordsPerRow;
    uint64_t Phase = (R.To.Address + (Row * R.To.Pitch)) % BytesPerWord;
    uint64_t Begin = Word ? (Word * BytesPerWord) - Phase : 0;
    uint64_t End = ((Word + 1) * BytesPerWord) - Phase;
    if (Begin < R.Width)
      serve(R, Row, Begin, (End < R.Width ? End : R.Width) - Begin);
  }
}

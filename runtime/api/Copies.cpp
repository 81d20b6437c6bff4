//===- Copies.cpp - Copies and fills that both vendors have ---------------===//

#include "runtime/api/Calls.h"

using namespace gputaint::api;

namespace {

const void *inSymbol(const void *Symbol, size_t Offset) {
  return reinterpret_cast<void *>(
      gputaint::vendorDriver().symbolAddress(Symbol) + Offset);
}

} // namespace

INTERPOSE_TRANSFER(Memcpy,
                   (void *To, const void *From, size_t Size,
                    GPU(MemcpyKind) Kind),
                   (To, From, Size, Kind), (To, From, Size))
INTERPOSE_TRANSFER(Memcpy2D,
                   (void *To, size_t ToPitch, const void *From,
                    size_t FromPitch, size_t Width, size_t Rows,
                    GPU(MemcpyKind) Kind),
                   (To, ToPitch, From, FromPitch, Width, Rows, Kind),
                   (To, From, Width, Rows, ToPitch, FromPitch))
INTERPOSE_TRANSFER(MemcpyToSymbol,
                   (const void *Symbol, const void *From, size_t Size,
                    size_t Offset, GPU(MemcpyKind) Kind),
                   (Symbol, From, Size, Offset, Kind),
                   (inSymbol(Symbol, Offset), From, Size))
INTERPOSE_TRANSFER(MemcpyFromSymbol,
                   (void *To, const void *Symbol, size_t Size, size_t Offset,
                    GPU(MemcpyKind) Kind),
                   (To, Symbol, Size, Offset, Kind),
                   (To, inSymbol(Symbol, Offset), Size))
INTERPOSE_TRANSFER(Memset, (void *To, int Byte, size_t Size), (To, Byte, Size),
                   (To, nullptr, Size))
INTERPOSE_TRANSFER(
    Memset2D, (void *To, size_t Pitch, int Byte, size_t Width, size_t Rows),
    (To, Pitch, Byte, Width, Rows), (To, nullptr, Width, Rows, Pitch))

//===- Accesses.cpp - The calls for memory that may be global -------------===//
//
// The pass calls these functions for a load or store unless it knows which
// shared or local array is accessed. They pack their arguments and leave the
// work to Anywhere.h. DeviceCalls.def documents each of them.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Anywhere.h"
#include "runtime/device/Calls.h"

using namespace gputaint;
using namespace gputaint::device;

extern "C" {

Taints __gputaint_load(const void *Pointer, uint32_t Size, uint32_t Align,
                       uint32_t Flags, const abi::Area *Areas,
                       abi::Event *Unknown) {
  return loadAnywhere({addressOf(Pointer), Size, Align, Flags}, Areas, Unknown);
}

Taints __gputaint_load_series(const void *Pointer, uint32_t Size,
                              uint32_t Flags, uint32_t Count, uint32_t Stride) {
  return Flags & AccessFlags::MayBeIdle && !isActive()
             ? Taints{}
             : loadSeries({addressOf(Pointer), Size, Size, Flags}, Count,
                          Stride);
}

uint32_t __gputaint_store(const void *Pointer, uint32_t Size, uint32_t Align,
                          uint32_t Flags, Taints Set, uint32_t Covered,
                          const abi::Area *Areas, abi::Event *Unknown,
                          abi::Event *Leaks, uint32_t Origin) {
  return storeAnywhere({addressOf(Pointer), Size, Align, Flags},
                       {Set, Covered, Leaks, Origin}, Areas, Unknown);
}

abi::StoredWords __gputaint_store_value(
    const void *Pointer, uint32_t Size, uint32_t Align, uint32_t Flags,
    Taints Set, uint32_t Covered, const abi::Area *Areas, abi::Event *Unknown,
    abi::Event *Leaks, uint32_t Origin, abi::StoredWords Data) {
  storeAnywhere({addressOf(Pointer), Size, Align, Flags},
                {Set, Covered, Leaks, Origin, &Data}, Areas, Unknown);
  return Data;
}

abi::StoredWords __gputaint_withhold(abi::StoredWords Data, uint32_t Size,
                                     uint32_t Mask) {
  return withhold(Data, Size, Mask);
}

} // extern "C"

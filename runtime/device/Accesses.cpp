//===- Accesses.cpp - The calls for memory that may be global -------------===//

#include "runtime/device/Anywhere.h"
#include "runtime/device/Calls.h"

using namespace gputaint;
using namespace gputaint::device;

extern "C" {

uint32_t __gputaint_load(const void *Pointer, uint32_t Size, uint32_t Align,
                         uint32_t Flags, const abi::Area *Areas,
                         abi::Event *Unknown) {
  return loadAnywhere({number(Pointer), Size, Align, Flags}, Areas, Unknown);
}

uint32_t __gputaint_store(const void *Pointer, uint32_t Size, uint32_t Align,
                          uint32_t Flags, uint32_t Set, uint32_t Covered,
                          const abi::Area *Areas, abi::Event *Unknown,
                          abi::Event *Leaks, uint32_t Origin) {
  return storeAnywhere({number(Pointer), Size, Align, Flags},
                       {Set, Covered, Leaks, Origin}, Areas, Unknown);
}

uint32_t __gputaint_withhold(uint32_t Word, uint32_t Mask) {
  // The first product moves each bit of the mask to the bottom of its byte.
  return Word & ~(((Mask & 15) * 0x204081 & 0x01010101) * 0xff);
}

} // extern "C"

//===- Sass.cpp - Decodes what the proof needs of machine code ------------===//

#include "tools/verify/Sass.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace gputaint::verify {

std::vector<Sass> Sass::decode(StringRef Code) {
  using support::endian::read64le;
  std::vector<Sass> Result(Code.size() / InstructionBytes);
  for (auto [Index, I] : enumerate(Result)) {
    const char *At = Code.data() + (Index * InstructionBytes);
    I.Bits = APInt(128, {read64le(At), read64le(At + 8)});
  }
  return Result;
}

bool Sass::is(std::initializer_list<Op> Ops) const {
  return is_contained(Ops, op());
}

bool Sass::matches(uint64_t Low, uint64_t High, uint64_t FreeLow,
                   uint64_t FreeHigh) const {
  return ((bits(0, 64) ^ Low) & ~FreeLow) == 0 &&
         ((bits(64, 41) ^ High) & ~FreeHigh) == 0;
}

bool Sass::isConditional() const {
  // These have a second predicate, and a branch can also test for divergence.
  return isGuarded() || (op() != Op::Bpt && bits(87, 4) != 7) ||
         (op() == Op::Bra &&
          (bits(32, 2) != 0 || bits(9, 3) != 4 || bits(91, 1) != 0));
}

int64_t Sass::distance(unsigned Architecture) const {
  if (op() == Op::Bssy)
    return SignExtend64<30>(bits(34, 30)) * 4;
  int64_t Words = SignExtend64<48>(bits(34, 48));
  return (Architecture >= 90 ? (Words * 256) + int64_t(bits(16, 8)) : Words) *
         4;
}

bool Sass::readsStackTop(unsigned Architecture) const {
  uint64_t Offset = Architecture >= 100 ? 0x37c : 0x28;
  bool FromConstant = op() == Op::Ldc || bits(9, 3) == 5 || bits(9, 3) == 3;
  return FromConstant && bits(38, 21) == Offset;
}

} // namespace gputaint::verify

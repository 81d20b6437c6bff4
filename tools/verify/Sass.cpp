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

bool Sass::readsConstant(unsigned Offset) const {
  constexpr uint64_t Ldcu = 0x1ac;
  if (bits(0, 9) == Ldcu)
    return bits(37, 22) == Offset;
  bool FromConstant = op() == Op::Ldc || bits(9, 3) == 5 || bits(9, 3) == 3;
  return FromConstant && bits(38, 21) == Offset;
}

/// ptxas also writes a move as `IMAD.MOV d, RZ, RZ, c`.
std::optional<unsigned> Sass::copiedRegister() const {
  if (bits(9, 3) != 1)
    return std::nullopt;
  if (op() == Op::Mov)
    return secondSource();
  bool IsNegated = bits(75, 1) != 0;
  return op() == Op::Imad && firstSource() == ZeroRegister && !IsNegated
             ? std::optional<unsigned>(bits(64, 8))
             : std::nullopt;
}

bool Sass::writesStackPointer() const {
  return destination() == StackPointer &&
         is({Op::Mov, Op::Sel, Op::Iadd3, Op::Lea, Op::Lop3, Op::Imad,
             Op::Viadd, Op::Ldc, Op::Ldl});
}

Sass::Unit Sass::lateReader() const {
  struct Row {
    uint16_t FirstOpcode, LastOpcode;
    Unit Reader;
  };
  constexpr Row Rows[] = {
      {0x044, 0x044, Memory},     // STSM
      {0x17f, 0x17f, Memory},     // STG of 256 bits
      {0x185, 0x188, Memory},     // ST, STG, STL, STS
      {0x18a, 0x18e, Memory},     // ATOM, ATOMS, RED
      {0x193, 0x196, Surfaces},   // SUATOM
      {0x19b, 0x1a0, Surfaces},   // SUST, SURED
      {0x1a2, 0x1a3, Memory},     // ATOM and ATOMG of floats
      {0x1a6, 0x1a9, Memory},     // REDG, SYNCS, ATOMG
      {0x1ae, 0x1ae, Memory},     // LDGSTS
      {0x1b4, 0x1b6, BulkCopies}, // UTMALDG, UTMASTG, UTMAREDG
      {0x1ba, 0x1bb, BulkCopies}, // UBLKCP, UBLKRED
      {0x1bd, 0x1be, Memory},     // STAS, REDAS
  };
  const Row *Found = find_if(Rows, [&](const Row &R) {
    return R.FirstOpcode <= bits(0, 9) && bits(0, 9) <= R.LastOpcode;
  });
  return Found == std::end(Rows) ? NoUnit : Found->Reader;
}

std::optional<Sass::LocalRange> Sass::localZeros() const {
  constexpr uint64_t BaseAndOffset = 0xffffff00ff000000;
  for (auto [High, Size] :
       {std::pair(0x100800, 4), {0x100a00, 8}, {0x100c00, 16}})
    if (matches(0xff00007387, High, BaseAndOffset))
      return LocalRange{SignExtend64<24>(bits(40, 24)), Size};
  return std::nullopt;
}

} // namespace gputaint::verify

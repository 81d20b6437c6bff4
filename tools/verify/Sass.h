//===- Sass.h - Decodes what the proof needs of machine code ----*- C++ -*-===//
//
// SASS is NVIDIA's machine code. NVIDIA does not document it, so this decodes
// only what the verifier needs. From sm_75 on, an instruction has 128 bits:
//
//     0 to   8  opcode                   105 to 108  cycles to stall
//     9 to  11  kinds of the operands    110 to 112  scoreboard for the result
//    12 to  15  guarding predicate       113 to 115  scoreboard for operands
//    16 to  23  destination register     116 to 121  scoreboards to wait for
//    24 to  31  first source register
//    32 to  63  second source, a register or a constant
//
// A scoreboard is one of six counters by which an instruction waits for an
// earlier one whose time is not fixed, such as a load.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_SASS_H
#define GPUTAINT_TOOLS_VERIFY_SASS_H

#include "common/Architectures.h"

#include "llvm/ADT/APInt.h"

#include <optional>
#include <vector>

namespace gputaint::verify {

constexpr unsigned InstructionBytes = 16, ZeroRegister = 255, StackPointer = 1;

/// The low nine bits of an instruction. The next three say where its operands
/// come from.
enum class Op : uint16_t {
  Mov = 0x002,
  Pmtrig = 0x001,
  Cs2r = 0x005,
  Sel = 0x007,
  Isetp = 0x00c,
  Iadd3 = 0x010,
  Lea = 0x011,
  Lop3 = 0x012,
  Imad = 0x024,
  Viadd = 0x036,
  Stsm = 0x044,
  Nop = 0x118,
  Bar = 0x11d,
  CallAbsolute = 0x143,
  CallRelative = 0x144,
  Bssy = 0x145,
  Bra = 0x147,
  Warpsync = 0x148,
  Brx = 0x149,
  Jmp = 0x14a,
  Jmx = 0x14c,
  Exit = 0x14d,
  Ret = 0x150,
  Brxu = 0x158,
  Jmxu = 0x159,
  Kill = 0x15b,
  Bpt = 0x15c,
  Ld = 0x180,
  Ldg = 0x181,
  Ldc = 0x182,
  Ldl = 0x183,
  Lds = 0x184,
  St = 0x185,
  Stg = 0x186,
  Stl = 0x187,
  Sts = 0x188,
  Atoms = 0x18c,
  Red = 0x18e,
  Cctl = 0x18f,
  Membar = 0x192,
  Redg = 0x1a6,
  Errbar = 0x1ab,
  Ldgsts = 0x1ae,
};

/// One instruction of sm_75 or later.
class Sass {
public:
  static std::vector<Sass> decode(llvm::StringRef Code);

  uint64_t bits(unsigned First, unsigned Count) const {
    return Bits.extractBitsAsZExtValue(Count, First);
  }
  Op op() const { return Op(bits(0, 9)); }
  bool is(std::initializer_list<Op> Ops) const;
  bool hasImmediate() const { return bits(9, 3) == 4; }
  /// Whether a predicate decides if the instruction runs.
  bool isGuarded() const { return bits(12, 4) != 7; }

  unsigned destination() const { return bits(16, 8); }
  unsigned firstSource() const { return bits(24, 8); }
  unsigned secondSource() const { return bits(32, 8); }
  int32_t immediate() const { return int32_t(bits(32, 32)); }

  /// Whether the instruction equals the pattern \p Low and \p High. The bits
  /// for scheduling are ignored, and so are those in \p FreeLow and \p
  /// FreeHigh.
  bool matches(uint64_t Low, uint64_t High, uint64_t FreeLow = 0,
               uint64_t FreeHigh = 0) const;

  unsigned stall() const { return bits(105, 4); }
  /// Masks of scoreboards: released on completion, released once the operands
  /// have been read, and awaited before issue.
  unsigned writeBarrier() const { return 1U << bits(110, 3) & 0x3f; }
  unsigned readBarrier() const { return 1U << bits(113, 3) & 0x3f; }
  unsigned waits() const { return bits(116, 6); }

  /// Whether a branch, call, return or exit may not be taken.
  bool isConditional() const;
  bool isBranchIfDivergent() const {
    return op() == Op::Bra && bits(32, 2) == 2;
  }
  /// Returns how far a branch or call goes, in bytes from the next instruction.
  int64_t distance(unsigned Architecture) const;

  bool isMarker(uint16_t Mask) const {
    return op() == Op::Pmtrig && bits(32, 16) == Mask;
  }
  /// Whether it reads the word at \p Offset in constant bank 0.
  bool readsConstant(unsigned Offset) const;
  /// Returns the source register if the instruction only copies one.
  std::optional<unsigned> copiedRegister() const;
  /// Whether it writes R1 in one of the ways in which ptxas does.
  bool writesStackPointer() const;

  /// The units that read a store's operands some time after it was issued. Each
  /// works in order, but apart from the others.
  enum Unit : uint8_t { NoUnit = 0, Memory = 1, Surfaces = 2, BulkCopies = 4 };
  /// Returns the unit that reads this store's operands, or NoUnit for any other
  /// instruction.
  Unit lateReader() const;

  /// A range of the stack, relative to the address in the first source.
  struct LocalRange {
    int64_t Offset, Size;
  };
  /// Returns the range that is zeroed, if the instruction is an STL of RZ.
  std::optional<LocalRange> localZeros() const;

private:
  llvm::APInt Bits;
};

} // namespace gputaint::verify

#endif

//===- SassWrites.cpp - What NVIDIA machine code may write ----------------===//
//
// An instruction has 128 bits. The low nine are its opcode, and a uniform
// destination is in bits 16 to 23. Its predicate results are in bits 81 to 83
// and 84 to 86, where 7 means that there is none.
//
//===----------------------------------------------------------------------===//

#include "tools/common/SassWrites.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Which uniform registers an instruction writes, from the one that it names.
enum class Destination : uint8_t {
  None,
  Single,
  /// An even register may be the first of a pair.
  MaybePair,
  /// The size is in bits 73 to 75, as for any load.
  Loaded,
};

/// What the instructions in one range of opcodes write.
struct Row {
  uint16_t FirstOpcode, LastOpcode;
  Destination Writes;
  unsigned PredicateResults = 0;
};

/// The first row that has an opcode applies.
constexpr Row Opcodes[] = {
    {0x02f, 0x02f, Destination::Single},       // ELECT
    {0x001, 0x048, Destination::None},         // The ordinary arithmetic.
    {0x053, 0x053, Destination::None, 2},      // UFSETP
    {0x049, 0x05f, Destination::MaybePair},    // sm_120's uniform arithmetic.
    {0x076, 0x07f, Destination::None},         // QMMA and its neighbours.
    {0x082, 0x083, Destination::MaybePair},    // UMOV, UP2UR
    {0x085, 0x085, Destination::MaybePair, 2}, // UIMNMX
    {0x086, 0x086, Destination::Single, 1},    // VOTEU
    {0x087, 0x087, Destination::MaybePair},    // USEL
    {0x08c, 0x08c, Destination::None, 2},      // UISETP
    {0x090, 0x090, Destination::Single, 2},    // UIADD3
    {0x091, 0x092, Destination::Single, 1},    // ULEA, ULOP3
    {0x096, 0x096, Destination::Single},       // UPRMT
    {0x097, 0x097, Destination::MaybePair, 2}, // UIADD3.64
    {0x099, 0x09b, Destination::Single},       // USHF, USGXT, UBMSK
    {0x09c, 0x09f, Destination::None, 2},      // UPLOP3
    {0x0a4, 0x0a4, Destination::Single},       // UIMAD
    {0x0a5, 0x0a6, Destination::MaybePair, 1}, // UIMAD.WIDE, UIMAD.HI
    {0x0ba, 0x0ba, Destination::Single},       // UF2FP
    {0x0b8, 0x0bb, Destination::Loaded},       // ULDC
    {0x0bc, 0x0bd, Destination::MaybePair, 1}, // UCLEA, UFLO
    {0x0be, 0x0bf, Destination::Single},       // UBREV, UPOPC
    {0x0ca, 0x0ca, Destination::Single},       // R2UR, from sm_90 on.
    {0x0cb, 0x0cc, Destination::MaybePair},    // CS2UR, CREDUX
    {0x1ac, 0x1ac, Destination::Loaded},       // LDCU
    {0x100, 0x142, Destination::None},         // Special functions, barriers.
    {0x144, 0x1b1, Destination::None},         // Control flow, and memory.
    {0x1b2, 0x1b2, Destination::MaybePair},    // SYNCS
    {0x1b3, 0x1be, Destination::None},         // Bulk copies.
    {0x1c2, 0x1c4, Destination::Single},       // R2UR, S2UR, REDUX
    {0x1c5, 0x1c7, Destination::None},         // Fences and barriers.
    {0x1f0, 0x1f3, Destination::None},         // HGMMA and its kin.
};

/// This form of UMOV, which the wipe itself uses, takes a constant of 32 bits.
constexpr uint64_t MovesOneWord = 0x882;

/// Returns how many registers an instruction writes, starting at \p First. \p
/// High is the instruction's upper 64 bits.
unsigned registersWritten(Destination Writes, unsigned First, uint64_t High) {
  constexpr unsigned Loads64Bits = 5;
  if (Writes == Destination::Loaded) {
    unsigned Size = High >> 9 & 7;
    return Size < Loads64Bits ? 1 : 2U << (Size - Loads64Bits);
  }
  if (Writes == Destination::MaybePair && First % 2 == 0)
    return 2;
  return Writes != Destination::None;
}

} // namespace

UniformSet uniformWrites(StringRef Code, const NvidiaArchitecture &Chip) {
  constexpr size_t InstructionBytes = 16;
  UniformSet Written;
  auto AddRegisters = [&](unsigned First, unsigned Count) {
    for (; Count != 0 && First < Chip.uniformRegisters(); --Count)
      Written.Registers.set(First++);
  };
  for (; Code.size() >= InstructionBytes;
       Code = Code.drop_front(InstructionBytes)) {
    uint64_t Low = support::endian::read64le(Code.data()),
             High = support::endian::read64le(Code.data() + 8);
    unsigned Opcode = Low & 0x1ff, First = Low >> 16 & 0xff;
    const Row *Found = find_if(Opcodes, [&](const Row &R) {
      return R.FirstOpcode <= Opcode && Opcode <= R.LastOpcode;
    });
    if (Found == std::end(Opcodes)) {
      AddRegisters(0, Chip.uniformRegisters());
      Written.Predicates.set();
      break;
    }
    AddRegisters(First, (Low & 0xfff) == MovesOneWord
                            ? 1
                            : registersWritten(Found->Writes, First, High));
    for (unsigned I = 0; I < Found->PredicateResults; ++I)
      if (unsigned Number = High >> (17 + (3 * I)) & 7;
          Number < UniformSet::PredicateCount)
        Written.Predicates.set(Number);
  }
  return Written;
}

bool isMatrixOpcode(unsigned Opcode) {
  // IMMA, HMMA, BMMA, DMMA, QMMA and OMMA.
  return is_contained({0x037U, 0x03cU, 0x03dU, 0x03fU, 0x07aU, 0x07fU}, Opcode);
}

} // namespace gputaint

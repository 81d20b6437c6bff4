//===- Architectures.h - Every chip that gputaint supports ------*- C++ -*-===//
//
// The passes, the tools, the emulator, the build and the tests all take their
// list of architectures from the two tables here. CMake and the tests read the
// rows as text, so each row stays on one line that starts with its name.
//
// Before adding a row, check the encodings of the wipe for that chip with its
// vendor's disassembler. CONTRIBUTING.md has the steps.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ARCHITECTURES_H
#define GPUTAINT_COMMON_ARCHITECTURES_H

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

namespace gputaint {

struct NvidiaArchitecture {
  /// From sm_100 on, a cubin also holds its code in a second form, Mercury,
  /// from which NVIDIA's tools can regenerate the machine code.
  constexpr bool hasMercury() const { return Number >= 100; }
  /// Returns how much of each block's shared memory the GPU driver reserves.
  constexpr unsigned reservedSharedBytes() const {
    return Number >= 80 ? 1024 : 0;
  }
  /// Returns the offset in constant bank 0 that holds the top of the stack.
  constexpr unsigned stackTopOffset() const {
    return Number >= 100 ? 0x37c : 0x28;
  }
  /// Returns the offset in constant bank 0 that holds the address of the
  /// reserved shared memory which cooperative groups use.
  constexpr unsigned reservedSharedOffset() const {
    if (Number < 90)
      return 0x124;
    return Number < 100 ? 0x6c : 0x27c;
  }
  constexpr unsigned uniformRegisters() const {
    return Number >= 100 ? 80 : 63;
  }

  std::string_view Name;
  unsigned Number;
  /// The letters that may follow the name, as in sm_100a and sm_100f.
  std::string_view Suffixes;
  /// The resources of one multiprocessor: its shared memory, the unit in which
  /// that is given to blocks, and how many blocks and warps it can hold at
  /// once.
  unsigned SharedKiB, SharedUnit, MaxBlocks, MaxWarps;
};

// clang-format off
constexpr NvidiaArchitecture NvidiaArchitectures[] = {
    {"sm_75",  75,  "",   64,  256, 16, 32},
    {"sm_80",  80,  "",   164, 128, 32, 64},
    {"sm_86",  86,  "",   100, 128, 16, 48},
    {"sm_87",  87,  "",   164, 128, 16, 48},
    {"sm_88",  88,  "",   100, 128, 16, 48},
    {"sm_89",  89,  "",   100, 128, 24, 48},
    {"sm_90",  90,  "a",  228, 128, 32, 64},
    {"sm_100", 100, "af", 228, 128, 32, 64},
    {"sm_103", 103, "af", 228, 128, 32, 64},
    {"sm_110", 110, "af", 228, 128, 24, 48},
    {"sm_120", 120, "af", 100, 128, 24, 48},
    {"sm_121", 121, "af", 100, 128, 24, 48},
};
// clang-format on

struct AmdArchitecture {
  /// The chips of one family have the same instruction encodings. CDNA has
  /// waves of 64 lanes, and matrix cores with registers of their own.
  enum FamilyTy : uint8_t { CDNA, RDNA2, RDNA3, RDNA4 };

  constexpr bool isCDNA() const { return Family == CDNA; }

  std::string_view Name;
  FamilyTy Family;
  /// The chip's number in the flags of an ELF header.
  unsigned ElfMachine;
  /// The most shared memory that a block may have.
  unsigned SharedKiB;
  /// Whether the hardware, and not a kernel's prologue, sets up flat scratch.
  bool ArchitectedScratch;
};

// clang-format off
constexpr AmdArchitecture AmdArchitectures[] = {
    {"gfx90a",  AmdArchitecture::CDNA,  0x3f, 64,  false},
    {"gfx942",  AmdArchitecture::CDNA,  0x4c, 64,  true},
    {"gfx950",  AmdArchitecture::CDNA,  0x4f, 160, true},
    {"gfx1030", AmdArchitecture::RDNA2, 0x36, 64,  false},
    {"gfx1100", AmdArchitecture::RDNA3, 0x41, 64,  true},
    {"gfx1201", AmdArchitecture::RDNA4, 0x4e, 64,  true},
};
// clang-format on

/// Returns the row of \p Table whose \p Column is \p Wanted, or null.
template <typename Row, size_t Count, typename Key, typename Value>
constexpr const Row *findArchitecture(const Row (&Table)[Count],
                                      Key Row::*Column, const Value &Wanted) {
  const Row *Found = std::ranges::find(Table, Key(Wanted), Column);
  return Found == std::end(Table) ? nullptr : Found;
}

/// Returns the names in \p Table with commas between them, for a message.
template <typename Row, size_t Count>
std::string architectureNames(const Row (&Table)[Count]) {
  std::string Names;
  for (const Row &Each : Table)
    Names.append(Names.empty() ? "" : ", ").append(Each.Name);
  return Names;
}

} // namespace gputaint

#endif

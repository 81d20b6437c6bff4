//===- Wipe.cpp - Machine code that clears a thread's state ---------------===//
//
// NVIDIA does not document these encodings; the tests check them against
// nvdisasm. The high word also holds the scheduling: stall cycles in bits 41 to
// 44, the scoreboards that a write (46) and a read (49) release, and a mask of
// those to wait for (52). The stalls are cautious guesses.
//
//===----------------------------------------------------------------------===//

#include "tools/patch/Wipe.h"

#include <cstddef>

namespace gputaint::patch {

namespace {

constexpr Instruction DrainPipelines{0x7918, 0x000fde0000000000};
constexpr Instruction WaitForScoreboards{0x7918, 0x03ffe40000000000};
constexpr Instruction Branch{0x7947, 0x000fea0003800000};
constexpr Instruction BranchIfP0{0x0947, Branch.High};
constexpr Instruction BranchIfDivergent{0x200007947, Branch.High};

/// The last two registers of a kernel's count hold the program counter.
constexpr unsigned ReservedRegisters = 2;
constexpr uint64_t UniformRegisters = 63, UniformPredicates = 7;

class Assembler {
public:
  explicit Assembler(unsigned Architecture) : Architecture(Architecture) {}

  /// The top comes from the constant bank: a kernel need not have moved R1.
  void wipeStack(uint32_t Bytes) {
    uint64_t Rounded = (uint64_t(Bytes) + 7) / 8 * 8;
    Code.push_back(
        {0x00000a00ff017b82, 0x000e240000000800}); // LDC R1, c[0][0x28]
    Code.push_back({0x01007810 | -Rounded << 32,
                    0x001fec0007ffe0ff}); // IADD3 R0, R1, -size
    size_t Loop = Code.size();
    Code.push_back({0x000000ff00007387, 0x0001e40000100a00}); // STL.64 [R0], RZ
    Code.push_back({0x0000000800007810, 0x001fec0007ffe0ff}); // IADD3 R0, R0, 8
    Code.push_back(
        {0x000000010000720c, 0x000fda0003f05070}); // ISETP.NE P0, R0, R1
    branch(BranchIfP0, Loop);
    Code.push_back(WaitForScoreboards);
  }

  void clearRegisters(unsigned Count) {
    for (uint64_t R = 0; R < Count; R += 2)
      Code.push_back(
          R + 1 < Count
              ? Instruction{0x7805 | R << 16, 0x000fe4000001ff00} // CS2R
              : Instruction{0xff00007202 | R << 16, 0x000fe40000000f00}); // MOV
    Code.push_back({0x7fff007804, 0x000fe40000000000}); // R2P PR, RZ, 0x7f
  }

  /// These belong to the whole warp, so lanes that leave early skip them.
  void clearUniformRegisters() {
    branch(BranchIfDivergent,
           Code.size() + 1 + UniformRegisters + UniformPredicates);
    for (uint64_t R = 0; R < UniformRegisters; ++R)
      Code.push_back({0x7882 | R << 16, 0x000fe40000000000}); // UMOV
    for (uint64_t P = 0; P < UniformPredicates; ++P)
      Code.push_back({0x789c, 0x000fe40003f0e170 | P << 17}); // UPLOP3.LUT
  }

  /// The exit stays where it was, as tables in the cubin give its offset.
  std::vector<Instruction> finish(unsigned Length) {
    Code.push_back(DrainPipelines);
    branch(Branch, Length);
    Code.resize(Length, DrainPipelines);
    return std::move(Code);
  }

  std::vector<Instruction> Code{DrainPipelines, WaitForScoreboards};

private:
  /// The distance counts 4-byte words, from the next instruction.
  void branch(Instruction I, size_t Target) {
    int64_t Distance = (int64_t(Target) - int64_t(Code.size()) - 1) * 4;
    if (Architecture >= 90) {
      I.Low |= uint64_t(Distance & 0xff) << 16;
      Distance >>= 8;
    }
    I.Low |= uint64_t(Distance) << 34;
    I.High |= uint64_t(Distance >> 30) & 0x3ffff;
    Code.push_back(I);
  }

  unsigned Architecture;
};

} // namespace

std::vector<Instruction> assembleWipe(unsigned Architecture,
                                      unsigned RegisterCount,
                                      uint32_t StackBytes, unsigned Length) {
  Assembler A(Architecture);
  if (StackBytes != 0)
    A.wipeStack(StackBytes);
  A.clearRegisters(RegisterCount - ReservedRegisters);
  A.clearUniformRegisters();
  return A.finish(Length);
}

} // namespace gputaint::patch

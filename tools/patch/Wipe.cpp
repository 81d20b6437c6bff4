//===- Wipe.cpp - Machine code that clears a thread's state ---------------===//
//
// NVIDIA does not document these encodings, so the tests check them against
// nvdisasm.
//
// The hardware does not track the dependences between instructions. Each
// instruction says in its high word how long to stall after it, and uses six
// counters, the "scoreboards", to wait for results whose time is not fixed:
//
//   bits 41 to 44  the cycles to stall, here at least as many as ptxas uses
//   bits 46 to 48  the scoreboard that is released once the result is written
//   bits 49 to 51  the scoreboard that is released once the operands are read
//   bits 52 to 57  a mask of the scoreboards to wait for before starting
//
//===----------------------------------------------------------------------===//

#include "tools/patch/Wipe.h"

#include <cassert>
#include <cstddef>

namespace gputaint::patch {

namespace {

/// These NOPs stall until earlier instructions have written their results.
/// Arithmetic takes at most 15 cycles, and a product of matrices 7 more.
constexpr Instruction DrainPipelines{0x7918, 0x000fde0000000000};
constexpr Instruction DrainMatrices{0x7918, 0x000fee0000000000};
constexpr Instruction Branch{0x7947, 0x000fea0003800000};
constexpr Instruction BranchIfP0{0x0947, Branch.High};
constexpr Instruction BranchIfDivergent{0x200007947, Branch.High};

constexpr uint64_t WaitsForScoreboard0 = uint64_t(1) << 52;
/// All ones in these fields means no scoreboard, so clearing one makes an
/// instruction release scoreboard 0.
constexpr uint64_t WriteScoreboard = uint64_t(7) << 46,
                   ReadScoreboard = uint64_t(7) << 49;

/// The last two registers of a kernel's count hold the program counter.
constexpr unsigned ReservedRegisters = 2;
constexpr uint64_t StackPointer = 1;
constexpr uint32_t StoreBytes = 16, StoresInLoop = 4;

/// Returns the branch \p I with its target set. \p Distance counts
/// instructions, starting from the one after the branch.
Instruction withDistance(const NvidiaArchitecture &Chip, Instruction I,
                         int64_t Distance) {
  int64_t Words = Distance * 4;
  if (Chip.Number >= 90) {
    I.Low |= uint64_t(Words & 0xff) << 16;
    Words >>= 8;
  }
  I.Low |= uint64_t(Words) << 34;
  I.High |= uint64_t(Words >> 30) & 0x3ffff;
  return I;
}

/// Returns `STL.128 [Base + Offset], RZ`, or `STL.64` if \p Bytes is 8.
Instruction storeZeros(uint64_t Base, int32_t Offset, uint32_t Bytes) {
  return {0xff00007387 | Base << 24 | uint64_t(Offset) << 40,
          Bytes == StoreBytes ? 0x000fe80000100c00U : 0x000fe80000100a00U};
}

class Assembler {
public:
  explicit Assembler(const NvidiaArchitecture &Chip) : Chip(Chip) {}

  /// Waits for all earlier instructions, and then points R1 to the top of the
  /// stack. It stays there, for tools that insert calls into a kernel.
  void start(const KernelState &State) {
    Code.push_back(DrainPipelines);
    if (State.MultipliesMatrices)
      Code.push_back(DrainMatrices);
    // LDC R1, c[0][top], which waits for all six scoreboards.
    Code.push_back({0xff017b82 | uint64_t(Chip.stackTopOffset()) << 38,
                    0x03ffe40000000800});
  }

  /// Zeroes \p Bytes of stack, with a loop if single stores would not fit into
  /// \p Room instructions. It must come right after start(). The top of the
  /// stack is aligned to 16 bytes.
  void wipeStack(uint32_t Bytes, unsigned Room) {
    constexpr uint32_t Turn = StoresInLoop * StoreBytes;
    Code.back().High &= ~WriteScoreboard;
    size_t First = Code.size();
    uint32_t Done = Bytes / StoreBytes < Room ? 0 : Bytes / Turn * Turn;
    if (Done != 0)
      wipeInLoop(Done);
    while (Done < Bytes) {
      uint32_t Width =
          Bytes - Done > StoreBytes / 2 ? StoreBytes : StoreBytes / 2;
      Done += Width;
      Code.push_back(storeZeros(StackPointer, -int32_t(Done), Width));
    }
    Code[First].High |= WaitsForScoreboard0;
  }

  /// Zeroes the first \p Count registers except R1, two at a time where it can,
  /// and then the predicates.
  void clearRegisters(unsigned Count) {
    auto Move = [](uint64_t R) {
      return Instruction{0xff00007202 | R << 16, 0x000fe40000000f00};
    };
    Code.push_back(Move(0));
    for (uint64_t R = 2; R < Count; R += 2)
      Code.push_back(R + 1 < Count ? Instruction{0x7805 | R << 16,
                                                 0x000fe4000001ff00} // CS2R
                                   : Move(R));
    Code.push_back({0x7fff007804, 0x000fe40000000000}); // R2P PR, RZ, 0x7f
  }

  /// Zeroes the uniform registers and predicates. They belong to the whole
  /// warp, so lanes that leave while others still run branch over this.
  void clearUniformState(const UniformSet &Written) {
    size_t Count = Written.Registers.count() + Written.Predicates.count();
    if (Count != 0)
      Code.push_back(withDistance(Chip, BranchIfDivergent, int64_t(Count)));
    for (uint64_t R = 0; R < Written.Registers.size(); ++R)
      if (Written.Registers[R])
        Code.push_back({0x7882 | R << 16, 0x000fe40000000000}); // UMOV
    for (uint64_t P = 0; P < Written.Predicates.size(); ++P)
      if (Written.Predicates[P])
        Code.push_back({0x789c, 0x000fe40003f0e170 | P << 17}); // UPLOP3.LUT
  }

  std::vector<Instruction> Code;

private:
  void wipeInLoop(uint64_t Bytes) {
    // IADD3 R0, R1, -Bytes
    Code.push_back({0x01007810 | -Bytes << 32, 0x000ff00007ffe0ff});
    size_t Loop = Code.size();
    for (uint32_t I = 0; I < StoresInLoop; ++I) {
      Code.push_back(storeZeros(0, int32_t(I * StoreBytes), StoreBytes));
      Code.back().High &= ~ReadScoreboard;
    }
    // IADD3 R0, R0, 64, once the stores have read R0.
    Code.push_back({0x7810 | uint64_t(StoresInLoop * StoreBytes) << 32,
                    0x000ff00007ffe0ff | WaitsForScoreboard0});
    // ISETP.NE P0, R0, R1
    Code.push_back({0x000000010000720c, 0x000fda0003f05070});
    Code.push_back(withDistance(Chip, BranchIfP0,
                                int64_t(Loop) - int64_t(Code.size()) - 1));
  }

  const NvidiaArchitecture &Chip;
};

} // namespace

std::vector<Instruction> assembleWipe(const NvidiaArchitecture &Chip,
                                      const KernelState &State, unsigned Room) {
  Assembler Clears(Chip), All(Chip);
  Clears.clearRegisters(State.RegisterCount - ReservedRegisters);
  Clears.clearUniformState(State.Uniform);
  All.start(State);
  if (State.StackBytes != 0)
    All.wipeStack(State.StackBytes,
                  Room - 1 - All.Code.size() - Clears.Code.size());
  All.Code.insert(All.Code.end(), Clears.Code.begin(), Clears.Code.end());
  assert(All.Code.size() < Room && "the longest wipe fits");
  return std::move(All.Code);
}

Instruction branchOver(const NvidiaArchitecture &Chip, unsigned Count) {
  return withDistance(Chip, Branch, Count);
}

} // namespace gputaint::patch

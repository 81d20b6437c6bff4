//===- Grid.cpp - Runs the blocks of one launch -----------------------------------------------===//

#include "test/machine/Grid.h"

#include "test/machine/Step.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace llvm;

namespace gputaint::machine {

namespace {

/// Shared memory is handed out in units of this many bytes.
constexpr uint32_t SharedUnit = 128;

} // namespace

Grid::Grid(Cubin &Module, const Kernel &Running, const emu::Launch &Work, emu::Heap &Memory,
           MutableArrayRef<Multiprocessor> Processors, Counts *Executed, Residue *LeftBehind)
    : Module(Module), Running(Running), Work(Work), Memory(Memory), Executed(Executed),
      LeftBehind(LeftBehind),
      SharedBytes(alignTo(
          emu::SharedReservedBytes + Work.StaticSharedBytes + Work.DynamicSharedBytes, SharedUnit)),
      // The driver gives a kernel the stack that ptxas asks for. That leaves out recursion, which
      // has to fit in the program's limit.
      StackBytes(alignTo(std::max(Running.StackBytes, Work.StackLimit), 16)),
      Constants(Running.Constants), Processors(Processors),
      WarpCount(divideCeil(Work.threads(), WarpSize)) {
  fillDriverBank();
}

/// Bank 0 starts with facts about the launch, at offsets that ptxas knows, and ends with the
/// kernel's arguments.
void Grid::fillDriverBank() {
  DriverBank.resize(std::max(Constants[0].size(), Running.ParameterBase + Work.Arguments.size()));
  Defined.resize(Running.ParameterBase);
  auto Define = [&](uint32_t Offset, const auto &Value) {
    assert(Offset + sizeof Value <= Defined.size() && "the arguments overlap the driver's part");
    std::memcpy(&DriverBank[Offset], &Value, sizeof Value);
    std::fill_n(Defined.begin() + Offset, sizeof Value, true);
  };
  Define(0x0, Work.Block);
  Define(0xc, Work.Grid);
  Define(0x18, SharedWindow);
  Define(0x20, LocalWindow);
  Define(0x28, StackTop);
  Define(0x2c, Work.DynamicSharedBytes);
  Define(0x30, uint64_t(Work.GridId));
  Define(0x6c, emu::GroupScratchOffset);
  Define(0xd0, Module.constantsAddress());
  Define(0x10c, uint32_t(Processors.size()));
  Define(0x114, emu::SharedReservedBytes);
  // This is the descriptor of the default cache policy, which nothing here reads.
  Define(0x208, uint64_t(0));
  copy(Work.Arguments, DriverBank.begin() + Running.ParameterBase);
  Constants[0] = DriverBank;
}

bool Grid::findAllocation(uint64_t Address) {
  std::optional<emu::Heap::Block> Found = Memory.find(Address);
  Recent = Found.value_or(Recent);
  return Found.has_value();
}

void Grid::release(uint64_t Address) {
  Memory.release(Address);
  Recent = {};
}

Expected<std::optional<emu::Fault>> Grid::run() {
  try {
    for (uint64_t Number = 0; Number < Work.blocks(); ++Number)
      runBlock(Number);
    return std::nullopt;
  } catch (const Stop &Reason) {
    std::string Message =
        formatv("{0}\n  in warp {1} of block ({2}, {3}, {4}), at {5}", Reason.what(), LastWarp,
                BlockIndex[0], BlockIndex[1], BlockIndex[2], Module.code().describe(LastAddress));
    if (!Reason.Kind)
      return createStringError(Message);
    return emu::Fault{*Reason.Kind, Message};
  }
}

void Grid::runBlock(uint64_t Number) {
  ProcessorNumber = Number % Processors.size();
  Processor = &Processors[ProcessorNumber];
  for (auto [Index, Size] : zip(BlockIndex, Work.Grid)) {
    Index = Number % Size;
    Number /= Size;
  }
  Barriers = {};
  Processor->Warps.resize(std::max<size_t>(Processor->Warps.size(), WarpCount));
  for (auto [Index, W] : enumerate(warps())) {
    unsigned Lanes = std::min<unsigned>(Work.threads() - (Index * WarpSize), WarpSize);
    W.start(Index, maskTrailingOnes<Mask>(Lanes), Running.Entry, StackBytes);
  }

  for (bool Moved = true; Moved;) {
    Moved = false;
    for (Warp &W : warps())
      Moved |= takeTurn(W);
    for (unsigned Each = 0; Each < Barriers.size(); ++Each)
      Moved |= Barriers[Each].Voters + Barriers[Each].Passed != 0 && releaseBarrier(Each);
  }
  for (Warp &W : warps()) {
    if (W.Live != 0) {
      LastWarp = W.Number;
      LastAddress = W.current().Next - InstructionBytes;
      std::string Message = "a barrier cannot complete";
      for (const Path &P : W.Paths)
        Message += formatv("\n  lanes {0:x8} wait at {1}", P.Lanes,
                           Module.code().describe(P.Next - InstructionBytes));
      throw Stop(emu::Fault::Deadlock, Message);
    }
    if (LeftBehind)
      LeftBehind->addRegisters(W);
  }
  if (LeftBehind)
    LeftBehind->addMemory();
}

/// Lets \p W execute instructions until its turn ends. Returns false if all its lanes were waiting.
bool Grid::takeTurn(Warp &W) {
  // A warp that spins on shared memory must let the others run at some point.
  constexpr unsigned LongestTurn = 1024;
  LastWarp = W.Number;
  for (unsigned Issued = 0; Issued < LongestTurn; ++Issued) {
    Path *Current = W.schedule();
    if (!Current)
      return Issued != 0;
    Listing::Line *Line = Module.code().find(Current->Next);
    if (!Line)
      throw Stop(emu::Fault::Trap, formatv("jumped to {0:x}, which is not code", Current->Next));
    LastAddress = Current->Next;
    if (!Line->Decoded.Row)
      if (Error Failure = Module.code().decode(*Line))
        throw Stop(std::nullopt, toString(std::move(Failure)));
    Current->Next += InstructionBytes;
    ++Processor->Clock;
    ++Line->Issues;
    Line->Lanes += std::popcount(Current->Lanes);

    Step S(*this, W, Line->Decoded);
    if (S.Active != 0 || !Line->Decoded.Row->NeedsActiveLane)
      Line->Decoded.Row->Execute(S);
    if (S.EndsTurn)
      break;
  }
  return true;
}

/// Releases the barrier \p Number if enough threads have arrived, and returns whether it did. A
/// warp arrives, as 32 threads, once all its live lanes wait there.
bool Grid::releaseBarrier(unsigned Number) {
  Barrier &B = Barriers[Number];
  auto HasArrived = [&](const Warp &W) {
    return W.Live != 0 && W.waiting(Path::AtBarrier, Number) == W.Live;
  };
  uint32_t Live = WarpSize * count_if(warps(), [](const Warp &W) { return W.Live != 0; });
  uint32_t Arrived = B.Passed + (WarpSize * count_if(warps(), HasArrived));
  if (Arrived < (B.Expected != 0 ? B.Expected : Live))
    return false;
  const uint32_t Results[] = {0, B.Votes, B.Votes == B.Voters, B.Votes != 0};
  for (Warp &W : make_filter_range(warps(), HasArrived)) {
    if (B.Kind != Barrier::None)
      W.BarrierResult = Results[B.Kind];
    W.release(W.Live);
  }
  B = {};
  return true;
}

} // namespace gputaint::machine

//===- PtxWipes.cpp - What a wipe that ptxas compiled covers --------------===//

#include "tools/verify/PtxWipes.h"

#include "common/abi/Markers.h"

#include <map>
#include <set>

using namespace llvm;

namespace gputaint::verify {
namespace {

bool endsWipe(const Sass &I) {
  return I.isMarker(marker::Sled) || I.isMarker(marker::StrictSled);
}

bool readsClock(const Sass &I) {
  constexpr uint64_t ClockRegister = 0x50;
  return I.op() == Op::Cs2r && !I.isGuarded() && I.bits(72, 8) == ClockRegister;
}

/// Returns the instructions that every path to \p Exit runs, up to the marker
/// that ends the wipe. There are none if there is no such marker.
ArrayRef<Sass> runBefore(uint64_t Exit, ArrayRef<Sass> Code,
                         unsigned Architecture) {
  std::set<uint64_t> Targets;
  for (auto [Index, I] : enumerate(Code))
    if (I.op() == Op::Bra)
      Targets.insert(((Index + 1) * InstructionBytes) +
                     I.distance(Architecture));
  size_t First = Exit / InstructionBytes, End = 0;
  for (; First != 0 && !Targets.contains(First * InstructionBytes); --First) {
    const Sass &Before = Code[First - 1];
    if (Before.is({Op::Bra, Op::CallRelative, Op::CallAbsolute}) ||
        (End != 0 && Before.op() == Op::Exit))
      break;
    if (End == 0 && endsWipe(Before))
      End = First;
  }
  return End == 0 ? ArrayRef<Sass>() : Code.slice(First, End - First);
}

/// Returns how far below the top of the stack the kernel's own code keeps its
/// stack pointer, or std::nullopt if that is not one constant.
std::optional<int64_t> frameOf(const Routine &Kernel, ArrayRef<Sass> Code,
                               const NvidiaArchitecture &Chip) {
  for (uint64_t Start : Kernel.Functions)
    if (Start != 0)
      Code = Code.take_front(Start / InstructionBytes);
  int64_t Frame = 0;
  for (const Sass &I : Code) {
    if (!I.writesStackPointer() || I.readsConstant(Chip.stackTopOffset()))
      continue;
    if (Frame != 0 || !I.is({Op::Iadd3, Op::Viadd}) || !I.hasImmediate() ||
        I.isGuarded())
      return std::nullopt;
    Frame = -int64_t(I.immediate());
  }
  return Frame;
}

/// Returns how many bytes from the top of the stack \p Run zeroes without a
/// gap. The stack pointer is \p Frame bytes below the top.
uint64_t zeroedStack(ArrayRef<Sass> Run, int64_t Frame) {
  std::set<unsigned> StackPointers{StackPointer};
  // This maps the distance of each range's end from the top to its start's.
  std::map<int64_t, int64_t> Ranges;
  for (const Sass &I : Run) {
    if (auto Zeros = I.localZeros();
        Zeros && StackPointers.contains(I.firstSource()))
      Ranges[Frame - Zeros->Offset - Zeros->Size] = Frame - Zeros->Offset;
    else if (I.is({Op::Stl, Op::St}) && I.secondSource() != ZeroRegister)
      Ranges.clear();
    else if (!I.isGuarded() && I.copiedRegister() == StackPointer)
      StackPointers.insert(I.destination());
    else if (!I.lateReader() && I.op() != Op::Pmtrig &&
             I.destination() != StackPointer)
      StackPointers.erase(I.destination());
  }
  int64_t Depth = 0;
  for (auto [From, To] : Ranges)
    Depth = From <= Depth ? std::max(Depth, To) : Depth;
  return Depth;
}

} // namespace

PtxWipeCoverage coverageBefore(uint64_t Exit, const Routine &Kernel,
                               ArrayRef<Sass> Code,
                               const NvidiaArchitecture &Chip) {
  constexpr unsigned NoPredicate = 7;
  ArrayRef<Sass> Run = runBefore(Exit, Code, Chip.Number);
  std::set<unsigned> Registers, Predicates;
  bool HasStarted = false;
  for (const Sass &I : Run) {
    HasStarted |= I.isMarker(marker::PtxWipe);
    if (readsClock(I))
      Registers.insert(I.destination());
    else if (HasStarted && I.op() == Op::Isetp && !I.isGuarded())
      Predicates.insert(I.bits(81, 3));
  }
  Predicates.erase(NoPredicate);
  std::optional<int64_t> Frame = frameOf(Kernel, Code, Chip);
  return {Registers.size(), Predicates.size(),
          Frame ? zeroedStack(Run, *Frame) : 0};
}

} // namespace gputaint::verify

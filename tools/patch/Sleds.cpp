//===- Sleds.cpp - Rewrites the sleds of a linked cubin -------------------===//

#include "tools/patch/Sleds.h"

#include "common/abi/Markers.h"
#include "tools/common/Errors.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace gputaint::patch {

namespace {

using Sled = MutableArrayRef<Instruction>;

/// Whether \p I is the marker \p Mask: a PMTRIG instruction with no predicate.
bool isMarker(const Instruction &I, uint16_t Mask) {
  return I.Low == (uint64_t(Mask) << 32 | 0x7801);
}

/// Whether \p I is an EXIT that uses neither of its two predicates, and so is
/// always taken.
bool isPlainExit(const Instruction &I) {
  return I.Low == 0x794d && uint32_t(I.High) == 0x03800000;
}

/// Returns the sleds of \p F, and notes in \p Result whether any is strict.
SmallVector<Sled> findSleds(const Cubin::Function &F, Gaps &Result) {
  SmallVector<Sled> Sleds;
  for (Sled Rest = F.Code; !Rest.empty();) {
    bool IsStrict = isMarker(Rest.front(), marker::StrictSled);
    Sled Run = Rest.take_while([&](const Instruction &I) {
      return isMarker(I, IsStrict ? marker::StrictSled : marker::Sled);
    });
    Rest = Rest.drop_front(std::max<size_t>(Run.size(), 1));
    Result.AreErrors |= IsStrict;
    // ptxas may move a sled's first markers ahead of a point of reconvergence.
    if (Run.size() >= marker::LongestWipe)
      Sleds.push_back(Run);
    else if (Run.size() > marker::SledLength - marker::LongestWipe)
      exitWithError("ptxas has broken up the erasure sled of '" +
                    demangle(F.Name) + "'");
  }
  return Sleds;
}

KernelState stateOf(const Cubin &File, const Cubin::Function &Kernel) {
  auto Multiplies = [](const Cubin::Function &F) {
    return any_of(F.Code,
                  [](Instruction I) { return isMatrixOpcode(I.opcode()); });
  };
  StringRef Code(reinterpret_cast<const char *>(Kernel.Code.data()),
                 Kernel.Code.size() * sizeof(Instruction));
  return {Kernel.RegisterCount,
          Kernel.StackBytes == Cubin::UnboundedStack ? 0 : Kernel.StackBytes,
          uniformWrites(Code, *File.chip()), Multiplies(Kernel)};
}

/// Writes the wipe over the sled \p Place. If the exit follows the sled
/// directly, a copy of it ends the wipe, which saves a branch. Otherwise, as in
/// a debug build, the wipe ends in a branch over the rest of the sled.
void replace(Sled Place, const Cubin &File, const Cubin::Function &Kernel,
             const KernelState &State) {
  std::vector<Instruction> Wipe =
      assembleWipe(*File.chip(), State, Place.size());
  auto OffsetOf = [&](const Instruction *I) {
    return uint32_t((I - Kernel.Code.begin()) * sizeof(Instruction));
  };
  if (Place.end() != Kernel.Code.end() && isPlainExit(*Place.end())) {
    llvm::replace(Kernel.Exits, OffsetOf(Place.end()),
                  OffsetOf(&Place[Wipe.size()]));
    Wipe.push_back(*Place.end());
  } else {
    Wipe.push_back(branchOver(*File.chip(), Place.size() - Wipe.size() - 1));
  }
  Wipe.resize(Place.size(), Filler);
  copy(Wipe, Place.begin());
}

/// Rewrites the sleds of \p F, adds to \p Result what it cannot wipe, and
/// returns whether it has changed \p F.
bool patchFunction(const Cubin &File, const Cubin::Function &F, Gaps &Result) {
  constexpr unsigned FewestRegisters = 3, MostRegisters = 255;
  SmallVector<Sled> Sleds = findSleds(F, Result);
  if (Sleds.empty() || (!F.IsKernel && !F.HasCallers))
    return false;
  std::string Name = demangle(F.Name);
  if (!File.chip() || !File.isLinked() ||
      (F.IsKernel &&
       (F.RegisterCount < FewestRegisters || F.RegisterCount > MostRegisters)))
    exitWithError("cannot erase the registers of '" + Name +
                  "': this is not a linked cubin for one of " +
                  architectureNames(NvidiaArchitectures));
  if (!F.IsKernel) {
    Result.Causes.push_back(
        "function '" + Name +
        "' can end a thread, and has no register count of its own");
    return false;
  }
  if (F.StackBytes == Cubin::UnboundedStack)
    Result.Causes.push_back("kernel '" + Name +
                            "' has a stack of unknown size, as with recursion");
  KernelState State = stateOf(File, F);
  for (Sled Each : Sleds)
    replace(Each, File, F, State);
  return true;
}

} // namespace

Gaps patchSleds(Cubin &File) {
  Gaps Result;
  bool Changed = false;
  for (const auto &[Index, F] : File.functions())
    Changed |= patchFunction(File, F, Result);
  if (Changed) {
    File.removeMercury();
    File.save();
  }
  return Result;
}

} // namespace gputaint::patch

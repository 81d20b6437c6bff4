//===- Images.cpp - Taint into and out of textures and surfaces -----------===//

#include "passes/analysis/Effects.h"
#include "passes/track/FunctionTracker.h"

using namespace llvm;

namespace gputaint {

Taint FunctionTracker::placeTaint(const CallBase &Call, const Effect &E) const {
  Taint Any;
  for (auto [Index, Operand] : enumerate(Call.args()))
    if (!is_contained(E.Moved, Index))
      Any |= taintOf(Operand);
  return Any;
}

void FunctionTracker::trackImage(CallBase &Call, const Effect &E) {
  bool Stores = !E.Moved.empty();
  if (!Stores && !Context.Keep.keeps(&Call))
    return;
  const auto &[How, Axes, ElementBytes, Coordinates] = E.Texels;
  auto *Record = dyn_cast<StructType>(Call.getType());
  unsigned Elements = std::max<unsigned>(E.Moved.size(),
                                         Record ? Record->getNumElements() : 1),
           Size = Elements * ElementBytes;
  // Where the result is a blend, the coordinates are its weights.
  Taint Place = Context.Keep.options().Address || How == abi::Lookup::Sample
                    ? placeTaint(Call, E)
                    : Taint();

  SmallVector<Value *> Args{Call.getArgOperand(E.Pointer)};
  for (std::optional<unsigned> Operand : Coordinates)
    Args.push_back(
        Operand ? B.CreateBitCast(Call.getArgOperand(*Operand), B.getInt32Ty())
                : B.getInt32(0));
  bool IsSurface = How >= abi::Lookup::Surface;
  Args.append({B.getInt32(uint32_t(How)), B.getInt32(IsSurface ? Size : Axes),
               Context.Tables.site(
                   Call, "a texture or surface whose texels are not known")});
  Shadow Stored;
  for (unsigned Operand : E.Moved)
    append_range(Stored, ArrayRef<Taint>(shadowOf(Call.getArgOperand(Operand)))
                             .take_front(ElementBytes));
  taintAll(Stored, Place | control());
  if (IsSurface)
    Args.append({B.getInt1(Stores), F.hasFnAttribute(CleanStoresAttribute)
                                        ? B.getInt32(0)
                                        : Bits.mask(Stored)});
  Value *Mask = Context.Library.call(B, IsSurface ? "surface" : "sample", Args);
  if (Stores)
    return;

  Shadow Loaded = Bits.add(Mask, Size), Result(taintBytes(Call.getType(), DL));
  for (unsigned Byte = 0; Byte < Size; ++Byte)
    Result[(Byte / ElementBytes * (Result.size() / Elements)) +
           (Byte % ElementBytes)] = Loaded[Byte];
  taintAll(Result, Place);
  setShadow(Call, std::move(Result));
}

} // namespace gputaint

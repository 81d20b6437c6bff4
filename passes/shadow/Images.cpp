//===- Images.cpp - Taint into and out of textures and surfaces -----------===//
//
// An image is a texture or a surface. A kernel names one by a handle, and only
// the runtime knows which memory is behind that. So an access passes its handle
// and coordinates to the device runtime, which finds the texels' taint.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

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
  if (!Stores && !Context.ValueFilter.keeps(&Call))
    return;
  const auto &[How, Axes, ElementBytes, Coordinates] = E.Texels;
  auto *Record = dyn_cast<StructType>(Call.getType());
  unsigned Elements = std::max<unsigned>(E.Moved.size(),
                                         Record ? Record->getNumElements()
                                                : laneCount(Call.getType())),
           Size = Elements * ElementBytes;
  // A filtered sample is a blend of texels whose weights are computed from the
  // coordinates. So it gets their taint even if that of addresses is turned
  // off.
  const FilterOptions &Options = Context.ValueFilter.options();
  Taint Place = (Stores ? Options.StoreAddress : Options.LoadAddress) ||
                        How == abi::Lookup::Sample
                    ? placeTaint(Call, E)
                    : Taint();

  Value *Handle =
      B.CreateBitOrPointerCast(Call.getArgOperand(E.Pointer), B.getInt64Ty());
  SmallVector<Value *> Texel;
  for (auto [Axis, Given] : enumerate(Coordinates)) {
    Value *At = Given ? Call.getArgOperand(Given->first) : B.getInt32(0);
    if (Given && At->getType()->isVectorTy())
      At = B.CreateExtractElement(At, Given->second);
    if (Axis >= Axes && At->getType()->isFloatTy())
      At = B.CreateIntrinsic(B.getInt16Ty(), Intrinsic::fptoui_sat,
                             B.CreateUnaryIntrinsic(Intrinsic::roundeven, At));
    Texel.push_back(
        At->getType()->isFloatTy() ? B.CreateBitCast(At, B.getInt32Ty()) : At);
  }
  bool IsSurface = How >= abi::Lookup::Surface;
  Constant *Unknown = Context.Tables.untracked(
      Call, "a texture or surface whose texels are not known");
  Shadow Stored;
  for (unsigned Operand : E.Moved)
    append_range(Stored, ArrayRef<Taint>(shadowOf(Call.getArgOperand(Operand)))
                             .take_front(ElementBytes));
  taintAll(Stored, Place | control());
  Value *Mask = IsSurface
                    ? call(B, calls::Surface, Handle, Texel[0], Texel[1],
                           Texel[2], uint32_t(How), Size, Unknown,
                           F.hasFnAttribute(CleanStoresAttribute)
                               ? cleanTaints(B)
                               : RootWords.taints(Stored),
                           Stores ? Context.Tables.storeEvents(Call) : nullptr,
                           Context.Tables.originKey(Call))
                    : call(B, calls::Sample, Handle, Texel[0], Texel[1],
                           Texel[2], uint32_t(How), Axes, Unknown);
  if (Stores)
    return;

  Shadow Loaded = RootWords.addTaints(Mask, Size),
         Result(taintBytes(Call.getType(), DL));
  for (unsigned Byte = 0; Byte < Size; ++Byte)
    Result[(Byte / ElementBytes * (Result.size() / Elements)) +
           (Byte % ElementBytes)] = Loaded[Byte];
  taintAll(Result, Place);
  setShadow(Call, std::move(Result));
}

} // namespace gputaint

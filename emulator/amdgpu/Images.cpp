//===- Images.cpp - HIP's textures and surfaces ---------------------------===//
//
// HIP reaches images through the `__ockl_image_` functions of its device
// library. Calls to those become calls to the builtins of exec/Images.h.
//
//===----------------------------------------------------------------------===//

#include "emulator/exec/Images.h"
#include "emulator/amdgpu/Lowering.h"

using namespace llvm;
using gputaint::amdgpu::ImageCall;

namespace gputaint::emu::amdgpu {

Value *lowerImageCall(Lowering &L, const ImageCall &Image) {
  SmallVector<Value *> Args{L.CreatePtrToInt(L.arg(0), L.getInt64Ty())};
  if (Image.Kind >= ImageCall::ChannelType)
    return L.callBuiltin(Image.Kind == ImageCall::ChannelType ? "channel_type"
                                                              : "channel_order",
                         L.getInt32Ty(), Args);
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    std::optional<unsigned> Lane = Image.laneOf(Axis);
    Value *At = Lane ? L.arg(Image.coordinates()) : L.getInt32(0);
    if (Lane && At->getType()->isVectorTy())
      At = L.CreateExtractElement(At, *Lane);
    if (Lane && Axis >= Image.Axes && Image.hasSampler())
      At = L.CreateIntrinsic(L.getInt16Ty(), Intrinsic::fptoui_sat,
                             L.CreateUnaryIntrinsic(Intrinsic::roundeven, At));
    Args.push_back(L.CreateZExtOrBitCast(At, L.getInt32Ty()));
  }
  Type *Words = FixedVectorType::get(L.getInt32Ty(), 4);
  if (Image.Kind == ImageCall::Store) {
    Value *Texel = L.CreateBitCast(L.arg(2), Words);
    for (unsigned Word = 0; Word < 4; ++Word)
      L.callBuiltin("store_channel", L.getVoidTy(),
                    {Args[0], Args[1], Args[2], Args[3], L.getInt32(Word),
                     L.CreateExtractElement(Texel, Word)});
    return nullptr;
  }
  uint32_t Flags = Image.hasSampler() ? 0 : IntegerCoordinates;
  if (Image.Kind == ImageCall::Gather)
    Flags = Gathers | Image.Channel * GatheredChannel;
  Args.append({L.getInt32(Image.hasSampler() ? Image.Axes : 3),
               L.getInt32(Flags), nullptr});
  Value *Texel = PoisonValue::get(Words);
  for (unsigned Word = 0; Word < 4; ++Word) {
    Args.back() = L.getInt32(Word);
    Texel = L.CreateInsertElement(
        Texel, L.callBuiltin("sample", L.getInt32Ty(), Args), Word);
  }
  return L.CreateBitCast(Texel, L.type());
}

} // namespace gputaint::emu::amdgpu

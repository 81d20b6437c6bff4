//===- SpecialRegisters.cpp - PTX's special registers, such as %tid -------===//
//
// Most special registers are a field of the running thread's ThreadState or
// BlockState, or a constant. To add one, add a row to Fields or Constants.
//
//===----------------------------------------------------------------------===//

#include "emulator/ptx/Translator.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

struct Field {
  StringLiteral Name;
  bool OfThread;
  size_t Offset;
};

constexpr Field Fields[] = {
    {"%tid", true, offsetof(ThreadState, Index)},
    {"%laneid", true, offsetof(ThreadState, Lane)},
    {"%warpid", true, offsetof(ThreadState, Warp)},
    {"%ntid", false, offsetof(BlockState, Size)},
    {"%ctaid", false, offsetof(BlockState, Index)},
    {"%nctaid", false, offsetof(BlockState, GridSize)},
    {"%gridid", false, offsetof(BlockState, Launch)},
    {"%envreg1", false, offsetof(BlockState, Workspace) + 4},
    {"%envreg2", false, offsetof(BlockState, Workspace)},
    {"%smid", false, offsetof(BlockState, Processor)},
    {"%nsmid", false, offsetof(BlockState, Processors)},
    {"%dynamic_smem_size", false, offsetof(BlockState, DynamicSharedBytes)},
    {"%total_smem_size", false, offsetof(BlockState, TotalSharedBytes)},
};

constexpr std::pair<StringLiteral, uint32_t> Constants[] = {
    {"WARP_SZ", NVIDIAWarpSize},
    {"%warpsize", NVIDIAWarpSize},
    {"%nwarpid", 64},
    {"%reserved_smem_offset_1", GroupScratchOffset},
};

Value *laneMask(Emitter &E, StringRef Relation) {
  Value *LaneBit =
      E.CreateShl(E.getInt32(1), readSpecialRegister(E, "%laneid"));
  Value *Below = E.CreateSub(LaneBit, E.getInt32(1));
  if (Relation == "eq")
    return LaneBit;
  if (Relation == "lt" || Relation == "ge")
    return Relation == "lt" ? Below : E.CreateNot(Below);
  Value *UpTo = E.CreateOr(Below, LaneBit);
  if (Relation == "le" || Relation == "gt")
    return Relation == "le" ? UpTo : E.CreateNot(UpTo);
  return nullptr;
}

} // namespace

Value *readSpecialRegister(Emitter &E, StringRef Name) {
  if (Name.consume_front("%lanemask_"))
    return laneMask(E, Name);
  if (Name == "%clock" || Name == "%clock64" || Name == "%globaltimer")
    return E.callBuiltin("clock", E.getInt64Ty());
  for (auto [ConstantName, Number] : Constants)
    if (Name == ConstantName)
      return E.getInt32(Number);

  auto [Base, Component] = Name.split('.');
  size_t Axis = Component.empty() ? 0 : StringRef("xyz").find(Component);
  for (const Field &F : Fields)
    if (Base == F.Name && Axis < 3) {
      size_t Offset = F.Offset + (Axis * sizeof(uint32_t));
      return F.OfThread ? E.threadField(E.getInt32Ty(), Offset)
                        : E.blockField(E.getInt32Ty(), Offset);
    }
  return nullptr;
}

} // namespace gputaint::emu

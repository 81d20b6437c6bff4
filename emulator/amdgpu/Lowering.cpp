//===- Lowering.cpp - Finds the rule for an AMDGPU call -------------------===//
//
// Besides the look-up, this file has the rules for a thread's own state and for
// barriers, and the little inline assembly that is supported.
//
//===----------------------------------------------------------------------===//

#include "emulator/amdgpu/Lowering.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint::emu::amdgpu {
namespace {

size_t axisOffset(const Lowering &L) {
  return (L.Name.back() - 'x') * sizeof(uint32_t);
}

Value *barrier(Lowering &L) {
  Value *Zero = L.getInt32(0);
  return L.callBuiltin("barrier", L.getInt64Ty(),
                       {Zero, Zero, Zero, L.getInt32(1)});
}

Value *address(Lowering &L) {
  return L.CreatePtrToInt(L.arg(0), L.getInt64Ty());
}

const Rule Table[] = {
    {"workitem.id.",
     [](Lowering &L) {
       return L.threadField(L.getInt32Ty(),
                            offsetof(ThreadState, Index) + axisOffset(L));
     }},
    {"workgroup.id.",
     [](Lowering &L) {
       return L.blockField(L.getInt32Ty(),
                           offsetof(BlockState, Index) + axisOffset(L));
     }},
    {"dispatch.ptr",
     [](Lowering &L) {
       return L.CreateIntToPtr(
           L.blockField(L.getInt64Ty(), offsetof(BlockState, Packet)),
           L.type());
     }},
    {"implicitarg.ptr",
     [](Lowering &L) {
       return L.CreateIntToPtr(L.blockAddress(offsetof(BlockState, Implicit)),
                               L.type());
     }},
    {"dispatch.id",
     [](Lowering &L) {
       return L.wide(
           L.blockField(L.getInt32Ty(), offsetof(BlockState, Launch)));
     }},
    {"wavefrontsize",
     [](Lowering &L) -> Value * { return L.getInt32(L.WaveSize); }},
    {"groupstaticsize",
     [](Lowering &L) {
       return L.CreateSub(
           L.blockField(L.getInt32Ty(), offsetof(BlockState, TotalSharedBytes)),
           L.blockField(L.getInt32Ty(),
                        offsetof(BlockState, DynamicSharedBytes)));
     }},
    {"is.shared", [](Lowering &L) { return L.isShared(address(L)); }},
    {"is.private", [](Lowering &L) { return L.isLocal(address(L)); }},
    {"s.barrier", barrier},
    // RDNA 4 splits a barrier into a signal and a wait. Here the whole barrier
    // happens at the wait. Only the block's own barrier, number -1, is
    // supported.
    {"s.barrier.signal s.barrier.wait",
     [](Lowering &L) {
       if (!cast<Constant>(L.arg(0))->isAllOnesValue())
         return L.reject();
       return L.Name == "s.barrier.wait" ? barrier(L) : nullptr;
     }},
    {"wave.barrier",
     [](Lowering &L) -> Value * { return L.reconverge(Meeting::CrossLane); }},
    {"s.sleep",
     [](Lowering &L) -> Value * {
       return L.callBuiltin("poll", L.getVoidTy());
     }},
    {"s.memtime s.memrealtime",
     [](Lowering &L) -> Value * { return L.callBuiltin("clock", L.type()); }},
    {"s.waitcnt s.wait. s.nop s.setprio sched. iglp.opt buffer.wbinvl1 "
     "buffer.wbinvl1.vol",
     [](Lowering &) -> Value * { return nullptr; }},
};

/// Lowers inline assembly that only waits, or that passes its one operand
/// through unchanged. Assembly that computes anything is not supported.
Error lowerAssembly(Lowering &L, const InlineAsm &Asm, Value *&Result) {
  for (StringRef Line : split(Asm.getAsmString(), '\n')) {
    StringRef Opcode = Line.split(';').first.trim().take_until(isSpace);
    if (Opcode == "s_barrier" || Opcode == "s_barrier_wait")
      barrier(L);
    else if (!Opcode.starts_with("s_wait") &&
             !is_contained(
                 {"", "s_nop", "s_sleep", "s_setprio", "s_barrier_signal"},
                 Opcode))
      return createStringError("unsupported inline assembly '" + Opcode + "'");
  }
  if (L.type()->isVoidTy())
    return Error::success();
  if (!Asm.ParseConstraints().front().hasMatchingInput() ||
      L.Call.arg_size() != 1 || L.arg(0)->getType() != L.type())
    return createStringError("unsupported inline assembly with outputs");
  Result = L.arg(0);
  return Error::success();
}

const Rule *findRule(StringRef Name) {
  for (ArrayRef<Rule> Rules :
       {threadRules(), arithmeticRules(), laneRules(), bufferRules()})
    for (const Rule &R : Rules)
      for (StringRef Listed : split(R.Names, ' '))
        if (Listed.ends_with('.') ? Name.starts_with(Listed) : Name == Listed)
          return &R;
  return nullptr;
}

} // namespace

ArrayRef<Rule> threadRules() { return Table; }

AmdArchitecture::FamilyTy Lowering::family() const {
  StringRef Chip =
      Call.getFunction()->getFnAttribute("target-cpu").getValueAsString();
  if (const AmdArchitecture *Row =
          findArchitecture(AmdArchitectures, &AmdArchitecture::Name, Chip))
    return Row->Family;
  // In mode `off`, code can be built for a chip that is not in the table.
  return Chip.starts_with("gfx1") ? AmdArchitecture::RDNA3
                                  : AmdArchitecture::CDNA;
}

void Lowering::require(Value *Holds, StringRef Failure) {
  SetInsertPoint(SplitBlockAndInsertIfThen(CreateNot(Holds), &Call, true));
  callBuiltin(Failure, getVoidTy());
  SetInsertPoint(&Call);
}

Error lowerCall(CallInst &Call, unsigned WaveSize) {
  Intrinsic::ID ID = Call.getIntrinsicID();
  StringRef Name = ID ? Intrinsic::getBaseName(ID) : "";
  Name.consume_front("llvm.amdgcn.");
  Lowering L(Call, Name, WaveSize);
  Value *Result = nullptr;
  if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    if (Error Failure = lowerAssembly(L, *Asm, Result))
      return Failure;
  } else if (std::optional Image = gputaint::amdgpu::ImageCall::of(
                 Call.getCalledOperand()->getName())) {
    Result = lowerImageCall(L, *Image);
  } else {
    const Rule *Found = findRule(Name);
    Result = Found ? Found->Emit(L) : L.reject();
  }
  if (L.Rejected)
    return createStringError("unsupported intrinsic '" +
                             Call.getCalledOperand()->getName() + "'");
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Result);
  Call.eraseFromParent();
  return Error::success();
}

} // namespace gputaint::emu::amdgpu

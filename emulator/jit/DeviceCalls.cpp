//===- DeviceCalls.cpp - Replaces calls that only a GPU can make ----------===//
//
// This step sends every call that has no meaning on a CPU to its replacement.
// Inline PTX and NVVM intrinsics are translated by ptx/, and AMD's by amdgpu/.
// A call to any other undefined function must name a builtin, such as `vprintf`
// or `malloc`. If something has no replacement, the launch fails with its name.
//
//===----------------------------------------------------------------------===//

#include "emulator/amdgpu/Lowering.h"
#include "emulator/exec/Builtins.h"
#include "emulator/jit/Retarget.h"
#include "emulator/ptx/Intrinsics.h"
#include "emulator/ptx/Translator.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

class CallLowering {
public:
  CallLowering(Module &M, unsigned WarpSize) : M(M), WarpSize(WarpSize) {}

  Error run() {
    SmallVector<CallInst *> Calls;
    for (Function &F : M)
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallInst>(&I))
          Calls.push_back(Call);
    // Lowering a call may split its basic block, which moves the instructions
    // after it. Starting from the end keeps those few.
    for (CallInst *Call : reverse(Calls))
      if (Error Failure = lower(*Call))
        return Failure;
    for (auto [Source, Translation] : Translations)
      Translation->eraseFromParent();
    return Error::success();
  }

private:
  Error lower(CallInst &Call) {
    if (M.getTargetTriple().isAMDGCN() &&
        (Call.isInlineAsm() ||
         Call.getIntrinsicID() == Intrinsic::read_register ||
         Call.getCalledOperand()->getName().starts_with("__ockl_image_") ||
         Call.getCalledOperand()->getName().starts_with("llvm.amdgcn.")))
      return amdgpu::lowerCall(Call, WarpSize);
    if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
      return expand(Call, [&] { return Asm; });
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    if (!Callee || !Callee->isDeclaration() ||
        Callee->getName().starts_with("emu."))
      return Error::success();
    if (Callee->getName().starts_with("llvm.nvvm."))
      return expand(Call, [&] { return intrinsicAsPtx(*Callee); });
    bool Traps = is_contained({Intrinsic::trap, Intrinsic::debugtrap},
                              Callee->getIntrinsicID());
    if (Callee->isIntrinsic() && !Traps)
      return Error::success();

    std::string Name = Traps ? "emu.trap" : ("emu." + Callee->getName()).str();
    if (none_of(builtins(), [&](const Builtin &S) { return S.Name == Name; }))
      return createStringError("call to undefined function '" +
                               demangle(Callee->getName()) + "'");
    Call.setCalledFunction(M.getOrInsertFunction(Name, Call.getFunctionType()));
    return Error::success();
  }

  Error expand(CallInst &Call, function_ref<const InlineAsm *()> GetAsm) {
    Value *Source = Call.getCalledOperand();
    Function *Translation = Translations.lookup(Source);
    if (!Translation) {
      const InlineAsm *Asm = GetAsm();
      if (!Asm)
        return createStringError("unsupported intrinsic '" + Source->getName() +
                                 "'");
      if (Error Failure = translatePtx(M, *Asm).moveInto(Translation))
        return Source == Asm
                   ? std::move(Failure)
                   : createStringError(toString(std::move(Failure)) + " in '" +
                                       Source->getName() + "'");
      Translations[Source] = Translation;
    }
    Call.setCalledFunction(Translation);
    Call.setAttributes({});
    InlineFunctionInfo Info;
    InlineFunction(Call, Info);
    return Error::success();
  }

  Module &M;
  unsigned WarpSize;
  DenseMap<Value *, Function *> Translations;
};

} // namespace

Error lowerDeviceCalls(Module &M, unsigned WarpSize) {
  return CallLowering(M, WarpSize).run();
}

} // namespace gputaint::emu

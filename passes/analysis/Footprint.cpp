//===- Footprint.cpp - The code and shared memory of a kernel -------------===//

#include "passes/analysis/Footprint.h"
#include "common/abi/Module.h"
#include "passes/analysis/Effects.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

namespace {

uint64_t staticSize(const GlobalVariable &G) {
  return G.getDataLayout().getTypeAllocSize(G.getValueType());
}

} // namespace

bool isDynamicShared(const GlobalVariable &G) {
  return G.isDeclaration() && staticSize(G) == 0;
}

Footprint::Footprint(Function &Kernel, const Target &T) {
  Functions.insert(&Kernel);
  bool CallsIndirectly = false;
  for (size_t Next = 0; Next < Functions.size(); ++Next)
    for (Instruction &I : instructions(Functions[Next])) {
      for (Value *Operand : I.operands())
        addSharedOf(*Operand, T);
      auto *Call = dyn_cast<CallBase>(&I);
      Traits |= traitsOf(I, T);
      if (!Call || Call->isInlineAsm())
        continue;
      const Function *Direct = Call->getCalledFunction();
      CallsOut |=
          !Direct || (Direct->isDeclaration() && !Direct->isIntrinsic() &&
                      !Direct->getName().starts_with(abi::DevicePrefix) &&
                      T.effectOf(*Call).Kind == Effect::Unknown);
      if (auto *Callee = dyn_cast<Function>(
              Call->getCalledOperand()->stripPointerCastsAndAliases()))
        Functions.insert(Callee);
      else if (!std::exchange(CallsIndirectly, true))
        for (Function &F : *Kernel.getParent())
          if (F.hasAddressTaken() && !isKernel(F))
            Functions.insert(&F);
    }

  if (CallsOut && isRelocatable(*Kernel.getParent()))
    Traits |=
        Trait::OfUnknown | Trait::ReadsSharedSize | Trait::ReachesUnnamedShared;
  // A launch may ask for all the dynamic shared memory that the static part
  // leaves. So a kernel that has any, or that can tell the size, has no room.
  if (has(Trait::ReadsSharedSize) ||
      any_of(Shared,
             [](const GlobalVariable *G) { return isDynamicShared(*G); }))
    return;
  // The assembler chooses the order of the variables, so each may need its full
  // padding.
  for (const GlobalVariable *G : Shared) {
    Least += staticSize(*G);
    Most += staticSize(*G) + G->getDataLayout().getPreferredAlign(G).value();
  }
  Room = T.staticSharedLimit() - std::min(Most, T.staticSharedLimit());
}

void Footprint::addSharedOf(Value &V, const Target &T) {
  if (auto *G = dyn_cast<GlobalVariable>(&V); G && T.isShared(*G))
    Shared.insert(G);
  else if (isa<ConstantExpr, ConstantAggregate>(V))
    for (Value *Part : cast<User>(V).operands())
      addSharedOf(*Part, T);
}

uint64_t Footprint::paddingOfWholeWipe() const {
  constexpr uint64_t MostPadding = 15;
  return has(Trait::ReachesUnnamedShared) &&
                 none_of(make_pointee_range(Shared), isDynamicShared)
             ? MostPadding
             : 0;
}

GlobalVariable *Footprint::borrowable() const {
  return *max_element(Shared,
                      [](const GlobalVariable *A, const GlobalVariable *B) {
                        return std::pair(staticSize(*A), isDynamicShared(*A)) <
                               std::pair(staticSize(*B), isDynamicShared(*B));
                      });
}

Value *emitArraySize(IRBuilderBase &B, const Value &Array, const Target &T) {
  if (const auto *Alloca = dyn_cast<AllocaInst>(&Array))
    return B.getInt64(Alloca->getAllocationSize(Alloca->getDataLayout())
                          .value_or(TypeSize::getZero()));
  const auto &G = cast<GlobalVariable>(Array);
  return isDynamicShared(G) ? T.emitDynamicSharedSize(B, G)
                            : B.getInt64(staticSize(G));
}

} // namespace gputaint

//===- DeviceCalls.cpp - Emits calls to the device runtime ----------------===//

#include "passes/support/DeviceCalls.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gputaint {

namespace {
constexpr StringLiteral LabelsMetadata = "gputaint.labels";
} // namespace

void setLayout(Module &M, abi::Layout Map) {
  if (Map.HasLabels)
    M.getOrInsertNamedMetadata(LabelsMetadata);
}

abi::Layout layoutOf(const Module &M) {
  return {M.getNamedMetadata(LabelsMetadata) != nullptr};
}

Value *cleanTaints(IRBuilderBase &B) {
  return Constant::getNullValue(deviceType<Taints>(B));
}

bool isKnownClean(const Value *Bits) {
  return isa<Constant>(Bits) && cast<Constant>(Bits)->isNullValue();
}

Value *joinOf(IRBuilderBase &B, Value *Bytes) {
  auto *Words = dyn_cast<FixedVectorType>(Bytes->getType());
  if (!Words)
    return Bytes;
  return B.CreateOr(
      map_to_vector(seq(Words->getNumElements()), [&](unsigned I) {
        return B.CreateExtractElement(Bytes, I);
      }));
}

Value *convertArgument(IRBuilderBase &B, Value *Given, Type *Wanted) {
  if (Given->getType() == Wanted)
    return Given;
  if (Wanted->isPointerTy()) {
    assert(Given->getType()->isPointerTy() && "the parameter is a pointer");
    return B.CreateAddrSpaceCast(Given, Wanted);
  }
  assert(Given->getType()->isIntegerTy() &&
         Given->getType()->getIntegerBitWidth() <=
             Wanted->getIntegerBitWidth() &&
         "the argument must fit its parameter");
  return B.CreateZExt(Given, Wanted);
}

CallInst *emitCall(IRBuilderBase &B, StringRef Symbol, Type *Result,
                   ArrayRef<Value *> Arguments) {
  auto *Ty = FunctionType::get(
      Result, map_to_vector(Arguments, [](Value *V) { return V->getType(); }),
      false);
  return B.CreateCall(
      B.GetInsertBlock()->getModule()->getOrInsertFunction(Symbol, Ty),
      Arguments);
}

} // namespace gputaint

//===- Signature.cpp - How taint crosses a call ---------------------------===//

#include "passes/shadow/Signature.h"

#include "common/abi/Module.h"
#include "passes/analysis/Effects.h"
#include "passes/prepare/Prepare.h"
#include "passes/shadow/Shadow.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Returns \p List without the attributes that shadow code would make false.
/// `noalias` and `readonly` on arguments stay true, because shadows are reached
/// through other pointers. They must be kept, since the back end needs them to
/// emit the program's non-coherent loads.
AttributeList withoutStale(LLVMContext &Context, AttributeList List,
                           unsigned Arity) {
  AttributeMask Stale;
  for (Attribute::AttrKind Kind :
       {Attribute::Memory, Attribute::NoSync, Attribute::Speculatable,
        Attribute::NoCallback})
    Stale.addAttribute(Kind);
  List = List.removeFnAttributes(Context, Stale)
             .addFnAttribute(Context, Attribute::Convergent);
  for (unsigned I = 0; I < Arity; ++I)
    List = List.removeParamAttribute(Context, I, Attribute::Captures);
  return List;
}

void fillThunk(Function &Thunk, const Signature &S) {
  IRBuilder<> B(BasicBlock::Create(Thunk.getContext(), "", &Thunk));
  SmallVector<Value *> Clean(S.ParameterWords, B.getInt32(0));
  Value *Result =
      S.emitCall(B, to_vector_of<Value *>(make_pointer_range(Thunk.args())),
                 nullptr, Clean)
          .front();
  B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
}

/// Creates the external function by which other files call \p Clone. The clone
/// itself cannot be that function. The weak fallback of the same name calls the
/// thunk, and the thunk calls the clone, so nvlink would see recursion. The
/// extra function can go if nvlink comes to ignore the calls of a weak function
/// that has been overridden.
Function *createExport(Function &Clone) {
  Function *Export =
      Function::Create(Clone.getFunctionType(), Function::ExternalLinkage, "",
                       Clone.getParent());
  Export->setAttributes(Clone.getAttributes());
  emitForwarding(*Export, Clone);
  return Export;
}

} // namespace

void dropStaleAttributes(Function &F) {
  LLVMContext &Context = F.getContext();
  F.setAttributes(withoutStale(Context, F.getAttributes(), F.arg_size()));
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && !Call->isInlineAsm() && !isa<IntrinsicInst>(Call))
      Call->setAttributes(
          withoutStale(Context, Call->getAttributes(), Call->arg_size()));
}

Signature::Signature(Function &F, const Filter &ValueFilter, abi::Layout Map) {
  LLVMContext &Context = F.getContext();
  const DataLayout &DL = F.getDataLayout();
  // The signature of a function that other files call must not depend on this
  // file's options, since the files are compiled apart.
  StringRef LinkedAs = F.getFnAttribute(LinkedAsAttribute).getValueAsString();
  for (const Argument &Arg : F.args()) {
    ArgumentRoots.push_back(
        ValueFilter.keeps(&Arg) ? taintBytes(Arg.getType(), DL) : 0);
    ParameterRoots += ArgumentRoots.back();
  }
  HasControl = !LinkedAs.empty() || ValueFilter.keeps(&F, Filter::Control);
  ParameterRoots += HasControl;
  if (ValueFilter.keeps(&F, Filter::Returned))
    ResultRoots = taintBytes(F.getReturnType(), DL);
  HasDirectTaint = LinkedAs.empty() && ValueFilter.options().tellsCauses();
  ParameterRoots += HasDirectTaint ? 2 * F.arg_size() : 0;
  ResultRoots += HasDirectTaint && ResultRoots != 0;

  Type *Word = Type::getInt32Ty(Context);
  SmallVector<Type *> Parameters(F.getFunctionType()->params());
  Parameters.push_back(PointerType::getUnqual(Context));
  ParameterWords = divideCeil(ParameterRoots, abi::bytesPerWord(Map));
  Parameters.append(ParameterWords, Word);
  SmallVector<Type *> Results{F.getReturnType()};
  Results.append(divideCeil(ResultRoots, abi::bytesPerWord(Map)), Word);
  Type *Result =
      ResultRoots ? StructType::get(Context, Results) : Results.front();

  Clone = Function::Create(FunctionType::get(Result, Parameters, false),
                           Function::InternalLinkage, F.getName() + ".gputaint",
                           F.getParent());
  Clone->setAttributes(F.getAttributes().removeAttributesAtIndex(
      Context, AttributeList::ReturnIndex));
  Clone->setSubprogram(F.getSubprogram());
  F.setSubprogram(nullptr);
  Clone->splice(Clone->begin(), &F);
  for (auto [Old, New] : zip_first(F.args(), Clone->args())) {
    Old.replaceAllUsesWith(&New);
    New.takeName(&Old);
    for (Attribute::AttrKind Kind :
         {Attribute::ByVal, Attribute::Returned, Attribute::NoAlias})
      if (Kind != Attribute::NoAlias || Old.hasByValAttr())
        New.removeAttr(Kind);
  }
  Clone->getArg(F.arg_size())->setName("areas");
  for (Argument &Mask : drop_begin(Clone->args(), F.arg_size() + 1))
    Mask.setName("taint");
  fillThunk(F, *this);
  if (LinkedAs.empty())
    return;
  Function *Linked = F.hasLocalLinkage() ? Clone : createExport(*Clone);
  Linked->setName(LinkedAs + "$gputaint" + Twine(abi::versionFor(Map)));
  Linked->setLinkage(F.hasLocalLinkage() ? Function::WeakAnyLinkage
                                         : Function::ExternalLinkage);
}

SmallVector<Value *> Signature::emitCall(IRBuilderBase &B,
                                         ArrayRef<Value *> Args, Value *Areas,
                                         ArrayRef<Value *> Masks) const {
  SmallVector<Value *> All(Args);
  All.push_back(Areas ? Areas : ConstantPointerNull::get(B.getPtrTy()));
  append_range(All, Masks);
  CallInst *Call = B.CreateCall(Clone, All);
  Call->setAttributes(
      Clone->getAttributes().removeFnAttributes(B.getContext()));
  Call->setConvergent();
  if (ResultRoots == 0)
    return {Call};
  SmallVector<Value *> Results;
  for (unsigned I = 0; I < Call->getType()->getStructNumElements(); ++I)
    Results.push_back(B.CreateExtractValue(Call, I));
  return Results;
}

} // namespace gputaint

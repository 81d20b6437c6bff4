//===- Annotations.cpp - Turns annotations into markers -------------------===//
//
// The clang plugin records each attribute as one of clang's annotations. Those
// survive neither inlining nor the promotion of a parameter's stack slot. So
// this file replaces them by annotation markers: calls that take the declared
// value and return it. A marker is part of the data flow, and so goes wherever
// the value does.
//
//===----------------------------------------------------------------------===//

#include "passes/prepare/Prepare.h"

#include "common/abi/Annotations.h"
#include "passes/analysis/Declarations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {
namespace {

StringRef textOf(const Value *String) {
  StringRef Text;
  getConstantStringInfo(String, Text);
  return Text;
}

class MarkerBuilder : public IRBuilder<> {
public:
  using IRBuilder::IRBuilder;

  /// Passes \p V, an integer or a pointer, through the annotation intrinsic
  /// \p ID.
  CallInst *mark(Intrinsic::ID ID, Value *V, const Twine &Text) {
    GlobalVariable *String = CreateGlobalString(
        Text.str(), "",
        GetInsertBlock()->getDataLayout().getDefaultGlobalsAddressSpace());
    String->setSection("llvm.metadata");
    SmallVector<Value *> Args{V, String, String, getInt32(0)};
    if (ID != Intrinsic::annotation)
      Args.push_back(Constant::getNullValue(String->getType()));
    CallInst *Call =
        CreateIntrinsic(ID, {V->getType(), String->getType()}, Args);
    Call->setCannotMerge();
    return Call;
  }

  /// Passes the \p Size bytes at \p Slot through markers, at most eight at a
  /// time. With \p Replaces, the markers' results are stored back. Otherwise
  /// this returns an i1 that says whether any of them is not zero.
  Value *markBytes(Value *Slot, uint64_t Size, const Twine &Text,
                   bool Replaces) {
    Value *Any = getFalse();
    for (uint64_t Done = 0, Part = 0; Done < Size; Done += Part) {
      Part = std::min<uint64_t>(bit_floor(Size - Done), 8);
      Value *At = CreateConstInBoundsGEP1_64(getInt8Ty(), Slot, Done);
      Value *Marked = mark(
          Intrinsic::annotation,
          CreateFreeze(CreateAlignedLoad(getIntNTy(8 * Part), At, Align(1))),
          Text);
      if (Replaces)
        CreateAlignedStore(Marked, At, Align(1));
      else
        Any = CreateOr(CreateIsNotNull(Marked), Any);
    }
    return Any;
  }

  /// Returns the marked form of the declared \p Pointer. Unless its function is
  /// a kernel, this also marks the end of its scope at each return.
  Value *startScope(Value *Pointer, StringRef Text) {
    CallInst *Marked = mark(Intrinsic::ptr_annotation, Pointer, Text);
    Function &F = *Marked->getFunction();
    InsertPointGuard Guard(*this);
    for (ReturnInst *Exit :
         isKernel(F) ? SmallVector<ReturnInst *>() : returnsOf(F)) {
      SetInsertPoint(Exit);
      // The empty assembly keeps the function's own calls from sinking past the
      // end of the scope once the function is inlined.
      emitFixedAsm(*this, "");
      mark(Intrinsic::var_annotation, Marked,
           EndOfScope + ":" + Text.split(':').first);
    }
    return Marked;
  }
};

uint64_t sizeOf(const AllocaInst &Slot) {
  return Slot.getAllocationSize(Slot.getDataLayout())
      .value_or(TypeSize::getZero());
}

/// If \p F is a function of the device API, such as gputaint::secret(), this
/// returns the size of the value that it takes. Otherwise it returns 0.
uint64_t sizeOfValue(const Function &F) {
  for (const Instruction &I : instructions(F))
    if (markerOf(I).value_or(AnnotationMarker()).Kind ==
        annotation::SizeOfValue)
      return sizeOf(*cast<AllocaInst>(I.getOperand(0)->stripPointerCasts()));
  return 0;
}

/// Marks the parameter that \p Annotation is about. Clang annotates the stack
/// slot that holds the parameter's copy or, for a parameter that is passed by
/// address, that address.
void markParameter(IntrinsicInst &Annotation, AnnotationMarker Found) {
  Function &F = *Annotation.getFunction();
  MarkerBuilder B(&Annotation);
  if (DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(DILocation::get(
        F.getContext(),
        cast<ConstantInt>(Annotation.getArgOperand(3))->getZExtValue(), 0,
        Scope));
  Value *Slot = Annotation.getArgOperand(0)->stripPointerCasts();
  StringRef Text = textOf(Annotation.getArgOperand(1));

  if (uint64_t Size = sizeOfValue(F)) {
    bool Tests = Found.Kind == annotation::TestValue;
    Value *Any =
        B.markBytes(Slot, Size,
                    Found.Kind == annotation::MarkValue
                        ? Twine(annotation::Secret) + ":gputaint::secret"
                        : Text,
                    !Tests);
    for (ReturnInst *Exit : Tests ? returnsOf(F) : SmallVector<ReturnInst *>())
      Exit->setOperand(0, Any);
    return;
  }
  auto *Copy = dyn_cast<AllocaInst>(Slot);
  if (Copy && !Copy->getAllocatedType()->isPointerTy()) {
    B.markBytes(Copy, sizeOf(*Copy), Text, true);
  } else if (Copy) {
    B.CreateStore(
        B.startScope(B.CreateLoad(Copy->getAllocatedType(), Copy), Text), Copy);
  } else {
    B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *Marked = B.startScope(Slot, Text);
    Slot->replaceUsesWithIf(
        Marked, [&](const Use &U) { return U.getUser() != Marked; });
  }
}

void markDeclassifying(Function &F) {
  keepOutOfLine(F);
  F.addFnAttr(CleanStoresAttribute);
  F.addFnAttr(CleanResultAttribute);
  // The result passes through a marker. Otherwise the optimiser could see that
  // the function returns an argument, and let callers use the still tainted
  // argument in place of the result.
  for (ReturnInst *Exit : returnsOf(F))
    if (Value *Result = Exit->getReturnValue();
        Result && Result->getType()->isSingleValueType() &&
        !Result->getType()->isVectorTy()) {
      MarkerBuilder B(Exit);
      Value *Bits = B.CreateBitOrPointerCast(
          Result,
          B.getIntNTy(F.getDataLayout().getTypeSizeInBits(Result->getType())));
      Exit->setOperand(
          0, B.CreateBitOrPointerCast(
                 B.mark(Intrinsic::annotation, Bits, annotation::CleanValue),
                 Result->getType()));
    }
}

/// Declares the variable \p G secret. It counts as initialised by the host, so
/// that the optimiser cannot fold its contents into instructions. If the host
/// cannot name it, the runtime erases it by its address, so it must then lie in
/// writable global memory.
void markVariable(GlobalVariable *G, const ConstantStruct &Entry,
                  const Target &T) {
  Module &M = *G->getParent();
  if (G->hasLocalLinkage() &&
      (G->isConstant() || G->getAddressSpace() != T.globalSpace())) {
    auto *Writable = new GlobalVariable(
        M, G->getValueType(), false, G->getLinkage(), G->getInitializer(), "",
        G, GlobalValue::NotThreadLocal, T.globalSpace());
    Writable->setAlignment(G->getAlign());
    Writable->takeName(G);
    G->replaceAllUsesWith(
        ConstantExpr::getPointerBitCastOrAddrSpaceCast(Writable, G->getType()));
    G = Writable;
  }
  LLVMContext &Context = M.getContext();
  G->setExternallyInitialized(true);
  G->setMetadata(
      DeclaredMetadata,
      MDNode::get(Context,
                  {MDString::get(Context,
                                 textOf(Entry.getOperand(1)).split(':').second),
                   MDString::get(Context, textOf(Entry.getOperand(2))),
                   ConstantAsMetadata::get(Entry.getOperand(3))}));
  appendToCompilerUsed(M, G);
}

bool takeGlobalAnnotations(Module &M, const Target *T) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !isa<ConstantArray>(List->getInitializer()))
    return false;
  auto IsOurs = [](const Value *Entry) {
    return textOf(cast<Constant>(Entry)->getOperand(1))
        .starts_with(annotation::Prefix);
  };
  // The list is read anew in each round, since replacing a variable also
  // replaces the constants that refer to it.
  for (unsigned I = 0; T && I < List->getInitializer()->getNumOperands(); ++I) {
    auto *Entry = cast<ConstantStruct>(List->getInitializer()->getOperand(I));
    auto *Subject =
        dyn_cast<GlobalObject>(Entry->getOperand(0)->stripPointerCasts());
    if (!IsOurs(Entry) || !Subject || Subject->isDeclaration() ||
        Subject->hasMetadata(DeclaredMetadata))
      continue;
    if (auto *F = dyn_cast<Function>(Subject))
      markDeclassifying(*F);
    else
      markVariable(cast<GlobalVariable>(Subject), *Entry, *T);
  }
  SmallVector<Constant *> Others;
  for (Value *Entry : List->getInitializer()->operand_values())
    if (!IsOurs(Entry))
      Others.push_back(cast<Constant>(Entry));
  if (Others.empty())
    List->eraseFromParent();
  else
    List->replaceInitializer(ConstantArray::get(
        ArrayType::get(Others.front()->getType(), Others.size()), Others));
  return true;
}

SmallVector<Instruction *> markersIn(Function &F) {
  return to_vector(make_pointer_range(
      make_filter_range(instructions(F), [](const Instruction &I) {
        return markerOf(I).has_value();
      })));
}

} // namespace

void keepOutOfLine(Function &F) {
  F.removeFnAttr(Attribute::AlwaysInline);
  F.addFnAttr(Attribute::NoInline);
  for (User *U : F.users())
    if (auto *Call = dyn_cast<CallBase>(U))
      Call->removeFnAttr(Attribute::AlwaysInline);
}

bool takeAnnotations(Module &M, const Target *T) {
  bool Changed = false;
  for (Function &F : M)
    for (Instruction *I : markersIn(F)) {
      auto *Annotation = dyn_cast<IntrinsicInst>(I);
      std::optional<AnnotationMarker> Found = markerOf(*I);
      if (!Annotation || !Found ||
          Annotation->getIntrinsicID() != Intrinsic::var_annotation ||
          Found->Kind == EndOfScope)
        continue;
      if (T && Found->Kind != annotation::SizeOfValue)
        markParameter(*Annotation, *Found);
      Annotation->eraseFromParent();
      Changed = true;
    }
  return takeGlobalAnnotations(M, T) || Changed;
}

void exposeDeclaredPointers(Function &F) {
  for (Instruction *I : markersIn(F)) {
    if (!isa<CallInst>(I) || !I->getType()->isPointerTy())
      continue;
    IRBuilder<> B(I);
    Instruction *Same = B.Insert(GetElementPtrInst::Create(
        B.getInt8Ty(), I->getOperand(0), B.getInt32(0)));
    Same->setMetadata(
        DeclaredMetadata,
        MDNode::get(F.getContext(),
                    MDString::get(F.getContext(), textOf(I->getOperand(1)))));
    I->replaceAllUsesWith(Same);
    I->eraseFromParent();
  }
}

void removeMarkers(Module &M) {
  for (Function &F : M)
    for (Instruction *I : markersIn(F)) {
      std::optional<AnnotationMarker> Found = markerOf(*I);
      if (!I->getType()->isVoidTy())
        I->replaceAllUsesWith(Found && Found->Kind == annotation::TestValue
                                  ? Constant::getNullValue(I->getType())
                                  : I->getOperand(0));
      I->eraseFromParent();
    }
  for (GlobalVariable &G : make_early_inc_range(M.globals()))
    if (G.removeDeadConstantUsers(); G.use_empty() && G.hasLocalLinkage() &&
                                     G.getSection() == "llvm.metadata")
      G.eraseFromParent();
}

} // namespace gputaint

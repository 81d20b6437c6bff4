//===- Import.cpp - Makes another compiler's IR like clang's --------------===//

#include "tools/module/Import.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace gputaint::compile {
namespace {

/// Changes a module to a data layout with wider pointers. Most code means the
/// same in both. The exceptions are the places where a pointer's size shows: in
/// memory, and in a register of inline assembly. There the pointer becomes an
/// integer of its former size.
class PointerWidener {
public:
  PointerWidener(Module &M, const DataLayout &Wide)
      : M(M), Short(M.getDataLayout()), Wide(Wide) {}

  Error run() {
    for (const GlobalVariable &G : M.globals())
      if (holdsShortPointer(G.getValueType()))
        return refuse("variable '" + G.getName() + "'");
    for (Function &F : M)
      for (Instruction &I : make_early_inc_range(instructions(F)))
        if (!keepSize(I))
          return refuse(Twine("a '") + I.getOpcodeName() + "' in '" +
                        F.getName() + "'");
    M.setDataLayout(Wide);
    return Error::success();
  }

private:
  static Error refuse(const Twine &Place) {
    return createStringError(Place + " depends on the size of a short pointer; "
                                     "generate the IR with 64-bit pointers");
  }

  bool isShortPointer(Type *Ty) const {
    return Ty->isPointerTy() && Short.getPointerTypeSizeInBits(Ty) !=
                                    Wide.getPointerTypeSizeInBits(Ty);
  }

  bool holdsShortPointer(Type *Ty) const {
    return isShortPointer(Ty) || any_of(Ty->subtypes(), [&](Type *Part) {
             return holdsShortPointer(Part);
           });
  }

  /// Turns \p Operand into an integer if it is a short pointer.
  void passAsInteger(Use &Operand) const {
    if (isShortPointer(Operand->getType()))
      Operand.set(IRBuilder<>(cast<Instruction>(Operand.getUser()))
                      .CreatePtrToInt(Operand,
                                      Short.getIntPtrType(Operand->getType())));
  }

  /// Makes \p I give integers in place of short pointers, and converts those
  /// back for its users. Assembly with several outputs gives a structure.
  void returnAsInteger(Instruction &I) const {
    Type *Original = I.getType();
    auto AsInteger = [&](Type *Ty) {
      return isShortPointer(Ty) ? Short.getIntPtrType(Ty) : Ty;
    };
    bool HasOutputs = isa<CallInst>(I) && Original->isStructTy();
    Type *Changed =
        HasOutputs
            ? StructType::get(M.getContext(),
                              map_to_vector(Original->subtypes(), AsInteger))
            : AsInteger(Original);
    if (Changed == Original)
      return;
    auto Uses = to_vector(make_pointer_range(I.uses()));
    I.mutateType(Changed);
    I.dropUBImplyingAttrsAndMetadata();
    I.dropPoisonGeneratingAnnotations();

    IRBuilder<> B(I.getNextNode());
    Value *Converted = HasOutputs ? PoisonValue::get(Original)
                                  : B.CreateIntToPtr(&I, Original);
    for (auto [Index, Ty] : enumerate(Original->subtypes()))
      Converted = B.CreateInsertValue(
          Converted,
          B.CreateBitOrPointerCast(B.CreateExtractValue(&I, Index), Ty), Index);
    for (Use *Each : Uses)
      Each->set(Converted);
  }

  void keepRegisterSizes(CallInst &Call) const {
    for (Use &Operand : Call.args())
      if (isShortPointer(Operand->getType())) {
        passAsInteger(Operand);
        Call.setAttributes(Call.getAttributes().removeParamAttributes(
            M.getContext(), Operand.getOperandNo()));
      }
    returnAsInteger(Call);
    auto *Signature = FunctionType::get(
        Call.getType(),
        map_to_vector(Call.args(), [](Value *V) { return V->getType(); }),
        false);
    const auto *Old = cast<InlineAsm>(Call.getCalledOperand());
    Call.setCalledFunction(Signature,
                           InlineAsm::get(Signature, Old->getAsmString(),
                                          Old->getConstraintString(),
                                          Old->hasSideEffects()));
  }

  /// Returns false if \p I would mean something else with wide pointers, as it
  /// does when it lays out a structure or an array that holds a short one.
  bool keepSize(Instruction &I) const {
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->isInlineAsm()) {
      keepRegisterSizes(*Call);
      return !holdsShortPointer(Call->getFunctionType());
    }
    if (isa<LoadInst>(I))
      returnAsInteger(I);
    else if (isa<StoreInst>(I))
      passAsInteger(I.getOperandUse(0));
    if (const auto *Element = dyn_cast<GetElementPtrInst>(&I))
      return !holdsShortPointer(Element->getSourceElementType());
    return !isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I) ||
           !holdsShortPointer(I.getAccessType());
  }

  Module &M;
  const DataLayout Short, Wide;
};

/// LLVM does not know that these calls may involve the other lanes of a warp.
bool mayInvolveOtherLanes(const CallBase &Call) {
  StringRef Name = Call.getCalledOperand()->getName();
  return Call.isInlineAsm() || Name.starts_with("llvm.nvvm.ldmatrix") ||
         Name.starts_with("llvm.nvvm.stmatrix") || !Name.starts_with("llvm.");
}

/// Whether \p Pointer is only used within \p Block, to store, load and print.
bool staysInBlock(const Value &Pointer, const BasicBlock &Block) {
  return all_of(Pointer.uses(), [&](const Use &U) {
    const auto *User = cast<Instruction>(U.getUser());
    if (User->getParent() != &Block)
      return false;
    if (const auto *Call = dyn_cast<CallInst>(User))
      return Call->getCalledOperand()->getName() == "vprintf";
    if (isa<GetElementPtrInst>(User))
      return staysInBlock(*User, Block);
    return isa<LoadInst>(User) ||
           (isa<StoreInst>(User) &&
            U.getOperandNo() == StoreInst::getPointerOperandIndex());
  });
}

/// Triton allocates the arguments of a printf beside the call. Outside the
/// entry block, that makes the size of the stack unknown, and then it cannot be
/// wiped.
void hoistAllocas(Function &F) {
  for (BasicBlock &Block : drop_begin(F))
    for (Instruction &I : make_early_inc_range(Block))
      if (auto *Slot = dyn_cast<AllocaInst>(&I);
          Slot && isa<ConstantInt>(Slot->getArraySize()) &&
          staysInBlock(*Slot, Block))
        Slot->moveBefore(F.getEntryBlock().begin());
}

void annotate(Function &F, const ImportOptions &Options) {
  F.addFnAttr("target-cpu", Options.Architecture);
  // The passes know AMD's printf and its kin by name. A copy that the JIT has
  // linked and optimised may have lost parameters, so it must pass for ordinary
  // code.
  if (F.hasLocalLinkage() && F.getName().starts_with("__ockl_"))
    F.setName("optimised." + F.getName());
  // The optimiser takes this off again where it is not needed.
  F.setConvergent();
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && mayInvolveOtherLanes(*Call))
      Call->setConvergent();
    else if (Options.Contracts &&
             is_contained(
                 {Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                 I.getOpcode()))
      I.setHasAllowContract(true);
}

} // namespace

Error importModule(Module &M, const ImportOptions &Options) {
  const Triple &Declared = M.getTargetTriple();
  if (!Declared.empty() && Declared.getArch() != Options.Machine.getArch())
    return createStringError("the IR is for " + Declared.str() +
                             ", and cannot be compiled for " +
                             Options.Architecture);
  if (none_of(M, [](const Function &F) {
        return F.hasKernelCallingConv() && !F.isDeclaration();
      }))
    return createStringError("the IR has no kernel");

  M.setTargetTriple(Options.Machine);
  for (Function &F : M)
    if (!F.isDeclaration()) {
      annotate(F, Options);
      hoistAllocas(F);
    }
  DataLayout Usual(Options.Machine.computeDataLayout());
  if (Options.Machine.isNVPTX())
    return PointerWidener(M, Usual).run();
  M.setDataLayout(Usual);
  return Error::success();
}

} // namespace gputaint::compile

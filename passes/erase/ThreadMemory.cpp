//===- ThreadMemory.cpp - Prepares the wipe of stack and registers --------===//
//
// Only the vendor's back end knows a kernel's registers and the size of its
// stack, so their wipe is written later: by the patch step on NVIDIA, and by
// Target::finish() on AMD. This step marks the places for the patch, and zeroes
// in IR those local variables that the later wipe will not cover.
//
//===----------------------------------------------------------------------===//

#include "passes/erase/Erase.h"

#include "common/abi/Markers.h"
#include "passes/analysis/Effects.h"
#include "passes/analysis/Footprint.h"
#include "passes/prepare/Additions.h"
#include "passes/prepare/Prepare.h"
#include "passes/support/DeviceCalls.h"
#include "passes/support/Diagnostics.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint {

namespace {

/// A local variable of more bytes than this is zeroed by a loop.
constexpr uint64_t MaxUnrolledWipe = 32;
/// A function whose frame needs more alignment than this realigns its stack
/// pointer at run time.
constexpr Align StackAlignment = Align::Constant<16>();

bool usesPtxWipe(const Function &F, const Target &T, EraseOptions Options) {
  return T.needsPatchStep() && (Options.Method == WipeMethod::Auto
                                    ? T.prefersPtxWipe(F)
                                    : Options.Method == WipeMethod::Ptx);
}

bool realignsStack(const Function *F) {
  return any_of(instructions(F), [](const Instruction &I) {
    const auto *Array = dyn_cast<AllocaInst>(&I);
    return Array && Array->getAlign() > StackAlignment;
  });
}

/// Returns the functions whose frames the wipe of the stack may not cover, and
/// which must therefore zero their own local variables.
SmallPtrSet<const Function *, 16> uncoveredFunctions(Module &M, const Target &T,
                                                     EraseOptions Options) {
  SmallPtrSet<const Function *, 16> Uncovered;
  for (Function &F : M) {
    // Another file's kernel, which may not be erased, can call this function.
    if (!Options.Markers || (isRelocatable(M) && !isKernel(F)))
      Uncovered.insert(&F);
    if (!isKernel(F))
      continue;
    // A wipe that is written in PTX must know where the stack starts and ends
    // before the program is linked.
    Footprint KernelFootprint(F, T);
    if (F.hasFnAttribute(IncompleteAttribute) ||
        (isRelocatable(M) && KernelFootprint.CallsOut) ||
        (usesPtxWipe(F, T, Options) &&
         (isRelocatable(M) ||
          any_of(KernelFootprint.Functions, realignsStack))))
      Uncovered.insert_range(KernelFootprint.Functions);
  }
  return Uncovered;
}

void wipeLocalVariables(Function &F, EraseOptions Options) {
  struct Variable {
    Value *Address;
    uint64_t Size;
    Align Alignment;
  };
  const DataLayout &DL = F.getDataLayout();
  SmallVector<Variable> Variables;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Array = dyn_cast<AllocaInst>(&I);
        Array && Array->isStaticAlloca() && !isInstrumentation(I))
      Variables.push_back(
          {Array, Array->getAllocationSize(DL).value_or(TypeSize::getZero()),
           Array->getAlign()});
  // In the emulator a callee gets its own copy of a by-value parameter, which
  // must be zeroed too. On a GPU a store to the parameter would only make the
  // back end copy it once more.
  for (Argument &Arg : F.args())
    if (Type *Ty = Arg.getParamByValType();
        Ty && Options.ForEmulator && !isKernel(F)) {
      Variables.push_back(
          {&Arg, DL.getTypeAllocSize(Ty), Arg.getParamAlign().valueOrOne()});
      Arg.removeAttr(Attribute::ReadOnly);
      Arg.removeAttr(Attribute::ReadNone);
    }

  for (ReturnInst *Exit : returnsOf(F)) {
    IRBuilder<> B(Exit);
    for (auto [Address, Size, Alignment] : Variables)
      if (Size <= MaxUnrolledWipe)
        B.CreateMemSet(Address, B.getInt8(0), Size, Alignment, true);
      else
        call(B, calls::WipeLocal, Address, Size,
             uint32_t(std::min(Alignment, StackAlignment).value()));
  }
  if (!Variables.empty())
    remark(F, formatv("erases {0} local variables", Variables.size()));
}

bool followsTrap(const Instruction &I) {
  const auto *Before = dyn_cast_or_null<IntrinsicInst>(I.getPrevNode());
  return Before && Before->getIntrinsicID() == Intrinsic::trap;
}

/// Puts a sled before each instruction of \p F that ends the thread.
void addSleds(Function &F, const Target &T, EraseOptions Options) {
  bool IsPtx = usesPtxWipe(F, T, Options);
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    IRBuilder<> B(I);
    // The NVPTX back end turns a bare `unreachable` into an exit, which would
    // have no sled. A trap in front of it keeps any thread from leaving that
    // way. This can go if the back end stops adding that exit.
    if (isa<UnreachableInst>(I) && !followsTrap(*I))
      B.CreateIntrinsic(Intrinsic::trap, {});
    else if (isa<ReturnInst>(I)
                 ? isKernel(F)
                 : isa<CallBase>(I) && effectOf(*I, T).Kind == Effect::Exit)
      T.emitSled(B, Options.Strict ? marker::StrictSled : marker::Sled,
                 IsPtx ? 1 : marker::SledLength,
                 IsPtx && Options.WithoutTracking ? marker::EraseModeComment
                                                  : "");
  }
  if (isKernel(F) && !F.hasOptNone())
    T.shieldFromSleds(F);
}

} // namespace

void eraseThreadMemory(Module &M, const Target &T, EraseOptions Options) {
  for (Function &Kernel : make_filter_range(M, isKernel))
    arrangeExits(Kernel, T);
  SmallPtrSet<const Function *, 16> Uncovered =
      uncoveredFunctions(M, T, Options);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (Uncovered.contains(&F))
      wipeLocalVariables(F, Options);
    if (Options.Markers && T.needsPatchStep())
      addSleds(F, T, Options);
  }
}

} // namespace gputaint

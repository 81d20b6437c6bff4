//===- Erase.cpp - Emits the epilogue that erases -------------------------===//

#include "passes/erase/Erase.h"

#include "common/abi/Markers.h"
#include "passes/Additions.h"
#include "passes/DeviceCalls.h"
#include "passes/Diagnostics.h"
#include "passes/analysis/Effects.h"
#include "passes/analysis/Lockstep.h"
#include "passes/erase/Gaps.h"
#include "passes/prepare/Prepare.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

constexpr uint64_t MaxUnrolledWipe = 32;

/// The shadow of a shared variable and its size; see DescribeShared in
/// DeviceCalls.def. With no shadow, no secret can reach the variable.
struct SharedShadow {
  Value *Cells = nullptr, *Bytes = nullptr;
};

/// Takes what tracking has said of the shared variables of \p Kernel out of its
/// code. A variable that is missing may hold anything.
DenseMap<const Value *, SharedShadow> takeDescriptions(Function &Kernel) {
  DenseMap<const Value *, SharedShadow> Known;
  for (Instruction &I : make_early_inc_range(instructions(Kernel)))
    if (CallInst *Call = asCallTo(calls::DescribeShared, I)) {
      Value *Cells = Call->getArgOperand(1);
      Known[Call->getArgOperand(0)->stripPointerCasts()] = {
          isa<ConstantPointerNull>(Cells) ? nullptr : Cells,
          Call->getArgOperand(2)};
      Call->eraseFromParent();
    }
  return Known;
}

class Eraser {
public:
  Eraser(const Target &T, EraseOptions Options, LLVMContext &Context)
      : T(T), Options(Options), B(Context) {}

  void beginKernel(Function &Kernel) {
    Known = takeDescriptions(Kernel);
    arrangeExits(Kernel, T);
    Footprint Reach(Kernel, T);
    SmallVector<Gap> Gaps =
        findGaps(Reach, T, Options.Markers && T.needsPatchStep());
    for (const Gap &G : Gaps)
      diagnose(*G.Where, Options.Strict,
               "kernel '" + displayName(Kernel) +
                   "' cannot be erased in full: " + G.Cause +
                   (Options.Strict
                        ? " (--gputaint-incomplete=accept allows this)"
                        : ""));
    startPrologue(B, Kernel);
    if (!Gaps.empty())
      mark(marker::Incomplete);
    if (any_of(Gaps, [](const Gap &G) { return G.SkipsEpilogue; }))
      return;
    if (Value *Size = Reach.CallsOut ? T.emitWholeSharedSize(B) : nullptr)
      wipeAllSharedMemory(Kernel, Reach, Size);
    else if (!Reach.Shared.empty())
      wipeSharedVariables(Kernel, Reach);
  }

  void wipeLocalArrays(Function &F) {
    SmallVector<AllocaInst *> Arrays;
    for (Instruction &I : F.getEntryBlock())
      if (auto *Array = dyn_cast<AllocaInst>(&I);
          Array && Array->isStaticAlloca() && !isInstrumentation(I))
        Arrays.push_back(Array);
    for (ReturnInst *Exit : returnsOf(F)) {
      B.SetInsertPoint(Exit);
      for (AllocaInst *Array : Arrays) {
        auto *Size = cast<ConstantInt>(emitArraySize(B, *Array, T));
        if (Size->getZExtValue() <= MaxUnrolledWipe)
          B.CreateMemSet(Array, B.getInt8(0), Size, Array->getAlign(), true);
        else
          call(B, calls::WipeLocal, Array, Size);
      }
    }
    if (!Arrays.empty())
      remark(F, formatv("erases {0} local variables", Arrays.size()));
  }

  void addSleds(Function &F) {
    for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
      B.SetInsertPoint(I);
      // The back end would otherwise make it an exit of its own.
      if (isa<UnreachableInst>(I) && !followsTrap(*I))
        B.CreateIntrinsic(Intrinsic::trap, {});
      else if (isa<ReturnInst>(I)
                   ? isKernel(F)
                   : isa<CallBase>(I) && effectOf(*I, T).Kind == Effect::Exit)
        T.emitSled(B, Options.Strict ? marker::StrictSled : marker::Sled);
    }
  }

private:
  static bool followsTrap(const Instruction &I) {
    const auto *Before = dyn_cast_or_null<IntrinsicInst>(I.getPrevNode());
    return Before && Before->getIntrinsicID() == Intrinsic::trap;
  }

  void mark(uint16_t Marker) {
    if (Options.Markers)
      T.emitMarker(B, Marker);
  }

  Value *emitCounter(Function &Kernel, const Footprint &Reach) {
    if (Reach.hasRoomFor(sizeof(uint32_t)) &&
        Reach.keepsOccupancy(sizeof(uint32_t), T)) {
      Value *Counter =
          addSharedVariable(Kernel, B.getInt32Ty(), "remaining", T);
      call(B, calls::CountIn, Counter);
      return Counter;
    }
    GlobalVariable *Borrowed = Reach.borrowable();
    return call(B, calls::LeaseCounter, Borrowed,
                emitArraySize(B, *Borrowed, T));
  }

  /// Emits \p Wipe at each exit, for the lanes that it is given.
  void whenLastOut(Function &Kernel, const Footprint &Reach, Value *Counter,
                   function_ref<void(Value *Lanes)> Wipe) {
    for (Instruction *Exit : returnsOf(Kernel)) {
      // Tracking gives a leased shadow back last, after this has read it.
      if (Exit->getPrevNode() && isInstrumentation(*Exit->getPrevNode()))
        Exit = Exit->getPrevNode();
      B.SetInsertPoint(Exit);
      T.emitCopyDrain(B, Reach.Functions.getArrayRef());
      Value *Lanes = call(B, calls::CountOut, Counter);
      B.SetInsertPoint(
          SplitBlockAndInsertIfThen(B.CreateIsNotNull(Lanes), Exit, false));
      mark(marker::SharedWipe);
      Wipe(Lanes);
    }
  }

  void wipeTogether(Function &Kernel, const Footprint &Reach,
                    ArrayRef<GlobalVariable *> Arrays) {
    for (Instruction *Exit : returnsOf(Kernel)) {
      B.SetInsertPoint(Exit);
      T.emitCopyDrain(B, Reach.Functions.getArrayRef());
      call(B, calls::WaitForBlock);
      mark(marker::SharedWipe);
      for (GlobalVariable *Array : Arrays)
        call(B, calls::WipeTogether, Array, emitArraySize(B, *Array, T));
    }
  }

  void wipeAllSharedMemory(Function &Kernel, const Footprint &Reach,
                           Value *Size) {
    remark(Kernel, "erases all shared memory");
    Value *Start = ConstantPointerNull::get(B.getPtrTy(T.sharedSpace()));
    whenLastOut(Kernel, Reach, call(B, calls::LeaseCounter, Start, Size),
                [&](Value *Lanes) {
                  call(B, calls::WipeShared, Start, T.emitWholeSharedSize(B),
                       Lanes);
                });
  }

  void wipeSharedVariables(Function &Kernel, const Footprint &Reach) {
    SmallVector<GlobalVariable *> Arrays;
    copy_if(Reach.Shared, std::back_inserter(Arrays),
            [&](const GlobalVariable *G) {
              auto Found = Known.find(G);
              return Found == Known.end() || Found->second.Cells;
            });
    remark(Kernel, formatv("erases {0} of {1} shared variables", Arrays.size(),
                           Reach.Shared.size()));
    if (Arrays.empty())
      return mark(marker::SharedIsPublic);

    // On AMD, keeping the thread's index until the end costs registers.
    if (Options.Alone && T.needsPatchStep() && canEndWithBarrier(Kernel, Reach))
      return wipeTogether(Kernel, Reach, Arrays);
    whenLastOut(Kernel, Reach, emitCounter(Kernel, Reach), [&](Value *Lanes) {
      for (GlobalVariable *Array : Arrays) {
        Value *Size = emitArraySize(B, *Array, T);
        // All or nothing: holes in public data would show where secrets were.
        if (auto [Cells, Bytes] = Known.lookup(Array); Cells)
          Size = B.CreateSelect(B.CreateIsNull(call(B, calls::TakeSharedTaint,
                                                    Cells, Bytes, Lanes)),
                                B.getInt64(0), Size);
        call(B, calls::WipeShared, Array, Size, Lanes);
      }
    });
  }

  const Target &T;
  EraseOptions Options;
  IRBuilder<> B;
  /// This is of the kernel whose shared memory is being erased.
  DenseMap<const Value *, SharedShadow> Known;
};

} // namespace

void eraseSharedMemory(Module &M, const Target &T, EraseOptions Options) {
  Eraser E(T, Options, M.getContext());
  for (Function &Kernel : make_filter_range(M, isKernel))
    E.beginKernel(Kernel);
}

void eraseThreadMemory(Module &M, const Target &T, EraseOptions Options) {
  Eraser E(T, Options, M.getContext());
  for (Function &Kernel : make_filter_range(M, isKernel))
    arrangeExits(Kernel, T);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    E.wipeLocalArrays(F);
    if (Options.Markers && T.needsPatchStep())
      E.addSleds(F);
  }
}

} // namespace gputaint

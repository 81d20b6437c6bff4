//===- SharedMemory.cpp - Makes a block zero its shared memory ------------===//
//
// Shared memory may be wiped only when no thread of the block needs it any
// more. If all threads may wait for each other at the kernel's end, they meet
// at a barrier and wipe together. Otherwise each counts itself out and leaves,
// and the last one wipes.
//
//===----------------------------------------------------------------------===//

#include "passes/erase/Erase.h"

#include "common/abi/Markers.h"
#include "passes/prepare/Additions.h"
#include "passes/support/DeviceCalls.h"
#include "passes/support/Diagnostics.h"
#include "passes/analysis/Effects.h"
#include "passes/erase/Gaps.h"
#include "passes/prepare/Prepare.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

/// The widest store zeroes this many bytes.
constexpr Align WidestStore = Align::Constant<16>();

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

/// Aligns variables for the widest stores, wherever that cannot make any
/// kernel's shared memory larger.
void alignForWideStores(Module &M, const Target &T) {
  MapVector<GlobalVariable *, bool> IsFree;
  for (Function &Kernel : make_filter_range(M, isKernel)) {
    Footprint Reach(Kernel, T);
    auto Static = to_vector(make_filter_range(
        Reach.Shared, [](GlobalVariable *G) { return !G->isDeclaration(); }));
    bool NeedsNoPadding =
        !Reach.has(Trait::ReachesUnnamedShared) &&
        (Static.size() == 1 || all_of(Static, [&](GlobalVariable *G) {
           return isAligned(WidestStore, M.getDataLayout().getTypeAllocSize(
                                             G->getValueType()));
         }));
    for (GlobalVariable *G : Static)
      IsFree.try_emplace(G, true).first->second &= NeedsNoPadding;
  }
  for (auto [G, Raises] : IsFree)
    if (Raises && !isRelocatable(M))
      G->setAlignment(std::max(G->getAlign().valueOrOne(), WidestStore));
}

uint32_t alignmentOf(const GlobalVariable &Array) {
  return std::min(Array.getAlign().valueOrOne(), WidestStore).value();
}

class KernelEraser {
public:
  KernelEraser(Function &Kernel, const Target &T, EraseOptions Options)
      : Kernel(Kernel), T(T), Options(Options), B(Kernel.getContext()),
        Known(takeDescriptions(Kernel)), Exits(arrangeExits(Kernel, T)),
        Reach(Kernel, T) {}

  void run() {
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
    if (!Gaps.empty()) {
      Kernel.addFnAttr(IncompleteAttribute);
      mark(marker::Incomplete);
    }
    if (any_of(Gaps, [](const Gap &G) { return G.SkipsEpilogue; }))
      return;
    if (Reach.has(Trait::ReachesUnnamedShared))
      wipeAllSharedMemory();
    else if (!Reach.Shared.empty())
      wipeSharedVariables();
  }

private:
  void mark(uint16_t Marker) {
    if (Options.Markers)
      T.emitMarker(B, Marker);
  }

  void notePadding(uint64_t Bytes) {
    if (Options.Alone && Bytes != 0)
      Kernel.addFnAttr(PaddingAttribute, utostr(Bytes));
  }

  Value *sizeOf(GlobalVariable *Array) { return emitArraySize(B, *Array, T); }

  Value *emitCounter() {
    if (Reach.hasRoomFor(sizeof(uint32_t)) &&
        Reach.keepsOccupancy(sizeof(uint32_t), T)) {
      Value *Counter =
          addSharedVariable(Kernel, B.getInt32Ty(), "remaining", T);
      // The variable after the counter may need padding.
      uint64_t Padding = 2 * sizeof(uint32_t);
      for (const GlobalVariable *G : Reach.Shared)
        Padding += G->getAlign().valueOrOne().value();
      notePadding(Padding);
      call(B, calls::CountIn, Counter);
      return Counter;
    }
    GlobalVariable *Borrowed = Reach.borrowable();
    return call(B, calls::LeaseCounter, Borrowed, sizeOf(Borrowed));
  }

  /// Emits \p Wipe at each exit, for the lanes that it is given.
  void whenLastOut(Value *Counter, function_ref<void(Value *Lanes)> Wipe) {
    for (Instruction *Exit : Exits) {
      // Tracking gives a leased shadow back last, after this has read it.
      if (Exit->getPrevNode() && isInstrumentation(*Exit->getPrevNode()))
        Exit = Exit->getPrevNode();
      B.SetInsertPoint(Exit);
      T.emitCopyDrain(B, Reach.Traits);
      Value *Lanes = call(B, calls::CountOut, Counter);
      B.SetInsertPoint(
          SplitBlockAndInsertIfThen(B.CreateIsNotNull(Lanes), Exit, false));
      mark(marker::SharedWipe);
      Wipe(Lanes);
    }
  }

  void wipeTogether(ArrayRef<GlobalVariable *> Arrays) {
    for (Instruction *Exit : Exits) {
      B.SetInsertPoint(Exit);
      T.emitCopyDrain(B, Reach.Traits);
      call(B, calls::WaitForBlock);
      mark(marker::SharedWipe);
      Value *Rank = call(B, calls::RankInBlock);
      for (GlobalVariable *Array : Arrays)
        call(B, calls::WipeTogether, Array, sizeOf(Array), alignmentOf(*Array),
             Rank);
    }
  }

  void wipeAllSharedMemory() {
    remark(Kernel, "erases all shared memory");
    notePadding(Reach.paddingOfWholeWipe());
    GlobalVariable *Reserved = T.reservedShared(Kernel);
    auto [Borrowed, Size] =
        Reserved ? Target::SharedRange{Reserved, sizeOf(Reserved)}
                 : T.emitWholeShared(B);
    whenLastOut(call(B, calls::LeaseCounter, Borrowed, Size),
                [&](Value *Lanes) {
                  Target::SharedRange All = T.emitWholeShared(B);
                  call(B, calls::WipeShared, All.Begin, All.Size,
                       uint32_t(WidestStore.value()), Lanes);
                  if (Reserved)
                    call(B, calls::WipeShared, Reserved, sizeOf(Reserved),
                         alignmentOf(*Reserved), Lanes);
                });
  }

  void wipeSharedVariables() {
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

    // No kernel leaves together on AMD, where keeping the thread's index until
    // the end would cost registers.
    if (Options.Alone && leavesTogether(Kernel))
      return wipeTogether(Arrays);
    whenLastOut(emitCounter(), [&](Value *Lanes) {
      for (GlobalVariable *Array : Arrays) {
        Value *Size = sizeOf(Array);
        // All or nothing: holes in public data would show where secrets were.
        if (auto [Cells, Bytes] = Known.lookup(Array); Cells)
          Size = B.CreateSelect(B.CreateIsNull(call(B, calls::TakeSharedTaint,
                                                    Cells, Bytes, Lanes)),
                                B.getInt64(0), Size);
        call(B, calls::WipeShared, Array, Size, alignmentOf(*Array), Lanes);
      }
    });
  }

  Function &Kernel;
  const Target &T;
  EraseOptions Options;
  IRBuilder<> B;
  DenseMap<const Value *, SharedShadow> Known;
  SmallVector<ReturnInst *> Exits;
  Footprint Reach;
};

} // namespace

void eraseSharedMemory(Module &M, const Target &T, EraseOptions Options) {
  if (Options.Alone)
    alignForWideStores(M, T);
  for (Function &Kernel : make_filter_range(M, isKernel))
    KernelEraser(Kernel, T, Options).run();
}

} // namespace gputaint

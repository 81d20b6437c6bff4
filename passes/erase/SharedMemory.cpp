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
#include "passes/analysis/Effects.h"
#include "passes/erase/Gaps.h"
#include "passes/prepare/Additions.h"
#include "passes/prepare/Prepare.h"
#include "passes/support/DeviceCalls.h"
#include "passes/support/Diagnostics.h"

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

/// The shadow of a shared variable, and the size of that shadow; see
/// DescribeShared in DeviceCalls.def. If Cells is null, the variable needs no
/// wipe.
struct SharedShadow {
  Value *Cells = nullptr, *Bytes = nullptr;
};

/// Tracking describes the shared variables of \p Kernel by calls to
/// DescribeShared. This removes those calls, and returns what they say. A
/// variable that has no entry may hold anything, and is always wiped.
DenseMap<const Value *, SharedShadow> takeDescriptions(Function &Kernel) {
  DenseMap<const Value *, SharedShadow> Descriptions;
  for (Instruction &I : make_early_inc_range(instructions(Kernel)))
    if (CallInst *Call = asCallTo(calls::DescribeShared, I)) {
      Value *Cells = Call->getArgOperand(1);
      Descriptions[Call->getArgOperand(0)->stripPointerCasts()] = {
          isa<ConstantPointerNull>(Cells) ? nullptr : Cells,
          Call->getArgOperand(2)};
      Call->eraseFromParent();
    }
  return Descriptions;
}

/// Aligns shared variables for the widest stores, which makes their wipe
/// shorter. A variable is left alone if that could make any kernel's shared
/// memory larger.
void alignForWideStores(Module &M, const Target &T) {
  MapVector<GlobalVariable *, bool> NeverPads;
  for (Function &Kernel : make_filter_range(M, isKernel)) {
    Footprint KernelFootprint(Kernel, T);
    auto Static = to_vector(
        make_filter_range(KernelFootprint.Shared, [](GlobalVariable *G) {
          return !G->isDeclaration();
        }));
    bool NeedsNoPadding =
        !KernelFootprint.has(Trait::ReachesUnnamedShared) &&
        (Static.size() == 1 || all_of(Static, [&](GlobalVariable *G) {
           return isAligned(WidestStore, M.getDataLayout().getTypeAllocSize(
                                             G->getValueType()));
         }));
    for (GlobalVariable *G : Static)
      NeverPads.try_emplace(G, true).first->second &= NeedsNoPadding;
  }
  for (auto [G, CanRealign] : NeverPads)
    if (CanRealign && !isRelocatable(M))
      G->setAlignment(std::max(G->getAlign().valueOrOne(), WidestStore));
}

uint32_t alignmentOf(const GlobalVariable &Array) {
  return std::min(Array.getAlign().valueOrOne(), WidestStore).value();
}

class KernelEraser {
public:
  KernelEraser(Function &Kernel, const Target &T, EraseOptions Options)
      : Kernel(Kernel), T(T), Options(Options), B(Kernel.getContext()),
        Descriptions(takeDescriptions(Kernel)), Exits(arrangeExits(Kernel, T)),
        KernelFootprint(Kernel, T) {}

  void run() {
    SmallVector<Gap> Gaps =
        findGaps(KernelFootprint, T, Options.Markers && T.needsPatchStep());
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
    if (KernelFootprint.has(Trait::ReachesUnnamedShared))
      wipeAllSharedMemory();
    else if (!KernelFootprint.Shared.empty())
      wipeSharedVariables();
  }

private:
  void mark(uint16_t Marker) {
    if (Options.Markers)
      T.emitMarker(B, Marker);
  }

  void notePadding(uint64_t Bytes) {
    if (Options.WithoutTracking && Bytes != 0)
      Kernel.addFnAttr(PaddingAttribute, utostr(Bytes));
  }

  Value *sizeOf(GlobalVariable *Array) { return emitArraySize(B, *Array, T); }

  /// Emits the code that counts the block's threads in, and returns the
  /// counter's address. The counter is a new shared variable if that costs no
  /// occupancy, and is otherwise leased from the device runtime.
  Value *emitCounter() {
    if (KernelFootprint.hasRoomFor(sizeof(uint32_t)) &&
        KernelFootprint.keepsOccupancy(sizeof(uint32_t), T)) {
      Value *Counter =
          addSharedVariable(Kernel, B.getInt32Ty(), "remaining", T);
      // The variable after the counter may need padding.
      uint64_t Padding = 2 * sizeof(uint32_t);
      for (const GlobalVariable *G : KernelFootprint.Shared)
        Padding += G->getAlign().valueOrOne().value();
      notePadding(Padding);
      call(B, calls::CountIn, Counter);
      return Counter;
    }
    GlobalVariable *Borrowed = KernelFootprint.borrowable();
    return call(B, calls::LeaseCounter, Borrowed, sizeOf(Borrowed));
  }

  /// Makes the threads count themselves out at each exit. The lanes that are
  /// the last of their block then run the code that \p Wipe emits, which is
  /// given their mask.
  void whenLastOut(Value *Counter, function_ref<void(Value *Lanes)> Wipe) {
    for (Instruction *Exit : Exits) {
      // The wipe reads the shadow, so it goes before the call by which tracking
      // gives a leased shadow back.
      if (Exit->getPrevNode() && isInstrumentation(*Exit->getPrevNode()))
        Exit = Exit->getPrevNode();
      B.SetInsertPoint(Exit);
      T.emitCopyDrain(B, KernelFootprint.Traits);
      Value *Lanes = call(B, calls::CountOut, Counter);
      B.SetInsertPoint(
          SplitBlockAndInsertIfThen(B.CreateIsNotNull(Lanes), Exit, false));
      mark(marker::SharedWipe);
      Wipe(Lanes);
    }
  }

  /// Makes all threads meet at a barrier, and share the wipe of \p Arrays.
  void wipeTogether(ArrayRef<GlobalVariable *> Arrays) {
    for (Instruction *Exit : Exits) {
      B.SetInsertPoint(Exit);
      T.emitCopyDrain(B, KernelFootprint.Traits);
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
    notePadding(KernelFootprint.paddingOfWholeWipe());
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
    copy_if(KernelFootprint.Shared, std::back_inserter(Arrays),
            [&](const GlobalVariable *G) {
              auto Found = Descriptions.find(G);
              return Found == Descriptions.end() || Found->second.Cells;
            });
    remark(Kernel, formatv("erases {0} of {1} shared variables", Arrays.size(),
                           KernelFootprint.Shared.size()));
    if (Arrays.empty())
      return mark(marker::SharedIsPublic);

    // This is never so on AMD, where keeping the thread's index until the
    // kernel's end would cost registers.
    if (Options.WithoutTracking && leavesTogether(Kernel))
      return wipeTogether(Arrays);
    whenLastOut(emitCounter(), [&](Value *Lanes) {
      for (GlobalVariable *Array : Arrays) {
        Value *Size = sizeOf(Array);
        // An array is wiped as a whole or not at all. If only its tainted bytes
        // were, the holes in the public data would show where the secrets had
        // been.
        if (auto [Cells, Bytes] = Descriptions.lookup(Array); Cells)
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
  DenseMap<const Value *, SharedShadow> Descriptions;
  SmallVector<ReturnInst *> Exits;
  Footprint KernelFootprint;
};

} // namespace

void eraseSharedMemory(Module &M, const Target &T, EraseOptions Options) {
  if (Options.WithoutTracking)
    alignForWideStores(M, T);
  for (Function &Kernel : make_filter_range(M, isKernel))
    KernelEraser(Kernel, T, Options).run();
}

} // namespace gputaint

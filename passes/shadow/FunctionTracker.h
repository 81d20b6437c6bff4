//===- FunctionTracker.h - Emits the shadow code of a function --*- C++ -*-===//
//
// Blocks are visited in reverse post-order and none is split meanwhile:
// whatever needs a branch is a call to the device runtime, or is deferred to
// the end.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_FUNCTIONTRACKER_H
#define GPUTAINT_PASSES_SHADOW_FUNCTIONTRACKER_H

#include "passes/map/Arrays.h"
#include "passes/map/LoadGroups.h"
#include "passes/map/Scopes.h"
#include "passes/shadow/Shadow.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

namespace gputaint {

class FunctionTracker {
public:
  /// Unless \p Original is a kernel, its body has moved to its clone.
  FunctionTracker(llvm::Function &Original, TrackContext &Context);
  void run();

private:
  using Join = ControlRegions::Join;
  using ControlState = llvm::SmallDenseMap<Join, Taint, 4>;

  /// \name Values.cpp
  /// @{
  Shadow shadowOf(const llvm::Value *V) const;
  Taint taintOf(const llvm::Value *V) const { return anyOf(shadowOf(V)); }
  void setShadow(const llvm::Value &V, Shadow Bytes);
  void setUniform(const llvm::Value &V, const Taint &T);
  void emitEpilogues();
  void groupAccesses(llvm::BasicBlock &BB);
  void visit(llvm::Instruction &I);
  void trackCompute(llvm::Instruction &I, const ByteFlow &Flow);
  void trackChoice(llvm::Instruction &I);
  Shadow choose(llvm::Value *Condition, llvm::ArrayRef<Taint> IfTrue,
                llvm::ArrayRef<Taint> IfFalse);

  void trackMarker(llvm::Instruction &I, const Effect &E);
  void emitChecks(llvm::Instruction &I, const Effect &E);
  void trackUnknown(llvm::Instruction &I, llvm::StringRef Reason);
  /// @}

  /// \name Images.cpp
  /// @{
  Taint placeTaint(const llvm::CallBase &Call, const Effect &E) const;
  void trackImage(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Lanes.cpp
  /// @{
  void trackCrossLane(llvm::CallBase &Call, const Effect &E);
  void trackMatrix(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Merges.cpp
  /// @{
  /// One bit that arrives along each edge: the taint of a phi's byte, or, with
  /// no phi, the control taint of a region that is still open.
  struct MergedBit {
    llvm::PHINode *Phi;
    unsigned Byte;
    Join Region;
    /// Whether the branches that rejoin here choose the phi's value.
    bool Chosen;
  };
  struct MergeWord {
    llvm::PHINode *Word;
    llvm::SmallVector<MergedBit> Bits;
  };

  void enterBlock(llvm::BasicBlock &BB);
  Shadow merge(llvm::BasicBlock &BB, llvm::ArrayRef<MergedBit> Bits);
  Shadow addMergeWords(llvm::BasicBlock &BB, llvm::ArrayRef<MergedBit> Bits);
  Taint arriving(const MergedBit &Bit, llvm::BasicBlock &From) const;
  bool hasUniformLanes(const llvm::PHINode &Phi) const;
  void fillMergeWords();
  void trackBranch(llvm::Instruction &Branch);
  /// The control taint of the open regions alone, and with the caller's.
  Taint localControl() const;
  Taint control() const { return localControl() | CallerControl; }
  /// @}

  /// \name Calls.cpp
  /// @{
  void bindParameters();
  void trackCall(llvm::CallBase &Call);
  void trackReturn(llvm::ReturnInst &Return);
  void trackHeap(llvm::CallBase &Call, const Effect &E);
  void trackPrint(llvm::CallBase &Call);
  void trackPrintPart(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Memory.cpp
  /// @{
  struct Access {
    llvm::Instruction &I;
    llvm::Value *Pointer;
    std::optional<Place> Where;
    llvm::Align Alignment;
    /// Set if Pointer is a descriptor.
    const Effect *Buffer = nullptr;

    /// The most bytes that one call to the runtime handles.
    unsigned step() const { return Buffer ? 4 : WordBits; }
  };

  Access access(llvm::Instruction &I, unsigned Operand, llvm::Align Alignment,
                bool Reads);
  Access access(llvm::Instruction &I, const Effect &E, llvm::Align Alignment);
  Taint addressTaint(const Access &A) const;
  llvm::SmallVector<llvm::Value *>
  placeArguments(const Access &A, uint64_t Offset, unsigned Size = 0);
  /// \p More is a store's two masks, or the stride of a series. A series gives
  /// its count in place of \p Fences.
  llvm::CallInst *callAccess(llvm::StringRef Name, const Access &A,
                             unsigned Offset, unsigned Size, uint32_t Fences,
                             llvm::ArrayRef<llvm::Value *> More = {});
  Shadow loadShadow(const Access &A, unsigned Size, uint32_t Fences = 0);
  /// Nothing if \p A is in no group that can be used.
  std::optional<Shadow> loadWithGroup(const Access &A, unsigned Size);
  Taint declaredTaint(const llvm::Instruction &I);
  bool storesAreClean(const Access &A) const;
  /// Returns an i32 mask of the bytes that are to be withheld, or null.
  llvm::Value *taintBytesAt(const Access &A, unsigned Offset, unsigned Size,
                            llvm::Value *Set, uint32_t Fences,
                            uint32_t Cleaned);
  /// Returns such a mask for each of \p A's steps, or nothing.
  llvm::SmallVector<llvm::Value *> storeShadow(const Access &A,
                                               llvm::ArrayRef<Taint> Bytes);
  void trackLoad(llvm::Instruction &I, const Effect &E);
  void trackStore(llvm::Instruction &I, const Effect &E);
  void trackAtomic(llvm::Instruction &I, const Effect &E);
  void trackBulk(llvm::Instruction &I, const Effect &E);
  /// @}

  /// \name Withholding.cpp
  /// Each changes what \p I does if a mask, or the i32 \p When, is not zero.
  /// @{
  void withholdData(llvm::Instruction &I, unsigned Operand,
                    llvm::ArrayRef<llvm::Value *> Masks, unsigned Step);
  void withholdShortCopy(llvm::MemIntrinsic &I,
                         llvm::ArrayRef<llvm::Value *> Masks);
  void withholdUpdate(llvm::Instruction &I, llvm::Value *When);
  /// \p Instead may emit something, and return a result.
  void skip(llvm::Instruction &I, llvm::Value *When,
            std::function<llvm::Value *()> Instead = nullptr);
  /// @}

  llvm::Function &Original;
  TrackContext &Context;
  const Signature *Own;
  llvm::Function &F;
  const llvm::DataLayout &DL;
  const ControlRegions &Regions;
  /// The program's instructions, without the prologue that Memory adds.
  llvm::SmallVector<llvm::Instruction *> Program;
  Places Memory;
  Scopes Named;
  Arrays OnChip;
  llvm::IRBuilder<> B;
  Roots Bits;

  llvm::DenseMap<const llvm::Value *, Shadow> Shadows;
  /// The current block's groups, and their shadows once they are loaded.
  std::vector<LoadGroup> Groups;
  std::vector<Shadow> GroupShadows;
  llvm::DenseMap<const llvm::Value *, std::pair<unsigned, int64_t>> Grouped;
  /// Matrix products of one block often have a factor in common.
  std::map<std::pair<const llvm::BasicBlock *, Taint>, llvm::Value *>
      FactorTests;
  Taint CallerControl;
  ControlState Control;
  llvm::DenseMap<const llvm::BasicBlock *, ControlState> ControlAtEnd;
  llvm::SmallVector<MergeWord> MergeWords;
  /// What splits blocks, and so waits until the rest is done.
  std::vector<std::function<void()>> Deferred;
};

} // namespace gputaint

#endif

//===- FunctionTracker.h - Emits the shadow code of a function --*- C++ -*-===//
//
// Blocks are visited in reverse post-order and none is split meanwhile:
// whatever needs a branch is a call to the device runtime, or is deferred to
// the end.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_FUNCTIONTRACKER_H
#define GPUTAINT_PASSES_SHADOW_FUNCTIONTRACKER_H

#include "passes/support/DeviceCalls.h"
#include "passes/analysis/IgnoredBytes.h"
#include "passes/map/Scopes.h"
#include "passes/shadow/Context.h"
#include "passes/shadow/LoadBatch.h"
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
  /// The shadow of an operand, without the bytes that its user ignores.
  Shadow shadowOfUse(const llvm::Use &U) const;
  void setShadow(const llvm::Value &V, Shadow Bytes);
  void setUniform(const llvm::Value &V, const Taint &T);
  bool canWait(const llvm::Instruction &I, const Effect &E) const;
  void settleLoads(const llvm::Instruction &Next);
  void visit(llvm::Instruction &I);
  void trackCompute(llvm::Instruction &I, const ByteFlow &Flow);
  void trackChoice(llvm::Instruction &I);
  Shadow choose(llvm::Value *Condition, llvm::ArrayRef<Taint> IfTrue,
                llvm::ArrayRef<Taint> IfFalse);

  void trackMarker(llvm::Instruction &I, const Effect &E);
  void trackUnknown(llvm::Instruction &I, llvm::StringRef Reason);
  /// @}

  /// \name Zeros.cpp
  /// @{
  std::optional<Arithmetic>
  arithmeticWithZeros(const llvm::Instruction &I) const;
  Shadow shadowOfOperand(const llvm::Instruction &I,
                         const llvm::Value *V) const;
  /// The taint whose roots trackZeros() needs the values of.
  Taint testedForZeros(const llvm::Instruction &I) const;
  /// Returns false, and emits nothing, if no operand can decide \p I alone.
  bool trackZeros(llvm::Instruction &I);
  /// @}

  /// \name Checks.cpp
  /// @{
  struct Check {
    abi::Finding Kind;
    llvm::SmallVector<llvm::Value *> Operands;
  };
  Check checkOf(const llvm::Instruction &I, const Effect &E) const;
  void emitChecks(llvm::Instruction &I, const Effect &E);
  bool tellsCauses() const { return Context.Kept.options().tellsCauses(); }
  Taint directTaintOf(const llvm::Value *V) const;
  void trackDirectTaint(const llvm::Instruction &I);
  /// The part of control() that a store through \p Pointer must leave behind.
  Taint controlOfStore(const llvm::Value *Pointer) const;
  Shadow causesOfArguments(const llvm::CallBase &Call) const;
  /// Takes those from the end of \p Passed, and returns the rest.
  llvm::ArrayRef<Taint> bindCauses(llvm::ArrayRef<Taint> Passed);
  /// @}

  /// \name Images.cpp
  /// @{
  Taint placeTaint(const llvm::CallBase &Call, const Effect &E) const;
  void trackImage(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Lanes.cpp
  /// @{
  void trackCrossLane(llvm::CallBase &Call, const Effect &E);
  Taint joinMembers(const llvm::CallBase &Collective, const Taint &Own);
  Taint factorTaint(const llvm::CallBase &Product,
                    llvm::ArrayRef<unsigned> Operands) const;
  Shadow taintFromFactors(const llvm::CallBase &Product, const Effect &E,
                          Shadow &Sums);
  void trackMatrix(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Merges.cpp
  /// @{
  /// One bit that arrives along each edge: the taint of some bytes of a phi,
  /// or, with no phi, the control taint of a region that is still open. With a
  /// phi and no bytes, it is the phi's direct taint; see Checks.cpp.
  struct MergedBit {
    llvm::PHINode *Phi;
    unsigned FirstByte, Bytes;
    Join Region;
    /// Whether the branches that rejoin here choose the phi's value.
    bool Chosen;
  };
  struct MergeWord {
    llvm::PHINode *Word;
    llvm::SmallVector<MergedBit> Bits;
    /// Whether it has one bit, for which any value but 0 stands.
    bool IsAny;
  };

  void enterBlock(llvm::BasicBlock &BB);
  Shadow merge(llvm::BasicBlock &BB, llvm::ArrayRef<MergedBit> Bits);
  Shadow addMergeWords(llvm::BasicBlock &BB, llvm::ArrayRef<MergedBit> Bits);
  Taint arriving(const MergedBit &Bit, llvm::BasicBlock &From) const;
  bool hasUniformLanes(const llvm::PHINode &Phi) const;
  bool isOnlyMixed(const llvm::Instruction &I) const;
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
  Taint addressTaint(const Access &A) const;
  Taint storeAddressTaint(const Access &A) const;
  Shadow loadShadow(const Access &A, unsigned Size, uint32_t Fences = 0);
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
  void fenceAfterFlag(llvm::Instruction &I, const Effect &E);
  void trackStore(llvm::Instruction &I, const Effect &E);
  void trackAtomic(llvm::Instruction &I, const Effect &E);
  void trackBulk(llvm::Instruction &I, const Effect &E);
  /// @}

  /// \name Withholding.cpp
  /// @{
  bool storeAndWithhold(llvm::StoreInst &Store, const Access &A,
                        llvm::ArrayRef<Taint> Bytes);
  /// Each of these changes what \p I does if a mask, or the i32 \p When, is not
  /// zero.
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
  /// The program's instructions, without the prologue that Storage adds.
  llvm::SmallVector<llvm::Instruction *> Program;
  /// The place of each in Program.
  llvm::DenseMap<const llvm::Value *, unsigned> Positions;
  IgnoredBytes Ignored;
  Places Storage;
  Scopes Named;
  ShadowMemory Memory;
  llvm::IRBuilder<> B;
  Roots Bits;
  /// What splits blocks, and so waits until the rest is done.
  std::vector<std::function<void()>> Deferred;
  LoadBatch Batch;

  llvm::DenseMap<const llvm::Value *, Shadow> Shadows;
  /// The values whose shadows have pending roots.
  llvm::SmallVector<const llvm::Value *> Waiting;
  /// Matrix products of one block often have a factor in common.
  std::map<std::pair<const llvm::BasicBlock *, Taint>, llvm::Value *>
      FactorTests;
  /// For the checks, each value's direct taint, and for each argument the part
  /// of CallerControl that a store through it needs.
  llvm::DenseMap<const llvm::Value *, Taint> Direct, ControlOfArgument;
  Taint CallerControl;
  ControlState Control;
  llvm::DenseMap<const llvm::BasicBlock *, ControlState> ControlAtEnd;
  llvm::SmallVector<MergeWord> MergeWords;
};

} // namespace gputaint

#endif

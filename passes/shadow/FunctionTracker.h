//===- FunctionTracker.h - Emits the shadow code of a function --*- C++ -*-===//
//
// A FunctionTracker visits each instruction of one function once, switches over
// its Effect, and keeps the Shadow of its result. The methods are divided among
// the files of this folder by the kind of instruction; the groups below name
// them.
//
// Basic blocks are visited in reverse post-order, so a value's shadow is known
// before its uses, except along a loop's back edge. No block is split during
// the visit, since the analyses know the function by its original blocks.
// Whatever needs a branch is a call to the device runtime, or is deferred to
// the end.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_FUNCTIONTRACKER_H
#define GPUTAINT_PASSES_SHADOW_FUNCTIONTRACKER_H

#include "passes/analysis/IgnoredBytes.h"
#include "passes/map/Scopes.h"
#include "passes/shadow/Context.h"
#include "passes/shadow/LoadBatch.h"
#include "passes/shadow/Shadow.h"
#include "passes/support/DeviceCalls.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"

#include <map>

namespace gputaint {

class FunctionTracker {
public:
  /// Prepares to track \p Original. Unless that is a kernel, its body must
  /// already have moved to its clone; see Signature.h.
  FunctionTracker(llvm::Function &Original, TrackContext &Context);
  void run();

private:
  using Join = ControlRegions::Join;
  /// The control taint of each region that a block lies in.
  using ControlState = llvm::SmallDenseMap<Join, Taint, 4>;

  /// \name Values.cpp
  /// @{
  Shadow shadowOf(const llvm::Value *V) const;
  Taint taintOf(const llvm::Value *V) const { return anyOf(shadowOf(V)); }
  /// Returns the shadow of the operand \p U, without the taint of the bytes
  /// that its user ignores.
  Shadow shadowOfUse(const llvm::Use &U) const;
  void setShadow(const llvm::Value &V, Shadow Bytes);
  /// Gives every byte of \p V the taint \p T.
  void setUniform(const llvm::Value &V, const Taint &T);
  bool keepsBatchOpen(const llvm::Instruction &I, const Effect &E) const;
  void flushLoads(const llvm::Instruction &Next);
  void visit(llvm::Instruction &I);
  void trackCompute(llvm::Instruction &I, const ByteFlow &Flow);
  void trackChoice(llvm::Instruction &I);
  /// Returns the shadow that is \p IfTrue where the i1 \p Condition holds at
  /// run time, and \p IfFalse elsewhere.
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
  /// Returns the taint whose roots trackZeros() would read for \p I.
  Taint testedForZeros(const llvm::Instruction &I) const;
  /// Tracks \p I if one of its operands may decide its result alone. Otherwise
  /// this emits nothing, and returns false.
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
  bool tellsCauses() const {
    return Context.ValueFilter.options().tellsCauses();
  }
  Taint directTaintOf(const llvm::Value *V) const;
  void trackDirectTaint(const llvm::Instruction &I);
  /// Returns the part of control() that a store through \p Pointer must add to
  /// the bytes that it writes.
  Taint controlOfStore(const llvm::Value *Pointer) const;
  /// Returns two taints for each argument of \p Call: its direct taint, and the
  /// control taint that a store through it needs.
  Shadow causesOfArguments(const llvm::CallBase &Call) const;
  /// In the callee, takes what causesOfArguments() has added from the end of
  /// \p Passed, and returns the rest.
  llvm::ArrayRef<Taint> bindCauses(llvm::ArrayRef<Taint> Passed);
  /// @}

  /// \name Images.cpp
  /// @{
  /// Returns the taint of the operands that choose the image and the texel.
  Taint placeTaint(const llvm::CallBase &Call, const Effect &E) const;
  void trackImage(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Lanes.cpp
  /// @{
  void trackCrossLane(llvm::CallBase &Call, const Effect &E);
  Taint joinMembers(const llvm::CallBase &Collective, const Taint &OfLane);
  Taint factorTaint(const llvm::CallBase &Product,
                    llvm::ArrayRef<unsigned> Operands) const;
  Shadow taintFromFactors(const llvm::CallBase &Product, const Effect &E,
                          Shadow &Sums);
  void trackMatrix(llvm::CallBase &Call, const Effect &E);
  /// @}

  /// \name Merges.cpp
  /// @{
  /// Describes one taint that a block receives along each of its edges:
  ///
  ///  - with Phi and some Bytes, the taint of those bytes of the phi;
  ///  - with Phi and no Bytes, the phi's direct taint; see Checks.cpp;
  ///  - with no Phi, the control taint of Region, which is still open.
  struct MergedBit {
    llvm::PHINode *Phi;
    unsigned FirstByte, Bytes;
    Join Region;
    /// Whether the branches that rejoin here choose the phi's value.
    bool Chosen;
  };
  /// An i32 phi that carries the roots of Bits. Its incoming values are filled
  /// in last, when all the predecessors have been visited.
  struct MergeWord {
    llvm::PHINode *Word;
    llvm::SmallVector<MergedBit> Bits;
    /// Whether the word carries a single taint, as a joined taint.
    bool IsAny;
  };

  void enterBlock(llvm::BasicBlock &BB);
  Shadow merge(llvm::BasicBlock &BB, llvm::ArrayRef<MergedBit> Bits);
  Shadow addMergeWords(llvm::BasicBlock &BB, llvm::ArrayRef<MergedBit> Bits);
  /// Returns the taint that \p Bit has along the edge from \p From.
  Taint arriving(const MergedBit &Bit, llvm::BasicBlock &From) const;
  bool hasUniformLanes(const llvm::PHINode &Phi) const;
  bool isOnlyMixed(const llvm::Instruction &I) const;
  void fillMergeWords();
  void trackBranch(llvm::Instruction &Branch);
  /// localControl() returns the control taint of the regions that are open in
  /// this function. control() adds that under which the function was called.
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
  /// Adds the Taints \p Set to \p Size bytes at \p Offset in \p A. The bytes in
  /// the mask \p Cleaned lose all other taint. Returns an i32 mask of the bytes
  /// that are to be withheld, or null if there can be none.
  llvm::Value *taintBytesAt(const Access &A, unsigned Offset, unsigned Size,
                            llvm::Value *Set, uint32_t Fences,
                            uint32_t Cleaned);
  /// Gives the memory of \p A the taint \p Bytes, in parts of Access::step()
  /// bytes. Returns a mask of the bytes to withhold for each part, or an empty
  /// list if there can be none.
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
  /// Each of these three changes what \p I does at run time if one of \p Masks,
  /// or the i32 \p When, is not zero, so that the leaking bytes do not arrive.
  void withholdData(llvm::Instruction &I, unsigned Operand,
                    llvm::ArrayRef<llvm::Value *> Masks, unsigned Step);
  void withholdShortCopy(llvm::MemIntrinsic &I,
                         llvm::ArrayRef<llvm::Value *> Masks);
  void withholdUpdate(llvm::Instruction &I, llvm::Value *When);
  /// Makes \p I be skipped if the i32 \p When is not zero. \p Instead, if
  /// given, emits the code that runs in its place, and may return its result.
  /// The result is otherwise zero.
  void skipIf(llvm::Instruction &I, llvm::Value *When,
              std::function<llvm::Value *()> Instead = nullptr);
  /// @}

  llvm::Function &Original;
  TrackContext &Context;
  /// This is null in a kernel.
  const Signature *OwnSignature;
  /// The function that has the body: the kernel, or the clone of Original.
  llvm::Function &F;
  const llvm::DataLayout &DL;
  const ControlRegions &Regions;
  /// The program's own instructions, in the order of the visit. They are listed
  /// before any prologue is added.
  llvm::SmallVector<llvm::Instruction *> Program;
  /// The index of each instruction in Program.
  llvm::DenseMap<const llvm::Value *, unsigned> Positions;
  IgnoredBytes Ignored;
  Places ShadowPlaces;
  Scopes DeclaredScopes;
  ShadowMemory Memory;
  llvm::IRBuilder<> B;
  Roots RootWords;
  /// Work that splits blocks, and so has to wait until the visit is over.
  std::vector<std::function<void()>> Deferred;
  LoadBatch Batch;

  llvm::DenseMap<const llvm::Value *, Shadow> Shadows;
  /// The values whose shadows have pending roots.
  llvm::SmallVector<const llvm::Value *> PendingValues;
  /// The tests of factors' taints that each block has so far. Matrix products
  /// of one block often have a factor in common, and then share its test.
  std::map<std::pair<const llvm::BasicBlock *, Taint>, llvm::Value *>
      FactorTests;
  /// Only the checks use these. The first has each value's direct taint. The
  /// second has, for each argument, the part of CallerControl that a store
  /// through it needs.
  llvm::DenseMap<const llvm::Value *, Taint> DirectTaints, ControlOfArgument;
  Taint CallerControl;
  ControlState Control;
  llvm::DenseMap<const llvm::BasicBlock *, ControlState> ControlAtEnd;
  llvm::SmallVector<MergeWord> MergeWords;
};

} // namespace gputaint

#endif

//===- LoadBatch.h - Reads several shadows together -------------*- C++ -*-===//
//
// The shadow of a plain load is not read at once. Its bytes get pending roots,
// which pass through arithmetic like any others. When an instruction needs real
// taint, or may change a shadow, the batch is settled. By then it is known
// which values are still alive and which loaded bytes each depends on, and that
// allows three savings:
//
//  - Neighbouring loads share one access to the shadow; see map/Windows.h.
//  - Bytes that always go together, such as the terms of one sum, become one
//    root.
//  - Shadows are not read at all if they belong to a shared array that has
//    never held a secret. Without labels, neither are those that only feed
//    values which are tainted anyway.
//
// None of this changes the taint that a value gets.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SHADOW_LOADBATCH_H
#define GPUTAINT_PASSES_SHADOW_LOADBATCH_H

#include "passes/map/ShadowMemory.h"
#include "passes/map/Windows.h"
#include "passes/shadow/Shadow.h"

#include <set>

namespace gputaint {

class LoadBatch {
public:
  /// Work that splits blocks is added to \p Deferred.
  LoadBatch(llvm::IRBuilderBase &B, Roots &Bits, ShadowMemory &Memory,
            std::vector<std::function<void()>> &Deferred)
      : B(B), Bits(Bits), Memory(Memory), Deferred(Deferred) {}

  /// Returns pending roots for the bytes of a load.
  Shadow add(const Piece &Load);
  bool empty() const { return Loads.empty(); }
  /// Whether it should be settled, to bound the registers that its addresses
  /// keep alive and the pass's own work.
  bool isFull() const;

  /// Emits the shadow accesses, up to the builder's place. Replaces the pending
  /// roots in \p Alive, which are all that will be asked for, and empties the
  /// batch.
  void settle(llvm::ArrayRef<Shadow *> Alive);

private:
  /// A distinct taint that some live byte has.
  struct Sum {
    /// The part that is not pending, which grows as windows are read.
    Taint Known;
    /// For each window that feeds it, a mask of the window's bytes that do.
    llvm::SmallVector<std::pair<unsigned, uint32_t>> Feeds;
  };
  /// Windows and sums that have nothing to do with any others.
  struct Component {
    llvm::SmallVector<unsigned> Windows, Sums;
  };
  /// Bytes that feed exactly the same sums, as a mask for each window.
  struct Class {
    llvm::SmallVector<unsigned> Sums;
    llvm::SmallDenseMap<unsigned, uint32_t> Bytes;
  };
  using Values = llvm::SmallVector<llvm::Value *>;

  void addSum(const Taint &Byte);
  void findSeries();
  llvm::SmallVector<Component> findComponents() const;
  llvm::SmallVector<Class> findClasses(llvm::ArrayRef<unsigned> Read,
                                       llvm::ArrayRef<unsigned> Fed) const;
  unsigned costOf(llvm::ArrayRef<unsigned> Read) const;

  void settle(Component &Part);
  bool readUnlessTainted(const Component &Part);
  void read(llvm::ArrayRef<unsigned> Read, llvm::ArrayRef<unsigned> Fed,
            bool BesideLoads);
  bool readUnlessClean(llvm::ArrayRef<unsigned> Read,
                       llvm::ArrayRef<unsigned> Fed);
  /// Emits \p Body to run only if \p Condition holds. Returns its results, or
  /// where it did not run those in \p Otherwise.
  Values emitIf(llvm::Value *Condition, llvm::ArrayRef<llvm::Value *> Otherwise,
                llvm::function_ref<Values()> Body);

  llvm::IRBuilderBase &B;
  Roots &Bits;
  ShadowMemory &Memory;
  std::vector<std::function<void()>> &Deferred;

  llvm::SmallVector<Piece> Loads;
  /// The load that each pending word stands for.
  llvm::DenseMap<unsigned, unsigned> LoadOfWord;
  std::set<SplitAddress::Key> GlobalAddresses;

  /// \name While the batch is settled
  /// @{
  llvm::SmallVector<Window> Windows;
  /// For each load, its window and its offset in that.
  llvm::SmallVector<std::pair<unsigned, unsigned>> WindowOfLoad;
  std::vector<Sum> Sums;
  /// @}
};

} // namespace gputaint

#endif

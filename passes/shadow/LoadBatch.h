//===- LoadBatch.h - Reads several shadows together -------------*- C++ -*-===//
//
// The shadow of a plain load is not read at once. Its bytes get pending roots,
// which pass through arithmetic like any others. When an instruction needs real
// taint, or may change a shadow, the batch is flushed. By then it is known
// which values are still alive and which loaded bytes each depends on, and that
// allows three savings:
//
//  - Neighbouring loads share one access to the shadow, which is called a
//    window; see map/Windows.h.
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
  /// The batch splits no block itself. It adds such work to \p Deferred.
  LoadBatch(llvm::IRBuilderBase &B, Roots &RootWords, ShadowMemory &Memory,
            std::vector<std::function<void()>> &Deferred)
      : B(B), RootWords(RootWords), Memory(Memory), Deferred(Deferred) {}

  /// Adds \p Load to the batch, and returns pending roots for its bytes.
  Shadow add(const Piece &Load);
  bool empty() const { return Loads.empty(); }
  /// Whether the batch should be flushed before it takes another load. That
  /// bounds the registers that its addresses keep alive, and the pass's own
  /// work.
  bool isFull() const;

  /// Emits the reads of the shadows, at or before the builder's insertion
  /// point, and empties the batch. The pending roots in \p Alive are replaced
  /// by real ones. No other shadow with pending roots may be used afterwards.
  void flush(llvm::ArrayRef<Shadow *> Alive);

private:
  /// One of the distinct taints that the live bytes have. It is the OR of some
  /// real roots and some bytes of windows.
  struct Sum {
    /// The real roots. The taint of each window is added as it is read.
    Taint RealRoots;
    /// The index of each window that feeds this sum, and a mask of the window's
    /// bytes that do.
    llvm::SmallVector<std::pair<unsigned, uint32_t>> Feeds;
  };
  /// A set of windows and the sums that they feed, which no other window feeds.
  /// Each component decides by itself whether its reads can be skipped.
  struct Component {
    llvm::SmallVector<unsigned> Windows, Sums;
  };
  /// The bytes that feed exactly the same sums, and so can share one root.
  /// Bytes has a mask for each window that has some of them.
  struct Class {
    llvm::SmallVector<unsigned> Sums;
    llvm::SmallDenseMap<unsigned, uint32_t> Bytes;
  };
  using Values = llvm::SmallVector<llvm::Value *>;

  void addSum(const Taint &Byte);
  void findSeries();
  llvm::SmallVector<Component> findComponents() const;
  llvm::SmallVector<Class> findClasses(llvm::ArrayRef<unsigned> WindowIds,
                                       llvm::ArrayRef<unsigned> SumIds) const;
  unsigned costOf(llvm::ArrayRef<unsigned> WindowIds) const;

  void flush(Component &Part);
  bool readUnlessTainted(const Component &Part);
  void read(llvm::ArrayRef<unsigned> WindowIds, llvm::ArrayRef<unsigned> SumIds,
            bool BesideLoads);
  bool readUnlessClean(llvm::ArrayRef<unsigned> WindowIds,
                       llvm::ArrayRef<unsigned> SumIds);
  /// Emits the code of \p Body so that it runs only if \p Condition holds.
  /// Returns values that are its results if it ran, and \p Otherwise if it did
  /// not.
  Values emitIf(llvm::Value *Condition, llvm::ArrayRef<llvm::Value *> Otherwise,
                llvm::function_ref<Values()> Body);

  llvm::IRBuilderBase &B;
  Roots &RootWords;
  ShadowMemory &Memory;
  std::vector<std::function<void()>> &Deferred;

  llvm::SmallVector<Piece> Loads;
  /// For each word of pending roots, the index of its load in Loads.
  llvm::DenseMap<unsigned, unsigned> LoadOfWord;
  std::set<SplitAddress::Key> GlobalAddresses;

  /// \name Used only while the batch is flushed
  /// @{
  llvm::SmallVector<Window> Windows;
  /// For each load, the index of its window and its offset in that window.
  llvm::SmallVector<std::pair<unsigned, unsigned>> WindowOfLoad;
  std::vector<Sum> Sums;
  /// @}
};

} // namespace gputaint

#endif

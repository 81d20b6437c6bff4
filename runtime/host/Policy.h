//===- Policy.h - What the runtime has to do in this process ----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_POLICY_H
#define GPUTAINT_RUNTIME_HOST_POLICY_H

#include "common/abi/TaintMap.h"
#include "runtime/host/Build.h"

#include <atomic>

namespace gputaint {

/// Says whether the process tracks, erases, or does both. The program's modules
/// say what they were built for as they are loaded, so the answers can change
/// during a run. They may be read without the runtime's lock, which lets most
/// calls of a program without secrets go straight to the vendor.
struct Policy {
  /// Whether the runtime tracks taint. With GPUTAINT_SOURCES it follows copies
  /// even in a program that was built without the plugin, whose kernels are
  /// then reported as untracked.
  bool tracks() const {
    return !IsInert && build::canTrack() &&
           (BuiltToTrack || (!BuiltToErase && HasSources));
  }
  bool erases() const { return !IsInert && BuiltToErase; }
  /// Whether erasure must zero all memory, and not only what holds a secret.
  /// That is so if a module has asked for it, or if the taint is not known.
  bool erasesWhole() const {
    return erases() && (ErasesEverything || !tracks() || TaintIsUnknown);
  }
  /// Whether the runtime has anything to do at the program's calls.
  bool isActive() const { return !HasFinished && (tracks() || erases()); }
  /// Whether a copy can move a secret, or bring one in.
  bool followsCopies() const {
    return !HasFinished && tracks() && (SecretsLive || HasSources);
  }

  abi::Layout layout() const { return {HasLabels}; }
  /// Asks for the layout \p Wanted. The process has one map, so the first
  /// request decides. Returns whether the map has that layout. The caller must
  /// hold the runtime's lock.
  bool chooseLayout(abi::Layout Wanted) {
    if (!HasLayout.exchange(true))
      HasLabels = Wanted.HasLabels;
    return layout() == Wanted;
  }

  /// Whether the map's layout has been decided, and whether it has labels.
  std::atomic<bool> HasLayout, HasLabels;
  /// Whether any module was built to track, to erase, or in mode `erase`, and
  /// whether GPUTAINT_SOURCES has an entry.
  std::atomic<bool> BuiltToTrack, BuiltToErase, ErasesEverything, HasSources;
  /// Whether the process has had a secret, or a kernel may make one. Until
  /// then, kernels run their original code.
  std::atomic<bool> SecretsLive;
  /// Whether secrets may have gone where the map does not show them, because a
  /// module was built by another version, or the map was lost.
  std::atomic<bool> TaintIsUnknown;
  /// Whether the erasure at exit has been done.
  std::atomic<bool> HasFinished;
  /// Set in a child that was forked after its parent had used the vendor's
  /// library. The device's memory is the parent's, and the child cannot use it.
  std::atomic<bool> IsInert;
};

} // namespace gputaint

#endif

//===- Labels.h - Which secret has which label ------------------*- C++ -*-===//
//
// A label is a pattern of eight bits that stands for one named secret. Mixing
// secrets ORs their labels. The option `labels` sets how many there are:
//
//    up to  8 names   one bit each     00000001  00000010  00000100 ...
//    up to 28 names   two bits each    00000011  00000101  00000110 ...
//    up to 56 names   three bits each
//    up to 70 names   four bits each
//
// With one bit each, any mix can be taken apart exactly. With more, all labels
// have the same number of bits, so that none contains another. A foreign secret
// then still has a bit that the destination does not allow, but a mix can
// contain the labels of secrets that are not in it.
//
// A secret can also be without a label, because none was left or because it has
// been retired. Its bytes have the taint abi::EveryLabel.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_LABELS_H
#define GPUTAINT_RUNTIME_HOST_LABELS_H

#include "common/abi/Labels.h"

#include <functional>
#include <map>
#include <set>
#include <string>

namespace gputaint {

using Names = std::set<std::string>;

/// The secrets that a taint stands for.
struct SecretCandidates {
  /// Every secret that may be in the bytes.
  Names Possible;
  /// The secrets without which the taint could not have come about.
  Names Certain;
};

/// Hands out labels to names, and says which names a taint stands for.
class LabelTable {
public:
  /// The most labels there can be: the number of ways to choose four of eight
  /// bits.
  static constexpr unsigned MaxCapacity = 70;

  /// Sets how many labels there are. Call this before any is taken.
  void setCapacity(unsigned Capacity);
  /// Whether each label is one bit. Only then can a byte allow several secrets
  /// without also letting in others.
  bool areSingleBits() const { return Weight == 1; }

  /// Returns the label of \p Name, or 0 if it has none.
  abi::LabelSet find(const std::string &Name) const;
  /// Returns the label of \p Name, and gives it a free one if it has none.
  /// Returns 0 if none is free.
  abi::LabelSet take(const std::string &Name);
  /// Frees the label of \p Name, unless it is lasting.
  void release(const std::string &Name);

  /// Makes the label of \p Name lasting, so that it is never freed. That is
  /// needed if device code or a graph may bring the secret in at any time, with
  /// the label that it has now.
  void makeLasting(const std::string &Name) { Lasting.insert(Name); }
  bool isLasting(const std::string &Name) const {
    return Lasting.contains(Name);
  }

  /// Records that some bytes hold the secret \p Name as abi::EveryLabel.
  void addUnlabelled(const std::string &Name, bool IsRetired) {
    Unlabelled[Name] = IsRetired;
  }
  void removeUnlabelled(const std::string &Name) { Unlabelled.erase(Name); }
  bool isUnlabelled(const std::string &Name) const {
    return Unlabelled.contains(Name);
  }
  bool hasUnlabelled() const { return !Unlabelled.empty(); }
  /// Whether \p Name has been retired and not marked again, and some bytes
  /// still hold it from before.
  bool isRetired(const std::string &Name) const {
    return !find(Name) && isUnlabelled(Name) && Unlabelled.at(Name);
  }

  /// Returns the names whose labels have no bit outside \p Bits.
  Names within(abi::LabelSet Bits) const;
  /// Returns the secrets that \p Taint stands for. If its bits are ambiguous,
  /// this calls \p GetSuspects for the secrets that may have reached the bytes.
  /// Other secrets are considered only for bits that no suspect explains.
  SecretCandidates read(abi::LabelSet Taint,
                        const std::function<Names()> &GetSuspects) const;

private:
  /// How many bits each label has.
  int Weight = 1;
  std::set<abi::LabelSet> Free;
  std::map<std::string, abi::LabelSet> Taken;
  Names Lasting;
  /// The secrets that some bytes hold as abi::EveryLabel, and for each whether
  /// that is because it was retired.
  std::map<std::string, bool> Unlabelled;
};

} // namespace gputaint

#endif

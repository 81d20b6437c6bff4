//===- Labels.h - Which secret has which label ------------------*- C++ -*-===//
//
// A label is a pattern of eight bits that stands for one name. Up to eight
// names get a bit each, so any mix of them can be told apart. More names get
// several bits each, but all the same number, so that no label contains
// another. A foreign secret then still has a bit that its place does not allow,
// but a mix can contain the labels of secrets that are not in it.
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
  /// No other secret is in the bytes.
  Names Possible;
  /// The taint cannot have come about without these.
  Names Certain;
};

class LabelTable {
public:
  /// There are this many ways to choose four of eight bits.
  static constexpr unsigned MaxCapacity = 70;

  /// Call this before any label is taken.
  void setCapacity(unsigned Capacity);
  /// Whether each label is one bit, so that a place can allow several.
  bool areSingleBits() const { return Weight == 1; }

  /// Returns the label of \p Name, or 0 if it has none.
  abi::LabelSet find(const std::string &Name) const;
  /// Likewise, but gives it one if there is one left.
  abi::LabelSet take(const std::string &Name);
  /// Frees the label of \p Name, unless it is lasting.
  void release(const std::string &Name);

  /// Says that code, or a graph, may bring this secret in at any time, with the
  /// label that it has now.
  void makeLasting(const std::string &Name) { Lasting.insert(Name); }
  bool isLasting(const std::string &Name) const {
    return Lasting.contains(Name);
  }

  /// Says that some bytes hold this secret as abi::EveryLabel.
  void addUnlabelled(const std::string &Name, bool IsRetired) {
    Unlabelled[Name] = IsRetired;
  }
  void removeUnlabelled(const std::string &Name) { Unlabelled.erase(Name); }
  bool isUnlabelled(const std::string &Name) const {
    return Unlabelled.contains(Name);
  }
  bool hasUnlabelled() const { return !Unlabelled.empty(); }
  /// Whether all bytes that hold this secret are left from a life that is over.
  bool isRetired(const std::string &Name) const {
    return !find(Name) && isUnlabelled(Name) && Unlabelled.at(Name);
  }

  /// The names whose labels lie within \p Bits.
  Names within(abi::LabelSet Bits) const;
  /// Says which secrets \p Taint stands for. If its bits leave that open,
  /// \p GetSuspects is asked which secrets may have reached the bytes. It is
  /// believed as far as those account for the taint.
  SecretCandidates read(abi::LabelSet Taint,
                        const std::function<Names()> &GetSuspects) const;

private:
  /// How many bits each label has.
  int Weight = 1;
  std::set<abi::LabelSet> Free;
  std::map<std::string, abi::LabelSet> Taken;
  Names Lasting;
  /// For each name, whether it has been retired.
  std::map<std::string, bool> Unlabelled;
};

} // namespace gputaint

#endif

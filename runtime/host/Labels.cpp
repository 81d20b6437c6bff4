//===- Labels.cpp - Which secret has which label --------------------------===//

#include "runtime/host/Labels.h"

#include <bit>
#include <cassert>

namespace gputaint {

using abi::EveryLabel;
using abi::LabelSet;

/// The fewer bits a label has, the fewer other labels a mix contains by chance.
/// So this picks the smallest number of bits that gives enough labels.
void LabelTable::setCapacity(unsigned Capacity) {
  assert(Capacity >= 1 && Capacity <= MaxCapacity && Taken.empty());
  for (Weight = 1;; ++Weight) {
    Free.clear();
    for (unsigned Bits = 0; Bits < EveryLabel; ++Bits)
      if (std::popcount(Bits) == Weight && Free.size() < Capacity)
        Free.insert(Bits);
    if (Free.size() == Capacity)
      return;
  }
}

LabelSet LabelTable::find(const std::string &Name) const {
  auto Found = Taken.find(Name);
  return Found == Taken.end() ? 0 : Found->second;
}

LabelSet LabelTable::take(const std::string &Name) {
  if (!Taken.contains(Name) && !Free.empty())
    Taken[Name] = Free.extract(Free.begin()).value();
  return find(Name);
}

void LabelTable::release(const std::string &Name) {
  if (Taken.contains(Name) && !isLasting(Name))
    Free.insert(Taken.extract(Name).mapped());
}

Names LabelTable::within(LabelSet Bits) const {
  Names Found;
  for (const auto &[Name, Label] : Taken)
    if ((Label & ~Bits) == 0)
      Found.insert(Name);
  return Found;
}

SecretCandidates
LabelTable::read(LabelSet Taint,
                 const std::function<Names()> &GetSuspects) const {
  if (Taint != EveryLabel &&
      (areSingleBits() || std::popcount(Taint) <= Weight))
    return {within(Taint), within(Taint)};

  // Shares has the bits that each possible secret explains. Once has the bits
  // that at least one secret explains, and Twice those that at least two do.
  std::map<std::string, LabelSet> Shares;
  LabelSet Once = 0, Twice = 0;
  auto Consider = [&](const std::string &Name, LabelSet Wanted) {
    LabelSet Share =
        Taint == EveryLabel && isUnlabelled(Name) ? EveryLabel : find(Name);
    if ((Share & Wanted) == 0 || (Share & ~Taint) != 0 ||
        !Shares.try_emplace(Name, Share).second)
      return;
    Twice |= Once & Share;
    Once |= Share;
  };
  for (const std::string &Name : GetSuspects())
    Consider(Name, Taint);
  if (LabelSet Unexplained = Taint & ~Once) {
    for (const auto &[Name, Label] : Taken)
      Consider(Name, Unexplained);
    if (Taint == EveryLabel)
      for (const auto &[Name, IsRetired] : Unlabelled)
        Consider(Name, Unexplained);
  }

  SecretCandidates Result;
  for (const auto &[Name, Share] : Shares) {
    Result.Possible.insert(Name);
    // A secret is certain if it alone explains some bit. That holds only if all
    // bits are explained, since untracked code makes taint that belongs to no
    // secret.
    if (Once == Taint && (Share & ~Twice) != 0)
      Result.Certain.insert(Name);
  }
  return Result;
}

} // namespace gputaint

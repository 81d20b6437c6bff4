//===- Permissions.cpp - Which secrets may arrive in some bytes -----------===//

#include "runtime/host/Permissions.h"

#include <map>

namespace gputaint {

using abi::LabelSet;

void Permissions::merge(uint64_t At, const Permissions &Other, uint64_t From,
                        uint64_t Count) {
  Open.merge(At, Other.Open, From, Count);
  if (Reserved.size() != 0)
    Reserved.merge(At, Other.Reserved, From, Count);
}

TaintBitmap Permissions::refuse(TaintBitmap Taint) const {
  Taint.subtract(Open);
  Reserved.forEachRun(
      {0, Reserved.size()}, [&](ByteRange Place, LabelSet Allowed) {
        Taint.forEachRun(Place, [&](ByteRange Run, LabelSet Arrives) {
          if (!abi::foreignLabels(Arrives, Allowed))
            Taint.assign(Run, 0);
        });
      });
  return Taint;
}

void Permissions::forEachRefusal(
    const TaintBitmap &Refused,
    const std::function<void(const Refusal &)> &Visit) const {
  if (!Refused.any())
    return;
  std::map<LabelSet, std::vector<ByteRange>> Places;
  Reserved.forEachRun({0, Reserved.size()},
                      [&](ByteRange Place, LabelSet Allowed) {
                        if (Refused.anyIn(Place))
                          Places[Allowed].push_back(Place);
                      });
  Refusal Ordinary{0, 0, Refused};
  if (!Places.empty())
    Ordinary.Taint.subtract(Reserved);
  if (Ordinary.Taint.any())
    Visit(Ordinary);
  for (const auto &[Allowed, List] : Places) {
    uint64_t First = List.front().Begin;
    Refusal Crossing{Allowed, First,
                     TaintBitmap(List.back().End - First, Refused.layout())};
    for (auto [Begin, End] : List)
      Crossing.Taint.merge(Begin - First, Refused, Begin, End - Begin);
    Visit(Crossing);
  }
}

} // namespace gputaint

//===- Naming.cpp - From names to labels, and back ------------------------===//

#include "runtime/host/Naming.h"

#include "runtime/host/Runtime.h"

#include <algorithm>

namespace gputaint::naming {

using abi::EveryLabel;
using abi::LabelSet;

LabelSet takeLabel(Session &S, const std::string &Name) {
  constexpr size_t SpareTrails = 16;
  Provenance::MaxTrails = S->Settings.Labels + SpareTrails;
  S->Mode.chooseLayout(abi::WithLabels);
  return S->Named.take(Name);
}

void addUnlabelled(Session &S, const std::string &Name, bool IsRetired) {
  bool IsFirst = !S->Named.hasUnlabelled();
  S->Named.addUnlabelled(Name, IsRetired);
  if (S->Map && !(S->Map->checkAllEight() && S->Map->update()))
    S->Found.untracked(S, "memory that allows all eight labels may take a "
                          "secret that has none");
  // The guards that parts have saved for their pools are made anew likewise.
  if (S->Map && IsFirst)
    S->Pooled.withdraw(S, 0);
}

Secret secret(Session &S, const std::string &Name, const char *Verb,
              StackDepot::Id Where) {
  Secret New{S->Secrets.ofSource(S->Graph.source(Name, Verb, Where)),
             EveryLabel};
  // The layout must not change once a secret has been marked without a label.
  S->Mode.chooseLayout(S->Mode.layout());
  if (!S->Mode.HasLabels)
    return New;
  if (LabelSet Own = takeLabel(S, Name))
    New.Label = Own;
  else
    addUnlabelled(S, Name, false);
  return New;
}

Secret lastingSecret(Session &S, const std::string &Name, const char *Verb,
                     StackDepot::Id Where) {
  Secret New = secret(S, Name, Verb, Where);
  if (!S->Mode.HasLabels || S->Named.isLasting(Name))
    return New;
  S->Named.makeLasting(Name);
  // Unlike gputaint_mark(), nothing here can return an error.
  if (New.Label == EveryLabel)
    say(concat(
        "warning: no label is left for \"", Name,
        "\", so it is foreign to every place; raise the option `labels`"));
  return New;
}

void forEachRun(Session &S, const Provenance &From, const Bits &Taint,
                ByteRange Part, const RunVisitor &Visit) {
  std::map<LabelSet, Holders> Known;
  Taint.forEachRun(Part, [&](ByteRange Run, LabelSet Own) {
    auto [Entry, IsNew] = Known.try_emplace(Own);
    if (IsNew)
      Entry->second =
          S->Named.read(Own, [&] { return S->Secrets.namesOf(From); });
    Visit(Run, Own, Entry->second);
  });
}

void forEachRun(Session &S, uint64_t Address, const Bits &Taint,
                const RunVisitor &Visit) {
  for (const auto &[Part, From] :
       S->Secrets.partsOf({Address, Address + Taint.size()}))
    forEachRun(S, From, Taint, {Part.Begin - Address, Part.End - Address},
               Visit);
}

Names namesIn(Session &S, uint64_t Address, const Bits &Taint) {
  Names All;
  if (S->Mode.HasLabels)
    forEachRun(S, Address, Taint, [&](ByteRange, LabelSet, const Holders &Of) {
      All.insert(Of.Possible.begin(), Of.Possible.end());
    });
  return All;
}

Names namesIn(Session &S, LabelSet Taint, const Provenance &From) {
  if (!S->Mode.HasLabels)
    return {};
  return S->Named.read(Taint, [&] { return S->Secrets.namesOf(From); })
      .Possible;
}

Crossing crossingOf(Session &S, const Names &Arrived, abi::SeenLabels Seen,
                    Names Allowed) {
  const Labels &Table = S->Named;
  Crossing Result{{}, std::move(Allowed), {}};
  Names Unlabelled, Sufficient;
  for (const std::string &Name : Arrived)
    if (Seen.Arrived == EveryLabel && Table.isUnlabelled(Name))
      Unlabelled.insert(Name);
  Result.Foreign = Unlabelled;
  // A place that allows all eight labels refuses only what has none.
  if (Seen.Allowed != EveryLabel || Unlabelled.empty())
    for (const std::string &Name : Arrived) {
      LabelSet Foreign = Table.find(Name) & Seen.Foreign;
      if (Foreign)
        Result.Foreign.insert(Name);
      if (Foreign == Seen.Foreign)
        Sufficient.insert(Name);
    }

  if (!Unlabelled.empty())
    Result.Notes.push_back(
        concat("a secret that has been retired, or has got no label, is "
               "foreign to every place: ",
               quoted(Unlabelled)));
  if (Result.Foreign.size() > 1 &&
      (!Table.areSingleBits() || !Unlabelled.empty()))
    Result.Notes.push_back(
        concat("the labels do not tell which of these secrets arrived",
               Sufficient.empty() || Sufficient == Result.Foreign
                   ? ""
                   : "; if just one did, it is among " + quoted(Sufficient)));
  return Result;
}

void describe(Session &S, AllocationSummary &Summary, uint64_t Address,
              const Bits &Taint, uint64_t Offset) {
  S->Results.describeTaint(Summary, Taint, Offset);
  if (!S->Mode.HasLabels || S->Settings.Report.empty())
    return;
  std::map<std::string, RangeList> Lists;
  forEachRun(S, Address, Taint,
             [&](ByteRange Run, LabelSet, const Holders &Of) {
               for (const std::string &Name : Of.Possible) {
                 Summary.Labels[Name].Bytes += Run.End - Run.Begin;
                 Lists.try_emplace(Name, S->Results.rangeLimit())
                     .first->second.add({Offset + Run.Begin, Offset + Run.End});
               }
             });
  for (auto &[Name, List] : Lists) {
    AllocationSummary::Share &Own = Summary.Labels[Name];
    uint64_t Covered = 0;
    for (auto [Begin, End] : List.Ranges)
      Covered += End - Begin;
    Own.Ranges = std::move(List.Ranges);
    Own.IsSummarised = Covered != Own.Bytes;
  }
}

void describe(Session &S, AllocationSummary &Summary, LabelSet Taint,
              const Provenance &From, uint64_t Bytes) {
  Names All = namesIn(S, Taint, From);
  for (const std::string &Name : All)
    Summary.Labels[Name] = {Bytes, Summary.Tainted,
                            Summary.IsSummarised || All.size() > 1};
}

} // namespace gputaint::naming

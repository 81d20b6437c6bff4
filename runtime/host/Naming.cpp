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
  return S->Labels.take(Name);
}

void addUnlabelled(Session &S, const std::string &Name, bool IsRetired) {
  bool IsFirst = !S->Labels.hasUnlabelled();
  S->Labels.addUnlabelled(Name, IsRetired);
  if (S->Map && !(S->Map->checkAllEight() && S->Map->update()))
    S->Findings.reportUntracked(
        S, "memory that allows all eight labels may take a "
           "secret that has none");
  // The guards that parts have saved for their pools are made anew likewise.
  if (S->Map && IsFirst)
    S->Pools.withdraw(S, 0);
}

Secret secret(Session &S, const std::string &Name, const char *Verb,
              StackDepot::Id Where) {
  Secret New{S->Provenances.ofSource(S->Diagram.source(Name, Verb, Where)),
             EveryLabel};
  // The layout must not change once a secret has been marked without a label.
  S->Mode.chooseLayout(S->Mode.layout());
  if (!S->Mode.HasLabels)
    return New;
  if (LabelSet Taken = takeLabel(S, Name))
    New.Label = Taken;
  else
    addUnlabelled(S, Name, false);
  return New;
}

Secret lastingSecret(Session &S, const std::string &Name, const char *Verb,
                     StackDepot::Id Where) {
  Secret New = secret(S, Name, Verb, Where);
  if (!S->Mode.HasLabels || S->Labels.isLasting(Name))
    return New;
  S->Labels.makeLasting(Name);
  // Unlike gputaint_mark(), nothing here can return an error.
  if (New.Label == EveryLabel)
    say(concat(
        "warning: no label is left for \"", Name,
        "\", so it is foreign to every place; raise the option `labels`"));
  return New;
}

void forEachRun(Session &S, const Provenance &From, const TaintBitmap &Taint,
                ByteRange Part, const RunVisitor &Visit) {
  std::map<LabelSet, SecretCandidates> Cache;
  Taint.forEachRun(Part, [&](ByteRange Run, LabelSet Labels) {
    auto [Entry, IsNew] = Cache.try_emplace(Labels);
    if (IsNew)
      Entry->second =
          S->Labels.read(Labels, [&] { return S->Provenances.namesOf(From); });
    Visit(Run, Labels, Entry->second);
  });
}

void forEachRun(Session &S, uint64_t Address, const TaintBitmap &Taint,
                const RunVisitor &Visit) {
  for (const auto &[Part, From] :
       S->Provenances.runsOf({Address, Address + Taint.size()}))
    forEachRun(S, From, Taint, {Part.Begin - Address, Part.End - Address},
               Visit);
}

Names namesIn(Session &S, uint64_t Address, const TaintBitmap &Taint) {
  Names All;
  if (S->Mode.HasLabels)
    forEachRun(S, Address, Taint,
               [&](ByteRange, LabelSet, const SecretCandidates &Of) {
                 All.insert(Of.Possible.begin(), Of.Possible.end());
               });
  return All;
}

Names namesIn(Session &S, LabelSet Taint, const Provenance &From) {
  if (!S->Mode.HasLabels)
    return {};
  return S->Labels.read(Taint, [&] { return S->Provenances.namesOf(From); })
      .Possible;
}

Crossing crossingOf(Session &S, const Names &Arrived, abi::SeenLabels Seen,
                    Names Allowed) {
  const LabelTable &Table = S->Labels;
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

void describe(Session &S, AllocationRecord &Record, uint64_t Address,
              const TaintBitmap &Taint, uint64_t Offset) {
  S->Results.describeTaint(Record, Taint, Offset);
  if (!S->Mode.HasLabels || S->Settings.Report.empty())
    return;
  std::map<std::string, RangeList> Lists;
  forEachRun(S, Address, Taint,
             [&](ByteRange Run, LabelSet, const SecretCandidates &Of) {
               for (const std::string &Name : Of.Possible) {
                 Record.Labels[Name].Bytes += Run.End - Run.Begin;
                 Lists.try_emplace(Name, S->Results.rangeLimit())
                     .first->second.add({Offset + Run.Begin, Offset + Run.End});
               }
             });
  for (auto &[Name, List] : Lists) {
    AllocationRecord::Share &OfSecret = Record.Labels[Name];
    uint64_t Covered = 0;
    for (auto [Begin, End] : List.Ranges)
      Covered += End - Begin;
    OfSecret.Ranges = std::move(List.Ranges);
    OfSecret.IsApproximate = Covered != OfSecret.Bytes;
  }
}

void describe(Session &S, AllocationRecord &Record, LabelSet Taint,
              const Provenance &From, uint64_t Bytes) {
  Names All = namesIn(S, Taint, From);
  for (const std::string &Name : All)
    Record.Labels[Name] = {Bytes, Record.Tainted,
                           Record.IsApproximate || All.size() > 1};
}

} // namespace gputaint::naming

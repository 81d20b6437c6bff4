//===- Findings.cpp - The queue of findings to report ---------------------===//

#include "runtime/host/Findings.h"

#include "common/Text.h"
#include "runtime/host/Operators.h"
#include "runtime/host/Runtime.h"

#include <utility>

namespace gputaint {

void FindingQueue::flush(Session &S) {
  while (!Queue.empty()) {
    S.symbolize();
    for (const auto &Step : std::exchange(Queue, {}))
      Step(S);
  }
}

void FindingQueue::add(Session &S, Finding New, const Cause &From,
                       Suppressions::Entry *Rule) {
  Names NamedByLabels = New.Sources;
  Cause Narrowed = From;
  if (!NamedByLabels.empty())
    Narrowed.Secrets = S->Provenances.narrowed(From.Secrets, NamedByLabels);
  S->Results.add(std::move(New), Rule, [&](Finding &Merged) {
    Merged.Sources.insert(NamedByLabels.begin(), NamedByLabels.end());
    // explain() names every secret if it gets an empty provenance. That is
    // wanted only if the labels gave no names either.
    if (Narrowed.Secrets || NamedByLabels.empty())
      RouteWriter(S->Stacks, S->Diagram, S->Provenances, S->Map.get())
          .explain(Merged, Narrowed);
  });
}

void FindingQueue::report(FindingDraft New) {
  defer([New = std::move(New)](Session &S) {
    Finding F;
    F.Kind = New.Kind;
    F.Reason = New.Reason;
    F.Bytes = New.Bytes;
    F.Withheld = New.Withheld;
    F.Sources = New.Secrets;
    F.Allowed = New.Allowed;
    F.Notes = New.Notes;
    F.Frames = S->Stacks.read(New.Where);
    uint64_t Size = New.Range.End - New.Range.Begin;
    if (Location At = S->Pools.narrow({New.In, New.Range.Begin}, Size))
      F.Range = extent(S, *At.In, {At.Offset, At.Offset + Size}, false);
    if (New.FirstAffected)
      F.Notes.push_back("the first is " +
                        describeWithSize(*New.FirstAffected, S->Stacks));
    Suppressions::Entry *Rule = S->Results.Accepted.match(F);
    add(S, std::move(F), New.From, Rule);
  });
}

void FindingQueue::reportUntracked(Session &S, std::string Reason) {
  report({.Kind = abi::Finding::Untracked,
          .Reason = std::move(Reason),
          .Where = S.CallStack});
}

void FindingQueue::reportUnmodelled(Session &S, const char *Call) {
  if (S->Mode.followsCopies() && !operators::isRunning())
    reportUntracked(S, concat("taint does not follow ", demangled(Call)));
  // The call may start kernels, so it counts as a launch, and the map must be
  // up to date.
  ++S->Launches.StartedCount;
  if (S->Map)
    S->Map->update();
}

void FindingQueue::reportBypass(Session &S, std::string Reason) {
  S->Launches.HasUnseen = true;
  if (!S->Mode.followsCopies()) {
    EarlyBypasses.insert(std::move(Reason));
    return;
  }
  EarlyBypasses.erase(Reason);
  reportUntracked(S, std::move(Reason));
}

/// Such a module's kernels run their original code, and may put secrets
/// anywhere, so the taint can no longer be trusted for erasure.
void FindingQueue::reportOtherVersion(Session &S) {
  S->Mode.TaintIsUnknown = true;
  if (!std::exchange(HasOtherVersion, true))
    report({abi::Finding::Untracked,
            "a module was built by another version of gputaint; rebuild it to "
            "have it tracked"});
}

void FindingQueue::reportOtherLayout(Session &S) {
  S->Mode.TaintIsUnknown = true;
  if (!std::exchange(HasOtherLayout, true))
    report(
        {abi::Finding::Untracked,
         concat("a module was built ", S->Mode.HasLabels ? "without" : "with",
                " labels, and this process tracks ",
                S->Mode.HasLabels ? "with" : "without",
                " them; build all with the same --gputaint-labels")});
}

void FindingQueue::reportUnseenWork(Session &S, bool IsFinal) {
  if (!S->Mode.SecretsLive)
    return;
  for (const std::string &Reason : std::exchange(EarlyBypasses, {}))
    report({abi::Finding::Untracked, Reason});
  for (const auto &[Name, Library] :
       S.unlocked([&] { return S->Vendor.closedCodeInUse(IsFinal); }))
    if (!Summarized.contains(Name) && !Summarized.contains(Library) &&
        ReportedClosedCode.insert(Name).second)
      report({abi::Finding::Untracked,
              concat("'", Name,
                     "' is in use, and its work on the device is not seen")});
}

Cause FindingQueue::causeIn(Session &S, uint64_t Address,
                            const TaintBitmap &Chosen) {
  auto [Begin, End] = Chosen.hull();
  return {S->Provenances.of(Address, Chosen),
          ByteRange{Address + Begin, Address + End}};
}

Finding::Extent FindingQueue::extent(Session &S, const Allocation &A,
                                     ByteRange Bytes, bool IsDestination) {
  return {describeWithSize(A, S->Stacks),
          A.isIndexed() ? std::optional(A.Index) : std::nullopt, Bytes,
          IsDestination, A.Pool ? A.DisplayName : ""};
}

} // namespace gputaint

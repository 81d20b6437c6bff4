//===- NcclSummary.cpp - NCCL's calls without the other ranks' taint ------===//
//
// Each piece that a collective receives gets the taint of the piece that this
// rank sends to itself. That is exact for a single rank, and right if all ranks
// hold their secrets in the same places. The taint moves in the call's stream,
// so nothing waits, and the call can be captured.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Nccl.h"
#include "runtime/host/Ranks.h"
#include "runtime/host/Runtime.h"
#include "runtime/host/Summaries.h"

#include <algorithm>

namespace gputaint::nccl {
namespace {

/// Gives each received piece the taint of \p OfThisRank. Returns false on a
/// failure.
bool spread(const Operation &Op, const Piece &OfThisRank) {
  auto ElementsOf = [&](const Piece &Part) {
    size_t Size = Op.ElementSize;
    return gputaint_view{Part.Start, Part.Size / Size, Size, Size, 1, 0, 1, 0};
  };
  SummarizedCall Call{Op.Function, Op.Where};
  gputaint_view Source = ElementsOf(OfThisRank);
  bool Works = true;
  for (const Piece &Part : Op.Receives) {
    gputaint_view Target = ElementsOf(Part);
    if (Part.Size != OfThisRank.Size)
      continue;
    if (Part.Start != OfThisRank.Start)
      Works &= flow(Target, nullptr, Op.In, Call) == GPUTAINT_OK;
    Works &= flow(Target, &Source, Op.In, Call) == GPUTAINT_OK;
    if (Op.Kind == Operation::Reduction)
      break;
  }
  return Works;
}

/// Returns the secrets that may be in what \p Op sends. The taint itself cannot
/// be read without a wait, but the provenance never lacks one of its secrets.
Names secretsSent(Session &S, const Operation &Op) {
  std::vector<abi::RankRange> Ranges;
  for (const Piece &Part : Op.Sends)
    if (Part.Peer != Op.Rank || Op.Kind == Operation::PointToPoint)
      Ranges.push_back({Part.Start, Part.Size});
  Provenance Sent;
  bool HasUnknown = false;
  for (const ranks::Segment &Part : ranks::segmentsOf(
           S, {Ranges.data(), Ranges.size(), Op.Function}, HasUnknown))
    Sent |= S->Provenances.of(Part.rows());
  return S->Provenances.namesOf(HasUnknown ? S->Provenances.ofAllSources()
                                           : Sent);
}

} // namespace

void summarize(const Operation &Op) {
  const api::ContextSwitch Switch(Op.Context);
  bool IsPair = Op.Kind == Operation::PointToPoint,
       IsCaptured = api::isCapturing(Op.In);
  if (!IsCaptured && !Runtime::get().Mode.SecretsLive)
    return;
  {
    Session S(Session::Plain);
    S.CallStack = Op.Where;
    Names Handed = IsPair || Op.Kind == Operation::Composite
                       ? secretsSent(S, Op)
                       : Names();
    if (!Handed.empty())
      S->Findings.reportUntracked(
          S, concat(Op.Function, " may send ", quoted(Handed),
                    " without its taint; see the option `nccl`"));
    std::string Lost = IsPair ? Op.Function
                              : "a collective between ranks: the others' data "
                                "is taken to be as secret as this one's";
    // A graph may run once the process has a secret, or its buffer has one.
    if (IsCaptured && (IsPair || Op.Ranks > 1))
      S->Findings.reportBypass(S, "taint does not follow " + Lost);
    else if (IsPair ? !Op.Receives.empty() : Op.Ranks > 1)
      S->Findings.reportUnmodelled(S, Lost.c_str());
  }
  auto OfThisRank = std::ranges::find(Op.Sends, Op.Rank, &Piece::Peer);
  if (OfThisRank != Op.Sends.end() && !spread(Op, *OfThisRank)) {
    Session S(Session::Plain);
    S.CallStack = Op.Where;
    S->Findings.reportUnmodelled(S, Op.Function);
  }
}

} // namespace gputaint::nccl

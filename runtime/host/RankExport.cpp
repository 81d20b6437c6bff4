//===- RankExport.cpp - Turns the taint of a buffer into a message --------===//
//
// With labels, the taint of each byte says which secrets it holds. Without
// them, the message names all secrets in the byte's provenance, which may be
// more than it holds but are never fewer.
//
//===----------------------------------------------------------------------===//

#include "include/gputaint.h"
#include "runtime/host/RankLog.h"
#include "runtime/host/Ranks.h"
#include "runtime/host/Runtime.h"

namespace gputaint::ranks {
namespace {

class Exporter {
public:
  explicit Exporter(Session &S) : S(S) {}

  /// Adds the runs of a segment whose span has the taint \p Taint.
  void add(const Segment &Part, const TaintBitmap &Taint) {
    Rows All = Part.rows();
    for (uint64_t Row = 0; Row < All.Count; ++Row) {
      uint64_t Offset = Row * All.Pitch, First = All.Address + Offset,
               Packed = Part.Packed + (Row * All.Width);
      if (!Taint.anyIn({Offset, Offset + All.Width}))
        continue;
      for (const auto &[Bytes, From] :
           S->Provenances.runsOf({First, First + All.Width}))
        Taint.forEachRun(
            {Bytes.Begin - All.Address, Bytes.End - All.Address},
            [&](ByteRange Run, abi::LabelSet Labels) {
              addRun({Run.Begin - Offset + Packed, Run.End - Offset + Packed},
                     mixOf(From, Labels, Bytes));
            });
    }
  }

  /// Notes a send for each secret, and returns the message.
  std::string finish(const abi::RankBuffer &Buffer) {
    if (Message.Runs.empty())
      return "";
    Message.Size = packedSize(Buffer);
    for (size_t I = 0; I < Causes.size(); ++I) {
      auto &[Name, Sent] = Message.Secrets[I];
      Causes[I].Secrets = S->Provenances.narrowed(Causes[I].Secrets, {Name});
      Sent = RankLog::get().noteSend(S, Buffer.Function, Name, Causes[I]);
    }
    return Message.encode();
  }

private:
  void addRun(ByteRange Bytes, uint32_t Mix) {
    std::vector<TaintMessage::Run> &Runs = Message.Runs;
    if (!Runs.empty() && Runs.back().Bytes.End == Bytes.Begin &&
        Runs.back().Holds == Mix)
      Runs.back().Bytes.End = Bytes.End;
    else
      Runs.push_back({Bytes, Mix});
  }

  /// Returns the names for bytes with the provenance \p From and the taint
  /// \p Labels. Taint that was assumed has no provenance, and may be any
  /// secret.
  Names namesOf(const Provenance &From, abi::LabelSet Labels) {
    Names All = S->Mode.HasLabels
                    ? naming::namesIn(S, Labels, From)
                    : S->Provenances.namesOf(
                          From ? From : S->Provenances.ofAllSources());
    return All.empty() ? Names{"unnamed"} : All;
  }

  /// Returns the index of the mix for such bytes, which lie within \p Bytes.
  uint32_t mixOf(const Provenance &From, abi::LabelSet Labels,
                 ByteRange Bytes) {
    if (From != CachedFrom) {
      CachedFrom = From;
      CachedMixes.clear();
    }
    if (auto Cached = CachedMixes.find(Labels); Cached != CachedMixes.end())
      return Cached->second;

    TaintMessage::Mix New;
    abi::LabelSet Explained = 0;
    for (const std::string &Name : namesOf(From, Labels)) {
      auto [Entry, IsNew] = SecretIndices.try_emplace(Name, Causes.size());
      if (IsNew) {
        Message.Secrets.push_back({Name, {}});
        Causes.push_back({{}, Bytes});
      }
      Causes[Entry->second].Secrets |= From;
      New.Members.push_back(Entry->second);
      Explained |= S->Labels.find(Name);
      New.IsForeignToAll |=
          Labels == abi::EveryLabel && S->Labels.isUnlabelled(Name);
    }
    New.IsForeignToAll |= S->Mode.HasLabels && (Labels & ~Explained) != 0;
    auto [Entry, IsNew] = MixIndices.try_emplace(New, Message.Mixes.size());
    if (IsNew)
      Message.Mixes.push_back(std::move(New));
    return CachedMixes[Labels] = Entry->second;
  }

  Session &S;
  TaintMessage Message;
  /// Where each secret of the message came from, and the first bytes it is in.
  std::vector<Cause> Causes;
  std::map<std::string, uint32_t> SecretIndices;
  std::map<TaintMessage::Mix, uint32_t> MixIndices;
  /// Neighbouring runs mostly share a provenance. These are the mixes that have
  /// been found for the latest one, by their taint.
  Provenance CachedFrom;
  std::map<abi::LabelSet, uint32_t> CachedMixes;
};

} // namespace

int exportTaint(Session &S, const abi::RankBuffer &From, std::string &Message) {
  Exporter Out(S);
  bool HasUnknown = false;
  for (const Segment &Part : segmentsOf(S, From, HasUnknown)) {
    std::optional<TaintBitmap> Taint = taintOf(S, Part);
    if (!Taint) {
      S->Findings.reportUntracked(S, concat("the taint of what ", From.Function,
                                            " sends could not be read"));
      return GPUTAINT_DEVICE_ERROR;
    }
    if (Taint->any())
      Out.add(Part, *Taint);
  }
  if (HasUnknown)
    S->Findings.reportUntracked(
        S,
        concat(From.Function, " sends device memory whose taint is unknown"));
  Message = Out.finish(From);
  return GPUTAINT_OK;
}

} // namespace gputaint::ranks

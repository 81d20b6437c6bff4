//===- RankImport.cpp - Gives a buffer the taint of messages --------------===//
//
// An import first checks all its messages, so that a bad one changes nothing.
// It then joins their taint in the packed order, with this process's labels,
// and unpacks that into each segment of the buffer. The host checks the
// segment's permissions itself, so a leak is reported before the call returns.
//
//===----------------------------------------------------------------------===//

#include "include/gputaint.h"
#include "runtime/host/RankLog.h"
#include "runtime/host/Ranks.h"
#include "runtime/host/Runtime.h"

#include <algorithm>
#include <cstring>

namespace gputaint::ranks {
namespace {

/// The provenance of one mix is kept for at most this many ranges. Past that,
/// it also covers the gaps between them, which makes only routes less exact.
constexpr uint64_t MaxRangesOfMix = 64;

class Importer {
public:
  Importer(Session &S, const abi::RankBuffer &To,
           const abi::RankImportOptions &How, bool HasSecrets)
      : S(S), To(To), How(How), Size(packedSize(To)),
        Segments(segmentsOf(S, To, HasUnknown)),
        Packed(HasSecrets ? Size : 0, S->Mode.layout()) {
    if (!How.Adds)
      for (const Segment &Part : Segments)
        clearProvenance(Part);
  }

  /// Joins in the taint of \p Message, whose runs are relative to the buffer.
  void add(const TaintMessage &Message) {
    std::map<uint32_t, std::pair<abi::LabelSet, RangeList>> ByMix;
    for (const auto &[Bytes, Mix] : Message.Runs) {
      auto [Entry, IsNew] = ByMix.try_emplace(Mix, 0, MaxRangesOfMix);
      auto &[Labels, List] = Entry->second;
      if (IsNew)
        Labels = labelsOf(Message, Message.Mixes[Mix]);
      uint64_t Count = Bytes.End - Bytes.Begin;
      Packed.merge(Bytes.Begin, TaintBitmap(Count, Packed.layout(), Labels), 0,
                   Count);
      // Runs that were widened to whole elements may overlap.
      uint64_t Covered = List.Ranges.empty() ? 0 : List.Ranges.back().End;
      if (Covered < Bytes.End)
        List.add({std::max(Covered, Bytes.Begin), Bytes.End});
    }
    for (const auto &[Mix, Use] : ByMix)
      for (uint32_t Member : Message.Mixes[Mix].Members) {
        auto [From, Kind] =
            RankLog::get().noteArrival(S, To.Function, Message.Secrets[Member]);
        for (ByteRange Bytes : Use.second.Ranges)
          addProvenance(Bytes, From, Kind);
      }
  }

  /// Writes the joined taint. Returns false if the device has failed.
  bool finish() {
    bool Works = true;
    for (const Segment &Part : Segments) {
      TaintBitmap Taint = unpack(Part);
      if (Taint.any())
        Works &= checkPermissions(Part, Taint);
      Works &= Part.At ? writeOnMap(Part, Taint) : writeOnHost(Part, Taint);
    }
    if (Packed.size() == 0)
      return Works;
    if (HasUnknown)
      S->Findings.reportUntracked(S, concat(To.Function,
                                            " receives into device memory "
                                            "whose taint is unknown"));
    StreamKey NoStream(-1, nullptr);
    LaunchTracker::followPolling(S, NoStream);
    LaunchTracker::checkResidentKernels(S, NoStream);
    return Works;
  }

private:
  /// Returns this process's labels for a mix, and takes those that are new.
  abi::LabelSet labelsOf(const TaintMessage &Message,
                         const TaintMessage::Mix &Mix) {
    if (!S->Mode.HasLabels)
      return abi::EveryLabel;
    abi::LabelSet Labels = 0;
    for (uint32_t Member : Mix.Members) {
      const std::string &Name = Message.Secrets[Member].Name;
      abi::LabelSet LocalLabel =
          Mix.IsForeignToAll ? 0 : naming::takeLabel(S, Name);
      Labels |= LocalLabel ? LocalLabel : abi::EveryLabel;
      if (LocalLabel || S->Labels.isUnlabelled(Name))
        continue;
      naming::addUnlabelled(S, Name, false);
      if (!Mix.IsForeignToAll)
        say(concat("warning: \"", Name,
                   "\" has arrived from another rank, and ",
                   "is foreign to every place, as no label is left for it; ",
                   "raise the option `labels`"));
    }
    return Labels;
  }

  void clearProvenance(const Segment &Part) {
    // A variable that is declared secret keeps that secret.
    S->Provenances.clear(Part.rows());
    if (Part.At && Part.At.In->DeclaredSource)
      S->Provenances.add(Part.rows(),
                         S->Provenances.ofSource(Part.At.In->DeclaredSource),
                         Hop::Copied, S.CallStack);
  }

  /// Adds \p From to the provenance of the packed bytes \p Bytes.
  void addProvenance(ByteRange Bytes, const Provenance &From,
                     Hop::KindTy Kind) {
    auto EndOf = [](const Segment &Part) {
      return Part.Packed + (Part.Shape.Width * Part.Shape.Rows);
    };
    for (auto Part = std::ranges::upper_bound(Segments, Bytes.Begin, {}, EndOf);
         Part != Segments.end() && Part->Packed < Bytes.End; ++Part) {
      Rows Reached = Part->rows();
      uint64_t First = std::max(Bytes.Begin, Part->Packed) - Part->Packed,
               Last = std::min(Bytes.End, EndOf(*Part)) - 1 - Part->Packed;
      Reached.Address += First / Reached.Width * Reached.Pitch;
      Reached.Count = (Last / Reached.Width) - (First / Reached.Width) + 1;
      if (Reached.Count == 1)
        Reached = {Reached.Address + (First % Reached.Width), Last - First + 1};
      S->Provenances.add(Reached, From, Kind, S.CallStack);
    }
  }

  /// Returns the new taint of a segment's span. It is empty if that is clean.
  TaintBitmap unpack(const Segment &Part) const {
    const Transfer &T = Part.Shape;
    if (Packed.size() == 0 ||
        !Packed.anyIn({Part.Packed, Part.Packed + (T.Width * T.Rows)}))
      return TaintBitmap();
    TaintBitmap Taint(Part.span(), Packed.layout());
    for (uint64_t Row = 0; Row < T.Rows; ++Row)
      Taint.merge(Row * T.ToPitch, Packed, Part.Packed + (Row * T.Width),
                  T.Width);
    return Taint;
  }

  /// Reports the bytes of \p Taint that may not arrive. With `on_leak=block`,
  /// it also zeroes them in memory, and takes them out of \p Taint.
  bool checkPermissions(const Segment &Part, TaintBitmap &Taint) {
    const Allocation *In = Part.At.In.get();
    if (In && !In->HasGuards)
      return true;
    Permissions Place = transfers::permissionsOf(S, Part.Shape, Part.At);
    TaintBitmap Leaked = Place.refuse(Taint);
    if (!Leaked.any())
      return true;
    using enum abi::Finding;
    abi::Finding Kind = !In || In->isOnHost()             ? LeakToHost
                        : In->Kind == Allocation::Managed ? LeakToMapped
                                                          : LeakToSink;
    // As for a copy, nothing is withheld from managed memory.
    bool Withholds = S->Settings.withholds() && Kind != LeakToMapped &&
                     !isSuppressed(Kind, Place, Leaked);
    transfers::reportLeak(S, Kind, Part.Shape, Part.At, Place, Leaked,
                          Withholds);
    if (!Withholds)
      return true;
    Taint.subtract(Leaked);
    bool Works = true;
    Leaked.forEachRange(
        [&](ByteRange Bytes) { Works = Works && zero(Part, Bytes); });
    return Works;
  }

  /// Whether a suppression accepts each finding that \p Leaked would make.
  bool isSuppressed(abi::Finding Kind, const Permissions &Place,
                    const TaintBitmap &Leaked) const {
    if (S->Results.Accepted.entries().empty())
      return false;
    Finding Here;
    Here.Frames = S->Stacks.read(S.CallStack);
    bool AcceptsAll = true;
    Place.forEachRefusal(Leaked, [&](const Permissions::Refusal &Refused) {
      Here.Kind = Refused.Allowed ? abi::Finding::LeakToOther : Kind;
      AcceptsAll &= S->Results.Accepted.match(Here) != nullptr;
    });
    return AcceptsAll;
  }

  bool zero(const Segment &Part, ByteRange Bytes) const {
    uint64_t Count = Bytes.End - Bytes.Begin;
    if (Part.At)
      return S->Vendor.fill(Part.At.address() + Bytes.Begin, 0, Count,
                            Part.At.In->Owner);
    auto *Start = reinterpret_cast<char *>(Part.Shape.toRow(0) + Bytes.Begin);
    if (!isAccessible(Start, Count, true))
      return false;
    explicit_bzero(Start, Count);
    return true;
  }

  /// The rows are cleaned, and the new taint is then added. Writing the span as
  /// a whole would undo what running kernels do to the bytes between the rows.
  bool writeOnMap(const Segment &Part, const TaintBitmap &Taint) const {
    const Transfer &T = Part.Shape;
    const Allocation &In = *Part.At.In;
    if (!How.Adds && !AllocationTable::isKnownClean(S, In)) {
      abi::LabelSet Declared = S->Map->declaredLabel(In);
      abi::Request Work =
          S->Map->request(Declared ? abi::Request::Set : abi::Request::Clear,
                          Part.At, T.Width, T.Rows, T.ToPitch);
      Work.Labels = Declared;
      if (!S->Contexts.serveNow(S, Work, In))
        return false;
    }
    return !Taint.any() || transfers::addTaintNow(S, Part.At, Taint);
  }

  bool writeOnHost(const Segment &Part, const TaintBitmap &Taint) const {
    const Transfer &T = Part.Shape;
    if (How.Adds)
      S->Graphs.fetchDownloadedTaint(S, T.toRow(0), Part.span());
    for (uint64_t Row = 0; !How.Adds && Row < T.Rows; ++Row)
      S->Host.overwrite(T.toRow(Row), T.Width);
    if (Taint.any())
      S->Host.Taint.add(T.toRow(0), Taint);
    return true;
  }

  Session &S;
  const abi::RankBuffer &To;
  const abi::RankImportOptions &How;
  uint64_t Size;
  bool HasUnknown = false;
  std::vector<Segment> Segments;
  /// The taint of all messages so far. It is empty if none has a secret.
  TaintBitmap Packed;
};

/// Keeps only the runs within the \p Size bytes from \p Offset on, counts them
/// from there, and widens them to whole elements.
void cutRuns(TaintMessage &Message, uint64_t Offset, uint64_t Size,
             uint64_t Element) {
  std::erase_if(Message.Runs, [&](const TaintMessage::Run &Each) {
    return std::max(Each.Bytes.Begin, Offset) >=
           std::min(Each.Bytes.End, Offset + Size);
  });
  for (auto &[Bytes, Mix] : Message.Runs) {
    uint64_t First = std::max(Bytes.Begin, Offset) - Offset,
             Last = std::min(Bytes.End - Offset, Size) - 1,
             LastElement = Last - (Last % Element);
    Bytes = {First - (First % Element),
             LastElement + std::min(Element, Size - LastElement)};
  }
}

} // namespace

int importTaint(Session &S, const abi::RankBuffer &To,
                std::span<const abi::RankMessage> Messages,
                const abi::RankImportOptions &How) {
  uint64_t Size = packedSize(To);
  std::vector<TaintMessage> WithSecrets;
  for (const auto &[Data, Length, Offset] : Messages) {
    if (Length == 0)
      continue;
    std::optional Decoded =
        TaintMessage::decode({static_cast<const char *>(Data), Length});
    if (!Decoded || Offset > Decoded->Size || Size > Decoded->Size - Offset) {
      S->Results.addError(concat(
          "the taint that came with ", To.Function,
          Decoded ? " describes fewer bytes than arrived"
                  : " is damaged, or is from another version of gputaint"));
      return abi::BadRankMessage;
    }
    cutRuns(*Decoded, Offset, Size, How.ElementSize);
    if (!Decoded->Runs.empty())
      WithSecrets.push_back(std::move(*Decoded));
  }

  // These steps may drop the lock, so they come before the buffer is looked up.
  bool Works = true;
  if (!WithSecrets.empty()) {
    S->Mode.chooseLayout(S->Mode.layout());
    if (!S->Map)
      S->Contexts.prepareMap(S);
    Works = ContextTable::announceSecrets(S);
    if (S->Settings.withholds() && !S->Results.Accepted.entries().empty())
      S.symbolize();
  }
  Importer In(S, To, How, !WithSecrets.empty());
  for (const TaintMessage &Each : WithSecrets)
    In.add(Each);
  if (In.finish() && Works)
    return GPUTAINT_OK;
  S->Findings.reportUntracked(S, concat("the taint that came with ",
                                        To.Function, " could not be written"));
  return GPUTAINT_DEVICE_ERROR;
}

} // namespace gputaint::ranks

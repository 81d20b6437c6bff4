//===- Transfers.cpp - Taint follows copies and fills ---------------------===//
//
// Between allocations, the runtime's kernel copies the bits in the program's
// stream and finds leaks itself, so nothing waits. Ordinary host memory has its
// marks on the host; a copy with it may wait for its stream, as the vendor's
// may.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Tracker.h"

#include <algorithm>

namespace gputaint {

using abi::Request;

namespace {

uint64_t span(const Transfer &T, uint64_t Pitch) {
  return ((T.Rows - 1) * Pitch) + T.Width;
}

uint64_t rowAt(const void *First, uint64_t Row, uint64_t Pitch) {
  return reinterpret_cast<uint64_t>(First) + (Row * Pitch);
}

} // namespace

void Tracker::transferred(const Transfer &T) {
  Lock Held(Mutex);
  if (T.Width == 0 || T.Rows == 0 || !tracking() ||
      (AllSources.empty() && Rules.empty()))
    return;
  if (!start())
    return Finished ? void()
                    : reportUntracked("the taint map could not be set up");
  Location To = locate(T.To, span(T, T.ToPitch));
  Location From = T.From ? locate(T.From, span(T, T.FromPitch)) : Location();
  bool UnknownSource = T.From && !From && Device.isDeviceMemory(T.From);
  if ((UnknownSource && !DeviceSources.empty()) ||
      (!To && overlapsAllocation(T.To, span(T, T.ToPitch))) ||
      (T.From && !From && overlapsAllocation(T.From, span(T, T.FromPitch))))
    reportUntracked(
        "a copy used memory that is not within one known allocation");

  bool Done = false;
  if (!To)
    Done = download(Held, T, From);
  else
    Done = From ? copyWithinMap(T, To, From) : upload(Held, T, To);
  bool FromHost = From ? From.In->isOnHost() : T.From && !UnknownSource;
  if (To && FromHost)
    Done &= applyRules(T, To);
  // The program may rely on the copy being complete, in any stream.
  if (To && T.Blocking && (FromHost || To.In->Kind != Allocation::Device) &&
      !DeviceSources.empty())
    Done &= wait(Held, T.In);
  if (!Done)
    reportUntracked("the taint map could not follow a copy");
}

bool Tracker::bringSecrets(Allocation &To, const SourceSet &Sources) {
  if (Sources.empty())
    return true;
  bool First = DeviceSources.empty();
  for (SourceSet *Set : {&To.Sources, &DeviceSources, &AllSources})
    Set->insert(Sources.begin(), Sources.end());
  return !First || Map->announceSecrets();
}

/// A kernel that stored a secret may have had it from any source on the device.
SourceSet Tracker::sourcesOf(const Allocation &A) {
  return Map->firstStore(A) == 0 ? A.Sources : DeviceSources;
}

/// Makes \p Work report the secrets that it puts where \p To allows none.
Request Tracker::guarded(Request Work, const Allocation &To,
                         const SourceSet &Sources) {
  Work.Guard =
      To.isOnHost() ? abi::Finding::LeakToHost : abi::Finding(To.Record.Guard);
  if (Work.Guard == abi::Finding::None)
    return Work;
  StackDepot::Id Here = Stacks.capture();
  auto Site = std::ranges::find(CopySites, Here, &CopySite::Stack);
  if (Site == CopySites.end())
    Site = CopySites.insert(Site, {Here, {}});
  Site->Sources.insert(Sources.begin(), Sources.end());
  Work.Site = uint64_t(Site - CopySites.begin()) << 1 | abi::HostSite;
  Work.Guarded = To.Record.Guarded;
  Work.Ticket = NextTicket++;
  return Work;
}

bool Tracker::copyWithinMap(const Transfer &T, const Location &To,
                            const Location &From) {
  if (DeviceSources.empty())
    return true;
  // A kernel that is still queued, or one in a graph, may write to the source.
  bool OnlyCopies = Results.Launches == 0 && !From.In->Sources.empty();
  const SourceSet Sources = OnlyCopies ? From.In->Sources : DeviceSources;
  Request Work = Map->request(Request::Copy, To, T.Width, T.Rows, T.ToPitch);
  Work.From = {From.In->Record.Shadow, From.address(), T.FromPitch};
  return bringSecrets(*To.In, Sources) &&
         Device.serve(guarded(Work, *To.In, Sources), T.In);
}

bool Tracker::upload(Lock &Held, const Transfer &T, const Location &To) {
  if (!T.From || !HostTaint.overlaps(rowAt(T.From, 0, 0), span(T, T.FromPitch)))
    return DeviceSources.empty() ||
           Device.serve(
               Map->request(Request::Clear, To, T.Width, T.Rows, T.ToPitch),
               T.In);
  for (uint64_t Row = 0; Row < T.Rows; ++Row)
    if (!writeTaint(Held, {To.In, To.Offset + (Row * T.ToPitch)},
                    HostTaint.read(rowAt(T.From, Row, T.FromPitch), T.Width),
                    T.In, true))
      return false;
  return true;
}

bool Tracker::writeTaint(Lock &Held, const Location &To, const Marks &New,
                         Stream In, bool Check) {
  auto Serve = [&](const Request &Work) {
    return Device.serve(Check ? guarded(Work, *To.In, New.Sources) : Work, In);
  };
  uint64_t Size = New.Bytes.size(), Count = New.Bytes.count();
  if (!bringSecrets(*To.In, New.Sources))
    return false;
  if (Count == 0 || Count == Size)
    return Serve(Map->request(Count ? Request::Set : Request::Clear, To, Size));

  constexpr uint64_t ChunkBytes = DeviceMap::StagingBytes * 8;
  uint64_t Staging = Map->takeStaging();
  if (!Staging)
    return false;
  for (uint64_t Done = 0; Done < Size; Done += ChunkBytes) {
    Request Work = Map->request(Request::Copy, {To.In, To.Offset + Done},
                                std::min(ChunkBytes, Size - Done));
    Work.From.Bitmap = Staging;
    if (!Device.write(Staging, New.Bytes.words() + (Done / abi::BytesPerWord),
                      abi::wordsFor(Work.Width) * sizeof(uint32_t)) ||
        !Serve(Work) || !wait(Held, In) || !To.In->Storage || !Map)
      return false;
  }
  Map->returnStaging(Staging);
  return true;
}

/// The destination is ordinary host memory, or device memory of unknown origin.
bool Tracker::download(Lock &Held, const Transfer &T, const Location &From) {
  Marks Whole;
  uint64_t FromSpan = span(T, T.FromPitch);
  if (From && !DeviceSources.empty()) {
    if (!wait(Held, T.In) || !Map || !From.In->Storage)
      return false;
    Whole.Sources = sourcesOf(*From.In);
    std::optional<Bits> Taint =
        Whole.Sources.empty() ? Bits() : Map->readTaint(From, FromSpan);
    if (!Taint)
      return false;
    Whole.Bytes = std::move(*Taint);
  } else if (!From && T.From &&
             HostTaint.overlaps(rowAt(T.From, 0, 0), FromSpan)) {
    Whole = HostTaint.read(rowAt(T.From, 0, 0), FromSpan);
  }

  bool Tainted = Whole.Bytes.any(),
       ToHost = !Tainted || !Device.isDeviceMemory(T.To);
  Finding F;
  for (uint64_t Row = 0; Row < T.Rows; ++Row) {
    uint64_t Address = rowAt(T.To, Row, T.ToPitch);
    HostTaint.clear(Address, T.Width);
    if (!Tainted)
      continue;
    Marks Arrived{Whole.Bytes.slice(Row * T.FromPitch, T.Width), Whole.Sources};
    if (ToHost) {
      HostTaint.add(Address, Arrived);
      Arrived.Bytes.subtract(HostAllowed.read(Address, T.Width).Bytes);
    }
    F.Bytes += Arrived.Bytes.count();
  }
  if (F.Bytes == 0)
    return true;
  F.Kind = ToHost ? abi::Finding::LeakToHost : abi::Finding::LeakToUnknown;
  F.Sources = std::move(Whole.Sources);
  F.Frames = Stacks.read(Stacks.capture());
  if (From)
    noteOrigin(F, *From.In);
  Results.add(std::move(F));
  return true;
}

bool Tracker::applyRules(const Transfer &T, const Location &To) {
  for (SourceRule *Rule : To.In->Rules) {
    bool CoversAll =
        Rule->Begin <= To.Offset && To.Offset + span(T, T.ToPitch) <= Rule->End;
    uint64_t RowsAtOnce = CoversAll ? T.Rows : 1;
    for (uint64_t Row = 0; Row < T.Rows; Row += RowsAtOnce) {
      uint64_t Start = To.Offset + (Row * T.ToPitch);
      uint64_t Begin = std::max(Start, Rule->Begin),
               End = std::min(Start + T.Width, Rule->End);
      if (Begin >= End)
        continue;
      Rule->Used = true;
      if (!Map || !bringSecrets(*To.In, {Rule->Text}) ||
          !Device.serve(Map->request(Request::Set, {To.In, Begin}, End - Begin,
                                     RowsAtOnce, T.ToPitch),
                        T.In))
        return false;
    }
  }
  return true;
}

} // namespace gputaint

//===- Api.cpp - The functions of gputaint.h ------------------------------===//

#include "common/Text.h"
#include "include/gputaint.h"
#include "runtime/host/Tracker.h"

#include <cstring>

namespace gputaint {

namespace {

uint64_t addressOf(const void *P) { return reinterpret_cast<uint64_t>(P); }
/// The range as Provenance.h knows it.
Rows placeOf(const void *P, uint64_t Size, const Location &At) {
  return {At ? At.rangeOnMap(Size).Begin : addressOf(P), Size};
}
int status(bool Worked) { return Worked ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR; }

} // namespace

/// Waits for the device, and finds the range. It is ordinary host memory if
/// \p At stays null.
int Tracker::resolve(Lock &Held, const void *P, uint64_t Size, bool ForWriting,
                     Location &At) {
  if (!tracking() && !(ForWriting && erasing()))
    return GPUTAINT_INACTIVE;
  if (Size == 0)
    return GPUTAINT_OK;
  if (!P)
    return GPUTAINT_NULL_POINTER;
  // Host memory can be marked before the program has chosen a device, and on a
  // machine with none.
  if (Opened.empty() && !overlapsAllocation(P, Size) &&
      isAccessible(P, Size, ForWriting))
    return GPUTAINT_OK;
  bool Started = start();
  if (Started && !wait(Held, std::nullopt))
    return GPUTAINT_DEVICE_ERROR;
  if (!locate(P, Size))
    findVariablesToErase();
  At = locate(P, Size);
  if (At)
    return Started ? GPUTAINT_OK : GPUTAINT_OUT_OF_MEMORY;
  return !overlapsAllocation(P, Size) && isAccessible(P, Size, ForWriting)
             ? GPUTAINT_OK
             : GPUTAINT_BAD_ADDRESS;
}

int Tracker::mark(const void *P, uint64_t Size, const char *Name) {
  Lock Held(Mutex);
  Location At;
  if (int Error = resolve(Held, P, Size, false, At); Error || Size == 0)
    return Error;
  if (Name && !isAccessible(Name, 1, false))
    return GPUTAINT_BAD_ADDRESS;
  NodeId Source =
      Graph.source(Name ? Name : "unnamed", "marked", Stacks.capture());
  Secrets.add(placeOf(P, Size, At), Secrets.ofSource(Source), Hop::Marked,
              Graph.node(Source).Where);
  if (At)
    return status(announceSecrets() &&
                  Map->serveNow(Map->request(abi::Request::Set, At, Size)));

  HostTaint.add(addressOf(P), Bits(Size, true));
  return GPUTAINT_OK;
}

int Tracker::declassify(const void *P, uint64_t Size) {
  Lock Held(Mutex);
  Location At;
  if (int Error = resolve(Held, P, Size, false, At); Error || Size == 0)
    return Error;
  Secrets.clear(placeOf(P, Size, At));
  if (At)
    return status(!SecretsLive ||
                  Map->serveNow(Map->request(abi::Request::Clear, At, Size)));
  HostTaint.clear(addressOf(P), Size);
  return GPUTAINT_OK;
}

int Tracker::query(const void *P, uint64_t Size, Bits &Taint) {
  Lock Held(Mutex);
  Location At;
  if (int Error = resolve(Held, P, Size, false, At); Error || Size == 0)
    return Error;
  std::optional<Bits> Found =
      At ? Map->readTaint(At, Size) : HostTaint.read(addressOf(P), Size);
  if (Found)
    Taint = std::move(*Found);
  return status(Found.has_value());
}

int Tracker::erase(void *P, uint64_t Size) {
  Lock Held(Mutex);
  Location At;
  if (int Error = resolve(Held, P, Size, true, At); Error || Size == 0)
    return Error;
  Secrets.clear(placeOf(P, Size, At));
  if (At)
    return status((!erasesWhole() || zeroAll(At, Size)) &&
                  (!SecretsLive ||
                   Map->serveNow(Map->request(abi::Request::Erase, At, Size))));
  for (auto [Begin, End] : !erasesWhole()
                               ? HostTaint.read(addressOf(P), Size).ranges()
                               : std::vector<ByteRange>{{0, Size}})
    explicit_bzero(static_cast<char *>(P) + Begin, End - Begin);
  HostTaint.clear(addressOf(P), Size);
  return GPUTAINT_OK;
}

int Tracker::guard(const void *P, uint64_t Size, bool Forbidden) {
  Lock Held(Mutex);
  Location At;
  if (int Error = resolve(Held, P, Size, false, At); Error || Size == 0)
    return Error;
  if (At && Map->setGuard(At, Size, Forbidden) != DeviceMap::Outcome::Done) {
    say(concat("error: the taint map has run out of guard patterns; allow and "
               "forbid ranges that start and end at multiples of ",
               abi::BlockBytes, " bytes, which need none"));
    return GPUTAINT_OUT_OF_MEMORY;
  }
  if (At && !Map->update())
    return GPUTAINT_DEVICE_ERROR;
  // Registered memory goes back to being ordinary, with what it was allowed.
  if (At && At.In->Kind != Allocation::Registered)
    return GPUTAINT_OK;
  if (Forbidden)
    HostAllowed.clear(addressOf(P), Size);
  else
    HostAllowed.add(addressOf(P), Bits(Size, true));
  return GPUTAINT_OK;
}

size_t Tracker::findings() {
  Lock Held(Mutex);
  if (Map)
    wait(Held, std::nullopt);
  return Results.failures();
}

} // namespace gputaint

using gputaint::Bits;
using gputaint::Tracker;

namespace {

int checkOutput(const void *Output, size_t Size) {
  if (Size == 0 || gputaint::isAccessible(Output, Size, true))
    return GPUTAINT_OK;
  return Output ? GPUTAINT_BAD_ADDRESS : GPUTAINT_NULL_POINTER;
}

/// A pool that grows by mapping is several allocations.
template <typename Fn> int inParts(const void *P, size_t Size, Fn Visit) {
  size_t Done = 0;
  int Error = GPUTAINT_OK;
  do {
    void *At = reinterpret_cast<void *>(reinterpret_cast<uint64_t>(P) + Done);
    size_t Part = Tracker::get().firstPart(At, Size - Done);
    Error = Visit(At, Part, Done);
    Done += Part;
  } while (!Error && Done < Size);
  return Error;
}

int queryParts(const void *P, size_t Size, Bits &Whole) {
  return inParts(P, Size, [&](void *At, size_t Part, size_t Done) {
    if (Part == Size)
      return Tracker::get().query(At, Part, Whole);
    Bits Own;
    int Error = Tracker::get().query(At, Part, Own);
    Bits Grown(Done + Own.size());
    Grown.merge(0, Whole, 0, Done);
    Grown.merge(Done, Own, 0, Own.size());
    Whole = std::move(Grown);
    return Error;
  });
}

} // namespace

int __gputaint_mark(const void *P, size_t Size, const char *Name) {
  return inParts(P, Size, [&](void *At, size_t Part, size_t) {
    return Tracker::get().mark(At, Part, Name);
  });
}

int __gputaint_declassify(const void *P, size_t Size) {
  return inParts(P, Size, [&](void *At, size_t Part, size_t) {
    return Tracker::get().declassify(At, Part);
  });
}

int __gputaint_query(const void *P, size_t Size, unsigned char *Taint) {
  Bits Found;
  int Error = queryParts(P, Size, Found);
  Error = Error ? Error : checkOutput(Taint, Size);
  for (size_t I = 0; !Error && I < Size; ++I)
    Taint[I] = Found.test(I);
  return Error;
}

int __gputaint_count(const void *P, size_t Size, size_t *Tainted) {
  Bits Found;
  int Error = queryParts(P, Size, Found);
  Error = Error ? Error : checkOutput(Tainted, sizeof *Tainted);
  if (!Error)
    *Tainted = Found.count();
  return Error;
}

int __gputaint_erase(void *P, size_t Size) {
  return inParts(P, Size, [&](void *At, size_t Part, size_t) {
    return Tracker::get().erase(At, Part);
  });
}
int __gputaint_allow(const void *P, size_t Size) {
  return inParts(P, Size, [&](void *At, size_t Part, size_t) {
    return Tracker::get().guard(At, Part, false);
  });
}
int __gputaint_forbid(const void *P, size_t Size) {
  return inParts(P, Size, [&](void *At, size_t Part, size_t) {
    return Tracker::get().guard(At, Part, true);
  });
}
size_t __gputaint_findings() { return Tracker::get().findings(); }

int __gputaint_flow(const gputaint_view *To, const gputaint_view *From,
                    void *Stream) {
  return To ? Tracker::get().flow(*To, From, Stream) : GPUTAINT_NULL_POINTER;
}
int __gputaint_summarize(const char *Name) {
  return Tracker::get().summarize(Name);
}

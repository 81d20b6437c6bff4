//===- Api.cpp - The functions of gputaint.h ------------------------------===//

#include "common/Text.h"
#include "include/gputaint.h"
#include "runtime/host/Runtime.h"

#include <cstring>

using namespace gputaint;
using abi::Request;

namespace {

/// A range that lies in one allocation, or in ordinary host memory.
struct Target {
  /// The range as Provenance.h knows it.
  Rows rows() const { return {At ? At.rangeOnMap(Size).Begin : Address, Size}; }

  uint64_t Address, Size;
  /// It is null for ordinary host memory.
  Location At;
};

int status(bool Worked) { return Worked ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR; }

bool serveNow(Session &S, Request::OpTy Op, const Target &T) {
  return T.At.In->IsOnMap &&
         S->Contexts.serveNow(S, S->Map->request(Op, T.At, T.Size), *T.At.In);
}

/// Finds the range. If the device can reach it, this waits for the work that
/// has been submitted.
int resolve(Session &S, Target &T, bool ForErasure) {
  const void *P = reinterpret_cast<void *>(T.Address);
  auto Locate = [&] {
    T.At = S->Memory.locate(P, T.Size);
    if (!T.At)
      T.At = S->Memory.locateOutside(P, T.Size);
    return bool(T.At);
  };
  if (!Locate() && !S->Memory.overlaps(P, T.Size) &&
      isAccessible(P, T.Size, ForErasure)) {
    if (S->Host.Awaited.overlaps(T.Address, T.Size) && S->Map) {
      S->Contexts.waitForAll(S);
      S->Planned.fetchAwaited(S, T.Address, T.Size);
    }
    return GPUTAINT_OK;
  }
  if (S->Mode.HasFinished)
    return GPUTAINT_BAD_ADDRESS;
  bool HasMap = S->Contexts.prepareMap(S);
  if (!S->Contexts.waitForAll(S))
    return GPUTAINT_DEVICE_ERROR;
  // It may be a variable of a module that has not been used yet.
  if (!Locate())
    for (int Context : std::set(S->Contexts.opened()))
      S->Code.linkAll(S, Context);
  if (!Locate())
    return GPUTAINT_BAD_ADDRESS;
  if (T.At.In->IsOutside && !ForErasure) {
    S->Found.untracked(S, T.At.In->Label +
                              " is in a second context, or on a device that is "
                              "not a peer of the others, and so has no taint");
    return GPUTAINT_BAD_ADDRESS;
  }
  return HasMap || !S->Mode.tracks() ? GPUTAINT_OK : GPUTAINT_OUT_OF_MEMORY;
}

/// Calls \p Visit with a session and each part of a range. There are several
/// if the range is in a pool that grows by mapping.
template <typename Fn>
int forEachPart(const void *P, size_t Size, Fn Visit, bool ForErasure = false) {
  const Policy &Mode = Runtime::get().Mode;
  if (!Mode.tracks() && !(ForErasure && Mode.erases()))
    return GPUTAINT_INACTIVE;
  if (!P && Size != 0)
    return GPUTAINT_NULL_POINTER;
  Session S(Session::WithStack);
  for (uint64_t Done = 0; Done < Size;) {
    Target T{addressOf(P) + Done, 0, {}};
    T.Size =
        S->Memory.firstPart(reinterpret_cast<void *>(T.Address), Size - Done);
    int Error = resolve(S, T, ForErasure);
    if (Error = Error ? Error : Visit(S, T); Error)
      return Error;
    Done += T.Size;
  }
  return GPUTAINT_OK;
}

/// Call this before ordinary host memory gets a mark or a permission.
void watchHostFrees(Session &S) {
  static std::atomic<bool> IsWatching;
  if (!IsWatching.exchange(true) && !S.unlocked(build::watchHostFrees))
    S->Found.bypassed(S, "another allocator comes before this runtime, so a "
                         "mark or permission on host memory outlives its free; "
                         "put the runtime first with LD_PRELOAD");
}

int query(const void *P, size_t Size, Bits &Whole) {
  return forEachPart(P, Size, [&](Session &S, const Target &T) {
    std::optional<Bits> Own = T.At ? S->Map->readTaint(T.At, T.Size)
                                   : S->Host.Taint.read(T.Address, T.Size);
    if (Own && T.Size == Size) {
      Whole = std::move(*Own);
    } else if (Own) {
      Bits Grown(Whole.size() + T.Size);
      Grown.merge(0, Whole, 0, Whole.size());
      Grown.merge(Whole.size(), *Own, 0, T.Size);
      Whole = std::move(Grown);
    }
    return status(Own.has_value());
  });
}

int erase(Session &S, const Target &T) {
  S->Secrets.clear(T.rows());
  bool IsWhole = S->Mode.erasesWhole();
  if (T.At && T.At.In->IsOutside)
    return status(Erasure::zero(S, T.At, T.Size));
  if (T.At)
    return status((!IsWhole || Erasure::zero(S, T.At, T.Size)) &&
                  (!S->Mode.SecretsLive || serveNow(S, Request::Erase, T)));
  auto Zero = [&](ByteRange Part) {
    explicit_bzero(reinterpret_cast<char *>(T.Address) + Part.Begin,
                   Part.End - Part.Begin);
  };
  if (IsWhole)
    Zero({0, T.Size});
  else
    S->Host.Taint.read(T.Address, T.Size).forEachRange(Zero);
  S->Host.Taint.clear(T.Address, T.Size);
  return GPUTAINT_OK;
}

int guard(Session &S, const Target &T, bool Forbidden) {
  if (T.At &&
      S->Map->setGuard(T.At, T.Size, Forbidden) != DeviceMap::Outcome::Done) {
    say(concat("error: the taint map has run out of guard patterns; allow and "
               "forbid ranges that start and end at multiples of ",
               abi::BlockBytes, " bytes, which need none"));
    return GPUTAINT_OUT_OF_MEMORY;
  }
  if (T.At && !S->Map->update())
    return GPUTAINT_DEVICE_ERROR;
  // Registered memory goes back to being ordinary, with what it was allowed.
  if (T.At && T.At.In->Kind != Allocation::Registered)
    return GPUTAINT_OK;
  if (Forbidden) {
    S->Host.Allowed.clear(T.Address, T.Size);
  } else {
    watchHostFrees(S);
    S->Host.Allowed.add(T.Address, Bits(T.Size, true));
  }
  return GPUTAINT_OK;
}

int checkOutput(const void *Output, size_t Size) {
  if (Size == 0 || isAccessible(Output, Size, true))
    return GPUTAINT_OK;
  return Output ? GPUTAINT_BAD_ADDRESS : GPUTAINT_NULL_POINTER;
}

} // namespace

int __gputaint_mark(const void *P, size_t Size, const char *Name) {
  return forEachPart(P, Size, [&](Session &S, const Target &T) -> int {
    if (Name && !isAccessible(Name, 1, false))
      return GPUTAINT_BAD_ADDRESS;
    NodeId Source = S->Graph.source(Name ? Name : "unnamed", "marked", S.Here);
    S->Secrets.add(T.rows(), S->Secrets.ofSource(Source), Hop::Marked,
                   S->Graph.node(Source).Where);
    // A kernel that starts now may get this secret later, so it must be tracked
    // even while the secret is only on the host.
    bool IsAnnounced = Devices::announceSecrets(S);
    if (T.At)
      return status(IsAnnounced && serveNow(S, Request::Set, T));
    watchHostFrees(S);
    S->Host.Taint.add(T.Address, Bits(T.Size, true));
    return status(IsAnnounced);
  });
}

int __gputaint_declassify(const void *P, size_t Size) {
  return forEachPart(P, Size, [](Session &S, const Target &T) {
    S->Secrets.clear(T.rows());
    if (!T.At)
      S->Host.Taint.clear(T.Address, T.Size);
    return status(!T.At || !S->Mode.SecretsLive ||
                  serveNow(S, Request::Clear, T));
  });
}

int __gputaint_query(const void *P, size_t Size, unsigned char *Taint) {
  Bits Found;
  int Error = query(P, Size, Found);
  Error = Error ? Error : checkOutput(Taint, Size);
  for (size_t I = 0; !Error && I < Size; ++I)
    Taint[I] = Found.test(I);
  return Error;
}

int __gputaint_count(const void *P, size_t Size, size_t *Tainted) {
  Bits Found;
  int Error = query(P, Size, Found);
  Error = Error ? Error : checkOutput(Tainted, sizeof *Tainted);
  if (!Error)
    *Tainted = Found.count();
  return Error;
}

int __gputaint_erase(void *P, size_t Size) {
  return forEachPart(P, Size, erase, true);
}

int __gputaint_allow(const void *P, size_t Size) {
  return forEachPart(
      P, Size, [](Session &S, const Target &T) { return guard(S, T, false); });
}

int __gputaint_forbid(const void *P, size_t Size) {
  return forEachPart(
      P, Size, [](Session &S, const Target &T) { return guard(S, T, true); });
}

size_t __gputaint_findings() {
  Session S(Session::Plain);
  if (S->Map && S->Mode.isActive()) {
    S->Contexts.waitForAll(S);
    S->Found.reportUnseenWork(S, false);
  }
  S->Found.flush(S);
  return S->Results.failures();
}

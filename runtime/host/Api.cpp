//===- Api.cpp - The functions of gputaint.h ------------------------------===//
//
// Each host function of gputaint.h takes a range, which may be in an allocation
// or in ordinary host memory. forEachPiece() finds out which, and waits for the
// device if kernels can reach the range. A small function then changes the
// taint map or HostMemory.
//
//===----------------------------------------------------------------------===//

#include "common/Text.h"
#include "include/gputaint.h"
#include "runtime/host/Retirement.h"
#include "runtime/host/Runtime.h"

#include <cstring>

using namespace gputaint;
using abi::Request;

namespace {

/// A range that lies in one allocation, or in ordinary host memory.
struct LocatedRange {
  /// Returns the range as ProvenanceMap knows it: by its address on the taint
  /// map, or by its own in ordinary host memory.
  Rows rows() const { return {At ? At.rangeOnMap(Size).Begin : Address, Size}; }

  uint64_t Address, Size;
  /// The position in an allocation, or null for ordinary host memory.
  Location At;
};

int status(bool Worked) { return Worked ? GPUTAINT_OK : GPUTAINT_DEVICE_ERROR; }

bool serveNow(Session &S, Request::OpTy Op, const LocatedRange &T) {
  return T.At.In->IsOnMap &&
         S->Contexts.serveNow(S, S->Map->request(Op, T.At, T.Size), *T.At.In);
}

/// Finds the allocation that holds \p T and sets T.At, which stays null for
/// ordinary host memory. Returns one of the codes of gputaint.h. If the device
/// can reach the range, this waits for the work that has been submitted. Memory
/// that is outside the taint map is accepted only \p ForErasure.
int resolve(Session &S, LocatedRange &T, bool ForErasure) {
  const void *P = reinterpret_cast<void *>(T.Address);
  auto Locate = [&] {
    T.At = S->Allocations.locate(P, T.Size);
    if (!T.At)
      T.At = S->Allocations.locateOutside(P, T.Size);
    return bool(T.At);
  };
  if (!Locate() && !S->Allocations.overlaps(P, T.Size) &&
      isAccessible(P, T.Size, ForErasure)) {
    if (S->Host.TaintOnDevice.overlaps(T.Address, T.Size) && S->Map) {
      S->Contexts.waitForAll(S);
      S->Graphs.fetchDownloadedTaint(S, T.Address, T.Size);
    }
    return GPUTAINT_OK;
  }
  if (S->Mode.HasFinished)
    return GPUTAINT_BAD_ADDRESS;
  bool HasMap = S->Contexts.prepareMap(S);
  if (!S->Contexts.waitForAll(S))
    return GPUTAINT_DEVICE_ERROR;
  // The range may be in a variable of a module that has not been linked yet.
  if (!Locate())
    for (int Context : std::set(S->Contexts.opened()))
      S->Modules.linkAll(S, Context);
  if (!Locate())
    return GPUTAINT_BAD_ADDRESS;
  if (T.At.In->IsOutside && !ForErasure) {
    S->Findings.reportUntracked(
        S, T.At.In->DisplayName +
               " is in a second context, or on a device that is "
               "not a peer of the others, and so has no taint");
    return GPUTAINT_BAD_ADDRESS;
  }
  return HasMap || !S->Mode.tracks() ? GPUTAINT_OK : GPUTAINT_OUT_OF_MEMORY;
}

/// Checks a range, opens a session, and calls \p Visit with each piece of the
/// range that lies in one allocation. There are several only if the range spans
/// adjacent mappings (cuMemMap). Returns the first error, or GPUTAINT_OK.
template <typename Fn>
int forEachPiece(const void *P, size_t Size, Fn Visit,
                 bool ForErasure = false) {
  const Policy &Mode = Runtime::get().Mode;
  if (!Mode.tracks() && !(ForErasure && Mode.erases()))
    return GPUTAINT_INACTIVE;
  if (!P && Size != 0)
    return GPUTAINT_NULL_POINTER;
  Session S(Session::WithStack);
  for (uint64_t Done = 0; Done < Size;) {
    LocatedRange T{addressOf(P) + Done, 0, {}};
    T.Size = S->Allocations.sizeInFirstMapping(
        reinterpret_cast<void *>(T.Address), Size - Done);
    int Error = resolve(S, T, ForErasure);
    if (Error = Error ? Error : Visit(S, T); Error)
      return Error;
    Done += T.Size;
  }
  return GPUTAINT_OK;
}

/// Starts to watch the program's frees. Call this before ordinary host memory
/// gets a mark or a permission, which must end when that memory is freed.
void watchHostFrees(Session &S) {
  static std::atomic<bool> IsWatching;
  if (!IsWatching.exchange(true) && !S.unlocked(build::watchHostFrees))
    S->Findings.reportBypass(
        S, "another allocator comes before this runtime, so a "
           "mark or permission on host memory outlives its free; "
           "put the runtime first with LD_PRELOAD");
}

std::optional<TaintBitmap> taintOf(Session &S, const LocatedRange &T) {
  return T.At ? S->Map->readTaint(T.At, T.Size)
              : S->Host.Taint.read(T.Address, T.Size);
}

int query(const void *P, size_t Size, TaintBitmap &Whole) {
  return forEachPiece(P, Size, [&](Session &S, const LocatedRange &T) {
    std::optional<TaintBitmap> OfPart = taintOf(S, T);
    if (OfPart && T.Size == Size) {
      Whole = std::move(*OfPart);
    } else if (OfPart) {
      TaintBitmap Grown(Whole.size() + T.Size);
      Grown.merge(0, Whole, 0, Whole.size());
      Grown.merge(Whole.size(), *OfPart, 0, T.Size);
      Whole = std::move(Grown);
    }
    return status(OfPart.has_value());
  });
}

int erase(Session &S, const LocatedRange &T) {
  S->Provenances.clear(T.rows());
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

/// Changes the guard of a range on the map. Prints an error if the table of
/// guard patterns has no room for it.
int setGuard(Session &S, const Location &At, uint64_t Size, bool Guarded,
             abi::LabelSet Allowed = 0) {
  if (S->Map->setGuard(At, Size, Guarded, Allowed) == DeviceMap::Outcome::Done)
    return status(S->Map->update());
  say(concat("error: the taint map has run out of guard patterns; allow and "
             "forbid ranges that start and end at multiples of ",
             abi::BlockBytes, " bytes, which need none"));
  return GPUTAINT_OUT_OF_MEMORY;
}

/// Whether HostMemory keeps the range's permissions. It does for registered
/// memory too, which keeps them when it becomes ordinary again.
bool hasHostPermissions(const LocatedRange &T) {
  return !T.At || T.At.In->Kind == Allocation::Registered;
}

/// Implements gputaint_forbid(), or without \p Forbidden gputaint_allow(), for
/// one piece.
int guard(Session &S, const LocatedRange &T, bool Forbidden) {
  if (int Error = T.At ? setGuard(S, T.At, T.Size, Forbidden) : 0;
      Error || !hasHostPermissions(T))
    return Error;
  S->Host.Reserved.clear(T.Address, T.Size);
  if (Forbidden) {
    S->Host.Allowed.clear(T.Address, T.Size);
  } else {
    watchHostFrees(S);
    S->Host.Allowed.add(T.Address, TaintBitmap(T.Size, true));
  }
  return GPUTAINT_OK;
}

/// Returns the labels for which each byte of the range is reserved, by its
/// offset.
RangeMap<abi::LabelSet> reservationsOf(Session &S, const LocatedRange &T) {
  RangeMap<abi::LabelSet> All;
  uint64_t First = T.rows().Address;
  if (T.At)
    for (auto [Part, Of] : S->Map->guards().reserved({First, First + T.Size}))
      All.assign({Part.Begin - First, Part.End - First}, Of.Allowed);
  else
    S->Host.Reserved.read(First, T.Size)
        .forEachRun({0, T.Size}, [&](ByteRange Part, abi::LabelSet Allowed) {
          All.assign(Part, Allowed);
        });
  return All;
}

/// Reserves the range for the secret \p Name. If no label is left for it, the
/// range is still closed to all others, so that no crossing goes unreported.
int allowOnly(Session &S, const LocatedRange &T, const std::string &Name) {
  if (hasHostPermissions(T))
    watchHostFrees(S);
  if (T.At && !T.At.In->IsOnMap)
    return GPUTAINT_BAD_ADDRESS;
  RangeMap<abi::LabelSet> Parts = reservationsOf(S, T);
  bool HasOtherName = false;
  Parts.forEach([&](ByteRange, abi::LabelSet Allowed) {
    HasOtherName |= Allowed != S->Labels.find(Name);
  });
  // With more than 8 labels, each has several bits. The union of two can then
  // contain a third label, which would be allowed by mistake.
  if (HasOtherName && !S->Labels.areSingleBits()) {
    say("error: with more than 8 labels, a range allows only one name; call "
        "gputaint_forbid() before giving it another");
    return GPUTAINT_TOO_MANY_LABELS;
  }

  abi::LabelSet Label = naming::takeLabel(S, Name);
  Parts.update({0, T.Size},
               [&](abi::LabelSet Old) { return abi::LabelSet(Old | Label); });
  int Error = GPUTAINT_OK;
  Parts.forEach([&](ByteRange Part, abi::LabelSet Allowed) {
    if (T.At && !Error)
      Error =
          setGuard(S, T.At + Part.Begin, Part.End - Part.Begin, true, Allowed);
  });
  if (!Error && hasHostPermissions(T)) {
    S->Host.Allowed.clear(T.Address, T.Size);
    S->Host.Reserved.add(T.Address,
                         TaintBitmap(T.Size, abi::WithLabels, Label));
  }
  return Error || Label ? Error : GPUTAINT_TOO_MANY_LABELS;
}

/// Gives \p Label to the bytes of the range that are in HostMemory::Retired, in
/// place of the retired secrets that they have kept.
bool replaceRetired(Session &S, const LocatedRange &T, abi::LabelSet Label) {
  HostMemory &Host = S->Host;
  uint64_t Address = T.At ? T.At.In->hostAddress() + T.At.Offset : T.Address;
  if (!S->Mode.HasLabels || !Host.Retired.overlaps(Address, T.Size))
    return true;
  std::optional<TaintBitmap> Taint = taintOf(S, T);
  if (!Taint)
    return false;
  Host.Retired.read(Address, T.Size).forEachRange([&](ByteRange Part) {
    Taint->forEachRun(Part, [&](ByteRange Run, abi::LabelSet Old) {
      // A kernel or a copy may have overwritten pinned memory since.
      if (Old != abi::EveryLabel)
        return;
      Taint->assign(Run, Label);
      S->Provenances.clear({T.rows().Address + Run.Begin, Run.End - Run.Begin});
      Host.Taint.replace({Address + Run.Begin, Address + Run.End}, Old, Label);
    });
  });
  Host.Retired.clear(Address, T.Size);
  return !T.At || transfers::writeTaintNow(S, T.At, *Taint);
}

/// Implements gputaint_mark() for one piece. It sets \p HasNoLabel if no label
/// was left for \p Name. The bytes are marked all the same.
int mark(Session &S, const LocatedRange &T, const char *Name,
         bool &HasNoLabel) {
  if (Name && !isAccessible(Name, 1, false))
    return GPUTAINT_BAD_ADDRESS;
  if (!T.At)
    watchHostFrees(S);
  Secret New =
      naming::secret(S, Name ? Name : "unnamed", "marked", S.CallStack);
  HasNoLabel |= S->Mode.HasLabels && New.Label == abi::EveryLabel;
  // A kernel that starts now may get this secret later, so kernels must track
  // taint even while the secret is only on the host.
  bool Works =
      ContextTable::announceSecrets(S) && replaceRetired(S, T, New.Label);
  S->Provenances.add(T.rows(), New.Origin, Hop::Marked, S.CallStack);
  if (T.At)
    return status(Works && T.At.In->IsOnMap &&
                  S->Contexts.serveNow(
                      S, S->Map->adding(New.Label, T.At, T.Size), *T.At.In));
  S->Host.Taint.add(T.Address,
                    TaintBitmap(T.Size, S->Mode.layout(), New.Label));
  return status(Works);
}

/// Checks the preconditions of a function that takes the name of a labelled
/// secret.
int checkName(const char *Name) {
  const Policy &Mode = Runtime::get().Mode;
  if (!Mode.tracks())
    return GPUTAINT_INACTIVE;
  if (!Mode.HasLabels)
    return GPUTAINT_NO_LABELS;
  if (!Name)
    return GPUTAINT_NULL_POINTER;
  return isAccessible(Name, 1, false) ? GPUTAINT_OK : GPUTAINT_BAD_ADDRESS;
}

int checkOutput(const void *Output, size_t Size) {
  if (Size == 0 || isAccessible(Output, Size, true))
    return GPUTAINT_OK;
  return Output ? GPUTAINT_BAD_ADDRESS : GPUTAINT_NULL_POINTER;
}

} // namespace

int __gputaint_mark(const void *P, size_t Size, const char *Name) {
  bool HasNoLabel = false;
  int Error = forEachPiece(P, Size, [&](Session &S, const LocatedRange &T) {
    return mark(S, T, Name, HasNoLabel);
  });
  return Error || !HasNoLabel ? Error : GPUTAINT_TOO_MANY_LABELS;
}

int __gputaint_declassify(const void *P, size_t Size) {
  return forEachPiece(P, Size, [](Session &S, const LocatedRange &T) {
    S->Provenances.clear(T.rows());
    if (!T.At)
      S->Host.Taint.clear(T.Address, T.Size);
    return status(!T.At || !S->Mode.SecretsLive ||
                  serveNow(S, Request::Clear, T));
  });
}

int __gputaint_query(const void *P, size_t Size, unsigned char *Taint) {
  TaintBitmap Found;
  int Error = query(P, Size, Found);
  Error = Error ? Error : checkOutput(Taint, Size);
  bool HasLabels = Runtime::get().Mode.HasLabels;
  for (size_t I = 0; !Error && I < Size; ++I)
    Taint[I] = HasLabels ? Found.at(I) : Found.test(I);
  return Error;
}

int __gputaint_count(const void *P, size_t Size, size_t *Tainted) {
  TaintBitmap Found;
  int Error = query(P, Size, Found);
  Error = Error ? Error : checkOutput(Tainted, sizeof *Tainted);
  if (!Error)
    *Tainted = Found.count();
  return Error;
}

int __gputaint_erase(void *P, size_t Size) {
  return forEachPiece(P, Size, erase, true);
}

int __gputaint_allow(const void *P, size_t Size) {
  return forEachPiece(P, Size, [](Session &S, const LocatedRange &T) {
    return guard(S, T, false);
  });
}

int __gputaint_forbid(const void *P, size_t Size) {
  return forEachPiece(P, Size, [](Session &S, const LocatedRange &T) {
    return guard(S, T, true);
  });
}

int __gputaint_allow_only(const void *P, size_t Size, const char *Name) {
  int Error = checkName(Name);
  return Error ? Error
               : forEachPiece(P, Size, [&](Session &S, const LocatedRange &T) {
                   return allowOnly(S, T, Name);
                 });
}

int __gputaint_count_named(const void *P, size_t Size, const char *Name,
                           size_t *Tainted) {
  size_t Count = 0;
  auto Add = [&](Session &S, const LocatedRange &T) {
    std::optional<TaintBitmap> Taint = taintOf(S, T);
    if (Taint)
      naming::forEachRun(
          S, T.rows().Address, *Taint,
          [&, Wanted = std::string(Name)](ByteRange Run, abi::LabelSet,
                                          const SecretCandidates &Of) {
            Count += Of.Possible.contains(Wanted) ? Run.End - Run.Begin : 0;
          });
    return status(Taint.has_value());
  };
  int Error = checkName(Name);
  Error = Error ? Error : forEachPiece(P, Size, Add);
  Error = Error ? Error : checkOutput(Tainted, sizeof *Tainted);
  if (!Error)
    *Tainted = Count;
  return Error;
}

int __gputaint_retire(const char *Name) {
  if (int Error = checkName(Name))
    return Error;
  Session S(Session::WithStack);
  return retire(S, Name);
}

size_t __gputaint_findings() {
  Session S(Session::Plain);
  if (S->Map && S->Mode.isActive()) {
    S->Contexts.waitForAll(S);
    S->Findings.reportUnseenWork(S, false);
  }
  S->Findings.flush(S);
  return S->Results.failures();
}

//===- Ranks.cpp - The entry points for communication libraries -----------===//
//
// These functions check their arguments, and return without taking the lock or
// a stack if the process has had no secret and none arrives.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Ranks.h"

#include "include/gputaint.h"
#include "runtime/host/RankLog.h"
#include "runtime/host/Runtime.h"

#include <algorithm>
#include <cstring>
#include <utility>

using namespace gputaint;

namespace {

thread_local bool IsInLibrary = false;

bool hasSecrets() { return Runtime::get().Mode.SecretsLive; }

int checkBuffer(const abi::RankBuffer *Buffer) {
  if (!(__gputaint_rank_state() & abi::RankTracks))
    return GPUTAINT_INACTIVE;
  if (!Buffer || !Buffer->Function || (!Buffer->Ranges && Buffer->Count != 0))
    return GPUTAINT_NULL_POINTER;
  // No process has this much memory, and sums below it cannot overflow.
  constexpr uint64_t AddressLimit = uint64_t(1) << 62;
  uint64_t Total = 0;
  for (const auto &[Start, Size] : std::span(Buffer->Ranges, Buffer->Count)) {
    if (Size != 0 && !Start)
      return GPUTAINT_NULL_POINTER;
    Total += Size;
    if (Size != 0 && std::max({addressOf(Start), Size, Total}) >= AddressLimit)
      return GPUTAINT_BAD_ADDRESS;
  }
  return GPUTAINT_OK;
}

} // namespace

bool ranks::isInLibrary() { return IsInLibrary; }

bool __gputaint_rank_in_library(bool IsInside) {
  return std::exchange(IsInLibrary, IsInside);
}

int __gputaint_rank_set(int Rank, int Size) {
  if (Rank < 0 || Rank >= Size)
    return GPUTAINT_BAD_SHAPE;
  Session S(Session::Plain);
  RankLog::get().setRank(S, Rank, Size);
  return GPUTAINT_OK;
}

unsigned __gputaint_rank_state() {
  const Policy &Mode = Runtime::get().Mode;
  if (!Mode.tracks() || Mode.HasFinished)
    return 0;
  return abi::RankTracks | (hasSecrets() ? abi::RankHasSecrets : 0);
}

int __gputaint_rank_export(const abi::RankBuffer *From, void **Message,
                           size_t *Size) {
  if (!Message || !Size)
    return GPUTAINT_NULL_POINTER;
  *Message = nullptr;
  *Size = 0;
  if (int Error = checkBuffer(From); Error || !hasSecrets())
    return Error;
  Session S(Session::WithStack);
  std::string Text;
  if (int Error = ranks::exportTaint(S, *From, Text); Error || Text.empty())
    return Error;
  *Message = std::malloc(Text.size());
  if (!*Message)
    return GPUTAINT_OUT_OF_MEMORY;
  *Size = Text.copy(static_cast<char *>(*Message), Text.size());
  return GPUTAINT_OK;
}

int __gputaint_rank_count(const abi::RankBuffer *Buffer, size_t *Tainted) {
  if (!Tainted)
    return GPUTAINT_NULL_POINTER;
  *Tainted = 0;
  if (int Error = checkBuffer(Buffer); Error || !hasSecrets())
    return Error;
  Session S(Session::Plain);
  bool HasUnknown = false;
  for (const ranks::Segment &Part : ranks::segmentsOf(S, *Buffer, HasUnknown)) {
    std::optional<TaintBitmap> Taint = ranks::taintOf(S, Part);
    if (!Taint)
      return GPUTAINT_DEVICE_ERROR;
    const Transfer &T = Part.Shape;
    for (uint64_t Row = 0; Taint->size() != 0 && Row < T.Rows; ++Row)
      *Tainted += Taint->slice(Row * T.ToPitch, T.Width).count();
  }
  return HasUnknown ? GPUTAINT_BAD_ADDRESS : GPUTAINT_OK;
}

int __gputaint_rank_import(const abi::RankBuffer *To,
                           const abi::RankMessage *Messages, size_t Count,
                           const abi::RankImportOptions *Options) {
  if (int Error = checkBuffer(To))
    return Error;
  if (!Messages && Count != 0)
    return GPUTAINT_NULL_POINTER;
  bool HasContent = false;
  for (const abi::RankMessage &Each : std::span(Messages, Count)) {
    if (Each.Size != 0 && !Each.Data)
      return GPUTAINT_NULL_POINTER;
    HasContent |= Each.Size != 0;
  }
  abi::RankImportOptions How = Options ? *Options : abi::RankImportOptions();
  if (How.ElementSize == 0)
    return GPUTAINT_BAD_SHAPE;
  if (!HasContent && (How.Adds || !hasSecrets()))
    return GPUTAINT_OK;
  Session S(Session::WithStack);
  return ranks::importTaint(S, *To, {Messages, Count}, How);
}

int __gputaint_rank_untracked(const char *Reason, abi::RankConcern When) {
  if (!Reason)
    return GPUTAINT_NULL_POINTER;
  if (!Runtime::get().Mode.tracks())
    return GPUTAINT_INACTIVE;
  if (When == abi::RankConcern::IfSecretNow && !hasSecrets())
    return GPUTAINT_OK;
  Session S(Session::WithStack);
  if (When == abi::RankConcern::IfSecretEver)
    S->Findings.reportBypass(S, Reason);
  else
    S->Findings.reportUntracked(S, Reason);
  return GPUTAINT_OK;
}

int __gputaint_rank_error(const char *Text) {
  if (!Text)
    return GPUTAINT_NULL_POINTER;
  Session S(Session::Plain);
  S->Results.addError(Text);
  return GPUTAINT_OK;
}

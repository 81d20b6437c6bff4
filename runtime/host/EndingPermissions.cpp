//===- EndingPermissions.cpp - Permissions that end in a stream -----------===//

#include "runtime/host/EndingPermissions.h"

#include "runtime/host/Runtime.h"

namespace gputaint {

using abi::BlockBytes;

namespace {

uint64_t roundDown(uint64_t Address) {
  return Address - (Address % BlockBytes);
}
uint64_t roundUp(uint64_t Address) {
  return roundDown(Address + BlockBytes - 1);
}

ByteRange blocksAround(const Allocation &P) {
  return {roundDown(P.Begin), roundUp(P.Begin + P.Size)};
}

void restoreOnHost(Session &S, const Part &P) {
  for (auto [Run, Of] : P.OfPool)
    S->Map->presetGuard(Run, Of);
}

/// Returns the requests that bring the device's guards for \p Blocks into line
/// with the host's.
std::vector<abi::Request> requestsFor(Session &S, const Part &P,
                                      ByteRange Blocks) {
  std::vector<uint16_t> Encoded((Blocks.End - Blocks.Begin) / BlockBytes);
  S->Map->guards().encode(Blocks.Begin, Encoded);
  std::vector<abi::Request> All;
  for (uint64_t Address = Blocks.Begin; uint16_t Each : Encoded) {
    if (All.empty() || All.back().BlockGuard != Each) {
      All.push_back(S->Map->request(abi::Request::Reguard, {P.Pool, 0}, 0));
      All.back().To.Address = Address;
      All.back().BlockGuard = Each;
    }
    All.back().Width += BlockBytes;
    Address += BlockBytes;
  }
  return All;
}

} // namespace

bool EndingPermissions::hasAny(Session &S, const Part &P) {
  return S->Map && P.Pool->IsOnMap && !P.OfPool.empty() &&
         listGuards(S->Map->guards(), P.rangeOnMap()) != P.OfPool;
}

void EndingPermissions::endNow(Session &S, const Part &P) {
  restoreOnHost(S, P);
  S->Map->refreshGuards(P.rangeOnMap());
}

bool EndingPermissions::begin(Session &S, const Part &P, Stream In,
                              bool IsCaptured) {
  restoreOnHost(S, P);
  RangeSet ChangedInStream;
  if (IsCaptured) {
    ChangedInStream.assign({roundUp(P.Begin), roundDown(P.Begin + P.Size)},
                           true);
  } else {
    StreamKey Key(S.Context, In);
    Claims.update(blocksAround(P), [&](const Claim &Old) {
      return Claim{Old.Count + 1, Old.Count == 0 || Old.In == Key
                                      ? std::optional(Key)
                                      : std::nullopt};
    });
    Claims.forEach(blocksAround(P), [&](ByteRange Blocks, const Claim &Each) {
      if (Each.In)
        ChangedInStream.assign(Blocks, true);
    });
  }
  // ContextTable::serve() drops the lock, so all requests are built first.
  std::vector<abi::Request> All;
  ChangedInStream.forEach([&](ByteRange Blocks, bool) {
    std::ranges::copy(requestsFor(S, P, Blocks), std::back_inserter(All));
  });
  return std::ranges::all_of(All, [&](const abi::Request &Work) {
    return S->Contexts.serve(S, Work, In);
  });
}

void EndingPermissions::finish(Session &S, const Allocation &P,
                               bool IsCaptured) {
  ByteRange Blocks = blocksAround(P);
  if (!IsCaptured) {
    std::vector<std::pair<ByteRange, Claim>> OldClaims;
    Claims.forEach(Blocks, [&](ByteRange Run, const Claim &Each) {
      OldClaims.emplace_back(Run, Each);
    });
    Claims.erase(Blocks);
    for (const auto &[Run, Each] : OldClaims)
      if (Each.Count > 1)
        Claims.assign(Run, {Each.Count - 1, Each.In});
  }
  if (!S->Map)
    return;
  // Only bytes that are still allocated are refreshed, since the pool may have
  // been freed meanwhile, and its pages with it.
  for (ByteRange Unclaimed : Claims.gaps(Blocks))
    for (auto [Run, Of] : listGuards(S->Map->guards(), Unclaimed))
      S->Map->refreshGuards(Run);
}

} // namespace gputaint

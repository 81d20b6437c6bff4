//===- EarlyAllocations.cpp - Memory from before the first module ---------===//

#include "runtime/api/EarlyAllocations.h"

#include "runtime/api/Contexts.h"

#include <algorithm>

namespace gputaint::api {

namespace {

struct EarlyAllocation {
  size_t Size;
  Allocation::KindTy Kind;
  bool IsPooled;
  int Context;
};

/// Most programs never list an allocation, and their frees need not look.
constinit std::atomic<bool> HasListedAny;

/// The session shows that the caller holds the lock.
std::map<uint64_t, EarlyAllocation> &listed(const Session &) {
  static auto *const ByAddress = new std::map<uint64_t, EarlyAllocation>;
  return *ByAddress;
}

/// Returns the context of some listed allocation. If the list is empty, later
/// calls need not look at it any more.
std::optional<int> anyListedContext() {
  Session S(Session::Plain);
  HasListedAny = !listed(S).empty();
  return HasListedAny ? std::optional(listed(S).begin()->second.Context)
                      : std::nullopt;
}

/// Takes the allocations of \p Context, which is the session's, off the list.
void adoptAllOf(Session &S, int Context) {
  // Adding an allocation may drop the lock, so no iterator is kept across it.
  for (uint64_t Next = 0;;) {
    auto Found = std::find_if(
        listed(S).lower_bound(Next), listed(S).end(),
        [&](const auto &Entry) { return Entry.second.Context == Context; });
    if (Found == listed(S).end())
      return;
    Next = Found->first;
    EarlyAllocation Early = listed(S).extract(Found).mapped();
    if (!S->Allocations.add(S, reinterpret_cast<void *>(Next), Early.Size,
                            Early.Kind, Early.IsPooled))
      S->Findings.reportUntracked(
          S, "memory that was allocated before the first module was loaded "
             "could not be put on the taint map");
  }
}

} // namespace

void noteEarlyAllocation(void *Pointer, size_t Size, Allocation::KindTy Kind,
                         bool IsPooled) {
  int Context = currentContext();
  if (Context < 0)
    return;
  // Otherwise the memory could go with its context, and stay on the list.
  holdCurrentContext(Context);
  Session S(Session::Plain);
  listed(S)[addressOf(Pointer)] = {Size, Kind, IsPooled, Context};
  HasListedAny = true;
}

void forgetEarlyAllocation(const void *Pointer) {
  if (HasListedAny)
    listed(Session(Session::Plain)).erase(addressOf(Pointer));
}

void forgetEarlyAllocationsOf(Session &S, int Context) {
  std::erase_if(listed(S), [&](const auto &Entry) {
    return Entry.second.Context == Context;
  });
}

void adoptEarlyAllocations() {
  while (HasListedAny && Runtime::get().Mode.isActive()) {
    std::optional<int> Context = anyListedContext();
    if (!Context)
      return;
    HiddenCallScope InContext(*Context);
    Session S(Session::OnDevice);
    adoptAllOf(S, *Context);
  }
}

} // namespace gputaint::api

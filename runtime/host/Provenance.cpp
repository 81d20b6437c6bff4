//===- Provenance.cpp - The secrets that some bytes may hold --------------===//

#include "runtime/host/Provenance.h"

#include <algorithm>
#include <bit>

namespace gputaint {
namespace {

/// A route shows this many hops at each end.
constexpr size_t HopsAtEachEnd = 6;
/// A trail is shortened when it reaches this many hops. The limit is well above
/// what a route shows, so that shortening is rare.
constexpr uint32_t MaxLength = 48;
constexpr size_t MaxTrailsOfOneSecret = 3;

Trail append(Trail Previous, Hop Next) {
  if (Previous) {
    Next.Secret = Previous->Secret;
    Next.Length = Previous->Length + 1;
  }
  Next.Previous = std::move(Previous);
  return std::make_shared<const Hop>(std::move(Next));
}

Trail shortened(const Trail &Last) {
  Trail Result;
  for (Hop &Each : hopsOf(Last))
    Result = append(std::move(Result), std::move(Each));
  return Result;
}

size_t countOfSecret(std::span<const Trail> Trails, NodeId Secret) {
  return std::ranges::count(Trails, Secret, &Hop::Secret);
}

} // namespace

bool Hop::repeats(const Hop &Other) const {
  return Kind == Other.Kind && Secret == Other.Secret && Where == Other.Where &&
         Into == Other.Into &&
         (Kind != Stored || Launch->Kernel == Other.Launch->Kernel);
}

NodeId nodeOf(const Hop &Last) {
  for (const Hop *Each = &Last; Each; Each = Each->Previous.get())
    if (Each->Into)
      return Each->Into->Node;
  return Last.Secret;
}

std::vector<Hop> hopsOf(const Trail &Last) {
  std::vector<Hop> Hops;
  for (const Hop *Each = Last.get(); Each; Each = Each->Previous.get())
    Hops.push_back(*Each);
  std::ranges::reverse(Hops);
  if (Hops.size() <= (2 * HopsAtEachEnd) + 1)
    return Hops;
  auto First = Hops.begin() + HopsAtEachEnd, End = Hops.end() - HopsAtEachEnd;
  Hop Middle{.Kind = Hop::Omitted, .Count = 0};
  for (auto Each = First; Each != End; ++Each)
    Middle.Count += Each->Count;
  Hops.insert(Hops.erase(First, End), Middle);
  return Hops;
}

Provenance Provenance::ofSource(NodeId Node, uint32_t Number, uint64_t Time) {
  SecretSet Only((Number / 64) + 1);
  Only.back() = uint64_t(1) << Number % 64;
  return Provenance(
      {std::make_shared<const SecretSet>(std::move(Only)),
       {append(nullptr, {.Kind = Hop::Source, .Time = Time, .Secret = Node})}});
}

bool Provenance::hasSecretsOf(const Provenance &Other) const {
  if (!Shared || !Other)
    return !Other;
  const SecretSet &Ours = *Shared->Secrets, &Theirs = *Other.Shared->Secrets;
  return &Ours == &Theirs ||
         (Ours.size() >= Theirs.size() &&
          std::equal(
              Theirs.begin(), Theirs.end(), Ours.begin(),
              [](uint64_t Some, uint64_t All) { return !(Some & ~All); }));
}

Provenance Provenance::operator|(const Provenance &Other) const {
  if (!Shared || !Other || *this == Other)
    return Shared ? *this : Other;
  Contents Both;
  if (hasSecretsOf(Other)) {
    Both.Secrets = Shared->Secrets;
  } else if (Other.hasSecretsOf(*this)) {
    Both.Secrets = Other.Shared->Secrets;
  } else {
    SecretSet Union = *Shared->Secrets;
    const SecretSet &Theirs = *Other.Shared->Secrets;
    Union.resize(std::max(Union.size(), Theirs.size()));
    for (size_t I = 0; I < Theirs.size(); ++I)
      Union[I] |= Theirs[I];
    Both.Secrets = std::make_shared<const SecretSet>(std::move(Union));
  }

  std::span Left = trails(), Right = Other.trails();
  Both.Trails.reserve(std::min(MaxTrails, Left.size() + Right.size()));
  while (Both.Trails.size() < MaxTrails && !(Left.empty() && Right.empty())) {
    std::span<const Trail> &Later =
        Right.empty() || (!Left.empty() && Left[0]->Time >= Right[0]->Time)
            ? Left
            : Right;
    const Trail &Next = Later.front();
    Later = Later.subspan(1);
    if (countOfSecret(Both.Trails, Next->Secret) < MaxTrailsOfOneSecret &&
        std::ranges::none_of(Both.Trails, [&](const Trail &Kept) {
          return Kept->repeats(*Next);
        }))
      Both.Trails.push_back(Next);
  }
  // Return an operand if the union equals it. Provenances are compared by
  // identity, and neighbouring ranges can be joined only if they share one.
  for (const Provenance *Same : {this, &Other})
    if (Same->Shared->Trails == Both.Trails &&
        *Same->Shared->Secrets == *Both.Secrets)
      return *Same;
  return Provenance(std::move(Both));
}

Provenance Provenance::then(const Hop &Next) const {
  if (!Shared)
    return {};
  Contents After{Shared->Secrets, {}};
  for (Trail Last : Shared->Trails) {
    // A copy keeps all trails of a secret, since the origins of its source can
    // still tell which way the bytes came. A kernel's store keeps only the most
    // recent.
    if (Next.Kind == Hop::Stored && countOfSecret(After.Trails, Last->Secret))
      continue;
    // Repeated launches of a kernel that works in place count as one hop.
    if (Next.Kind == Hop::Stored && Last->Kind == Hop::Stored &&
        Last->Launch->Kernel == Next.Launch->Kernel &&
        Last->Into == Next.Into && Last->Range == Next.Range)
      Last = Last->Previous;
    After.Trails.push_back(
        append(Last->Length < MaxLength ? Last : shortened(Last), Next));
  }
  return Provenance(std::move(After));
}

Provenance Provenance::only(std::span<const NodeId> Sources,
                            const std::function<bool(NodeId)> &Keeps) const {
  SecretSet Kept;
  for (uint32_t Number : secrets())
    if (Keeps(Sources[Number])) {
      Kept.resize((Number / 64) + 1);
      Kept.back() |= uint64_t(1) << Number % 64;
    }
  if (Kept.empty())
    return {};
  if (Kept == *Shared->Secrets)
    return *this;
  Contents Fewer{std::make_shared<const SecretSet>(std::move(Kept)), {}};
  std::ranges::copy_if(trails(), std::back_inserter(Fewer.Trails), Keeps,
                       &Hop::Secret);
  return Provenance(std::move(Fewer));
}

std::vector<uint32_t> Provenance::secrets() const {
  std::vector<uint32_t> Numbers;
  for (size_t I = 0; Shared && I < Shared->Secrets->size(); ++I)
    for (uint64_t Word = (*Shared->Secrets)[I]; Word; Word &= Word - 1)
      Numbers.push_back((I * 64) + std::countr_zero(Word));
  return Numbers;
}

std::span<const Trail> Provenance::trails() const {
  return Shared ? std::span(Shared->Trails) : std::span<const Trail>();
}

} // namespace gputaint

//===- Routes.cpp - Says how secrets came to a finding --------------------===//

#include "runtime/host/Routes.h"

#include "common/Text.h"

#include <ranges>

namespace gputaint {
namespace {

/// Origins are read for at most this many bytes from the start of a range.
constexpr uint64_t MaxBytesOfOrigins = 16 << 20;

constexpr std::string_view NoRoute =
    "no route is known, so every secret is named: the taint was assumed, as it "
    "is after untracked code, or an access went far outside its allocation";

std::optional<ByteRange> overlapOf(ByteRange A, ByteRange B) {
  ByteRange Both{std::max(A.Begin, B.Begin), std::min(A.End, B.End)};
  return Both.Begin < Both.End ? std::optional(Both) : std::nullopt;
}

} // namespace

/// Sets \p Place to the line of the store in the hop's kernel that most likely
/// made \p Bytes secret, and returns what the origins say about that store.
RouteWriter::Evidence RouteWriter::findStore(const Hop &H, ByteRange Bytes,
                                             Frame &Place) {
  std::vector<uint32_t> Origins;
  if (Map && Bytes.Begin < Bytes.End && (!H.Into || H.Into->whole().IsOnMap))
    Origins =
        Map->readOrigins({Bytes.Begin,
                          std::min(Bytes.End, Bytes.Begin + MaxBytesOfOrigins)})
            .value_or(Origins);
  std::erase(Origins, 0);
  std::ranges::sort(Origins);

  const Footprint::AccessRange *Chosen = nullptr;
  bool IsConfirmed = false;
  for (const Footprint::AccessRange &Store : H.Launch->Writes) {
    if (IsConfirmed || (H.Into && !overlapOf(Store.Range, Bytes)))
      continue;
    IsConfirmed = std::ranges::binary_search(Origins, Store.Origin);
    // If the origins confirm no store, name the first that can have made this
    // hop. A hop into a known buffer needs a store whose pointer is known, and
    // any other hop needs one through a pointer from memory.
    if (IsConfirmed || !Chosen || (H.Into ? !Chosen->Base : bool(Chosen->Base)))
      Chosen = &Store;
  }
  if (Chosen)
    Place = Stacks.place(H.Launch->Kernel->Places[Chosen->Index]);
  if (Origins.empty())
    return Evidence::None;
  return IsConfirmed ? Evidence::Confirmed : Evidence::Contradicted;
}

/// Names the buffer that a hop entered. A hop that spans several parts of a
/// pool records only the pool, so this looks up the part that held \p Bytes
/// then.
std::string RouteWriter::describeDestination(const Hop &H,
                                             std::optional<ByteRange> Bytes) {
  if (!H.Into)
    return "host memory";
  std::shared_ptr Holder =
      Bytes && H.Into->whole().HasParts
          ? Secrets.parts().heldAt(*Bytes, &Part::Moment::Hops, H.Time)
          : nullptr;
  return describe(Holder && Holder->Size < H.Into->Size ? *Holder : *H.Into,
                  Stacks);
}

/// Writes the steps of the trail that ends in \p Last. It walks backwards, and
/// follows \p Bytes through each copy to their source. A kernel may have made
/// its output from any bytes, so only the last store on the route can be
/// checked against the origins. Returns the result of that check.
RouteWriter::Evidence RouteWriter::writeRoute(const Trail &Last,
                                              std::optional<ByteRange> Bytes,
                                              Route &Out) {
  Evidence OfLastStore = Evidence::None;
  std::string MarkedIn;
  StackDepot::Id OfLaterHop = StackDepot::None;
  for (const Hop &H : hopsOf(Last) | std::views::reverse) {
    if (Bytes && H.Into)
      Bytes = overlapOf(*Bytes, H.Range);
    std::string Into = describeDestination(H, Bytes);
    Frame Place = Stacks.place(H.Where);
    if (H.Kind == Hop::Source) {
      Out.Source = Diagram.node(H.Secret).Name;
      Out.Start = H.Secret;
      Out.Steps.push_back({Diagram.describeSource(H.Secret) + MarkedIn,
                           Stacks.place(Diagram.node(H.Secret).Where)});
    } else if (H.Kind == Hop::Marked) {
      MarkedIn = " in " + Into;
    } else if (H.Kind == Hop::Omitted) {
      Out.Steps.push_back({concat("... ", H.Count, " more steps ..."), {}});
    } else if (std::string Operator = Stacks.operatorAt(H.Where);
               !Operator.empty()) {
      // A framework's operator on a device adds two hops with the same stack.
      // The route shows them as one step.
      if (H.Where == OfLaterHop)
        continue;
      Out.Steps.push_back(
          {concat("computed by ", Operator, at(Place), " into ", Into,
                  ", which takes the taint of all its inputs"),
           Place});
    } else if (H.Kind == Hop::Copied) {
      Out.Steps.push_back({concat("copied", at(Place), " into ", Into), Place});
    } else {
      Evidence Found = findStore(H, Bytes.value_or(H.Range), Place);
      if (Bytes)
        OfLastStore = Found;
      Out.Steps.push_back(
          {concat("stored by ", shortName(H.Launch->Kernel->Name), "()",
                  at(Place),
                  H.Into ? " into " + Into : " through a pointer from memory",
                  Bytes && Found == Evidence::Contradicted
                      ? " (perhaps: another store made these bytes secret)"
                      : ""),
           Place});
    }
    OfLaterHop = H.Where;
    if (Bytes && H.ToSource)
      Bytes = {Bytes->Begin + *H.ToSource, Bytes->End + *H.ToSource};
    else
      Bytes.reset();
  }
  std::ranges::reverse(Out.Steps);
  return OfLastStore;
}

Route RouteWriter::likeliestRoute(const Cause &From) {
  Route Latest;
  for (const Trail &Each : From.Secrets.trails()) {
    Route R;
    if (writeRoute(Each, From.Bytes, R) != Evidence::Contradicted)
      return R;
    if (Latest.Steps.empty())
      Latest = std::move(R);
  }
  return Latest;
}

void RouteWriter::explain(Finding &F, const Cause &New) {
  if (F.Kind == abi::Finding::Untracked)
    return;
  const Provenance &From = New.Secrets ? New.Secrets : Secrets.ofAllSources();
  if (!New.Secrets && From &&
      std::ranges::find(F.Notes, NoRoute) == F.Notes.end())
    F.Notes.emplace_back(NoRoute);
  if (!F.Explained.hasSecretsOf(From))
    for (uint32_t Number : From.secrets())
      F.Sources.insert(Diagram.node(Secrets.sourceNumbered(Number)).Name);
  for (NodeId Kernel : New.Kernels)
    Diagram.connect(Kernel, F.Node, {ReportDiagram::Edge::Read});

  std::vector<Route> Routes;
  // A secret is settled once it has a route that the origins do not contradict.
  // Until then, only the first of its doubtful routes is shown.
  std::set<NodeId> Settled, Shown;
  for (const Trail &Each : New.Secrets.trails()) {
    if (New.Kernels.empty())
      Diagram.connect(nodeOf(*Each), F.Node, {ReportDiagram::Edge::Read});
    if (std::ranges::any_of(F.Explained.trails(), [&](const Trail &Earlier) {
          return Earlier->repeats(*Each);
        }))
      Settled.insert(Each->Secret);
    if (Settled.contains(Each->Secret))
      continue;
    Route R;
    bool IsDoubtful = writeRoute(Each, New.Bytes, R) == Evidence::Contradicted;
    R.Steps.push_back(F.lastStep());
    if (!IsDoubtful)
      Settled.insert(Each->Secret);
    if (Shown.insert(Each->Secret).second || !IsDoubtful)
      Routes.push_back(std::move(R));
  }
  F.Explained |= From;
  if (Routes.empty())
    return;
  for (Route &Older : F.Routes)
    if (Routes.size() < Provenance::MaxTrails &&
        std::ranges::none_of(Routes, [&](const Route &Each) {
          return std::ranges::equal(Each.Steps, Older.Steps, {}, &Step::Text,
                                    &Step::Text);
        }))
      Routes.push_back(std::move(Older));
  F.Routes = std::move(Routes);
}

} // namespace gputaint

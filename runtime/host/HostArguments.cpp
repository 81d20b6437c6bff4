//===- HostArguments.cpp - Secrets that come from the host ----------------===//

#include "runtime/host/HostArguments.h"

#include "runtime/host/Runtime.h"

#include <span>

namespace gputaint {

namespace {

/// An access whose bounds are unknown is assumed to stay within this many bytes
/// of its pointer.
constexpr uint64_t MaxReach = uint64_t(1) << 30;

/// Adds to \p All the secrets in a range from which the CPU has read an
/// argument.
void addSecrets(Session &S, ByteRange Range, Secret &All) {
  uint64_t Size = Range.End - Range.Begin;
  abi::LabelSet Labels = 0;
  if (Location At =
          S->Allocations.locate(reinterpret_cast<void *>(Range.Begin), Size)) {
    Range = At.rangeOnMap(Size);
    std::optional Taint =
        At.In->IsOnMap && S->Provenances.of({Range.Begin, Size})
            ? S->Map->readTaint(At, Size)
            : std::nullopt;
    Labels = Taint ? Taint->joined() : 0;
  } else {
    S->Graphs.fetchDownloadedTaint(S, Range.Begin, Size);
    Labels = S->Host.Taint.joined(Range.Begin, Size);
  }
  if (Labels)
    All |= {S->Provenances.of({Range.Begin, Size}), Labels};
}

} // namespace

NextLaunch &NextLaunch::get() {
  static thread_local NextLaunch OfThread;
  return OfThread;
}

Secret secretsInArguments(Session &S, const KernelSummary &K,
                          const KernelLaunch &Launch) {
  Secret All;
  const NextLaunch &Next = NextLaunch::get();
  for (ByteRange Original : std::span(Next.Originals).first(Next.Count))
    addSecrets(S, Original, All);
  if (Next.ArgumentsAreCopies)
    return All;
  auto Add = [&](const void *Begin, uint64_t Size) {
    if (Begin && Size != 0)
      addSecrets(S, {addressOf(Begin), addressOf(Begin) + Size}, All);
  };
  Add(Launch.Packed.data(), Launch.Packed.size());
  for (size_t I = 0; Launch.Arguments && I < K.Arguments.size(); ++I)
    Add(Launch.Arguments[I], K.Arguments[I].Size);
  return All;
}

Secret secretsReadInPlace(Session &S, const Footprint &Launch) {
  Secret All;
  if (!HostMarks::mayHaveAny())
    return All;
  for (const Footprint::AccessRange &Read : Launch.Reads) {
    // Skip pointers into allocations, including those just past the end of one.
    auto *Base = reinterpret_cast<char *>(Read.Base.value_or(0));
    if (!Base || S->Allocations.overlaps(Base - 1, 2) ||
        S->Allocations.locateOutside(Base, 1))
      continue;
    ByteRange Range = Read.Range;
    if (Range.End - Range.Begin > MaxReach)
      Range = {addressOf(Base), addressOf(Base) + MaxReach};
    uint64_t Size = Range.End - Range.Begin;
    if (S->Host.Taint.overlaps(Range.Begin, Size) &&
        isAccessible(Base, 1, false) && !S->Vendor.isDeviceMemory(Base))
      All |= {S->Provenances.of({Range.Begin, Size}),
              S->Host.Taint.joined(Range.Begin, Size)};
  }
  return All;
}

} // namespace gputaint

/// The plugin calls this before a launch, once for each argument that is read
/// from memory which the program could have marked.
extern "C" __attribute__((visibility("default"))) void
__gputaint_argument(const void *Original, size_t Size) {
  using namespace gputaint;
  NextLaunch &Next = NextLaunch::get();
  if (Size != 0 && Next.Count < Next.Originals.size() &&
      Runtime::get().Mode.SecretsLive)
    Next.Originals[Next.Count++] = {addressOf(Original),
                                    addressOf(Original) + Size};
}

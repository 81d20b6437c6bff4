//===- KernelSummary.cpp - What a launch may read and write ---------------===//

#include "runtime/host/KernelSummary.h"

#include "common/abi/TaintMap.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gputaint {

using abi::Term;

namespace {

/// Moves \p Count elements from the front of \p Bytes into \p Out.
template <typename Container>
bool take(std::string_view &Bytes, uint64_t Count, Container &Out) {
  uint64_t Size = Count * sizeof(typename Container::value_type);
  if (Size > Bytes.size())
    return false;
  Out.resize(Count);
  Bytes.copy(reinterpret_cast<char *>(Out.data()), Size);
  Bytes.remove_prefix(Size);
  return true;
}

/// Checks every index in a summary. The summary was read from device memory,
/// which a faulty kernel may have overwritten.
bool isWellFormed(const KernelSummary &K) {
  for (size_t I = 0; I < K.Terms.size(); ++I) {
    const Term &T = K.Terms[I];
    bool IsDimension = isLaunchValue(T) && T.Op != Term::Argument;
    if (T.Bits == 0 || T.Bits > 64 || (IsDimension && uint64_t(T.Value) > 2) ||
        (T.Op > Term::GridSize && std::max({T.A, T.B, T.C}) >= I))
      return false;
  }
  return std::ranges::all_of(K.Accesses, [&](const abi::Access &A) {
    return (A.Offset == abi::Unbounded || A.Offset < K.Terms.size()) &&
           (A.Base != abi::Access::Variable || A.Index < K.Text.size());
  });
}

/// Reads \p Size bytes, at most 8, from \p Offset in one of the arguments.
std::optional<uint64_t> readArgument(const KernelSummary &K,
                                     const KernelLaunch &Launch, uint32_t Index,
                                     uint64_t Offset, uint32_t Size) {
  if (Index >= K.Arguments.size() || Offset > K.Arguments[Index].Size ||
      Size > K.Arguments[Index].Size - Offset)
    return std::nullopt;
  const char *Bytes = nullptr;
  if (Launch.Arguments)
    Bytes = static_cast<const char *>(Launch.Arguments[Index]);
  else if (K.Arguments[Index].Offset + Offset + Size <= Launch.Packed.size())
    Bytes = Launch.Packed.data() + K.Arguments[Index].Offset;
  if (!Bytes)
    return std::nullopt;
  uint64_t Value = 0;
  std::memcpy(&Value, Bytes + Offset, Size);
  return Value;
}

Interval launchValue(const Term &T, const KernelSummary &K,
                     const KernelLaunch &Launch) {
  if (T.Op == Term::Argument) {
    std::optional Bytes = readArgument(K, Launch, T.A, T.Value, T.Bits / 8);
    if (!Bytes)
      return everyValue(T.Bits);
    int64_t Value = int64_t(*Bytes << (64 - T.Bits)) >> (64 - T.Bits);
    return {Value, Value};
  }
  bool OfBlock = T.Op == Term::ThreadIndex || T.Op == Term::BlockSize;
  int64_t Size = (OfBlock ? Launch.Block : Launch.Grid)[T.Value];
  if (Size == 0 || Size > everyValue(T.Bits).Greatest)
    return everyValue(T.Bits);
  return T.Op == Term::ThreadIndex || T.Op == Term::BlockIndex
             ? Interval{0, Size - 1}
             : Interval{Size, Size};
}

ByteRange rangeOf(const abi::Access &A, uint64_t Base, Interval Offset) {
  auto Clamp = [&](__int128 Distance) {
    return uint64_t(std::clamp<__int128>(Base + Distance, 0, UINT64_MAX));
  };
  return {Clamp(__int128(Offset.Least) + A.Low),
          Clamp(__int128(Offset.Greatest) + A.High)};
}

} // namespace

std::vector<KernelSummary> parseSummaries(std::string_view Bytes) {
  std::vector<KernelSummary> All;
  for (std::vector<abi::KernelHeader> Header; take(Bytes, 1, Header);) {
    const abi::KernelHeader &H = Header.front();
    KernelSummary K;
    K.Flags = H.Flags;
    if (!take(Bytes, H.TextBytes, K.Text) ||
        !take(Bytes, H.Arguments, K.Arguments) ||
        !take(Bytes, H.Terms, K.Terms) ||
        !take(Bytes, H.Accesses, K.Accesses) ||
        !take(Bytes, H.Secrets, K.Secrets) ||
        !take(Bytes, H.Functions, K.Functions) || !isWellFormed(K))
      break;
    All.push_back(std::move(K));
  }
  return All;
}

std::vector<char> KernelSummary::pack(const KernelLaunch &Launch) const {
  if (!Launch.Arguments)
    return {Launch.Packed.begin(), Launch.Packed.end()};
  std::vector<char> Buffer;
  for (size_t I = 0; I < Arguments.size(); ++I) {
    if (!Launch.Arguments[I])
      return {};
    auto [Offset, Size] = Arguments[I];
    Buffer.resize(uint64_t(Offset) + Size);
    std::copy_n(static_cast<const char *>(Launch.Arguments[I]), Size,
                Buffer.data() + Offset);
  }
  return Buffer;
}

const std::shared_ptr<const Footprint> &
FootprintCache::of(const KernelLaunch &Launch) {
  const KernelSummary &K = *Kernel;
  Values.resize(K.Terms.size());
  Bases.resize(K.Accesses.size());
  bool NewValues = !Last, NewBases = false;
  for (size_t I = 0; I < K.Terms.size(); ++I)
    if (isLaunchValue(K.Terms[I])) {
      Interval Now = launchValue(K.Terms[I], K, Launch);
      NewValues |= std::exchange(Values[I], Now) != Now;
    }
  for (size_t I = 0; I < K.Accesses.size(); ++I) {
    const abi::Access &A = K.Accesses[I];
    std::optional<uint64_t> Now;
    if (A.Base == abi::Access::Argument)
      Now = readArgument(K, Launch, A.Index, A.Field, sizeof(uint64_t));
    else if (K.VariableAddresses[I])
      Now = K.VariableAddresses[I];
    NewBases |= std::exchange(Bases[I], Now) != Now;
  }
  if (!NewValues && !NewBases)
    return Last;
  if (NewValues)
    evaluate(K.Terms, Values);

  auto New = std::make_shared<Footprint>();
  New->Kernel = Kernel;
  for (uint32_t I = 0; I < K.Accesses.size(); ++I) {
    const abi::Access &A = K.Accesses[I];
    Interval Offset =
        A.Offset == abi::Unbounded ? everyValue(64) : Values[A.Offset];
    if (Offset.isEmpty() || Bases[I] == 0)
      continue;
    uint64_t Base = Bases[I].value_or(0);
    (A.Use == abi::Access::Read    ? New->Reads
     : A.Use == abi::Access::Store ? New->Writes
                                   : New->CleanWrites)
        .push_back(
            {Bases[I],
             Bases[I] ? rangeOf(A, Base, Offset) : ByteRange{0, UINT64_MAX}, I,
             abi::originOf(A.OriginKey, A.HasArgumentInOrigin ? Base : 0)});
  }
  return Last = std::move(New);
}

} // namespace gputaint

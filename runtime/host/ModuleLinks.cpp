//===- ModuleLinks.cpp - Connects modules to the taint map ----------------===//

#include "runtime/host/ModuleLinks.h"

#include "common/Text.h"

namespace gputaint {

std::optional<abi::Layout> layoutOf(uint64_t Version) {
  for (abi::Layout Map : {abi::OneBit, abi::WithLabels})
    if (Version == abi::versionFor(Map))
      return Map;
  return std::nullopt;
}

std::optional<LinkedUnit> readUnit(ModuleMemory Memory, uint64_t Link) {
  // Every version's link is at least this long.
  constexpr size_t CommonBytes =
      offsetof(abi::ModuleFacts, Version) + sizeof(uint64_t);
  LinkedUnit Unit;
  abi::ModuleFacts Start{};
  if (!Link || !Memory.read(&Start, Link, CommonBytes))
    return std::nullopt;
  Unit.Facts.Version = Start.Version;
  if (Unit.isCurrent() && !Memory.read(&Unit.Facts, Link, sizeof Unit.Facts))
    return std::nullopt;
  if (Unit.isCurrent() || Start.Version == FormerVersion)
    Unit.Variables.resize(Start.VariableCount);
  if (!Unit.Variables.empty() &&
      !Memory.read(Unit.Variables.data(), Start.Variables,
                   Unit.Variables.size() * sizeof(abi::Variable)))
    return std::nullopt;
  auto Text = [&](uint64_t Address) {
    return Address ? readString(Memory, Address) : "";
  };
  Unit.Kernels = Text(Unit.Facts.Kernels);
  Unit.Padded = Text(Unit.Facts.PaddedKernels);
  Unit.Summaries = Text(Unit.Facts.Summaries);
  // A module of FormerVersion also has added shared memory, and its kernels
  // must still fit their launches. Its link has that list at another offset.
  constexpr uint64_t FormerPaddedOffset = 72;
  if (uint64_t Padded = 0;
      Start.Version == FormerVersion &&
      Memory.read(&Padded, Link + FormerPaddedOffset, sizeof Padded))
    Unit.Padded = Text(Padded);
  return Unit;
}

std::string readString(ModuleMemory Memory, uint64_t Address) {
  constexpr uint32_t MaxLength = 1 << 26;
  uint32_t Length = 0;
  if (!Memory.read(&Length, Address, sizeof Length) || Length > MaxLength)
    return "??";
  std::string Text(Length, '\0');
  return Memory.read(Text.data(), Address + sizeof Length, Length) ? Text
                                                                   : "??";
}

DeviceSite readSite(ModuleMemory Memory, uint64_t Address) {
  constexpr size_t MaxDepth = 64;
  DeviceSite Result;
  for (abi::Site S{}; Address && Result.Frames.size() < MaxDepth &&
                      Memory.read(&S, Address, sizeof S);
       Address = S.Caller ? Address + S.Caller : 0) {
    auto Text = [&](int32_t Offset) {
      return Offset ? readString(Memory, Address + Offset) : "";
    };
    Result.Frames.push_back(
        {demangled(Text(S.Function)), Text(S.File), S.Line});
    Result.Note += Text(S.Note);
  }
  return Result;
}

bool ModuleLinks::setDoorbell(uint64_t Link, uint64_t Doorbell) {
  Links[Link].Doorbell = Doorbell;
  return write(Link, Links[Link]);
}

bool ModuleLinks::publish(const Contents &New) {
  if (New == Current)
    return true;
  Current = New;
  bool Succeeded = true;
  for (auto [Link, State] : Links)
    Succeeded &= write(Link, State);
  return Succeeded;
}

/// Writes the host's fields of one link. IsActive goes last, so that no running
/// kernel reads a field that has not been set.
bool ModuleLinks::write(uint64_t Link, LinkState State) {
  auto Write = [&](size_t Offset, const auto &Value) {
    return Vendor.write(Link + Offset, &Value, sizeof Value, State.Context);
  };
  using abi::ModuleLink;
  const uint64_t Addresses[] = {Current.Runtime, Current.GuardPatterns,
                                State.Doorbell};
  const uint32_t Flags[] = {Current.Withholds, Current.IsActive};
  static_assert(offsetof(ModuleLink, Runtime) + sizeof Addresses ==
                    offsetof(ModuleLink, Withholds) &&
                offsetof(ModuleLink, Withholds) + sizeof Flags ==
                    offsetof(ModuleLink, Stale));
  return Write(offsetof(ModuleLink, Runtime), Addresses) &&
         (!Current.Stale ||
          Write(offsetof(ModuleLink, Stale), Current.Stale)) &&
         (!Current.IsActive ||
          Write(offsetof(ModuleLink, Tables), Current.Tables)) &&
         Write(offsetof(ModuleLink, Withholds), Flags);
}

} // namespace gputaint

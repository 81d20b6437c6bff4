//===- ModuleLinks.cpp - Connects modules to the taint map ----------------===//

#include "runtime/host/ModuleLinks.h"

#include "common/Text.h"

namespace gputaint {

std::optional<LinkedUnit> readUnit(Driver &Device, uint64_t Link) {
  // Every version's link is at least this long.
  constexpr size_t CommonBytes =
      offsetof(abi::ModuleFacts, Version) + sizeof(uint64_t);
  LinkedUnit Unit;
  abi::ModuleFacts Start{};
  if (!Link || !Device.read(&Start, Link, CommonBytes))
    return std::nullopt;
  Unit.Facts.Version = Start.Version;
  if (Unit.isCurrent() && !Device.read(&Unit.Facts, Link, sizeof Unit.Facts))
    return std::nullopt;
  if (Unit.isCurrent() || Start.Version == FormerVersion)
    Unit.Variables.resize(Start.VariableCount);
  if (!Unit.Variables.empty() &&
      !Device.read(Unit.Variables.data(), Start.Variables,
                   Unit.Variables.size() * sizeof(abi::Variable)))
    return std::nullopt;
  auto Text = [&](uint64_t Address) {
    return Address ? readString(Device, Address) : "";
  };
  Unit.Kernels = Text(Unit.Facts.Kernels);
  Unit.Padded = Text(Unit.Facts.Padded);
  Unit.Summaries = Text(Unit.Facts.Summaries);
  // A former module's kernels have grown too, and must still fit their launch.
  constexpr uint64_t FormerPaddedOffset = 72;
  if (uint64_t Padded = 0;
      Start.Version == FormerVersion &&
      Device.read(&Padded, Link + FormerPaddedOffset, sizeof Padded))
    Unit.Padded = Text(Padded);
  return Unit;
}

std::string readString(Driver &Device, uint64_t Address) {
  constexpr uint32_t MaxLength = 1 << 26;
  uint32_t Length = 0;
  if (!Device.read(&Length, Address, sizeof Length) || Length > MaxLength)
    return "??";
  std::string Text(Length, '\0');
  return Device.read(Text.data(), Address + sizeof Length, Length) ? Text
                                                                   : "??";
}

DeviceSite readSite(Driver &Device, uint64_t Address) {
  constexpr size_t MaxDepth = 64;
  DeviceSite Result;
  for (abi::Site S{}; Address && Result.Frames.size() < MaxDepth &&
                      Device.read(&S, Address, sizeof S);
       Address = S.Caller ? Address + S.Caller : 0) {
    auto Text = [&](int32_t Offset) {
      return Offset ? readString(Device, Address + Offset) : "";
    };
    Result.Frames.push_back(
        {demangled(Text(S.Function)), Text(S.File), S.Line});
    Result.Note += Text(S.Note);
  }
  return Result;
}

bool ModuleLinks::add(uint64_t Link, uint64_t Doorbell) {
  Doorbells[Link] = Doorbell;
  return write(Link, Doorbell);
}

bool ModuleLinks::publish(const Contents &New) {
  if (New == Current)
    return true;
  Current = New;
  bool Done = true;
  for (auto [Link, Doorbell] : Doorbells)
    Done &= write(Link, Doorbell);
  return Done;
}

/// IsActive is written last, so that no kernel reads a field that is not set.
bool ModuleLinks::write(uint64_t Link, uint64_t Doorbell) {
  auto Write = [&](size_t Offset, const auto &Value) {
    return Device.write(Link + Offset, &Value, sizeof Value);
  };
  using abi::ModuleLink;
  const uint64_t Addresses[] = {Current.Runtime, Current.GuardPatterns,
                                Doorbell};
  const uint32_t Flags[] = {Current.Withholds, Current.IsActive};
  static_assert(offsetof(ModuleLink, Runtime) + sizeof Addresses ==
                    offsetof(ModuleLink, Withholds) &&
                offsetof(ModuleLink, Withholds) + sizeof Flags ==
                    offsetof(ModuleLink, Tables));
  return Write(offsetof(ModuleLink, Runtime), Addresses) &&
         (!Current.IsActive ||
          Write(offsetof(ModuleLink, Tables), Current.Tables)) &&
         Write(offsetof(ModuleLink, Withholds), Flags);
}

} // namespace gputaint

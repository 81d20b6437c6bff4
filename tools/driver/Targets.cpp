//===- Targets.cpp - Chooses the architectures of a build -----------------===//

#include "tools/driver/Targets.h"

#include "common/Architectures.h"
#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/Process.h"
#include "tools/driver/Clang.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Families.h"

#include "llvm/ADT/StringExtras.h"

namespace gputaint {
namespace {

/// The architectures that CUDA 12.8 lacks, and the release that first has each.
struct Introduction {
  unsigned Number, Major, Minor;
};
constexpr Introduction Introductions[] = {
    {88, 13, 0}, {103, 12, 9}, {110, 13, 0}, {121, 12, 9}};

bool removesArchitectures(const std::string &Word) {
  return Word.starts_with("--no-offload-arch=") ||
         Word.starts_with("--no-cuda-gpu-arch=");
}

void replaceArchitectures(Arguments &Words, const Arguments &Names) {
  std::erase_if(Words, [](const std::string &Word) {
    return namesArchitectures(Word) || removesArchitectures(Word);
  });
  for (const std::string &Name : Names)
    Words.push_back(ArchitectureFlag + Name);
}

/// Returns the one of \p Names to build for, since the emulator runs the code
/// of only one architecture. That is the newest up to sm_90, which the emulator
/// presents, or else the oldest after it.
Arguments emulatedForCuda(const Arguments &Names, const Toolkit &Kit) {
  constexpr unsigned Presented = 90;
  auto Rank = [](const SmName &Name) {
    return std::pair(Name.Number <= Presented ? Presented - Name.Number
                                              : Name.Number,
                     Name.Suffix != "a");
  };
  std::optional<SmName> Best;
  for (const std::string &Text : Names)
    if (std::optional<SmName> Name = SmName::parse(Text);
        Name && Name->isSupported(Kit) && (!Best || Rank(*Name) < Rank(*Best)))
      Best = Name;
  return Best ? Arguments{Best->text()} : Arguments();
}

/// Returns those of \p Names that the emulator can run.
Arguments emulatedForHip(Arguments Names) {
  std::erase_if(Names, [](const std::string &Name) {
    return !findArchitecture(AmdArchitectures, &AmdArchitecture::Name,
                             withoutFeatures(Name));
  });
  return Names;
}

void fitToEmulator(Arguments &Words, const BuildOptions &Options,
                   bool IsQuiet) {
  Arguments Names = architecturesIn(Words);
  Arguments Kept = Options.vendor() == Vendor::Cuda
                       ? emulatedForCuda(Names, Options.toolkit())
                       : emulatedForHip(Names);
  if (Kept.empty()) {
    Kept = {namesOf(Options.vendor()).DefaultArchitecture};
    std::erase(Names, "native");
    if (!Names.empty() && !IsQuiet)
      say("note: building for " + Kept.front() +
          ", which the emulator presents, in place of " + joined(Names));
  }
  replaceArchitectures(Words, Kept);
}

} // namespace

std::optional<SmName> SmName::parse(std::string_view Name) {
  size_t Start = Name.find('_') + 1;
  if (!isOneOf(Name.substr(0, Start), {"sm_", "compute_", "lto_"}))
    return std::nullopt;
  size_t End = Name.size() - (Name.ends_with('a') || Name.ends_with('f'));
  std::optional<uint64_t> Number = parseNumber(Name.substr(Start, End - Start));
  if (!Number || *Number > UINT16_MAX)
    return std::nullopt;
  return SmName{unsigned(*Number), std::string(Name.substr(End))};
}

std::string SmName::text() const { return concat("sm_", Number, Suffix); }

bool SmName::isSupported(const Toolkit &Kit) const {
  auto IsBefore = [&](unsigned Major, unsigned Minor) {
    return std::pair(Kit.Major, Kit.Minor) < std::pair(Major, Minor);
  };
  for (const Introduction &First : Introductions)
    if (First.Number == Number && IsBefore(First.Major, First.Minor))
      return false;
  const NvidiaArchitecture *Chip = findArchitecture(
      NvidiaArchitectures, &NvidiaArchitecture::Number, Number);
  return Chip && Chip->Suffixes.find(Suffix) != std::string_view::npos &&
         !(Suffix == "f" && IsBefore(12, 9));
}

std::vector<SmName> supportedArchitectures(const Toolkit &Kit) {
  std::vector<SmName> Names;
  for (const NvidiaArchitecture &Chip : NvidiaArchitectures)
    if (SmName Name{Chip.Number}; Name.isSupported(Kit))
      Names.push_back(Name);
  return Names;
}

std::string refusalOf(const SmName &Name, const Toolkit &Kit) {
  if (Name.Number < NvidiaArchitectures[0].Number)
    return concat(Name.text(), " is not supported; build for ",
                  NvidiaArchitectures[0].Name, " or later");
  Arguments Choices;
  for (const SmName &Each : supportedArchitectures(Kit))
    Choices.push_back(Each.text());
  return concat(Name.text(), " is not supported with CUDA ", Kit.release(),
                "; build for one of ", joined(Choices));
}

Arguments architecturesOfThisMachine(Vendor Which) {
  std::filesystem::path Tool =
      ExitOnErr(findClang()).parent_path() /
      (Which == Vendor::Cuda ? "nvptx-arch" : "amdgpu-arch");
  Arguments Names = shellWords(outputOf({Tool}).value_or(""));
  std::ranges::sort(Names);
  Names.erase(std::ranges::unique(Names).begin(), Names.end());
  return Names;
}

bool namesArchitectures(const std::string &Word) {
  return Word.starts_with(ArchitectureFlag) ||
         Word.starts_with("--cuda-gpu-arch=");
}

Arguments architecturesIn(const Arguments &Words) {
  Arguments Names;
  for (const std::string &Word : Words) {
    if (!namesArchitectures(Word) && !removesArchitectures(Word))
      continue;
    for (std::string_view Name :
         split(std::string_view(Word).substr(Word.find('=') + 1), ',')) {
      std::erase(Names, Name);
      if (namesArchitectures(Word))
        Names.emplace_back(Name);
      else if (Name == "all")
        Names.clear();
    }
  }
  return Names;
}

std::string_view withoutFeatures(std::string_view Name) {
  return Name.substr(0, Name.find(':'));
}

std::string joined(const Arguments &Names) { return llvm::join(Names, ", "); }

void fitArchitectures(Arguments &Words, const BuildOptions &Options,
                      bool IsQuiet) {
  if (std::ranges::none_of(Words, namesArchitectures))
    return;
  if (Options.emulates())
    fitToEmulator(Words, Options, IsQuiet);
  else
    for (const std::string &Text : architecturesIn(Words))
      if (std::optional<SmName> Name = SmName::parse(Text);
          Name && Name->Number < NvidiaArchitectures[0].Number)
        exitWithError(refusalOf(*Name, Options.toolkit()));
  replaceFamilies(Words, !Options.emulates());
}

void fitArchitectures(Arguments &Words) {
  fitArchitectures(Words, optionsOf(Words),
                   std::ranges::count(Words, "-w") != 0 ||
                       !hasRole(Words, Role::DeviceSource));
}

} // namespace gputaint

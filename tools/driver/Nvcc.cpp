//===- Nvcc.cpp - nvcc's options as clang's -------------------------------===//

#include "tools/driver/Nvcc.h"

#include "common/Text.h"
#include "tools/driver/Families.h"

#include <algorithm>
#include <iostream>

namespace gputaint {
namespace {

struct Translation {
  /// Both are lists. In Clang, `%` is each part of the value between commas.
  std::string_view Nvcc, Clang;
  bool TakesValue = false;
  /// If not empty, the one value that this row is for.
  std::string_view Only{};
};

constexpr Translation Translations[] = {
    {"expt-relaxed-constexpr expt-extended-lambda extended-lambda "
     "forward-unknown-to-host-compiler Wno-deprecated-gpu-targets",
     ""},
    {"lineinfo generate-line-info", "-gline-tables-only"},
    {"use_fast_math",
     "-fgpu-approx-transcendentals -fgpu-flush-denormals-to-zero"},
    {"dc device-c", "-fgpu-rdc -c"},
    {"rdc=true relocatable-device-code=true", "-fgpu-rdc"},
    {"ccbin compiler-bindir cudart threads Xcudafe diag-suppress", "", true},
    {"Xcompiler compiler-options", "%", true},
    {"Xptxas ptxas-options", "-Xcuda-ptxas %", true},
    {"maxrregcount", "-Xcuda-ptxas -maxrregcount=%", true},
    // ptxas takes each level of fast compilation with only one of -O.
    {"Ofc Ofast-compile", "", true, "0"},
    {"Ofc Ofast-compile", "-Xcuda-ptxas -O0 -Xcuda-ptxas -Ofc=%", true, "max"},
    {"Ofc Ofast-compile", "-Xcuda-ptxas -O1 -Xcuda-ptxas -Ofc=%", true},
    {"arch gpu-architecture", "--offload-arch=%", true},
    {"gencode generate-code", "--offload-arch=%", true},
};

void emit(const Translation &T, std::string_view Value, Arguments &Into) {
  std::string Architecture(Value.substr(0, Value.find(',')));
  if (size_t At = Architecture.find("compute_");
      At != std::string::npos && T.Clang.starts_with("--offload-arch"))
    Value = Architecture = "sm_" + Architecture.substr(At + 8);
  for (std::string_view Part : split(Value, ','))
    for (std::string_view Word : split(T.Clang, ' '))
      if (!Word.empty())
        Into.push_back(Word.ends_with('%')
                           ? concat(Word.substr(0, Word.size() - 1), Part)
                           : std::string(Word));
}

/// The emulator runs one image. It is the nearest to sm_90, older ones first.
void keepOneArchitecture(Arguments &All) {
  auto Distance = [](std::string_view Word) -> std::optional<uint64_t> {
    constexpr uint64_t Emulated = 90;
    if (!Word.starts_with("--cuda-gpu-arch=sm_") &&
        !Word.starts_with("--offload-arch=sm_"))
      return std::nullopt;
    std::optional Number = parseNumber(Word.substr(Word.find('_') + 1));
    return Number && *Number <= Emulated ? Emulated - *Number : Number;
  };
  uint64_t Best = UINT64_MAX;
  for (const std::string &Word : All)
    Best = std::min(Best, Distance(Word).value_or(Best));
  std::erase_if(All, [&](const std::string &Word) {
    return Distance(Word).value_or(Best) != Best;
  });
}

/// nvcc embeds PTX for `-arch=sm_90` and `-arch=compute_90`, but for `-gencode`
/// only if a name after `code=` starts with `compute_`.
bool asksForPtx(const Translation &T, std::string_view Value) {
  if (!T.Clang.starts_with("--offload-arch"))
    return false;
  if (size_t Code = Value.find("code="); Code != Value.npos)
    return Value.find("compute_", Code) != Value.npos;
  return Value.starts_with("sm_") || Value.starts_with("compute_");
}

/// The mode is an option of the driver's, or under CMake one of the plugin's.
bool erases(const Arguments &All) {
  bool Erases = true;
  for (const std::string &Word : All)
    if (Word.starts_with("--gputaint-mode=") ||
        Word.starts_with("-gputaint-mode="))
      Erases = !Word.ends_with("=track") && !Word.ends_with("=off");
  return Erases;
}

/// Embeds PTX for the architectures in \p Names, or says why it does not.
void embedPtx(const Arguments &Names, Arguments &All) {
  if (erases(All)) {
    if (std::ranges::count(All, "-w") == 0)
      std::cerr << "gputaint: warning: the PTX that was asked for is left out, "
                   "since the driver could compile it without the wipe; name "
                   "each architecture that the program must run on, as in "
                   "-gencode arch=compute_90,code=sm_90, or build with "
                   "--gputaint-mode=track\n";
    return;
  }
  All.emplace_back("--start-no-unused-arguments");
  // Clang knows a family such as sm_100f by the name of its first member.
  for (std::string_view Name : Names)
    All.push_back(concat("--cuda-include-ptx=",
                         Name.substr(0, Name.size() - Name.ends_with('f'))));
  All.emplace_back("--end-no-unused-arguments");
}

bool hasWord(const Arguments &All, std::string_view Suffix) {
  return std::ranges::any_of(All, [&](const std::string &Word) {
    return Word.starts_with('-') && Word.ends_with(Suffix);
  });
}

} // namespace

Arguments translateNvccOptions(const Arguments &Given) {
  Arguments Result, WithPtx;
  for (size_t I = 0; I < Given.size(); ++I) {
    std::string_view Word = Given[I],
                     Name = Word.substr(
                         std::min(Word.find_first_not_of('-'), Word.size()));
    std::string_view Key = Name.substr(0, Name.find('='));
    // What follows these is for another tool.
    bool IsOption =
        Name != Word &&
        (I == 0 || !(Given[I - 1].starts_with("-Xcuda") ||
                     Given[I - 1] == "-Xclang" || Given[I - 1] == "-Xlinker"));
    bool ValueIsNext = Key == Name && I + 1 < Given.size();
    std::string_view Value =
        ValueIsNext ? Given[I + 1]
                    : Name.substr(std::min(Key.size() + 1, Name.size()));
    const Translation *Found =
        std::ranges::find_if(Translations, [&](const Translation &T) {
          return IsOption && (T.Only.empty() || T.Only == Value) &&
                 std::ranges::count(split(T.Nvcc, ' '),
                                    T.TakesValue ? Key : Name) != 0;
        });
    if (Found == std::end(Translations)) {
      Result.emplace_back(Word);
      continue;
    }
    emit(*Found, Found->TakesValue ? Value : "", Result);
    if (asksForPtx(*Found, Value))
      WithPtx.push_back(Result.back().substr(Result.back().find('=') + 1));
    I += Found->TakesValue && ValueIsNext;
  }
  bool Emulates =
      hasWord(Result, "--emulate") || hasWord(Result, "-gputaint-emulate");
  replaceFamilies(Result, !Emulates);
  if (Emulates)
    keepOneArchitecture(Result);
  else if (!WithPtx.empty())
    embedPtx(WithPtx, Result);
  return Result;
}

} // namespace gputaint

//===- Families.cpp - Architectures such as sm_100f -----------------------===//

#include "tools/driver/Families.h"

#include "common/Architectures.h"
#include "common/Text.h"

#include <set>

namespace gputaint {

void replaceFamilies(Arguments &ForClang, bool ForGPU) {
  std::set<std::string> Families, Others;
  for (std::string &Word : ForClang) {
    if (!Word.starts_with("--offload-arch=") &&
        !Word.starts_with("--cuda-gpu-arch="))
      continue;
    size_t Start = Word.find('=') + 1;
    std::string Names;
    for (std::string_view Name :
         split(std::string_view(Word).substr(Start), ',')) {
      const NvidiaArchitecture *Chip =
          findArchitecture(NvidiaArchitectures, &NvidiaArchitecture::Name,
                           Name.substr(0, Name.size() - 1));
      bool IsFamily =
          Name.ends_with('f') && Chip && Chip->Suffixes.ends_with('f');
      Name = IsFamily ? Chip->Name : Name;
      (IsFamily ? Families : Others).emplace(Name);
      Names += concat(Names.empty() ? "" : ",", Name);
    }
    Word.replace(Start, Word.npos, Names);
  }
  for (const std::string &Name : ForGPU ? Families : std::set<std::string>()) {
    if (Others.contains(Name))
      throw UsageError(
          concat("one build cannot have both ", Name, " and ", Name, "f"));
    std::string Flag = FamilyFlag + Name;
    ForClang.insert(ForClang.end(),
                    {"--start-no-unused-arguments", useHooks(false),
                     "-Xcuda-ptxas", Flag, "-Xcuda-fatbinary", Flag,
                     "--end-no-unused-arguments"});
  }
}

} // namespace gputaint

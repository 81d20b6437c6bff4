//===- Families.cpp - Architectures such as sm_100f -----------------------===//

#include "tools/driver/Families.h"

#include "common/Architectures.h"
#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <set>

namespace gputaint {

void replaceFamilies(Arguments &ForClang, bool ForGPU) {
  std::set<std::string> Families, Others;
  for (std::string &Word : ForClang) {
    if (!namesArchitectures(Word))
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
      exitWithError(
          concat("one build cannot have both ", Name, " and ", Name, "f"));
    std::string Flag = FamilyFlag + Name;
    appendQuietly(ForClang, {useHooks(false), "-Xcuda-ptxas", Flag,
                             "-Xcuda-fatbinary", Flag});
  }
}

} // namespace gputaint

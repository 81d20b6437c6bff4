//===- IgnoreList.cpp - Functions that are not to be tracked --------------===//
//
// An ignore list names functions and source files, in the format of the
// sanitizers' special case lists. A listed function stays out of line and gets
// no shadow code, and a call to it is reported as `untracked`.
//
//===----------------------------------------------------------------------===//

#include "passes/prepare/Prepare.h"

#include "passes/analysis/Declarations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SpecialCaseList.h"

using namespace llvm;

namespace gputaint {
namespace {

constexpr StringLiteral Section = "gputaint";

/// Checks the list \p Text, and returns its entries for gputaint without a byte
/// order mark or spare white space. LLVM's parser would take such bytes for
/// part of a pattern, and would silently skip an entry of an unknown kind.
/// Every line keeps its number.
Expected<std::string> normalise(StringRef Text) {
  Text.consume_front("\xef\xbb\xbf");
  std::string Result;
  bool ForUs = true;
  unsigned Number = 0;
  for (StringRef Line : split(Text, '\n')) {
    auto Bad = [&, At = ++Number](const Twine &Why) {
      return createStringError(Twine(At) + ": " + Why);
    };
    Line = Line.trim();
    auto [Kind, Pattern] = Line.split(':');
    if (Line.contains('\0') || Line.contains('\r'))
      return Bad("expected UTF-8 text with LF or CRLF line ends");
    if (Line.consume_front("[")) {
      std::optional<GlobPattern> Name =
          Line.consume_back("]")
              ? expectedToOptional(GlobPattern::create(Line.trim(), 1024))
              : std::nullopt;
      if (!Name)
        return Bad("expected [section]");
      ForUs = Name->match(Section);
    } else if (ForUs && !Line.empty() && !Line.starts_with('#')) {
      if (!is_contained({"fun", "src", "mainfile"}, Kind.trim()) ||
          Pattern.trim().empty() || Pattern.contains('='))
        return Bad("expected fun:, src: or mainfile:, and a pattern");
      if (Error Failure = GlobPattern::create(Pattern.trim(), 1024).takeError())
        return Bad(toString(std::move(Failure)));
      Result += (Kind.trim() + ":" + Pattern.trim()).str();
    }
    Result += '\n';
  }
  return Result;
}

bool isListed(const Function &F, const SpecialCaseList &List) {
  auto Has = [&](StringRef Kind, StringRef Text) {
    return List.inSection(Section, Kind,
                          sys::path::remove_leading_dotslash(Text));
  };
  StringRef Main = F.getParent()->getSourceFileName();
  const DISubprogram *Debug = F.getSubprogram();
  SmallString<128> File(Debug ? Debug->getFilename() : Main), Absolute(File);
  if (Debug && !Debug->getDirectory().empty())
    sys::path::make_absolute(Debug->getDirectory(), Absolute);
  char *Plain = itaniumDemangle(F.getName(), false);
  bool ByName = Plain && Has("fun", Plain);
  std::free(Plain);
  return ByName || Has("fun", F.getName()) || Has("mainfile", Main) ||
         Has("src", File) || Has("src", Absolute);
}

} // namespace

Error applyIgnoreList(Module &M, StringRef Path) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createStringError("cannot read the ignore list '" + Path +
                             "': " + File.getError().message());
  Expected<std::string> Text = normalise((*File)->getBuffer());
  if (!Text)
    return createStringError(Path + ":" + toString(Text.takeError()));
  std::string Problem;
  std::unique_ptr<SpecialCaseList> List =
      SpecialCaseList::create(MemoryBuffer::getMemBuffer(*Text).get(), Problem);
  if (!List)
    return createStringError(Path + ": " + Problem);
  for (Function &F : M)
    if (!F.isDeclaration() && isListed(F, *List)) {
      F.addFnAttr(IgnoredAttribute);
      keepOutOfLine(F);
    }
  return Error::success();
}

} // namespace gputaint

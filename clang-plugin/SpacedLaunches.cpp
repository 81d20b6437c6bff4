//===- SpacedLaunches.cpp - Accepts `kernel << <1, 1 >> >()` --------------===//

#include "clang-plugin/SpacedLaunches.h"

#include <algorithm>

using namespace clang;

namespace gputaint {
namespace {

/// Returns \p Text with the brackets of its launches joined.
std::string joinBrackets(StringRef Text, const LangOptions &Language) {
  std::string Result = Text.str();
  Lexer Tokens(SourceLocation(), Language, Text.begin(), Text.begin(),
               Text.end());
  bool IsInLaunch = false, FollowsOperator = false;
  for (Token Each; !Tokens.LexFromRawLexer(Each);) {
    size_t End = Tokens.getBufferLocation() - Text.begin();
    size_t Next = std::min(Text.find_first_not_of(" \t", End), Text.size());
    StringRef Rest = Text.substr(Next);
    // `<<` followed by `<` starts a launch everywhere but in `operator<< <T>`.
    bool Opens = Each.is(tok::lessless) && Rest.starts_with('<') &&
                 !FollowsOperator,
         Closes = Each.is(tok::greatergreater) && IsInLaunch &&
                  Rest.consume_front(">") && Rest.ltrim().starts_with('(');
    if (Opens || Closes)
      std::swap(Result[End], Result[Next]);
    IsInLaunch = Opens || Each.is(tok::lesslessless) ||
                 (IsInLaunch && Each.isNot(tok::semi));
    FollowsOperator =
        Each.is(tok::raw_identifier) && Each.getRawIdentifier() == "operator";
  }
  return Result;
}

class BracketJoiner final : public PPCallbacks {
public:
  explicit BracketJoiner(Preprocessor &Reader) : Reader(Reader) {}

  void joinBracketsIn(OptionalFileEntryRef File) {
    // A file is rewritten only when it is first seen. Later, clang may still be
    // reading its old contents.
    if (!File || !Seen.insert(*File).second)
      return;
    SourceManager &Sources = Reader.getSourceManager();
    std::optional Old = Sources.getMemoryBufferForFileOrNone(*File);
    if (!Old)
      return;
    std::string New = joinBrackets(Old->getBuffer(), Reader.getLangOpts());
    if (New != Old->getBuffer())
      Sources.overrideFileContents(
          *File, llvm::MemoryBuffer::getMemBufferCopy(New, File->getName()));
  }

  void InclusionDirective(SourceLocation /*Hash*/, const Token & /*Keyword*/,
                          StringRef /*Name*/, bool /*IsAngled*/,
                          CharSourceRange /*Place*/, OptionalFileEntryRef File,
                          StringRef /*SearchPath*/, StringRef /*RelativePath*/,
                          const Module * /*Suggested*/, bool /*IsImported*/,
                          SrcMgr::CharacteristicKind Kind) override {
    if (SrcMgr::isSystem(Kind) && File)
      Seen.insert(*File);
    joinBracketsIn(File);
  }

private:
  Preprocessor &Reader;
  llvm::DenseSet<const FileEntry *> Seen;
};

} // namespace

void acceptSpacedLaunches(Preprocessor &Reader) {
  const SourceManager &Sources = Reader.getSourceManager();
  auto Joiner = std::make_unique<BracketJoiner>(Reader);
  if (FileID Main = Sources.getMainFileID(); Main.isValid())
    Joiner->joinBracketsIn(Sources.getFileEntryRefForID(Main));
  Reader.addPPCallbacks(std::move(Joiner));
}

} // namespace gputaint

//===- Command.cpp - gputaint report --------------------------------------===//

#include "tools/report/Command.h"

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/common/Files.h"
#include "tools/common/OptionParser.h"
#include "tools/report/Render.h"

#include <iostream>

using llvm::StringRef;

namespace gputaint::report {

namespace {

namespace fs = std::filesystem;

constexpr CommandOption ReportOptions[] = {
    {"--sarif", "write SARIF in place of text"},
    {"--html", "write a page in place of text"},
    {"--json", "write the merged report in place of text"},
    {"-o FILE", "write there in place of standard output"},
    {"--source-root=DIR",
     "where relative paths start; by default the current folder"},
    {"--source=masked|full|none",
     "the page's excerpts; masked hides literals and comments"},
    {"--row-width=[ALLOCATION:]BYTES",
     "the first width of a row in the page's pictures of taint"},
    {"--element-size=BYTES", "the first size of an element in those pictures"},
};

constexpr uint64_t MaxReportBytes = 1 << 30;

/// What the command line asks for.
struct Request {
  explicit Request(const Arguments &Given) {
    Options.SourceRoot = fs::current_path();
    for (const auto &[Name, Value, Word] : parseCommand(ReportOptions, Given))
      if (!Word.starts_with('-'))
        Inputs.push_back(Word);
      else if (!takeOption(Name, Value))
        exitWithError(concat("cannot use '", printable(Word), "'\n", usage()));
    if (Inputs.empty())
      exitWithError("report takes one or more files, as written with "
                    "GPUTAINT_OPTIONS=report=FILE");
  }

  /// Returns false for an unknown option, a bad value, or a second format.
  bool takeOption(StringRef Name, StringRef Value) {
    if (llvm::is_contained<StringRef>({"--sarif", "--html", "--json"}, Name))
      return std::exchange(Format, Name).empty();
    auto [Index, Width] =
        Value.contains(':') ? Value.split(':') : std::pair(StringRef(), Value);
    uint64_t Number = parseNumber(Width).value_or(0);
    if (Name == "-o")
      Output = Value;
    else if (Name == "--source-root=" && fs::is_directory(Value.str()))
      Options.SourceRoot = fs::absolute(Value.str());
    else if (Name == "--source=" && Value == "masked")
      Options.Source = Settings::Masked;
    else if (Name == "--source=" && Value == "full")
      Options.Source = Settings::Full;
    else if (Name == "--source=" && Value == "none")
      Options.Source = Settings::None;
    else if (Name == "--element-size=" && Width == Value && Number != 0)
      Options.ElementSize = Number;
    else if (Name == "--row-width=" && Number != 0 &&
             (Width == Value || parseNumber(Index)))
      Options.RowWidths[Index.str()] = Number;
    else
      return false;
    return true;
  }

  Arguments Inputs;
  std::string Format, Output = "-";
  Settings Options;
};

/// Reads and checks the report at \p Path. Each of its processes that does not
/// name a report yet gets that path, by which the output tells them apart.
llvm::Expected<Json> load(const std::string &Path) {
  std::error_code Failed;
  if (uint64_t Size = fs::file_size(Path, Failed);
      !Failed && Size > MaxReportBytes)
    return llvm::createStringError("it is larger than 1 GiB");
  if (fs::is_character_file(Path, Failed))
    return llvm::createStringError("it is a device");
  std::unique_ptr<llvm::MemoryBuffer> File;
  if (llvm::Error Failure = readFile(Path).moveInto(File))
    return Failure;
  llvm::Expected<Json> Report = parse(File->getBuffer());
  if (Report)
    for (Json &Process : (*Report)["processes"])
      if (Process["report"].get_ref<std::string &>().empty())
        Process["report"] = Path;
  return Report;
}

} // namespace

std::string usage() {
  return "report merges the reports of one or more processes. Its options "
         "are:\n" +
         describeOptions(ReportOptions);
}

void run(const Arguments &Given) {
  Request R(Given);
  std::vector<Json> Reports;
  for (const std::string &Path : R.Inputs) {
    if (std::error_code Missing; fs::equivalent(Path, R.Output, Missing))
      exitWithError(
          printable("the output would replace the report '" + Path + "'"));
    llvm::Expected<Json> Report = load(Path);
    if (!Report)
      exitWithError(printable(
          concat("cannot read '", Path, "': ", toString(Report.takeError()))));
    Reports.push_back(std::move(*Report));
  }
  Json Whole = merge(Reports);
  std::string Text;
  if (R.Format == "--sarif")
    Text = renderSarif(Whole, R.Options);
  else if (R.Format == "--html")
    Text = renderHtml(Whole, R.Options);
  else
    Text = R.Format == "--json" ? serialize(Whole) : renderText(Whole);
  if (R.Output != "-")
    ExitOnErr(writeFile(R.Output, Text));
  else if (!(std::cout << Text << std::flush))
    exitWithError("cannot write to standard output");
}

} // namespace gputaint::report

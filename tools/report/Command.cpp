//===- Command.cpp - gputaint report --------------------------------------===//

#include "tools/report/Command.h"

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/report/Render.h"

#include <iostream>

using llvm::StringRef;

namespace gputaint::report {

const char Usage[] =
    "report merges the reports of one or more processes. Its options are:\n"
    "  --sarif, --html, --json\n"
    "      write this in place of text\n"
    "  -o FILE\n"
    "      write there in place of standard output\n"
    "  --source-root=DIR\n"
    "      where relative paths start; by default the current folder\n"
    "  --source=masked|full|none\n"
    "      the page's excerpts; masked hides literals and comments\n"
    "  --row-width=[ALLOCATION:]BYTES, --element-size=BYTES\n"
    "      how the page first lays out the pictures of taint\n";

namespace {

namespace fs = std::filesystem;

constexpr uint64_t MaxReportBytes = 1 << 30;

struct Request {
  explicit Request(const Arguments &Given) {
    Options.SourceRoot = fs::current_path();
    for (size_t I = 0; I < Given.size(); ++I)
      if (Given[I] == "-o" && I + 1 < Given.size())
        Output = Given[++I];
      else if (!Given[I].starts_with('-'))
        Inputs.push_back(Given[I]);
      else if (!takeOption(Given[I]))
        throw UsageError(
            concat("cannot use '", printable(Given[I]), "'\n", Usage));
    if (Inputs.empty())
      throw UsageError("report takes one or more files, as written with "
                       "GPUTAINT_OPTIONS=report=FILE");
  }

  bool takeOption(StringRef Option) {
    if (llvm::is_contained<StringRef>({"--sarif", "--html", "--json"}, Option))
      return std::exchange(Format, Option).empty();
    auto [Name, Value] = Option.split('=');
    auto [Index, Width] =
        Value.contains(':') ? Value.split(':') : std::pair(StringRef(), Value);
    uint64_t Number = parseNumber(Width).value_or(0);
    if (Name == "--source-root" && fs::is_directory(Value.str()))
      Options.SourceRoot = fs::absolute(Value.str());
    else if (Option == "--source=masked")
      Options.Source = Settings::Masked;
    else if (Option == "--source=full")
      Options.Source = Settings::Full;
    else if (Option == "--source=none")
      Options.Source = Settings::None;
    else if (Name == "--element-size" && Width == Value && Number != 0)
      Options.ElementSize = Number;
    else if (Name == "--row-width" && Number != 0 &&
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

Json load(const std::string &Path) try {
  std::error_code Failed;
  if (uint64_t Size = fs::file_size(Path, Failed);
      !Failed && Size > MaxReportBytes)
    throw UsageError("it is larger than 1 GiB");
  if (fs::is_character_file(Path, Failed))
    throw UsageError("it is a device");
  Json Report = parse(readFile(Path)->getBuffer());
  for (Json &Process : Report["processes"])
    if (Process["report"].get_ref<std::string &>().empty())
      Process["report"] = Path;
  return Report;
} catch (const UsageError &Error) {
  throw UsageError(
      printable(concat("cannot read '", Path, "': ", Error.what())));
}

} // namespace

void run(const Arguments &Given) {
  Request R(Given);
  std::vector<Json> Reports;
  for (const std::string &Path : R.Inputs) {
    if (std::error_code Missing; fs::equivalent(Path, R.Output, Missing))
      throw UsageError(
          printable("the output would replace the report '" + Path + "'"));
    Reports.push_back(load(Path));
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
    writeFile(R.Output, Text);
  else if (!(std::cout << Text << std::flush))
    throw UsageError("cannot write to standard output");
}

} // namespace gputaint::report

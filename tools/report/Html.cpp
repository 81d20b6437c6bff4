//===- Html.cpp - A report as one page ------------------------------------===//
//
// The page has the report as JSON data, and the script in page.js, which builds
// all that the reader sees. The script only ever makes text nodes of the data.
// The page's security policy allows just that script and its style, so the page
// loads nothing and a report cannot inject code.
//
//===----------------------------------------------------------------------===//

#include "tools/report/Render.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/SHA256.h"

extern "C" const char PageStyleBegin[], PageStyleEnd[], PageScriptBegin[],
    PageScriptEnd[];

namespace gputaint::report {

std::string renderHtml(const Json &Report, const Settings &Options) {
  std::string Style(PageStyleBegin, PageStyleEnd),
      Script(PageScriptBegin, PageScriptEnd), Data;
  // With `<` and `>` escaped, the data cannot end its element or start a
  // comment.
  for (char C : serialize({{"report", Report},
                           {"excerpts", readExcerpts(Report, Options)},
                           {"rowWidths", Options.RowWidths},
                           {"elementSize", Options.ElementSize}}))
    Data += C == '<' ? "\\u003c" : C == '>' ? "\\u003e" : std::string(1, C);
  auto Hash = [](const std::string &Text) {
    return "'sha256-" +
           llvm::encodeBase64(
               llvm::SHA256::hash(llvm::arrayRefFromStringRef(Text))) +
           "'";
  };
  return "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" content=\""
         "default-src 'none'; style-src " +
         Hash(Style) + "; script-src " + Hash(Script) +
         "\">\n<title>gputaint report</title>\n<style>" + Style +
         "</style>\n<h1>gputaint report</h1>\n"
         "<noscript>This page needs JavaScript. Without --html, gputaint "
         "report "
         "prints text.</noscript>\n"
         "<script type=\"application/json\" id=\"data\">" +
         Data + "</script>\n<script>" + Script + "</script>\n</html>\n";
}

} // namespace gputaint::report

//===- Terminal.cpp - A report as text ------------------------------------===//
//
// Prints the findings with their routes, then the buffers that held secrets,
// and a summary. Names and paths come from the report's file, so each line is
// cleared of the characters that a terminal would act on.
//
//===----------------------------------------------------------------------===//

#include "tools/report/Render.h"

#include "common/Text.h"

namespace gputaint::report {
namespace {

/// The text lists at most this many allocations, and as many parts of pools.
constexpr size_t MaxBuffersShown = 20;

/// Builds the text of one merged report.
class Printer {
public:
  explicit Printer(const Json &Report) : Report(Report) {}

  std::string print() {
    size_t Failures = 0, Untracked = 0;
    for (const Json &Finding : Report["findings"]) {
      printFinding(Finding);
      Failures += fails(Finding, Report);
      Untracked += Finding["kind"] == "untracked";
    }
    size_t Tainted = 0;
    for (const Json &Allocation : Report["allocations"])
      if (!Allocation["tainted"].empty() && ++Tainted <= MaxBuffersShown)
        printAllocation(Allocation);
    printRest(Tainted);
    const Json &Parts = Report["parts"];
    for (size_t I = 0; I < std::min(Parts.size(), MaxBuffersShown); ++I)
      printPart(Parts[I]);
    printRest(Parts.size());
    if (Report["omitted_allocations"] != 0)
      line(describeOmitted(Report));
    for (const Json &Entry : Report["unmatched_sources"])
      line("warning: GPUTAINT_SOURCES entry '", Entry, "' marked nothing");
    const Json &Errors = Report["errors"];
    for (const Json &Error : Errors)
      line("error: ", Error);
    line("summary: ",
         Errors.empty() ? "" : counted(Errors.size(), "error") + ", ",
         counted(Failures, "finding"), ", ",
         counted(Untracked, "untracked place"), ", ",
         Report["suppressed"].size(), " suppressed, ", Report["launches"],
         Report["launches"] == 1 ? " launch, " : " launches, ",
         counted(Report["erased"], "byte"), " of global memory erased");
    return Text;
  }

private:
  /// Appends one line, with each control character in it replaced.
  template <typename... Parts> void line(const Parts &...Values) {
    Text += printable(concat(plain(Values)...)) + '\n';
  }

  /// Returns a value as text, without the quotes of a JSON string.
  template <typename T> static std::string plain(const T &Value) {
    if constexpr (std::is_same_v<T, Json>)
      if (Value.is_string())
        return Value;
    return concat(Value);
  }

  static std::string joined(const Json &List, std::string_view Separator) {
    std::string Result;
    for (const Json &Each : List)
      Result += concat(&Each == &List.front() ? "" : Separator, plain(Each));
    return Result;
  }

  void printStack(const Json &Stack) {
    for (size_t I = 0; I < Stack.size(); ++I)
      line("    #", I, ' ', Stack[I]["function"], ' ', locationOf(Stack[I]));
  }

  std::string nameOfProcess(size_t Index) const {
    const Json &Process = Report["processes"][Index];
    if (Process.contains("rank"))
      return concat("rank ", Process["rank"], " (", plain(Process["report"]),
                    ')');
    return Process["id"] == 0 ? plain(Process["report"])
                              : concat(plain(Process["report"]), " (process ",
                                       Process["id"], ')');
  }

  void printFinding(const Json &F) {
    line(F["kind"], ": ", F["message"]);
    printStack(F["stack"]);
    line("  ", counted(F["count"], "time"),
         F["bytes"] == 0 ? "" : ", " + counted(F["bytes"], "byte") + " in all");
    if (Report["processes"].size() > 1)
      for (size_t Process : F["processes"])
        line("  in ", nameOfProcess(Process));
    if (!F["sources"].empty())
      line("  may hold: \"", joined(F["sources"], "\", \""), '"');
    if (F.contains("range"))
      line("  first in ", describeRange(F["range"]));
    if (F.contains("kernel")) {
      const Json &Kernel = F["kernel"];
      line("  first by thread (", joined(Kernel["thread"], ","), ") of block (",
           joined(Kernel["block"], ","), ") of kernel ", Kernel["name"],
           Kernel["launch"].empty() ? "" : ", launched at");
      printStack(Kernel["launch"]);
    }
    for (const Json &Note : F["notes"])
      line("  ", Note);
    for (const Json &Route : F["routes"])
      for (const Json &Step : Route["steps"])
        line(&Step == &Route["steps"].front() ? "  route: " : "    then ",
             Step["text"]);
    line("");
  }

  /// Names the process of an allocation or a part, if there are several.
  std::string ownerOf(const Json &Buffer) const {
    return Report["processes"].size() > 1
               ? " of " + nameOfProcess(Buffer["process"])
               : "";
  }

  /// Prints how many of \p Buffers allocations or parts were left out, if any
  /// were.
  void printRest(size_t Buffers) {
    if (Buffers > MaxBuffersShown)
      line("... and ", Buffers - MaxBuffersShown,
           " more, which the HTML page and the JSON list");
  }

  void printLabels(const Json &Buffer) {
    for (const Json &Label : Buffer["labels"])
      line("  \"", Label["name"], "\" in ",
           Label.value("summarised", false) ? "at most " : "",
           counted(Label["bytes"], "byte"));
  }

  void printPart(const Json &Part) {
    line("part ", Part["name"], ownerOf(Part), ": returned ",
         counted(Part["returns"], "time"), " with ",
         counted(Part["bytes"], "tainted byte"), " in all, ", Part["erased"],
         " erased");
    printLabels(Part);
  }

  void printAllocation(const Json &A) {
    uint64_t Tainted = 0;
    for (const Json &Range : A["tainted"])
      Tainted += Range[1].get<uint64_t>() - Range[0].get<uint64_t>();
    line("allocation ", A["index"], ownerOf(A),
         A.value("summarised", false) ? ": at most " : ": ", Tainted, " of ",
         counted(A["size"], "byte"), " tainted at its end, ", A["erased"],
         " erased");
    printLabels(A);
  }

  const Json &Report;
  std::string Text;
};

} // namespace

std::string renderText(const Json &Report) { return Printer(Report).print(); }

} // namespace gputaint::report

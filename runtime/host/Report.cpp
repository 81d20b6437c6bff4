//===- Report.cpp - Merges findings and prints them -----------------------===//

#include "runtime/host/Report.h"

#include "runtime/host/Text.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <unistd.h>
#include <utility>

namespace gputaint {

namespace {

struct KindText {
  std::string_view Name, WhatHappened;
};

/// Indexed by abi::Finding.
constexpr KindText KindTexts[abi::FindingKinds] = {
    {"none", ""},
    {"leak-to-host", "copied to host memory that is not allowed"},
    {"leak-to-mapped",
     "stored in mapped or managed memory that is not allowed"},
    {"leak-to-printf", "printed by a kernel"},
    {"leak-to-sink", "stored in a forbidden buffer"},
    {"leak-to-unknown", "stored outside every known allocation"},
    {"residue", "left in memory without erasure"},
    {"erase-failed", ""},
    {"untracked", ""},
};

std::string describe(const Finding &F) {
  std::string Text = concat(nameOf(F.Kind), ": ");
  if (!F.Reason.empty())
    Text += F.Reason;
  else
    Text += concat(F.Bytes ? counted(F.Bytes, "secret byte")
                           : "output that a secret chose",
                   ' ', KindTexts[uint32_t(F.Kind)].WhatHappened);
  for (size_t I = 0; I < F.Frames.size(); ++I)
    Text += concat("\n    #", I, ' ', F.Frames[I].Function, ' ',
                   F.Frames[I].location());
  const char *Separator = "\n  may hold: ";
  for (const std::string &Name : F.Sources)
    Text += concat(std::exchange(Separator, ", "), '"', Name, '"');
  for (const std::string &Note : F.Notes)
    Text += "\n  " + Note;
  return Text;
}

std::string withProcessId(std::string Path) {
  for (size_t At = 0; (At = Path.find("%p", At)) != std::string::npos;)
    Path.replace(At, 2, std::to_string(getpid()));
  return Path;
}

} // namespace

std::string_view nameOf(abi::Finding Kind) {
  return KindTexts[uint32_t(Kind)].Name;
}

Finding &Report::add(Finding New) {
  std::string Place = concat(nameOf(New.Kind), '\n', New.Reason);
  for (const Frame &F : New.Frames)
    Place += concat('\n', F.Function, ' ', F.location());
  Finding *&Known = ByPlace[Place];
  if (!Known) {
    Known = &Findings.emplace_back(std::move(New));
    say(describe(*Known));
  } else {
    Known->Count += New.Count;
    Known->Bytes += New.Bytes;
    Known->Sources.merge(New.Sources);
  }
  return *Known;
}

size_t Report::failures() const {
  return std::ranges::count_if(Findings, [&](const Finding &F) {
    return Settings.Strict || F.Kind != abi::Finding::Untracked;
  });
}

void Report::addAllocation(uint64_t Index, AllocationSummary Summary) {
  if (!Settings.Report.empty())
    Allocations[Index] = std::move(Summary);
}

bool Report::finish(const std::vector<SourceRule> &Rules) const {
  for (const SourceRule &Rule : Rules)
    if (!Rule.Used)
      say(concat("warning: GPUTAINT_SOURCES entry '", Rule.Text,
                 "' never matched a copy from the host, so it marked nothing"));
  if (!Findings.empty() || Settings.Verbosity > 0) {
    auto Untracked =
        std::ranges::count(Findings, abi::Finding::Untracked, &Finding::Kind);
    say(concat("summary: ", counted(failures(), "finding"), ", ",
               counted(Untracked, "untracked place"), ", ", Launches,
               Launches == 1 ? " launch, " : " launches, ",
               counted(ErasedBytes, "byte"), " of global memory erased"));
  }
  if (Settings.Report.empty())
    return true;
  std::string Path = withProcessId(Settings.Report);
  std::ofstream File(Path);
  File << json(Rules);
  File.close();
  if (!File)
    say(concat("error: cannot write the report to '", Path,
               "': ", std::strerror(errno)));
  return File.good();
}

} // namespace gputaint

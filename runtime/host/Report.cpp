//===- Report.cpp - Merges findings and prints them -----------------------===//

#include "runtime/host/Report.h"

#include "common/Text.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <unistd.h>

namespace gputaint {
namespace {

/// Findings at further places are counted under one of each kind.
constexpr size_t MaxFindings = 4096;

/// A report lists this many ranges of one allocation, and this many in all.
/// Past that it joins neighbours.
constexpr uint64_t MaxRanges = 4096, MaxRangesInAll = 1 << 18;
/// It lists this many allocations, and then as many again that held a secret.
constexpr size_t MaxAllocations = 1 << 16;

/// It lists this many names of parts, and this many secrets for each.
constexpr size_t MaxParts = 4096, MaxLabelsOfPart = 256;

std::string withProcessId(std::string Path, bool IsForked) {
  if (IsForked && Path.find("%p") == std::string::npos) {
    std::filesystem::path Own(Path);
    Path = Own.replace_extension("%p" + Own.extension().string());
  }
  for (size_t At = 0; (At = Path.find("%p", At)) != std::string::npos;)
    Path.replace(At, 2, std::to_string(getpid()));
  return Path;
}

std::string placeOf(const Finding &F) {
  std::string Place =
      concat(nameOf(F.Kind), F.Withheld, F.Suppressed, '\n', F.Reason);
  for (const Frame &Each : F.Frames)
    Place += concat('\n', Each.Function, ' ', Each.location());
  if (F.Kind == abi::Finding::LeakToOther && F.Reason.empty())
    for (const Names *Each : {&F.Sources, &F.Allowed}) {
      Place += '\n';
      for (const std::string &Name : *Each)
        Place += Name + '\0';
    }
  return Place;
}

} // namespace

void Report::add(Finding New, Suppressions::Entry *Rule,
                 const std::function<void(Finding &)> &Explain) {
  // The program got zeros, which must not pass in silence.
  if (New.Withheld)
    Rule = nullptr;
  New.Suppressed = Rule != nullptr;
  if (Findings.size() >= MaxFindings && !ByPlace.contains(placeOf(New))) {
    New.Frames.clear();
    New.Reason =
        concat("more of this kind, beyond the first ", MaxFindings, " places");
  }
  Finding *&Known = ByPlace[placeOf(New)];
  bool IsFirst = !Known;
  if (IsFirst) {
    New.Node =
        Diagram.add({ReportDiagram::Node::Sink, std::string(nameOf(New.Kind))});
    Known = &Findings.emplace_back(std::move(New));
  } else {
    Known->Count += New.Count;
    Known->Bytes += New.Bytes;
  }
  Explain(*Known);
  if (IsFirst && Rule) {
    ++Rule->Matches;
  } else if (IsFirst) {
    Leaked |= abi::isLeak(Known->Kind);
    sayLines(Known->describe());
  }
}

void Report::addError(const std::string &Text) {
  if (Errors.insert(Text).second)
    say("error: " + Text);
}

size_t Report::failures() const {
  return std::ranges::count_if(Findings, [&](const Finding &F) {
    return !F.Suppressed &&
           (Settings.Strict || F.Kind != abi::Finding::Untracked);
  });
}

uint64_t Report::rangeLimit() const {
  return ListedRanges < MaxRangesInAll ? MaxRanges : 1;
}

void Report::describeTaint(AllocationRecord &Record, const TaintBitmap &Taint,
                           uint64_t Offset) const {
  if (Settings.Report.empty())
    return;
  uint64_t Covered = 0;
  for (auto [Begin, End] : Taint.ranges(rangeLimit())) {
    Record.Tainted.push_back({Offset + Begin, Offset + End});
    Covered += End - Begin;
  }
  Record.IsApproximate = Covered != Taint.count();
}

void Report::addAllocation(uint64_t Index, AllocationRecord Record) {
  if (Settings.Report.empty())
    return;
  if (Allocations.size() >= MaxAllocations * (Record.Tainted.empty() ? 1 : 2)) {
    ++OmittedAllocations;
    return;
  }
  ListedRanges += Record.Tainted.size();
  for (const auto &[Name, Own] : Record.Labels)
    ListedRanges += Own.Ranges.size();
  Allocations[Index] = std::move(Record);
}

void Report::addPart(const std::string &Name, uint64_t Returns, uint64_t Bytes,
                     const AllocationRecord &Record) {
  if (Settings.Report.empty())
    return;
  if (Parts.size() >= MaxParts && !Parts.contains(Name)) {
    ++OmittedAllocations;
    return;
  }
  PartRecord &All = Parts[Name];
  All.Returns += Returns;
  All.Bytes += Bytes;
  All.Erased += Record.Erased;
  for (const auto &[Secret, Own] : Record.Labels)
    if (All.Labels.size() < MaxLabelsOfPart || All.Labels.contains(Secret)) {
      All.Labels[Secret].Bytes += Own.Bytes;
      All.Labels[Secret].IsApproximate |= Record.Labels.size() > 1;
    }
}

void Report::printSummary() const {
  std::vector<std::string> Lines{""};
  size_t Untracked = 0;
  for (const Finding &F : Findings) {
    if (F.Suppressed)
      continue;
    Untracked += F.Kind == abi::Finding::Untracked;
    Frame Place = ownFrame(F.Frames);
    std::string Detail = F.Kind == abi::Finding::LeakToOther && F.Reason.empty()
                             ? quoted(F.Sources) + " to " + quoted(F.Allowed)
                             : F.Reason;
    Lines.push_back(concat("  ", nameOf(F.Kind),
                           Place.File.empty() ? "" : " at ", Place.location(),
                           ", ", counted(F.Count, "time"),
                           F.Bytes ? ", " + counted(F.Bytes, "byte") : "",
                           F.Withheld ? " withheld" : "",
                           Detail.empty() ? "" : " (" + Detail + ")"));
  }
  if (Lines.size() == 1 && Settings.Verbosity == 0)
    return;
  for (const Suppressions::Entry &Rule : Accepted.entries())
    if (Rule.Matches != 0 || Settings.Verbosity > 0)
      Lines.push_back(concat("  ", Rule.Matches, " suppressed by ", Rule.Kind,
                             ':', Rule.Pattern));
  Lines.front() =
      concat("summary: ", counted(failures(), "finding"), ", ",
             counted(Untracked, "untracked place"), ", ", Launches.load(),
             Launches == 1 ? " launch, " : " launches, ",
             counted(ErasedBytes, "byte"), " of global memory erased");
  sayLines(Lines);
}

bool Report::finish(const std::vector<SourceRule> &Rules, bool IsForked) {
  for (const SourceRule &Rule : Rules) {
    std::string Problem =
        concat("GPUTAINT_SOURCES entry '", Rule.Text,
               "' never matched a copy from the host, so it marked nothing");
    if (!Rule.Used && Settings.Strict)
      addError(Problem);
    else if (!Rule.Used)
      say("warning: " + Problem);
  }
  if (Stacks.isFull())
    say(concat("warning: past the first ", StackDepot::MaxWholeStacks,
               " call stacks, only the innermost frames were kept"));
  printSummary();
  if (Settings.Report.empty())
    return true;

  std::string Path = withProcessId(Settings.Report, IsForked),
              Text = json(Rules);
  std::ofstream File(Path);
  File << Text;
  File.close();
  if (!File)
    say(concat("error: cannot write the report to '", Path,
               "': ", std::strerror(errno)));
  return File.good();
}

} // namespace gputaint

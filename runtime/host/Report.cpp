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

/// Past this many distinct findings, further ones are merged into one for each
/// kind.
constexpr size_t MaxFindings = 4096;

/// The JSON lists at most this many ranges for one allocation, and this many in
/// all. Past that, neighbouring ranges are joined.
constexpr uint64_t MaxRanges = 4096, MaxRangesInAll = 1 << 18;
/// The JSON lists this many allocations, and then up to as many more that held
/// a secret.
constexpr size_t MaxAllocations = 1 << 16;

/// The JSON lists this many names of parts, and this many secrets for each.
constexpr size_t MaxParts = 4096, MaxLabelsOfPart = 256;

std::string withProcessId(std::string Path, bool IsForked) {
  if (IsForked && Path.find("%p") == std::string::npos) {
    std::filesystem::path Given(Path);
    Path = Given.replace_extension("%p" + Given.extension().string());
  }
  for (size_t At = 0; (At = Path.find("%p", At)) != std::string::npos;)
    Path.replace(At, 2, std::to_string(getpid()));
  return Path;
}

/// Returns the key under which repeats of a finding are merged.
std::string mergeKeyOf(const Finding &F) {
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
  // A withheld leak cannot be suppressed, since the program got zeros in place
  // of its data.
  if (New.Withheld)
    Rule = nullptr;
  New.Suppressed = Rule != nullptr;
  if (Findings.size() >= MaxFindings && !ByPlace.contains(mergeKeyOf(New))) {
    New.Frames.clear();
    New.Reason =
        concat("more of this kind, beyond the first ", MaxFindings, " places");
  }
  Finding *&Merged = ByPlace[mergeKeyOf(New)];
  bool IsFirst = !Merged;
  if (IsFirst) {
    New.Node =
        Diagram.add({ReportDiagram::Node::Sink, std::string(nameOf(New.Kind))});
    Merged = &Findings.emplace_back(std::move(New));
  } else {
    Merged->Count += New.Count;
    Merged->Bytes += New.Bytes;
  }
  Explain(*Merged);
  if (IsFirst && Rule) {
    ++Rule->Matches;
  } else if (IsFirst) {
    Leaked |= abi::isLeak(Merged->Kind);
    sayLines(Merged->describe());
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
  for (const auto &[Name, OfSecret] : Record.Labels)
    ListedRanges += OfSecret.Ranges.size();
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
  for (const auto &[Secret, OfSecret] : Record.Labels)
    if (All.Labels.size() < MaxLabelsOfPart || All.Labels.contains(Secret)) {
      All.Labels[Secret].Bytes += OfSecret.Bytes;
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

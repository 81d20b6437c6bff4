//===- Finding.cpp - A finding in words -----------------------------------===//

#include "runtime/host/Finding.h"

#include "common/Text.h"

namespace gputaint {
namespace {

constexpr size_t MaxRoutesShown = 3, MaxNamesShown = 16;

struct KindText {
  /// WhatHappened completes "4 secret bytes ...", or for a check of branches,
  /// addresses or divisions is the whole message. LastStep ends a route.
  std::string_view Name, WhatHappened, LastStep;
};

/// Indexed by abi::Finding.
constexpr KindText KindTexts[abi::FindingKinds] = {
    {"none", "", ""},
    {"leak-to-host", "copied to host memory that is not allowed",
     "copied to the host"},
    {"leak-to-mapped", "stored in mapped or managed memory that is not allowed",
     "stored in mapped or managed memory"},
    {"leak-to-printf", "printed by a kernel", "printed"},
    {"leak-to-sink", "stored in a forbidden buffer or through a sink",
     "stored in a sink"},
    {"leak-to-unknown", "stored outside every known allocation",
     "stored in unknown memory"},
    {"residue", "left in memory without erasure", "left behind"},
    {"erase-failed", "", "left behind"},
    {"untracked", "", "used"},
    {"secret-branch", "a branch depends on a secret", "decides a branch"},
    {"secret-address", "an address depends on a secret", "decides an address"},
    {"secret-division", "a secret is divided, or divides", "is divided"},
    {"leak-to-other", "", "put in another secret's place"},
};

bool isCheck(abi::Finding Kind) {
  return Kind > abi::Finding::Untracked && !abi::isLeak(Kind);
}

std::string describeIndex(const std::array<uint32_t, 3> &Index) {
  return concat('(', Index[0], ',', Index[1], ',', Index[2], ')');
}

std::string describeBytes(const Finding::Extent &Range) {
  auto [Begin, End] = Range.Bytes;
  return Range.Part.empty() ? concat('[', Begin, ", ", End, ')')
                            : concat(Begin, " to ", End);
}

void addFrames(std::vector<std::string> &Lines, const Stack &Frames) {
  for (size_t I = 0; I < Frames.size(); ++I)
    Lines.push_back(
        concat("    #", I, ' ', Frames[I].Function, ' ', Frames[I].location()));
}

} // namespace

std::string_view nameOf(abi::Finding Kind) {
  return KindTexts[uint32_t(Kind)].Name;
}

std::string quoted(const Names &All) {
  std::string Text;
  for (size_t Shown = 0; const std::string &Name : All)
    if (++Shown <= MaxNamesShown)
      Text += concat(Shown == 1 ? "" : ", ", '"', Name, '"');
  return All.size() > MaxNamesShown ? Text + ", and more" : Text;
}

std::string Finding::message() const {
  std::string_view What = KindTexts[uint32_t(Kind)].WhatHappened;
  if (!Reason.empty())
    return Reason;
  if (Kind == abi::Finding::LeakToOther)
    return concat(Sources.empty() ? "a secret" : quoted(Sources),
                  Sources.size() > 1 ? " reach" : " reaches",
                  " memory that allows only ",
                  Allowed.empty() ? "other secrets" : quoted(Allowed),
                  Withheld ? " (withheld)" : "");
  if (isCheck(Kind))
    return std::string(What);
  return concat(Bytes ? counted(Bytes, "secret byte")
                      : "output that a secret chose",
                ' ', What, Withheld ? " (withheld)" : "");
}

Step Finding::lastStep() const {
  Frame Place = ownFrame(Frames);
  return {concat(KindTexts[uint32_t(Kind)].LastStep,
                 Kernel.empty() ? ""
                                : concat(isCheck(Kind) ? " in " : " by ",
                                         shortName(Kernel), "()"),
                 Place.Line ? " at " + Place.location() : ""),
          Place};
}

std::vector<std::string> Finding::describe() const {
  std::vector<std::string> Lines{concat(nameOf(Kind), ": ", message())};
  addFrames(Lines, Frames);
  if (!Sources.empty() && Kind != abi::Finding::LeakToOther)
    Lines.push_back("  may hold: " + quoted(Sources));
  if (Range)
    Lines.push_back(concat("  ", Range->IsDestination ? "into" : "in",
                           " bytes ", describeBytes(*Range), " of ",
                           Range->Buffer));
  if (Thread && Block)
    Lines.push_back(concat("  first by thread ", describeIndex(*Thread),
                           " of block ", describeIndex(*Block),
                           Kernel.empty() ? "" : " of kernel ", Kernel,
                           LaunchFrames.empty() ? "" : ", launched at"));
  addFrames(Lines, LaunchFrames);
  for (const std::string &Note : Notes)
    Lines.push_back("  " + Note);
  for (size_t I = 0; I < std::min(Routes.size(), MaxRoutesShown); ++I)
    for (const Step &Each : Routes[I].Steps)
      Lines.push_back(
          (&Each == &Routes[I].Steps.front() ? "  route: " : "    then ") +
          Each.Text);
  return Lines;
}

} // namespace gputaint

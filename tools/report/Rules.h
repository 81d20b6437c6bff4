//===- Rules.h - What each kind of finding means ----------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_REPORT_RULES_H
#define GPUTAINT_TOOLS_REPORT_RULES_H

#include <string_view>

namespace gputaint::report {

/// The description of one kind of finding, which SARIF calls a rule.
struct Rule {
  /// The finding's `kind` in the JSON report.
  std::string_view Kind;
  /// A score from 0 to 10, by which tools such as GitHub's code scanning rank
  /// security alerts. They call 7 and more high, and less than 4 low.
  std::string_view Severity;
  std::string_view Title;
  /// What has happened, and what the user can do about it.
  std::string_view Meaning, Advice;
};

/// Returns the rule for \p Kind, or null if only a later release has that kind.
const Rule *findRule(std::string_view Kind);

} // namespace gputaint::report

#endif

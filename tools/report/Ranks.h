//===- Ranks.h - Joins routes across the reports of ranks -------*- C++ -*-===//
//
// A rank knows a route only from the call that received the secret. Such a
// route has the field "from", with the id of an entry in the sender's list of
// "sends". That entry has the route up to the send, which may have a "from" of
// its own:
//
//   rank 0: marked ... sent <--from-- rank 1: received ... sent <--from-- leak
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_REPORT_RANKS_H
#define GPUTAINT_TOOLS_REPORT_RANKS_H

#include "tools/report/Format.h"

namespace gputaint::report {

/// Extends each route of a merged report back to its mark, and connects sends
/// to receives in the diagram. If a sender's report is missing, the route
/// starts with a step that says so, and a later merge with that report
/// completes it.
void joinRanks(Json &Report);

} // namespace gputaint::report

#endif

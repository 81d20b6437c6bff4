//===- Command.h - gputaint report ------------------------------*- C++ -*-===//
//
// A program that runs under gputaint can store its findings as a JSON report,
// one file for each process. `gputaint report` turns any number of these into
// one result:
//
//   a.json -> parse() -+              +-> renderText()   for a terminal
//   b.json -> parse() -+-> merge() ->-+-> renderSarif()  for code scanning
//   ...                               +-> renderHtml()   as one page
//                                     +-> serialize()    as a report again
//
// A report may come from anywhere. So parse() in Format.h checks all of it
// once, and the renderers in Render.h treat its strings as text and never as
// markup.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_REPORT_COMMAND_H
#define GPUTAINT_TOOLS_REPORT_COMMAND_H

#include "tools/common/Flags.h"

namespace gputaint::report {

/// Returns the help for this command.
std::string usage();

/// Reads the reports that \p Given names, and writes them as one. After an
/// error it writes nothing, and ends the process.
void run(const Arguments &Given);

} // namespace gputaint::report

#endif

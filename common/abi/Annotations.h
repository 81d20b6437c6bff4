//===- Annotations.h - What the front end and the passes share --*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_ANNOTATIONS_H
#define GPUTAINT_COMMON_ABI_ANNOTATIONS_H

#include "common/abi/Module.h"

namespace gputaint::annotation {

/// The front end turns attributes into annotations that start so. A parameter's
/// or a variable's has a colon and its name after that.
constexpr char Prefix[] = "gputaint.";
constexpr char Secret[] = "gputaint.secret", Sink[] = "gputaint.sink",
               Declassify[] = "gputaint.declassify";
/// gputaint.h puts these on the parameters of its device functions, and the
/// last on a variable of the same size.
constexpr char MarkValue[] = "gputaint.mark", CleanValue[] = "gputaint.clean",
               TestValue[] = "gputaint.test", SizeOfValue[] = "gputaint.size";

} // namespace gputaint::annotation

/// The passes' library calls this when it has loaded the front end's. The
/// options are parsed later.
extern "C" __attribute__((visibility("default"))) void
    gputaintConnect(gputaint::abi::Mode (*ChosenMode)());

#endif

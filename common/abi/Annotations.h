//===- Annotations.h - What the front end and the passes share --*- C++ -*-===//
//
// The Clang plugin (the front end) checks gputaint's attributes and turns each
// into an LLVM annotation. The passes read those annotations from the IR. This
// header holds the strings on which the two must agree.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_ANNOTATIONS_H
#define GPUTAINT_COMMON_ABI_ANNOTATIONS_H

#include "common/abi/Module.h"

namespace gputaint::annotation {

/// Every annotation of gputaint's starts with this prefix. On a parameter or a
/// variable, the annotation ends with a colon and the name that was declared.
constexpr char Prefix[] = "gputaint.";
constexpr char Secret[] = "gputaint.secret", Sink[] = "gputaint.sink",
               Declassify[] = "gputaint.declassify";
/// gputaint.h puts the first three of these on the parameters of its device
/// functions that mark, clean and test a value. It puts SizeOfValue on a
/// variable of the same size as that value.
constexpr char MarkValue[] = "gputaint.mark", CleanValue[] = "gputaint.clean",
               TestValue[] = "gputaint.test", SizeOfValue[] = "gputaint.size";

} // namespace gputaint::annotation

/// The library of passes calls this function once it has loaded the front end's
/// library. Options have not been parsed by then, so the front end gets a
/// function that it can later ask for the mode.
extern "C" __attribute__((visibility("default"))) void
    gputaintConnect(gputaint::abi::Mode (*ChosenMode)());

#endif

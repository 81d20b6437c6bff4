//===- Interface.h - What the front end and the passes share ----*- C++ -*-===//

#ifndef GPUTAINT_CLANG_PLUGIN_INTERFACE_H
#define GPUTAINT_CLANG_PLUGIN_INTERFACE_H

/// The passes' library calls this when it has loaded the front end's. The
/// options are parsed later.
extern "C" __attribute__((visibility("default"))) void
gputaintConnect(bool (*IsTracking)());

#endif

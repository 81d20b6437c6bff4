//===- NvccQuestions.h - What build systems ask nvcc ------------*- C++ -*-===//
//
// CMake and PyTorch parse what nvcc prints, so the forms here are nvcc's.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCQUESTIONS_H
#define GPUTAINT_TOOLS_DRIVER_NVCCQUESTIONS_H

#include "tools/driver/NvccLine.h"

namespace gputaint {

/// Answers `--help`, `--version` or a request for the architectures, and
/// returns whether \p Line has one of these.
bool answerQuestion(const NvccLine &Line, const BuildOptions &Options);

/// Prints, for `--verbose`, where the toolkit's parts are and what is built.
void printSettings(const Toolkit &Kit, const Arguments &Architectures);

/// Prints, for `--verbose`, how a build system can link the objects itself.
void printHostLink(const BuildOptions &Options);

} // namespace gputaint

#endif

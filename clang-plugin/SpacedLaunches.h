//===- SpacedLaunches.h - Accepts `kernel << <1, 1 >> >()` ------*- C++ -*-===//
//
// Visual Studio's formatter puts a space inside the brackets of a launch. nvcc
// accepts that, so many programs have it, and clang does not. Before clang
// reads such a file, this moves each space behind its bracket, in memory. Every
// other token keeps its line and its column.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_CLANG_PLUGIN_SPACEDLAUNCHES_H
#define GPUTAINT_CLANG_PLUGIN_SPACEDLAUNCHES_H

#include "clang/Lex/Preprocessor.h"

namespace gputaint {

/// Covers the main file, and each header that is not the system's. It must be
/// called before the main file is entered.
void acceptSpacedLaunches(clang::Preprocessor &Reader);

} // namespace gputaint

#endif

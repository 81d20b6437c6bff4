//===- SpacedLaunches.h - Accepts `kernel << <1, 1 >> >()` ------*- C++ -*-===//
//
// Visual Studio's formatter puts a space inside the brackets of a launch. nvcc
// accepts that, so many programs have it, but clang does not. Before clang
// reads such a file, this moves each space behind its bracket, in memory. Every
// other token keeps its line and its column. This can go when clang's parser
// accepts the spaced form.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_CLANG_PLUGIN_SPACEDLAUNCHES_H
#define GPUTAINT_CLANG_PLUGIN_SPACEDLAUNCHES_H

#include "clang/Lex/Preprocessor.h"

namespace gputaint {

/// Makes \p Reader accept spaced launches in the main file, and in each header
/// that is not a system header. This must be called before the main file is
/// entered.
void acceptSpacedLaunches(clang::Preprocessor &Reader);

} // namespace gputaint

#endif

//===- NvccTranslation.h - nvcc's options as clang's ------------*- C++ -*-===//
//
// The table in NvccOptions.cpp translates the options that stand alone. The
// functions here translate those whose meaning depends on others, and put the
// result together. Both gputaint-nvcc and gputaint-clang++ use them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_NVCCTRANSLATION_H
#define GPUTAINT_TOOLS_DRIVER_NVCCTRANSLATION_H

#include "tools/driver/NvccLine.h"

namespace gputaint {

/// What `--default-stream per-thread` defines in every source.
constexpr char PerThreadMacro[] = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1";

/// Returns the words of \p Line that have one of \p Scopes.
Arguments wordsFor(const NvccLine &Line, unsigned Scopes);

/// Whether \p Line asks for relocatable device code.
bool isRelocatable(const NvccLine &Line);

/// Returns clang's options for what nvcc does to device code: its optimisation,
/// debug information, arithmetic and default stream. \p Optimises is false if
/// another option already sets the level.
Arguments deviceFlags(const NvccLine &Line, bool Optimises);

/// Returns the toolkit's full version, such as "13.0.88".
std::string fullVersion(const Toolkit &Kit);

/// Returns the definitions of `__CUDACC_VER_MAJOR__` and its kin.
Arguments versionMacros(const Toolkit &Kit);

/// Turns \p Line, which is in clang's grammar, into a command line without
/// nvcc's options, and fits its architectures to the build. \p ForDriver is
/// true if one of gputaint's compiler drivers will link the result, and false
/// if plain clang will.
Arguments translateForClang(const NvccLine &Line, bool ForDriver = true);

} // namespace gputaint

#endif

//===- AlsoErases.h - How a tracked module asks for erasure -----*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_ALSOERASES_H
#define GPUTAINT_COMMON_ABI_ALSOERASES_H

namespace gputaint::abi {

/// A module that is built in mode `both` defines a variable of this name. A
/// linked program's host code tells the runtime its mode. A module that is
/// loaded at run time has no host code, so the runtime looks for this variable.
constexpr char AlsoErasesSymbol[] = "__gputaint_also_erases";

} // namespace gputaint::abi

#endif

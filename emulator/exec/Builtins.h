//===- Builtins.h - Functions that generated code calls ---------*- C++ -*-===//
//
// A builtin is a C++ function of the emulator that compiled kernels call, for
// all that is not worth generating as IR: barriers, collectives, textures,
// printf and so on. The JIT defines each under its name, and
// Emitter::callBuiltin() emits a call. To add one, add a row to builtins().
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_EMULATOR_EXEC_BUILTINS_H
#define GPUTAINT_EMULATOR_EXEC_BUILTINS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace gputaint::emu {

struct Builtin {
  /// The symbol that generated code calls. It is `emu.` followed by a name of
  /// the emulator's own, or by that of the device library's function which the
  /// builtin replaces. A function that the back end calls keeps its usual name.
  llvm::StringRef Name;
  void *Address;
};

llvm::ArrayRef<Builtin> builtins();

} // namespace gputaint::emu

#endif

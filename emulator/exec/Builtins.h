//===- Services.h - Functions that generated code calls ---------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_EXEC_BUILTINS_H
#define GPUTAINT_EMULATOR_EXEC_BUILTINS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace gputaint::emu {

struct Builtin {
  /// `emu.` and then the emulator's own name, or that of the device library
  /// function that the service stands for. A function of the compiler's own
  /// library keeps its name.
  llvm::StringRef Name;
  void *Address;
};

llvm::ArrayRef<Builtin> builtins();

} // namespace gputaint::emu

#endif

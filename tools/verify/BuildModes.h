//===- BuildModes.h - The modes in which device code was built --*- C++ -*-===//
//
// The plugin defines a symbol in each module of device code, through which the
// runtime reaches the module (see common/abi/Module.h). Tracking and mode
// `erase` use different names, so the symbols show how the code was built.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_VERIFY_BUILDMODES_H
#define GPUTAINT_TOOLS_VERIFY_BUILDMODES_H

#include "common/abi/Module.h"

#include "llvm/ADT/StringRef.h"

namespace gputaint::verify {

/// The modes of the code in one cubin or code object. Both are set if
/// relocatable files of both kinds were linked into it.
struct BuildModes {
  /// Learns from the name of one of the binary's symbols.
  void addSymbol(llvm::StringRef Name) {
    Tracking |=
        Name == abi::ModuleLinkSymbol || Name.starts_with(abi::UnitLinkPrefix);
    Erasure |= Name == abi::ErasureLinkSymbol ||
               Name.starts_with(abi::UnitErasureLinkPrefix);
  }

  bool Tracking = false, Erasure = false;
};

} // namespace gputaint::verify

#endif

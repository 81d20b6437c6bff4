//===- ManagedVariables.h - Refuses host uses of __managed__ ----*- C++ -*-===//
//
// Clang has no `__managed__` variables for CUDA. gputaint/nvcc_compat.h makes
// them device variables, which is right for kernels and for the calls that take
// a symbol. Any other use by the host would reach an unrelated copy, and
// silently give a wrong result, so it is an error. This check can go when clang
// supports such variables.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_CLANG_PLUGIN_MANAGEDVARIABLES_H
#define GPUTAINT_CLANG_PLUGIN_MANAGEDVARIABLES_H

#include "clang/AST/ASTConsumer.h"
#include "clang/Lex/Preprocessor.h"

namespace gputaint {

std::unique_ptr<clang::ASTConsumer>
createManagedVariableChecker(clang::Preprocessor &Macros);

} // namespace gputaint

#endif

//===- Checks.h - Diagnoses misuse of the attributes ------------*- C++ -*-===//
//
// An attribute that silently had no effect would make a leak look clean. So it
// is an error to put one where it cannot work, such as on a host function or on
// a constant that clang folds into its uses.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_CLANG_PLUGIN_CHECKS_H
#define GPUTAINT_CLANG_PLUGIN_CHECKS_H

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"

namespace gputaint {

/// Whether one of gputaint's attributes has been parsed. Until then the checker
/// has nothing to do, unless declarations come from a precompiled header.
inline bool SawAttribute = false;

/// Creates the consumer that diagnoses misuse. It must come before the code
/// generator, so that it sees each declaration before code is emitted for it.
std::unique_ptr<clang::ASTConsumer> createChecker();

template <unsigned N>
clang::DiagnosticBuilder reportError(clang::ASTContext &Context,
                                     clang::SourceLocation Where,
                                     const char (&Format)[N]) {
  clang::DiagnosticsEngine &Engine = Context.getDiagnostics();
  return Engine.Report(
      Where, Engine.getCustomDiagID(clang::DiagnosticsEngine::Error, Format));
}

} // namespace gputaint

#endif

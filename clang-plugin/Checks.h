//===- Checks.h - Diagnoses misuse of the attributes ------------*- C++ -*-===//

#ifndef GPUTAINT_CLANG_PLUGIN_CHECKS_H
#define GPUTAINT_CLANG_PLUGIN_CHECKS_H

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"

namespace gputaint {

/// Until it is set, there is nothing to check, unless a header was precompiled.
inline bool SawAttribute = false;

/// It has to see each declaration before code is generated for it.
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

//===- SharedBarriers.h - Allows __shared__ cuda::barrier -------*- C++ -*-===//
//
// Clang rejects a __shared__ variable whose destructor is not empty. nvcc takes
// it and never runs the destructor, on which libcu++'s barriers and pipelines
// rely. So the barrier's destructor looks empty until the file has been parsed.
// Its code, for explicit calls, is generated after that.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_CLANG_PLUGIN_SHAREDBARRIERS_H
#define GPUTAINT_CLANG_PLUGIN_SHAREDBARRIERS_H

#include "clang/AST/ASTConsumer.h"

#include <memory>

namespace gputaint {

/// It has to come before the code generator.
std::unique_ptr<clang::ASTConsumer> createBarrierAdapter();

} // namespace gputaint

#endif

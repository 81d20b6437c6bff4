//===- SharedBarriers.h - Allows __shared__ cuda::barrier -------*- C++ -*-===//
//
// Clang rejects a __shared__ variable whose destructor is not empty. nvcc
// accepts it and never runs the destructor, and libcu++'s barriers and
// pipelines rely on that. So the body of cuda::barrier's destructor is hidden
// until the file has been parsed. It is put back before its code is generated,
// so that explicit calls still work. This can go when clang accepts such
// variables.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_CLANG_PLUGIN_SHAREDBARRIERS_H
#define GPUTAINT_CLANG_PLUGIN_SHAREDBARRIERS_H

#include "clang/AST/ASTConsumer.h"

#include <memory>

namespace gputaint {

/// Creates the consumer that hides the destructor's body and puts it back. It
/// must come before the code generator.
std::unique_ptr<clang::ASTConsumer> createBarrierAdapter();

} // namespace gputaint

#endif

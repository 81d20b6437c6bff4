//===- Divisions.h - Which instructions divide ------------------*- C++ -*-===//

#ifndef GPUTAINT_PASSES_ANALYSIS_DIVISIONS_H
#define GPUTAINT_PASSES_ANALYSIS_DIVISIONS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Marks a function of the vendor's that takes a remainder. It does so with
/// shifts and loops, so the call is what counts as the division.
constexpr llvm::StringLiteral DividesAttribute = "gputaint-divides";

/// Whether \p Name is such a function.
bool takesRemainder(llvm::StringRef Name);

/// The operands that \p I divides, or divides by. There are none if it is no
/// division, or one that every compiler replaces by a shift or a product.
llvm::SmallVector<llvm::Value *> dividedOperands(const llvm::Instruction &I,
                                                 const Target &T);

} // namespace gputaint

#endif

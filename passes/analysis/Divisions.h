//===- Divisions.h - Which instructions divide ------------------*- C++ -*-===//
//
// The time that a division takes can depend on its operands. So the check for
// constant time reports a division of a secret, or by one.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_DIVISIONS_H
#define GPUTAINT_PASSES_ANALYSIS_DIVISIONS_H

#include "passes/target/Target.h"

namespace gputaint {

/// Marks a function of the vendor's library that computes a remainder, such as
/// `fmod`. Its body uses shifts and loops instead of a division, so the call is
/// what counts as the division.
constexpr llvm::StringLiteral DividesAttribute = "gputaint-divides";

/// Whether \p Name is one of the functions that get DividesAttribute.
bool takesRemainder(llvm::StringRef Name);

/// Returns the operands that \p I divides, or divides by. The list is empty if
/// \p I is no division, or one that every compiler replaces by a shift or a
/// product.
llvm::SmallVector<llvm::Value *> dividedOperands(const llvm::Instruction &I,
                                                 const Target &T);

} // namespace gputaint

#endif

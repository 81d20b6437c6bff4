//===- IgnoredBytes.h - Operand bytes that cannot matter --------*- C++ -*-===//
//
// The optimiser drops a mask or a shift wherever the rest of the code does its
// work anyway: `(x >> 32) != 0` becomes `x > 0xffffffff`, and `(x >> 24) * 2`
// becomes `(x >> 23) & 510`. A bit-field is read with such code at every level.
// The bytes that the source had removed then reach an instruction which mixes
// all its operands. This analysis finds them again, so that they pass no taint.
//
// A value may thus be taken for clean although a secret changes some of its
// bits, but only bits that nothing reads.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_ANALYSIS_IGNOREDBYTES_H
#define GPUTAINT_PASSES_ANALYSIS_IGNOREDBYTES_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/Function.h"

namespace gputaint {

class IgnoredBytes {
public:
  /// Analyses \p F, which must not have been instrumented yet, because shadow
  /// code would count as a reader of its values.
  explicit IgnoredBytes(llvm::Function &F);

  /// Returns a mask of the bytes, in each lane of the operand \p U, which
  /// cannot change what the program reads of its user's result.
  uint64_t of(const llvm::Use &U) const { return Masks.lookup(&U); }

private:
  llvm::DenseMap<const llvm::Use *, uint64_t> Masks;
};

} // namespace gputaint

#endif

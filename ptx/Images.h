//===- Images.h - Texture and surface instructions --------------*- C++ -*-===//

#ifndef GPUTAINT_PTX_IMAGES_H
#define GPUTAINT_PTX_IMAGES_H

#include "ptx/Parser.h"

#include "llvm/ADT/SmallVector.h"

#include <array>

namespace gputaint::ptx {

/// A `tex`, `tld4`, `suld` or `sust`. It points into its statement.
struct ImageAccess {
  /// Nothing for cube maps, sparse images, offsets and depth comparisons.
  static std::optional<ImageAccess> of(const Statement &S);

  enum KindTy : uint8_t { Fetch, Sample, Gather, Load, Store } Kind;
  const Operand *Handle;
  /// Null for an axis that the image lacks. A layer is the last.
  std::array<const Operand *, 3> Coordinates;
  /// How many of them are not a layer.
  unsigned Axes;
  /// The registers that are read or written, and the bytes that each has.
  llvm::ArrayRef<Operand> Elements;
  unsigned ElementBytes;
};

} // namespace gputaint::ptx

#endif

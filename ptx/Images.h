//===- Images.h - Texture and surface instructions --------------*- C++ -*-===//

#ifndef GPUTAINT_PTX_IMAGES_H
#define GPUTAINT_PTX_IMAGES_H

#include "ptx/Parser.h"

#include "llvm/ADT/SmallVector.h"

#include <array>

namespace gputaint::ptx {

/// The operands of a `tex`, `tld4`, `suld` or `sust`. It points into its
/// statement, and so must not outlive that.
struct ImageAccess {
  /// Decodes \p S. Returns std::nullopt if it is another instruction, or uses
  /// cube maps, sparse images, offsets or depth comparisons.
  static std::optional<ImageAccess> of(const Statement &S);

  enum KindTy : uint8_t { Fetch, Sample, Gather, Load, Store } Kind;
  const Operand *Handle;
  /// The coordinate for each axis, or null for an axis that the image lacks. In
  /// a layered image, the last element is the layer.
  std::array<const Operand *, 3> Coordinates;
  /// The number of coordinates, not counting the layer.
  unsigned Axes;
  /// The registers that are read or written, each of which has ElementBytes
  /// bytes.
  llvm::ArrayRef<Operand> Elements;
  unsigned ElementBytes;
};

} // namespace gputaint::ptx

#endif

//===- Images.cpp - Texture and surface instructions ----------------------===//

#include "ptx/Images.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace gputaint::ptx {

std::optional<ImageAccess> ImageAccess::of(const Statement &S) {
  bool Stores = S.Opcode == "sust", IsSurface = Stores || S.Opcode == "suld";
  size_t Extras = S.has("grad") ? 2 : S.has("level");
  if (!(IsSurface ? S.has("b") : S.Opcode == "tex" || S.Opcode == "tld4") ||
      S.Operands.size() != 2 + Extras || S.Types.size() != (IsSurface ? 1 : 2))
    return std::nullopt;
  const Operand &Data = S.Operands[Stores], &Where = S.Operands[!Stores];
  if (Data.Kind != Operand::List || Where.Kind != Operand::Address ||
      Where.Parts.size() != 2 || Where.Parts[1].Parts.empty())
    return std::nullopt;

  ImageAccess A{
      Stores ? Store : Load,     &Where.Parts.front(), {}, 0, Data.Parts,
      S.Types.front().bits() / 8};
  if (!IsSurface)
    A.Kind = S.Types.back().isFloat() ? Sample : Fetch;
  if (S.Opcode == "tld4")
    A.Kind = Gather;
  bool Layered = S.has("a1d") || S.has("a2d");
  for (auto [Index, Geometry] : enumerate(std::array{"1d", "2d", "3d"}))
    if (S.has(Geometry) || S.has(std::string("a") + Geometry))
      A.Axes = Index + 1;
  // Some headers put the coordinates in braces, and some do not.
  ArrayRef<Operand> Given = Where.Parts[1].Parts;
  if (Given.front().Kind == Operand::List)
    Given = Given.front().Parts;
  size_t Bytes = A.Elements.size() * A.ElementBytes;
  if (A.Axes == 0 || Given.size() < A.Axes + Layered || Bytes == 0 ||
      (IsSurface ? Bytes > 32 : A.ElementBytes != 4 || Bytes != 16))
    return std::nullopt;
  for (unsigned Axis = 0; Axis < A.Axes; ++Axis)
    A.Coordinates[Axis] = &Given[Layered + Axis];
  if (Layered)
    A.Coordinates.back() = &Given.front();
  return A;
}

} // namespace gputaint::ptx

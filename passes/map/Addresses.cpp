//===- Addresses.cpp - Addresses at constant distances --------------------===//

#include "passes/map/Addresses.h"

#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

std::pair<AddressBase, int64_t> splitAddress(const Value *Pointer,
                                             const DataLayout &DL) {
  AddressBase Terms;
  uint64_t Fixed = 0;
  for (const GEPOperator *Step = nullptr;;
       Pointer = Step->getPointerOperand()) {
    Pointer = Pointer->stripPointerCasts();
    Step = dyn_cast<GEPOperator>(Pointer);
    unsigned Bits = DL.getIndexTypeSizeInBits(Pointer->getType());
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Constant(Bits, 0);
    if (!Step || !Step->collectOffset(DL, Bits, Indices, Constant))
      break;
    Fixed += Constant.getSExtValue();
    for (const auto &[Index, Scale] : Indices) {
      Value *Inner = Index, *Rest = nullptr;
      const APInt *Added = nullptr;
      bool IsUnsigned = match(Index, m_ZExt(m_Value(Inner)));
      match(Index, m_SExt(m_Value(Inner)));
      // The constant comes out of an extension only if the sum cannot wrap.
      bool IsWhole = Inner->getType()->getScalarSizeInBits() == Bits;
      while (IsUnsigned
                 ? match(Inner, m_NUWAddLike(m_Value(Rest), m_APInt(Added)))
                 : match(Inner, m_NSWAddLike(m_Value(Rest), m_APInt(Added))) ||
                       (IsWhole &&
                        match(Inner, m_Add(m_Value(Rest), m_APInt(Added))))) {
        Fixed += Scale.getSExtValue() *
                 (IsUnsigned ? Added->getZExtValue() : Added->getSExtValue());
        Inner = Rest;
      }
      Terms.emplace_back(Inner, IsUnsigned, Scale.getSExtValue());
    }
  }
  Terms.emplace_back(Pointer, 0, 0);
  sort(Terms);
  return {Terms, Fixed};
}

} // namespace gputaint

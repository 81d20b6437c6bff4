//===- Addresses.cpp - Addresses at constant distances --------------------===//

#include "passes/analysis/Addresses.h"

#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

SplitAddress::SplitAddress(Value *Pointer, const DataLayout &DL)
    : Base(Pointer) {
  uint64_t Fixed = 0;
  for (GEPOperator *Step = nullptr;; Base = Step->getPointerOperand()) {
    Base = Base->stripPointerCasts();
    Step = dyn_cast<GEPOperator>(Base);
    unsigned Bits = DL.getIndexTypeSizeInBits(Base->getType());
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
      Terms.push_back({Inner, IsUnsigned, Scale.getSExtValue()});
    }
  }
  constexpr unsigned OffsetBits = 48;
  if (isInt<OffsetBits>(int64_t(Fixed))) {
    Offset = int64_t(Fixed);
    return;
  }
  Base = Pointer;
  Terms.clear();
}

SplitAddress::Key SplitAddress::key() const {
  Key Result{Base, Terms};
  sort(Result.second);
  return Result;
}

} // namespace gputaint

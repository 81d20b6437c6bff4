//===- Addresses.cpp - Addresses at constant distances --------------------===//

#include "passes/analysis/Addresses.h"

#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

namespace {

/// Adds \p Whole to \p Terms. If its index is a sum, the variable parts go to
/// \p Terms one by one, and the constant parts are added to \p Fixed. A narrow
/// index is extended after the addition, so its sum may be taken apart only if
/// it cannot wrap. \p IsFull says that the index is as wide as an address, in
/// which case wrapping does no harm.
void addTerm(SplitAddress::Term Whole, bool IsFull,
             SmallVectorImpl<SplitAddress::Term> &Terms, uint64_t &Fixed) {
  constexpr size_t MaxTerms = 4;
  auto [Index, IsUnsigned, Scale] = Whole;
  for (SmallVector Work{Index}; !Work.empty();) {
    Value *Part = Work.pop_back_val(), *Left = nullptr, *Right = nullptr;
    bool IsSum =
        IsUnsigned
            ? match(Part, m_NUWAddLike(m_Value(Left), m_Value(Right)))
            : match(Part, m_NSWAddLike(m_Value(Left), m_Value(Right))) ||
                  (IsFull && match(Part, m_Add(m_Value(Left), m_Value(Right))));
    if (const APInt *Number = nullptr;
        match(Part, m_APInt(Number)) && Number->getBitWidth() <= 64)
      Fixed += uint64_t(Scale) *
               (IsUnsigned ? Number->getZExtValue() : Number->getSExtValue());
    else if (IsSum && (isa<Constant>(Right) ||
                       Terms.size() + Work.size() + 2 <= MaxTerms))
      Work.append({Left, Right});
    else
      Terms.push_back({Part, IsUnsigned, Scale});
  }
}

} // namespace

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
      Value *Inner = Index;
      bool IsUnsigned = match(Index, m_ZExt(m_Value(Inner)));
      match(Index, m_SExt(m_Value(Inner)));
      addTerm({Inner, IsUnsigned, Scale.getSExtValue()},
              Inner->getType()->getScalarSizeInBits() == Bits, Terms, Fixed);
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

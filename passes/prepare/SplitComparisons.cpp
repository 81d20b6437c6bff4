//===- SplitComparisons.cpp - Parts the tests that were merged ------------===//
//
// `a == 0 && b == 0` does not depend on b while a is clean and not zero. The
// optimiser makes it `(a | b) == 0`, which would be tainted whenever b is. This
// restores the two comparisons, whose `and` a clean false decides; see
// shadow/Zeros.cpp. The clean-up after tracking merges them again.
//
//===----------------------------------------------------------------------===//

#include "passes/prepare/Prepare.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

namespace {

/// A comparison that asks whether `(Subject & Mask) == Wanted`, or with
/// IsNegated the opposite.
struct BitTest {
  Value *Subject;
  APInt Mask, Wanted;
  bool IsNegated;
};

std::optional<BitTest> asBitTest(ICmpInst &Compare) {
  const APInt *C = nullptr, *Mask = nullptr;
  if (!match(Compare.getOperand(1), m_APInt(C)))
    return std::nullopt;
  Value *Subject = Compare.getOperand(0), *Inner = nullptr;
  unsigned Width = C->getBitWidth();
  APInt Zero = APInt::getZero(Width), Sign = APInt::getSignMask(Width);
  ICmpInst::Predicate How = Compare.getPredicate();
  if (Compare.isEquality()) {
    bool Differs = How == ICmpInst::ICMP_NE;
    if (match(Subject, m_And(m_Value(Inner), m_APInt(Mask))) &&
        C->isSubsetOf(*Mask))
      return BitTest{Inner, *Mask, *C, Differs};
    return BitTest{Subject, APInt::getAllOnes(Width), *C, Differs};
  }
  if (bool IfSet = false; isSignBitCheck(How, *C, IfSet)) {
    // The sign of an `and` is set only if both operands' signs are, and that of
    // an `or` is clear only if both are clear. So the test is put in the form
    // that findParts() can split.
    bool OfAnd = match(Subject, m_And(m_Value(), m_Value()));
    return BitTest{Subject, Sign, OfAnd ? Sign : Zero, IfSet != OfAnd};
  }
  if (How == ICmpInst::ICMP_ULT && C->isPowerOf2())
    return BitTest{Subject, -*C, Zero, false};
  if (How == ICmpInst::ICMP_UGT && C->isMask())
    return BitTest{Subject, ~*C, Zero, true};
  return std::nullopt;
}

/// Appends to \p Parts the values that must all pass \p Test for \p V to pass
/// it. Bits are clear in an `or` only if they are clear in both its operands,
/// and set in an `and` only if they are set in both.
void findParts(Value *V, const BitTest &Test, SmallVectorImpl<Value *> &Parts) {
  constexpr size_t MaxParts = 8;
  Parts.push_back(V);
  for (size_t Next = 0; Next < Parts.size() && Parts.size() < MaxParts;) {
    auto *Joined = dyn_cast<BinaryOperator>(Parts[Next]);
    if (Joined && !isa<Constant>(Joined->getOperand(1)) &&
        (Joined->getOpcode() == Instruction::Or
             ? Test.Wanted.isZero()
             : Joined->getOpcode() == Instruction::And &&
                   Test.Wanted == Test.Mask)) {
      Parts[Next] = Joined->getOperand(0);
      Parts.push_back(Joined->getOperand(1));
    } else {
      ++Next;
    }
  }
}

/// The optimiser merges tests of two fields of one word into one test under
/// both masks. If \p Compare may be such a test, this returns its mask divided
/// into bytes. Otherwise it returns the whole mask.
SmallVector<APInt> findFields(const ICmpInst &Compare, const BitTest &Test) {
  unsigned Width = Test.Mask.getBitWidth();
  if (Test.Subject == Compare.getOperand(0) || Width % 8 != 0)
    return {Test.Mask};
  SmallVector<APInt> Fields;
  for (unsigned Low = 0; Low < Width; Low += 8)
    if (APInt Field = Test.Mask & APInt::getBitsSet(Width, Low, Low + 8);
        !Field.isZero())
      Fields.push_back(Field);
  return Fields;
}

/// Splits a comparison of vectors into one for each lane. The vectoriser merges
/// comparisons with different constants, on either side, into one. Each gets
/// its constant on the right again, which is the form that asBitTest() and
/// IgnoredBytes know.
void splitLanes(ICmpInst &Compare) {
  auto *Ty = dyn_cast<FixedVectorType>(Compare.getType());
  auto ConstantAt = [&](unsigned Side, unsigned Lane) {
    return dyn_cast_or_null<ConstantInt>(
        findScalarElement(Compare.getOperand(Side), Lane));
  };
  if (!Ty || none_of(seq(Ty->getNumElements()), [&](unsigned Lane) {
        return ConstantAt(0, Lane) || ConstantAt(1, Lane);
      }))
    return;
  IRBuilder<> B(&Compare);
  Value *All = PoisonValue::get(Ty);
  for (unsigned Lane : seq(Ty->getNumElements())) {
    auto Side = [&](unsigned Index) -> Value * {
      Value *Fixed = ConstantAt(Index, Lane);
      return Fixed ? Fixed
                   : B.CreateExtractElement(Compare.getOperand(Index), Lane);
    };
    Value *Left = Side(0), *Right = Side(1);
    All = B.CreateInsertElement(
        All,
        isa<Constant>(Left)
            ? B.CreateICmp(Compare.getSwappedPredicate(), Right, Left)
            : B.CreateICmp(Compare.getPredicate(), Left, Right),
        Lane);
  }
  Compare.replaceAllUsesWith(All);
  Compare.eraseFromParent();
}

} // namespace

void splitComparisons(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Compare = dyn_cast<ICmpInst>(&I))
      splitLanes(*Compare);
  SmallVector<WeakTrackingVH> Replaced;
  for (Instruction &I : instructions(F)) {
    auto *Compare = dyn_cast<ICmpInst>(&I);
    std::optional<BitTest> Test = Compare ? asBitTest(*Compare) : std::nullopt;
    if (!Test)
      continue;
    SmallVector<Value *> Parts, Passed;
    findParts(Test->Subject, *Test, Parts);
    SmallVector<APInt> Fields = findFields(*Compare, *Test);
    if (Parts.size() * Fields.size() < 2)
      continue;
    IRBuilder<> B(Compare);
    for (Value *Part : Parts)
      for (const APInt &Field : Fields)
        Passed.push_back(B.CreateICmpEQ(
            B.CreateAnd(Part, Field),
            ConstantInt::get(Part->getType(), Test->Wanted & Field)));
    Value *All = B.CreateAnd(Passed);
    Compare->replaceAllUsesWith(Test->IsNegated ? B.CreateNot(All) : All);
    Replaced.emplace_back(Compare);
  }
  RecursivelyDeleteTriviallyDeadInstructions(Replaced);
}

} // namespace gputaint

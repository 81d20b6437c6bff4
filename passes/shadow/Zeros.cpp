//===- Zeros.cpp - Clean values that decide a result alone ----------------===//
//
// A clean zero decides a product or an `and`, whatever the other operand is,
// and a clean byte of ones decides an `or`. That is how programs mask out data
// which is not theirs, so such a result is clean. With -gputaint-zero=finite
// the same goes for a floating-point zero, and for an infinity in a sum, as
// long as the other operands are finite.
//
// Each such instruction costs a few tests at run time. None is emitted where it
// is known that no operand can decide, or that there is no taint to remove.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Effects.h"
#include "passes/shadow/FunctionTracker.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;

namespace gputaint {

namespace {

/// One number of an operand, and its taint.
class Number {
public:
  Number(const Arithmetic::Numbers &Row, unsigned Index, ArrayRef<Taint> Bytes)
      : Holder(Row.Holder), Format(Row.Format), Width(Row.Bits) {
    Index += Row.Skipped;
    unsigned PerLane = Holder->getType()->getScalarSizeInBits() / Width,
             Size = divideCeil(Width, 8);
    Lane = Index / PerLane;
    Shift = Index % PerLane * Width;
    ItsTaint = anyOf(Bytes.slice(size_t(Index) * Size, Size));
  }

  const Taint &taint() const { return ItsTaint; }
  bool isFloat() const { return Format; }

  /// \name What is known at compile time
  /// @{
  bool mayBeZero(const DataLayout &DL) const {
    if (!isFloat() && Holder->getType()->isIntOrIntVectorTy(Width) &&
        isKnownNonZero(Holder, DL))
      return false;
    return mayEqual(APInt::getZero(Width), DL);
  }
  bool mayBeOnes(const DataLayout &DL) const {
    return mayEqual(APInt::getAllOnes(Width), DL);
  }
  bool mayBeInfinite(const DataLayout &DL) const {
    return isFloat() && mayEqual(infinity(), DL);
  }
  /// @}

  /// \name Tests at run time
  /// They look at the bits, which no fast-math flag or flush mode affects.
  /// @{
  Value *isZero(IRBuilderBase &B) const { return B.CreateIsNull(magnitude(B)); }
  Value *isOnes(IRBuilderBase &B) const {
    return B.CreateICmpEQ(magnitude(B), B.getInt(APInt::getAllOnes(Width)));
  }
  Value *isInfinite(IRBuilderBase &B) const {
    return B.CreateICmpEQ(magnitude(B), B.getInt(infinity()));
  }
  Value *isFinite(IRBuilderBase &B) const {
    return B.CreateICmpULT(magnitude(B), B.getInt(infinity()));
  }
  Value *isNormal(IRBuilderBase &B) const {
    return B.CreateAnd(isFinite(B), B.CreateIsNotNull(exponent(B)));
  }
  /// Emits a test that the product with \p Other is finite, and that so is a
  /// sum of \p Count such products, even if each step is rounded.
  Value *hasFiniteProduct(IRBuilderBase &B, const Number &Other,
                          unsigned Count) const {
    unsigned Bias = APFloat::semanticsMaxExponent(*Format);
    Value *Fits = B.CreateICmpULT(B.CreateAdd(exponent(B), Other.exponent(B)),
                                  B.getIntN(Width, (3 * Bias) - Count));
    return B.CreateAnd({isFinite(B), Other.isFinite(B), Fits});
  }
  /// @}

private:
  APInt infinity() const { return APFloat::getInf(*Format).bitcastToAPInt(); }

  /// Whether the number may have the bits \p Pattern, as far as is known at
  /// compile time. The sign of a floating-point number is ignored.
  bool mayEqual(const APInt &Pattern, const DataLayout &DL) const {
    Value *V = Holder;
    if (auto *Vector = dyn_cast<Constant>(V); Vector && isVector())
      V = Vector->getAggregateElement(Lane);
    // Each use of an undefined value may see different bits, so a test of it
    // would prove nothing.
    if (!V || isa<UndefValue>(V))
      return false;
    KnownBits Known(Holder->getType()->getScalarSizeInBits());
    if (auto *Literal = dyn_cast<ConstantFP>(V))
      Known = KnownBits::makeConstant(Literal->getValueAPF().bitcastToAPInt());
    else if (V->getType()->isIntOrIntVectorTy())
      Known = computeKnownBits(V, DL);
    Known = Known.extractBits(Width, Shift);
    if (isFloat())
      Known.One.clearSignBit();
    return !Known.Zero.intersects(Pattern) && Known.One.isSubsetOf(Pattern);
  }

  bool isVector() const { return Holder->getType()->isVectorTy(); }

  /// Emits the number's bits, without the sign if it is in floating point.
  Value *magnitude(IRBuilderBase &B) const {
    if (Magnitude)
      return Magnitude;
    Value *V = isVector() ? B.CreateExtractElement(Holder, Lane) : Holder;
    V = B.CreateBitCast(V, B.getIntNTy(V->getType()->getScalarSizeInBits()));
    V = B.CreateTrunc(Shift ? B.CreateLShr(V, Shift) : V, B.getIntNTy(Width));
    return Magnitude =
               isFloat() ? B.CreateAnd(V, APInt::getSignedMaxValue(Width)) : V;
  }

  Value *exponent(IRBuilderBase &B) const {
    return B.CreateLShr(magnitude(B), APFloat::semanticsPrecision(*Format) - 1);
  }

  Value *Holder;
  const fltSemantics *Format;
  unsigned Width, Lane, Shift;
  Taint ItsTaint;
  mutable Value *Magnitude = nullptr;
};

/// Whether \p Hidden may be tainted while \p Decider is clean.
bool mayHide(const Taint &Decider, Taint Hidden) {
  Hidden.subtract(Decider);
  return !Hidden.isClean();
}

/// One pair of numbers that are combined, or one number that is added.
struct Term {
  Taint taint() const {
    return anyOf({Parts.front().taint(), Parts.back().taint()});
  }

  SmallVector<Number, 2> Parts;
  /// Whether each part, if it is clean, may decide the pair's result.
  bool Decides[2] = {};
  /// Whether the term, if it is clean, may decide the whole sum.
  bool DecidesSum = false;
};

/// Decides the taint of the lanes of one instruction.
class ZeroRule {
public:
  using ShadowOf = function_ref<Shadow(const Value *)>;
  /// Emits a taint that is clean where the i1 holds, and the given taint
  /// elsewhere.
  using Unless = function_ref<Taint(Value *, const Taint &)>;

  ZeroRule(const Arithmetic &A, ShadowOf Bytes, const DataLayout &DL)
      : Form(A.Form), Pairs(A.Pairs), Lanes(A.Lanes) {
    if (Pairs != 0) {
      Shadow Left = Bytes(A.Left.Holder), Right = Bytes(A.Right.Holder);
      for (unsigned Index = 0; Index < A.Lanes * Pairs; ++Index)
        Lanes[Index / Pairs].push_back(
            {{Number(A.Left, Index, Left), Number(A.Right, Index, Right)}});
    }
    for (const Arithmetic::Numbers &Row : A.Addends) {
      Shadow Added = Bytes(Row.Holder);
      for (auto [Index, Terms] : enumerate(Lanes))
        Terms.push_back({{Number(Row, Index, Added)}});
    }
    for (SmallVector<Term, 2> &Terms : Lanes)
      findDeciders(Terms, DL);
  }

  /// Returns all the taint whose roots emit() will read. If that is clean, the
  /// rule makes no difference to this instruction.
  const Taint &tested() const { return Tested; }

  /// Returns the taint of each lane.
  Shadow emit(IRBuilderBase &B, Roots &RootWords, Unless Drop) const {
    Shadow Result;
    for (ArrayRef<Term> Terms : Lanes) {
      Taint &Sum = Result.emplace_back();
      for (const Term &Each : Terms)
        Sum |= Each.Decides[0] || Each.Decides[1]
                   ? Drop(isDecided(B, RootWords, Each), Each.taint())
                   : Each.taint();
      if (any_of(Terms, [](const Term &Each) { return Each.DecidesSum; }))
        Sum = Drop(isSumDecided(B, RootWords, Terms), Sum);
    }
    return Result;
  }

private:
  void findDeciders(MutableArrayRef<Term> Terms, const DataLayout &DL) {
    Taint All;
    for (const Term &Each : Terms)
      All |= Each.taint();
    for (Term &Each : Terms) {
      // Only a dividend decides a quotient.
      size_t Deciders = Form == Arithmetic::Quotient ? 1 : 2;
      for (size_t Side = 0; Each.Parts.size() == 2 && Side < Deciders; ++Side) {
        const Number &Decider = Each.Parts[Side];
        Each.Decides[Side] = mayHide(Decider.taint(), Each.taint()) &&
                             (Form == Arithmetic::Or ? Decider.mayBeOnes(DL)
                                                     : Decider.mayBeZero(DL));
        if (Each.Decides[Side])
          Tested |= Each.taint();
      }
      Each.DecidesSum = mayHide(Each.taint(), All) &&
                        any_of(Each.Parts, [&](const Number &Part) {
                          return Part.mayBeInfinite(DL);
                        });
      if (Each.DecidesSum)
        Tested |= All;
    }
  }

  static Value *ifClean(IRBuilderBase &B, Roots &RootWords, const Taint &T,
                        Value *Holds) {
    return T.isClean() ? Holds
                       : B.CreateAnd(Holds, B.CreateNot(RootWords.test(T)));
  }

  Value *isDecided(IRBuilderBase &B, Roots &RootWords, const Term &Pair) const {
    SmallVector<Value *, 2> Ways;
    for (unsigned Side : {0, 1}) {
      if (!Pair.Decides[Side])
        continue;
      const Number &Decider = Pair.Parts[Side], &Other = Pair.Parts[1 - Side];
      Value *Holds =
          Form == Arithmetic::Or ? Decider.isOnes(B) : Decider.isZero(B);
      // A fast division takes a subnormal divisor for zero, and 0 / 0 is not 0.
      // So a divisor must be normal, and not only finite.
      if (Other.isFloat())
        Holds = B.CreateAnd(Holds, Form == Arithmetic::Quotient
                                       ? Other.isNormal(B)
                                       : Other.isFinite(B));
      // One side's test may be poison. It is frozen, so that it cannot spoil
      // the other side's.
      Ways.push_back(
          B.CreateFreeze(ifClean(B, RootWords, Decider.taint(), Holds)));
    }
    return B.CreateOr(Ways);
  }

  /// Emits a test that a clean infinity decides the sum of \p Terms. A clean
  /// product with an infinite factor is an infinity or a NaN, and no finite
  /// term changes either.
  Value *isSumDecided(IRBuilderBase &B, Roots &RootWords,
                      ArrayRef<Term> Terms) const {
    SmallVector<Value *, 3> Deciding, Harmless;
    for (const Term &Each : Terms) {
      const Number &First = Each.Parts.front(), &Last = Each.Parts.back();
      bool IsPair = Each.Parts.size() == 2;
      Harmless.push_back(IsPair ? First.hasFiniteProduct(B, Last, Pairs)
                                : First.isFinite(B));
      if (!Each.DecidesSum)
        continue;
      Value *Infinite = First.isInfinite(B);
      if (IsPair)
        Infinite = B.CreateOr(Infinite, Last.isInfinite(B));
      Deciding.push_back(ifClean(B, RootWords, Each.taint(), Infinite));
      Harmless.back() = B.CreateOr(Harmless.back(), Deciding.back());
    }
    return B.CreateAnd(B.CreateOr(Deciding), B.CreateAnd(Harmless));
  }

  Arithmetic::FormTy Form;
  unsigned Pairs;
  std::vector<SmallVector<Term, 2>> Lanes;
  Taint Tested;
};

} // namespace

/// Returns the arithmetic of \p I, whose effect is Compute. Returns
/// std::nullopt if no zero can change its taint.
std::optional<Arithmetic>
FunctionTracker::arithmeticWithZeros(const Instruction &I) const {
  if (!Context.ValueFilter.keeps(&I))
    return std::nullopt;
  std::optional<Arithmetic> A = arithmeticOf(I, Context.T);
  if (!A || (A->isFloat() && !Context.ValueFilter.options().FiniteZeros))
    return std::nullopt;
  // Hash functions have long chains of logic whose results are then mixed as a
  // whole. If all bytes of each operand have one taint, a single test of the
  // word gives the same answer there as a test of each byte.
  if (A->isBitwise() && isa<BinaryOperator>(I) && I.getType()->isIntegerTy() &&
      all_of(I.operands(),
             [&](const Use &U) {
               return !isa<Constant>(U) && all_equal(shadowOfUse(U));
             }) &&
      isOnlyMixed(I))
    return Arithmetic::of(A->Form, {I.getOperand(0), I.getOperand(1)}, 1);
  return A;
}

/// Returns the shadow of \p V, which is an operand of \p I or a literal in its
/// assembly.
Shadow FunctionTracker::shadowOfOperand(const Instruction &I,
                                        const Value *V) const {
  Shadow Bytes(taintBytes(V->getType(), DL));
  for (const Use &U : I.operands())
    if (U == V)
      for (auto [Byte, Passed] : zip_equal(Bytes, shadowOfUse(U)))
        Byte |= Passed;
  return Bytes;
}

Taint FunctionTracker::testedForZeros(const Instruction &I) const {
  std::optional<Arithmetic> A = arithmeticWithZeros(I);
  if (!A)
    return {};
  return ZeroRule(
             *A, [&](const Value *V) { return shadowOfOperand(I, V); }, DL)
      .tested();
}

bool FunctionTracker::trackZeros(Instruction &I) {
  std::optional<Arithmetic> A = arithmeticWithZeros(I);
  if (!A)
    return false;
  ZeroRule Rule(*A, [&](const Value *V) { return shadowOfOperand(I, V); }, DL);
  if (Rule.tested().isClean())
    return false;
  Shadow Result;
  for (const Taint &Lane :
       Rule.emit(B, RootWords, [&](Value *Decided, const Taint &T) {
         return choose(Decided, {Taint()}, T).front();
       }))
    Result.append(taintBytes(I.getType(), DL) / A->Lanes, Lane);
  setShadow(I, std::move(Result));
  return true;
}

} // namespace gputaint

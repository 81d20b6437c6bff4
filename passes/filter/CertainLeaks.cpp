//===- CertainLeaks.cpp - Leaks that need no run to be seen ---------------===//
//
// Finds the stores that put a declared secret in a declared sink whenever they
// run, so that the compiler can warn of them. The filter asks what may be
// tainted. This analysis asks what must be, so it follows only plain data flow
// within one function, and gives up at every phi, select or call to another
// function.
//
//===----------------------------------------------------------------------===//

#include "passes/analysis/Declarations.h"

#include "common/abi/Annotations.h"
#include "passes/analysis/Effects.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallBitVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gputaint {
namespace {

/// Returns the name of the parameter, declared \p As, from which \p Pointer is
/// certainly derived. Returns std::nullopt if there is none.
std::optional<StringRef> parameterOf(const Value *Pointer, Declared As) {
  for (; isa<GetElementPtrInst, AddrSpaceCastInst>(Pointer);
       Pointer = cast<Instruction>(Pointer)->getOperand(0))
    if (std::optional<AnnotationMarker> Found = markerOf(*Pointer);
        Found && declaredAs(*Pointer) == As)
      return Found->Name;
  return std::nullopt;
}

/// The taint that a value is sure to have, and the name of its secret.
struct CertainTaint {
  StringRef Secret;
  /// The bytes that are tainted on every path.
  SmallBitVector Bytes;
};

/// Whether \p I has an operand that could be a clean zero, or the like, and so
/// make its result clean; see shadow/Zeros.cpp.
bool mayBeCleared(const Instruction &I, const Target &T,
                  const DenseMap<const Value *, CertainTaint> &Tainted) {
  std::optional<Arithmetic> A = arithmeticOf(I, T);
  return A && !A->isFloat() &&
         any_of(ArrayRef<const Value *>{A->Left.Holder, A->Right.Holder},
                [&](const Value *V) {
                  return !isa<Constant>(V) && !Tainted.contains(V);
                });
}

/// Returns the taint that the result of \p I is sure to get from its operands.
CertainTaint compute(const Instruction &I, const Effect &E,
                     const DenseMap<const Value *, CertainTaint> &Tainted) {
  CertainTaint Result{
      "", SmallBitVector(taintBytes(I.getType(), I.getDataLayout()))};
  for (auto [Index, Operand] : enumerate(dataOperands(I))) {
    auto Found = Tainted.find(Operand);
    if (Found == Tainted.end())
      continue;
    const SmallBitVector &In = Found->second.Bytes;
    Result.Secret = Found->second.Secret;
    if (E.Flow.empty() && (In.all() || laneCount(I.getType()) == 1))
      Result.Bytes.set();
    for (auto [Byte, Sources] : enumerate(E.Flow))
      for (ByteSpan Span : Sources)
        for (unsigned From = Span.Begin;
             Span.Operand == Index && From < Span.End; ++From)
          Result.Bytes[Byte] = Result.Bytes[Byte] || In[From];
  }
  return Result;
}

} // namespace

SmallVector<CertainLeak> findCertainLeaks(Function &F, const Target &T) {
  SmallVector<CertainLeak> Leaks;
  DenseMap<const Value *, CertainTaint> Tainted;
  if (F.hasFnAttribute(CleanStoresAttribute))
    return Leaks;
  for (const BasicBlock *BB : ReversePostOrderTraversal<Function *>(&F))
    for (const Instruction &I : *BB) {
      Effect E = effectOf(I, T);
      std::optional<StringRef> Secret;
      if (std::optional<AnnotationMarker> Found = markerOf(I);
          Found && E.Kind == Effect::MarkSecret)
        Secret = Found->Name;
      else if (E.Kind == Effect::Load || E.Kind == Effect::Copy)
        Secret =
            parameterOf(I.getOperand(E.Kind == Effect::Copy ? 1 : E.Pointer),
                        Declared::Secret);
      else if (auto Data = E.writes() ? Tainted.find(I.getOperand(E.Data))
                                      : Tainted.end();
               Data != Tainted.end())
        Secret = Data->second.Secret;

      if (Secret && !E.writes())
        Tainted[&I] = {
            *Secret,
            SmallBitVector(taintBytes(I.getType(), F.getDataLayout()), true)};
      else if (CertainTaint Result =
                   E.Kind == Effect::Compute && !mayBeCleared(I, T, Tainted)
                       ? compute(I, E, Tainted)
                       : CertainTaint();
               Result.Bytes.any())
        Tainted[&I] = Result;
      else if (std::optional<StringRef> Sink =
                   Secret ? parameterOf(I.getOperand(E.Pointer), Declared::Sink)
                          : std::nullopt;
               Secret && Sink)
        Leaks.push_back({&I, *Secret, *Sink});
    }
  return Leaks;
}

} // namespace gputaint

//===- Calls.cpp - Taint into and out of functions ------------------------===//
//
// Passes taint to tracked callees and back, in the way that Signature.h
// describes. Calls to the device heap and to `printf` are handed to the device
// runtime instead.
//
//===----------------------------------------------------------------------===//

#include "passes/shadow/FunctionTracker.h"

using namespace llvm;

namespace gputaint {

/// Gives the arguments the taint that the caller has passed. A kernel has none
/// to receive, since its parameters are clean.
void FunctionTracker::bindParameters() {
  if (!OwnSignature)
    return;
  Shadow All =
      RootWords.addWords(to_vector_of<Value *>(make_pointer_range(
                             drop_begin(F.args(), Original.arg_size() + 1))),
                         OwnSignature->ParameterRoots);
  ArrayRef<Taint> Rest = All;
  for (auto [Count, Arg] : zip_first(OwnSignature->ArgumentRoots, F.args())) {
    if (Count != 0)
      setShadow(Arg, Shadow(Rest.take_front(Count)));
    Rest = Rest.drop_front(Count);
  }
  CallerControl = anyOf(OwnSignature->HasDirectTaint ? bindCauses(Rest) : Rest);
}

void FunctionTracker::trackCall(CallBase &Call) {
  const Signature &Callee = Context.Signatures.at(Call.getCalledFunction());
  Shadow Passed;
  for (auto [Count, Arg] : zip(Callee.ArgumentRoots, Call.args()))
    if (Count != 0)
      Passed.append(shadowOf(Arg));
  if (Callee.HasControl)
    Passed.push_back(control());
  if (Callee.HasDirectTaint)
    Passed.append(causesOfArguments(Call));

  SmallVector<Value *> Results =
      Callee.emitCall(B, to_vector_of<Value *>(Call.args()),
                      ShadowPlaces.areas(), RootWords.masks(Passed));
  if (Callee.ResultRoots != 0) {
    Shadow Returned =
        RootWords.addWords(ArrayRef(Results).drop_front(), Callee.ResultRoots);
    if (Callee.HasDirectTaint)
      DirectTaints[Results.front()] = Returned.pop_back_val();
    setShadow(*Results.front(), std::move(Returned));
  }
  Results.front()->takeName(&Call);
  Call.replaceAllUsesWith(Results.front());
  Context.Replaced.push_back(&Call);
}

void FunctionTracker::trackReturn(ReturnInst &Return) {
  if (!OwnSignature || OwnSignature->ResultRoots == 0)
    return;
  // A secret may decide which of several returns is reached, so the result gets
  // the control taint of the open regions.
  Shadow Bytes = shadowOf(Return.getReturnValue());
  taintAll(Bytes, localControl());
  if (OwnSignature->HasDirectTaint)
    Bytes.push_back(directTaintOf(Return.getReturnValue()));
  if (F.hasFnAttribute(CleanResultAttribute))
    Bytes = Shadow(Bytes.size());
  Value *Record = B.CreateInsertValue(PoisonValue::get(F.getReturnType()),
                                      Return.getReturnValue(), 0);
  for (auto [Index, Mask] : enumerate(RootWords.masks(Bytes)))
    Record = B.CreateInsertValue(Record, Mask, Index + 1);
  Return.setOperand(0, Record);
}

void FunctionTracker::trackHeap(CallBase &Call, const Effect &E) {
  Value *Operand = Call.getArgOperand(0);
  if (E.Kind == Effect::Release) {
    call(B, calls::Freeing, B.CreateBitOrPointerCast(Operand, B.getInt64Ty()),
         Context.Tables.event(Call, abi::Finding::Residue));
    return;
  }
  setUniform(Call, taintOf(Operand));
  B.SetInsertPoint(Call.getNextNode());
  call(B, calls::Allocated, B.CreateBitOrPointerCast(&Call, B.getInt64Ty()),
       Operand);
}

void FunctionTracker::trackPrint(CallBase &Call) {
  ModuleTables &Tables = Context.Tables;
  Value *Format = Call.getArgOperand(0), *Values = Call.getArgOperand(1);
  Value *Withheld =
      call(B, calls::Printf, ShadowPlaces.areas(), Format, Values,
           RootWords.any(control() | taintOf(Format) | taintOf(Values)),
           Tables.event(Call, abi::Finding::LeakToPrintf),
           Tables.event(Tables.missedLoad(Call)));
  skipIf(Call, Withheld);
}

void FunctionTracker::trackPrintPart(CallBase &Call, const Effect &E) {
  Taint Any = control();
  Value *Bytes = B.getInt32(0);
  for (Value *Operand : Call.args()) {
    Any |= taintOf(Operand);
    if (E.Kind == Effect::PrintValues && !taintOf(Operand).isClean())
      Bytes = B.CreateAdd(Bytes, RootWords.count(shadowOf(Operand)));
  }
  bool IsString = E.Kind == Effect::PrintString;
  ModuleTables &Tables = Context.Tables;
  Value *Withheld =
      call(B, calls::PrintPart, ShadowPlaces.areas(),
           IsString ? Call.getArgOperand(E.Pointer) : nullptr,
           IsString ? Call.getArgOperand(E.Data) : B.getInt64(0), Bytes,
           RootWords.any(Any), Tables.event(Call, abi::Finding::LeakToPrintf),
           Tables.event(Tables.missedLoad(Call)));
  // A part that is withheld is still sent, but empty, so that the message stays
  // well formed. The first two operands and the last say which message it is
  // and where in it, and must not change.
  for (unsigned Index = IsString ? 1 : 2; Index + 1 < Call.arg_size(); ++Index)
    if (Value *Operand = Call.getArgOperand(Index);
        IsString || !taintOf(Operand).isClean())
      Call.setArgOperand(
          Index, B.CreateSelect(B.CreateIsNull(Withheld), Operand,
                                Constant::getNullValue(Operand->getType())));
}

} // namespace gputaint

//===- PtxExit.cpp - Brings an exit out of inline PTX ---------------------===//
//
// A thread that exits inside inline PTX would skip the kernel's epilogue, and
// so its wipes. This file rewrites such assembly to set a flag and jump to its
// own end instead. A branch on the flag then leads to a plain exit, which
// prepareModule() turns into a `ret`.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Renumbers the operands in \p Text to make room for one more output, which
/// comes after the existing \p Outputs and before the inputs.
std::string shiftInputs(StringRef Text, unsigned Outputs) {
  std::string Result;
  while (!Text.empty()) {
    StringRef Lead = Text.take_front(
        Text.starts_with("$$") || Text.starts_with("${") ? 2 : 1);
    Result += Lead;
    Text = Text.drop_front(Lead.size());
    if (unsigned Number = 0;
        (Lead == "$" || Lead == "${") && !Text.consumeInteger(10, Number))
      Result += utostr(Number + (Number >= Outputs));
  }
  return Result;
}

/// Returns \p Text with each `exit` replaced by code that sets operand \p Flag
/// and jumps to the end. Returns std::nullopt if there is no `exit`.
std::optional<std::string> replaceExits(StringRef Text, unsigned Flag) {
  static const Regex Exit(
      "(^|[[:space:];:{}])((@[^[:space:];]+[[:space:]]+)?)exit[[:space:]]*;");
  std::string Result = formatv("mov.u32 ${0}, 0;\n", Flag);
  bool Found = false;
  for (SmallVector<StringRef> Parts; Exit.match(Text, &Parts); Found = true) {
    Result.append(Text.begin(), Parts[1].end());
    Result += formatv("{0}mov.u32 ${1}, 1; {0}bra gputaint_left${{:uid};",
                      Parts[2], Flag);
    Text = Text.substr(Parts[0].end() - Text.begin());
  }
  return Found
             ? std::optional((Result + Text + "\ngputaint_left${:uid}:").str())
             : std::nullopt;
}

} // namespace

void exposePtxExit(CallInst &Call) {
  auto *Asm = cast<InlineAsm>(Call.getCalledOperand());
  Type *Old = Call.getType();
  SmallVector<Type *> Outputs(Old->isStructTy()
                                  ? Old->subtypes()
                                  : ArrayRef(Old).take_front(!Old->isVoidTy()));
  unsigned Flag = Outputs.size();
  std::optional<std::string> Text =
      replaceExits(shiftInputs(Asm->getAsmString(), Flag), Flag);
  if (!Text || Asm->getConstraintString().contains('*'))
    return;

  SmallVector<StringRef> Constraints;
  Asm->getConstraintString().split(Constraints, ',', -1, false);
  Constraints.insert(Constraints.begin() + Flag, "=&r");
  IRBuilder<> B(&Call);
  Outputs.push_back(B.getInt32Ty());
  Type *Result =
      Flag ? StructType::get(B.getContext(), Outputs) : Outputs.front();
  CallInst *New = B.CreateCall(
      InlineAsm::get(
          FunctionType::get(Result, Call.getFunctionType()->params(), false),
          *Text, join(Constraints, ","), true),
      to_vector_of<Value *>(Call.args()));
  New->setConvergent();
  if (Flag) {
    Value *Kept = Old->isStructTy() ? PoisonValue::get(Old)
                                    : B.CreateExtractValue(New, 0);
    for (unsigned I = 0; Old->isStructTy() && I < Flag; ++I)
      Kept = B.CreateInsertValue(Kept, B.CreateExtractValue(New, I), I);
    Call.replaceAllUsesWith(Kept);
  }
  Value *Left = B.CreateIsNotNull(Flag ? B.CreateExtractValue(New, Flag) : New);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(Left, &Call, true));
  B.CreateIntrinsic(Intrinsic::nvvm_exit, {});
  Call.eraseFromParent();
}

} // namespace gputaint

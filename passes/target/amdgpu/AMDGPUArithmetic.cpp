//===- AMDGPUArithmetic.cpp - AMD's products, sums and divisions ----------===//

#include "passes/target/amdgpu/AMDGPU.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gputaint::amdgpu {

namespace {

/// The rules for intrinsics, by their names after `llvm.amdgcn.`. Taint is kept
/// for each byte, so a dot product of eight nibbles counts as four pairs.
constexpr ArithmeticRule IntrinsicRules[] = {
    {"mul. mulhi. fmul.legacy", Arithmetic::Product},
    {"fma.legacy fmad.ftz", Arithmetic::MultiplyAdd},
    {"fdiv.fast", Arithmetic::Quotient},
    {"sdot2 udot2 fdot2", Arithmetic::MultiplyAdd, 2},
    {"sdot4 udot4 sudot4 sdot8 udot8 sudot8", Arithmetic::MultiplyAdd, 4},
};

constexpr StringLiteral DividingIntrinsics = "div. fdiv. rcp",
                        DividingOpcodes = "v_div_ v_rcp_";

} // namespace

std::optional<Arithmetic> arithmeticOf(const CallBase &Call) {
  StringRef Name = spelling(Call);
  if (!Name.consume_front("llvm.amdgcn."))
    return std::nullopt;
  std::optional A = applyRules(IntrinsicRules, Name, Call);
  // Some forms of `fdot2` take their bfloat16 numbers as integers. The rule for
  // integers would be wrong for them, so they get none.
  if (A && Name.starts_with("fdot2") && !A->isFloat())
    return std::nullopt;
  return A;
}

bool divides(const CallBase &Call) {
  StringRef Text = spelling(Call);
  if (!Call.isInlineAsm())
    return Text.consume_front("llvm.amdgcn.") &&
           startsWithAny(Text, DividingIntrinsics);
  return any_of(split(Text, '\n'), [](StringRef Line) {
    return startsWithAny(Line.ltrim(), DividingOpcodes);
  });
}

} // namespace gputaint::amdgpu

//===- Diagnostics.cpp - Remarks and warnings of the pass -----------------===//

#include "passes/support/Diagnostics.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Instruction.h"

using namespace llvm;

namespace gputaint {

namespace {
constexpr char PassName[] = "gputaint";
} // namespace

std::string displayName(const Function &F) {
  return demangle(
      F.getName().take_until([](char C) { return C == '.' || C == '$'; }));
}

void remark(const Function &F, const Twine &Message) {
  OptimizationRemark Remark(PassName, "Summary", &F);
  Remark.insert((displayName(F) + ": " + Message).str());
  F.getContext().diagnose(Remark);
}

void remarkMissed(const Instruction &I, const Twine &Message) {
  OptimizationRemarkMissed Remark(PassName, "Untracked", &I);
  Remark.insert(Message.str());
  I.getContext().diagnose(Remark);
}

void diagnose(const Instruction &I, bool IsError, const Twine &Message) {
  I.getContext().diagnose(DiagnosticInfoUnsupported(
      *I.getFunction(), "gputaint: " + Message, I.getDebugLoc(),
      IsError ? DS_Error : DS_Warning));
}

} // namespace gputaint

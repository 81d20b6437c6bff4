//===- NVPTXLongFunctions.cpp - Keeps the back end's time linear ----------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {
namespace {

constexpr unsigned LongFunction = 20'000, ManyCalls = 150;

/// Each is optional, and ptxas optimises the result again.
constexpr StringLiteral QuadraticPasses[] = {"codegenprepare", "machine-sink",
                                             "nary-reassociate", "slsr"};

class Gate final : public OptPassGate {
public:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Subject) const override {
    return !is_contained(QuadraticPasses, Pass) || !Long.contains(Subject);
  }

  /// As the pass manager describes them.
  StringSet<> Long;
};

void skipQuadraticPasses(Module &M) {
  auto Own = std::make_unique<Gate>();
  for (const Function &F : M)
    if (F.getInstructionCount() > LongFunction)
      Own->Long.insert(("function (" + F.getName() + ")").str());
  // A context has one gate, and -opt-bisect-limit may need it.
  if (Own->Long.empty() || M.getContext().getOptPassGate().isEnabled())
    return;
  M.getContext().setOptPassGate(*Own);
  BuryPointer(std::move(Own));
}

/// ptxas fits a callee's registers to its caller's, in a time that grows with
/// the square of the calls. For a function whose address is taken it uses the
/// standard convention.
void takeAddressesOfBusyCallees(Module &M) {
  SetVector<Constant *> Busy;
  for (Function &F : M) {
    SmallVector<Constant *> Callees;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Call->getCalledFunction() &&
          Call->getCalledFunction()->hasFnAttribute(RuntimeAttribute))
        Callees.push_back(Call->getCalledFunction());
    if (Callees.size() > ManyCalls)
      Busy.insert_range(Callees);
  }
  if (Busy.empty())
    return;
  Constant *Table = ConstantArray::get(
      ArrayType::get(Busy.front()->getType(), Busy.size()), Busy.getArrayRef());
  appendToCompilerUsed(M, new GlobalVariable(M, Table->getType(), true,
                                             GlobalValue::InternalLinkage,
                                             Table, "__gputaint_busy", nullptr,
                                             GlobalValue::NotThreadLocal,
                                             NVPTXAS::ADDRESS_SPACE_GLOBAL));
}

} // namespace

void adaptLongFunctions(Module &M) {
  skipQuadraticPasses(M);
  takeAddressesOfBusyCallees(M);
}

} // namespace gputaint

//===- NVPTXLongFunctions.cpp - Keeps the back end's time linear ----------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/BuryPointer.h"

using namespace llvm;

namespace gputaint {
namespace {

constexpr unsigned LongFunction = 20'000;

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

} // namespace

void adaptLongFunctions(Module &M) {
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

} // namespace gputaint

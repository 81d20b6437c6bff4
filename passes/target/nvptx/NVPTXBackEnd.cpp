//===- NVPTXBackEnd.cpp - Turns off back-end passes that do harm ----------===//
//
// Some of the NVPTX back end's optional passes make tracked code worse, or take
// too long on it. Nothing is lost without them, since ptxas optimises the
// result again.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/BuryPointer.h"

using namespace llvm;

namespace gputaint {
namespace {

/// This pass hoists what the tracked code, its cold paths and the native copy
/// have in common to the kernel's entry, where it then occupies registers on
/// every path. It means to do so only within one path, but its search for a
/// path gives up after 32 blocks and then assumes that there is one.
constexpr StringLiteral HoistingPass = "machine-cse";

/// These take a third of the back end's time, and all but the last take time
/// that grows with the square of a function's length. They are skipped in a
/// function or a module that has more than so many instructions.
constexpr StringLiteral SlowPasses[] = {"codegenprepare", "machine-sink",
                                        "nary-reassociate", "slsr", "gvn"};
constexpr unsigned LongFunction = 20'000, LargeModule = 100'000;

class Gate final : public OptPassGate {
public:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Subject) const override {
    return Pass != HoistingPass &&
           (!is_contained(SlowPasses, Pass) || !Hurried.contains(Subject));
  }

  /// The functions that skip them, as the pass manager describes them.
  StringSet<> Hurried;
};

} // namespace

void skipHarmfulPasses(Module &M) {
  // A context has one gate, and -opt-bisect-limit may need it.
  if (M.getContext().getOptPassGate().isEnabled())
    return;
  auto Own = std::make_unique<Gate>();
  bool IsLarge = M.getInstructionCount() > LargeModule;
  for (const Function &F : M)
    if (IsLarge || F.getInstructionCount() > LongFunction)
      Own->Hurried.insert(("function (" + F.getName() + ")").str());
  M.getContext().setOptPassGate(*Own);
  BuryPointer(std::move(Own));
}

} // namespace gputaint

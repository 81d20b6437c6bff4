//===- NVPTXBackEnd.cpp - Turns off back-end passes that do harm ----------===//
//
// Some of the NVPTX back end's optional passes make tracked code worse, or take
// too long on it. Nothing is lost without them, since ptxas optimises the
// result again.
//
// LLVM 22 gives a plugin no way to change the back end's pipeline. So this file
// installs an OptPassGate, the hook behind -opt-bisect-limit, which the back
// end asks before each optional pass. The gate is told only the pass's name and
// a description of the function, and matches both as text. If a new LLVM words
// them differently, the passes run again, which test/passes/hoisting_pass.cu
// and long_back_end.cu are there to notice. The gate can go when plugins can
// edit that pipeline, or when the passes no longer have the faults that are
// described below.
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

/// These passes take a third of the back end's time, and all but the last take
/// time that grows with the square of a function's length. They are skipped in
/// a function that has more than LongFunction instructions, and throughout a
/// module that has more than LargeModule.
constexpr StringLiteral SlowPasses[] = {"codegenprepare", "machine-sink",
                                        "nary-reassociate", "slsr", "gvn"};
constexpr unsigned LongFunction = 20'000, LargeModule = 100'000;

class Gate final : public OptPassGate {
public:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Subject) const override {
    return Pass != HoistingPass && (!is_contained(SlowPasses, Pass) ||
                                    !LongFunctions.contains(Subject));
  }

  /// The functions that skip SlowPasses, as the pass manager describes them.
  StringSet<> LongFunctions;
};

} // namespace

void skipHarmfulPasses(Module &M) {
  // A context has only one gate. If one is active already, as with
  // -opt-bisect-limit, it is left in place.
  if (M.getContext().getOptPassGate().isEnabled())
    return;
  auto NewGate = std::make_unique<Gate>();
  bool IsLarge = M.getInstructionCount() > LargeModule;
  for (const Function &F : M)
    if (IsLarge || F.getInstructionCount() > LongFunction)
      NewGate->LongFunctions.insert(("function (" + F.getName() + ")").str());
  M.getContext().setOptPassGate(*NewGate);
  BuryPointer(std::move(NewGate));
}

} // namespace gputaint

//===- GlobalMemory.cpp - Lets the runtime erase a module's memory --------===//
//
// The runtime sees the program's allocations for itself. It cannot see which
// variables a module has, or the blocks that kernels take from the device heap.
// A tracked module tells it of both through its abi::ModuleLink. This step does
// the same in mode `erase`, through an abi::ErasureLink.
//
//===----------------------------------------------------------------------===//

#include "passes/erase/Erase.h"

#include "passes/analysis/Effects.h"
#include "passes/map/ModuleTables.h"
#include "passes/support/DeviceCalls.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint {

namespace {

/// Makes each `malloc` in \p F note its block, and each `free` zero it. Returns
/// whether \p F has any such call.
bool wipeBlocksWhenFreed(Function &F, const Target &T) {
  bool UsesHeap = false;
  for (Instruction *I : to_vector(make_pointer_range(instructions(F)))) {
    Effect::KindTy Kind =
        isa<CallInst>(I) ? effectOf(*I, T).Kind : Effect::None;
    if (Kind != Effect::Allocate && Kind != Effect::Release)
      continue;
    UsesHeap = true;
    IRBuilder<> B(I);
    Value *Operand = I->getOperand(0);
    if (Kind == Effect::Release) {
      call(B, calls::WipeBlock,
           B.CreateBitOrPointerCast(Operand, B.getInt64Ty()));
    } else {
      B.SetInsertPoint(I->getNextNode());
      call(B, calls::NoteBlock, B.CreateBitOrPointerCast(I, B.getInt64Ty()),
           Operand);
    }
  }
  return UsesHeap;
}

} // namespace

void eraseGlobalMemory(Module &M, const Target &T) {
  ModuleTables Tables(M, T);
  for (Function &F : M) {
    if (!F.hasFnAttribute(SealedAttribute))
      Tables.UsesHeap |= wipeBlocksWhenFreed(F, T);
    if (uint64_t Bytes = F.getFnAttributeAsParsedInteger(PaddingAttribute))
      Tables.Padded += formatv("{0} {1}\n", F.getName(), Bytes);
  }
  Tables.finishForErasure();
}

} // namespace gputaint

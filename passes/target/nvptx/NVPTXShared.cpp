//===- NVPTXShared.cpp - Shared memory that no variable names -------------===//
//
// From sm_80 on, the GPU driver reserves 1 KiB of each block's shared memory.
// Cooperative groups keep the partial results of tiles wider than a warp there,
// and get the address from a special register, by inline PTX. While the passes
// run, a shared variable stands for that area, so that it is tracked and wiped
// like any other.
//
// This file also finds the extent of all of a block's shared memory, for the
// kernels whose variables are not all known.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint {

namespace {

constexpr StringLiteral ReservedName = "__gputaint_reserved_shared",
                        ReservedRegister = "%reserved_smem_offset_1";
/// The headers of cooperative groups assert that they use no more than this.
constexpr uint64_t ReservedBytes = 288;

GlobalVariable *declareShared(Module &M, StringRef Name, uint64_t Bytes,
                              Align Alignment) {
  Type *Ty = ArrayType::get(Type::getInt8Ty(M.getContext()), Bytes);
  return M.getOrInsertGlobal(Name, Ty, [&] {
    auto *G = new GlobalVariable(
        M, Ty, false, GlobalValue::ExternalLinkage, nullptr, Name, nullptr,
        GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
    G->setAlignment(Alignment);
    return G;
  });
}

enum class AddressKind : uint8_t { Other, Shared, Generic };

/// Returns which kind of address of the reserved area \p Call computes, or
/// Other. It recognises assembly that only reads the special register, and
/// passes the value from statement to statement to its one output.
AddressKind kindOfAddress(const CallInst &Call) {
  if (!Call.isInlineAsm() || !Call.getType()->isIntegerTy() ||
      !Call.arg_empty())
    return AddressKind::Other;
  std::optional<ptx::Program> Program =
      expectedToOptional(ptx::parse(spelling(Call)));
  if (!Program || Program->LeavesScope)
    return AddressKind::Other;
  AddressKind Kind = AddressKind::Shared;
  const Operand *Holder = nullptr;
  for (const ptx::Statement &S : Program->Statements) {
    bool Converts = S.Mnemonic == "cvta.shared.u64";
    if (S.Guard || S.Operands.size() != 2 || Kind == AddressKind::Generic ||
        !(Converts || S.Opcode == "mov" || S.Mnemonic == "cvt.u64.u32"))
      return AddressKind::Other;
    const Operand &From = S.Operands[1];
    if (Holder ? From.Kind != Holder->Kind || From.Value != Holder->Value
               : From.Text != ReservedRegister)
      return AddressKind::Other;
    Holder = &S.Operands[0];
    Kind = Converts ? AddressKind::Generic : Kind;
  }
  return Holder && Holder->Kind == Operand::Argument ? Kind
                                                     : AddressKind::Other;
}

} // namespace

GlobalVariable *reservedSharedOfNVPTX(Function &User) {
  return architectureOf(User) < 80
             ? nullptr
             : declareShared(*User.getParent(), ReservedName, ReservedBytes,
                             Align(8));
}

void replaceReservedAddresses(Module &M) {
  for (Function &F : M)
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Call = dyn_cast<CallInst>(&I);
      AddressKind Kind = Call ? kindOfAddress(*Call) : AddressKind::Other;
      Constant *Area =
          Kind == AddressKind::Other ? nullptr : reservedSharedOfNVPTX(F);
      if (!Area)
        continue;
      if (Kind == AddressKind::Generic)
        Area = ConstantExpr::getAddrSpaceCast(
            Area, PointerType::getUnqual(M.getContext()));
      I.replaceAllUsesWith(ConstantExpr::getPtrToInt(Area, I.getType()));
      I.eraseFromParent();
    }
}

void restoreReservedAddresses(Module &M) {
  GlobalVariable *Area = M.getNamedGlobal(ReservedName);
  if (!Area)
    return;
  convertUsersOfConstantsToInstructions(Area);
  Area->removeDeadConstantUsers();
  DenseMap<Function *, Value *> Addresses;
  for (Use &U : make_early_inc_range(Area->uses())) {
    Function *F = cast<Instruction>(U.getUser())->getFunction();
    Value *&Address = Addresses[F];
    if (!Address) {
      IRBuilder<> B(&*F->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Value *Offset = B.CreateCall(InlineAsm::get(
          FunctionType::get(B.getInt32Ty(), false),
          ("mov.u32 $0, " + ReservedRegister + ";").str(), "=r", false));
      Address = B.CreateIntToPtr(Offset, Area->getType());
    }
    U.set(Address);
  }
  Area->eraseFromParent();
}

/// PTX has no register for the start of the program's shared memory, so it is
/// worked out. Dynamic shared memory comes last, and its end is the end of all.
/// The total size is known but rounded up, by less than 256 bytes. The start is
/// a multiple of 1 KiB, so rounding the difference up gives it exactly.
Target::SharedRange emitWholeSharedOfNVPTX(IRBuilderBase &B) {
  constexpr uint32_t StartAlignment = 1024;
  GlobalVariable *Dynamic =
      declareShared(*B.GetInsertBlock()->getModule(),
                    "__gputaint_dynamic_shared", 0, Align(16));
  Value *End = B.CreateAdd(
      B.CreatePtrToInt(Dynamic, B.getInt32Ty()),
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {}));
  Value *Total =
      B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_total_smem_size, {});
  Value *Start = B.CreateAnd(
      B.CreateAdd(B.CreateSub(End, Total), B.getInt32(StartAlignment - 1)),
      -StartAlignment);
  return {B.CreateIntToPtr(Start, Dynamic->getType()),
          B.CreateZExt(B.CreateSub(End, Start), B.getInt64Ty())};
}

} // namespace gputaint

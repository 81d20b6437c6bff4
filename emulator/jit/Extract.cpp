//===- Extract.cpp - Cuts one kernel out of its module --------------------===//
//
// A module may have hundreds of kernels of which a run uses few, so each is
// compiled by itself. This file finds what a kernel can reach, describes its
// parameters and its shared memory, and copies it into a module of its own.
// There, each variable is replaced by its address, and a call through a pointer
// goes through a table of the functions whose address is taken.
//
//===----------------------------------------------------------------------===//

#include "emulator/ir/Emitter.h"
#include "emulator/jit/IRModule.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gputaint::emu {

/// The functions and variables that a kernel can reach. Shared maps each shared
/// variable to its offset in the block's window.
struct IRModule::Footprint {
  SetVector<const Function *> Functions;
  MapVector<const GlobalVariable *, uint64_t> Shared;
  SetVector<const GlobalVariable *> Variables;
  uint32_t StaticSharedBytes = 0;
  bool CallsIndirectly = false;

  void addGlobalsOf(const Value &V) {
    if (const auto *G = dyn_cast<GlobalVariable>(&V)) {
      Variables.insert(G);
      if (G->getAddressSpace() == SharedSpace)
        Shared[G] = 0;
    } else if (isa<ConstantExpr, ConstantAggregate>(V)) {
      for (const Use &Part : cast<User>(V).operands())
        addGlobalsOf(*Part);
    }
  }

  /// Gives each shared variable an offset after the first \p Reserved bytes.
  /// All external ones are names for dynamic shared memory, which comes last.
  void layOutShared(uint64_t Reserved) {
    uint64_t End = Reserved;
    Align Dynamic(16);
    for (auto &[G, Offset] : Shared) {
      const DataLayout &DL = G->getDataLayout();
      Align Wanted =
          G->getAlign().value_or(DL.getABITypeAlign(G->getValueType()));
      if (G->isDeclaration()) {
        Dynamic = std::max(Dynamic, Wanted);
        continue;
      }
      Offset = alignTo(End, Wanted);
      End = Offset + DL.getTypeAllocSize(G->getValueType());
    }
    for (auto &[G, Offset] : Shared)
      if (G->isDeclaration())
        Offset = End = alignTo(End, Dynamic);
    StaticSharedBytes = End - Reserved;
  }
};

namespace {

const Function *directCallee(const CallInst &Call) {
  return dyn_cast<Function>(
      Call.getCalledOperand()->stripPointerCastsAndAliases());
}

/// Makes the indirect \p Call take its target from \p Table. A pointer that
/// names no function selects the null entry, so that the call faults.
void callThroughTable(CallInst &Call, GlobalVariable &Table, uint64_t Spacing) {
  Emitter E(&Call);
  Value *Address = E.CreatePtrToInt(Call.getCalledOperand(), E.getInt64Ty());
  Value *Index = E.CreateUDiv(Address, E.getInt64(Spacing));
  Value *Size = E.getInt64(Table.getValueType()->getArrayNumElements());
  Index = E.CreateSelect(E.CreateICmpULT(Index, Size), Index, E.getInt64(0));
  Call.setCalledOperand(E.native(
      E.CreateLoad(E.getPtrTy(), E.CreateGEP(E.getPtrTy(), &Table, Index))));
}

bool isInMemory(const Argument &Arg) {
  return Arg.hasByValAttr() || Arg.hasByRefAttr();
}

/// Adds the KernelEntry \p Name, which unpacks the arguments and calls
/// \p Kernel.
void addEntry(Function &Kernel, const KernelInfo &Info, StringRef Name) {
  Emitter E(Kernel.getContext());
  Function *Entry =
      Function::Create(FunctionType::get(E.getVoidTy(), E.getPtrTy(), false),
                       Function::ExternalLinkage, Name, Kernel.getParent());
  E.SetInsertPoint(BasicBlock::Create(E.getContext(), "", Entry));
  SmallVector<Value *> Args;
  for (auto [Arg, Slot] : zip(Kernel.args(), Info.Parameters)) {
    Value *At = E.CreatePtrAdd(Entry->getArg(0), E.getInt64(Slot.Offset));
    Args.push_back(
        isInMemory(Arg)
            ? E.CreateIntToPtr(E.CreatePtrToInt(At, E.getInt64Ty()),
                               Arg.getType())
            : E.native(E.CreateAlignedLoad(Arg.getType(), At, Align(1))));
  }
  E.CreateCall(&Kernel, Args);
  E.CreateRetVoid();
}

} // namespace

IRModule::Footprint IRModule::footprint(const Function &Kernel) const {
  Footprint Result;
  Result.Functions.insert(&Kernel);
  for (size_t Next = 0; Next < Result.Functions.size(); ++Next)
    for (const Instruction &I : instructions(Result.Functions[Next])) {
      for (const Use &Operand : I.operands())
        Result.addGlobalsOf(*Operand);
      const auto *Call = dyn_cast<CallInst>(&I);
      if (!Call || Call->isInlineAsm())
        continue;
      if (const Function *Callee = directCallee(*Call))
        Result.Functions.insert(Callee);
      else if (!std::exchange(Result.CallsIndirectly, true))
        Result.Functions.insert_range(Indirect);
    }
  Result.layOutShared(Source->getTargetTriple().isNVPTX() ? SharedReservedBytes
                                                          : 0);
  return Result;
}

Expected<KernelInfo> IRModule::describe(StringRef Name) const {
  const Function *Kernel = Source->getFunction(Name);
  if (!Kernel || Kernel->isDeclaration())
    return createStringError("the device code has no such kernel");
  Footprint Used = footprint(*Kernel);
  // A weak variable that nobody defines is at address 0. `threadIdx` is one,
  // and unoptimised code passes that address to its member functions.
  for (const GlobalVariable *G : Used.Variables)
    if (!Addresses.contains(G) && !Used.Shared.contains(G) &&
        !G->hasExternalWeakLinkage())
      return createStringError("use of undefined variable '" + G->getName() +
                               "'");

  KernelInfo Info;
  Info.Name = Name;
  Info.StaticSharedBytes = Used.StaticSharedBytes;
  Info.MaxThreads = MaxBlockThreads;
  if (StringRef Chip = Kernel->getFnAttribute("target-cpu").getValueAsString();
      Chip.consume_front("sm_"))
    Chip.consumeInteger(10, Info.PtxVersion);
  Info.WarpSize = architecture().value_or(Architecture()).WarpSize;
  for (StringRef Digits :
       {Kernel->getFnAttribute("nvvm.maxntid").getValueAsString(),
        Kernel->getFnAttribute("amdgpu-flat-work-group-size")
            .getValueAsString()
            .split(',')
            .second})
    if (unsigned Bound = 0; to_integer(Digits, Bound))
      Info.MaxThreads = std::min(Bound, MaxBlockThreads);
  const DataLayout &DL = Source->getDataLayout();
  for (const Argument &Arg : Kernel->args()) {
    Type *Ty =
        isInMemory(Arg) ? Arg.getPointeeInMemoryValueType() : Arg.getType();
    // This must be the vendors' layout of the arguments, because a program may
    // pack them itself.
    uint32_t Offset = alignTo(
        Info.ParameterBytes,
        std::max(DL.getABITypeAlign(Ty),
                 isInMemory(Arg) ? Arg.getParamAlign().valueOrOne() : Align()));
    Info.Parameters.push_back({Offset, uint32_t(DL.getTypeAllocSize(Ty))});
    Info.ParameterBytes = Offset + Info.Parameters.back().Size;
  }
  return Info;
}

std::unique_ptr<Module> IRModule::extract(const KernelInfo &Info,
                                          StringRef Entry) const {
  const Function *Kernel = Source->getFunction(Info.Name);
  Footprint Used = footprint(*Kernel);
  ValueToValueMapTy Copies;
  std::unique_ptr<Module> M =
      CloneModule(*Source, Copies, [&](const GlobalValue *G) {
        return isa<Function>(G) && Used.Functions.contains(cast<Function>(G));
      });

  // A cast between address spaces depends on the running block, so constant
  // expressions that use a variable must become instructions.
  SmallVector<std::pair<const GlobalValue *, Constant *>> Globals;
  for (const GlobalValue &G : Source->global_values())
    Globals.emplace_back(&G, cast<Constant>(Copies[&G]));
  convertUsersOfConstantsToInstructions(to_vector(make_second_range(Globals)));

  Type *Word = Type::getInt64Ty(*Context);
  for (auto [Original, Copy] : Globals) {
    const GlobalObject *Object = Original->getAliaseeObject();
    uint64_t Address = Addresses.lookup(Object);
    if (const auto *G = dyn_cast<GlobalVariable>(Object))
      Address += Used.Shared.lookup(G);
    Constant *Pointer = ConstantExpr::getIntToPtr(
        ConstantInt::get(Word, Address), Copy->getType());
    for (Use &U : make_early_inc_range(Copy->uses())) {
      auto *Call = dyn_cast<CallInst>(U.getUser());
      if (isa<Instruction>(U.getUser()))
        U.set(Call && Call->isCallee(&U) ? &*Copies[Object] : Pointer);
    }
  }

  if (Used.CallsIndirectly) {
    auto *Pointer = PointerType::getUnqual(*Context);
    SmallVector<Constant *> Targets{ConstantPointerNull::get(Pointer)};
    for (const Function *F : Indirect)
      Targets.push_back(F->isDeclaration() ? Targets.front()
                                           : cast<Constant>(Copies[F]));
    auto *Ty = ArrayType::get(Pointer, Targets.size());
    auto *Table = new GlobalVariable(*M, Ty, true, GlobalValue::PrivateLinkage,
                                     ConstantArray::get(Ty, Targets));
    for (Function &F : *M)
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallInst>(&I);
            Call && !Call->isInlineAsm() && !directCallee(*Call))
          callThroughTable(*Call, *Table, FunctionSpacing);
  }

  auto *KernelCopy = cast<Function>(Copies[Kernel]);
  for (auto [Original, Copy] : Globals) {
    auto *G = cast<GlobalValue>(Copy);
    G->removeDeadConstantUsers();
    if (G->isDeclaration() && G->use_empty()) {
      G->eraseFromParent();
    } else if (auto *F = dyn_cast<Function>(G); F && !F->isDeclaration()) {
      F->setComdat(nullptr);
      F->setLinkage(F == KernelCopy ? Function::ExternalLinkage
                                    : Function::InternalLinkage);
    }
  }
  addEntry(*KernelCopy, Info, Entry);
  return M;
}

} // namespace gputaint::emu

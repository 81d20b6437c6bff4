//===- AMDGPUWipe.cpp - Zeroes scratch and registers at the exit ----------===//
//
// Only the assembler knows a kernel's final register counts and scratch size.
// So the kernel ends in assembly that has a line for each possible register,
// which is empty unless the register is in use.
//
// Lanes that take different paths wait for each other with their mask saved in
// scalar registers. The wipe must therefore come after every path has ended.
//
//===----------------------------------------------------------------------===//

#include "passes/target/amdgpu/AMDGPU.h"

#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gputaint::amdgpu {
namespace {

/// Creates a function that traps, but that the optimiser cannot see to do so.
/// It is built for the same architecture as \p Model.
Function *createTrap(const Function &Model) {
  IRBuilder<> B(Model.getContext());
  Function *Trap = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                    Function::InternalLinkage, "gputaint.trap",
                                    const_cast<Module *>(Model.getParent()));
  for (StringRef Key : {"target-cpu", "target-features"})
    if (Model.hasFnAttribute(Key))
      Trap->addFnAttr(Model.getFnAttribute(Key));
  // The function claims not to use the thread's index, since passing that would
  // cost each caller 32 registers.
  for (StringRef Claim : {"amdgpu-no-workitem-id-x", "amdgpu-no-workitem-id-y",
                          "amdgpu-no-workitem-id-z"})
    Trap->addFnAttr(Claim);
  for (Attribute::AttrKind Kind :
       {Attribute::NoInline, Attribute::OptimizeNone, Attribute::NoRecurse,
        Attribute::NoUnwind, Attribute::Cold})
    Trap->addFnAttr(Kind);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Trap));
  B.CreateIntrinsic(Intrinsic::trap, {});
  B.CreateRetVoid();
  return Trap;
}

/// Removes every `unreachable`, so that each path of a kernel leads to its one
/// exit. With `-fgpu-rdc` the optimiser runs again after this. It must then
/// find no call that does not return, or it would put an `unreachable` back.
/// Hiding the traps can go if these steps come to run after that second
/// optimisation.
void makeEverythingReturn(Module &M) {
  Function *Trap = nullptr;
  for (Function *F : to_vector(make_pointer_range(M))) {
    if (!F->isIntrinsic())
      F->removeFnAttr(Attribute::NoReturn);
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      Type *Result = F->getReturnType();
      if (isa<UnreachableInst>(I)) {
        ReplaceInstWithInst(
            &I, ReturnInst::Create(M.getContext(),
                                   Result->isVoidTy()
                                       ? nullptr
                                       : Constant::getNullValue(Result)));
      } else if (auto *Call = dyn_cast<CallInst>(&I)) {
        Call->removeFnAttr(Attribute::NoReturn);
        if (Call->getIntrinsicID() == Intrinsic::trap)
          Call->setCalledFunction(Trap ? Trap : Trap = createTrap(*F));
      }
    }
  }
}

/// Gives \p Kernel a single exit, and returns that block. An endless loop gets
/// an edge to it that is never taken. Otherwise the back end would add an exit
/// of its own for the loop, which would have no wipe.
BasicBlock *mergeExits(Function &Kernel) {
  SmallVector<BasicBlock *> Ends(PostDominatorTree(Kernel).roots());
  BasicBlock *Exit = BasicBlock::Create(Kernel.getContext(), "exit", &Kernel);
  IRBuilder<> B(Exit);
  ReturnInst *Return = B.CreateRetVoid();
  for (BasicBlock *End : Ends) {
    B.SetInsertPoint(End->getTerminator());
    Return->setDebugLoc(B.getCurrentDebugLocation());
    if (isa<ReturnInst>(End->getTerminator())) {
      ReplaceInstWithInst(End->getTerminator(), BranchInst::Create(Exit));
      continue;
    }
    Value *Never = B.CreateIsNotNull(
        emitFixedAsm(B, "", "=s,0", B.getInt32Ty(), B.getInt32(0)));
    BasicBlock *Rest = End->splitBasicBlock(End->getTerminator());
    ReplaceInstWithInst(End->getTerminator(),
                        BranchInst::Create(Exit, Rest, Never));
  }
  return Exit;
}

/// Keeps the local arrays of \p F in scratch memory, which the wipe covers. The
/// back end would move small ones to shared memory, where nothing would wipe
/// them. It does not if their address escapes, so empty assembly takes each
/// address. This can go if LLVM gains an attribute that forbids only that move.
void keepInScratch(Function &F) {
  for (Instruction &I : make_early_inc_range(F.getEntryBlock()))
    if (isa<AllocaInst>(I) && !F.hasOptNone()) {
      IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      if (I.comesBefore(&*B.GetInsertPoint()))
        emitFixedAsm(B, "", "v", {}, &I);
    }
}

/// Whether the back end will find a bound for the stack of \p F. If not, the
/// wipe reads the size of the stack from the dispatch packet.
bool hasFixedStack(const Function &F, SmallPtrSetImpl<const Function *> &Seen) {
  return !Seen.insert(&F).second ||
         all_of(instructions(F), [&](const Instruction &I) {
           if (const auto *Array = dyn_cast<AllocaInst>(&I))
             return Array->isStaticAlloca();
           const auto *Call = dyn_cast<CallBase>(&I);
           if (!Call || Call->isInlineAsm() || isa<IntrinsicInst>(Call))
             return true;
           const Function *Callee = Call->getCalledFunction();
           return Callee && Callee->hasExactDefinition() &&
                  Callee->doesNotRecurse() && hasFixedStack(*Callee, Seen);
         });
}

/// Writes the assembly that zeroes one kernel's scratch memory and registers.
class WipeWriter {
public:
  WipeWriter(const Function &Kernel, const Architecture &Arch)
      : Kernel(Kernel), Arch(Arch) {}

  /// Returns the assembly. Its operand 0 must be a spare vector register, and
  /// operands 1 and 2 spare scalar ones. \p ScratchSize is the text of the
  /// operand that has the number of bytes to zero.
  std::string write(StringRef ScratchSize) {
    OS << (waveSize(Kernel, Arch) == 64 ? "s_mov_b64 exec, -1\n"
                                        : "s_mov_b32 exec_lo, -1\n");
    waitForMemory();
    // A matrix instruction may go on writing its result for up to 20 wait
    // states, and the compiler adds no wait states before inline assembly.
    if (Arch.isCDNA())
      OS << "s_nop 15\ns_nop 15\n";
    OS << "v_mov_b32 $0, 0\ns_mov_b32 $1, " << ScratchSize
       << "\ns_mov_b32 $2, 0\n"
          "s_branch .Lgputaint_test${:uid}\n"
          ".Lgputaint_store${:uid}:\n"
       << (Arch.Family >= Architecture::RDNA3 ? "scratch_store_b32"
                                              : "scratch_store_dword")
       << " off, $0, $2\n"
          "s_add_u32 $2, $2, 4\n"
          ".Lgputaint_test${:uid}:\n";
    waitForScalarWrites();
    OS << "s_cmp_lt_u32 $2, $1\n"
          "s_cbranch_scc1 .Lgputaint_store${:uid}\n";
    waitForMemory();
    zeroRegisters();
    OS << "s_mov_b32 vcc_lo, 0\ns_mov_b32 vcc_hi, 0\ns_mov_b32 m0, 0";
    return Text;
  }

  /// Returns the name of the symbol that the back end sets to the kernel's use
  /// of \p Resource, once it has allocated registers.
  std::string symbol(StringRef Resource) const {
    std::string Name = Kernel.hasLocalLinkage() ? "\".L" : "\"";
    for (char C : Kernel.getName())
      Name.append(C == '$' ? 2 : 1, C);
    return (Name + "." + Resource + "\"").str();
  }

private:
  void waitForMemory() {
    if (Arch.Family == Architecture::RDNA4) {
      for (StringRef Counter :
           {"load", "store", "sample", "bvh", "exp", "ds", "km"})
        OS << "s_wait_" << Counter << "cnt 0\n";
      return;
    }
    OS << "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)\n";
    if (!Arch.isCDNA())
      OS << "s_waitcnt_vscnt null, 0\n";
  }

  /// From RDNA 3 on, once a vector instruction has read a scalar register, a
  /// later reader may miss a scalar write to that register unless it waits.
  /// LLVM 22 adds this wait to its own code, but not to inline assembly. It can
  /// go from here when LLVM does.
  void waitForScalarWrites() {
    if (Arch.Family == Architecture::RDNA3)
      OS << "s_waitcnt_depctr 0xfffe\n";
    else if (Arch.Family == Architecture::RDNA4)
      OS << "s_wait_alu 0xfffe\n";
  }

  /// Emits the machine word \p Word if the assembler finds \p Condition true.
  /// `.if` and `.rept` would need the register counts before they are known.
  /// `.fill` can wait for them, but takes only numbers, so the instructions are
  /// encoded here. The assembler gives -1 for a true comparison, hence the
  /// mask. Mnemonics can be used if `.if` comes to accept these symbols.
  void emitIf(const Twine &Condition, uint32_t Word) {
    OS << ".fill (" << Condition << ")&1, 4, " << format_hex(Word, 10) << '\n';
  }

  void zeroRegisters() {
    constexpr unsigned Vectors = 256, Scalars = 106;
    constexpr uint32_t VMov = 0x7E000280, AccWrite[] = {0xD3D94000, 0x18000080};
    uint32_t SMov =
        Arch.Family == Architecture::RDNA2 ? 0xBE800380 : 0xBE800080;
    std::string V = symbol("num_vgpr"), A = symbol("num_agpr"),
                S = symbol("numbered_sgpr");
    // Accumulation registers start at the next multiple of four after the
    // vector registers. The gap is zeroed too, so that the counts in the code
    // object say exactly which registers must be zero.
    for (unsigned I = 0; I < Vectors; ++I)
      emitIf(formatv("({0}>{2})|(({1}>0)&({0}>{3}))", V, A, I, I / 4 * 4),
             VMov | I << 17);
    for (unsigned I = 0; Arch.isCDNA() && I < Vectors; ++I) {
      emitIf(A + ">" + Twine(I), AccWrite[0] | I);
      emitIf(A + ">" + Twine(I), AccWrite[1]);
    }
    for (unsigned I = 0; I < Scalars; ++I)
      emitIf(S + ">" + Twine(I), SMov | I << 16);
  }

  const Function &Kernel;
  const Architecture &Arch;
  std::string Text;
  raw_string_ostream OS{Text};
};

void emitWipe(BasicBlock &Exit, const Architecture &Arch) {
  Function &Kernel = *Exit.getParent();
  IRBuilder<> B(Exit.getTerminator());
  SmallVector<Type *> Outputs(3, B.getInt32Ty());
  SmallVector<Value *> Inputs;
  std::string Constraints = "=&v,=&s,=&s";
  if (!Arch.ArchitectedScratch) {
    // On these chips the back end's prologue sets up flat scratch only if the
    // kernel names that register and makes a pointer to scratch generic. The
    // wipe needs it, so this does both. That can go with the last chip that
    // lacks architected scratch.
    Outputs.push_back(B.getInt64Ty());
    Constraints += ",={flat_scratch},s";
    Value *Private =
        emitFixedAsm(B, "", "=s", B.getPtrTy(AMDGPUAS::PRIVATE_ADDRESS));
    Inputs.push_back(B.CreateAddrSpaceCast(Private, B.getPtrTy()));
  }
  WipeWriter Writer(Kernel, Arch);
  std::string Size = Writer.symbol("private_seg_size");
  if (SmallPtrSet<const Function *, 8> Seen; !hasFixedStack(Kernel, Seen)) {
    Size = "$" + std::to_string(Outputs.size() + Inputs.size());
    Inputs.push_back(loadPacketField(B, PrivateSizeField));
    Constraints += ",s";
  }
  emitFixedAsm(B, Writer.write(Size), Constraints + ",~{vcc},~{scc},~{memory}",
               Outputs, Inputs);
}

} // namespace

void emitEpilogues(Module &M, const Architecture &Arch, bool WithWipe) {
  makeEverythingReturn(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (WithWipe)
      keepInScratch(F);
    if (!isKernel(F))
      continue;
    BasicBlock *Exit = mergeExits(F);
    if (WithWipe)
      emitWipe(*Exit, Arch);
  }
}

} // namespace gputaint::amdgpu

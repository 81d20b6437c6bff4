//===- Compiler.cpp - Compiles kernels to native code ---------------------===//

#include "emulator/jit/Compiler.h"

#include "emulator/amdgpu/Lowering.h"
#include "emulator/exec/Builtins.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// Removes the attributes, metadata and calling conventions that were meant for
/// a GPU. The rewritten code calls builtins and reads the emulator's state, so
/// facts that the GPU's compiler inferred, such as `memory(none)`, no longer
/// hold.
void dropDeviceAttributes(Function &F, StringRef Entry) {
  LLVMContext &Context = F.getContext();
  F.setAttributes(F.getAttributes().removeFnAttributes(Context));
  F.setCallingConv(CallingConv::C);
  F.setDoesNotThrow();
  if (F.getName() != Entry)
    F.setLinkage(Function::InternalLinkage);
  for (Instruction &I : instructions(F)) {
    I.dropUnknownNonDebugMetadata();
    if (I.isAtomic())
      setAtomicSyncScopeID(&I, SyncScope::System);
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      Call->setCallingConv(CallingConv::C);
      Call->setAttributes(Call->getAttributes().removeFnAttributes(Context));
    }
  }
}

Error retarget(Module &M, const TargetMachine &Machine, StringRef Entry,
               unsigned WarpSize, Schedule Policy) {
  limitRecursion(M);
  if (Error Failure = lowerDeviceCalls(M, WarpSize))
    return Failure;
  addSchedulingPoints(M, Policy);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    lowerArithmetic(F);
    if (M.getTargetTriple().isAMDGCN())
      if (Error Failure = amdgpu::lowerLayout(F))
        return Failure;
    if (Error Failure = lowerMemory(F))
      return Failure;
    dropDeviceAttributes(F, Entry);
  }
  // The host's data layout can simply replace the device's. NVPTX's agrees with
  // it on every type that device code can name, and lowerLayout() has made
  // AMDGPU code independent of its own.
  M.setTargetTriple(Machine.getTargetTriple());
  M.setDataLayout(Machine.createDataLayout());
  M.setModuleInlineAsm("");
  std::string Problems;
  raw_string_ostream OS(Problems);
  if (verifyModule(M, &OS))
    return createStringError("internal error: " + Problems);
  return Error::success();
}

} // namespace

Compiler::Compiler() = default;
Compiler::~Compiler() = default;

Expected<std::unique_ptr<Compiler>> Compiler::create() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  Expected<orc::JITTargetMachineBuilder> Host =
      orc::JITTargetMachineBuilder::detectHost();
  if (!Host)
    return Host.takeError();
  Host->setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  Host->getOptions().AllowFPOpFusion = FPOpFusion::Strict;
  Host->getOptions().TrapUnreachable = false;
  // Two features of the CPU are turned off. LLVM's quick instruction selector
  // gives up on most AVX-512 code, which makes compiling slow, so the first can
  // return once it handles that. The CPU's own conversion to bfloat16 flushes
  // denormals, which a GPU does not.
  Host->addFeatures({"-avx512f", "-avxneconvert"});

  std::unique_ptr<Compiler> Result(new Compiler);
  for (bool Optimize : {false, true}) {
    Host->setCodeGenOptLevel(Optimize ? CodeGenOptLevel::Default
                                      : CodeGenOptLevel::None);
    if (Error Failure =
            Host->createTargetMachine().moveInto(Result->Machines[Optimize]))
      return Failure;
  }
  if (Error Failure = orc::LLJITBuilder()
                          .setJITTargetMachineBuilder(std::move(*Host))
                          .setPlatformSetUp(orc::setUpInactivePlatform)
                          .create()
                          .moveInto(Result->Jit))
    return Failure;

  orc::SymbolMap Symbols;
  for (const Builtin &S : builtins())
    Symbols[Result->Jit->mangleAndIntern(S.Name)] = {
        orc::ExecutorAddr::fromPtr(S.Address),
        JITSymbolFlags::Exported | JITSymbolFlags::Callable};
  if (Error Failure = Result->Jit->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(Symbols))))
    return Failure;
  return Result;
}

Expected<KernelEntry> Compiler::compile(const IRModule &From,
                                        const KernelInfo &Kernel, bool Optimize,
                                        Schedule Policy) {
  std::string Entry = "kernel." + std::to_string(Compiled++);
  std::unique_ptr<Module> M = From.extract(Kernel, Entry);
  TargetMachine &Machine = *Machines[Optimize];
  if (Error Failure = retarget(*M, Machine, Entry, Kernel.WarpSize, Policy))
    return Failure;
  Expected<std::unique_ptr<MemoryBuffer>> Object =
      orc::SimpleCompiler(Machine)(*M);
  if (!Object)
    return Object.takeError();
  if (Error Failure = Jit->addObjectFile(std::move(*Object)))
    return Failure;
  Expected<orc::ExecutorAddr> Address = Jit->lookup(Entry);
  if (!Address)
    return Address.takeError();
  return Address->toPtr<KernelEntry>();
}

} // namespace gputaint::emu

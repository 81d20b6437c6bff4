//===- Link.cpp - Adds the device runtime to a module ---------------------===//

#include "passes/link/Link.h"

#include "common/abi/Module.h"
#include "passes/analysis/Effects.h"
#include "passes/link/Inlining.h"
#include "passes/support/DeviceCalls.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace gputaint {

namespace {

/// The functions by which the runtime asks for the module's abi::ModuleLink,
/// and for its abi::ErasureLink.
constexpr StringLiteral LinkAccessor = "__gputaint_link",
                        ErasureLinkAccessor = "__gputaint_link_for_erasure";

/// Gives \p Runtime the architecture of \p M, and takes away its own module
/// flags, so that the two can be linked.
void adaptToProgram(Module &Runtime, Module &M) {
  Runtime.setDataLayout(M.getDataLayout());
  Runtime.setTargetTriple(M.getTargetTriple());
  for (NamedMDNode &Node : make_early_inc_range(Runtime.named_metadata()))
    Runtime.eraseNamedMetadata(&Node);
  auto Model = find_if(M, isKernel);
  if (Model == M.end())
    Model = find_if(M, [](const Function &F) { return !F.isDeclaration(); });
  for (Function &F : Runtime)
    for (StringRef Key : {"target-cpu", "target-features"}) {
      F.removeFnAttr(Key);
      if (Model != M.end() && Model->hasFnAttribute(Key) && !F.isDeclaration())
        F.addFnAttr(Model->getFnAttribute(Key));
    }
}

/// Replaces each call to the function \p AccessorName by the address of a link.
/// The link is \p Unit or, if that is null, the variable \p Symbol. Returns the
/// link, or null if the module has no such function.
GlobalVariable *resolveAccessor(Module &M, StringRef AccessorName,
                                GlobalVariable *Unit, StringRef Symbol) {
  Function *Accessor = M.getFunction(AccessorName);
  if (!Accessor)
    return nullptr;
  GlobalVariable *Link = Unit ? Unit : M.getNamedGlobal(Symbol);
  assert(Link && "the step that made the call has defined the link");
  for (User *Call : make_early_inc_range(Accessor->users())) {
    Call->replaceAllUsesWith(
        ConstantExpr::getAddrSpaceCast(Link, Call->getType()));
    cast<Instruction>(Call)->eraseFromParent();
  }
  Accessor->eraseFromParent();
  return Link;
}

/// Resolves the calls that ask for either link. The host never changes what a
/// running kernel relies on in the abi::ModuleLink, so loads from it are marked
/// invariant, which lets them be shared and moved.
void resolveLinks(Module &M, ArrayRef<Function *> Runtime) {
  resolveAccessor(M, ErasureLinkAccessor, unitErasureLink(M),
                  abi::ErasureLinkSymbol);
  GlobalVariable *Link =
      resolveAccessor(M, LinkAccessor, unitLink(M), abi::ModuleLinkSymbol);
  for (Function *F : Runtime)
    for (Instruction &I : instructions(F))
      if (isa<LoadInst>(I) && getUnderlyingObject(I.getOperand(0)) == Link)
        I.setMetadata(LLVMContext::MD_invariant_load,
                      MDNode::get(M.getContext(), {}));
}

} // namespace

void linkDeviceRuntime(Module &M, const Target &T,
                       FunctionAnalysisManager &Analyses) {
  std::unique_ptr<Module> Library = cantFail(parseBitcodeFile(
      {T.runtimeBitcode(layoutOf(M)), "gputaint"}, M.getContext()));
  adaptToProgram(*Library, M);
  SetVector<Function *> Program;
  for (Function &F : M) {
    if (!F.isDeclaration())
      Program.insert(&F);
    assert((!F.isDeclaration() || !F.getName().starts_with(abi::DevicePrefix) ||
            !Library->getFunction(F.getName()) ||
            Library->getFunction(F.getName())->getFunctionType() ==
                F.getFunctionType()) &&
           "DeviceCalls.def gives both sides the same type");
  }
  Linker::linkModules(M, std::move(Library), Linker::LinkOnlyNeeded);

  SmallVector<Function *> Runtime;
  for (Function &F : M)
    if (!F.isDeclaration() && !Program.contains(&F)) {
      F.setLinkage(Function::InternalLinkage);
      T.adaptRuntime(F);
      Runtime.push_back(&F);
    }
  resolveLinks(M, Runtime);
  inlineRuntime(Program.getArrayRef(), Runtime, Analyses);
}

} // namespace gputaint

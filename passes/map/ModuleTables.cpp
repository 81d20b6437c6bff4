//===- ModuleTables.cpp - What a tracked module tells the host ------------===//

#include "passes/map/ModuleTables.h"

#include "common/abi/Module.h"
#include "passes/Diagnostics.h"
#include "passes/analysis/Declarations.h"
#include "passes/analysis/Effects.h"
#include "passes/filter/Pointees.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

template <typename Record>
void appendRecord(std::string &Bytes, const Record &R) {
  Bytes.append(reinterpret_cast<const char *>(&R), sizeof R);
}

} // namespace

ModuleTables::ModuleTables(Module &M, const Target &T) : M(M), T(T) {
  const StringRef Hidden[] = {"llvm.", "__hip_cuid_", abi::UnitLinkPrefix};
  for (GlobalVariable &G : M.globals())
    if (!G.isDeclaration() && !T.isShared(G) && canHoldSecret(G) &&
        none_of(Hidden, [&](StringRef Prefix) {
          return G.getName().starts_with(Prefix);
        }))
      Variables.push_back(&G);
  Placeholder =
      define("", ConstantInt::get(Type::getInt32Ty(M.getContext()), 0));
}

GlobalVariable *ModuleTables::define(StringRef Name, Constant *Contents) {
  auto *G = new GlobalVariable(
      M, Contents->getType(), true, GlobalValue::InternalLinkage, Contents,
      Name, nullptr, GlobalValue::NotThreadLocal, T.globalSpace());
  G->setAlignment(Align(8));
  return G;
}

Constant *ModuleTables::addressOf(uint32_t Offset) const {
  IRBuilder<> B(M.getContext());
  return ConstantExpr::getGetElementPtr(
      B.getInt8Ty(), ConstantExpr::getAddrSpaceCast(Placeholder, B.getPtrTy()),
      B.getInt64(Offset));
}

uint32_t ModuleTables::addString(StringRef Text) {
  if (Text.empty())
    return 0;
  auto [Entry, IsNew] = Strings.try_emplace(Text, Bytes.size());
  if (IsNew) {
    appendRecord(Bytes, uint32_t(Text.size()));
    Bytes += Text;
    Bytes.resize(alignTo(Bytes.size(), alignof(abi::Site)));
  }
  return Entry->second;
}

uint32_t ModuleTables::addSite(StringRef Function, StringRef File,
                               unsigned Line, uint32_t Caller, StringRef Note) {
  std::array<uint32_t, 5> Key{Line, addString(Function), addString(File),
                              Caller, addString(Note)};
  auto [Entry, IsNew] = Sites.try_emplace(Key, Bytes.size());
  auto Relative = [&](uint32_t To) {
    return int32_t(To ? To - Entry->second : 0);
  };
  if (IsNew)
    appendRecord(Bytes, abi::Site{Line, Relative(Key[1]), Relative(Key[2]),
                                  Relative(Key[3]), Relative(Key[4])});
  return Entry->second;
}

uint32_t ModuleTables::addLocation(const DILocation &Location, StringRef Note) {
  const DILocation *Caller = Location.getInlinedAt();
  SmallString<128> File(Location.getFilename());
  if (!Location.getDirectory().empty())
    sys::path::make_absolute(Location.getDirectory(), File);
  sys::path::remove_dots(File);
  return addSite(Location.getScope()->getSubprogram()->getName(), File,
                 Location.getLine(), Caller ? addLocation(*Caller, "") : 0,
                 Note);
}

uint32_t ModuleTables::siteOffset(const Instruction &I, StringRef Note) {
  if (const DILocation *Location = I.getDebugLoc())
    return addLocation(*Location, Note);
  return addSite(displayName(*I.getFunction()), M.getSourceFileName(), 0, 0,
                 Note);
}

/// A site, and then zeros that the device changes.
Constant *ModuleTables::defineRecord(Constant *Site, uint64_t Size) {
  Type *Rest =
      ArrayType::get(Type::getInt8Ty(M.getContext()), Size - sizeof(uint64_t));
  GlobalVariable *G =
      define("__gputaint_record",
             ConstantStruct::getAnon({Site, Constant::getNullValue(Rest)}));
  G->setConstant(false);
  return G;
}

Constant *ModuleTables::declaration(const Instruction &I, StringRef Name,
                                    bool IsSecret) {
  HasSecrets |= IsSecret;
  Constant *Site = site(I, Name.empty() ? "unnamed" : Name);
  Constant *&Record = Declarations[Site];
  return Record ? Record
                : Record = defineRecord(Site, sizeof(abi::Declaration));
}

Constant *ModuleTables::kernelRecord(const Function &Kernel) {
  return defineRecord(addressOf(addSite("", "", 0, 0, Kernel.getName())),
                      sizeof(abi::KernelRecord));
}

Constant *ModuleTables::hint() {
  IRBuilder<> B(M.getContext());
  if (!Hints)
    Hints = define("", B.getInt64(0));
  return ConstantExpr::getGetElementPtr(B.getInt64Ty(), Hints,
                                        B.getInt64(HintCount++));
}

Constant *ModuleTables::secretSite(const GlobalVariable &G) {
  const MDNode *Declared = G.getMetadata(DeclaredMetadata);
  if (!Declared)
    return ConstantPointerNull::get(PointerType::getUnqual(M.getContext()));
  HasSecrets = true;
  auto Text = [&](unsigned Index) {
    return cast<MDString>(Declared->getOperand(Index))->getString();
  };
  SmallString<128> File(Text(1));
  if (sys::fs::make_absolute(File))
    File = Text(1);
  sys::path::remove_dots(File);
  return addressOf(addSite(
      "", File,
      mdconst::extract<ConstantInt>(Declared->getOperand(2))->getZExtValue(), 0,
      Text(0)));
}

void ModuleTables::finish() {
  IRBuilder<> B(M.getContext());
  auto Generic = [&](Constant *Pointer) {
    return ConstantExpr::getPointerBitCastOrAddrSpaceCast(Pointer,
                                                          B.getPtrTy());
  };
  SmallVector<Constant *> Records;
  for (GlobalVariable *G : Variables)
    Records.push_back(ConstantStruct::getAnon(
        {Generic(G),
         B.getInt64(M.getDataLayout().getTypeAllocSize(G->getValueType())),
         addressOf(addString(G->getName())), secretSite(*G),
         B.getInt64(!G->hasLocalLinkage())}));
  Constant *List = ConstantPointerNull::get(B.getPtrTy());
  if (!Records.empty())
    List = Generic(define(
        "__gputaint_variables",
        ConstantArray::get(
            ArrayType::get(Records[0]->getType(), Records.size()), Records)));

  Constant *Kept = ConstantPointerNull::get(B.getPtrTy());
  if (Hints) {
    GlobalVariable *All = define(
        "__gputaint_hints",
        Constant::getNullValue(ArrayType::get(B.getInt64Ty(), HintCount)));
    All->setConstant(false);
    Hints->replaceAllUsesWith(All);
    Hints->eraseFromParent();
    Kept = Generic(All);
  }

  GlobalVariable *Unit = unitLink(M);
  std::string Kernels;
  for (const Function &F : M)
    if (Unit && isKernel(F))
      Kernels += (F.getName() + "\n").str();
  auto Text = [&](StringRef Lines) {
    return Lines.empty() ? ConstantPointerNull::get(B.getPtrTy())
                         : addressOf(addString(Lines));
  };
  // Weak, so that relocatable code from `opt` links.
  GlobalVariable *Link =
      define(abi::ModuleLinkSymbol,
             ConstantStruct::getAnon(
                 {B.getInt64(0), List, B.getInt64(Records.size()),
                  Text(Kernels), B.getInt64(abi::Version),
                  B.getInt64(HasSecrets), B.getInt64(UsesHeap), Kept,
                  B.getInt64(HintCount), Text(Padded), B.getInt64(0)}));
  Link->setConstant(false);
  Link->setExternallyInitialized(true);
  Link->setLinkage(Unit ? GlobalValue::ExternalLinkage
                        : GlobalValue::WeakAnyLinkage);
  Link->setVisibility(GlobalValue::ProtectedVisibility);
  if (Unit) {
    Link->takeName(Unit);
    Unit->replaceAllUsesWith(Link);
    Unit->eraseFromParent();
  }
  appendToCompilerUsed(M, Link);

  Placeholder->replaceAllUsesWith(
      define("__gputaint_sites",
             ConstantDataArray::getString(M.getContext(), Bytes, false)));
  Placeholder->eraseFromParent();
}

} // namespace gputaint

//===- ModuleTables.cpp - What a module tells the host --------------------===//
//
// Sites and strings are appended to one block of bytes, and are known by their
// offsets in it. Code refers to them, and to events, before the tables are
// complete. So it uses two placeholder variables, which defineFacts() replaces
// at the end.
//
//===----------------------------------------------------------------------===//

#include "passes/map/ModuleTables.h"

#include "common/abi/Module.h"
#include "passes/analysis/Declarations.h"
#include "passes/analysis/Effects.h"
#include "passes/filter/Pointees.h"
#include "passes/support/DeviceCalls.h"
#include "passes/support/Diagnostics.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gputaint {

namespace {

template <typename Record>
void appendRecord(std::string &Bytes, const Record &R) {
  Bytes.append(reinterpret_cast<const char *>(&R), sizeof R);
}

/// Casts \p Pointer to the generic address space.
Constant *generic(Constant *Pointer) {
  return ConstantExpr::getPointerBitCastOrAddrSpaceCast(
      Pointer, PointerType::getUnqual(Pointer->getContext()));
}

} // namespace

ModuleTables::ModuleTables(Module &M, const Target &T) : M(M), T(T) {
  const StringRef Hidden[] = {"llvm.", "__hip_cuid_", abi::UnitLinkPrefix,
                              abi::UnitErasureLinkPrefix};
  for (GlobalVariable &G : M.globals())
    if (!G.isDeclaration() && !T.isShared(G) && canHoldSecret(G) &&
        none_of(Hidden, [&](StringRef Prefix) {
          return G.getName().starts_with(Prefix);
        }))
      Variables.push_back(&G);
  Constant *Zero = ConstantInt::get(Type::getInt32Ty(M.getContext()), 0);
  SitesPlaceholder = define("", Zero);
  EventsPlaceholder = define("", Zero);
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
      B.getInt8Ty(),
      ConstantExpr::getAddrSpaceCast(SitesPlaceholder, B.getPtrTy()),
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

uint32_t ModuleTables::declarationOffset(const Instruction &I) {
  StringRef Name = markerOf(I).value_or(AnnotationMarker()).Name;
  return siteOffset(I, Name.empty() ? "unnamed" : Name);
}

uint32_t ModuleTables::originKey(const Instruction &I) {
  // The key is a hash of the file's name and the site. Its top bit is set, so
  // that it is neither 0, which means that there is no origin, nor a small
  // number that looks like a size.
  return uint32_t(xxh3_64bits(M.getSourceFileName() + ":" +
                              std::to_string(siteOffset(I)))) |
         1U << 31;
}

/// Adds the adjacent events \p Run, unless the same run is there already, and
/// returns the index of the first.
uint32_t ModuleTables::addEvents(const EventRun &Run) {
  auto [Entry, IsNew] = EventRuns.try_emplace(Run, Events.size());
  if (IsNew)
    for (auto [Site, Kind, CanBeWithheld] : Run)
      Events.push_back({Site, Kind, CanBeWithheld, 0});
  return Entry->second;
}

Constant *ModuleTables::event(uint32_t Index) const {
  IRBuilder<> B(M.getContext());
  return ConstantExpr::getGetElementPtr(B.getInt8Ty(), EventsPlaceholder,
                                        B.getInt64(Index * sizeof(abi::Event)));
}

Constant *ModuleTables::event(const Instruction &I, abi::Finding Kind) {
  return event(addEvents({{siteOffset(I), Kind, abi::isLeak(Kind)}}));
}

Constant *ModuleTables::untracked(const Instruction &I, StringRef Reason) {
  return event(
      addEvents({{siteOffset(I, Reason), abi::Finding::Untracked, false}}));
}

Constant *ModuleTables::declaration(const Instruction &I) {
  return event(addEvents({{declarationOffset(I), abi::Finding::None, false}}));
}

/// Returns the events for the leaks that the store \p I can make. Device code
/// indexes them, so they must be in the order of abi::GuardKind, with
/// abi::LeakToOtherEvent last.
ModuleTables::EventRun ModuleTables::leaksOfStore(const Instruction &I) {
  uint32_t Site = siteOffset(I);
  EventRun Run{{Site, abi::Finding::LeakToUnknown, false},
               {Site, abi::Finding::LeakToMapped, false},
               {Site, abi::Finding::LeakToMapped, true},
               {Site, abi::Finding::LeakToSink, true},
               {Site, abi::Finding::LeakToOther, true}};
  Run.truncate(abi::storeEventCount(layoutOf(M)));
  return Run;
}

/// Returns the event for a load, or else a store, by which \p I misses its
/// array.
ModuleTables::EventKey ModuleTables::missOf(const Instruction &I, bool Loads) {
  if (Loads)
    return {siteOffset(I, "a read of shared or local memory outside the arrays "
                          "that are known there"),
            abi::Finding::Untracked, false};
  return {
      siteOffset(I, "secret bytes stored outside their shared or local array"),
      abi::Finding::LeakToUnknown, false};
}

Constant *ModuleTables::storeEvents(const Instruction &I) {
  return event(addEvents(leaksOfStore(I)));
}

/// The events of a copy are those of a store, and then three more in the order
/// of abi::CopyEvent.
Constant *ModuleTables::copyEvents(const Instruction &I) {
  EventRun Run = leaksOfStore(I);
  Run.append({missOf(I, false),
              missOf(I, true),
              {siteOffset(I), abi::Finding::LeakToSink, true}});
  return event(addEvents(Run));
}

uint32_t ModuleTables::missedLoad(const Instruction &I) {
  return addEvents({missOf(I, true)});
}

uint32_t ModuleTables::missedStore(const Instruction &I) {
  return addEvents({missOf(I, false)});
}

/// Returns the address of the site that declares \p G secret, or null if \p G
/// is not declared secret.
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

/// Defines the array of abi::Variable records, and returns its address, or 0 if
/// the module has no variables.
Constant *ModuleTables::defineVariables() {
  IRBuilder<> B(M.getContext());
  SmallVector<Constant *> Records;
  for (GlobalVariable *G : Variables)
    Records.push_back(ConstantStruct::getAnon(
        {generic(G),
         B.getInt64(M.getDataLayout().getTypeAllocSize(G->getValueType())),
         addressOf(addString(G->getName())), secretSite(*G),
         B.getInt64(!G->hasLocalLinkage())}));
  if (Records.empty())
    return B.getInt64(0);
  assert(M.getDataLayout().getTypeAllocSize(Records[0]->getType()) ==
             sizeof(abi::Variable) &&
         "a record is an abi::Variable");
  return generic(define(
      "__gputaint_variables",
      ConstantArray::get(ArrayType::get(Records[0]->getType(), Records.size()),
                         Records)));
}

void ModuleTables::defineLink(StringRef Name, uint64_t Size, unsigned Space,
                              GlobalVariable *Unit) {
  Type *Rest = ArrayType::get(Type::getInt8Ty(M.getContext()),
                              Size - sizeof(abi::ModuleFacts));
  Constant *Contents =
      ConstantStruct::getAnon({defineFacts(), Constant::getNullValue(Rest)});
  // Relocatable files that `opt` has instrumented get no unit link from the
  // clang plugin, so they all define the same symbol. It is weak so that they
  // can still be linked together.
  auto *Link = new GlobalVariable(
      M, Contents->getType(), false,
      Unit ? GlobalValue::ExternalLinkage : GlobalValue::WeakAnyLinkage,
      Contents, Name, nullptr, GlobalValue::NotThreadLocal, Space, true);
  Link->setAlignment(Align(alignof(abi::ModuleLink)));
  Link->setVisibility(GlobalValue::ProtectedVisibility);
  if (Unit) {
    Link->takeName(Unit);
    Unit->replaceAllUsesWith(Link);
    Unit->eraseFromParent();
  }
  appendToCompilerUsed(M, Link);
}

void ModuleTables::finish() {
  IsTracked = true;
  // The link goes into constant memory if there is room. A relocatable file
  // cannot tell how much of that the other files use, so its link is global.
  GlobalVariable *Unit = unitLink(M);
  defineLink(abi::ModuleLinkSymbol, sizeof(abi::ModuleLink),
             Unit ? T.globalSpace()
                  : T.spaceForReading(M, sizeof(abi::ModuleLink)),
             Unit);
}

void ModuleTables::finishForErasure() {
  defineLink(abi::ErasureLinkSymbol, sizeof(abi::ErasureLink), T.globalSpace(),
             unitErasureLink(M));
}

/// Defines the events and the block of sites in place of their placeholders,
/// and returns the module's abi::ModuleFacts as a constant.
Constant *ModuleTables::defineFacts() {
  IRBuilder<> B(M.getContext());
  auto Replace = [](GlobalVariable *Placeholder, GlobalVariable *By) {
    Placeholder->replaceAllUsesWith(By);
    Placeholder->eraseFromParent();
  };
  auto Text = [&](StringRef Lines) -> Constant * {
    return Lines.empty() ? B.getInt64(0) : addressOf(addString(Lines));
  };
  std::string Kernels;
  if (unitLink(M))
    for (const Function &F : make_filter_range(M, isKernel))
      Kernels += (F.getName() + "\n").str();

  GlobalVariable *Slots =
      define("__gputaint_events",
             Constant::getNullValue(ArrayType::get(
                 B.getInt8Ty(),
                 std::max<size_t>(Events.size(), 1) * sizeof(abi::Event))));
  Slots->setConstant(false);
  Slots->setAlignment(Align(alignof(abi::Event)));
  Replace(EventsPlaceholder, Slots);
  Constant *EventSites = addressOf(Bytes.size());
  for (const abi::EventSite &Each : Events)
    appendRecord(Bytes, Each);

  // Every field of abi::ModuleFacts has 64 bits. Fact() finds a field's index
  // from the structure itself, so the order here need not match that there.
  SmallVector<Constant *> Facts(sizeof(abi::ModuleFacts) / sizeof(uint64_t));
  auto Fact = [&](uint64_t abi::ModuleFacts::*Field) -> Constant *& {
    abi::ModuleFacts Layout{};
    return Facts[(reinterpret_cast<char *>(&(Layout.*Field)) -
                  reinterpret_cast<char *>(&Layout)) /
                 sizeof(uint64_t)];
  };
  Fact(&abi::ModuleFacts::Sites) = addressOf(0);
  Fact(&abi::ModuleFacts::Variables) = defineVariables();
  Fact(&abi::ModuleFacts::VariableCount) = B.getInt64(Variables.size());
  Fact(&abi::ModuleFacts::Kernels) = Text(Kernels);
  Fact(&abi::ModuleFacts::Version) = B.getInt64(abi::versionFor(layoutOf(M)));
  Fact(&abi::ModuleFacts::HasSecrets) = B.getInt64(HasSecrets);
  Fact(&abi::ModuleFacts::UsesHeap) = B.getInt64(UsesHeap);
  Fact(&abi::ModuleFacts::Events) = generic(Slots);
  Fact(&abi::ModuleFacts::EventSites) = EventSites;
  Fact(&abi::ModuleFacts::EventCount) = B.getInt64(Events.size());
  Fact(&abi::ModuleFacts::PaddedKernels) = Text(Padded);
  Fact(&abi::ModuleFacts::Summaries) = Text(Summaries);
  Fact(&abi::ModuleFacts::Recurses) = B.getInt64(Recurses);
  Fact(&abi::ModuleFacts::IsTracked) = B.getInt64(IsTracked);
  assert(!is_contained(Facts, nullptr) && "every fact is filled in");
  // Replacing the placeholder makes LLVM rebuild each constant that refers to
  // it. The TrackingVH follows this one to its replacement.
  TrackingVH<Constant> All = ConstantStruct::getAnon(Facts);
  Replace(SitesPlaceholder,
          define("__gputaint_sites",
                 ConstantDataArray::getString(M.getContext(), Bytes, false)));
  return All;
}

} // namespace gputaint

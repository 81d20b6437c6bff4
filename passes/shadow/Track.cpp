//===- Track.cpp - Adds taint tracking to a device module -----------------===//

#include "passes/shadow/Track.h"

#include "passes/analysis/Effects.h"
#include "passes/map/KernelSummaries.h"
#include "passes/prepare/Additions.h"
#include "passes/prepare/Prepare.h"
#include "passes/shadow/FunctionTracker.h"
#include "passes/support/Diagnostics.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint {

namespace {

void remarkOnFilter(const Function &F, const Filter &ValueFilter) {
  unsigned Values = 0, Kept = 0;
  for (const Instruction &I : instructions(F))
    if (!I.getType()->isVoidTy()) {
      ++Values;
      Kept += ValueFilter.keeps(&I);
    }
  remark(F, formatv("tracks {0} of {1} values", Kept, Values));
}

/// Whether the shadows show every secret that the kernel puts in shared memory.
/// They do not if it declassifies, or makes a call that is not understood.
bool isFullyTracked(const Footprint &KernelFootprint, const Target &T) {
  return all_of(KernelFootprint.Functions, [&](const Function *F) {
    return !F->hasFnAttribute(CleanStoresAttribute) &&
           none_of(instructions(F), [&](const Instruction &I) {
             return isa<CallBase>(I) && effectOf(I, T).Kind == Effect::Unknown;
           });
  });
}

/// Returns a bound on the static shared memory that tracking and erasure add to
/// a kernel which has no use for dynamic shared memory, and 0 for any other. If
/// a launch still asks for all that was left, the runtime takes this much off.
uint64_t paddingOf(const Footprint &KernelFootprint, abi::Layout Map) {
  constexpr uint64_t CounterAndAlignment = 32;
  if (KernelFootprint.Shared.empty())
    return 0;
  if (!KernelFootprint.hasRoomFor(1))
    return KernelFootprint.paddingOfWholeWipe();
  uint64_t Bytes = CounterAndAlignment;
  for (const GlobalVariable *G : KernelFootprint.Shared)
    Bytes += abi::tailBytes(Map) +
             abi::shadowBytesFor(
                 Map, G->getDataLayout().getTypeAllocSize(G->getValueType()));
  return Bytes;
}

bool recurses(Module &M) {
  CallGraph Calls(M);
  for (auto Part = scc_begin(&Calls); !Part.isAtEnd(); ++Part)
    if (Part.hasCycle())
      return true;
  return false;
}

/// Whether a pointer that cannot be traced may lead to shared or local memory.
bool mayPointOnChip(Module &M, const Target &T, Pointees &Pointers) {
  auto Escapes = [&](const Instruction &I) {
    const auto *Array = dyn_cast<AllocaInst>(&I);
    return Array && (!Array->isStaticAlloca() || Pointers.escapes(I));
  };
  return unitLink(M) ||
         any_of(M.globals(),
                [&](const GlobalVariable &G) {
                  return T.isShared(G) && Pointers.escapes(G);
                }) ||
         any_of(M, [&](const Function &F) {
           return !F.hasFnAttribute(NativeAttribute) &&
                  any_of(instructions(F), Escapes);
         });
}

/// Whether the stores of \p M call one shared cold path instead of inlining
/// their own. Cold paths are most of the code that tracking adds, and so take
/// most of the back end's time.
bool sharesColdPaths(Module &M, const Target &T, Pointees &Pointers,
                     Inlining Asked) {
  constexpr size_t MostInline = 512;
  size_t Stores = 0;
  for (const Function &F : make_filter_range(M, isTrackable))
    Stores += count_if(instructions(F), [&](const Instruction &I) {
      if (!I.mayWriteToMemory())
        return false;
      Effect E = effectOf(I, T);
      return E.writes() && !Pointers.of(I.getOperand(E.Pointer), F).isArray();
    });
  return Asked == Inlining::Auto ? Stores > MostInline
                                 : Asked == Inlining::None;
}

} // namespace

void trackModule(Module &M, const Target &T, TrackOptions Options) {
  setLayout(M, Options.Map);
  Filter ValueFilter(M, T, Options.Filtering);
  ModuleTables Tables(M, T);
  Tables.UsesHeap = any_of(
      M, [&](const Function &F) { return isTrackable(F) && usesHeap(F, T); });
  Tables.Recurses = recurses(M);
  Tables.Summaries = summarizeKernels(M, T, ValueFilter, Tables);
  uint32_t Flags =
      (Tables.UsesHeap || unitLink(M) ? abi::AccessFlags::MapMayGrow : 0) |
      (mayPointOnChip(M, T, ValueFilter.pointees())
           ? abi::AccessFlags::MayBeOnChip
           : 0);
  if (sharesColdPaths(M, T, ValueFilter.pointees(), Options.ColdPaths))
    Flags |= abi::AccessFlags::SharesColdPath;
  TrackContext Context{
      {T, ValueFilter, Tables, Options.Map, Options.Pack, Flags}};
  SmallVector<Function *> Functions =
      to_vector(make_pointer_range(make_filter_range(M, isTrackable)));

  for (Function &F : M)
    if (!F.isDeclaration())
      dropStaleAttributes(F);
  for (Function *F : Functions) {
    remarkOnFilter(*F, ValueFilter);
    for (auto [Store, Secret, Sink] : findCertainLeaks(*F, T))
      diagnose(*Store, false,
               "the secret '" + Secret + "' is stored through the sink '" +
                   Sink + "'");
    if (isKernel(*F)) {
      const Footprint &KernelFootprint =
          Context.Footprints.try_emplace(F, *F, T).first->second;
      if (Options.Erases && Options.Filtering.missesNothing() &&
          isFullyTracked(KernelFootprint, T))
        Context.FullyTracked.insert(F);
      if (uint64_t Bytes = paddingOf(KernelFootprint, Options.Map))
        Tables.Padded += formatv("{0} {1}\n", F->getName(), Bytes);
      T.keepLaunchable(*F, unitLink(M) != nullptr);
    }
  }
  for (Function *F : Functions)
    if (!isKernel(*F))
      Context.Signatures.try_emplace(F, *F, ValueFilter, Options.Map);
  for (Function *F : Functions)
    FunctionTracker(*F, Context).run();
  for (Function &F : M)
    if (isKernel(F) && F.hasFnAttribute(IgnoredAttribute)) {
      IRBuilder<> B(M.getContext());
      startPrologue(B, F);
      std::string Reason =
          "kernel '" + displayName(F) + "' is on the ignore list";
      remarkMissed(*B.GetInsertPoint(), "untracked: " + Reason);
      call(B, calls::Untracked, Tables.untracked(*B.GetInsertPoint(), Reason));
    }
  Tables.finish();

  for (Instruction *Call : Context.Replaced)
    Call->eraseFromParent();
  removeMarkers(M);
  for (Function &F : M)
    if (!F.isDeclaration())
      T.removeModels(F);
  for (Function *Thunk : Functions)
    if (!isKernel(*Thunk) && Thunk->isDefTriviallyDead())
      Thunk->eraseFromParent();
}

} // namespace gputaint

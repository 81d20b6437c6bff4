//===- NVPTX.cpp - The target for NVIDIA GPUs -----------------------------===//
//
// This file has the table that says what each NVVM intrinsic does, and the
// class that implements Target. Target.h documents the methods, and NVPTX.h
// names the files to which the longer ones pass their work.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "common/Architectures.h"
#include "common/abi/Markers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <map>

using namespace llvm;

/// The bitcode of the device runtime, without and with labels. The build embeds
/// it with the CMake function gputaint_embed().
extern "C" const char NVPTXRuntimeBegin[], NVPTXRuntimeEnd[],
    NVPTXLabelsRuntimeBegin[], NVPTXLabelsRuntimeEnd[];

namespace gputaint {

namespace {

constexpr unsigned OldestArchitecture = NvidiaArchitectures[0].Number;

/// One row of IntrinsicRules: the effect and the traits of some intrinsics.
struct Rule {
  /// The starts of the names that the row is for, with spaces between them. The
  /// first row that matches is used.
  StringLiteral Prefixes;
  Effect::KindTy Kind;
  Trait Traits = Trait::None;
  /// The operand that a shuffle moves, or that an atomic operation writes.
  unsigned Data = 0;
};

constexpr Trait Lanes = Trait::WaitsForLanes, Block = Trait::WaitsForBlock,
                Group = Trait::WaitsForGroup;

/// NVVM's intrinsics, by their names without `llvm.nvvm.`. An intrinsic that
/// has no row is taken to compute its result from its operands, if it neither
/// touches memory nor involves other lanes. Any other is unknown, so its result
/// is tainted and it is reported as `untracked`.
constexpr Rule IntrinsicRules[] = {
    {"read.ptx.sreg.ctaid. read.ptx.sreg.nctaid. read.ptx.sreg.ntid.",
     Effect::None, Trait::SameInBlock},
    {"read.ptx.sreg.dynamic_smem_size read.ptx.sreg.total_smem_size "
     "read.ptx.sreg.aggr_smem_size",
     Effect::None, Trait::SameInBlock | Trait::ReadsSharedSize},
    {"read.ptx.sreg.", Effect::None},
    {"activemask", Effect::None, Lanes},
    {"barrier.cta.red.and.all barrier.cta.red.and.aligned.all "
     "barrier.cta.red.or.all barrier.cta.red.or.aligned.all "
     "barrier.cta.red.popc.all barrier.cta.red.popc.aligned.all",
     Effect::Collective, Block},
    {"barrier.cta.red.", Effect::Collective, Group},
    {"barrier.cta.sync.all barrier.cta.sync.aligned.all", Effect::None, Block},
    {"barrier.", Effect::None, Group},
    {"bar.warp.sync", Effect::None, Lanes},
    {"membar. fence. nanosleep griddepcontrol. prefetch pm.event",
     Effect::None},
    {"cp.async.commit cp.async.wait cp.async.mbarrier cp.async.bulk.commit "
     "cp.async.bulk.wait",
     Effect::None},
    {"cp.async.bulk. cp.reduce.async.bulk.", Effect::Unknown,
     Trait::StartsBulkCopy},
    {"cp.async.", Effect::Unknown, Trait::StartsCopy},
    {"mbarrier.", Effect::Compute, Group},
    {"elect.sync", Effect::Compute, Lanes},
    {"exit", Effect::Exit},
    {"shfl.sync.", Effect::Shuffle, Lanes, 1},
    {"vote.all.sync vote.any.sync vote.uni.sync vote.ballot.sync match. "
     "redux.sync.",
     Effect::Collective, Lanes},
    {"ldu.global.", Effect::Load},
    {"atomic.", Effect::Atomic, Trait::None, 1},
    {"setmaxnreg.", Effect::Unknown, Group | Trait::ChangesRegisterCount},
    // LLVM declares some of these as touching no memory, or no other lane,
    // although they do. Without a row they would be taken for arithmetic.
    {"tex tld4 suld", Effect::Unknown},
    {"wmma. mma. movmatrix ldmatrix stmatrix", Effect::Unknown, Lanes},
};

const Rule *ruleFor(StringRef Intrinsic) {
  if (!Intrinsic.consume_front("llvm.nvvm."))
    return nullptr;
  const Rule *Found = find_if(IntrinsicRules, [&](const Rule &R) {
    return startsWithAny(Intrinsic, R.Prefixes);
  });
  return Found == std::end(IntrinsicRules) ? nullptr : Found;
}

/// The functions without a body that CUDA provides to device code.
constexpr std::pair<StringLiteral, Effect::KindTy> LibraryFunctions[] = {
    {"vprintf", Effect::Print},
    {"__assertfail", Effect::Abort},
    {"malloc", Effect::Allocate},
    {"free", Effect::Release},
};

/// Returns the effect of a `prmt`. With a constant selector, each byte of the
/// result depends on only the one byte that the selector picks for it.
Effect effectOfPermute(const CallBase &Call) {
  const auto *Selector = dyn_cast<ConstantInt>(Call.getArgOperand(2));
  if (!Selector)
    return Effect::Compute;
  ByteFlow Flow(4);
  for (auto [Index, Sources] : enumerate(Flow)) {
    unsigned Byte = Selector->getZExtValue() >> (4 * Index) & 7;
    Sources.push_back({Byte / 4, Byte % 4, (Byte % 4) + 1});
  }
  return Effect::flow(std::move(Flow));
}

std::string markerText(uint16_t Marker) {
  return "pmevent.mask 0x" + utohexstr(Marker) + ";\n";
}

class NVPTXTarget final : public Target {
public:
  bool fixClangOutput(Module &M) const override {
    return fixClangOutputForNVPTX(M);
  }

  unsigned globalSpace() const override {
    return NVPTXAS::ADDRESS_SPACE_GLOBAL;
  }
  unsigned sharedSpace() const override {
    return NVPTXAS::ADDRESS_SPACE_SHARED;
  }
  unsigned spaceForReading(const Module &M, uint64_t Bytes) const override {
    constexpr uint64_t ConstantBytes = 64 << 10;
    const DataLayout &DL = M.getDataLayout();
    for (const GlobalVariable &G : M.globals())
      if (G.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST)
        Bytes += DL.getTypeAllocSize(G.getValueType()) +
                 DL.getPreferredAlign(&G).value();
    return Bytes < ConstantBytes ? unsigned(NVPTXAS::ADDRESS_SPACE_CONST)
                                 : globalSpace();
  }
  uint64_t staticSharedLimit() const override { return 48 << 10; }

  Effect effectOf(const CallBase &Call) const override {
    if (Call.hasMetadata(ModelledMetadata))
      return Effect::None;
    if (StringRef How = textOf(Call, ExchangeMetadata); !How.empty())
      return Effect::moving(
          Effect::Shuffle,
          to_vector(seq(How == UnionExchange ? Call.arg_size() : 1U)));
    if (std::optional<ptx::Product> Shape = productOf(Call)) {
      unsigned First = Shape->A.Registers + Shape->B.Registers;
      return Effect::moving(Effect::Matrix,
                            to_vector(seq(First, First + Shape->C.Registers)),
                            Shape->A.Registers);
    }
    if (Call.isInlineAsm())
      return effectOfPtx(Call);
    StringRef Name = Call.getCalledOperand()->getName();
    for (auto [LibraryName, Kind] : LibraryFunctions)
      if (Name == LibraryName)
        return Kind;
    if (!Name.starts_with("llvm."))
      return Effect::unknown("call to external function '" + demangle(Name) +
                             "'");
    if (Call.getIntrinsicID() == Intrinsic::nvvm_prmt)
      return effectOfPermute(Call);

    const Rule *Found = ruleFor(Name);
    if (!Found) {
      if (Call.doesNotAccessMemory() &&
          !Call.getCalledFunction()->isConvergent())
        return Effect::Compute;
    } else if (Found->Kind == Effect::Shuffle) {
      return Effect::moving(Effect::Shuffle, Found->Data);
    } else if (Found->Kind != Effect::Unknown) {
      return Effect::access(Found->Kind, 0, Found->Data);
    }
    return Effect::unknown("intrinsic '" + Name.str() + "'");
  }

  Trait traitsOf(const CallBase &Call) const override {
    if (Call.isInlineAsm())
      return traitsOfPtx(Call);
    if (const Rule *Found = ruleFor(spelling(Call)))
      return Found->Traits;
    return Call.getCalledFunction()->isConvergent() ? Trait::OfUnknown
                                                    : Trait::None;
  }

  std::optional<Arithmetic> arithmeticOf(const CallBase &Call) const override {
    return arithmeticOfNVPTX(Call);
  }
  bool divides(const CallBase &Call) const override {
    return dividesOnNVPTX(Call);
  }

  Value *emitDynamicSharedSize(IRBuilderBase &B,
                               const GlobalVariable &) const override {
    return B.CreateZExt(
        B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size, {}),
        B.getInt64Ty());
  }

  Align dynamicSharedAlign() const override { return Align(16); }

  SharedRange emitWholeShared(IRBuilderBase &B) const override {
    return emitWholeSharedOfNVPTX(B);
  }
  GlobalVariable *reservedShared(Function &User) const override {
    return reservedSharedOfNVPTX(User);
  }
  void nameReservedShared(Module &M) const override {
    replaceReservedAddresses(M);
  }

  Value *emitSameShuffle(IRBuilderBase &B, const CallBase &Shuffle,
                         ArrayRef<Value *> Words) const override {
    SmallVector<Value *> Args(Shuffle.args());
    Args[1] = B.CreateBitCast(Words.front(), Args[1]->getType());
    Value *Moved = B.CreateCall(Shuffle.getCalledFunction(), Args);
    if (Moved->getType()->isStructTy())
      Moved = B.CreateExtractValue(Moved, 0);
    return B.CreateBitCast(Moved, B.getInt32Ty());
  }

  Words emitExchange(IRBuilderBase &B, const CallBase &Shuffle,
                     ArrayRef<Words> Sent, abi::Layout Map) const override {
    return Shuffle.hasMetadata(ExchangeMetadata)
               ? emitExchangeOfTaint(B, Shuffle, Sent, Map)
               : Words();
  }

  Value *emitAnyMember(IRBuilderBase &B, const CallBase &Collective,
                       Value *Flag) const override {
    StringRef Name = Collective.getCalledOperand()->getName();
    if (!Name.contains(".barrier."))
      return B.CreateIntrinsic(
          Intrinsic::nvvm_vote_any_sync,
          {Collective.getArgOperand(Name.contains(".redux.")), Flag});
    SmallVector<Value *> Args(Collective.args());
    Args.back() = Flag;
    // The `.aligned` form of a barrier needs all lanes of a warp to run the
    // same instruction. The program's own barrier may not promise that, so this
    // uses the plain form.
    return B.CreateIntrinsic(Args.size() == 2
                                 ? Intrinsic::nvvm_barrier_cta_red_or_all
                                 : Intrinsic::nvvm_barrier_cta_red_or_count,
                             Args);
  }

  MatrixTaint emitMatrixFlags(IRBuilderBase &B, const CallBase &Product,
                              OperandTaint Test) const override {
    return emitFlagsOfProduct(B, Product, Test);
  }

  MatrixTaint emitMatrixLabels(IRBuilderBase &B, const CallBase &Product,
                               OperandTaint Labels) const override {
    return emitLabelsOfProduct(B, Product, Labels);
  }

  void addModels(Function &F, ArithmeticWanted Wanted) const override {
    splitPtx(F, Wanted);
    modelIntrinsics(F);
    modelProducts(F);
  }
  void removeModels(Function &F) const override { gputaint::removeModels(F); }

  /// An unknown instruction has the traits of both kinds of copy. Older chips
  /// have neither those copies nor the waits for them, so each wait is emitted
  /// only from the architecture that introduced it.
  void emitCopyDrain(IRBuilderBase &B, Trait Traits) const override {
    unsigned Number = architectureOf(*B.GetInsertBlock()->getParent());
    if (any(Traits & Trait::StartsCopy) && Number >= 80)
      B.CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_all, {});
    if (any(Traits & Trait::StartsBulkCopy) && Number >= 90) {
      B.CreateIntrinsic(Intrinsic::nvvm_cp_async_bulk_commit_group, {});
      B.CreateIntrinsic(Intrinsic::nvvm_cp_async_bulk_wait_group,
                        B.getInt32(0));
    }
  }

  void exposeExit(CallInst &Call) const override { exposePtxExit(Call); }

  bool sameOccupancy(uint64_t Less, uint64_t More) const override {
    return all_of(NvidiaArchitectures, [&](const NvidiaArchitecture &A) {
      auto Blocks = [&](uint64_t Bytes) {
        return std::min<uint64_t>(
            A.MaxBlocks,
            (uint64_t(A.SharedKiB) << 10) /
                alignTo(std::max<uint64_t>(Bytes, 1) + A.reservedSharedBytes(),
                        A.SharedUnit));
      };
      return Blocks(Less) == Blocks(More);
    });
  }

  bool needsPatchStep() const override { return true; }

  void emitMarker(IRBuilderBase &B, uint16_t Marker) const override {
    emitFixedAsm(B, markerText(Marker));
  }

  /// Chips whose cubins have Mercury sections get the wipe in PTX by default.
  /// The patch step has to remove those sections, and no one has yet checked on
  /// a card that such a cubin still loads.
  bool prefersPtxWipe(const Function &Kernel) const override {
    const NvidiaArchitecture *Row =
        findArchitecture(NvidiaArchitectures, &NvidiaArchitecture::Number,
                         architectureOf(Kernel));
    return Row && Row->hasMercury();
  }

  /// The markers and the `exit` are one piece of assembly, so that ptxas puts
  /// no branch between them.
  void emitSled(IRBuilderBase &B, uint16_t Marker, unsigned Length,
                StringRef Comment) const override {
    SmallVector<std::string> Lines(Length, markerText(Marker));
    emitFixedAsm(B, ("\n" + join(Lines, "") + "exit; " + Comment).str());
  }

  void shieldFromSleds(Function &Kernel) const override {
    loadDescriptorEarly(Kernel);
  }

  /// A kernel that states no bound may be launched with up to 1024 threads in a
  /// block. So this gives it that bound, and ptxas spills whatever does not fit
  /// in the registers that are then allowed.
  ///
  /// Relocatable kernels get no bound, because a callee may not use more
  /// registers than its caller. For them, gputaint's build flags set one limit
  /// for all functions instead.
  void keepLaunchable(Function &Kernel, bool Relocatable) const override {
    if (Relocatable)
      return Kernel.removeFnAttr("nvvm.minctasm");
    for (StringRef Bound : {"nvvm.maxntid", "nvvm.reqntid", "nvvm.maxnreg"})
      if (Kernel.hasFnAttribute(Bound))
        return;
    Kernel.addFnAttr("nvvm.maxntid", "1024");
    // The accumulators of matrix products seldom fit in that many registers.
    // ptxas then aims for two such blocks on a multiprocessor, which halves the
    // registers and spills twice as much. So ask it for only one block.
    if (!Kernel.hasFnAttribute("nvvm.minctasm") &&
        any_of(instructions(Kernel), [](const Instruction &I) {
          return isa<CallBase>(I) && productOf(cast<CallBase>(I));
        }))
      Kernel.addFnAttr("nvvm.minctasm", "1");
  }

  StringRef runtimeBitcode(abi::Layout Map) const override {
    if (Map.HasLabels)
      return {NVPTXLabelsRuntimeBegin,
              size_t(NVPTXLabelsRuntimeEnd - NVPTXLabelsRuntimeBegin)};
    return {NVPTXRuntimeBegin, size_t(NVPTXRuntimeEnd - NVPTXRuntimeBegin)};
  }

  /// Works around two cautious assumptions that clang makes when it compiles
  /// the device runtime.
  ///
  /// Clang gives atomic operations system scope, which also orders them against
  /// the host and other GPUs. Those of the runtime need only the device's
  /// scope, so this narrows them. That can go if the runtime's source names the
  /// scope itself.
  ///
  /// Clang also marks all inline assembly as convergent, which keeps LLVM from
  /// merging or moving the assembly that only computes. This removes the mark
  /// from assembly without side effects, and can go when clang leaves that
  /// unmarked.
  void adaptRuntime(Function &F) const override {
    for (Instruction &I : instructions(F))
      if (I.isAtomic())
        setAtomicSyncScopeID(&I,
                             F.getContext().getOrInsertSyncScopeID("device"));
      else if (auto *Call = dyn_cast<CallInst>(&I);
               Call && Call->isInlineAsm() && !Call->mayHaveSideEffects())
        Call->setNotConvergent();
  }

  void disableHarmfulPasses(Module &M) const override { skipHarmfulPasses(M); }

  void finish(Module &M, bool, bool) const override {
    restoreReservedAddresses(M);
  }
};

} // namespace

unsigned architectureOf(const Function &F) {
  StringRef Name = F.getFnAttribute("target-cpu").getValueAsString();
  unsigned Number = 0;
  return to_integer(Name.substr(3).take_while(isDigit), Number) ? Number : 0;
}

Expected<std::unique_ptr<Target>> createNVPTXTarget(const Module &M) {
  if (M.getDataLayout().getPointerSize(NVPTXAS::ADDRESS_SPACE_SHARED) != 8)
    return createStringError("-fcuda-short-ptr is not supported");
  for (const Function &F : M)
    if (unsigned Number = architectureOf(F);
        Number != 0 && Number < OldestArchitecture)
      return createStringError("sm_" + Twine(Number) +
                               " is not supported; build for sm_" +
                               Twine(OldestArchitecture) + " or later");
  return std::make_unique<NVPTXTarget>();
}

} // namespace gputaint

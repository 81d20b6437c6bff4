//===- AMDGPU.cpp - The target for AMD GPUs -------------------------------===//

#include "passes/target/amdgpu/AMDGPU.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace gputaint::amdgpu;

/// The bounds of the device runtime's bitcode. The CMake function
/// gputaint_embed() defines these symbols.
extern "C" const char AMDGPURuntimeBegin[], AMDGPURuntimeEnd[],
    AMDGPULabelsRuntimeBegin[], AMDGPULabelsRuntimeEnd[];

namespace gputaint {
namespace {

/// Each row has an intrinsic, and the attribute with which a function claims
/// that neither it nor its callees use that intrinsic. The back end then does
/// not set up the register that it reads.
constexpr std::pair<Intrinsic::ID, StringLiteral> Claims[] = {
    {Intrinsic::amdgcn_dispatch_ptr, "amdgpu-no-dispatch-ptr"},
    {Intrinsic::amdgcn_dispatch_id, "amdgpu-no-dispatch-id"},
    {Intrinsic::amdgcn_workitem_id_x, "amdgpu-no-workitem-id-x"},
    {Intrinsic::amdgcn_workitem_id_y, "amdgpu-no-workitem-id-y"},
    {Intrinsic::amdgcn_workitem_id_z, "amdgpu-no-workitem-id-z"},
    {Intrinsic::amdgcn_workgroup_id_x, "amdgpu-no-workgroup-id-x"},
    {Intrinsic::amdgcn_workgroup_id_y, "amdgpu-no-workgroup-id-y"},
    {Intrinsic::amdgcn_workgroup_id_z, "amdgpu-no-workgroup-id-z"},
    {Intrinsic::amdgcn_workgroup_id_x, "amdgpu-no-cluster-id-x"},
    {Intrinsic::amdgcn_workgroup_id_y, "amdgpu-no-cluster-id-y"},
    {Intrinsic::amdgcn_workgroup_id_z, "amdgpu-no-cluster-id-z"},
};

/// Removes \p Claim from the functions in \p Work, and from their callers.
void dropClaim(Module &M, StringRef Claim, SmallVector<Function *> Work) {
  SmallPtrSet<Function *, 16> Seen;
  bool ReachedIndirectly = false;
  while (!Work.empty()) {
    Function *F = Work.pop_back_val();
    if (!Seen.insert(F).second)
      continue;
    F->removeFnAttr(Claim);
    for (User *U : F->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Work.push_back(Call->getFunction());
    if (!isKernel(*F) && F->hasAddressTaken(nullptr, false, true, true) &&
        !std::exchange(ReachedIndirectly, true))
      for (Function &Caller : M)
        if (any_of(instructions(Caller), [](const Instruction &I) {
              return isa<CallBase>(I) && cast<CallBase>(I).isIndirectCall();
            }))
          Work.push_back(&Caller);
  }
}

/// Removes the claims that the added code has made false. LLVM infers them
/// before the late steps run, and does not check them again. This can go if it
/// comes to infer them after the plugin's passes.
void dropFalseClaims(Module &M) {
  for (auto [ID, Claim] : Claims)
    if (Function *Used = Intrinsic::getDeclarationIfExists(&M, ID))
      dropClaim(M, Claim, {Used});
  SmallVector<Function *> Casting;
  for (Function &F : M)
    if (any_of(instructions(F), [](const Instruction &I) {
          const auto *Cast = dyn_cast<AddrSpaceCastInst>(&I);
          return Cast &&
                 Cast->getSrcAddressSpace() == AMDGPUAS::PRIVATE_ADDRESS;
        }))
      Casting.push_back(&F);
  dropClaim(M, "amdgpu-no-flat-scratch-init", std::move(Casting));
}

class AMDGPUTarget final : public Target {
public:
  explicit AMDGPUTarget(const Architecture &Arch) : Arch(Arch) {}

  unsigned globalSpace() const override { return AMDGPUAS::GLOBAL_ADDRESS; }
  unsigned sharedSpace() const override { return AMDGPUAS::LOCAL_ADDRESS; }
  uint64_t staticSharedLimit() const override {
    return uint64_t(Arch.SharedKiB) << 10;
  }

  Effect effectOf(const CallBase &Call) const override {
    return amdgpu::effectOf(Call, Arch);
  }
  Trait traitsOf(const CallBase &Call) const override {
    return amdgpu::traitsOf(Call);
  }
  std::optional<Arithmetic> arithmeticOf(const CallBase &Call) const override {
    return amdgpu::arithmeticOf(Call);
  }
  bool divides(const CallBase &Call) const override {
    return amdgpu::divides(Call);
  }
  bool seals(StringRef Name) const override { return isLibraryFunction(Name); }

  bool isAddressable(unsigned Space) const override {
    return Space <= AMDGPUAS::PRIVATE_ADDRESS &&
           Space != AMDGPUAS::REGION_ADDRESS;
  }

  bool isLaunchData(const Value &Pointer) const override {
    const auto *Call = dyn_cast<IntrinsicInst>(&Pointer);
    return Call && is_contained({Intrinsic::amdgcn_dispatch_ptr,
                                 Intrinsic::amdgcn_implicitarg_ptr,
                                 Intrinsic::amdgcn_kernarg_segment_ptr,
                                 Intrinsic::amdgcn_queue_ptr},
                                Call->getIntrinsicID());
  }

  /// The dynamic part comes last, so its size is the total less its start. If a
  /// launch asks for none, alignment can put that start past the end, so the
  /// subtraction saturates.
  Value *emitDynamicSharedSize(IRBuilderBase &B,
                               const GlobalVariable &Array) const override {
    Value *Start =
        B.CreatePtrToInt(const_cast<GlobalVariable *>(&Array), B.getInt32Ty());
    return B.CreateZExt(
        B.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                                loadPacketField(B, SharedSizeField), Start),
        B.getInt64Ty());
  }

  SharedRange emitWholeShared(IRBuilderBase &B) const override {
    return {ConstantPointerNull::get(B.getPtrTy(sharedSpace())),
            B.CreateZExt(loadPacketField(B, SharedSizeField), B.getInt64Ty())};
  }

  Value *emitBufferAddress(IRBuilderBase &B, const CallBase &Access,
                           const Effect &E, unsigned Offset,
                           unsigned Size) const override {
    return amdgpu::emitBufferAddress(B, Access, E, Offset, Size, Arch);
  }

  MatrixTaint emitMatrixFlags(IRBuilderBase &B, const CallBase &Product,
                              OperandTaint Test) const override {
    return amdgpu::emitProductTaint(B, Product, Test, abi::OneBit, Arch);
  }

  MatrixTaint emitMatrixLabels(IRBuilderBase &B, const CallBase &Product,
                               OperandTaint Labels) const override {
    return amdgpu::emitProductTaint(B, Product, Labels, abi::WithLabels, Arch);
  }

  Value *emitSameShuffle(IRBuilderBase &B, const CallBase &Shuffle,
                         ArrayRef<Value *> Words) const override {
    return amdgpu::emitSameShuffle(B, Shuffle, Words, Arch);
  }

  Value *emitAnyMember(IRBuilderBase &B, const CallBase &,
                       Value *Flag) const override {
    return B.CreateIsNotNull(emitBallot(B, Flag));
  }

  /// Of the supported chips, only CDNA and RDNA 2 can load straight into shared
  /// memory.
  void emitCopyDrain(IRBuilderBase &B, Trait Traits) const override {
    if (any(Traits & Trait::StartsCopy) && Arch.Family <= Architecture::RDNA2)
      B.CreateIntrinsic(Intrinsic::amdgcn_s_waitcnt, B.getInt32(0));
  }

  /// A compute unit of CDNA has as much shared memory as one block may take,
  /// and a workgroup processor of RDNA twice that. It is given out in units of
  /// 1/128 of a block's limit.
  bool sameOccupancy(uint64_t Less, uint64_t More) const override {
    constexpr uint64_t Parts = 128, MaxBlocks = 32;
    uint64_t Limit = staticSharedLimit();
    auto Blocks = [&](uint64_t Bytes) {
      return std::min(MaxBlocks,
                      (Arch.isCDNA() ? 1 : 2) * Limit /
                          alignTo(std::max<uint64_t>(Bytes, 1), Limit / Parts));
    };
    return Blocks(Less) == Blocks(More);
  }

  bool needsPatchStep() const override { return false; }

  void emitMarker(IRBuilderBase &B, uint16_t Marker) const override {
    StringRef Opcode =
        Arch.Family == Architecture::RDNA4 ? "s_cmp_eq_u32" : "s_cmpk_eq_u32";
    emitFixedAsm(B, (Opcode + " m0, 0x" + utohexstr(Marker)).str(),
                 "~{scc},~{memory}");
  }

  StringRef runtimeBitcode(abi::Layout Map) const override {
    if (Map.HasLabels)
      return {AMDGPULabelsRuntimeBegin,
              size_t(AMDGPULabelsRuntimeEnd - AMDGPULabelsRuntimeBegin)};
    return {AMDGPURuntimeBegin, size_t(AMDGPURuntimeEnd - AMDGPURuntimeBegin)};
  }

  void adaptRuntime(Function &F) const override {
    LLVMContext &Context = F.getContext();
    // The runtime's functions may use no accumulation registers. A callee that
    // did could take a kernel past the registers that its block size allows.
    if (!F.isDeclaration())
      F.addFnAttr("amdgpu-agpr-alloc", "0");
    for (Instruction &I : instructions(F))
      if (I.isAtomic() && !isa<FenceInst>(I))
        setAtomicSyncScopeID(&I, Context.getOrInsertSyncScopeID("agent"));
  }

  void finish(Module &M, bool Erases, bool ForGPU) const override {
    if (Erases)
      emitEpilogues(M, Arch, ForGPU);
    dropFalseClaims(M);
  }

private:
  const Architecture &Arch;
};

} // namespace

Value *amdgpu::loadPacketField(IRBuilderBase &B, unsigned Offset) {
  Value *Packet = B.CreateIntrinsic(Intrinsic::amdgcn_dispatch_ptr, {});
  return B.CreateAlignedLoad(
      B.getInt32Ty(), B.CreatePtrAdd(Packet, B.getInt64(Offset)), Align(4));
}

unsigned amdgpu::waveSize(const Function &F, const Architecture &Arch) {
  return Arch.isCDNA() || F.getFnAttribute("target-features")
                              .getValueAsString()
                              .contains("+wavefrontsize64")
             ? 64
             : 32;
}

Expected<std::unique_ptr<Target>> createAMDGPUTarget(const Module &M) {
  const Architecture *Found = AmdArchitectures;
  for (const Function &F : M) {
    StringRef Name = F.getFnAttribute("target-cpu").getValueAsString();
    if (F.isDeclaration() || (Name.empty() && !isKernel(F)))
      continue;
    Found = findArchitecture(AmdArchitectures, &Architecture::Name, Name);
    if (!Found)
      return createStringError(
          "'" + Name +
          "' is not supported, as its encodings have not been checked; build "
          "for " +
          architectureNames(AmdArchitectures));
  }
  return std::make_unique<AMDGPUTarget>(*Found);
}

} // namespace gputaint

//===- AMDGPUEffects.cpp - What AMDGPU's calls do with taint --------------===//
//
// Gives the effect of AMD's intrinsics, of the functions of its device library,
// and of inline assembly. Intrinsics and functions are rows of the two tables
// below. Assembly is not parsed: it is followed only if its text shows that it
// just waits, or just computes within one lane.
//
//===----------------------------------------------------------------------===//

#include "passes/target/amdgpu/AMDGPU.h"

#include "common/abi/DeviceCalls.h"
#include "ptx/OcklImages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gputaint::amdgpu {
namespace {

constexpr unsigned None = ~0U;

struct Rule {
  /// The starts of the intrinsics' names after `llvm.amdgcn.`, with spaces
  /// between them. The first rule that matches is used.
  StringLiteral Names;
  Effect::KindTy Kind;
  /// The numbers of the operands that a shuffle moves. In a buffer access,
  /// First is that of the descriptor.
  unsigned First = 0, Second = None;
  /// The lanes of a wave run in step, so only barriers count as waits.
  Trait Traits = Trait::None;
};

/// An intrinsic that has no row here is taken to compute its result from its
/// operands, if it neither touches memory nor involves other lanes. Any other
/// is unknown, and is reported as `untracked`.
constexpr Rule IntrinsicRules[] = {
    {"workitem.id. workgroup.id. dispatch. implicitarg. kernarg. queue.ptr "
     "wavefrontsize groupstaticsize",
     Effect::None},
    {"s.barrier", Effect::None, 0, None, Trait::WaitsForBlock},
    {"wave.barrier sched. iglp. s.wait s.sleep s.nop s.setprio "
     "s.getreg s.setreg s.getpc s.memtime s.memrealtime s.sendmsg s.dcache. "
     "buffer.wbinvl1",
     Effect::None},
    {"mbcnt. inverse.ballot", Effect::Compute},
    {"ballot icmp fcmp wave.reduce.", Effect::Collective},
    {"ds.bpermute ds.permute", Effect::Shuffle, 1},
    {"ds.swizzle mov.dpp readlane readfirstlane permlane64", Effect::Shuffle,
     0},
    {"update.dpp permlane16.i permlane16.f permlanex16.i permlanex16.f",
     Effect::Shuffle, 0, 1},
    {"writelane", Effect::Shuffle, 0, 2},
    {"mfma. smfmac. wmma.", Effect::Matrix},
    {"raw.buffer.load.lds struct.buffer.load.lds struct.ptr.buffer.load.lds "
     "global.load.lds load.to.lds",
     Effect::Unknown, 0, None, Trait::StartsCopy},
    // These convert their data to or from another format, so that its bytes do
    // not simply move.
    {"raw.buffer.load.format raw.buffer.store.format", Effect::Unknown},
    {"raw.buffer.load", Effect::Load, 0},
    {"raw.buffer.store", Effect::Store, 1},
    {"raw.buffer.atomic.cmpswap", Effect::Atomic, 2},
    {"raw.buffer.atomic.", Effect::Atomic, 1},
    // LLVM's attributes say that these touch no memory, or no other lane, but
    // they do. Without a row they would be taken for plain computations.
    {"s.buffer.load strict. wwm wqm softwqm image.", Effect::Unknown},
};

/// The library functions that are sealed. They talk to the host, or manage the
/// device heap, in memory that the runtime does not know, so tracking their
/// bodies would give false findings.
constexpr std::pair<StringLiteral, Effect::KindTy> LibraryFunctions[] = {
    {"__ockl_printf_begin __ockl_fprintf_stdout_begin "
     "__ockl_fprintf_stderr_begin __printf_alloc",
     Effect::None},
    {"__ockl_printf_append_args __ockl_fprintf_append_args",
     Effect::PrintValues},
    {"__ockl_printf_append_string_n __ockl_fprintf_append_string_n",
     Effect::PrintString},
    {"__ockl_dm_alloc", Effect::Allocate},
    {"__ockl_dm_dealloc", Effect::Release},
    {"__assert_fail __assertfail", Effect::Abort},
};

Effect effectOfImage(const ImageCall &Call) {
  if (Call.Kind >= ImageCall::ChannelType)
    return Effect::Compute;
  // This is indexed by ImageCall::KindTy.
  constexpr abi::Lookup Lookups[] = {abi::Lookup::Fetch, abi::Lookup::Sample,
                                     abi::Lookup::Gather, abi::Lookup::Texel};
  bool Stores = Call.Kind == ImageCall::Store;
  Effect E = Stores ? Effect::moving(Effect::Image, 2) : Effect::Image;
  E.Texels = {Lookups[Call.Kind],
              Call.hasSampler() ? Call.Axes : 3,
              Stores ? 16U : 4U,
              {}};
  for (auto [Axis, Coordinate] : enumerate(E.Texels.Coordinates))
    if (std::optional<unsigned> Lane = Call.laneOf(Axis))
      Coordinate = {Call.coordinates(), *Lane};
  return E;
}

std::optional<Effect> effectOfLibraryFunction(StringRef Name) {
  if (std::optional<ImageCall> Call = ImageCall::of(Name))
    return effectOfImage(*Call);
  for (auto [Names, Kind] : LibraryFunctions)
    if (is_contained(split(Names, ' '), Name))
      return Effect::access(Kind, 1, 2);
  return std::nullopt;
}

StringRef opcodeOf(StringRef Line) { return Line.trim().take_until(isSpace); }

bool isBarrier(StringRef Opcode) {
  return is_contained({"s_barrier", "s_barrier_signal", "s_barrier_wait"},
                      Opcode);
}

/// Returns the effect of inline assembly. It is followed if it only waits, or
/// only computes within its own operands and within one lane. Anything else is
/// unknown.
Effect effectOfAssembly(const CallBase &Call) {
  static const Regex Waits("^(s_wait|s_barrier|s_nop|s_sleep|s_setprio)[^$]*$");
  static const Regex Computes(
      "^v_[a-z0-9_]+([ \t,|-]+(\\$[0-9]+|(0x)?[0-9a-f.]+))+\\|?$");
  static const Regex Crosses(
      "lane|dpp|mfma|wmma|cmpx|cndmask|_co_|addc|subb|div_fmas|movrel|mac|dot["
      "0-9]c|swap|_f16|_[biu]16|interp|cvt_pk|mix");
  const auto *Asm = cast<InlineAsm>(Call.getCalledOperand());
  bool Computed = false;
  for (StringRef Line : split(Asm->getAsmString(), '\n')) {
    Line = Line.split(';').first.split("//").first.trim();
    if (Line.empty() || Waits.match(Line))
      continue;
    if (!Computes.match(Line) || Crosses.match(Line)) {
      Effect E =
          Effect::unknown("inline assembly '" + opcodeOf(Line).str() + "'");
      E.MayExit = Asm->getAsmString().contains("s_endpgm");
      return E;
    }
    Computed = true;
  }
  if (Asm->getConstraintString().contains('*') ||
      (Computed && Asm->getConstraintString().contains("={")))
    return Effect::unknown(
        "inline assembly with a fixed register or a memory operand");
  if (Call.getType()->isVoidTy())
    return Effect::None;

  const DataLayout &DL = Call.getDataLayout();
  ByteFlow Flow(DL.getTypeStoreSize(Call.getType()));
  // Assembly that computes nothing and returns its one operand is an idiom that
  // hides a value from the optimiser. Each byte keeps its own taint.
  bool Same = !Computed && Call.arg_size() == 1 &&
              Call.getArgOperand(0)->getType() == Call.getType();
  for (auto [Byte, Sources] : enumerate(Flow))
    for (auto [Index, Arg] : enumerate(Call.args()))
      Sources.push_back(
          Same ? ByteSpan{0, unsigned(Byte), unsigned(Byte) + 1}
               : ByteSpan{unsigned(Index), 0,
                          unsigned(DL.getTypeStoreSize(Arg->getType()))});
  return Effect::flow(std::move(Flow));
}

bool isSet(const CallBase &Call, unsigned Operand, uint64_t Bits) {
  return (cast<ConstantInt>(Call.getArgOperand(Operand))->getZExtValue() &
          Bits) != 0;
}

/// Returns the effect that \p R gives \p Call. Returns std::nullopt if the call
/// uses a variant of the intrinsic that cannot be followed.
std::optional<Effect> effectByRule(const Rule &R, const CallBase &Call,
                                   StringRef Name, const Architecture &Arch) {
  uint64_t Swizzled = Arch.Family == Architecture::RDNA4 ? 64 : 8;
  Effect E(R.Kind);
  if (R.Kind == Effect::Shuffle) {
    if (Call.getType()->isAggregateType() ||
        Call.getDataLayout().getTypeStoreSize(Call.getType()) > 32)
      return std::nullopt;
    E.Moved = {R.First};
    if (R.Second != None)
      E.Moved.push_back(R.Second);
    E.Pushes = Name.starts_with("ds.permute");
  } else if (R.Kind == Effect::Matrix) {
    // In the integer forms of WMMA, an i1 that says whether a factor is signed
    // comes before each factor.
    E = Call.getArgOperand(0)->getType()->isIntegerTy(1)
            ? Effect::moving(R.Kind, 4, 3)
            : Effect::moving(R.Kind, 2, 1);
  } else if (E.accessesMemory()) {
    if (isSet(Call, Call.arg_size() - 1, Swizzled))
      return std::nullopt;
    E.Pointer = R.First;
    E.Buffer = true;
  }
  return R.Kind == Effect::Unknown ? std::nullopt : std::optional(E);
}

/// Returns the name of \p Intrinsic after `llvm.amdgcn.`. Each buffer
/// instruction has two intrinsics, whose descriptor is a vector or a pointer.
/// Both get the name of the former, so that they share a row.
std::string shortNameOf(StringRef Intrinsic) {
  Intrinsic.consume_front("llvm.amdgcn.");
  return Intrinsic.consume_front("raw.ptr.") ? ("raw." + Intrinsic).str()
                                             : Intrinsic.str();
}

const Rule *ruleFor(StringRef ShortName) {
  const Rule *Found = find_if(IntrinsicRules, [&](const Rule &R) {
    return startsWithAny(ShortName, R.Names);
  });
  return Found == std::end(IntrinsicRules) ? nullptr : Found;
}

} // namespace

Trait traitsOf(const CallBase &Call) {
  if (!Call.isInlineAsm()) {
    const Rule *Found = ruleFor(shortNameOf(spelling(Call)));
    return Found ? Found->Traits : Trait::None;
  }
  if (effectOfAssembly(Call).Kind == Effect::Unknown)
    return Trait::OfUnknown;
  return any_of(split(spelling(Call), '\n'),
                [](StringRef Line) { return isBarrier(opcodeOf(Line)); })
             ? Trait::WaitsForBlock
             : Trait::None;
}

bool isLibraryFunction(StringRef Name) {
  return effectOfLibraryFunction(Name).has_value();
}

Effect effectOf(const CallBase &Call, const Architecture &Arch) {
  if (Call.isInlineAsm())
    return effectOfAssembly(Call);
  StringRef Full = Call.getCalledOperand()->getName();
  if (std::optional<Effect> OfLibrary = effectOfLibraryFunction(Full))
    return *OfLibrary;
  // The optimiser turns a ballot of all active lanes into a read of the
  // register `exec`.
  if (Call.getIntrinsicID() == Intrinsic::read_register) {
    auto *Name = cast<MDNode>(
        cast<MetadataAsValue>(Call.getArgOperand(0))->getMetadata());
    return cast<MDString>(Name->getOperand(0))->getString().starts_with("exec")
               ? Effect::Collective
               : Effect::unknown("a read of a fixed register");
  }
  if (!Full.starts_with("llvm.amdgcn."))
    return Effect::unknown("call to external function '" + demangle(Full) +
                           "'");

  std::string Name = shortNameOf(Full);
  if (const Rule *Found = ruleFor(Name)) {
    if (std::optional<Effect> E = effectByRule(*Found, Call, Name, Arch))
      return *E;
  } else if (Call.doesNotAccessMemory() &&
             !Call.getCalledFunction()->isConvergent()) {
    return Effect::Compute;
  }
  Effect E = Effect::unknown("intrinsic '" + Full.str() + "'");
  E.MayExit = Call.getIntrinsicID() == Intrinsic::amdgcn_endpgm;
  return E;
}

/// The descriptor's four words hold the base address and a stride, the size,
/// and flags. Only a buffer that is a plain sequence of bytes is followed.
/// AMD's manuals differ on whether the scalar offset counts in the range check,
/// so an access whose fate depends on that is unknown.
Value *emitBufferAddress(IRBuilderBase &B, const CallBase &Access,
                         const Effect &E, unsigned Offset, unsigned Size,
                         const Architecture &Arch) {
  constexpr uint32_t AddsLaneIndex = 1U << 23, ChecksBytes = 3U << 28;
  uint32_t Format = Arch.isCDNA()                        ? 0xfU << 15
                    : Arch.Family == Architecture::RDNA2 ? 0x7fU << 12
                                                         : 0x3fU << 12;
  Value *Descriptor = Access.getArgOperand(E.Pointer);
  Descriptor =
      B.CreateFreeze(B.CreateBitOrPointerCast(Descriptor, B.getInt128Ty()));
  auto Field = [&](unsigned First, unsigned Bits) {
    return B.CreateZExt(
        B.CreateTrunc(B.CreateLShr(Descriptor, First), B.getIntNTy(Bits)),
        B.getInt64Ty());
  };
  auto Operand = [&](unsigned Index) {
    return B.CreateZExt(Access.getArgOperand(E.Pointer + Index),
                        B.getInt64Ty());
  };
  Value *Flags = Field(96, 32), *Limit = Field(64, 32);
  uint32_t Wanted = Arch.isCDNA() ? 0 : ChecksBytes;
  Value *Plain =
      B.CreateAnd({B.CreateIsNull(Field(48, 16)),
                   B.CreateIsNotNull(B.CreateAnd(Flags, Format)),
                   B.CreateICmpEQ(B.CreateAnd(Flags, AddsLaneIndex | Wanted),
                                  B.getInt64(Wanted))});

  Value *Start = B.CreateAdd(Operand(1), B.getInt64(Offset));
  Value *At = B.CreateAdd(Start, Operand(2));
  Value *Inside = B.CreateICmpULE(B.CreateAdd(At, B.getInt64(Size)), Limit);
  Value *Outside = B.CreateSelect(B.CreateICmpUGE(Start, Limit),
                                  B.getInt64(abi::DroppedAccess),
                                  B.getInt64(abi::UnknownAccess));
  Value *Address =
      B.CreateSelect(Inside, B.CreateAdd(Field(0, 48), At), Outside);
  return B.CreateIntToPtr(
      B.CreateSelect(Plain, Address, B.getInt64(abi::UnknownAccess)),
      B.getPtrTy());
}

} // namespace gputaint::amdgpu

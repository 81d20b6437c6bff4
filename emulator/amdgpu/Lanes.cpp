//===- Lanes.cpp - Operations across the lanes of a wave ------------------===//
//
// Unlike NVIDIA's, these operations have no mask of lanes: they act on
// whichever lanes are active. So each starts with a meeting, and the lanes that
// go on from it together are the ones that take part.
//
//===----------------------------------------------------------------------===//

#include "emulator/amdgpu/Lowering.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gputaint::emu::amdgpu {
namespace {

Value *collective(Lowering &L, Value *Lanes, WarpOp Op, Value *Input,
                  Value *Selector = nullptr) {
  return L.callBuiltin("collective", L.getInt64Ty(),
                       {L.getInt32(uint32_t(Op)), Lanes, L.wide(Input),
                        Selector ? Selector : L.getInt32(0), L.getInt32(0)});
}

struct Moved {
  /// The value that a lane receives is zero unless its source was active.
  Value *Data, *IsValid;
};

Moved moveWords(Lowering &L, Value *Lanes, WarpOp Op, Value *Data,
                Value *Selector) {
  Type *Ty = Data->getType();
  unsigned Bits = L.Call.getDataLayout().getTypeSizeInBits(Ty);
  Type *Padded = L.getIntNTy(alignTo(Bits, 32));
  Value *Sent =
      L.CreateZExt(L.CreateBitOrPointerCast(Data, L.getIntNTy(Bits)), Padded);
  Value *Received = Constant::getNullValue(Padded), *Word = nullptr;
  for (unsigned Done = 0; Done < Bits; Done += 32) {
    Word = collective(L, Lanes, Op,
                      L.CreateTrunc(L.CreateLShr(Sent, Done), L.getInt32Ty()),
                      Selector);
    Received = L.CreateOr(
        Received,
        L.CreateShl(L.CreateZExt(L.CreateTrunc(Word, L.getInt32Ty()), Padded),
                    Done));
  }
  return {
      L.CreateBitOrPointerCast(L.CreateTrunc(Received, L.getIntNTy(Bits)), Ty),
      L.CreateIsNotNull(L.CreateLShr(Word, 32))};
}

Moved move(Lowering &L, WarpOp Op, Value *Data, Value *Selector) {
  return moveWords(L, L.reconverge(Meeting::CrossLane), Op, Data, Selector);
}

/// Emits a read of lane \p Source. The hardware can also read an inactive lane,
/// but the emulator does not know what that holds, and faults.
Value *readLane(Lowering &L, Value *Source) {
  Moved Result = move(L, WarpOp::Gather, L.arg(0), Source);
  L.require(Result.IsValid, "absent_lane");
  return Result.Data;
}

Value *readFirstLane(Lowering &L) {
  Value *Lanes = L.reconverge(Meeting::CrossLane);
  Value *First = L.CreateBinaryIntrinsic(Intrinsic::cttz, Lanes, L.getTrue());
  return moveWords(L, Lanes, WarpOp::Gather, L.arg(0),
                   L.CreateTrunc(First, L.getInt32Ty()))
      .Data;
}

/// Emits `ds.permute` or `ds.bpermute`. On RDNA 2 and 3, they stay within each
/// half of a wave of 64.
Value *permute(Lowering &L) {
  bool ByHalves = L.family() == AmdArchitecture::RDNA2 ||
                  L.family() == AmdArchitecture::RDNA3;
  unsigned Reach = ByHalves ? 32 : L.WaveSize;
  Value *Other = L.CreateOr(L.CreateAnd(L.CreateLShr(L.arg(0), 2), Reach - 1),
                            L.CreateAnd(L.lane(), -Reach));
  return move(L, L.Name == "ds.bpermute" ? WarpOp::Gather : WarpOp::Scatter,
              L.arg(1), Other)
      .Data;
}

Value *dpp(Lowering &L) {
  unsigned Data = L.Name == "update.dpp";
  Moved Result = move(L, WarpOp::Dpp, L.arg(Data), L.arg(Data + 1));
  auto Enables = [&](unsigned Mask, unsigned LanesPerBit) {
    return L.CreateTrunc(
        L.CreateLShr(
            L.arg(Data + Mask),
            L.CreateAnd(L.CreateUDiv(L.lane(), L.getInt32(LanesPerBit)), 3)),
        L.getInt1Ty());
  };
  Value *Writes = L.CreateAnd({Enables(2, 16), Enables(3, 4),
                               L.CreateOr(Result.IsValid, L.arg(Data + 4))});
  return L.CreateSelect(Writes, Result.Data, L.arg(0));
}

Value *dppOfEight(Lowering &L) {
  Value *Chosen = L.CreateLShr(
      L.arg(1), L.CreateMul(L.CreateAnd(L.lane(), 7), L.getInt32(3)));
  return move(L, WarpOp::Gather, L.arg(0),
              L.CreateOr(L.CreateAnd(L.lane(), ~7U), L.CreateAnd(Chosen, 7)))
      .Data;
}

Value *permuteRow(Lowering &L) {
  Value *Selectors =
      L.CreateOr(L.wide(L.arg(2)), L.CreateShl(L.wide(L.arg(3)), 32));
  Value *Chosen = L.CreateLShr(
      Selectors, L.wide(L.CreateShl(L.CreateAnd(L.lane(), 15), 2)));
  Value *Row = L.CreateXor(L.CreateAnd(L.lane(), ~15U),
                           L.Name == "permlanex16" ? 16 : 0);
  Moved Result = move(
      L, WarpOp::Gather, L.arg(1),
      L.CreateOr(Row, L.CreateAnd(L.CreateTrunc(Chosen, L.getInt32Ty()), 15)));
  if (L.immediate(4))
    L.require(Result.IsValid, "absent_lane");
  return L.CreateSelect(L.CreateOr(Result.IsValid, L.arg(5)), Result.Data,
                        L.arg(0));
}

Value *ballot(Lowering &L) {
  Value *Holds =
      L.Name == "ballot"
          ? L.arg(0)
          : L.CreateCmp(CmpInst::Predicate(L.immediate(2)), L.arg(0), L.arg(1));
  return L.CreateTrunc(
      collective(L, L.reconverge(Meeting::CrossLane), WarpOp::Ballot, Holds),
      L.type());
}

Value *readRegister(Lowering &L) {
  auto *Node = cast<MDNode>(cast<MetadataAsValue>(L.arg(0))->getMetadata());
  StringRef Name = cast<MDString>(Node->getOperand(0))->getString();
  return Name.starts_with("exec")
             ? L.CreateTrunc(L.CreateLShr(L.reconverge(Meeting::CrossLane),
                                          Name == "exec_hi" ? 32 : 0),
                             L.type())
             : L.reject();
}

Value *countBelow(Lowering &L) {
  Value *Mask = L.CreateShl(L.wide(L.arg(0)), L.Name == "mbcnt.hi" ? 32 : 0);
  Value *Below = L.CreateNot(L.CreateShl(L.getInt64(~0ULL), L.wide(L.lane())));
  Value *Count =
      L.CreateUnaryIntrinsic(Intrinsic::ctpop, L.CreateAnd(Mask, Below));
  return L.CreateAdd(L.CreateTrunc(Count, L.getInt32Ty()), L.arg(1));
}

Value *reduce(Lowering &L) {
  WarpOp Op = StringSwitch<WarpOp>(L.Name.rsplit('.').second)
                  .Case("add", WarpOp::Add)
                  .Case("min", WarpOp::MinSigned)
                  .Case("max", WarpOp::MaxSigned)
                  .Case("umin", WarpOp::MinUnsigned)
                  .Case("umax", WarpOp::MaxUnsigned)
                  .Case("and", WarpOp::And)
                  .Case("or", WarpOp::Or)
                  .Case("xor", WarpOp::Xor)
                  .Default(WarpOp::Sync);
  if (Op == WarpOp::Sync || !L.type()->isIntegerTy(32))
    return L.reject();
  return L.CreateTrunc(
      collective(L, L.reconverge(Meeting::CrossLane), Op, L.arg(0)), L.type());
}

std::optional<Format> formatNamed(StringRef Name) {
  return StringSwitch<std::optional<Format>>(Name)
      .Cases({"i8", "iu8", "i32"}, Format::Signed)
      .Case("f16", Format::Half)
      .Case("bf16", Format::BFloat)
      .Cases({"f32", "xf32"}, Format::Single)
      .Case("f64", Format::Double)
      .Default(std::nullopt);
}

Value *multiply(Lowering &L) {
  static const Regex Spelling(
      R"(^(mfma|wmma)\.([a-z0-9]+)\.([0-9]+)x[0-9]+x([0-9]+)\.?([a-z][a-z0-9]*)(\.1k|\.tied)?$)");
  SmallVector<StringRef> Parts;
  unsigned Side = 0, Depth = 0;
  if (!Spelling.match(L.Name, &Parts) || Parts[3].getAsInteger(10, Side) ||
      Parts[4].getAsInteger(10, Depth))
    return L.reject();
  std::optional<Format> Sum = formatNamed(Parts[2]),
                        Factors = formatNamed(Parts[5]);
  bool IsWmma = Parts[1] == "wmma", HasSigns = Parts[5] == "iu8";
  if (!Sum || !Factors ||
      (!IsWmma && (L.immediate(3) | L.immediate(4) | L.immediate(5))))
    return L.reject();

  BasicBlock &Entry = L.Call.getFunction()->getEntryBlock();
  Value *Operands = L.native(new AllocaInst(
      ArrayType::get(L.getInt8Ty(), sizeof(MatrixOperands)), 0, nullptr,
      Align(alignof(MatrixOperands)), "", Entry.begin()));
  auto At = [&](size_t Offset) {
    return L.CreatePtrAdd(Operands, L.getInt64(Offset));
  };
  auto Put = [&](size_t Offset, Value *V) {
    L.native(L.CreateAlignedStore(V, At(Offset), Align(1)));
  };
  auto FormatOf = [&](unsigned Sign) {
    return HasSigns && !L.immediate(Sign) ? Format::Unsigned : *Factors;
  };
  bool Flag =
      IsWmma && L.Call.arg_size() > 3 && L.immediate(L.Call.arg_size() - 1);
  auto Layout = !IsWmma ? MatrixOperands::Mfma
                : L.family() == AmdArchitecture::RDNA4
                    ? MatrixOperands::Packed
                    : MatrixOperands::Replicated;
  unsigned Elements = L.type()->getPrimitiveSizeInBits() /
                      std::max(L.type()->getScalarSizeInBits(),
                               Layout == MatrixOperands::Packed ? 16U : 32U);
  // XF32 is a float of which only 10 bits of the fraction take part.
  auto Factor = [&](unsigned Index) {
    return Parts[5] != "xf32"
               ? L.arg(Index)
               : L.CreateAnd(L.CreateBitCast(L.arg(Index), L.getInt64Ty()),
                             0xffffe000'ffffe000);
  };
  Put(offsetof(MatrixOperands, Left), Factor(HasSigns ? 1 : 0));
  Put(offsetof(MatrixOperands, Right), Factor(HasSigns ? 3 : 1));
  Put(offsetof(MatrixOperands, Sum), L.arg(HasSigns ? 4 : 2));
  const std::pair<size_t, unsigned> Fields[] = {
      {offsetof(MatrixOperands, Side), Side},
      {offsetof(MatrixOperands, Depth), Depth},
      {offsetof(MatrixOperands, Blocks), Elements * L.WaveSize / Side / Side},
      {offsetof(MatrixOperands, LeftFormat), unsigned(FormatOf(0))},
      {offsetof(MatrixOperands, RightFormat), unsigned(FormatOf(2))},
      {offsetof(MatrixOperands, SumFormat), unsigned(*Sum)},
      {offsetof(MatrixOperands, Layout), Layout},
      {offsetof(MatrixOperands, UpperHalf), Flag && !HasSigns},
      {offsetof(MatrixOperands, Clamps), Flag && HasSigns}};
  for (auto [Offset, Byte] : Fields)
    Put(Offset, L.getInt8(Byte));
  Value *Done = collective(L, L.reconverge(Meeting::CrossLane), WarpOp::Matrix,
                           L.CreatePtrToInt(Operands, L.getInt64Ty()));
  L.require(L.CreateIsNotNull(Done), "absent_lane");
  return L.native(L.CreateAlignedLoad(
      L.type(), At(offsetof(MatrixOperands, Sum)), Align(1)));
}

const Rule Table[] = {
    {"readlane",
     [](Lowering &L) {
       return readLane(L, L.CreateAnd(L.arg(1), L.WaveSize - 1));
     }},
    {"readfirstlane", readFirstLane},
    {"writelane",
     [](Lowering &L) {
       return L.CreateSelect(
           L.CreateICmpEQ(L.lane(), L.CreateAnd(L.arg(1), L.WaveSize - 1)),
           L.arg(0), L.arg(2));
     }},
    {"permlane64",
     [](Lowering &L) {
       return readLane(L, L.CreateXor(L.lane(), L.WaveSize - 32));
     }},
    {"permlane16 permlanex16", permuteRow},
    {"ds.bpermute ds.permute", permute},
    // The patterns from 0xc000 on, for rotations and FFTs, are not supported.
    {"ds.swizzle",
     [](Lowering &L) {
       return L.immediate(1) >= 0xc000
                  ? L.reject()
                  : move(L, WarpOp::Swizzle, L.arg(0), L.arg(1)).Data;
     }},
    {"mov.dpp update.dpp", dpp},
    {"mov.dpp8", dppOfEight},
    {"ballot icmp fcmp", ballot},
    {"llvm.read_register", readRegister},
    {"inverse.ballot",
     [](Lowering &L) {
       return L.CreateTrunc(L.CreateLShr(L.wide(L.arg(0)), L.wide(L.lane())),
                            L.type());
     }},
    {"mbcnt.lo mbcnt.hi", countBelow},
    {"wave.reduce.", reduce},
    {"mfma. wmma.", multiply},
};

} // namespace

ArrayRef<Rule> laneRules() { return Table; }

} // namespace gputaint::emu::amdgpu

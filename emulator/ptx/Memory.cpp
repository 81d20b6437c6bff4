//===- Memory.cpp - PTX's loads, stores, atomics and address spaces -------===//

#include "emulator/ptx/Translator.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint::emu {

namespace {

bool inShared(Translator &T) { return T.has("shared") || T.has("shared::cta"); }

Value *address(Translator &T, unsigned Index, bool Shared) {
  const Operand &Op = T.operand(Index);
  if (Op.Kind != Operand::Address)
    T.reject();
  Value *Sum = T.getInt64(Op.Value);
  for (const Operand &Part : Op.Parts) {
    ptx::Type As = Translator::DoubleWord;
    As.Kind = &Part == &Op.Parts.front() ? As.Kind : ptx::Type::Signed;
    Sum = T.CreateAdd(Sum, T.read(Part, As));
  }
  return T.CreateIntToPtr(Sum, T.getPtrTy(Shared ? SharedSpace : 0));
}

unsigned vectorLength(Translator &T) {
  if (T.has("v8"))
    return 8;
  if (T.has("v4"))
    return 4;
  return T.has("v2") ? 2 : 1;
}

/// The whole access, vector or not, as one integer.
ptx::Type accessType(Translator &T) {
  if (vectorLength(T) == 1)
    return T.type();
  return {ptx::Type::Bits, T.type().bits() * vectorLength(T), 1};
}

template <typename Access> Access *order(Translator &T, Access *I) {
  I->setVolatile(T.has("volatile"));
  bool Strong = T.has("acquire") || T.has("release");
  bool Shared = T.has("relaxed") || T.has("cg") || T.has("cv");
  if ((Strong || Shared) && accessType(T).bits() <= 64)
    I->setAtomic(Strong ? AtomicOrdering::SequentiallyConsistent
                        : AtomicOrdering::Monotonic);
  else if (Strong || Shared)
    I->setVolatile(true);
  return I;
}

Align naturalAlignment(ptx::Type Ty) { return Align(divideCeil(Ty.bits(), 8)); }

void load(Translator &T) {
  ptx::Type Ty = accessType(T);
  T.result(order(T, T.CreateAlignedLoad(T.getIntNTy(Ty.bits()),
                                        address(T, 1, inShared(T)),
                                        naturalAlignment(Ty))));
}

void store(Translator &T) {
  ptx::Type Ty = accessType(T);
  order(T, T.CreateAlignedStore(T.read(1, Ty), address(T, 0, inShared(T)),
                                naturalAlignment(Ty)));
}

std::optional<AtomicRMWInst::BinOp> atomicOperation(Translator &T) {
  using RMW = AtomicRMWInst;
  if (T.type().isFloat())
    return T.has("add") ? std::optional(RMW::FAdd) : std::nullopt;
  bool Signed = T.type().isSigned();
  const std::pair<StringRef, RMW::BinOp> Operations[] = {
      {"add", RMW::Add},
      {"and", RMW::And},
      {"or", RMW::Or},
      {"xor", RMW::Xor},
      {"exch", RMW::Xchg},
      {"inc", RMW::UIncWrap},
      {"dec", RMW::UDecWrap},
      {"min", Signed ? RMW::Min : RMW::UMin},
      {"max", Signed ? RMW::Max : RMW::UMax}};
  for (auto [Name, Op] : Operations)
    if (T.has(Name))
      return Op;
  return std::nullopt;
}

Type *atomicType(Translator &T, ptx::Type Ty) {
  if (!Ty.isFloat())
    return T.getIntNTy(Ty.bits());
  Type *Lane = Ty.LaneBits == 32 ? T.getFloatTy() : T.getDoubleTy();
  if (Ty.LaneBits == 16)
    Lane = Ty.Kind == ptx::Type::BFloat ? T.getBFloatTy() : T.getHalfTy();
  return Ty.Lanes == 1 ? Lane : FixedVectorType::get(Lane, Ty.Lanes);
}

void atomic(Translator &T) {
  constexpr auto Ordering = AtomicOrdering::SequentiallyConsistent;
  unsigned First = T.statement().Opcode == "atom";
  ptx::Type Ty = T.type();
  if (Ty.bits() < 16 || Ty.bits() > 64)
    return T.reject();
  Value *Cell = address(T, First, inShared(T)), *V = T.read(First + 1);
  Value *Old = nullptr;
  if (T.has("cas"))
    Old = T.CreateExtractValue(T.CreateAtomicCmpXchg(Cell, V, T.read(First + 2),
                                                     {}, Ordering, Ordering),
                               0);
  else if (std::optional<AtomicRMWInst::BinOp> Op = atomicOperation(T))
    Old = T.CreateAtomicRMW(*Op, Cell, T.CreateBitCast(V, atomicType(T, Ty)),
                            naturalAlignment(Ty), Ordering);
  else
    return T.reject();
  if (First)
    T.result(Old);
}

void convertAddress(Translator &T) {
  Value *V = T.read(1, Translator::DoubleWord);
  if (inShared(T))
    V = T.has("to") ? T.CreateSub(V, T.sharedWindow())
                    : T.CreateAdd(V, T.sharedWindow());
  T.result(V);
}

void testSpace(Translator &T) {
  Value *V = T.read(1, Translator::DoubleWord);
  if (inShared(T))
    T.result(T.isShared(V));
  else if (T.has("local"))
    T.result(T.isLocal(V));
  else
    T.result(T.CreateNot(T.CreateOr(T.isShared(V), T.isLocal(V))));
}

/// Copies at once, which is one of the behaviours that PTX allows.
void copyAsync(Translator &T) {
  if (!T.has("global"))
    return;
  Value *To = address(T, 0, true), *Size = T.readWord(2);
  bool Partial = T.operandCount() > (T.has("L2::cache_hint") ? 4 : 3);
  if (Partial && T.operand(3).Kind == Operand::Register)
    return T.reject();
  if (Partial)
    T.CreateMemSet(To, T.getInt8(0), Size, Align(1));
  T.CreateMemCpy(To, Align(1), address(T, 1, false), Align(1),
                 Partial ? T.readWord(3) : Size);
}

constexpr StringLiteral AccessModifiers =
    "global shared shared::cta local const weak volatile relaxed acquire "
    "release cta gpu sys nc ca cg cs lu cv wb wt v2 v4 v8";

const Opcode Table[] = {
    {"ld ldu", AccessModifiers, load},
    {"st", AccessModifiers, store},
    {"atom red",
     "global shared shared::cta relaxed acquire release acq_rel cta gpu sys "
     "noftz add and or xor exch inc dec min max cas",
     atomic},
    {"cvta", "to global shared shared::cta local const param", convertAddress},
    {"isspacep", "global shared shared::cta local", testSpace},
    {"cp",
     "async ca cg shared shared::cta global commit_group wait_group wait_all",
     copyAsync},
    {"prefetch prefetchu", "global local L1 L2", [](Translator &) {}},
    {"membar fence", "cta gl gpu sys sc acq_rel acquire release",
     [](Translator &T) {
       T.CreateFence(AtomicOrdering::SequentiallyConsistent);
     }},
};

} // namespace

ArrayRef<Opcode> memoryOpcodes() { return Table; }

} // namespace gputaint::emu

//===- Memory.cpp - PTX's loads, stores, atomics and address spaces -------===//
//
// These instructions become ordinary loads, stores, atomics and fences of IR.
// Later steps then treat them just like the kernel's other accesses. Cache
// hints are ignored, apart from those that let a thread see another's stores.
//
//===----------------------------------------------------------------------===//

#include "emulator/ptx/Translator.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

Value *address(Translator &T, unsigned Index) {
  return T.address(Index, T.inShared() ? SharedSpace : 0);
}

template <typename Access> Access *order(Translator &T, Access *I) {
  I->setVolatile(T.has("volatile"));
  bool Strong = T.has("acquire") || T.has("release");
  bool Shared = T.has("relaxed") || T.has("cg") || T.has("cv");
  if ((Strong || Shared) && T.accessType().bits() <= 64)
    I->setAtomic(Strong ? AtomicOrdering::SequentiallyConsistent
                        : AtomicOrdering::Monotonic);
  else if (Strong || Shared)
    I->setVolatile(true);
  return I;
}

Align naturalAlignment(ptx::Type Ty) { return Align(divideCeil(Ty.bits(), 8)); }

void load(Translator &T) {
  ptx::Type Ty = T.accessType();
  T.result(order(T, T.CreateAlignedLoad(T.getIntNTy(Ty.bits()), address(T, 1),
                                        naturalAlignment(Ty))));
}

void store(Translator &T) {
  ptx::Type Ty = T.accessType();
  order(T, T.CreateAlignedStore(T.read(1, Ty), address(T, 0),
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
  Value *Cell = address(T, First), *V = T.read(First + 1);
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
  if (T.inShared())
    V = T.has("to") ? T.CreateSub(V, T.sharedWindow())
                    : T.CreateAdd(V, T.sharedWindow());
  T.result(V);
}

void testSpace(Translator &T) {
  Value *V = T.read(1, Translator::DoubleWord);
  if (T.inShared())
    T.result(T.isShared(V));
  else if (T.has("local"))
    T.result(T.isLocal(V));
  else
    T.result(T.CreateNot(T.CreateOr(T.isShared(V), T.isLocal(V))));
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
    {"cvta", "to global shared shared::cta shared::cluster local const param",
     convertAddress},
    {"isspacep", "global shared shared::cta local", testSpace},
    {"createpolicy", "fractional",
     [](Translator &T) { T.result(T.getInt64(0)); }},
    {"prefetch prefetchu", "global local L1 L2", [](Translator &) {}},
    {"membar fence",
     "cta gl gpu sys sc acq_rel acquire release cluster proxy async global "
     "shared::cta mbarrier_init",
     [](Translator &T) {
       T.CreateFence(AtomicOrdering::SequentiallyConsistent);
     }},
};

} // namespace

ArrayRef<Opcode> memoryOpcodes() { return Table; }

} // namespace gputaint::emu

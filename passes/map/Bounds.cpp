//===- Bounds.cpp - Expressions for the values of integers ----------------===//

#include "passes/map/Bounds.h"

#include "passes/target/Target.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gputaint {

using abi::Term;

namespace {

/// The host evaluates every term for a launch, so there must be few.
constexpr size_t MaxTerms = 384;
constexpr unsigned StepsPerInstruction = 8, SpareSteps = 2000, MaxNesting = 48,
                   MaxFactsSearched = 24, MaxDepth = 8;

/// The three intrinsics, one for each axis, that read an index or a size of the
/// launch.
struct DimensionIntrinsics {
  Term::OpTy Op;
  Intrinsic::ID Axes[3];
};
constexpr DimensionIntrinsics DimensionCalls[] = {
    {Term::ThreadIndex,
     {Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
      Intrinsic::nvvm_read_ptx_sreg_tid_z}},
    {Term::BlockIndex,
     {Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
      Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
      Intrinsic::nvvm_read_ptx_sreg_ctaid_z}},
    {Term::BlockSize,
     {Intrinsic::nvvm_read_ptx_sreg_ntid_x,
      Intrinsic::nvvm_read_ptx_sreg_ntid_y,
      Intrinsic::nvvm_read_ptx_sreg_ntid_z}},
    {Term::GridSize,
     {Intrinsic::nvvm_read_ptx_sreg_nctaid_x,
      Intrinsic::nvvm_read_ptx_sreg_nctaid_y,
      Intrinsic::nvvm_read_ptx_sreg_nctaid_z}},
    {Term::ThreadIndex,
     {Intrinsic::amdgcn_workitem_id_x, Intrinsic::amdgcn_workitem_id_y,
      Intrinsic::amdgcn_workitem_id_z}},
    {Term::BlockIndex,
     {Intrinsic::amdgcn_workgroup_id_x, Intrinsic::amdgcn_workgroup_id_y,
      Intrinsic::amdgcn_workgroup_id_z}},
};

/// On AMD the sizes of a launch are loaded from memory. A row describes three
/// fields of Bytes each, one for each axis, that start at Offset in what the
/// intrinsic Record points to. In Op, Mul stands for the grid's size in
/// threads, and Constant for the size of a partial block, which is 0.
struct DimensionFields {
  Intrinsic::ID Record;
  unsigned Offset, Bytes;
  Term::OpTy Op;
};
constexpr DimensionFields DimensionLoads[] = {
    {Intrinsic::amdgcn_implicitarg_ptr, 0, 4, Term::GridSize},
    {Intrinsic::amdgcn_implicitarg_ptr, 12, 2, Term::BlockSize},
    {Intrinsic::amdgcn_implicitarg_ptr, 18, 2, Term::Constant},
    {Intrinsic::amdgcn_dispatch_ptr, 4, 2, Term::BlockSize},
    {Intrinsic::amdgcn_dispatch_ptr, 12, 4, Term::Mul},
};

constexpr std::pair<unsigned, Term::OpTy> BinaryOperations[] = {
    {Instruction::Add, Term::Add},   {Instruction::Sub, Term::Sub},
    {Instruction::Mul, Term::Mul},   {Instruction::Shl, Term::Shl},
    {Instruction::SDiv, Term::SDiv}, {Instruction::UDiv, Term::UDiv},
    {Instruction::SRem, Term::SRem}, {Instruction::URem, Term::URem},
    {Instruction::AShr, Term::AShr}, {Instruction::LShr, Term::LShr},
    {Instruction::And, Term::And},   {Instruction::Or, Term::Or},
    {Instruction::Xor, Term::Xor}};
constexpr std::pair<unsigned, Term::OpTy> BinaryIntrinsics[] = {
    {Intrinsic::smin, Term::SMin},
    {Intrinsic::smax, Term::SMax},
    {Intrinsic::umin, Term::UMin}};

/// Says how a comparison bounds its left operand. Gap is added to the right
/// operand, which turns `<` into `<=`.
struct Comparison {
  CmpInst::Predicate Holds;
  Term::OpTy Op;
  int Gap;
};
constexpr Comparison Comparisons[] = {
    {CmpInst::ICMP_EQ, Term::Both, 0},
    {CmpInst::ICMP_NE, Term::Except, 0},
    {CmpInst::ICMP_SLT, Term::AtMost, -1},
    {CmpInst::ICMP_SLE, Term::AtMost, 0},
    {CmpInst::ICMP_SGT, Term::AtLeast, 1},
    {CmpInst::ICMP_SGE, Term::AtLeast, 0},
    {CmpInst::ICMP_ULT, Term::AtMostUnsigned, -1},
    {CmpInst::ICMP_ULE, Term::AtMostUnsigned, 0},
    {CmpInst::ICMP_UGT, Term::AtLeastUnsigned, 1},
    {CmpInst::ICMP_UGE, Term::AtLeastUnsigned, 0}};

std::optional<Term::OpTy> lookUp(ArrayRef<std::pair<unsigned, Term::OpTy>> Rows,
                                 unsigned Key) {
  for (auto [Each, Op] : Rows)
    if (Each == Key)
      return Op;
  return std::nullopt;
}

bool isSmallInteger(const Value &V) {
  return V.getType()->isIntegerTy() && V.getType()->getIntegerBitWidth() <= 64;
}

/// Returns the pointer that \p Load reads from, without its constant offsets,
/// and sets \p Offset to their sum.
const Value *baseOf(const LoadInst &Load, int64_t &Offset) {
  const Value *Pointer = Load.getPointerOperand();
  APInt Sum(Load.getDataLayout().getIndexTypeSizeInBits(Pointer->getType()), 0);
  Pointer = Pointer->stripAndAccumulateConstantOffsets(Load.getDataLayout(),
                                                       Sum, true);
  Offset = Sum.getSExtValue();
  return Pointer;
}

} // namespace

std::optional<ArgumentField> argumentFieldOf(const Value &V) {
  auto OfKernel = [](const Value *Each, bool InMemory) {
    const auto *Arg = dyn_cast<Argument>(Each);
    return Arg && isKernel(*Arg->getParent()) &&
                   (Arg->hasByValAttr() || Arg->hasByRefAttr()) == InMemory
               ? Arg
               : nullptr;
  };
  if (const Argument *Arg = OfKernel(&V, false))
    return ArgumentField{Arg->getArgNo(), 0};
  if (const auto *Load = dyn_cast<LoadInst>(&V)) {
    int64_t Offset = 0;
    if (const Argument *Arg = OfKernel(baseOf(*Load, Offset), true);
        Arg && isUInt<31>(Offset))
      return ArgumentField{Arg->getArgNo(), unsigned(Offset)};
  }
  const auto *Part = dyn_cast<ExtractValueInst>(&V);
  std::optional Whole =
      Part ? argumentFieldOf(*Part->getAggregateOperand()) : std::nullopt;
  if (!Whole)
    return std::nullopt;
  const DataLayout &DL = Part->getDataLayout();
  Type *Ty = Part->getAggregateOperand()->getType();
  for (unsigned Index : Part->indices()) {
    auto *Record = dyn_cast<StructType>(Ty);
    Ty = ExtractValueInst::getIndexedType(Ty, Index);
    Whole->Offset += Record
                         ? DL.getStructLayout(Record)->getElementOffset(Index)
                         : Index * DL.getTypeAllocSize(Ty);
  }
  return Whole;
}

Bounds::Bounds(Function &Kernel)
    : Dominators(Kernel),
      StepsLeft(SpareSteps + (uint64_t(StepsPerInstruction) *
                              Kernel.getInstructionCount())) {
  for (const DomTreeNode *Node : depth_first(Dominators.getRootNode())) {
    const BasicBlock *Block = Node->getBlock(),
                     *Only = Block->getSinglePredecessor();
    const Fact *KnownFacts = nullptr;
    if (Only)
      KnownFacts = factsOnEdge(*Only, *Block);
    else if (Node->getIDom())
      KnownFacts = FactsAfter.lookup(Node->getIDom()->getBlock());
    FactsAt[Block] = KnownFacts;
    // Assumptions are facts too. The loop unroller uses one to say that a
    // remainder loop runs at least once.
    for (const Instruction &I : *Block)
      if (const auto *Assumption = dyn_cast<AssumeInst>(&I))
        KnownFacts = addFacts(*Assumption->getArgOperand(0), true, KnownFacts);
    FactsAfter[Block] = KnownFacts;
  }
}

const Bounds::Fact *Bounds::factsOnEdge(const BasicBlock &From,
                                        const BasicBlock &To) {
  const Fact *KnownFacts = FactsAfter.lookup(&From);
  const auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
  if (!Branch || !Branch->isConditional() ||
      Branch->getSuccessor(0) == Branch->getSuccessor(1))
    return KnownFacts;
  return addFacts(*Branch->getCondition(), Branch->getSuccessor(0) == &To,
                  KnownFacts);
}

const Bounds::Fact *Bounds::addFacts(const Value &Condition, bool IsTrue,
                                     const Fact *KnownFacts, unsigned Depth) {
  const Value *First = nullptr, *Second = nullptr;
  if (Depth < MaxDepth / 2 &&
      (IsTrue
           ? match(&Condition, m_LogicalAnd(m_Value(First), m_Value(Second)))
           : match(&Condition, m_LogicalOr(m_Value(First), m_Value(Second)))))
    return addFacts(*Second, IsTrue,
                    addFacts(*First, IsTrue, KnownFacts, Depth + 1), Depth + 1);
  const auto *Compare = dyn_cast<ICmpInst>(&Condition);
  if (!Compare || !isSmallInteger(*Compare->getOperand(0)))
    return KnownFacts;
  return &Facts.emplace_back(
      Fact{IsTrue ? Compare->getPredicate() : Compare->getInversePredicate(),
           Compare->getOperand(0), Compare->getOperand(1), KnownFacts});
}

Bounds::TermId Bounds::make(Term::OpTy Op, unsigned Bits, TermId A, TermId B,
                            int64_t Value, TermId C) {
  if (is_contained({A, B, C}, abi::Unbounded))
    return abi::Unbounded;
  if (Op == Term::Resize && Terms[A].Bits == Bits)
    return A;
  std::pair Key(uint64_t(Op) << 56 | uint64_t(Bits) << 48 | uint64_t(A) << 32 |
                    uint64_t(B) << 16 | C,
                Value);
  if (auto Found = TermIds.find(Key); Found != TermIds.end())
    return Found->second;
  if (Terms.size() == MaxTerms)
    return abi::Unbounded;
  Terms.push_back({Op, uint8_t(Bits), A, B, C, Value});
  return TermIds[Key] = Terms.size() - 1;
}

Bounds::TermId Bounds::constant(int64_t Value, unsigned Bits) {
  return make(Term::Constant, Bits, 0, 0, Value);
}

Bounds::TermId Bounds::valuesAt(const Value &V, const BasicBlock &Block) {
  return isSmallInteger(V) ? widened(termOf(V, FactsAt.lookup(&Block)))
                           : abi::Unbounded;
}

Bounds::TermId Bounds::addScaled(TermId Sum, TermId Index, int64_t Scale,
                                 bool CannotWrap) {
  TermId Scaled = Scale == 1
                      ? Index
                      : make(Term::Mul, 64, Index, constant(Scale), CannotWrap);
  return Sum == constant(0) ? Scaled
                            : make(Term::Add, 64, Sum, Scaled, CannotWrap);
}

Bounds::TermId Bounds::termOf(const Value &V, const Fact *KnownFacts) {
  unsigned Bits = V.getType()->getIntegerBitWidth();
  if (const auto *Number = dyn_cast<ConstantInt>(&V))
    return constant(Number->getSExtValue(), Bits);
  if (auto Found = Cache.find({&V, KnownFacts}); Found != Cache.end())
    return Found->second;
  if (StepsLeft == 0 || Nesting == MaxNesting)
    return any(Bits);
  --StepsLeft;
  SaveAndRestore Deeper(Nesting, Nesting + 1);
  TermId Id = definitionOf(V, KnownFacts);
  const Fact *Each = KnownFacts;
  for (unsigned Count = 0; Each && Count < MaxFactsSearched;
       ++Count, Each = Each->Earlier)
    if (Each->Left == &V || Each->Right == &V)
      Id = constrain(Id, V, *Each);
  return Cache[{&V, KnownFacts}] = Id;
}

Bounds::TermId Bounds::constrain(TermId Id, const Value &V, const Fact &By) {
  CmpInst::Predicate Holds =
      By.Left == &V ? By.Holds : CmpInst::getSwappedPredicate(By.Holds);
  const Value &Other = By.Left == &V ? *By.Right : *By.Left;
  // An argument has one value for a launch, so it cannot be narrowed. But a
  // comparison with a constant may show that the code does not run.
  if (argumentFieldOf(V) && !isa<Constant>(Other))
    return Id;
  const Comparison &Row = *find_if(
      Comparisons, [&](const Comparison &Each) { return Each.Holds == Holds; });
  return make(Row.Op, V.getType()->getIntegerBitWidth(), Id,
              termOf(Other, By.Earlier), Row.Gap);
}

std::optional<Bounds::TermId> Bounds::launchValueOf(const Value &V) {
  unsigned Bits = V.getType()->getIntegerBitWidth();
  if (std::optional Field = argumentFieldOf(V); Field && Bits % 8 == 0)
    return make(Term::Argument, Bits, Field->Index, 0, Field->Offset);
  if (const auto *Call = dyn_cast<IntrinsicInst>(&V))
    for (const DimensionIntrinsics &Row : DimensionCalls)
      for (auto [Axis, ID] : enumerate(Row.Axes))
        if (ID == Call->getIntrinsicID())
          return make(Row.Op, Bits, 0, 0, int64_t(Axis));

  int64_t Offset = 0;
  const auto *Load = dyn_cast<LoadInst>(&V);
  const auto *Record =
      Load ? dyn_cast<IntrinsicInst>(baseOf(*Load, Offset)) : nullptr;
  for (const DimensionFields &Row : DimensionLoads)
    for (int64_t Axis = 0; Record && Axis < 3; ++Axis) {
      if (Record->getIntrinsicID() != Row.Record || Bits != 8 * Row.Bytes ||
          Offset != Row.Offset + (Axis * Row.Bytes))
        continue;
      if (Row.Op == Term::Mul)
        return make(Term::Mul, Bits, make(Term::GridSize, Bits, 0, 0, Axis),
                    make(Term::BlockSize, Bits, 0, 0, Axis));
      return make(Row.Op, Bits, 0, 0, Row.Op == Term::Constant ? 0 : Axis);
    }
  return std::nullopt;
}

Bounds::TermId Bounds::definitionOf(const Value &V, const Fact *KnownFacts) {
  unsigned Bits = V.getType()->getIntegerBitWidth();
  if (std::optional Id = launchValueOf(V))
    return *Id;
  const auto *I = dyn_cast<Instruction>(&V);
  if (!I)
    return any(Bits);
  auto Operand = [&](unsigned Index) {
    return termOf(*I->getOperand(Index), KnownFacts);
  };
  if (const auto *Phi = dyn_cast<PHINode>(I))
    return termOfPhi(*Phi);
  if (isa<SelectInst>(I)) {
    TermId Arms[2];
    for (bool IsTrue : {true, false})
      Arms[IsTrue] = termOf(*I->getOperand(IsTrue ? 1 : 2),
                            addFacts(*I->getOperand(0), IsTrue, KnownFacts));
    return make(Term::Either, Bits, Arms[0], Arms[1]);
  }
  if (isa<SExtInst, ZExtInst, TruncInst, FreezeInst>(I) &&
      isSmallInteger(*I->getOperand(0)))
    return make(isa<ZExtInst>(I) ? Term::ZExt : Term::Resize, Bits, Operand(0));

  const auto *Call = dyn_cast<IntrinsicInst>(I);
  std::optional Op = Call ? lookUp(BinaryIntrinsics, Call->getIntrinsicID())
                          : lookUp(BinaryOperations, I->getOpcode());
  if (!Op)
    return any(Bits);
  if (match(I, m_DisjointOr(m_Value(), m_Value())))
    Op = Term::Add;
  TermId Left = Operand(0), Right = Operand(1);
  return make(*Op, Bits, Left, Right,
              isa<OverflowingBinaryOperator>(I) && I->hasNoSignedWrap());
}

/// If \p Next is \p Phi plus some other values, this returns a term for their
/// sum. \p CannotWrap is cleared if one of the additions may wrap.
std::optional<Bounds::TermId> Bounds::stepOf(const Value &Next,
                                             const PHINode &Phi,
                                             const Fact *KnownFacts,
                                             bool &CannotWrap, unsigned Depth) {
  const Value *Operands[2] = {};
  if (Depth == MaxDepth ||
      !match(&Next, m_AddLike(m_Value(Operands[0]), m_Value(Operands[1]))))
    return std::nullopt;
  for (unsigned Side : {0, 1}) {
    std::optional<TermId> Before;
    if (Operands[Side] != &Phi) {
      Before = stepOf(*Operands[Side], Phi, KnownFacts, CannotWrap, Depth + 1);
      if (!Before)
        continue;
    }
    CannotWrap &= match(&Next, m_NSWAddLike(m_Value(), m_Value()));
    TermId Step = termOf(*Operands[1 - Side], KnownFacts);
    return Before ? make(Term::Add, Phi.getType()->getIntegerBitWidth(),
                         *Before, Step)
                  : Step;
  }
  return std::nullopt;
}

/// Returns a term for the number of times that a loop can go back from \p Latch
/// to \p Header, in 64 bits. This handles loops that count until `next == end`,
/// which is the form that the optimiser gives most. For others it returns
/// std::nullopt.
std::optional<Bounds::TermId> Bounds::repeatsOf(const BasicBlock &Header,
                                                const BasicBlock &Latch) {
  const Fact *Goes = factsOnEdge(Latch, Header);
  const Value *Counted = nullptr;
  const APInt *Step = nullptr;
  if (Goes == FactsAfter.lookup(&Latch) || Goes->Holds != CmpInst::ICMP_NE ||
      !match(Goes->Left, m_Add(m_Value(Counted), m_APInt(Step))) ||
      !Step->isStrictlyPositive())
    return std::nullopt;
  const auto *Counter = dyn_cast<PHINode>(Counted);
  const auto *End = dyn_cast<Instruction>(Goes->Right);
  if (!Counter || Counter->getParent() != &Header ||
      Counter->getIncomingValueForBlock(&Latch) != Goes->Left ||
      (End && !Dominators.properlyDominates(End->getParent(), &Header)))
    return std::nullopt;
  const Fact *KnownFacts = FactsAt.lookup(&Header);
  const Value *Start =
      Counter->getIncomingValue(Counter->getIncomingBlock(0) == &Latch);
  TermId Last = widened(termOf(*Goes->Right, KnownFacts)),
         First = widened(termOf(*Start, KnownFacts)),
         Distance = make(Term::Sub, 64, Last, First),
         Short = make(Term::Sub, 64, Distance, constant(1));
  return upTo(make(Term::UDiv, 64, Short, constant(Step->getSExtValue())));
}

Bounds::TermId Bounds::termOfPhi(const PHINode &Phi) {
  unsigned Bits = Phi.getType()->getIntegerBitWidth(),
           Count = Phi.getNumIncomingValues();
  if (Count == 0 || Count > MaxDepth || OpenPhis.contains(&Phi))
    return any(Bits);
  if (auto Found = PhiTerms.find(&Phi); Found != PhiTerms.end())
    return Found->second;
  // While this phi counts as anything, the terms that are found are looser than
  // they need be. So they go into a cache that is thrown away.
  decltype(Cache) Outer = std::exchange(Cache, decltype(Cache)());
  OpenPhis.insert(&Phi);
  const BasicBlock &Header = *Phi.getParent();
  SmallVector<TermId, 2> Incoming;
  for (auto [From, V] : zip(Phi.blocks(), Phi.incoming_values()))
    Incoming.push_back(termOf(*V, factsOnEdge(*From, Header)));

  std::optional<TermId> Id;
  for (unsigned Back = 0; Count == 2 && Back < 2 && !Id; ++Back) {
    const BasicBlock &Latch = *Phi.getIncomingBlock(Back);
    bool CannotWrap = true;
    std::optional Step = stepOf(*Phi.getIncomingValue(Back), Phi,
                                FactsAt.lookup(&Latch), CannotWrap);
    if (!Step)
      continue;
    TermId Start = Incoming[1 - Back];
    Id = make(Term::Counter, Bits, Start, *Step, CannotWrap, Incoming[Back]);
    if (std::optional Repeats = repeatsOf(Header, Latch)) {
      // The step has no value if the latch cannot be reached, but the first
      // round still runs.
      TermId Each = make(Term::Either, 64, widened(*Step), constant(0)),
             Growth = make(Term::Mul, 64, Each, *Repeats),
             Reach = make(Term::Add, 64, widened(Start), Growth);
      Id = make(Term::Both, Bits, *Id, make(Term::Resize, Bits, Reach));
    }
  }
  if (!Id) {
    Id = Incoming.front();
    for (TermId Each : drop_begin(Incoming))
      Id = make(Term::Either, Bits, *Id, Each);
  }
  OpenPhis.erase(&Phi);
  Cache = std::move(Outer);
  // The term of a phi that was reached from another open phi may be too loose
  // as well, so only the outermost is remembered.
  if (OpenPhis.empty())
    PhiTerms[&Phi] = *Id;
  return *Id;
}

} // namespace gputaint

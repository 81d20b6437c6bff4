//===- NVPTXProducts.cpp - One model for a chain of products --------------===//
//
// In a chain, each product's result is used only as the next one's accumulator.
// An element of the last result is tainted if its row of any left factor is, or
// its column of any right one. So the chain has the taint of one product, whose
// factors are the joins of all the factors.
//
// An exchange only moves bytes, so runs can be joined before it as well as
// after. A factor from memory then costs a shadow load and an OR, and the lanes
// talk to each other only once, at the end of the chain.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/Local.h"

#include <map>

using namespace llvm;

namespace gputaint {
namespace {

/// Returns the instruction's name if \p I is a matrix product, and otherwise an
/// empty string.
StringRef productName(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return "";
  StringRef Name =
      Call->isInlineAsm() ? textOf(I, ProductMetadata) : spelling(*Call);
  return Name.contains(".mma.") || Name.starts_with("mma.") ? Name : "";
}

bool isRunLoad(const Instruction &I) {
  return isa<LoadInst>(I) && textOf(I, ModelMetadata) == RunModel;
}

/// Whether \p V rounds one register to tf32, as programs do with each factor.
/// Its result has no taint but that of its operand.
bool isRounding(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  return Call && Call->isInlineAsm() && Call->arg_size() == 1 &&
         spelling(*Call).contains("cvt.rna.tf32.f32") &&
         effectOfPtx(*Call).Kind == Effect::Compute;
}

/// Returns the instruction that has produced the register \p V, and the index
/// of \p V among its results. Bit casts are skipped.
std::pair<Value *, unsigned> originOf(Value *V) {
  while (auto *Cast = dyn_cast<BitCastInst>(V))
    V = Cast->getOperand(0);
  auto *Member = dyn_cast<ExtractValueInst>(V);
  if (Member && Member->getNumIndices() == 1)
    return {Member->getAggregateOperand(), Member->getIndices().front()};
  return {V, 0};
}

/// Does the same as originOf() for a register of a factor, and also skips a
/// rounding to tf32. Only the taint of the register as a whole counts there.
std::pair<Value *, unsigned> originOfFactor(Value *V) {
  std::pair Origin = originOf(V);
  return isRounding(*Origin.first)
             ? originOf(cast<CallInst>(Origin.first)->getArgOperand(0))
             : Origin;
}

/// Collects the uses of \p V, looking through the instructions that
/// originOfFactor() skips.
void collectUses(Value &V, SmallVectorImpl<Use *> &Uses) {
  for (Use &U : V.uses())
    if (isa<BitCastInst, ExtractValueInst>(U.getUser()) ||
        isRounding(*U.getUser()))
      collectUses(*U.getUser(), Uses);
    else
      Uses.push_back(&U);
}

/// Returns the product that continues the chain of \p Product, or null.
CallInst *nextInChain(CallInst &Product, const ptx::Product &Shape) {
  SmallVector<Use *> Uses;
  collectUses(Product, Uses);
  if (Uses.size() != Shape.C.Registers || Shape.C.Element != Shape.D.Element)
    return nullptr;
  auto *Next = dyn_cast<CallInst>(Uses.front()->getUser());
  if (!Next || Next->getParent() != Product.getParent() ||
      productName(*Next) != productName(Product))
    return nullptr;
  unsigned First = Shape.A.Registers + Shape.B.Registers;
  for (unsigned Index = 0; Index < Shape.C.Registers; ++Index)
    if (originOf(Next->getArgOperand(First + Index)) !=
        std::pair<Value *, unsigned>(&Product, Index))
      return nullptr;
  return Next;
}

/// Gives the models of one block's products and loads their final form.
class BlockModeller {
public:
  explicit BlockModeller(BasicBlock &BB) : BB(BB) {}

  void run() {
    shareLaneOffsets();
    for (auto [Position, I] : enumerate(BB))
      Positions[&I] = Position;
    modelChains();
    dropUnusedExchanges();
    gatherLoads();
  }

private:
  void shareLaneOffsets();
  void modelChains();
  void modelChain(ArrayRef<CallInst *> Chain, const ptx::Product &Shape);
  Value *joinRegister(ArrayRef<CallInst *> Chain, unsigned Operand);
  Instruction *joinRuns(Instruction *First, Instruction *Second, bool AsWhole);
  void dropUnusedExchanges();
  void gatherLoads();

  BasicBlock &BB;
  /// The position of each instruction in the block. An instruction that joins
  /// two runs has the position of its later operand.
  DenseMap<const Value *, size_t> Positions;
  /// The models that have been made so far, by their operands. Chains often
  /// have a factor in common, and then share them.
  DenseMap<std::pair<Value *, Value *>, Instruction *> RunJoins;
  DenseMap<std::pair<Value *, Value *>, Value *> RegisterJoins;
  DenseMap<Value *, Value *> Exchanges;
  SmallPtrSet<const Instruction *, 16> IsRunJoin;
};

/// Makes the loads of one form and stride add the very same IR value for the
/// lane's offset. Only then are their runs seen to lie at constant distances,
/// so that they can share a bounds check.
void BlockModeller::shareLaneOffsets() {
  std::map<std::pair<StringRef, Value *>, Value *> Offsets;
  for (Instruction &I : BB) {
    StringRef Name = textOf(I, ModelledMetadata);
    if (!Name.contains(".wmma.") || !Name.contains(".load."))
      continue;
    auto &Real = cast<CallInst>(I);
    Value *Stride = Name.contains(".stride") ? Real.getArgOperand(1) : nullptr;
    auto *Address = cast<GetElementPtrInst>(
        cast<LoadInst>(Real.getNextNode())->getPointerOperand());
    Value *LaneOffset = Address->getOperand(1);
    Address->setOperand(
        1, Offsets.try_emplace({Name, Stride}, LaneOffset).first->second);
    RecursivelyDeleteTriviallyDeadInstructions(LaneOffset);
  }
}

void BlockModeller::modelChains() {
  SmallVector<std::pair<CallInst *, ptx::Product>> Products;
  for (Instruction &I : BB)
    if (auto *Call = dyn_cast<CallInst>(&I))
      if (std::optional<ptx::Product> Shape = productOf(*Call))
        Products.emplace_back(Call, *Shape);
  DenseMap<CallInst *, SmallVector<CallInst *>> Predecessors;
  for (auto [Product, Shape] : Products) {
    SmallVector<CallInst *> Chain = std::move(Predecessors[Product]);
    Chain.push_back(Product);
    if (CallInst *Next = nextInChain(*Product, Shape))
      Predecessors[Next] = std::move(Chain);
    else if (Chain.size() > 1)
      modelChain(Chain, Shape);
  }
}

void BlockModeller::modelChain(ArrayRef<CallInst *> Chain,
                               const ptx::Product &Shape) {
  SmallVector<Value *> Operands(Chain.front()->args());
  for (unsigned Index : seq(Shape.A.Registers + Shape.B.Registers))
    Operands[Index] = joinRegister(Chain, Index);
  CallInst &Last = *Chain.back();
  IRBuilder<> B(&Last);
  B.SetInsertPoint(&BB, std::next(Last.getIterator()));
  CallInst *Model = emitModelCall(B, Last.getType(), Operands, ResultModel);
  tag(*Model, ProductMetadata, productName(Last));
  Last.replaceAllUsesWith(Model);
  for (CallInst *Product : Chain)
    tag(*Product, ModelledMetadata);
}

/// Returns a value that is tainted if \p Operand of any product in \p Chain is.
Value *BlockModeller::joinRegister(ArrayRef<CallInst *> Chain,
                                   unsigned Operand) {
  IRBuilder<> B(Chain.back());
  Value *Joined = nullptr;
  auto Include = [&](Value *Register) {
    Value *&Sum = RegisterJoins[{Joined, Register}];
    if (!Sum) {
      Sum = B.CreateBitCast(
          Register, B.getIntNTy(Register->getType()->getPrimitiveSizeInBits()));
      Sum = Joined ? B.CreateAdd(Joined, Sum) : Sum;
    }
    Joined = Sum;
  };

  /// The runs that the chain's loads of one form put in this register, joined
  /// into one value.
  struct Loaded {
    Type *Result;
    bool StaysInLine;
    Instruction *Runs;
  };
  MapVector<std::pair<StringRef, unsigned>, Loaded> FromMemory;
  for (CallInst *Product : Chain) {
    auto [Origin, Index] = originOfFactor(Product->getArgOperand(Operand));
    auto *Exchange = dyn_cast<CallInst>(Origin);
    StringRef Form = Exchange && Exchange->getParent() == &BB
                         ? textOf(*Exchange, ExchangeMetadata)
                         : "";
    if (Form.empty()) {
      Include(Product->getArgOperand(Operand));
      continue;
    }
    auto *Run = cast<Instruction>(Exchange->getArgOperand(0));
    if (auto *Found = FromMemory.find({Form, Index}); Found != FromMemory.end())
      Found->second.Runs =
          joinRuns(Found->second.Runs, Run, Found->second.StaysInLine);
    else
      FromMemory[{Form, Index}] = {Exchange->getType(),
                                   runsOf(Form).staysInLine(), Run};
  }
  for (auto &[Key, Each] : FromMemory) {
    Value *&Exchange = Exchanges[Each.Runs];
    if (!Exchange)
      Exchange = emitExchangeModel(B, Each.Result, Each.Runs, Key.first);
    Include(Each.Result->isStructTy()
                ? B.CreateExtractValue(Exchange, Key.second)
                : Exchange);
  }
  return Joined;
}

/// Returns a model that has the taint of both \p First and \p Second. With
/// \p AsWhole, the bytes of a run need not be told apart, so a plain addition
/// serves, which costs the least.
Instruction *BlockModeller::joinRuns(Instruction *First, Instruction *Second,
                                     bool AsWhole) {
  Instruction *&Join = RunJoins[{First, Second}];
  if (Join)
    return Join;
  Instruction *Later =
      Positions.at(Second) > Positions.at(First) ? Second : First;
  IRBuilder<> B(Later);
  B.SetInsertPoint(&BB, std::next(Later->getIterator()));
  Join = AsWhole ? cast<Instruction>(B.CreateAdd(First, Second))
                 : emitExchangeModel(B, First->getType(), {First, Second},
                                     UnionExchange);
  size_t Position = Positions.at(Later);
  Positions[Join] = Position;
  IsRunJoin.insert(Join);
  return Join;
}

/// Removes the exchange of each load whose registers only chains use, since
/// those have exchanges of their own.
void BlockModeller::dropUnusedExchanges() {
  Instruction *Real = nullptr;
  for (Instruction &I : make_early_inc_range(BB)) {
    if (!textOf(I, ModelledMetadata).empty())
      Real = &I;
    if (textOf(I, ModelMetadata) != ResultModel ||
        !I.hasMetadata(ExchangeMetadata))
      continue;
    SmallVector<Use *> Uses;
    collectUses(I, Uses);
    if (all_of(Uses, [](const Use *U) {
          const auto &By = *cast<Instruction>(U->getUser());
          return By.hasMetadata(ModelledMetadata) && !productName(By).empty();
        })) {
      I.replaceAllUsesWith(Real);
      I.eraseFromParent();
    }
  }
}

/// Moves the loads of runs together, between two barriers of the warp. A lane
/// reads the shadow of bytes that other lanes may write just before or after,
/// so the warp must meet on both sides. Each load is delayed for as long as
/// nothing can change a shadow. The loads then share the two barriers, and the
/// tracker reads them as one batch.
void BlockModeller::gatherLoads() {
  SmallSetVector<Instruction *, 16> Delayed;
  auto CanPass = [&](const Instruction &I) {
    if (I.hasMetadata(ModelledMetadata))
      return !I.getType()->isVoidTy();
    return !I.isTerminator() && (!I.mayHaveSideEffects() || isRounding(I)) &&
           none_of(I.operands(), [&](Value *V) {
             return Delayed.contains(dyn_cast<Instruction>(V));
           });
  };
  for (Instruction &I : make_early_inc_range(BB)) {
    if (isRunLoad(I) || IsRunJoin.contains(&I)) {
      Delayed.insert(&I);
    } else if (!Delayed.empty() && !CanPass(I)) {
      // A union exchange needs the taint of its operands at once, and would end
      // the batch. So those come after all the loads.
      IRBuilder<> B(&I);
      emitWarpSync(B);
      for (Instruction *Each : Delayed)
        if (!isa<CallInst>(Each))
          Each->moveBefore(I.getIterator());
      emitWarpSync(B);
      for (Instruction *Each : Delayed.takeVector())
        if (isa<CallInst>(Each))
          Each->moveBefore(I.getIterator());
    }
  }
}

/// Removes the pairs of `insertvalue` and `extractvalue` that splitting
/// assembly leaves behind, which would hide where a register comes from.
void unpackRegisters(BasicBlock &BB) {
  SmallVector<WeakTrackingVH> Dead;
  for (Instruction &I : BB)
    if (auto *Member = dyn_cast<ExtractValueInst>(&I)) {
      if (Value *Inserted = FindInsertedValue(Member->getAggregateOperand(),
                                              Member->getIndices()))
        Member->replaceAllUsesWith(Inserted);
      Dead.emplace_back(Member);
    }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
}

} // namespace

std::optional<ptx::Product> productOf(const CallBase &Call) {
  StringRef Name = productName(Call);
  return Name.empty() ? std::nullopt : ptx::Product::parse(Name);
}

void modelProducts(Function &F) {
  for (BasicBlock &BB : F)
    if (any_of(BB, [](const Instruction &I) {
          return isRunLoad(I) || !productName(I).empty();
        })) {
      unpackRegisters(BB);
      BlockModeller(BB).run();
    }
}

} // namespace gputaint

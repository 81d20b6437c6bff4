//===- LaunchArguments.cpp - Where a launch's arguments come from ---------===//
//
// For `kernel<<<grid, block>>>(arguments)`, clang emits
//
//   if (__cudaPushCallConfiguration(grid, block) == 0)
//     __device_stub__kernel(arguments);
//
// The arguments are evaluated inside the `if`, so whatever is written to a
// local there is a temporary of this launch. Each argument is followed back
// through casts and such temporaries, to memory that the program could mark.
//
//===----------------------------------------------------------------------===//

#include "passes/LaunchArguments.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/CaptureTracking.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace gputaint {

namespace {

/// The runtime defines this as `void(const void *From, size_t Size)`.
constexpr StringLiteral ArgumentSymbol = "__gputaint_argument";

constexpr StringLiteral ConfigureCalls[] = {"__cudaPushCallConfiguration",
                                            "__hipPushCallConfiguration",
                                            "hipConfigureCall"};

/// Host memory that an argument, or a part of one, was read from.
struct Source {
  Value *From;
  uint64_t Size;
  /// Whether the launch reads this memory only on some paths, as in
  /// `c ? a : b`. From is null at run time on the others.
  bool IsConditional;
};

/// Returns the block that runs if \p Configure succeeds, or null if that call
/// is not part of a `<<<...>>>`.
BasicBlock *startOfArguments(CallBase &Configure) {
  auto *Failed = Configure.hasOneUse()
                     ? dyn_cast<ICmpInst>(Configure.user_back())
                     : nullptr;
  if (!Failed || Failed->getPredicate() != ICmpInst::ICMP_NE ||
      !Failed->hasOneUse())
    return nullptr;
  auto *Branch = dyn_cast<BranchInst>(Failed->user_back());
  return Branch && Branch->getSuccessor(1)->getSinglePredecessor()
             ? Branch->getSuccessor(1)
             : nullptr;
}

/// Whether \p Call launches the kernel. A launch through a function pointer
/// names no stub, and is told from the calls that compute its arguments by
/// having no result.
bool callsStub(const CallBase &Call) {
  if (Call.isIndirectCall())
    return Call.getType()->isVoidTy() && !Call.hasStructRetAttr();
  return Call.getCalledOperand()->getName().contains("__device_stub__");
}

/// Returns the size of the object if \p Call runs a copy or move constructor,
/// and otherwise 0. Clang emits a memcpy for those that are trivial.
uint64_t bytesCopiedBy(const CallBase &Call) {
  // This matches a mangled constructor whose one parameter is a reference to a
  // type that the name has mentioned already.
  static const Regex Constructor("C[12]E(RK?|O)S[0-9A-Z]*_$");
  if (Call.arg_size() != 2 ||
      !Constructor.match(Call.getCalledOperand()->getName()))
    return 0;
  return std::min(Call.getParamDereferenceableBytes(0),
                  Call.getParamDereferenceableBytes(1));
}

bool isLocal(const Value *Object) {
  const auto *Parameter = dyn_cast<Argument>(Object);
  return isa<AllocaInst>(Object) || (Parameter && Parameter->hasByValAttr());
}

/// Whether the program could have marked \p Object as secret, for which it must
/// be able to pass the object's address on.
bool canBeMarked(const Value *Object) {
  if (const auto *Global = dyn_cast<GlobalVariable>(Object))
    return !Global->hasGlobalUnnamedAddr();
  return !isLocal(Object) || PointerMayBeCaptured(Object, true);
}

/// Finds the sources of one launch's arguments.
class SourceFinder {
public:
  /// \p Start is the block in which the evaluation of the arguments begins.
  SourceFinder(CallBase &Launch, BasicBlock &Start, const DominatorTree &Tree)
      : Launch(Launch), Start(Start), Tree(Tree), DL(Launch.getDataLayout()) {}

  SmallVector<Source> find() {
    for (auto [Index, Operand] : enumerate(Launch.args()))
      if (Type *Ty = Launch.getParamByValType(Index))
        addRead(Launch, Operand, DL.getTypeAllocSize(Ty));
      else if (isa<AllocaInst>(Operand))
        // An object with a constructor of its own is passed by its address.
        followWritesTo(Operand);
      else
        followValue(Operand);
    return std::move(Sources);
  }

private:
  /// Whether \p I is part of the launch, and not of the code around it.
  bool isInside(const Instruction &I) const {
    return Tree.dominates(&Start, I.getParent()) &&
           !Tree.dominates(&Launch, &I);
  }

  void followValue(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !isInside(*I) || !Seen.insert(I).second)
      return;
    if (auto *Load = dyn_cast<LoadInst>(I))
      addRead(*Load, Load->getPointerOperand(),
              DL.getTypeStoreSize(Load->getType()));
    else if (isa<CastInst, PHINode>(I))
      for (Value *Operand : I->operands())
        followValue(Operand);
  }

  /// Follows each value that the launch's own code has written to the local
  /// variable that \p Address points into.
  void followWritesTo(Value *Address) {
    if (!Seen.insert(Address).second)
      return;
    for (Use &U : Address->uses()) {
      auto *By = cast<Instruction>(U.getUser());
      if (isa<GetElementPtrInst, PHINode>(By) && isInside(*By))
        followWritesTo(By);
      else if (isInside(*By))
        followWrite(*By, U.getOperandNo());
    }
  }

  /// Follows the value that \p I writes, if it writes through its operand
  /// number \p Operand.
  void followWrite(Instruction &I, unsigned Operand) {
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && Operand == StoreInst::getPointerOperandIndex())
      return followValue(Store->getValueOperand());
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Operand != 0)
      return;
    uint64_t Size = bytesCopiedBy(*Call);
    if (auto *Copy = dyn_cast<MemTransferInst>(Call))
      if (auto *Length = dyn_cast<ConstantInt>(Copy->getLength()))
        Size = Length->getZExtValue();
    if (Size != 0)
      addRead(*Call, Call->getArgOperand(1), Size);
  }

  void addRead(Instruction &Reader, Value *From, uint64_t Size) {
    if (Value *Object = getUnderlyingObject(From); isLocal(Object))
      followWritesTo(Object);
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(From, Objects);
    if (none_of(Objects, canBeMarked))
      return;
    if (Tree.dominates(Reader.getParent(), Launch.getParent()))
      return Sources.push_back({From, Size, false});
    SSAUpdater Chosen;
    Chosen.Initialize(From->getType(), "gputaint.source");
    Chosen.AddAvailableValue(&Start, Constant::getNullValue(From->getType()));
    Chosen.AddAvailableValue(Reader.getParent(), From);
    Sources.push_back(
        {Chosen.GetValueInMiddleOfBlock(Launch.getParent()), Size, true});
  }

  CallBase &Launch;
  BasicBlock &Start;
  const DominatorTree &Tree;
  const DataLayout &DL;
  SmallPtrSet<const Value *, 16> Seen;
  SmallVector<Source> Sources;
};

/// Tells the runtime of \p Sources just before \p Launch. The runtime's
/// function is declared weak and tested, so that the program also runs without
/// it.
void announce(CallBase &Launch, ArrayRef<Source> Sources) {
  IRBuilder<> B(&Launch);
  auto *Announce =
      cast<Function>(Launch.getModule()
                         ->getOrInsertFunction(ArgumentSymbol, B.getVoidTy(),
                                               B.getPtrTy(), B.getInt64Ty())
                         .getCallee());
  if (Announce->isDeclaration())
    Announce->setLinkage(Function::ExternalWeakLinkage);
  Instruction *Present =
      SplitBlockAndInsertIfThen(B.CreateIsNotNull(Announce), &Launch, false);
  for (const Source &Each : Sources) {
    B.SetInsertPoint(Present);
    if (Each.IsConditional)
      B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Each.From),
                                                 Present, false));
    B.CreateCall(Announce, {Each.From, B.getInt64(Each.Size)})
        ->setDoesNotThrow();
  }
}

void announceIn(Function &F, ArrayRef<BasicBlock *> Starts) {
  // All launches are analysed before any is announced, since that splits blocks
  // and so invalidates the dominator tree.
  DominatorTree Tree(F);
  SmallVector<std::pair<CallBase *, SmallVector<Source>>> Launches;
  for (BasicBlock *Start : Starts) {
    SmallVector<BasicBlock *> Blocks;
    Tree.getDescendants(Start, Blocks);
    for (BasicBlock *BB : Blocks)
      for (Instruction &I : *BB)
        if (auto *Call = dyn_cast<CallBase>(&I); Call && callsStub(*Call))
          Launches.emplace_back(Call, SourceFinder(*Call, *Start, Tree).find());
  }
  for (const auto &[Launch, Sources] : Launches)
    if (!Sources.empty())
      announce(*Launch, Sources);
}

} // namespace

void announceLaunchArguments(Module &M) {
  MapVector<Function *, SmallVector<BasicBlock *>> Starts;
  for (StringRef Name : ConfigureCalls)
    if (Function *Configure = M.getFunction(Name))
      for (User *U : Configure->users())
        if (auto *Call = dyn_cast<CallBase>(U))
          if (BasicBlock *Start = startOfArguments(*Call))
            Starts[Call->getFunction()].push_back(Start);
  for (const auto &[F, Blocks] : Starts)
    announceIn(*F, Blocks);
}

} // namespace gputaint

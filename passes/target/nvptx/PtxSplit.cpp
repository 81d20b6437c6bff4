//===- PtxSplit.cpp - Takes inline PTX apart ------------------------------===//
//
// Inline PTX that accesses memory or other lanes cannot be tracked as one
// instruction. It is replaced by IR that has one piece for each statement, with
// its registers as values and its guards as branches. A piece is assembly that
// only computes, an intrinsic, or a model; see NVPTXModels.cpp.
//
// Assembly in which a zero may decide a result is taken apart too, since that
// rule needs the values between its statements.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint {
namespace {

class Splitter final : public IRBuilder<>, public ptx::Expander {
public:
  /// Prepares to fill \p F with the pieces of \p Call. The last parameter of
  /// \p F points to the variable that holds the carry flag.
  Splitter(Function &F, const CallInst &Call, const ptx::Program &Program)
      : IRBuilder(F.getContext()),
        Expander(*this, F, *cast<InlineAsm>(Call.getCalledOperand()), Program),
        Call(Call), Carry(std::prev(F.arg_end())) {}

private:
  /// The assembly of one statement while it is being built. In Pattern, each
  /// output is `$o` and each input `$i`, until they are numbered.
  struct Text {
    std::string Pattern;
    SmallVector<AllocaInst *> Outputs;
    SmallVector<Value *> Inputs;
  };

  void emitStatement() override {
    std::optional<Shape> Kind = shapeOf(statement());
    if (!Kind)
      return reject();
    switch (*Kind) {
    case Shape::Branch:
      return branch();
    case Shape::Memory:
      return modelAccess();
    case Shape::Copy:
      return modelCopy();
    case Shape::Collective:
      return callCollective();
    case Shape::Matrix:
      return modelMatrix();
    default:
      emitAlone(*Kind);
    }
  }

  Value *readName(StringRef Name) override {
    if (!isSpecialRegister(Name) || Name.contains("64") ||
        Name.contains("timer"))
      return nullptr;
    return emitFixedAsm(*this, ("mov.u32 $0, " + Name + ";").str(), "=r",
                        getInt32Ty());
  }

  /// Returns the constant that \p Op stands for, if it is an operand with an
  /// immediate's constraint, or else null. Some instructions accept no register
  /// there, so the number is written into their text.
  const ConstantInt *immediate(const Operand &Op) const {
    size_t Index = Op.Value - ptx::outputTypes(Call.getType()).size();
    if (Op.Kind != Operand::Argument || Index >= Call.arg_size())
      return nullptr;
    const auto *Asm = cast<InlineAsm>(Call.getCalledOperand());
    StringRef Code = *std::next(split(Asm->getConstraintString(), ',').begin(),
                                int64_t(Op.Value));
    return Code == "n" || Code == "i"
               ? dyn_cast<ConstantInt>(Call.getArgOperand(Index))
               : nullptr;
  }

  std::string print(const Operand &Op, bool Writes, Text &Into) {
    auto Parts = [&](StringRef Separator) {
      SmallVector<std::string> All;
      for (const Operand &Part : Op.Parts)
        All.push_back(print(Part, Writes && Op.Kind != Operand::Address, Into));
      return join(All, Separator);
    };
    if (const ConstantInt *Number = immediate(Op))
      return itostr(Number->getSExtValue());
    switch (Op.Kind) {
    case Operand::List:
      return "{" + Parts(", ") + "}";
    case Operand::Pair:
      return Parts("|");
    case Operand::Address:
      return "[" + Parts("+") +
             (Op.Value ? "+" + itostr(int64_t(Op.Value)) : "") + "]";
    case Operand::Integer:
      return itostr(int64_t(Op.Value));
    case Operand::Double:
      return "0d" + utohexstr(Op.Value, false, 16);
    case Operand::Name:
      if (!isSpecialRegister(Op.Text))
        reject();
      [[fallthrough]];
    case Operand::Single:
    case Operand::Discard:
      return Op.Text;
    default:
      break;
    }
    AllocaInst *Slot = slot(Op);
    if (!Slot ||
        constraintFor(Slot->getAllocatedType()->getIntegerBitWidth()).empty()) {
      reject();
      return "";
    }
    if (Writes) {
      Into.Outputs.push_back(Slot);
      return "$o";
    }
    Into.Inputs.push_back(CreateLoad(Slot->getAllocatedType(), Slot));
    return Op.Negated ? "!$i" : "$i";
  }

  /// Emits the current statement as assembly of its own. The carry flag is
  /// passed between statements in a register, since the tracking code between
  /// them may make calls, which would lose the real flag.
  CallInst *emitAlone(Shape Kind) {
    Text T;
    if (Kind == Shape::WithCarry) {
      T.Pattern = "{.reg .u32 unused; add.cc.u32 unused, $i, 0xffffffff;} ";
      T.Inputs.push_back(CreateLoad(getInt32Ty(), Carry));
    }
    T.Pattern += statement().Mnemonic;
    for (auto [Index, Op] : enumerate(statement().Operands))
      T.Pattern += (Index ? ", " : " ") +
                   print(Op, Index == 0 && Kind != Shape::Inert, T);
    T.Pattern += has("cc") ? "; addc.u32 $o, 0, 0;" : ";";

    SmallVector<Type *> Results;
    for (const AllocaInst *Slot : T.Outputs)
      Results.push_back(Slot->getAllocatedType());
    if (has("cc"))
      Results.push_back(getInt32Ty());
    SmallVector<std::string> Constraints;
    for (const Type *Ty : Results)
      Constraints.push_back(
          ("=&" + constraintFor(Ty->getIntegerBitWidth())).str());
    for (const Value *Input : T.Inputs)
      Constraints.push_back(
          constraintFor(Input->getType()->getIntegerBitWidth()).str());
    if (Kind >= Shape::Control && Kind != Shape::Matrix)
      Constraints.emplace_back("~{memory}");
    size_t Next[] = {0, Results.size()};
    for (size_t At = 0; (At = T.Pattern.find('$', At)) != std::string::npos;
         ++At)
      T.Pattern.replace(At + 1, 1, utostr(Next[T.Pattern[At + 1] == 'i']++));

    CallInst *New = emitFixedAsm(*this, T.Pattern, join(Constraints, ","),
                                 Results, T.Inputs);
    for (unsigned I = 0; I < Results.size(); ++I)
      CreateStore(Results.size() == 1 ? New : CreateExtractValue(New, I),
                  I < T.Outputs.size() ? static_cast<Value *>(T.Outputs[I])
                                       : Carry);
    return New;
  }

  unsigned space() const {
    if (has("const"))
      return NVPTXAS::ADDRESS_SPACE_CONST;
    if (has("local"))
      return NVPTXAS::ADDRESS_SPACE_LOCAL;
    return inShared() ? ptx::SharedSpace : 0;
  }

  void modelAccess() {
    StringRef Opcode = statement().Opcode;
    ptx::Type Whole = accessType();
    if (StringRef(statement().Mnemonic).contains(".param") || has("async") ||
        has("bulk") || Whole.bits() < 8)
      return reject();
    Align Natural(Whole.bits() / 8);
    bool Returns = Opcode != "st" && Opcode != "red";
    Value *Pointer = address(Returns, space());
    bool HandsOver =
        any_of(split("volatile relaxed acquire release mmio cg cv wt", ' '),
               [&](StringRef Modifier) { return has(Modifier); });
    Instruction *Model = nullptr;
    if (Opcode.starts_with("ld"))
      Model = CreateAlignedLoad(getIntNTy(Whole.bits()), Pointer, Natural,
                                HandsOver);
    else if (Opcode == "st")
      Model = CreateAlignedStore(read(1, Whole), Pointer, Natural, HandsOver);
    else if (has("cas"))
      Model = CreateAtomicCmpXchg(Pointer, read(2, Whole), read(3, Whole),
                                  Natural, AtomicOrdering::Monotonic,
                                  AtomicOrdering::Monotonic);
    else
      Model =
          CreateAtomicRMW(AtomicRMWInst::Add, Pointer, read(1 + Returns, Whole),
                          Natural, AtomicOrdering::Monotonic);
    // The cache policy is only a hint, and the model has no room for it.
    auto [Before, After] =
        StringRef(statement().Mnemonic).split(".L2::cache_hint");
    tag(*Model, ModelMetadata, (Before + After).str());
    if (Returns)
      result(has("cas") ? CreateExtractValue(Model, 0) : Model);
  }

  void modelCopy() {
    if (has("tensor") || has("multicast::cluster") || has("cp_mask") ||
        has("ignore_oob"))
      return reject();
    bool Stores = has("bulk_group");
    Value *To = address(0, Stores ? 0 : ptx::SharedSpace),
          *From = address(1, Stores || !has("global") ? ptx::SharedSpace : 0);
    const ConstantInt *Size = immediate(operand(2));
    if (!Size)
      Size = dyn_cast<ConstantInt>(readWord(2));
    if (has("bulk"))
      emitBulkCopyModel(*this, To, From, readWord(2), Stores);
    else if (Size && is_contained({4, 8, 16}, Size->getSExtValue()))
      emitCopyModel(*this, To, From, Size->getZExtValue(),
                    ptx::validBytesOfCopy(*this, *this));
    else
      return reject();
    tag(*emitAlone(Shape::Inert), ModelledMetadata);
  }

  /// Emits a shuffle, a vote or a reduction as the intrinsic that means the
  /// same, which the target already knows how to track.
  void callCollective() {
    const ptx::Statement &S = statement();
    std::string Mode;
    for (const std::string &Modifier : S.Modifiers)
      if (!is_contained<StringRef>({"sync", "cta", "red", "aligned"}, Modifier))
        Mode += (Mode.empty() ? "" : ".") + Modifier;
    unsigned Last = operandCount() - 1;
    std::string Name;
    SmallVector<Value *> Args;
    if (S.Opcode == "shfl") {
      Name = "shfl.sync." + Mode + ".i32p";
      Args = {readWord(4), readWord(1), readWord(2), readWord(3)};
    } else if (S.Opcode == "vote") {
      Name = "vote." + Mode + ".sync";
      Args = {readWord(2), readPredicate(1)};
    } else if (S.Opcode == "match") {
      Name = formatv("match.{0}.sync.i{1}{2}", Mode, type().bits(),
                     Mode == "all" ? "p" : "");
      Args = {readWord(2), read(1)};
    } else if (S.Opcode == "redux" && !type().isFloat()) {
      bool Unsigned = Mode.starts_with('m') && !type().isSigned();
      Name = (Unsigned ? "redux.sync.u" : "redux.sync.") + Mode;
      Args = {readWord(1), readWord(2)};
    } else if (has("red")) {
      Name = formatv("barrier.cta.red.{0}{1}.{2}", Mode,
                     S.Opcode == "bar" || has("aligned") ? ".aligned" : "",
                     Last == 3 ? "count" : "all");
      Args = {readWord(1)};
      if (Last == 3)
        Args.push_back(readWord(2));
      Args.push_back(readPredicate(Last));
    }
    Intrinsic::ID ID = Intrinsic::lookupIntrinsicID("llvm.nvvm." + Name);
    if (ID == Intrinsic::not_intrinsic)
      return reject();
    Value *Result = CreateIntrinsic(ID, Args);
    if (Result->getType()->isStructTy())
      return result(CreateExtractValue(Result, 0),
                    CreateExtractValue(Result, 1));
    result(Result);
  }

  /// Emits an `ldmatrix` or an `stmatrix`, and its model.
  void modelRows(bool Loads) {
    const Operand &List = operand(!Loads);
    ArrayRef<Operand> Registers =
        List.Kind == Operand::List ? ArrayRef(List.Parts) : ArrayRef(List);
    unsigned Matrices = ptx::matricesOf(*this);
    if (Registers.size() != Matrices || operandCount() != 2 ||
        !all_of(Registers, [&](const Operand &Register) {
          const AllocaInst *Slot = slot(Register);
          return Slot && Slot->getAllocatedType()->isIntegerTy(32) &&
                 !immediate(Register);
        }))
      return reject();
    Value *Row = ptx::rowOf(*this, *this);
    modelRowAccess(*emitAlone(Loads ? Shape::Memory : Shape::Inert),
                   statement().Mnemonic, Row);
  }

  void modelMatrix() {
    const ptx::Statement &S = statement();
    if (S.Opcode == "movmatrix")
      return result(ptx::transpose(
          *this, emitLane(*this), readWord(1),
          [&](Value *V, Value *From) { return emitShuffle(*this, V, From); }));
    if (S.Opcode != "mma")
      return modelRows(S.Opcode == "ldmatrix");
    std::optional Shape = ptx::Product::parse(S.Mnemonic);
    if (!Shape || operandCount() != 4)
      return reject();
    // Each operand, even a constant, gets a register of its own, in order. The
    // call then has the same operands as the intrinsic would.
    SmallVector<Value *> Inputs;
    std::string Text = S.Mnemonic, Constraints;
    unsigned Next = 0;
    const ptx::Fragment Fragments[] = {Shape->D, Shape->A, Shape->B, Shape->C};
    for (auto [F, List] : zip(Fragments, S.Operands)) {
      if (List.Parts.size() != F.Registers)
        return reject();
      Text += Next ? "}, {" : " {";
      for (auto [Index, Part] : enumerate(List.Parts)) {
        bool IsOutput = Next < Shape->D.Registers;
        Text += (Index ? ", $" : "$") + utostr(Next++);
        Constraints +=
            (Twine(IsOutput ? "=" : "") + constraintFor(F.registerBits()) + ",")
                .str();
        bool IsReal =
            F.Element == ptx::Number::F32 || F.Element == ptx::Number::F64;
        if (!IsOutput)
          Inputs.push_back(
              read(Part, {IsReal ? ptx::Type::Float : ptx::Type::Bits,
                          F.registerBits(), 1}));
      }
    }
    Constraints.pop_back();
    CallInst *New =
        emitFixedAsm(*this, Text + "};", Constraints,
                     SmallVector<Type *>(Shape->D.Registers,
                                         getIntNTy(Shape->D.registerBits())),
                     Inputs);
    tag(*New, ProductMetadata, S.Mnemonic);
    for (auto [Index, Part] : enumerate(operand(0).Parts))
      write(Part, New->getType()->isStructTy() ? CreateExtractValue(New, Index)
                                               : New);
  }

  const CallInst &Call;
  Value *Carry;
};

/// Replaces \p Call by its pieces. They are emitted into a temporary function,
/// which is inlined only if every statement was understood.
void split(CallInst &Call, const ptx::Program &Program, Value *Carry) {
  SmallVector<Type *> Parameters(Call.getFunctionType()->params());
  Parameters.push_back(Carry->getType());
  Function *F =
      Function::Create(FunctionType::get(Call.getType(), Parameters, false),
                       Function::InternalLinkage, "", Call.getModule());
  if (!errorToBool(Splitter(*F, Call, Program).run())) {
    SmallVector<Value *> Args(Call.args());
    Args.push_back(Carry);
    CallInst *New = IRBuilder<>(&Call).CreateCall(F, Args);
    Call.replaceAllUsesWith(New);
    Call.eraseFromParent();
    InlineFunctionInfo Info;
    InlineFunction(*New, Info);
  }
  F->eraseFromParent();
}

/// Removes the round trips through integers by which assembly takes its
/// addresses, so that the analyses can trace the pointers again.
void restorePointers(Function &F) {
  using namespace PatternMatch;
  SmallVector<WeakTrackingVH> Dead;
  for (Instruction &I : instructions(F)) {
    Value *Pointer = nullptr;
    auto Address = m_PtrToInt(m_Value(Pointer));
    if (isa<IntToPtrInst>(I) &&
        (I.getType() == PointerType::get(F.getContext(), ptx::SharedSpace)
             ? match(I.getOperand(0), m_ZExtOrSelf(m_TruncOrSelf(Address))) &&
                   I.getOperand(0)->getType()->getScalarSizeInBits() >= 32
             : match(I.getOperand(0), Address) &&
                   I.getOperand(0)->getType()->isIntegerTy(64)) &&
        Pointer->getType() == I.getType())
      I.replaceAllUsesWith(Pointer);
    if (isa<IntToPtrInst, PtrToIntInst>(I))
      Dead.emplace_back(&I);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
}

} // namespace

void splitPtx(Function &F, ArithmeticWanted Wanted) {
  struct Candidate {
    CallInst *Call;
    ptx::Program Program;
    bool NeedsSplit;
  };
  std::vector<Candidate> All;
  bool SharesCarry = false;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Call->isInlineAsm())
      continue;
    bool IsUnknown = effectOfPtx(*Call).Kind == Effect::Unknown;
    std::optional Program = expectedToOptional(ptx::parse(spelling(*Call)));
    if (!Program || Program->LeavesScope)
      continue;
    bool NeedsSplit = IsUnknown || hidesArithmetic(*Program, Wanted);
    if (!NeedsSplit && !spelling(*Call).contains(".cc"))
      continue;
    SharesCarry |=
        IsUnknown && any_of(Program->Statements, [](const ptx::Statement &S) {
          return shapeOf(S) == Shape::WithCarry;
        });
    All.push_back({Call, std::move(*Program), NeedsSplit});
  }
  if (All.empty())
    return;

  IRBuilder<> B(&F.getEntryBlock().front());
  Value *Carry = B.CreateAlloca(B.getInt32Ty());
  // The carry starts as that which the function's caller has left, which cannot
  // be tracked. This read of it is reported as untracked, but is deleted below
  // if no statement uses it.
  B.CreateStore(
      B.CreateCall(InlineAsm::get(FunctionType::get(B.getInt32Ty(), false),
                                  "addc.u32 $0, 0, 0;", "=r", false)),
      Carry);
  auto *Inherited =
      cast<CallInst>(cast<Instruction>(Carry->user_back())->getOperand(0));
  Inherited->setDoesNotAccessMemory();
  Inherited->setDoesNotThrow();
  Inherited->addFnAttr(Attribute::WillReturn);
  // The calls are split last first, so that each split of a block moves few
  // instructions.
  for (const Candidate &C : reverse(All))
    if (C.NeedsSplit || SharesCarry)
      split(*C.Call, C.Program, Carry);
  DominatorTree Dominators(F);
  PromoteMemToReg(cast<AllocaInst>(Carry), Dominators);
  RecursivelyDeleteTriviallyDeadInstructions(Inherited);
  restorePointers(F);
}

} // namespace gputaint

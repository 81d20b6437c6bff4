//===- Effects.cpp - Classifies every instruction -------------------------===//

#include "passes/analysis/Effects.h"
#include "common/abi/Annotations.h"
#include "common/abi/Module.h"
#include "passes/analysis/Declarations.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstVisitor.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gputaint {

unsigned laneCount(Type *Ty) {
  auto *Vector = dyn_cast<FixedVectorType>(Ty);
  return Vector ? Vector->getNumElements() : 1;
}

unsigned taintBytes(Type *Ty, const DataLayout &DL) {
  return Ty->isSized()
             ? laneCount(Ty) * DL.getTypeStoreSize(Ty->getScalarType())
             : 0U;
}

SmallVector<Value *> dataOperands(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  SmallVector<Value *> Result(Call ? Call->args() : I.operands());
  erase_if(Result, [](const Value *V) { return !V->getType()->isSized(); });
  return Result;
}

SmallVector<Value *> addressOperands(const Instruction &I, const Effect &E) {
  // In a buffer access, the offsets are the operands after the descriptor.
  if (E.Buffer)
    return to_vector_of<Value *>(
        drop_begin(cast<CallBase>(I).args(), E.Pointer));
  SmallVector<Value *> Result{I.getOperand(E.Pointer)};
  if (E.Kind == Effect::Copy)
    Result.push_back(I.getOperand(1));
  if (const auto *Bulk = dyn_cast<MemIntrinsic>(&I))
    Result.push_back(Bulk->getLength());
  return Result;
}

GlobalVariable *unitLink(Module &M) {
  auto Found = find_if(M.globals(), [](const GlobalVariable &G) {
    return G.getName().starts_with(abi::UnitLinkPrefix);
  });
  return Found == M.global_end() ? nullptr : &*Found;
}

GlobalVariable *unitErasureLink(Module &M) {
  auto Found = find_if(M.globals(), [](const GlobalVariable &G) {
    return G.getName().starts_with(abi::UnitErasureLinkPrefix);
  });
  return Found == M.global_end() ? nullptr : &*Found;
}

bool isRelocatable(Module &M) { return unitLink(M) || unitErasureLink(M); }

bool usesHeap(const Function &F, const Target &T) {
  return any_of(instructions(F), [&](const Instruction &I) {
    return isa<CallBase>(I) && is_contained({Effect::Allocate, Effect::Release},
                                            effectOf(I, T).Kind);
  });
}

bool isTrackable(const Function &F) {
  return !F.isDeclaration() && !F.isVarArg() &&
         !F.hasFnAttribute(SealedAttribute) &&
         !F.hasFnAttribute(IgnoredAttribute) &&
         !F.hasFnAttribute(NativeAttribute) &&
         (isKernel(F) || !F.isInterposable());
}

namespace {

/// Returns one vector lane of \p V if that is a constant integer, or else null.
const APInt *constantLane(const Value *V, unsigned Lane) {
  const auto *C = dyn_cast<Constant>(V);
  if (C && C->getType()->isVectorTy())
    C = C->getAggregateElement(Lane);
  const auto *Integer = dyn_cast_or_null<ConstantInt>(C);
  return Integer ? &Integer->getValue() : nullptr;
}

/// Gives each of LLVM's own instructions and intrinsics its effect.
class Classifier : public InstVisitor<Classifier, Effect> {
public:
  Classifier(const Target &T, const DataLayout &DL) : T(T), DL(DL) {}

  static Effect visitInstruction(Instruction &I) {
    return Effect::unknown(std::string("instruction '") + I.getOpcodeName() +
                           "'");
  }

  static Effect visitAllocaInst(AllocaInst &) { return Effect::Compute; }
  static Effect visitGetElementPtrInst(GetElementPtrInst &) {
    return Effect::Compute;
  }
  static Effect visitCmpInst(CmpInst &) { return Effect::Compute; }
  static Effect visitUnaryOperator(UnaryOperator &) { return Effect::Compute; }
  static Effect visitFenceInst(FenceInst &) { return Effect::None; }
  static Effect visitUnreachableInst(UnreachableInst &) { return Effect::None; }
  static Effect visitPHINode(PHINode &) { return Effect::Phi; }
  static Effect visitSelectInst(SelectInst &) { return Effect::Choose; }
  static Effect visitExtractElementInst(ExtractElementInst &) {
    return Effect::Choose;
  }
  static Effect visitInsertElementInst(InsertElementInst &) {
    return Effect::Choose;
  }
  static Effect visitBranchInst(BranchInst &) { return Effect::Branch; }
  static Effect visitSwitchInst(SwitchInst &) { return Effect::Branch; }
  static Effect visitReturnInst(ReturnInst &) { return Effect::Return; }
  static Effect visitLoadInst(LoadInst &) {
    return Effect::access(Effect::Load, 0);
  }
  static Effect visitStoreInst(StoreInst &) {
    return Effect::access(Effect::Store, 1, 0);
  }
  static Effect visitAtomicRMWInst(AtomicRMWInst &) {
    return Effect::access(Effect::Atomic, 0, 1);
  }
  static Effect visitAtomicCmpXchgInst(AtomicCmpXchgInst &) {
    return Effect::access(Effect::Atomic, 0, 1);
  }
  static Effect visitMemSetInst(MemSetInst &) {
    return Effect::access(Effect::Fill, 0, 1);
  }
  static Effect visitMemTransferInst(MemTransferInst &) { return Effect::Copy; }

  Effect visitFreezeInst(FreezeInst &I) { return identity(I); }

  Effect visitCastInst(CastInst &I) {
    if (!hasWholeBytes(I.getSrcTy()) || !hasWholeBytes(I.getDestTy()))
      return isa<BitCastInst>(I) ? fromAll(I) : Effect::Compute;
    if (isa<BitCastInst>(I))
      return identity(I);
    if (!isa<TruncInst, ZExtInst, PtrToIntInst, PtrToAddrInst, IntToPtrInst>(I))
      return Effect::Compute;
    return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
      pick(Out, I, 0, Lane, int(Byte));
    });
  }

  Effect visitBinaryOperator(BinaryOperator &I) {
    if (!hasWholeBytes(I.getType()))
      return Effect::Compute;
    if (I.isBitwiseLogicOp())
      return bitwise(I);
    if (!I.isShift() || !shiftsWholeBytes(I.getOperand(1)))
      return mixing(I);
    int Last = int(laneBytes(I.getType())) - 1;
    return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
      int By = int(constantLane(I.getOperand(1), Lane)->getZExtValue() / 8);
      int From = int(Byte) + (I.getOpcode() == Instruction::Shl ? -By : By);
      pick(Out, I, 0, Lane,
           I.isArithmeticShift() ? std::min(From, Last) : From);
    });
  }

  Effect visitShuffleVectorInst(ShuffleVectorInst &I) {
    unsigned Lanes = laneCount(I.getOperand(0)->getType());
    return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
      if (int From = I.getMaskValue(Lane); From >= 0)
        pick(Out, I, From / Lanes, From % Lanes, int(Byte));
    });
  }

  Effect visitExtractValueInst(ExtractValueInst &I) {
    auto [Offset, Size] = field(I.getOperand(0)->getType(), I.getIndices());
    ByteFlow Flow(taintBytes(I.getType(), DL));
    for (unsigned Byte = 0; Byte < Flow.size(); ++Byte)
      Flow[Byte].push_back(Size == Flow.size()
                               ? ByteSpan{0, Offset + Byte, Offset + Byte + 1}
                               : ByteSpan{0, Offset, Offset + Size});
    return Effect::flow(std::move(Flow));
  }

  Effect visitInsertValueInst(InsertValueInst &I) {
    auto [Offset, Size] = field(I.getType(), I.getIndices());
    unsigned Inserted = taintBytes(I.getOperand(1)->getType(), DL);
    Effect E = identity(I);
    for (unsigned Byte = 0; Byte < Size; ++Byte)
      E.Flow[Offset + Byte] = {Size == Inserted ? ByteSpan{1, Byte, Byte + 1}
                                                : ByteSpan{1, 0, Inserted}};
    return E;
  }

  Effect visitIntrinsicInst(IntrinsicInst &I) {
    if (I.getCalledFunction()->isTargetIntrinsic() ||
        I.getIntrinsicID() == Intrinsic::read_register)
      return T.effectOf(I);
    if (std::optional<AnnotationMarker> Found = markerOf(I);
        Found && I.getType()->isIntegerTy()) {
      if (Found->Kind == annotation::CleanValue)
        return Effect::None;
      return Found->Kind == annotation::TestValue ? Effect::TestTaint
                                                  : Effect::MarkSecret;
    }
    int Size = int(laneBytes(I.getType()));
    switch (I.getIntrinsicID()) {
    case Intrinsic::trap:
    case Intrinsic::ubsantrap:
      return Effect::Abort;
    case Intrinsic::debugtrap:
    case Intrinsic::donothing:
    case Intrinsic::fake_use:
    case Intrinsic::prefetch:
    case Intrinsic::readcyclecounter:
    case Intrinsic::readsteadycounter:
    case Intrinsic::stackrestore:
    case Intrinsic::stacksave:
      return Effect::None;
    case Intrinsic::annotation:
    case Intrinsic::expect:
    case Intrinsic::expect_with_probability:
    case Intrinsic::launder_invariant_group:
    case Intrinsic::ptr_annotation:
    case Intrinsic::strip_invariant_group:
      return identity(I);
    case Intrinsic::bswap:
      return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
        pick(Out, I, 0, Lane, Size - 1 - int(Byte));
      });
    case Intrinsic::fshl:
    case Intrinsic::fshr:
      return funnelShift(I, Size);
    case Intrinsic::vector_reduce_and:
    case Intrinsic::vector_reduce_or:
    case Intrinsic::vector_reduce_xor:
      return byLane(I, [&](unsigned, unsigned Byte, Sources &Out) {
        for (unsigned Lane : seq(laneCount(I.getOperand(0)->getType())))
          pick(Out, I, 0, Lane, int(Byte));
      });
    default:
      break;
    }
    if (I.isAssumeLikeIntrinsic())
      return Effect::None;
    if (!I.doesNotAccessMemory())
      return Effect::unknown("intrinsic '" +
                             I.getCalledFunction()->getName().str() + "'");
    // The `llvm.vector.*` intrinsics move values between vector lanes, so each
    // byte of their result may depend on any byte of an operand.
    return I.getCalledFunction()->getName().contains(".vector.")
               ? fromAll(I)
               : Effect::Compute;
  }

  Effect visitCallBase(CallBase &Call) {
    if (!isa<CallInst>(Call))
      return visitInstruction(Call);
    // getCalledFunction() gives null if a call's type differs from its
    // callee's, and HIP's headers and its library disagree on some functions'
    // types.
    const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
    if (Call.isInlineAsm() ||
        (Callee &&
         (Callee->isDeclaration() || Callee->hasFnAttribute(SealedAttribute))))
      return T.effectOf(Call);
    if (!Call.getCalledFunction())
      return Effect::unknown("indirect call to a function of another module");
    if (Callee->hasFnAttribute(IgnoredAttribute))
      return Effect::unknown("call to '" + demangle(Callee->getName()) +
                             "', which is on the ignore list");
    if (!isTrackable(*Callee) || isKernel(*Callee))
      return Effect::unknown("call to weak function '" +
                             demangle(Callee->getName()) + "'");
    return Effect::Call;
  }

private:
  using Sources = SmallVector<ByteSpan, 2>;

  unsigned laneBytes(Type *Ty) const {
    return taintBytes(Ty->getScalarType(), DL);
  }

  bool hasWholeBytes(Type *Ty) const {
    return DL.getTypeSizeInBits(Ty->getScalarType()) % 8 == 0;
  }

  static bool shiftsWholeBytes(const Value *Amount) {
    return all_of(seq(laneCount(Amount->getType())), [&](unsigned Lane) {
      const APInt *Bits = constantLane(Amount, Lane);
      return Bits && Bits->ult(Bits->getBitWidth()) && Bits->urem(8) == 0;
    });
  }

  /// Adds one byte of one vector lane of an operand to \p Out. A byte outside
  /// the lane is one that a shift or an extension fills with zeros, and adds
  /// nothing.
  void pick(Sources &Out, const Instruction &I, unsigned Operand, unsigned Lane,
            int Byte) const {
    unsigned Size = laneBytes(I.getOperand(Operand)->getType());
    if (unsigned(Byte) < Size)
      Out.push_back({Operand, (Lane * Size) + Byte, (Lane * Size) + Byte + 1});
  }

  /// Builds a flow by calling \p Fill with each lane of the result, each byte
  /// of that lane, and the list of that byte's sources.
  Effect byLane(const Instruction &I,
                function_ref<void(unsigned, unsigned, Sources &)> Fill) const {
    unsigned Size = laneBytes(I.getType());
    ByteFlow Flow(taintBytes(I.getType(), DL));
    for (auto [Index, Out] : enumerate(Flow))
      Fill(Index / Size, Index % Size, Out);
    return Effect::flow(std::move(Flow));
  }

  Effect identity(const Instruction &I) const {
    ByteFlow Flow(taintBytes(I.getType(), DL));
    for (unsigned Byte = 0; Byte < Flow.size(); ++Byte)
      Flow[Byte].push_back({0, Byte, Byte + 1});
    return Effect::flow(std::move(Flow));
  }

  Effect fromAll(const Instruction &I) const {
    Sources All;
    for (auto [Index, Operand] : enumerate(dataOperands(I)))
      All.push_back({unsigned(Index), 0, taintBytes(Operand->getType(), DL)});
    return Effect::flow(ByteFlow(taintBytes(I.getType(), DL), All));
  }

  /// Returns the flow of `and`, `or` or `xor`, which work byte by byte. A byte
  /// that a constant forces is clean, because the optimiser writes truncation
  /// and zero-extension as `and`, and those must stay exact.
  Effect bitwise(const BinaryOperator &I) const {
    return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
      for (const Value *Operand : I.operands())
        if (const APInt *C = constantLane(Operand, Lane)) {
          uint64_t Bits = C->extractBitsAsZExtValue(8, 8 * Byte);
          if ((I.getOpcode() == Instruction::And && Bits == 0) ||
              (I.getOpcode() == Instruction::Or && Bits == 0xff))
            return;
        }
      pick(Out, I, 0, Lane, int(Byte));
      pick(Out, I, 1, Lane, int(Byte));
    });
  }

  /// Returns the flow of arithmetic that mixes the bytes of a lane. The
  /// optimiser folds a shift by whole bytes into another shift or into a
  /// product, so the bytes that a constant shift or factor fills with zeros
  /// must stay clean.
  Effect mixing(const BinaryOperator &I) const {
    using namespace PatternMatch;
    unsigned Size = laneBytes(I.getType()), Low = 0, High = 0;
    const APInt *C = nullptr;
    if (match(&I, m_Shl(m_Value(), m_APInt(C))))
      Low = C->getLimitedValue(I.getType()->getScalarSizeInBits()) / 8;
    else if (match(&I, m_LShr(m_Value(), m_APInt(C))))
      High = C->getLimitedValue(I.getType()->getScalarSizeInBits()) / 8;
    else if (match(&I, m_Mul(m_Value(), m_APInt(C))))
      Low = C->countr_zero() / 8;
    if (Low + High == 0)
      return Effect::Compute;
    return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
      if (Byte >= Low && Byte + High < Size)
        Out.push_back({0, Lane * Size, (Lane + 1) * Size});
    });
  }

  Effect funnelShift(const IntrinsicInst &I, int Size) const {
    if (!hasWholeBytes(I.getType()) || !shiftsWholeBytes(I.getOperand(2)))
      return Effect::Compute;
    return byLane(I, [&](unsigned Lane, unsigned Byte, Sources &Out) {
      int By = int(constantLane(I.getOperand(2), Lane)->getZExtValue() / 8);
      int From =
          int(Byte) + (I.getIntrinsicID() == Intrinsic::fshl ? Size - By : By);
      pick(Out, I, 1, Lane, From);
      pick(Out, I, 0, Lane, From - Size);
    });
  }

  /// Returns the offset and the size of the member of \p Ty at \p Indices.
  std::pair<unsigned, unsigned> field(Type *Ty,
                                      ArrayRef<unsigned> Indices) const {
    uint64_t Offset = 0;
    for (unsigned Index : Indices) {
      auto *Record = dyn_cast<StructType>(Ty);
      Ty = ExtractValueInst::getIndexedType(Ty, Index);
      Offset += Record ? DL.getStructLayout(Record)->getElementOffset(Index)
                       : Index * DL.getTypeAllocSize(Ty);
    }
    return {Offset, DL.getTypeStoreSize(Ty)};
  }

  const Target &T;
  const DataLayout &DL;
};

} // namespace

Effect effectOf(const Instruction &I, const Target &T) {
  Effect E =
      Classifier(T, I.getDataLayout()).visit(const_cast<Instruction &>(I));
  if (E.accessesMemory() && !E.Buffer)
    for (unsigned Operand : {E.Pointer, E.Kind == Effect::Copy ? 1 : E.Pointer})
      if (unsigned Space =
              I.getOperand(Operand)->getType()->getPointerAddressSpace();
          !T.isAddressable(Space))
        return Effect::unknown("an access to address space " +
                               std::to_string(Space));
  return E;
}

} // namespace gputaint

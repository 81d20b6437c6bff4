//===- NVPTXLanes.cpp - Taint between the lanes of a warp -----------------===//
//
// The registers of a matrix are spread over the lanes of a warp. This file
// emits the votes and shuffles that take their taint along, both for the
// exchanges of NVPTXFragments.cpp and for the products themselves.
//
//===----------------------------------------------------------------------===//

#include "common/abi/TaintWords.h"
#include "passes/support/DeviceCalls.h"
#include "passes/target/nvptx/NVPTX.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

#include <map>

using namespace llvm;

namespace gputaint {

namespace {

using ptx::Exchange;
using Words = Target::Words;

constexpr unsigned LabelsPerWord = abi::bytesPerWord(abi::WithLabels);

/// A rearrangement of a word's bits. Each key is a distance to the left, and
/// its value has the bits that move that far.
using Moves = std::map<int, uint32_t>;

Value *emitMoves(IRBuilderBase &B, Value *Word, const Moves &All) {
  SmallVector<Value *> Parts;
  for (auto [Distance, Bits] : All) {
    Value *Part = B.CreateAnd(Word, Bits);
    Parts.push_back(Distance < 0 ? B.CreateLShr(Part, -Distance)
                                 : B.CreateShl(Part, Distance));
  }
  return Parts.empty() ? B.getInt32(0) : B.CreateOr(Parts);
}

/// In an exchange, the index of a byte's source is the sum of two parts. One
/// follows from the number of the receiving lane, and the other is a constant
/// that follows from the byte's place in that lane. This class emits the first
/// part, as a sending lane and a byte within it.
class SourceOfLane {
public:
  SourceOfLane(IRBuilderBase &B, const Exchange &How) : B(B) {
    Moves ToSourceLane, ToSourceByte;
    for (int Bit = 0; Bit < int(Exchange::ByteBits); ++Bit) {
      unsigned Source = How.sourceOf(Exchange::MaxBytes << Bit);
      if (Source >= Exchange::MaxBytes) {
        ToSourceLane[countr_zero(Source / Exchange::MaxBytes) - Bit] |= 1U
                                                                        << Bit;
      } else if (Source != 0) {
        ToSourceByte[countr_zero(Source) - Bit] |= 1U << Bit;
        VaryingBits |= Source;
      }
    }
    Value *Lane = emitLane(B);
    FirstSender = emitMoves(B, Lane, ToSourceLane);
    FirstByte = emitMoves(B, Lane, ToSourceByte);
    StaysInLane = ToSourceLane == Moves{{0, 31}};
  }

  /// Emits a read of \p Word from the sending lane. \p Sender is the constant
  /// part of that lane's number.
  Value *receive(Value *Word, unsigned Sender) const {
    return StaysInLane || isKnownClean(Word)
               ? Word
               : emitShuffle(B, Word, B.CreateOr(FirstSender, Sender));
  }

  /// Emits a read of one word of the sending lane's \p Labels: that which holds
  /// the byte FirstByte bytes after the start of word \p Index. \p Open has the
  /// bits of FirstByte that have not been accounted for yet.
  Value *receiveLabels(ArrayRef<Value *> Labels, unsigned Sender,
                       unsigned Index, unsigned Open) const {
    unsigned Bit = bit_floor(Open);
    if (Bit < LabelsPerWord)
      return receive(Labels[Index], Sender);
    Value *Low = receiveLabels(Labels, Sender, Index, Open - Bit);
    Value *High = receiveLabels(Labels, Sender, Index + (Bit / LabelsPerWord),
                                Open - Bit);
    return B.CreateSelect(B.CreateIsNull(B.CreateAnd(FirstByte, Bit)), Low,
                          High);
  }

  Value *FirstByte;
  /// The bits of FirstByte that differ between lanes. The others are 0.
  unsigned VaryingBits = 0;

private:
  IRBuilderBase &B;
  Value *FirstSender;
  bool StaysInLane;
};

/// Moves the labels of each lane's bytes as \p How moves the bytes. A sender
/// cannot know which word each receiver wants, so it sends every word that one
/// may want, and the receiver selects.
Words exchangeLabels(IRBuilderBase &B, const Exchange &How,
                     ArrayRef<Value *> Labels) {
  // For each word of each sender, how its bytes go to each word of the result.
  std::map<std::pair<unsigned, unsigned>, std::map<unsigned, Moves>> BySource;
  for (unsigned Byte = 0; Byte < How.Bytes; ++Byte) {
    unsigned Source = How.sourceOf(Byte), From = Source % Exchange::MaxBytes,
             FromBit = 8 * (From % LabelsPerWord),
             ToBit = 8 * (Byte % LabelsPerWord);
    BySource[{Source / Exchange::MaxBytes, From / LabelsPerWord}]
            [Byte / LabelsPerWord][int(ToBit - FromBit)] |=
        uint32_t(abi::EveryLabel) << FromBit;
  }
  SourceOfLane LaneSource(B, How);
  Value *Shift =
      B.CreateShl(B.CreateAnd(LaneSource.FirstByte, LabelsPerWord - 1), 3);
  Words Result(divideCeil(How.Bytes, LabelsPerWord), B.getInt32(0));
  for (const auto &[Source, Targets] : BySource) {
    Value *Sent = B.CreateLShr(LaneSource.receiveLabels(Labels, Source.first,
                                                        Source.second,
                                                        LaneSource.VaryingBits),
                               Shift);
    for (const auto &[Target, Bytes] : Targets)
      Result[Target] = B.CreateOr(emitMoves(B, Sent, Bytes), Result[Target]);
  }
  return Result;
}

/// Clears all of \p Roots but those of the first \p Count bytes. \p Count is an
/// i32.
Words keepPrefix(IRBuilderBase &B, Words Roots, Value *Count, abi::Layout Map) {
  unsigned PerWord = abi::bytesPerWord(Map);
  for (auto [Index, Word] : enumerate(Roots)) {
    Value *InWord = Index == 0
                        ? Count
                        : B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Count,
                                                  B.getInt32(Index * PerWord));
    // Without labels a word is never full, so a shift of 31 keeps all.
    Value *Bits = B.CreateMul(B.CreateBinaryIntrinsic(Intrinsic::umin, InWord,
                                                      B.getInt32(PerWord - 1)),
                              B.getInt32(Map.bitsPerByte()));
    Value *Kept =
        B.CreateAnd(Word, B.CreateNot(B.CreateShl(B.getInt32(~0U), Bits)));
    Word = Map.HasLabels
               ? B.CreateSelect(B.CreateICmpULT(InWord, B.getInt32(PerWord)),
                                Kept, Word)
               : Kept;
  }
  return Roots;
}

ptx::Product shapeOf(const CallBase &Product) {
  std::optional<ptx::Product> Shape = productOf(Product);
  if (!Shape)
    llvm_unreachable("its effect says that it is a product");
  return *Shape;
}

/// Returns this lane's own taint for each group of eight lines of \p Factor,
/// whose registers are the operands from \p First on. The four lanes from 4 N
/// on hold the lines N, N + 8 and so on, so a lane has part of one line in each
/// group.
SmallVector<Value *> taintOfLines(const ptx::Fragment &Factor, unsigned First,
                                  Target::OperandTaint Of) {
  SmallVector<SmallVector<unsigned>> Blocks(Factor.Lines / 8);
  for (unsigned Register = 0; Register < Factor.Registers; ++Register)
    Blocks[Factor.positionOf(0, Register * Factor.step()).Line / 8].push_back(
        First + Register);
  return map_to_vector(Blocks, Of);
}

/// Says which elements of a lane's result lie in each row and in each column.
/// The keys are the rows and columns of lane 0, and the values are masks of
/// elements.
struct LinesOfResult {
  explicit LinesOfResult(const ptx::Fragment &Result) {
    for (unsigned Index = 0; Index < Result.elements(); ++Index) {
      auto [Row, Column] = Result.positionOf(0, Index);
      InRow[Row] |= 1U << Index;
      InColumn[Column] |= 1U << Index;
    }
  }

  std::map<unsigned, uint32_t> InRow, InColumn;
};

/// These two emit the lowest of the four lanes that hold the factor's line for
/// the first row of \p Lane's result, and for its first column.
Value *firstOfRow(IRBuilderBase &B, Value *Lane) {
  return B.CreateAnd(Lane, 28);
}
Value *firstOfColumn(IRBuilderBase &B, Value *Lane) {
  return B.CreateShl(B.CreateAnd(Lane, 3), 3);
}

/// Emits a ballot of \p Flag, or reuses one in the same block. Products can
/// share a ballot because the whole warp runs each of them.
Value *ballotOf(IRBuilderBase &B, Value *Flag) {
  if (Flag == B.getFalse())
    return B.getInt32(0);
  if (isa<Instruction>(Flag))
    for (User *U : Flag->users())
      if (auto *Vote = dyn_cast<IntrinsicInst>(U);
          Vote && Vote->getIntrinsicID() == Intrinsic::nvvm_vote_ballot_sync &&
          Vote->getParent() == B.GetInsertBlock())
        return Vote;
  return B.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync,
                           {B.getInt32(~0U), Flag});
}

} // namespace

/// This takes one shuffle for each lane from which a lane receives bytes.
Value *exchangeBits(IRBuilderBase &B, const Exchange &How, Value *Mask) {
  std::map<unsigned, Moves> BySender;
  for (unsigned Byte = 0; Byte < How.Bytes; ++Byte) {
    unsigned Source = How.sourceOf(Byte), From = Source % Exchange::MaxBytes;
    BySender[Source / Exchange::MaxBytes][int(Byte - From)] |= 1U << From;
  }
  SourceOfLane LaneSource(B, How);
  SmallVector<Value *> Parts;
  for (const auto &[Sender, Bytes] : BySender)
    Parts.push_back(emitMoves(
        B, B.CreateLShr(LaneSource.receive(Mask, Sender), LaneSource.FirstByte),
        Bytes));
  return B.CreateOr(Parts);
}

Words emitExchangeOfTaint(IRBuilderBase &B, const CallBase &Model,
                          ArrayRef<Words> Sent, abi::Layout Map) {
  StringRef How = textOf(Model, ExchangeMetadata);
  Words First = Sent.front();
  if (How == UnionExchange) {
    for (const Words &Other : Sent.drop_front())
      for (auto [Word, More] : zip_equal(First, Other))
        Word = B.CreateOr(Word, More);
    return First;
  }
  if (How == PrefixExchange)
    return keepPrefix(B, First, Model.getArgOperand(1), Map);
  ptx::Runs Layout = runsOf(How);
  const Exchange &Route =
      storesFragment(How) ? Layout.ToRuns : Layout.ToRegisters;
  return Map.HasLabels ? exchangeLabels(B, Route, First)
                       : Words{exchangeBits(B, Route, First.front())};
}

/// The code for the rows depends only on the first factor, and that for the
/// columns only on the second. So products that have a factor in common can
/// share half of it.
Target::MatrixTaint emitFlagsOfProduct(IRBuilderBase &B,
                                       const CallBase &Product,
                                       Target::OperandTaint Test) {
  ptx::Product Shape = shapeOf(Product);
  auto Ballot = [&](ArrayRef<unsigned> Operands) {
    return ballotOf(B, Test(Operands));
  };
  SmallVector<Value *> Rows = taintOfLines(Shape.A, 0, Ballot),
                       Columns =
                           taintOfLines(Shape.B, Shape.A.Registers, Ballot);
  auto Spread = [&](const auto &Lines, ArrayRef<Value *> Votes,
                    Value *FirstHolder) {
    Value *Mask = B.getInt32(0);
    for (auto [Line, Parts] : Lines) {
      Value *Holders =
          B.CreateShl(B.getInt32(15 << (Line % 8 * 4)), FirstHolder);
      Mask = B.CreateOr(
          B.CreateSelect(B.CreateIsNull(B.CreateAnd(Votes[Line / 8], Holders)),
                         B.getInt32(0), B.getInt32(Parts)),
          Mask);
    }
    return Mask;
  };
  LinesOfResult Lines(Shape.D);
  Value *Lane = emitLane(B);
  Value *OfRows = Spread(Lines.InRow, Rows, firstOfRow(B, Lane));
  return {{B.CreateOr(OfRows,
                      Spread(Lines.InColumn, Columns, firstOfColumn(B, Lane)))},
          Shape.D.elements()};
}

/// A factor has at most four groups of eight lines, so one word holds a lane's
/// labels for all of them. Two shuffles OR together the four lanes that share
/// those lines, and then each lane fetches the lines of its own results.
Target::MatrixTaint emitLabelsOfProduct(IRBuilderBase &B,
                                        const CallBase &Product,
                                        Target::OperandTaint Labels) {
  ptx::Product Shape = shapeOf(Product);
  Value *Lane = emitLane(B);
  Words Result(divideCeil(Shape.D.elements(), LabelsPerWord), B.getInt32(0));
  auto Spread = [&](const auto &Lines, ArrayRef<Value *> Blocks,
                    Value *FirstHolder) {
    assert(Blocks.size() <= LabelsPerWord && "a factor has at most 32 lines");
    Value *Word = B.getInt32(0);
    for (auto [Index, Block] : enumerate(Blocks))
      Word = B.CreateOr(B.CreateShl(Block, 8 * Index), Word);
    if (isKnownClean(Word))
      return;
    for (unsigned Partner : {1, 2})
      Word = B.CreateOr(Word, emitShuffle(B, Word, B.CreateXor(Lane, Partner)));
    std::map<unsigned, Value *> Fetched;
    // A lane's first row is among the lines that it holds itself, and so needs
    // no shuffle.
    if (!FirstHolder)
      Fetched[0] = Word;
    for (auto [Line, Parts] : Lines) {
      Value *&Sent = Fetched[Line % 8];
      if (!Sent)
        Sent = emitShuffle(B, Word,
                           B.CreateAdd(FirstHolder ? FirstHolder : Lane,
                                       B.getInt32(Line % 8 * 4)));
      Value *OfLine =
          B.CreateAnd(B.CreateLShr(Sent, Line / 8 * 8), abi::EveryLabel);
      for (auto [Index, Roots] : enumerate(Result))
        Roots = B.CreateOr(
            B.CreateMul(OfLine, B.getInt32(abi::wordOfMask(
                                               abi::WithLabels,
                                               Parts >> LabelsPerWord * Index) /
                                           abi::EveryLabel)),
            Roots);
    }
  };
  LinesOfResult Lines(Shape.D);
  Spread(Lines.InRow, taintOfLines(Shape.A, 0, Labels), nullptr);
  Spread(Lines.InColumn, taintOfLines(Shape.B, Shape.A.Registers, Labels),
         firstOfColumn(B, Lane));
  return {Result, Shape.D.elements()};
}

} // namespace gputaint

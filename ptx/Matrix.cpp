//===- Matrix.cpp - Where the lanes keep a matrix -------------------------===//

#include "ptx/Matrix.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace gputaint::ptx {
namespace {

/// The name and the width in bits of each Number, in the enum's order.
constexpr std::pair<StringLiteral, unsigned> Numbers[] = {
    {"f16", 16}, {"bf16", 16}, {"tf32", 32}, {"f32", 32}, {"f64", 64},
    {"e4m3", 8}, {"e5m2", 8},  {"s8", 8},    {"u8", 8},   {"s4", 4},
    {"u4", 4},   {"b1", 1},    {"s32", 32}};

/// The words of an instruction's name, and the types and shape that they give.
struct Spelling {
  explicit Spelling(StringRef Name) : Words(split(Name, '.')) {
    for (StringRef Word : Words) {
      for (auto [Index, Entry] : enumerate(Numbers))
        if (Word == Entry.first)
          Types.push_back(Number(Index));
      if (Word.consume_front("m") && !Word.consumeInteger(10, M) &&
          Word.consume_front("n") && !Word.consumeInteger(10, N) &&
          Word.consume_front("k"))
        Word.consumeInteger(10, K);
    }
  }

  bool has(StringRef Word) const { return is_contained(Words, Word); }

  std::optional<Fragment> fragment(Fragment::UseTy Use, Number Element) const {
    Fragment F{Use, Element, Use == Fragment::B ? N : M,
               Use == Fragment::Sum ? N : K, 0};
    if (!is_contained({8U, 16U, 32U}, F.Lines) || F.Length == 0 ||
        F.Length > 256 || F.Length % (4 * F.step()) != 0 ||
        F.bits() * F.step() < 32)
      return std::nullopt;
    F.Registers = has("wmma") && Use != Fragment::Sum && Element == Number::F16
                      ? 8
                      : F.elements() * F.bits() / F.registerBits();
    return F.Registers <= 8 ? std::optional(F) : std::nullopt;
  }

  /// Returns the fragment that a `wmma.load` or `wmma.store` accesses.
  std::optional<Fragment> accessed() const {
    if (Types.size() != 1)
      return std::nullopt;
    if (has("a"))
      return fragment(Fragment::A, Types[0]);
    return fragment(has("b") ? Fragment::B : Fragment::Sum, Types[0]);
  }
  /// Whether the elements of each line of the accessed fragment are adjacent in
  /// memory.
  bool isByLine() const { return has("b") != has("row"); }

  SmallVector<StringRef, 12> Words;
  SmallVector<Number> Types;
  unsigned M = 0, N = 0, K = 0;
};

/// Builds both exchanges of an access. \p SourceOf takes a lane and a byte of
/// its registers, and returns the index of that byte among the runs.
Runs divide(unsigned BytesInRegisters, unsigned BytesInRun,
            function_ref<unsigned(unsigned, unsigned)> SourceOf) {
  Runs Result{{BytesInRegisters}, {BytesInRun}};
  for (auto [Bit, Source] : enumerate(Result.ToRegisters.Sources)) {
    unsigned Index = 1U << Bit, Byte = Index % Exchange::MaxBytes;
    if (Byte < BytesInRegisters)
      Source = SourceOf(Index / Exchange::MaxBytes, Byte);
    assert(popcount(Source) <= 1 && "a layout only reorders an index's bits");
    if (Source != 0)
      Result.ToRuns.Sources[Log2_32(Source)] = Index;
  }
  return Result;
}

/// Returns the runs of an `ldmatrix` or `stmatrix`. Lane 8 M + R gives the
/// address of row R of matrix M, and that row is its run.
Runs runsOfRows(const Spelling &S) {
  unsigned Matrices = S.has("x4") ? 4 : 1 + S.has("x2");
  return divide(4 * Matrices, 16, [&](unsigned Lane, unsigned Byte) {
    unsigned Row = Lane / 4, Column = (Lane % 4 * 2) + (Byte / 2 % 2);
    if (S.has("trans"))
      std::swap(Row, Column);
    return (((Byte / 4 * 8) + Row) * Exchange::MaxBytes) + (2 * Column) +
           (Byte % 2);
  });
}

SmallVector<Value *> loadPieces(IRBuilderBase &B, ArrayRef<Piece> All) {
  SmallVector<Value *> Registers;
  for (const Piece &P : All) {
    Value *Wide = B.CreateZExt(B.CreateLoad(B.getIntNTy(P.Bits), P.Address),
                               B.getIntNTy(std::max(P.Bits, 32U)));
    if (P.Shift == 0)
      Registers.push_back(Wide);
    else
      Registers.back() =
          B.CreateOr(Registers.back(), B.CreateShl(Wide, P.Shift));
  }
  return Registers;
}

void storePieces(IRBuilderBase &B, ArrayRef<Piece> All,
                 ArrayRef<Value *> Registers) {
  for (const Piece &P : All)
    B.CreateStore(B.CreateTrunc(B.CreateLShr(Registers[P.Register], P.Shift),
                                B.getIntNTy(P.Bits)),
                  P.Address);
}

} // namespace

unsigned bitsOf(Number Of) { return Numbers[unsigned(Of)].second; }

Fragment::Position Fragment::positionOf(unsigned Lane, unsigned Index) const {
  Index %= elements();
  unsigned Run = Index / step(), Across = Length / (4 * step());
  // A lane's successive groups of elements go down a tile of 16 rows before
  // they move along the lines. In B they move along the line first.
  unsigned Height = Use == B || Lines == 8 ? 1 : 2;
  unsigned Block = (Run % Height) + (Height * (Run / Height / Across));
  return {(8 * Block) + (Lane / 4),
          (((Run / Height % Across * 4) + (Lane % 4)) * step()) +
              (Index % step())};
}

std::optional<Product> Product::parse(StringRef Name) {
  Spelling S(Name);
  SmallVector<Number> &Types = S.Types;
  if (S.has("wmma") && Types.size() == 2) {
    Types = {Types[0], Number::F16, Number::F16, Types[1]};
  } else if (S.has("wmma") && Types.size() == 1) {
    Number Sum =
        Types[0] >= Number::S8 ? Number::S32 : std::max(Types[0], Number::F32);
    Types = {Sum, Types[0], Types[0], Sum};
  }
  if (Types.size() != 4 || !S.has("mma") || Name.contains(".sp") ||
      Name.contains("::"))
    return std::nullopt;
  auto D = S.fragment(Fragment::Sum, Types[0]),
       A = S.fragment(Fragment::A, Types[1]),
       B = S.fragment(Fragment::B, Types[2]),
       C = S.fragment(Fragment::Sum, Types[3]);
  if (!A || !B || !C || !D)
    return std::nullopt;
  return Product{*A, *B, *C, *D, S.has("satfinite")};
}

unsigned Exchange::sourceOf(unsigned Index) const {
  unsigned Result = 0;
  for (auto [Bit, Source] : enumerate(Sources))
    Result |= Index >> Bit & 1 ? Source : 0;
  return Result;
}

std::optional<Runs> Runs::parse(StringRef Name) {
  Spelling S(Name);
  if (!S.has("wmma"))
    return runsOfRows(S);
  std::optional<Fragment> F = S.accessed();
  bool ByLine = S.isByLine();
  if (!F || (!ByLine && (F->Length > 32 || F->bits() < 8)))
    return std::nullopt;
  unsigned Bytes = F->elements() * F->bits() / 8,
           RowBytes = (ByLine ? F->Length : F->Lines) * F->bits() / 8;
  Runs Result =
      divide(F->Registers * F->registerBits() / 8, Bytes,
             [&](unsigned Lane, unsigned Byte) {
               auto [Row, Column] = F->positionOf(Lane, 8 * Byte / F->bits());
               if (!ByLine)
                 std::swap(Row, Column);
               unsigned Offset = (Row * RowBytes) + (Column * F->bits() / 8) +
                                 (8 * Byte % F->bits() / 8);
               return (Offset / Bytes * Exchange::MaxBytes) + (Offset % Bytes);
             });
  Result.RegisterBytes = F->registerBits() / 8;
  Result.RowBytes = RowBytes;
  Result.ElementBits = F->bits();
  return Result;
}

bool Runs::staysInLine() const {
  unsigned Reached = ToRuns.sourceOf(bytes() - 1);
  return Reached / Exchange::MaxBytes < 4 &&
         Reached % Exchange::MaxBytes < RegisterBytes;
}

Pieces piecesOfFragment(IRBuilderBase &B, StringRef Name, Value *Lane,
                        Value *Base, Value *Stride) {
  Spelling S(Name);
  std::optional<Fragment> F = S.accessed();
  if (!F)
    return {};
  bool ByLine = S.isByLine();
  Stride = Stride ? B.CreateZExt(Stride, B.getInt64Ty())
                  : B.getInt64(ByLine ? F->Length : F->Lines);
  Lane = B.CreateZExt(Lane, B.getInt64Ty());
  Value *OwnLine = B.CreateLShr(Lane, 2),
        *OwnAlong = B.CreateMul(B.CreateAnd(Lane, 3), B.getInt64(F->step()));
  unsigned Bits = ByLine ? F->registerBits() : F->bits();
  Pieces Result;
  for (unsigned At = 0; At < F->Registers * F->registerBits(); At += Bits) {
    Fragment::Position P = F->positionOf(0, At / F->bits());
    Value *Line = B.CreateAdd(OwnLine, B.getInt64(P.Line)),
          *Along = B.CreateAdd(OwnAlong, B.getInt64(P.Along));
    Value *Index = B.CreateAdd(B.CreateMul(ByLine ? Line : Along, Stride),
                               ByLine ? Along : Line);
    Result.push_back(
        {At / F->registerBits(), At % F->registerBits(), Bits,
         B.CreatePtrAdd(
             Base,
             B.CreateLShr(B.CreateMul(Index, B.getInt64(F->bits())), 3))});
  }
  return Result;
}

unsigned matricesOf(Expander &Access) {
  if (!Access.has("m8n8") || Access.type().bits() != 16)
    return 0;
  return Access.has("x4") ? 4 : 1 + Access.has("x2");
}

Value *rowOf(IRBuilderBase &B, Expander &Access) {
  return B.CreateAddrSpaceCast(
      Access.address(Access.statement().Opcode == "ldmatrix",
                     Access.inShared() ? SharedSpace : 0),
      B.getPtrTy(SharedSpace));
}

Pieces piecesOfRows(IRBuilderBase &B, Expander &Access, Value *Lane,
                    Shuffle From) {
  unsigned Matrices = matricesOf(Access);
  bool Transposed = Access.has("trans");
  Value *Row = rowOf(B, Access);
  Value *RowAddress = B.CreatePtrToInt(Row, B.getInt32Ty());
  Value *Group = B.CreateLShr(Lane, 2),
        *Pair = B.CreateShl(B.CreateAnd(Lane, 3), 1);
  Pieces Result;
  for (unsigned Matrix = 0; Matrix < Matrices; ++Matrix)
    for (unsigned Half = 0; Half <= unsigned(Transposed); ++Half) {
      Value *Start =
          From(RowAddress, B.CreateAdd(Transposed ? Pair : Group,
                                       B.getInt32((8 * Matrix) + Half)));
      // The other lane's address is written as a distance from this lane's own,
      // so that it can still be traced to its array.
      Value *Distance = B.CreateAdd(B.CreateSub(Start, RowAddress),
                                    B.CreateShl(Transposed ? Group : Pair, 1));
      Result.push_back({Matrix, 16 * Half, Transposed ? 16U : 32U,
                        B.CreatePtrAdd(Row, Distance)});
    }
  return Result;
}

Value *transpose(IRBuilderBase &B, Value *Lane, Value *Source, Shuffle From) {
  Value *First =
      B.CreateAdd(B.CreateShl(B.CreateAnd(Lane, 3), 3), B.CreateLShr(Lane, 3));
  Value *Upper = B.CreateIsNotNull(B.CreateAnd(Lane, 4));
  auto Half = [&](unsigned Offset) {
    Value *Word = From(Source, B.CreateAdd(First, B.getInt32(Offset)));
    Value *High = B.CreateLShr(Word, 16);
    return B.CreateSelect(Upper, High, B.CreateAnd(Word, 0xffff));
  };
  Value *Low = Half(0);
  return B.CreateOr(Low, B.CreateShl(Half(4), 16));
}

void accessPieces(IRBuilderBase &B, Expander &Access, bool Loads,
                  ArrayRef<Piece> All) {
  const Operand &List = Access.operand(!Loads);
  ArrayRef<Operand> Registers =
      List.Kind == Operand::List ? ArrayRef(List.Parts) : ArrayRef(List);
  if (All.empty() || Registers.size() != All.back().Register + 1)
    return Access.reject();
  SmallVector<Value *> Values =
      Loads ? loadPieces(B, All) : SmallVector<Value *>();
  for (auto [Index, Register] : enumerate(Registers))
    if (Loads)
      Access.write(Register, Values[Index]);
    else
      Values.push_back(
          Access.read(Register, {Type::Bits, std::max(All[0].Bits, 32U), 1}));
  if (!Loads)
    storePieces(B, All, Values);
}

} // namespace gputaint::ptx

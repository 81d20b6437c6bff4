//===- PtxEffect.cpp - How taint flows through inline PTX -----------------===//
//
// Gives a call to inline PTX its effect, by following each byte of each
// register through the statements. Assembly that reaches beyond its own
// operands is first taken apart by PtxSplit.cpp. Whatever still cannot be
// followed is unknown, and is reported as `untracked`.
//
//===----------------------------------------------------------------------===//

#include "passes/target/nvptx/NVPTX.h"
#include "ptx/Expander.h"
#include "ptx/Images.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using gputaint::ptx::Operand;

namespace gputaint {

namespace {

/// Runs the statements symbolically. For each byte of each register, it keeps
/// the set of the call's input bytes that the byte depends on.
class ByteTracer {
public:
  ByteTracer(const CallBase &Call, const ptx::Program &Program) : Call(Call) {
    const DataLayout &DL = Call.getDataLayout();
    for (auto [Index, Arg] : enumerate(Call.args()))
      for (unsigned I = 0; I < DL.getTypeStoreSize(Arg->getType()); ++I)
        Inputs.push_back({unsigned(Index), I, I + 1});
    for (unsigned Bits : Program.RegisterBits)
      Registers.push_back(clean(divideCeil(Bits, 8)));
    for (Type *Output : ptx::outputTypes(Call.getType()))
      Arguments.push_back(clean(DL.getTypeStoreSize(Output)));
    bindInputs();
  }

  /// Applies the statement \p S. Returns false if it is not understood.
  bool step(const ptx::Statement &S) {
    std::optional<Shape> Kind = S.Label.empty() ? shapeOf(S) : Shape::Branch;
    HasBranches |= Kind == Shape::Branch;
    if (Kind == Shape::Inert || Kind == Shape::Branch)
      return true;
    if (!Kind || Kind > Shape::Branch || S.Operands.empty() ||
        (Kind == Shape::WithCarry && !Carry))
      return false;
    if (Kind == Shape::Control && S.Operands.front().Kind == Operand::Address)
      return true;

    Bytes Result = clean(sizeOf(S.Operands.front(), S));
    for (auto [Index, Source] : enumerate(drop_begin(S.Operands)))
      addSource(Result, read(Source, S), S, *Kind, Index);
    Sources Common = S.Guard ? any(read(*S.Guard, S)) : Sources(Inputs.size());
    if (Kind == Shape::WithCarry && Carry)
      Common |= *Carry;
    for (Sources &Byte : Result)
      Byte |= Common;
    if (S.has("cc"))
      Carry = S.Guard && Carry ? Sources(any(Result) |= *Carry) : any(Result);
    write(S.Operands.front(), Result, S);
    return Understood;
  }

  Effect finish() const {
    if (Call.getType()->isVoidTy())
      return Effect::None;
    if (HasBranches)
      return Effect::Compute;
    const DataLayout &DL = Call.getDataLayout();
    ByteFlow Flow(DL.getTypeStoreSize(Call.getType()));
    auto *Record = dyn_cast<StructType>(Call.getType());
    for (unsigned I = 0; I < ptx::outputTypes(Call.getType()).size(); ++I) {
      uint64_t At = Record ? DL.getStructLayout(Record)->getElementOffset(I)
                           : uint64_t(0);
      for (const Sources &Byte : Arguments[I]) {
        for (unsigned Input : Byte.set_bits())
          Flow[At].push_back(Inputs[Input]);
        ++At;
      }
    }
    return Effect::flow(std::move(Flow));
  }

private:
  /// A set of input bytes, with one bit for each element of Inputs.
  using Sources = BitVector;
  using Bytes = SmallVector<Sources, 8>;

  void bindInputs() {
    unsigned Next = 0, Index = 0;
    for (const InlineAsm::ConstraintInfo &Info :
         cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
      Understood &= !Info.isIndirect;
      if (Info.Type != InlineAsm::isInput || !Understood)
        continue;
      Bytes Input;
      for (; Next < Inputs.size() && Inputs[Next].Operand == Index; ++Next)
        Input.emplace_back(Inputs.size()).set(Next);
      ++Index;
      if (unsigned Tied = 0; to_integer(Info.Codes.front(), Tied))
        assign(Arguments[Tied], Input, false);
      Arguments.push_back(std::move(Input));
    }
  }

  Bytes clean(size_t Size) const { return Bytes(Size, Sources(Inputs.size())); }

  Sources any(ArrayRef<Sources> Range) const {
    Sources All(Inputs.size());
    for (const Sources &Byte : Range)
      All |= Byte;
    return All;
  }

  Bytes *storage(const Operand &Op) {
    if (Op.Kind == Operand::Register)
      return &Registers[Op.Value];
    if (Op.Kind == Operand::Argument && Op.Value < Arguments.size())
      return &Arguments[Op.Value];
    return nullptr;
  }

  static size_t typeSize(const ptx::Statement &S) {
    return S.Types.empty() ? 1 : divideCeil(S.Types.front().bits(), 8);
  }

  static size_t partSize(const Operand &List, const ptx::Statement &S) {
    return std::max<size_t>(typeSize(S) / List.Parts.size(), 1);
  }

  size_t sizeOf(const Operand &Op, const ptx::Statement &S) {
    if (Op.Kind == Operand::List)
      return partSize(Op, S) * Op.Parts.size();
    const Bytes *Stored = storage(Op);
    return Stored ? Stored->size() : 1;
  }

  Bytes read(const Operand &Op, const ptx::Statement &S) {
    if (const Bytes *Stored = storage(Op))
      return *Stored;
    Bytes Result;
    if (Op.Kind == Operand::List)
      for (const Operand &Part : Op.Parts) {
        Bytes Piece = clean(partSize(Op, S));
        assign(Piece, read(Part, S), false);
        Result.append(Piece);
      }
    else if (Op.Kind == Operand::Address && S.Opcode == "mbarrier")
      Result = read(Op.Parts.front(), S);
    else if (Op.Kind == Operand::Name)
      Understood &= isSpecialRegister(Op.Text);
    else
      Understood &= is_contained(
          {Operand::Integer, Operand::Single, Operand::Double}, Op.Kind);
    return Result;
  }

  /// Gives \p To the sources of \p From, or with \p KeepOld adds them. That is
  /// done byte by byte if the sizes agree. Otherwise each byte gets the sources
  /// of all.
  void assign(Bytes &To, ArrayRef<Sources> From, bool KeepOld) const {
    for (auto [Index, Byte] : enumerate(To)) {
      if (!KeepOld)
        Byte.reset();
      Byte |= To.size() == From.size() ? From[Index] : any(From);
    }
  }

  void write(const Operand &Op, ArrayRef<Sources> Value,
             const ptx::Statement &S) {
    if (Bytes *Stored = storage(Op))
      return assign(*Stored, Value, S.Guard.has_value());
    Understood &=
        is_contained({Operand::List, Operand::Pair, Operand::Discard}, Op.Kind);
    size_t Size = Op.Kind == Operand::List ? Value.size() / Op.Parts.size() : 0;
    for (auto [Index, Part] : enumerate(Op.Parts))
      write(Part, Size ? Value.slice(Index * Size, Size) : Value, S);
  }

  void addSource(Bytes &Result, ArrayRef<Sources> Source,
                 const ptx::Statement &S, Shape Kind, size_t Position) const {
    if (Kind == Shape::Bytewise)
      return assign(Result, Source, true);
    auto IsPacked = [](ptx::Type T) { return T.Lanes == 2; };
    bool Packed = !S.Types.empty() && IsPacked(S.Types.front()) &&
                  Result.size() == typeSize(S) && S.Opcode != "setp";
    bool ByHalves =
        Packed && all_of(S.Types, IsPacked) && Source.size() == Result.size();
    // `cvt.f16x2.f32 d, a, b` puts a in the upper half.
    bool Packs = Packed && S.Opcode == "cvt" && S.Operands.size() == 3;
    size_t Half = Result.size() / 2;
    for (auto [Index, Byte] : enumerate(Result))
      if (ByHalves)
        Byte |= any(Source.slice(Index / Half * Half, Half));
      else if (!Packs || Index / Half != Position)
        Byte |= any(Source);
  }

  const CallBase &Call;
  SmallVector<ByteSpan> Inputs;
  std::vector<Bytes> Arguments, Registers;
  std::optional<Sources> Carry;
  bool Understood = true, HasBranches = false;
};

/// Returns the effect of \p Call if its one statement \p S accesses a texture
/// or a surface. Each register of \p S must be an operand of the call, and the
/// results must be the call's outputs in order. Otherwise this returns
/// std::nullopt.
std::optional<Effect> effectOfImage(const CallBase &Call,
                                    const ptx::Statement &S) {
  std::optional A = ptx::ImageAccess::of(S);
  if (!A)
    return std::nullopt;
  size_t Outputs = ptx::outputTypes(Call.getType()).size();
  bool Stores = A->Kind == ptx::ImageAccess::Store,
       Fits = Outputs == (Stores ? 0 : A->Elements.size());
  auto Input = [&](const Operand &Op) -> unsigned {
    Fits &=
        Op.Kind == Operand::Argument && Op.Value - Outputs < Call.arg_size();
    return Op.Value - Outputs;
  };
  Effect E = Effect::access(Effect::Image, Input(*A->Handle));
  // This is indexed by ptx::ImageAccess::KindTy.
  constexpr abi::Lookup Lookups[] = {abi::Lookup::Fetch, abi::Lookup::Sample,
                                     abi::Lookup::Gather, abi::Lookup::Surface,
                                     abi::Lookup::Surface};
  E.Texels = {S.has("clamp") ? abi::Lookup::ClampedSurface : Lookups[A->Kind],
              A->Axes,
              A->ElementBytes,
              {}};
  for (auto [Coordinate, Given] : zip(E.Texels.Coordinates, A->Coordinates))
    if (Given)
      Coordinate = {Input(*Given), 0};
  for (auto [Index, Element] : enumerate(A->Elements))
    if (Stores)
      E.Moved.push_back(Input(Element));
    else
      Fits &= Element.Kind == Operand::Argument && Element.Value == Index;
  return Fits ? std::optional(E) : std::nullopt;
}

} // namespace

Effect effectOfPtx(const CallBase &Call) {
  StringRef Text = cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
  auto GiveUp = [&](std::string Reason) {
    Effect E = Effect::unknown(std::move(Reason));
    static const Regex Leaves("(^|[[:space:];:{}])(exit|ret)[[:space:]]*;");
    E.MayExit = Leaves.match(Text);
    return E;
  };
  Expected<ptx::Program> Program = ptx::parse(Text);
  if (!Program)
    return GiveUp(toString(Program.takeError()));
  if (Program->Statements.size() == 1 && !Program->Statements.front().Guard) {
    StringRef Opcode = Program->Statements.front().Opcode;
    if (Opcode == "exit" || Opcode == "trap")
      return Opcode == "exit" ? Effect::Exit : Effect::Abort;
    if (std::optional E = effectOfImage(Call, Program->Statements.front()))
      return *E;
  }
  ByteTracer Tracer(Call, *Program);
  for (const ptx::Statement &S : Program->Statements)
    if (!Tracer.step(S))
      return GiveUp("inline PTX '" + S.Mnemonic + "'");
  return Tracer.finish();
}

} // namespace gputaint

//===- Step.cpp - Reads and writes an instruction's operands ----------------------------------===//

#include "test/machine/Step.h"

#include "test/machine/Numbers.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

/// Returns the register that holds word \p Word of a value which starts in register \p Number.
/// Every word of the register \p Zero is that register again.
unsigned following(unsigned Number, unsigned Word, unsigned Zero) {
  return std::min(Number + Word, Zero);
}

} // namespace

const uint8_t *Step::constant(unsigned Index, unsigned Lane, unsigned Size) const {
  const Operand &O = I.Operands[Index];
  uint32_t Offset = W.Registers[O.Number][Lane] + W.Uniforms[O.UniformNumber] + O.Value;
  ArrayRef<uint8_t> Bank = G.Constants[O.Bank];
  if (uint64_t(Offset) + Size > Bank.size() || Offset % Size != 0)
    throw Stop(emu::Fault::BadAddress,
               formatv("lane {0} read {1} bytes at {2:x} of constant bank {3}, which holds {4:x}",
                       Lane, Size, Offset, unsigned(O.Bank), Bank.size()));
  if (O.Bank == 0 && !G.isDefined(Offset))
    refuse(formatv("the driver's constant c[0x0][{0:x}]", Offset));
  return &Bank[Offset];
}

Words Step::bits(unsigned Index, unsigned Word) const {
  const Operand &O = I.Operands[Index];
  switch (O.Kind) {
  case Operand::Register:
    return W.Registers[following(O.Number, Word, ZeroRegister)];
  case Operand::Uniform:
    return broadcast(W.Uniforms[following(O.Number, Word, ZeroUniform)]);
  case Operand::Immediate:
    return broadcast<uint32_t>(O.Value >> (32 * Word));
  case Operand::Constant:
    assert(Word < 2 && "only LDC reads more than two words");
    return broadcast(support::endian::read32le(constant(Index, firstLane(), 4 << Word) + 4 * Word));
  default:
    llvm_unreachable("the form allows an operand that has no value");
  }
}

Longs Step::pair(unsigned Index) const {
  return lanewise([](uint32_t Low, uint32_t High) { return Make_64(High, Low); }, bits(Index),
                  bits(Index, 1));
}

Words Step::integer(unsigned Index) const {
  const Operand &O = I.Operands[Index];
  if (!O.Negated && !O.Inverted)
    return bits(Index);
  return lanewise([&](uint32_t X) { return ~X + O.Negated; }, bits(Index));
}

Words Step::part(unsigned Index) const {
  static constexpr Meaning<unsigned> Shifts[] = {{"B1", 8}, {"B2", 16}, {"B3", 24}, {"H1", 16}};
  for (const Meaning<unsigned> &Shift : Shifts)
    if (Shift.Modifier == I.Operands[Index].Part)
      return lanewise([&](uint32_t X) { return X >> Shift.Value; }, bits(Index));
  return bits(Index);
}

PerLane<float> Step::single(unsigned Index) const {
  const Operand &O = I.Operands[Index];
  PerLane<float> Values =
      lanewise([&](uint32_t X) { return std::bit_cast<float>(withSign(O, X)); }, bits(Index));
  return has("FTZ") ? lanewise(flushed, Values) : Values;
}

PerLane<double> Step::real(unsigned Index) const {
  // An immediate has room for only the upper half of a double.
  const Operand &O = I.Operands[Index];
  return lanewise([&](uint64_t X) { return std::bit_cast<double>(withSign(O, X)); },
                  O.Kind == Operand::Immediate ? broadcast(O.Value << 32) : pair(Index));
}

void Step::setRegister(unsigned Number, const Words &Values) {
  if (Number >= G.Running.Info.Registers)
    throw Stop(emu::Fault::Trap, formatv("wrote R{0}, though it has only {1} registers", Number,
                                         G.Running.Info.Registers));
  W.Written.Registers[Number] |= Active;
  Words &Target = W.Registers[Number];
  if (Active == AllLanes)
    Target = Values;
  else
    forEachLane(Active, [&](unsigned Lane) { Target[Lane] = Values[Lane]; });
}

void Step::set(unsigned Index, const Words &Values, unsigned Word) {
  const Operand &O = I.Operands[Index];
  if (O.Kind == Operand::Register) {
    if (O.Number != ZeroRegister)
      setRegister(O.Number + Word, Values);
  } else if (unsigned Number = O.Number + Word; Number < ZeroUniform) {
    W.Uniforms[Number] = Values[firstLane()];
    W.Written.Uniforms |= uint64_t(1) << Number;
  }
}

void Step::setPair(unsigned Index, const Longs &Values) {
  set(Index, lanewise(Lo_32, Values));
  set(Index, lanewise(Hi_32, Values), 1);
}

void Step::setSingle(unsigned Index, const PerLane<float> &Values) {
  bool Saturates = has("SAT"), Flushes = has("FTZ");
  auto Encode = [&](float X) {
    if (Saturates)
      X = X > 0 ? std::min(X, 1.0F) : 0;
    return std::isnan(X) ? uint32_t(INT32_MAX) : std::bit_cast<uint32_t>(Flushes ? flushed(X) : X);
  };
  set(Index, lanewise(Encode, Values));
}

void Step::setPredicate(const Operand &To, Mask Values) {
  if (To.Number == TruePredicate)
    return;
  bool IsUniform = To.Kind == Operand::UniformPredicate;
  Mask &Target = W.Predicates[IsUniform][To.Number];
  if (IsUniform)
    Target = (Values >> firstLane() & 1) != 0 ? AllLanes : 0;
  else
    Target = (Target & ~Active) | (Values & Active);
  W.Written.Predicates[IsUniform][To.Number] |= IsUniform ? 1 : Active;
}

} // namespace gputaint::machine

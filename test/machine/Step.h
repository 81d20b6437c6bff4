//===- Step.h - One instruction, as one warp executes it ----------------------------*- C++ -*-===//
//
// The function that executes an instruction gets a Step, through which it reads and writes operands
// for all lanes at once. So most such functions are a few lines long:
//
//   void move(Step &S) { S.set(0, S.bits(1)); }
//
//===------------------------------------------------------------------------------------------===//

#ifndef GPUTAINT_TEST_MACHINE_STEP_H
#define GPUTAINT_TEST_MACHINE_STEP_H

#include "test/machine/Grid.h"

#include <stdexcept>

namespace gputaint::machine {

/// The exception that ends a launch. It unwinds from an instruction to Grid::run(), which adds the
/// place where it happened to the message.
struct Stop : std::runtime_error {
  Stop(std::optional<emu::Fault::KindTy> Kind, const llvm::Twine &Why)
      : std::runtime_error(Why.str()), Kind(Kind) {}

  /// The kernel's fault, or std::nullopt if the kernel needs something that the runner lacks.
  std::optional<emu::Fault::KindTy> Kind;
};

[[noreturn]] inline void refuse(const llvm::Twine &What) {
  throw Stop(std::nullopt, What + " is not supported");
}

/// Operands are numbered by their letters in Form::Operands. A read gives all 32 lanes, so that
/// arithmetic is a plain loop, and a write changes only the active ones.
class Step {
public:
  Step(Grid &G, Warp &W, const Instruction &I)
      : G(G), W(W), I(I), Active(W.current().Lanes & predicate(I.Guard)) {}

  bool has(Name Modifier) const { return I.has(Modifier); }
  const Operand &operator[](unsigned Index) const { return I.Operands[Index]; }
  unsigned firstLane() const { return std::countr_zero(Active); }

  /// Returns the meaning of the instruction's modifier that \p Table lists. If there is none, the
  /// instruction is refused.
  template <typename T, size_t Size> T choose(const Meaning<T> (&Table)[Size]) const {
    if (std::optional<T> Found = I.choose(Table))
      return *Found;
    refuse("this combination of modifiers");
  }

  /// Reads the bits of an operand, or those of a later \p Word of it, and applies no sign.
  Words bits(unsigned Index, unsigned Word = 0) const;
  /// Reads a 64-bit operand, and applies no sign.
  Longs pair(unsigned Index) const;
  /// Reads an operand and applies its `-` or `~`.
  Words integer(unsigned Index) const;
  /// Reads the part of an operand that its suffix names, moved down to bit 0.
  Words part(unsigned Index) const;
  /// These read a number, and apply its `-` and `|x|`, and the instruction's .FTZ.
  PerLane<float> single(unsigned Index) const;
  PerLane<double> real(unsigned Index) const;
  Mask predicate(unsigned Index) const { return predicate(I.Operands[Index]); }
  /// Returns \p Size bytes of the constant bank at operand \p Index, as \p Lane addresses it.
  const uint8_t *constant(unsigned Index, unsigned Lane, unsigned Size) const;

  void set(unsigned Index, const Words &Values, unsigned Word = 0);
  void setPair(unsigned Index, const Longs &Values);
  /// Applies .SAT and .FTZ, and gives every NaN the one encoding that the hardware produces.
  void setSingle(unsigned Index, const PerLane<float> &Values);
  void setPredicate(unsigned Index, Mask Values) { setPredicate(I.Operands[Index], Values); }
  void setPredicate(const Operand &To, Mask Values);
  void setRegister(unsigned Number, const Words &Values);

  /// Returns the host's address of the \p Size bytes that a generic \p Address means for \p Lane.
  /// Throws Stop if the lane may not access them.
  uint8_t *locate(uint64_t Address, unsigned Lane, unsigned Size);

  Grid &G;
  Warp &W;
  const Instruction &I;
  /// The lanes of the current path whose guard holds.
  const Mask Active;
  /// Set by an instruction after which another warp should run.
  bool EndsTurn = false;

private:
  Mask predicate(const Operand &O) const {
    Mask Lanes = W.Predicates[O.Kind == Operand::UniformPredicate][O.Number];
    return O.Inverted ? ~Lanes : Lanes;
  }
};

/// Calls a \p Function that the driver provides to kernels, such as `vprintf`.
void callDriverFunction(Step &S, llvm::StringRef Function);

} // namespace gputaint::machine

#endif

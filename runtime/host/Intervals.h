//===- Intervals.h - The values that a term can have ------------*- C++ -*-===//
//
// A kernel's summary gives the offset of each access as an expression over the
// launch's arguments and dimensions. The nodes of those expressions are
// abi::Terms. This file bounds each term by interval arithmetic, which tells
// the host which bytes a launch may touch.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_INTERVALS_H
#define GPUTAINT_RUNTIME_HOST_INTERVALS_H

#include "common/abi/Summaries.h"

#include <span>

namespace gputaint {

/// The signed numbers from Least to Greatest, both included. An empty interval
/// belongs to code that the launch cannot reach.
struct Interval {
  int64_t Least, Greatest;

  bool isEmpty() const { return Least > Greatest; }
  bool operator==(const Interval &) const = default;
};

/// Returns all signed numbers of \p Bits bits, which is from 1 to 64.
constexpr Interval everyValue(unsigned Bits) {
  int64_t Greatest = INT64_MAX >> (64 - Bits);
  return {-Greatest - 1, Greatest};
}

/// Whether \p T takes its value from the launch, and not from other terms.
constexpr bool isLaunchValue(const abi::Term &T) {
  return T.Op >= abi::Term::Argument && T.Op <= abi::Term::GridSize;
}

/// Computes \p Values[I] for each of \p Terms. The caller must already have set
/// the entries for which isLaunchValue() holds.
void evaluate(std::span<const abi::Term> Terms, std::span<Interval> Values);

} // namespace gputaint

#endif

//===- Copies.h - Describes and follows copies and fills --------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_API_COPIES_H
#define GPUTAINT_RUNTIME_API_COPIES_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// The parts of a copy or fill. It is nothing if an unknown array takes part.
using Slices = std::optional<std::vector<Transfer>>;

/// \name Describers
/// Each takes the parameters of some of the vendors' functions, without the
/// stream, and says what those do.
/// @{
Slices linear(void *To, const void *From, size_t Size, int Kind);
Slices toSymbol(const void *Symbol, const void *From, size_t Size,
                size_t Offset, int Kind);
Slices fromSymbol(void *To, const void *Symbol, size_t Size, size_t Offset,
                  int Kind);
Slices volume(const GPU(Memcpy3DParms) * Copy);
/// @}

/// Makes the call \p C, and has taint follow it. What is captured is followed
/// when its graph is instantiated.
Status transfer(const Call &C, const Slices &What, VendorStream In,
                bool Blocking);
/// Does, in the vendor's place, a copy that needs no withholding.
void copyPlainly(Session &S, const Transfer &T);

template <auto Describe> struct TransferHandlers;
template <typename... Params, Slices (*Describe)(Params...)>
struct TransferHandlers<Describe> {
  static Status blocking(const Call &C, Params... Args) {
    return transfer(C, Describe(Args...), C.stream(), true);
  }
  static Status inStream(const Call &C, Params... Args, VendorStream In) {
    return transfer(C, Describe(Args...), C.stream(In), false);
  }
};

// NOLINTBEGIN(readability-identifier-naming): these stand for functions.
/// The handlers for a function with a describer's parameters, and for one that
/// also takes a stream.
template <auto Describe>
constexpr auto blocking = &TransferHandlers<Describe>::blocking;
template <auto Describe>
constexpr auto inStream = &TransferHandlers<Describe>::inStream;
// NOLINTEND(readability-identifier-naming)

} // namespace gputaint::api

#endif

//===- Copies.h - Describes and follows copies and fills --------*- C++ -*-===//
//
// The vendors have dozens of functions that copy or fill, which differ only in
// how they describe the bytes. A describer turns one such list of parameters
// into Transfers, and transfer() does the rest. A row of VendorCalls.def joins
// the two with `blocking<linear>` or `inStream<linear>`.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_COPIES_H
#define GPUTAINT_RUNTIME_API_COPIES_H

#include "runtime/api/Call.h"

namespace gputaint::api {

/// The transfers that one call makes. A 3D copy may need one for each slice.
/// std::nullopt means that the runtime cannot describe the call, for example
/// because it does not know one of the arrays.
using Slices = std::optional<std::vector<Transfer>>;

/// \name Describers
/// Each describer takes the parameters of some of the vendors' functions,
/// without the stream, and returns the transfers that those functions make.
/// @{
Slices linear(void *To, const void *From, size_t Size, int Kind);
Slices toSymbol(const void *Symbol, const void *From, size_t Size,
                size_t Offset, int Kind);
Slices fromSymbol(void *To, const void *Symbol, size_t Size, size_t Offset,
                  int Kind);
Slices volume(const GPU(Memcpy3DParms) * Copy);
/// @}

/// Makes the call \p C, which performs \p What in the stream \p In, and has
/// taint follow it. If the stream is being captured, the copy is followed
/// later, when its graph is instantiated.
Status transfer(const Call &C, const Slices &What, VendorStream In,
                bool Blocking);
/// Makes and follows the copy \p T with a call of the runtime's. This is for
/// the harmless pieces of a call that was skipped because another piece would
/// leak.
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
/// `blocking` is the handler for a function that has a describer's parameters,
/// and `inStream` for one that takes a stream after them.
template <auto Describe>
constexpr auto blocking = &TransferHandlers<Describe>::blocking;
template <auto Describe>
constexpr auto inStream = &TransferHandlers<Describe>::inStream;
// NOLINTEND(readability-identifier-naming)

} // namespace gputaint::api

#endif

//===- Call.h - One call of the program into a vendor -----------*- C++ -*-===//
//
// This folder is the interposer. It defines functions with the names of the
// vendor's, and the runtime comes first in the link, so the program's calls
// arrive here:
//
//    the program calls cudaMalloc
//      -> Entry<"cudaMalloc", ...>::forward   from a row of VendorCalls.def
//        -> allocate()                        the handler that the row names
//          -> C()                             the real function (Real.h)
//          -> Session                         tells runtime/host what happened
//
// A handler takes a Call, which stands for the real function, and then that
// function's own parameters:
//
//   Status allocate(const Call &C, void **Out, size_t Size) {
//     Status Error = C();
//     ...
//   }
//
// A handler that needs none of the parameters leaves them all out. The runtime
// API and the driver API share handlers: their handles and device addresses are
// all passed like pointers, and the errors that matter have the same numbers.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_API_CALL_H
#define GPUTAINT_RUNTIME_API_CALL_H

#include "runtime/api/Real.h"
#include "runtime/host/Runtime.h"

#include <utility>

namespace gputaint::api {

/// The real function that the program wanted, bound to its arguments.
class Call {
public:
  template <typename Fn>
  Call(const char *Name, VendorStream Default, const Fn &Real)
      : Name(Name), Default(Default), Closure(&Real),
        Invoke([](const void *Self) -> uint64_t {
          return (*static_cast<const Fn *>(Self))();
        }) {}

  /// Calls the real function, and notes its result as the program's. The
  /// arguments are read at this moment, so a handler can change one by taking
  /// it as a reference.
  Status operator()() const { return noteProgramResult(Status(raw())); }
  /// Calls the real function, and returns the raw contents of the result
  /// register. Use this for a function that does not initialise the vendor's
  /// library, or whose result is not a Status.
  uint64_t raw() const { return Invoke(Closure); }

  /// Returns \p Given, or if that is null, the default stream that this form of
  /// the function uses: the legacy one, or the thread's own.
  VendorStream stream(VendorStream Given = nullptr) const {
    return Given ? Given : Default;
  }

  const char *const Name;

private:
  VendorStream Default;
  const void *Closure;
  uint64_t (*Invoke)(const void *);
};

/// Entry::forward is the function that the program calls in place of the real
/// \p Name. It runs \p Handler, unless the call comes from inside the vendor's
/// library, or from a forked child that must leave the devices alone.
template <SymbolName Name, bool IsPerThread, auto Handler> struct Entry;

template <SymbolName Name, bool IsPerThread, typename Result,
          typename... Params, Result (*Handler)(const Call &, Params...)>
struct Entry<Name, IsPerThread, Handler> {
  template <typename... Given> static Result forward(Given... Args) {
    auto Real = [&] {
      return RealFunction<uint64_t(Given...)>{SlotOf<Name>.get()}(Args...);
    };
    if (InsideVendor::hasCalled(__builtin_return_address(0)) ||
        Runtime::get().Mode.IsInert)
      return Result(Real());
    Call C(Name.Text, IsPerThread ? GPU(StreamPerThread) : legacyStream(),
           Real);
    if constexpr (sizeof...(Params) == 0)
      return Handler(C);
    else
      return Handler(C, Args...);
  }

  /// Returns the instance of forward() to export. For a handler without
  /// parameters, it passes on the argument registers and stack as they are.
  static constexpr auto address() {
    using Word = RegisterArgument;
    if constexpr (sizeof...(Params) == 0)
      return &forward<Word, Word, Word, Word, Word, Word, StackArguments>;
    else
      return &forward<std::remove_reference_t<Params>...>;
  }
};

/// Runs \p Body while \p Given points to a copy that \p Apply has changed. This
/// lets a handler change a structure that the program passed as const.
template <typename T, typename Change, typename Fn>
Status withChanged(const T *&Given, Change Apply, Fn Body) {
  if (!Given)
    return Body();
  T Copy = *Given;
  Apply(Copy);
  const T *Original = std::exchange(Given, &Copy);
  Status Error = Body();
  Given = Original;
  return Error;
}

/// Reports something whose effect on taint is not modelled, unless the process
/// has no secret yet. The finding reads "taint does not follow \p What".
void reportUnmodelled(const char *What);

} // namespace gputaint::api

// A file that has handlers ends by including its section of VendorCalls.def.
#define VENDOR_CALL(Name, ...)                                                 \
  GPUTAINT_EXPORT_AS(Name, Entry<Name, false, __VA_ARGS__>::address())
#define VENDOR_TWIN(Name, Suffix, ...)                                         \
  GPUTAINT_EXPORT_AS(Name Suffix,                                              \
                     Entry<Name Suffix, true, __VA_ARGS__>::address())

#endif

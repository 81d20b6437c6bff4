//===- Call.h - One call of the program into a vendor -----------*- C++ -*-===//
//
// Each row of common/VendorCalls.def names a handler. That takes a Call, which
// stands for the real function, and then that function's own parameters:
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

class Call {
public:
  template <typename Fn>
  Call(const char *Name, VendorStream Default, const Fn &Real)
      : Name(Name), Default(Default), Closure(&Real),
        Invoke([](const void *Self) -> uint64_t {
          return (*static_cast<const Fn *>(Self))();
        }) {}

  /// Calls the real function. It gets the arguments as they are now, so a
  /// handler can change one by taking it as a reference.
  Status operator()() const { return noteProgramResult(Status(raw())); }
  /// Likewise, for a function that does not start the vendor's library. It
  /// returns the register that holds any result.
  uint64_t raw() const { return Invoke(Closure); }

  /// Says which default stream a null one stands for.
  VendorStream stream(VendorStream Given = nullptr) const {
    return Given ? Given : Default;
  }

  const char *const Name;

private:
  VendorStream Default;
  const void *Closure;
  uint64_t (*Invoke)(const void *);
};

/// The function that the program calls in place of the real \p Name.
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

  static constexpr auto address() {
    using Word = RegisterArgument;
    if constexpr (sizeof...(Params) == 0)
      return &forward<Word, Word, Word, Word, Word, Word, StackArguments>;
    else
      return &forward<std::remove_reference_t<Params>...>;
  }
};

/// Has \p Given point to a changed copy for the time of \p Body.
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

/// Reports something whose effect on taint is not modelled, if there may be a
/// secret. \p What follows the words "taint does not follow".
void reportUnmodelled(const char *What);

} // namespace gputaint::api

// A file that has handlers ends by including its section of VendorCalls.def.
#define VENDOR_CALL(Name, ...)                                                 \
  GPUTAINT_EXPORT_AS(Name, Entry<Name, false, __VA_ARGS__>::address())
#define VENDOR_TWIN(Name, Suffix, ...)                                         \
  GPUTAINT_EXPORT_AS(Name Suffix,                                              \
                     Entry<Name Suffix, true, __VA_ARGS__>::address())

#endif

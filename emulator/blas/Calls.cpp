//===- Calls.cpp - The functions that CublasCalls.def lists ---------------===//
//
// Each row of common/CublasCalls.def becomes an exported function. It passes
// its arguments to the row's describer, and the description to the overload of
// run() for that kind of work.
//
//===----------------------------------------------------------------------===//

#include "common/ExportedCall.h"
#include "emulator/blas/Library.h"

namespace gputaint::blas {

namespace {

cublasStatus_t run(const char *Function, const Products &Call) {
  const Handle *Settings = Handle::find(Call.Handle);
  if (!Settings)
    return NotInitialized;
  if (!Call.IsWellFormed)
    return refuse(Function, InvalidValue,
                  "the group count is negative, or an array is null");
  bool OnDevice = Settings->PointerMode == CUBLAS_POINTER_MODE_DEVICE;
  if (Call.IsGrouped && OnDevice)
    return refuse(Function, NotSupported,
                  "cuBLAS takes the scales of groups only from the host");
  for (const Product &Each : Call.Groups)
    if (cublasStatus_t Error = check(Function, Each))
      return Error;
  for (const Product &Each : Call.Groups)
    if (cublasStatus_t Error =
            enqueue(Function, Each, OnDevice, Settings->Stream))
      return Error;
  return Done;
}

cublasStatus_t run(const char *Function, const Solve &Call) {
  const Handle *Settings = Handle::find(Call.Handle);
  if (!Settings)
    return NotInitialized;
  if (cublasStatus_t Error = check(Function, Call))
    return Error;
  return enqueue(Function, Call,
                 Settings->PointerMode == CUBLAS_POINTER_MODE_DEVICE,
                 Settings->Stream);
}

cublasStatus_t run(const char *Function, const Copy &Call) {
  if (!Call.isWellFormed())
    return refuse(Function, InvalidValue,
                  "a count is negative, or a size or a step is not positive");
  if (Call.isEmpty())
    return Done;
  size_t Width = Call.Length * Call.ElementBytes,
         ToPitch = Call.ToPitch * Call.ElementBytes,
         FromPitch = Call.FromPitch * Call.ElementBytes;
  bool IsCopied = callPrivately([&] {
    return Call.Waits
               ? cudaMemcpy2D(Call.To, ToPitch, Call.From, FromPitch, Width,
                              Call.Lines, cudaMemcpyDefault)
               : cudaMemcpy2DAsync(Call.To, ToPitch, Call.From, FromPitch,
                                   Width, Call.Lines, cudaMemcpyDefault,
                                   static_cast<cudaStream_t>(Call.Stream));
  });
  return IsCopied ? Done : CUBLAS_STATUS_MAPPING_ERROR;
}

template <SymbolName Name, auto Describer> struct Entry;
template <SymbolName Name, typename Call, typename... Params,
          Call (*Describer)(Params...)>
struct Entry<Name, Describer> {
  static cublasStatus_t call(Params... Args) {
    return run(Name.Text, Describer(Args...));
  }
};

} // namespace

#define CUBLAS_CALL(Name, ...)                                                 \
  GPUTAINT_EXPORT_AS(Name, &Entry<Name, __VA_ARGS__>::call)
#include "common/CublasCalls.def"

} // namespace gputaint::blas

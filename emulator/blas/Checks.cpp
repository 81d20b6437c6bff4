//===- Checks.cpp - The types and shapes that cuBLAS accepts --------------===//
//
// A call that the real library would reject is rejected here with the same
// status. The emulator also prints the reason, which the status does not give.
//
//===----------------------------------------------------------------------===//

#include "emulator/blas/Arithmetic.h"
#include "emulator/blas/Library.h"

using llvm::Twine;

namespace gputaint::blas {

namespace {

struct Types {
  unsigned Scale, Factors, Result;
  bool operator==(const Types &) const = default;
};

/// Of the emulated types, cuBLAS multiplies only these combinations.
constexpr Types Supported[] = {
    {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},
    {CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
    {CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
    {CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
    {CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F},
    {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
    {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F},
};

cublasStatus_t checkShape(const char *Function, const char *Name,
                          const Matrix &M) {
  if (M.Rows < 0 || M.Columns < 0)
    return refuse(Function, InvalidValue,
                  Twine("a dimension of ") + Name + " is negative");
  if (int64_t Least = std::max<int64_t>(M.lineLength(), 1); M.Pitch < Least)
    return refuse(Function, InvalidValue,
                  Twine("the leading dimension of ") + Name + " is " +
                      Twine(M.Pitch) + ", and must be at least " +
                      Twine(Least));
  return Done;
}

cublasStatus_t checkCount(const char *Function, const Batch &Members) {
  return Members.Count < 0
             ? refuse(Function, InvalidValue, "the batch count is negative")
             : Done;
}

cublasStatus_t checkTypes(const char *Function, const Product &P) {
  for (unsigned Type : {P.A.Type, P.B.Type, P.C.Type, P.D.Type, P.ScaleType,
                        P.Bias.Type, P.Auxiliary.Type})
    if (!isEmulatedType(Type))
      return refuse(Function, NotSupported,
                    "data type " + Twine(Type) +
                        " is not emulated; fp16, bf16, fp32 and fp64 are");
  if (P.A.Type != P.B.Type || P.C.Type != P.D.Type ||
      !llvm::is_contained(Supported, Types{P.ScaleType, P.A.Type, P.D.Type}))
    return refuse(Function, NotSupported,
                  "cuBLAS does not support this combination of types");
  return Done;
}

} // namespace

cublasStatus_t check(const char *Function, const Product &P) {
  if (P.OperationA > CUBLAS_OP_C || P.OperationB > CUBLAS_OP_C)
    return refuse(Function, InvalidValue,
                  "an operation is none of CUBLAS_OP_N, _T and _C");
  for (auto [Name, M] : {std::pair("A", &P.A), std::pair("B", &P.B),
                         std::pair("C", &P.C), std::pair("D", &P.D)})
    if (cublasStatus_t Error = checkShape(Function, Name, *M))
      return Error;
  if (P.Auxiliary.Columns)
    if (cublasStatus_t Error =
            checkShape(Function, "the auxiliary result", P.Auxiliary))
      return Error;
  if (P.A.Columns != P.B.Rows || P.A.Rows != P.D.Rows ||
      P.B.Columns != P.D.Columns || P.C.Rows != P.D.Rows ||
      P.C.Columns != P.D.Columns)
    return refuse(Function, InvalidValue,
                  "the shapes of A, B, C and D do not fit together");
  cublasStatus_t Error = checkCount(Function, P.Members);
  return Error ? Error : checkTypes(Function, P);
}

cublasStatus_t check(const char *Function, const Solve &S) {
  if (!S.IsWellFormed)
    return refuse(Function, InvalidValue,
                  "the side, fill mode, operation or diagonal is not valid");
  for (auto [Name, M] : {std::pair("A", &S.A), std::pair("B", &S.B)})
    if (cublasStatus_t Error = checkShape(Function, Name, *M))
      return Error;
  return checkCount(Function, S.Members);
}

} // namespace gputaint::blas

//===- CublasLt.h - What a call of cublasLtMatmul does ----------*- C++ -*-===//
//
// cuBLASLt describes a product by the attributes of opaque objects. The tables
// here list those attributes, and describeMatmul() turns them into a Product.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_CUBLASLT_H
#define GPUTAINT_COMMON_CUBLASLT_H

#include "common/Cublas.h"

#include <algorithm>
#include <cassert>
#include <span>
#include <string_view>

namespace gputaint::blas {

/// One attribute of a descriptor, with its size and its default value.
struct Attribute {
  /// The name of cuBLASLt's enumerator without its prefix, and its value.
  std::string_view Name;
  int Number;
  uint8_t Bytes;
  uint64_t Default = 0;
  /// If this is set, a call with any other value than the default is not
  /// understood.
  bool MustBeDefault = false;
};

constexpr uint64_t NoType = UINT32_MAX;

/// These are the values of cublasLtMatrixLayoutAttribute_t.
inline constexpr Attribute LayoutAttributes[] = {
    {"TYPE", 0, 4},
    {"ORDER", 1, 4},
    {"ROWS", 2, 8},
    {"COLS", 3, 8},
    {"LD", 4, 8},
    {"BATCH_COUNT", 5, 4, 1},
    {"STRIDED_BATCH_OFFSET", 6, 8},
    {"PLANE_OFFSET", 7, 8, 0, true},
    {"BATCH_MODE", 8, 4, 0, true},
};

/// These are the values of cublasLtMatmulDescAttributes_t. describeMatmul()
/// ignores some of them. Those are hints, or matter only together with an
/// attribute that must have its default.
inline constexpr Attribute MatmulAttributes[] = {
    {"COMPUTE_TYPE", 0, 4},
    {"SCALE_TYPE", 1, 4},
    {"POINTER_MODE", 2, 4},
    {"TRANSA", 3, 4},
    {"TRANSB", 4, 4},
    {"TRANSC", 5, 4, 0, true},
    {"FILL_MODE", 6, 4, 2, true},
    {"EPILOGUE", 7, 4, 1},
    {"BIAS_POINTER", 8, 8},
    {"BIAS_BATCH_STRIDE", 10, 8},
    {"EPILOGUE_AUX_POINTER", 11, 8},
    {"EPILOGUE_AUX_LD", 12, 8},
    {"EPILOGUE_AUX_BATCH_STRIDE", 13, 8},
    {"ALPHA_VECTOR_BATCH_STRIDE", 14, 8},
    {"SM_COUNT_TARGET", 15, 4},
    {"A_SCALE_POINTER", 17, 8, 0, true},
    {"B_SCALE_POINTER", 18, 8, 0, true},
    {"C_SCALE_POINTER", 19, 8, 0, true},
    {"D_SCALE_POINTER", 20, 8, 0, true},
    {"AMAX_D_POINTER", 21, 8, 0, true},
    {"EPILOGUE_AUX_DATA_TYPE", 22, 4, NoType},
    {"EPILOGUE_AUX_SCALE_POINTER", 23, 8, 0, true},
    {"EPILOGUE_AUX_AMAX_POINTER", 24, 8, 0, true},
    {"FAST_ACCUM", 25, 1},
    {"BIAS_DATA_TYPE", 26, 4, NoType},
    {"A_SCALE_MODE", 31, 4},
    {"B_SCALE_MODE", 32, 4},
    {"C_SCALE_MODE", 33, 4},
    {"D_SCALE_MODE", 34, 4},
    {"EPILOGUE_AUX_SCALE_MODE", 35, 4},
    {"D_OUT_SCALE_POINTER", 36, 8, 0, true},
    {"D_OUT_SCALE_MODE", 37, 4},
    {"EMULATION_DESCRIPTOR", 38, 8},
};

/// What cuBLASLt does to a product before it stores the result.
struct Epilogue {
  /// A value of cublasLtEpilogue_t.
  uint32_t Number;
  Product::ActivationTy Activation;
  bool HasBias, HasAuxiliary;
};

inline constexpr Epilogue Epilogues[] = {
    {1, Product::None, false, false},  {4, Product::None, true, false},
    {2, Product::Relu, false, false},  {6, Product::Relu, true, false},
    {32, Product::Gelu, false, false}, {36, Product::Gelu, true, false},
    {160, Product::Gelu, false, true}, {164, Product::Gelu, true, true},
};

/// One of the library's objects, with the function that reads its attributes.
struct Descriptor {
  /// Returns the value of \p A, or its default if this release of the library
  /// does not have that attribute.
  uint64_t valueOf(const Attribute &A) const {
    uint64_t Value = 0;
    return Read(Object, A.Number, &Value, A.Bytes) ? Value : A.Default;
  }

  uint64_t operator[](std::string_view Name) const {
    auto Found = std::ranges::find(Attributes, Name, &Attribute::Name);
    assert(Found != Attributes.end() && "the table lacks this attribute");
    return valueOf(*Found);
  }

  void *Object;
  std::span<const Attribute> Attributes;
  bool (*Read)(void *Object, int Number, void *Out, size_t Bytes);
};

/// The description of one call of cublasLtMatmul.
struct Matmul {
  /// The product, without the addresses of A, B, C, D, alpha and beta. Those
  /// are not in the descriptors, and the caller adds them.
  Product What;
  unsigned ComputeType = 0;
  bool ScalesAreOnDevice = false;
  /// Whether the four layouts have the same number of matrices.
  bool BatchesAgree = true;
  /// The name of an attribute whose value is not understood, if there is one.
  std::string_view Unknown;
};

inline Matmul describeMatmul(const Descriptor &How, const Descriptor &A,
                             const Descriptor &B, const Descriptor &C,
                             const Descriptor &D) {
  Matmul Call;
  Product &P = Call.What;
  for (const Descriptor *Each : {&How, &A, &B, &C, &D})
    for (const Attribute &Row : Each->Attributes)
      if (Row.MustBeDefault && Each->valueOf(Row) != Row.Default)
        Call.Unknown = Row.Name;

  P.Members.Count = int32_t(D["BATCH_COUNT"]);
  auto MatrixOf = [&](const Descriptor &Layout, bool IsTransposed) {
    uint64_t Order = Layout["ORDER"];
    if (Order > 1)
      Call.Unknown = "ORDER";
    Call.BatchesAgree &= int32_t(Layout["BATCH_COUNT"]) == P.Members.Count;
    Matrix M{nullptr,
             unsigned(Layout["TYPE"]),
             int64_t(Layout["ROWS"]),
             int64_t(Layout["COLS"]),
             int64_t(Layout["LD"]),
             int64_t(Layout["STRIDED_BATCH_OFFSET"]),
             Order == 1};
    return IsTransposed ? M.transposed() : M;
  };
  P.OperationA = How["TRANSA"];
  P.OperationB = How["TRANSB"];
  P.A = MatrixOf(A, P.OperationA != 0);
  P.B = MatrixOf(B, P.OperationB != 0);
  P.C = MatrixOf(C, false);
  P.D = MatrixOf(D, false);
  P.ScaleType = How["SCALE_TYPE"];
  Call.ComputeType = How["COMPUTE_TYPE"];
  Call.ScalesAreOnDevice = How["POINTER_MODE"] == 1;
  if (How["POINTER_MODE"] > 1)
    Call.Unknown = "POINTER_MODE";

  const Epilogue *Last =
      std::ranges::find(Epilogues, How["EPILOGUE"], &Epilogue::Number);
  if (Last == std::end(Epilogues)) {
    Call.Unknown = "EPILOGUE";
    return Call;
  }
  auto TypeOf = [&](std::string_view Name, unsigned Default) {
    return How[Name] == NoType ? Default : unsigned(How[Name]);
  };
  P.Activation = Last->Activation;
  // If the result has 8-bit integers, the bias has the type of the scales.
  if (Last->HasBias)
    P.Bias = {reinterpret_cast<void *>(How["BIAS_POINTER"]),
              TypeOf("BIAS_DATA_TYPE",
                     P.D.Type == CUDA_R_8I ? P.ScaleType : P.D.Type),
              P.D.Rows,
              1,
              P.D.Rows,
              int64_t(How["BIAS_BATCH_STRIDE"])};
  if (Last->HasAuxiliary)
    P.Auxiliary = {reinterpret_cast<void *>(How["EPILOGUE_AUX_POINTER"]),
                   TypeOf("EPILOGUE_AUX_DATA_TYPE", P.D.Type),
                   P.D.Rows,
                   P.D.Columns,
                   int64_t(How["EPILOGUE_AUX_LD"]),
                   int64_t(How["EPILOGUE_AUX_BATCH_STRIDE"])};
  // For fp8 factors, the default types of the bias and the auxiliary result
  // depend on which kernel the library picks, so their sizes are not known.
  if ((Last->HasBias || Last->HasAuxiliary) && P.A.Type >= CUDA_R_8F_E4M3 &&
      How[Last->HasAuxiliary ? "EPILOGUE_AUX_DATA_TYPE" : "BIAS_DATA_TYPE"] ==
          NoType)
    Call.Unknown = "EPILOGUE";
  return Call;
}

} // namespace gputaint::blas

#endif

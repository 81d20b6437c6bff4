//===- Lt.cpp - cuBLASLt's descriptors, heuristics and product ------------===//
//
// A program may keep a descriptor in its own storage, and copy it. So a
// descriptor holds no pointers, but only its attributes, packed in the order of
// their table. As in the real library, their values are checked when they are
// used and not when they are set.
//
//===----------------------------------------------------------------------===//

#include "emulator/blas/Library.h"

#include <cstring>

using namespace gputaint;
using namespace gputaint::blas;
using llvm::Twine;

namespace {

/// These are the values of cublasLtMatmulPreferenceAttributes_t. The emulator
/// has one algorithm, which suits every preference.
constexpr Attribute PreferenceAttributes[] = {
    {"SEARCH_MODE", 0, 4},
    {"MAX_WORKSPACE_BYTES", 1, 8},
    {"REDUCTION_SCHEME_MASK", 3, 4, CUBLASLT_REDUCTION_SCHEME_MASK},
    {"MIN_ALIGNMENT_A_BYTES", 5, 4, 256},
    {"MIN_ALIGNMENT_B_BYTES", 6, 4, 256},
    {"MIN_ALIGNMENT_C_BYTES", 7, 4, 256},
    {"MIN_ALIGNMENT_D_BYTES", 8, 4, 256},
    {"MAX_WAVES_COUNT", 9, 4},
    {"IMPL_MASK", 12, 8, UINT64_MAX},
};

/// The first word of the emulator's one algorithm, by which it is recognised.
/// Its other words are 0.
constexpr uint64_t AlgorithmMark = 0x656d756c61746564;

/// Implements the functions for one type of descriptor, \p Opaque, whose
/// attributes \p Table lists.
template <typename Opaque, const auto &Table> struct Descriptors {
  static constexpr size_t packedBytes() {
    size_t Sum = 0;
    for (const Attribute &Each : Table)
      Sum += Each.Bytes;
    return Sum;
  }
  static_assert(packedBytes() <= sizeof(Opaque));

  /// Returns the bytes that hold the attribute \p Number in \p Object, or an
  /// empty span if there is no such attribute.
  static std::span<char> find(void *Object, int Number) {
    char *Next = static_cast<char *>(Object);
    for (const Attribute &Each : Table) {
      if (!Object)
        break;
      if (Each.Number == Number)
        return {Next, Each.Bytes};
      Next += Each.Bytes;
    }
    return {};
  }

  /// The number and the value of each attribute that is not to get its default.
  using Values = std::initializer_list<std::pair<int, uint64_t>>;
  static cublasStatus_t initialize(Opaque *Object, size_t Size, Values Given) {
    if (!Object)
      return InvalidValue;
    if (Size < sizeof(Opaque))
      return CUBLAS_STATUS_ALLOC_FAILED;
    *Object = {};
    for (const Attribute &Each : Table)
      set(Object, Each.Number, &Each.Default, Each.Bytes);
    for (const auto &[Number, Value] : Given)
      set(Object, Number, &Value, find(Object, Number).size());
    return Done;
  }

  /// Returns the new object, or null if there is nowhere to put it.
  static Opaque *allocate(Opaque **Out) {
    return Out ? *Out = new Opaque : nullptr;
  }

  static cublasStatus_t destroy(Opaque *Object) {
    delete Object;
    return Done;
  }

  static cublasStatus_t set(void *Object, int Number, const void *Value,
                            size_t Size) {
    std::span<char> Kept = find(Object, Number);
    if (Kept.empty() || !Value || Size != Kept.size())
      return InvalidValue;
    std::memcpy(Kept.data(), Value, Size);
    return Done;
  }

  /// A \p Size of 0 asks only for the attribute's size.
  static cublasStatus_t get(void *Object, int Number, void *Out, size_t Size,
                            size_t *Written) {
    std::span<char> Kept = find(Object, Number);
    if (Kept.empty() || (Size ? !Out || Size != Kept.size() : !Written))
      return InvalidValue;
    if (Size)
      std::memcpy(Out, Kept.data(), Size);
    if (Written)
      *Written = Kept.size();
    return Done;
  }

  static Descriptor of(Opaque *Object) {
    return {Object, Table, [](void *From, int Number, void *Out, size_t Size) {
              return get(From, Number, Out, Size, nullptr) == Done;
            }};
  }
};

using Layouts = Descriptors<cublasLtMatrixLayoutOpaque_t, LayoutAttributes>;
using Operations = Descriptors<cublasLtMatmulDescOpaque_t, MatmulAttributes>;
using Preferences =
    Descriptors<cublasLtMatmulPreferenceOpaque_t, PreferenceAttributes>;

/// Describes a product in \p Out, and checks all but its addresses.
/// \p Algorithm may be null.
cublasStatus_t describe(const char *Function, cublasLtHandle_t Given,
                        cublasLtMatmulDesc_t How, cublasLtMatrixLayout_t A,
                        cublasLtMatrixLayout_t B, cublasLtMatrixLayout_t C,
                        cublasLtMatrixLayout_t D,
                        const cublasLtMatmulAlgo_t *Algorithm, Matmul &Out) {
  // A handle of cuBLAS may stand for one of cuBLASLt.
  if (!Handle::find(Given))
    return NotInitialized;
  if (!How || !A || !B || !C || !D)
    return refuse(Function, InvalidValue, "a descriptor is null");
  if (Algorithm && Algorithm->data[0] != AlgorithmMark)
    return refuse(Function, NotSupported,
                  "the algorithm is not one that the emulator's "
                  "cublasLtMatmulAlgoGetHeuristic gave");
  Out = describeMatmul(Operations::of(How), Layouts::of(A), Layouts::of(B),
                       Layouts::of(C), Layouts::of(D));
  if (!Out.Unknown.empty())
    return refuse(Function, NotSupported,
                  "this value of the attribute " + Twine(Out.Unknown) +
                      " is not emulated");
  if (!Out.BatchesAgree)
    return refuse(Function, InvalidValue,
                  "the layouts have different batch counts");
  const Product &P = Out.What;
  if (P.Auxiliary.Pitch % 8 != 0 || P.Auxiliary.BatchPitch % 8 != 0)
    return refuse(Function, InvalidValue,
                  "the strides of the auxiliary result must be multiples of 8");
  if (cublasStatus_t Error = check(Function, P))
    return Error;
  if (scaleTypeOf(Out.ComputeType, P.D.Type) != P.ScaleType)
    return refuse(Function, NotSupported,
                  "the scale type does not go with the compute type");
  return Done;
}

cublasLtMatmulHeuristicResult_t onlyAlgorithm() {
  return {{{AlgorithmMark}}, 0, Done, 1, {}};
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DEFINE_ACCESSORS(Name, Kind, AttributeType)                            \
  cublasStatus_t Name##Destroy(Name##_t Object) {                              \
    return Kind::destroy(Object);                                              \
  }                                                                            \
  cublasStatus_t Name##SetAttribute(Name##_t Object, AttributeType Which,      \
                                    const void *Value, size_t Size) {          \
    return Kind::set(Object, Which, Value, Size);                              \
  }                                                                            \
  cublasStatus_t Name##GetAttribute(Name##_t Object, AttributeType Which,      \
                                    void *Out, size_t Size, size_t *Written) { \
    return Kind::get(Object, Which, Out, Size, Written);                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_ACCESSORS(cublasLtMatrixLayout, Layouts, cublasLtMatrixLayoutAttribute_t)
DEFINE_ACCESSORS(cublasLtMatmulDesc, Operations, cublasLtMatmulDescAttributes_t)
DEFINE_ACCESSORS(cublasLtMatmulPreference, Preferences,
                 cublasLtMatmulPreferenceAttributes_t)

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t Object,
                                                 size_t Size, cudaDataType Type,
                                                 uint64_t Rows,
                                                 uint64_t Columns,
                                                 int64_t Pitch) {
  return Layouts::initialize(Object, Size,
                             {{CUBLASLT_MATRIX_LAYOUT_TYPE, Type},
                              {CUBLASLT_MATRIX_LAYOUT_ROWS, Rows},
                              {CUBLASLT_MATRIX_LAYOUT_COLS, Columns},
                              {CUBLASLT_MATRIX_LAYOUT_LD, Pitch}});
}
cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *Out,
                                          cudaDataType Type, uint64_t Rows,
                                          uint64_t Columns, int64_t Pitch) {
  return cublasLtMatrixLayoutInit(Layouts::allocate(Out), Type, Rows, Columns,
                                  Pitch);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t Object,
                                               size_t Size,
                                               cublasComputeType_t Compute,
                                               cudaDataType Scale) {
  return Operations::initialize(Object, Size,
                                {{CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, Compute},
                                 {CUBLASLT_MATMUL_DESC_SCALE_TYPE, Scale}});
}
cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *Out,
                                        cublasComputeType_t Compute,
                                        cudaDataType Scale) {
  return cublasLtMatmulDescInit(Operations::allocate(Out), Compute, Scale);
}

cublasStatus_t
cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t Object,
                                      size_t Size) {
  return Preferences::initialize(Object, Size, {});
}
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *Out) {
  return cublasLtMatmulPreferenceInit(Preferences::allocate(Out));
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t Given, cublasLtMatmulDesc_t How, cublasLtMatrixLayout_t A,
    cublasLtMatrixLayout_t B, cublasLtMatrixLayout_t C,
    cublasLtMatrixLayout_t D, cublasLtMatmulPreference_t Preference, int Wanted,
    cublasLtMatmulHeuristicResult_t Results[], int *Found) {
  if (!Preference || Wanted <= 0 || !Results || !Found)
    return refuse(__func__, InvalidValue,
                  "an argument is null, or no algorithm is asked for");
  *Found = 0;
  Matmul Call;
  if (cublasStatus_t Error =
          describe(__func__, Given, How, A, B, C, D, nullptr, Call))
    return Error;
  Results[0] = onlyAlgorithm();
  *Found = 1;
  return Done;
}

cublasStatus_t
cublasLtMatmulAlgoCheck(cublasLtHandle_t Given, cublasLtMatmulDesc_t How,
                        cublasLtMatrixLayout_t A, cublasLtMatrixLayout_t B,
                        cublasLtMatrixLayout_t C, cublasLtMatrixLayout_t D,
                        const cublasLtMatmulAlgo_t *Algorithm,
                        cublasLtMatmulHeuristicResult_t *Result) {
  if (!Algorithm || !Result)
    return refuse(__func__, InvalidValue, "an argument is null");
  Matmul Call;
  if (cublasStatus_t Error =
          describe(__func__, Given, How, A, B, C, D, Algorithm, Call))
    return Error;
  *Result = onlyAlgorithm();
  return Done;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t Given, cublasLtMatmulDesc_t How,
                              const void *Alpha, const void *A,
                              cublasLtMatrixLayout_t OfA, const void *B,
                              cublasLtMatrixLayout_t OfB, const void *Beta,
                              const void *C, cublasLtMatrixLayout_t OfC,
                              void *D, cublasLtMatrixLayout_t OfD,
                              const cublasLtMatmulAlgo_t *Algorithm,
                              void * /*Workspace*/, size_t /*WorkspaceSize*/,
                              cudaStream_t Stream) {
  Matmul Call;
  if (cublasStatus_t Error =
          describe(__func__, Given, How, OfA, OfB, OfC, OfD, Algorithm, Call))
    return Error;
  Product &P = Call.What;
  P.setAddresses(Alpha, A, B, Beta, C, D);
  if (C == D && P.C != P.D)
    return refuse(__func__, InvalidValue,
                  "C and D are one matrix, but their layouts differ");
  return enqueue(__func__, P, Call.ScalesAreOnDevice, Stream);
}

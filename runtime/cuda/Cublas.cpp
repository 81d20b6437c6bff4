//===- Cublas.cpp - Summaries of cuBLAS's matrix products -----------------===//
//
// An element of the result is tainted if its row of the first factor is, or its
// column of the second. The library's headers are not needed to build this.
//
//===----------------------------------------------------------------------===//

#include "runtime/api/Summary.h"

#include <algorithm>
#include <library_types.h>

using namespace gputaint::api;

namespace {

/// Of a cudaDataType. 0 if it is not whole bytes, or not known.
size_t sizeOfType(unsigned Type) {
  constexpr uint8_t Sizes[] = {4, 8, 2, 1, 8, 16, 4, 2, 1, 2, 4,  8, 4,  8, 2,
                               4, 0, 0, 0, 0, 2,  4, 2, 4, 8, 16, 8, 16, 1, 1};
  return Type < std::size(Sizes) ? Sizes[Type] : 0;
}

/// Column-major, unless it is Turned. Pitches are in elements.
struct Matrix {
  const void *Start;
  size_t Element, Rows, Columns, Pitch;
  bool Turned = false;
  size_t Batches = 1, BatchPitch = 0;

  Matrix transposed() const {
    return {Start, Element, Columns, Rows, Pitch, !Turned, Batches, BatchPitch};
  }
  gputaint_view rows() const {
    if (Turned)
      return {Start, Rows, Pitch * Element, Columns * Element,
              1,     0,    Batches,         BatchPitch * Element};
    return {Start,   Rows,
            Element, Columns ? Element : 0,
            Columns, Pitch * Element,
            Batches, BatchPitch * Element};
  }
  gputaint_view columns() const { return transposed().rows(); }
  /// The lines that lie together in memory.
  gputaint_view dense() const { return Turned ? rows() : columns(); }
};

struct Scales {
  const char *Alpha, *Beta;
  size_t Size;
  bool OnDevice;

  bool keepsSum() const {
    return OnDevice ||
           std::any_of(Beta, Beta + Size, [](char Byte) { return Byte != 0; });
  }
};

/// Any taint in the bytes at \p From taints all of \p To.
void addToAll(const Summary &S, gputaint_view To, const void *From,
              size_t Size) {
  S.add(To, {From, To.lines, 0, Size, 1, 0, To.layers, 0});
}

/// D = alpha A B + beta D.
void multiply(const Summary &S, const Matrix &A, const Matrix &B,
              const Matrix &D, const Scales &By, bool KeepsSum) {
  if (!A.Element || !B.Element || !D.Element)
    return S.giveUp();
  if (!KeepsSum)
    S.clean(D.dense());
  S.add(D.rows(), A.rows());
  S.add(D.columns(), B.columns());
  addToAll(S, D.dense(), By.Alpha, By.Size);
  addToAll(S, D.dense(), By.Beta, By.Size);
}

Queue streamOf(void *Handle) {
  Queue In = nullptr;
  (void)REAL_SYMBOL(cublasGetStream_v2, Status(void *, Queue *))(Handle, &In);
  return In;
}

struct Operand {
  const void *Start;
  unsigned Type;
  int Pitch;
  long long BatchPitch = 0;
};

void gemm(const Summary &S, void *Handle, int TurnA, int TurnB, int M, int N,
          int K, Scales By, const Operand &A, const Operand &B,
          const Operand &C, int Batches = 1) {
  int Mode = 0;
  (void)REAL_SYMBOL(cublasGetPointerMode_v2, Status(void *, int *))(Handle,
                                                                    &Mode);
  By.OnDevice = Mode != 0;
  auto Shape = [&](const Operand &O, int Rows, int Columns, int Turn) {
    return Matrix{O.Start,         sizeOfType(O.Type),  size_t(Rows),
                  size_t(Columns), size_t(O.Pitch),     Turn != 0,
                  size_t(Batches), size_t(O.BatchPitch)};
  };
  if (M != 0 && N != 0 && Batches != 0)
    multiply(S, Shape(A, M, K, TurnA), Shape(B, K, N, TurnB), Shape(C, M, N, 0),
             By, By.keepsSum());
}

/// For a cublasComputeType_t, or the cudaDataType that older callers pass.
size_t sizeOfScale(unsigned Compute, unsigned Result) {
  if (Compute < 64)
    return sizeOfType(Compute);
  size_t Real = Compute < 68 ? 2 : 4;
  if (Compute == 70 || Compute == 71 || Compute == 79)
    Real = 8;
  return Result == 4 || Result == 5 ? 2 * Real : Real;
}

#define ATTRIBUTE(Symbol, Of, Number, Type)                                    \
  [&] {                                                                        \
    Type Value{};                                                              \
    size_t Written = 0;                                                        \
    (void)REAL_SYMBOL(Symbol, Status(void *, int, void *, size_t, size_t *))(  \
        Of, Number, &Value, sizeof Value, &Written);                           \
    return Value;                                                              \
  }()

/// The numbers are those of cublasLtMatrixLayoutAttribute_t.
Matrix describe(const void *Start, void *Layout, bool Transposed) {
  auto Small = [&](int Number) {
    return ATTRIBUTE(cublasLtMatrixLayoutGetAttribute, Layout, Number,
                     uint32_t);
  };
  auto Large = [&](int Number) {
    return ATTRIBUTE(cublasLtMatrixLayoutGetAttribute, Layout, Number,
                     uint64_t);
  };
  bool IsPlain = Small(1) <= 1 && Large(7) == 0 && Small(8) == 0;
  Matrix M{Start,    IsPlain ? sizeOfType(Small(0)) : 0,
           Large(2), Large(3),
           Large(4), Small(1) == 1,
           Small(5), Large(6)};
  return Transposed ? M.transposed() : M;
}

/// The numbers are those of cublasLtMatmulDescAttributes_t.
void matmul(const Summary &S, void *How, Scales By, const void *A, void *OfA,
            const void *B, void *OfB, const void *C, void *OfC, const void *D,
            void *OfD, void *Workspace, size_t WorkspaceSize) {
  auto Small = [&](int Number) {
    return ATTRIBUTE(cublasLtMatmulDescGetAttribute, How, Number, uint32_t);
  };
  auto Large = [&](int Number) {
    return ATTRIBUTE(cublasLtMatmulDescGetAttribute, How, Number, uint64_t);
  };
  // A ReLU, a GELU and a bias; none of the scales of fp8.
  constexpr uint32_t Bias = 4, Known = 1 | 2 | Bias | 32;
  if (Small(2) > 1 || Small(5) != 0 || Small(7) & ~Known || Large(17) ||
      Large(18) || Large(19) || Large(20) || Large(21))
    return S.giveUp();
  By.Size = sizeOfType(Small(1));
  By.OnDevice = Small(2) != 0;
  Matrix Left = describe(A, OfA, Small(3)), Right = describe(B, OfB, Small(4)),
         Result = describe(D, OfD, false);
  multiply(S, Left, Right, Result, By, By.keepsSum() && C == D);
  if (By.keepsSum() && C != D)
    S.add(Result.columns(), describe(C, OfC, false).columns());
  if (size_t Size =
          sizeOfType(Small(26)) ? sizeOfType(Small(26)) : Result.Element;
      Small(7) & Bias)
    S.add(Result.rows(),
          Matrix{reinterpret_cast<void *>(Large(8)), Size, Result.Rows, 1, 0,
                 false, Result.Batches, Large(10)}
              .rows());
  // Partial sums may stay in the workspace, so it has to be erased with them.
  if (gputaint_view All = Result.dense(); Workspace && WorkspaceSize)
    S.add({Workspace, 1, 0, WorkspaceSize, 1, 0, All.layers, 0},
          {All.start, 1, 0, All.width, All.lines, All.pitch, All.layers,
           All.layer_pitch});
}

} // namespace

#define HEAD                                                                   \
  void *Handle, int TurnA, int TurnB, int M, int N, int K, const char *Alpha
#define HEAD_ARGS Handle, TurnA, TurnB, M, N, K, Alpha
#define GEMM(Symbol, Params, Args, ScaleSize, ...)                             \
  SUMMARIZE(Symbol, (HEAD, UNPACK Params), (HEAD_ARGS, UNPACK Args),           \
            streamOf(Handle),                                                  \
            gemm(S, Handle, TurnA, TurnB, M, N, K,                             \
                 {Alpha, Beta, ScaleSize, false}, __VA_ARGS__))

#define GEMMS_OF_TYPE(Plain, Batched, Type)                                    \
  GEMM(Plain,                                                                  \
       (void *A, int PitchA, void *B, int PitchB, const char *Beta, void *C,   \
        int PitchC),                                                           \
       (A, PitchA, B, PitchB, Beta, C, PitchC), sizeOfType(Type),              \
       {A, Type, PitchA}, {B, Type, PitchB}, {C, Type, PitchC})                \
  GEMM(Batched,                                                                \
       (void *A, int PitchA, long long StepA, void *B, int PitchB,             \
        long long StepB, const char *Beta, void *C, int PitchC,                \
        long long StepC, int Batches),                                         \
       (A, PitchA, StepA, B, PitchB, StepB, Beta, C, PitchC, StepC, Batches),  \
       sizeOfType(Type), {A, Type, PitchA, StepA}, {B, Type, PitchB, StepB},   \
       {C, Type, PitchC, StepC}, Batches)

GEMMS_OF_TYPE(cublasHgemm, cublasHgemmStridedBatched, CUDA_R_16F)
GEMMS_OF_TYPE(cublasSgemm_v2, cublasSgemmStridedBatched, CUDA_R_32F)
GEMMS_OF_TYPE(cublasDgemm_v2, cublasDgemmStridedBatched, CUDA_R_64F)
GEMMS_OF_TYPE(cublasCgemm_v2, cublasCgemmStridedBatched, CUDA_C_32F)
GEMMS_OF_TYPE(cublasZgemm_v2, cublasZgemmStridedBatched, CUDA_C_64F)

GEMM(cublasGemmEx,
     (void *A, unsigned TypeA, int PitchA, void *B, unsigned TypeB, int PitchB,
      const char *Beta, void *C, unsigned TypeC, int PitchC, unsigned Compute,
      int Algorithm),
     (A, TypeA, PitchA, B, TypeB, PitchB, Beta, C, TypeC, PitchC, Compute,
      Algorithm),
     sizeOfScale(Compute, TypeC), {A, TypeA, PitchA}, {B, TypeB, PitchB},
     {C, TypeC, PitchC})
GEMM(cublasGemmStridedBatchedEx,
     (void *A, unsigned TypeA, int PitchA, long long StepA, void *B,
      unsigned TypeB, int PitchB, long long StepB, const char *Beta, void *C,
      unsigned TypeC, int PitchC, long long StepC, int Batches,
      unsigned Compute, int Algorithm),
     (A, TypeA, PitchA, StepA, B, TypeB, PitchB, StepB, Beta, C, TypeC, PitchC,
      StepC, Batches, Compute, Algorithm),
     sizeOfScale(Compute, TypeC), {A, TypeA, PitchA, StepA},
     {B, TypeB, PitchB, StepB}, {C, TypeC, PitchC, StepC}, Batches)

SUMMARIZE(cublasLtMatmul,
          (void *Handle, void *How, const char *Alpha, void *A, void *OfA,
           void *B, void *OfB, const char *Beta, void *C, void *OfC, void *D,
           void *OfD, void *Algorithm, void *Workspace, size_t WorkspaceSize,
           Queue In),
          (Handle, How, Alpha, A, OfA, B, OfB, Beta, C, OfC, D, OfD, Algorithm,
           Workspace, WorkspaceSize, In),
          In,
          matmul(S, How, {Alpha, Beta, 0, false}, A, OfA, B, OfB, C, OfC, D,
                 OfD, Workspace, WorkspaceSize))

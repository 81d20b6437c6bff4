//===- Cublas.h - What a call of cuBLAS does --------------------*- C++ -*-===//
//
// The emulator carries out calls of cuBLAS, and the runtime follows taint
// through them. cuBLAS has dozens of functions that do the same few things with
// different parameters. A describer turns the arguments of such a function into
// one of three descriptions: Products, Solve or Copy. The emulator and the
// runtime both work from those. CublasCalls.def says which describer belongs to
// which function. Nothing here needs cuBLAS's own headers.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_CUBLAS_H
#define GPUTAINT_COMMON_CUBLAS_H

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <library_types.h>
#include <vector>

namespace gputaint::blas {

/// Returns the size of a cudaDataType, or 0 if it is not whole bytes or is not
/// known.
inline int64_t sizeOfType(unsigned Type) {
  constexpr uint8_t Sizes[] = {4, 8, 2, 1, 8, 16, 4, 2, 1, 2, 4,  8, 4,  8, 2,
                               4, 0, 0, 0, 0, 2,  4, 2, 4, 8, 16, 8, 16, 1, 1};
  return Type < std::size(Sizes) ? Sizes[Type] : 0;
}

/// Returns the type of alpha and beta. \p Compute is a cublasComputeType_t, or
/// the cudaDataType that older callers pass in its place.
inline unsigned scaleTypeOf(unsigned Compute, unsigned ResultType) {
  bool IsComplex = ResultType == CUDA_C_32F || ResultType == CUDA_C_64F;
  switch (Compute) {
  case 64: // CUBLAS_COMPUTE_16F
  case 65:
    return CUDA_R_16F;
  case 68: // CUBLAS_COMPUTE_32F
  case 69:
  case 74:
  case 75:
  case 77:
  case 78:
    return IsComplex ? CUDA_C_32F : CUDA_R_32F;
  case 70: // CUBLAS_COMPUTE_64F
  case 71:
  case 79:
    return IsComplex ? CUDA_C_64F : CUDA_R_64F;
  case 72: // CUBLAS_COMPUTE_32I
  case 73:
    return CUDA_R_32I;
  default:
    return Compute;
  }
}

/// The shape of a matrix, or of each matrix in a batch. Pitch is the distance
/// between lines, and BatchPitch that between matrices, both in elements.
struct Matrix {
  Matrix transposed() const {
    return {Start, Type, Columns, Rows, Pitch, BatchPitch, !IsRowMajor};
  }
  int64_t elementBytes() const { return sizeOfType(Type); }
  /// A line is a row or a column, whichever is contiguous in memory.
  int64_t lines() const { return IsRowMajor ? Rows : Columns; }
  int64_t lineLength() const { return IsRowMajor ? Columns : Rows; }
  /// The distances in bytes to the next row and to the next column.
  int64_t rowStep() const { return elementBytes() * (IsRowMajor ? Pitch : 1); }
  int64_t columnStep() const { return transposed().rowStep(); }
  bool operator==(const Matrix &) const = default;

  const void *Start = nullptr;
  unsigned Type = CUDA_R_32F;
  int64_t Rows = 0, Columns = 0, Pitch = 0, BatchPitch = 0;
  bool IsRowMajor = false;
};

struct Batch {
  int64_t Count = 1;
  /// If this is set, the Start of each Matrix is the address of an array in
  /// device memory, which has a pointer to each member of the batch.
  bool IsListed = false;
};

/// Describes D = activation(alpha A B + beta C + bias). A and B have already
/// been transposed as the call asks.
struct Product {
  enum ActivationTy : uint8_t { None, Relu, Gelu };

  void setAddresses(const void *OfAlpha, const void *OfA, const void *OfB,
                    const void *OfBeta, const void *OfC, const void *OfD) {
    Alpha = OfAlpha;
    Beta = OfBeta;
    A.Start = OfA;
    B.Start = OfB;
    C.Start = OfC;
    D.Start = OfD;
  }

  Matrix A, B, C, D;
  const void *Alpha = nullptr, *Beta = nullptr;
  unsigned ScaleType = CUDA_R_32F;
  Batch Members{};
  /// The values of cublasOperation_t that the call gave.
  unsigned OperationA = 0, OperationB = 0;
  ActivationTy Activation = None;
  /// Bias is one column, which is added to every column of the result.
  /// Auxiliary receives the result before the activation. Each has no columns
  /// if the call does not use it.
  Matrix Bias{}, Auxiliary{};
};

/// A call of the GEMM family. Only a grouped call has several products.
struct Products {
  void *Handle;
  std::vector<Product> Groups;
  bool IsGrouped = false;
  /// False if the arguments that describe the groups are null or negative.
  bool IsWellFormed = true;
};

/// Describes a triangular solve, which replaces B by the X for which A X =
/// alpha B. The call's side and transposition have been applied already: a
/// solve from the right is described as the transposed solve from the left.
struct Solve {
  void *Handle;
  Matrix A, B;
  const void *Alpha;
  Batch Members;
  bool IsUpper, HasUnitDiagonal;
  /// False if one of the call's enumerations has an unknown value.
  bool IsWellFormed;
};

/// A copy between the host and the device. Pitches are in elements.
struct Copy {
  bool isWellFormed() const {
    return Length >= 0 && Lines >= 0 && ElementBytes > 0 && ToPitch > 0 &&
           FromPitch > 0;
  }
  bool isEmpty() const { return Length == 0 || Lines == 0; }

  void *To;
  const void *From;
  int64_t ElementBytes, Length, Lines, ToPitch, FromPitch;
  bool Waits = true;
  void *Stream = nullptr;
};

/// The describers. Each has the same parameters as the functions of cuBLAS that
/// it describes. Int is int, or int64_t for the names that end in `_64`.
template <typename Int> struct Describe {
  static Products stridedEx(void *Handle, unsigned OperationA,
                            unsigned OperationB, Int M, Int N, Int K,
                            const void *Alpha, const void *A, unsigned TypeA,
                            Int PitchA, int64_t StepA, const void *B,
                            unsigned TypeB, Int PitchB, int64_t StepB,
                            const void *Beta, const void *C, unsigned TypeC,
                            Int PitchC, int64_t StepC, Int Count,
                            unsigned Compute, int /*Algorithm*/) {
    Matrix Result{C, TypeC, M, N, PitchC, StepC};
    return {Handle,
            {{{A, TypeA, M, K, PitchA, StepA, OperationA != 0},
              {B, TypeB, K, N, PitchB, StepB, OperationB != 0},
              Result,
              Result,
              Alpha,
              Beta,
              scaleTypeOf(Compute, TypeC),
              {Count},
              OperationA,
              OperationB}}};
  }

  static Products plainEx(void *Handle, unsigned OperationA,
                          unsigned OperationB, Int M, Int N, Int K,
                          const void *Alpha, const void *A, unsigned TypeA,
                          Int PitchA, const void *B, unsigned TypeB, Int PitchB,
                          const void *Beta, const void *C, unsigned TypeC,
                          Int PitchC, unsigned Compute, int Algorithm) {
    return stridedEx(Handle, OperationA, OperationB, M, N, K, Alpha, A, TypeA,
                     PitchA, 0, B, TypeB, PitchB, 0, Beta, C, TypeC, PitchC, 0,
                     1, Compute, Algorithm);
  }

  static Products floatEx(void *Handle, unsigned OperationA,
                          unsigned OperationB, Int M, Int N, Int K,
                          const void *Alpha, const void *A, unsigned TypeA,
                          Int PitchA, const void *B, unsigned TypeB, Int PitchB,
                          const void *Beta, const void *C, unsigned TypeC,
                          Int PitchC) {
    return plainEx(Handle, OperationA, OperationB, M, N, K, Alpha, A, TypeA,
                   PitchA, B, TypeB, PitchB, Beta, C, TypeC, PitchC, CUDA_R_32F,
                   0);
  }

  static Products batchedEx(void *Handle, unsigned OperationA,
                            unsigned OperationB, Int M, Int N, Int K,
                            const void *Alpha, const void *A, unsigned TypeA,
                            Int PitchA, const void *B, unsigned TypeB,
                            Int PitchB, const void *Beta, const void *C,
                            unsigned TypeC, Int PitchC, Int Count,
                            unsigned Compute, int Algorithm) {
    Products Call = plainEx(Handle, OperationA, OperationB, M, N, K, Alpha, A,
                            TypeA, PitchA, B, TypeB, PitchB, Beta, C, TypeC,
                            PitchC, Compute, Algorithm);
    Call.Groups.front().Members = {Count, true};
    return Call;
  }

  /// \p A, \p B and \p C list the matrices of all the groups, one group after
  /// another. Every other array is on the host, and has an element for each
  /// group.
  static Products groupedEx(void *Handle, const unsigned *OperationA,
                            const unsigned *OperationB, const Int *M,
                            const Int *N, const Int *K, const char *Alpha,
                            const void *const *A, unsigned TypeA,
                            const Int *PitchA, const void *const *B,
                            unsigned TypeB, const Int *PitchB, const char *Beta,
                            const void *const *C, unsigned TypeC,
                            const Int *PitchC, Int Groups, const Int *Counts,
                            unsigned Compute) {
    Products Call{Handle, {}, true};
    Call.IsWellFormed =
        Groups == 0 || (Groups > 0 && OperationA && OperationB && M && N && K &&
                        Alpha && Beta && PitchA && PitchB && PitchC && Counts);
    int64_t ScaleBytes = sizeOfType(scaleTypeOf(Compute, TypeC)), First = 0;
    auto Rest = [&](const void *const *List) {
      return static_cast<const void *>(List ? List + First : nullptr);
    };
    for (Int I = 0; Call.IsWellFormed && I < Groups; First += Counts[I++])
      Call.Groups.push_back(
          batchedEx(Handle, OperationA[I], OperationB[I], M[I], N[I], K[I],
                    Alpha + (I * ScaleBytes), Rest(A), TypeA, PitchA[I],
                    Rest(B), TypeB, PitchB[I], Beta + (I * ScaleBytes), Rest(C),
                    TypeC, PitchC[I], Counts[I], Compute, 0)
              .Groups.front());
    return Call;
  }

  template <unsigned Type>
  static Products plain(void *Handle, unsigned OperationA, unsigned OperationB,
                        Int M, Int N, Int K, const void *Alpha, const void *A,
                        Int PitchA, const void *B, Int PitchB, const void *Beta,
                        const void *C, Int PitchC) {
    return plainEx(Handle, OperationA, OperationB, M, N, K, Alpha, A, Type,
                   PitchA, B, Type, PitchB, Beta, C, Type, PitchC, Type, 0);
  }

  template <unsigned Type>
  static Products
  strided(void *Handle, unsigned OperationA, unsigned OperationB, Int M, Int N,
          Int K, const void *Alpha, const void *A, Int PitchA, int64_t StepA,
          const void *B, Int PitchB, int64_t StepB, const void *Beta,
          const void *C, Int PitchC, int64_t StepC, Int Count) {
    return stridedEx(Handle, OperationA, OperationB, M, N, K, Alpha, A, Type,
                     PitchA, StepA, B, Type, PitchB, StepB, Beta, C, Type,
                     PitchC, StepC, Count, Type, 0);
  }

  template <unsigned Type>
  static Products
  batched(void *Handle, unsigned OperationA, unsigned OperationB, Int M, Int N,
          Int K, const void *Alpha, const void *A, Int PitchA, const void *B,
          Int PitchB, const void *Beta, const void *C, Int PitchC, Int Count) {
    return batchedEx(Handle, OperationA, OperationB, M, N, K, Alpha, A, Type,
                     PitchA, B, Type, PitchB, Beta, C, Type, PitchC, Count,
                     Type, 0);
  }

  template <unsigned Type>
  static Products
  grouped(void *Handle, const unsigned *OperationA, const unsigned *OperationB,
          const Int *M, const Int *N, const Int *K, const char *Alpha,
          const void *const *A, const Int *PitchA, const void *const *B,
          const Int *PitchB, const char *Beta, const void *const *C,
          const Int *PitchC, Int Groups, const Int *Counts) {
    return groupedEx(Handle, OperationA, OperationB, M, N, K, Alpha, A, Type,
                     PitchA, B, Type, PitchB, Beta, C, Type, PitchC, Groups,
                     Counts, Type);
  }

  template <unsigned Type>
  static Solve solve(void *Handle, unsigned Side, unsigned Fill,
                     unsigned Operation, unsigned Diagonal, Int M, Int N,
                     const void *Alpha, const void *A, Int PitchA,
                     const void *B, Int PitchB) {
    bool FromRight = Side != 0, TurnsA = (Operation != 0) != FromRight;
    Int Order = FromRight ? N : M;
    Matrix Given{B, Type, M, N, PitchB};
    return {Handle,
            {A, Type, Order, Order, PitchA, 0, TurnsA},
            FromRight ? Given.transposed() : Given,
            Alpha,
            {},
            (Fill != 0) != TurnsA,
            Diagonal != 0,
            Side <= 1 && Fill <= 1 && Operation <= 2 && Diagonal <= 1};
  }

  template <unsigned Type>
  static Solve solveBatched(void *Handle, unsigned Side, unsigned Fill,
                            unsigned Operation, unsigned Diagonal, Int M, Int N,
                            const void *Alpha, const void *A, Int PitchA,
                            const void *B, Int PitchB, Int Count) {
    Solve Call = solve<Type>(Handle, Side, Fill, Operation, Diagonal, M, N,
                             Alpha, A, PitchA, B, PitchB);
    Call.Members = {Count, true};
    return Call;
  }

  static Copy copyMatrix(Int Rows, Int Columns, Int ElementBytes,
                         const void *From, Int FromPitch, void *To,
                         Int ToPitch) {
    return {To, From, ElementBytes, Rows, Columns, ToPitch, FromPitch};
  }

  static Copy copyMatrixInStream(Int Rows, Int Columns, Int ElementBytes,
                                 const void *From, Int FromPitch, void *To,
                                 Int ToPitch, void *Stream) {
    Copy Call =
        copyMatrix(Rows, Columns, ElementBytes, From, FromPitch, To, ToPitch);
    Call.Waits = false;
    Call.Stream = Stream;
    return Call;
  }

  static Copy copyVector(Int Count, Int ElementBytes, const void *From,
                         Int FromStep, void *To, Int ToStep) {
    if (Count > 0 && FromStep == 1 && ToStep == 1)
      return copyMatrix(Count, 1, ElementBytes, From, Count, To, Count);
    return copyMatrix(1, Count, ElementBytes, From, FromStep, To, ToStep);
  }

  static Copy copyVectorInStream(Int Count, Int ElementBytes, const void *From,
                                 Int FromStep, void *To, Int ToStep,
                                 void *Stream) {
    Copy Call = copyVector(Count, ElementBytes, From, FromStep, To, ToStep);
    Call.Waits = false;
    Call.Stream = Stream;
    return Call;
  }
};

} // namespace gputaint::blas

#endif

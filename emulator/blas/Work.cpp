//===- Work.cpp - A call's work in its stream -----------------------------===//
//
// The matrices of a call are looked up only when its turn in the stream comes.
// An array of pointers, or alpha in device memory, may have been written by
// earlier work in the same stream.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Graph.h"
#include "emulator/blas/Arithmetic.h"
#include "emulator/blas/Library.h"

#include <cstring>

using namespace gputaint::emu;
using llvm::Twine;

namespace gputaint::blas {

namespace {

/// Checks the addresses that one running call uses. A bad address kills the
/// context, as it would in the real library's kernel.
class Memory {
public:
  Memory(const char *Function, Context &Owner)
      : Function(Function), Owner(Owner) {}

  bool hasFaulted() const { return Owner.Faulted.load().has_value(); }

  /// Returns the host's pointer to \p Bytes bytes of device memory, or null if
  /// they are invalid or the context has already faulted.
  const void *reach(const char *Name, uint64_t Address, uint64_t Bytes,
                    uint64_t Alignment) {
    if (hasFaulted())
      return nullptr;
    std::optional<Heap::Block> Block = Device::get().Memory.find(Address);
    const char *Problem = nullptr;
    if (!Block)
      Problem = " is not in memory that the device can reach";
    else if (Bytes > Block->Address + Block->OriginalSize - Address)
      Problem = " runs past the end of its allocation";
    else if (Address % Alignment != 0)
      Problem = " is misaligned";
    else
      return untagged(reinterpret_cast<const char *>(Address));
    printError(Twine(Function) + ": " + Name + Problem);
    Owner.Faulted = Fault::BadAddress;
    return nullptr;
  }

  /// Returns member \p Index of the batch \p M, with a Start that the host can
  /// use.
  Matrix member(const char *Name, Matrix M, const Batch &Members,
                uint64_t Index) {
    if (M.Rows == 0 || M.Columns == 0)
      return M;
    uint64_t Size = M.elementBytes(), Address = addressOf(M.Start);
    if (!Members.IsListed)
      Address += Index * M.BatchPitch * Size;
    else if (const void *Entry = reach("an array of pointers",
                                       Address + (Index * sizeof Address),
                                       sizeof Address, sizeof Address))
      std::memcpy(&Address, Entry, sizeof Address);
    uint64_t Elements = llvm::SaturatingMultiplyAdd<uint64_t>(
        M.lines() - 1, M.Pitch, M.lineLength());
    M.Start =
        reach(Name, Address, llvm::SaturatingMultiply(Elements, Size), Size);
    return M;
  }

private:
  const char *Function;
  Context &Owner;
};

/// The factor alpha or beta, which may be in host or in device memory.
struct Scale {
  Scale(const char *Name, const void *Address, unsigned Type, bool IsOnDevice)
      : Name(Name), Address(addressOf(Address)), Type(Type),
        IsOnDevice(IsOnDevice) {
    if (!IsOnDevice && isReadable())
      OnHost = readNumber(Address, Type);
  }

  bool isReadable() const {
    return Address != 0 && (IsOnDevice || !(Address & DeviceTag));
  }

  cublasStatus_t check(const char *Function) const {
    if (isReadable())
      return Done;
    return refuse(Function, InvalidValue,
                  Twine(Name) + (Address ? " is in device memory, but the "
                                           "pointer mode is that of the host"
                                         : " is null"));
  }

  double value(Memory &From) const {
    if (!IsOnDevice)
      return OnHost;
    const void *Found =
        From.reach(Name, Address, sizeOfType(Type), sizeOfType(Type));
    return Found ? readNumber(Found, Type) : 0;
  }

  const char *Name;
  uint64_t Address;
  unsigned Type;
  bool IsOnDevice;
  double OnHost = 0;
};

cublasStatus_t submitWork(const char *Function, cudaStream_t Stream,
                          const std::function<void(Memory &)> &Run) {
  bool IsTaken = callPrivately([&] {
    return withStream(Stream, [&](Device &, const StreamSet::Stream &In) {
      return submit({[=, Owner = In.Owner] {
                      Memory DeviceMemory(Function, *Owner);
                      Run(DeviceMemory);
                    }},
                    Stream);
    });
  });
  return IsTaken ? Done : CUBLAS_STATUS_EXECUTION_FAILED;
}

} // namespace

cublasStatus_t enqueue(const char *Function, const Product &P,
                       bool ScalesAreOnDevice, cudaStream_t Stream) {
  if (P.D.Rows == 0 || P.D.Columns == 0 || P.Members.Count == 0)
    return Done;
  Scale Alpha("alpha", P.Alpha, P.ScaleType, ScalesAreOnDevice),
      Beta("beta", P.Beta, P.ScaleType, ScalesAreOnDevice);
  for (const Scale &Each : {Alpha, Beta})
    if (cublasStatus_t Error = Each.check(Function))
      return Error;
  if (!P.D.Start || (P.Bias.Columns && !P.Bias.Start) ||
      (P.Auxiliary.Columns && !P.Auxiliary.Start))
    return refuse(Function, InvalidValue, "a result or the bias is null");

  return submitWork(Function, Stream, [=](Memory &DeviceMemory) {
    double OfProduct = Alpha.value(DeviceMemory),
           OfSum = Beta.value(DeviceMemory);
    for (int64_t Index = 0; Index < P.Members.Count; ++Index) {
      Product One = P;
      auto Find = [&](const char *Name, Matrix &M) {
        M = DeviceMemory.member(Name, M, P.Members, Index);
      };
      if (OfProduct != 0) {
        Find("A", One.A);
        Find("B", One.B);
      }
      Find("the result", One.D);
      if (OfSum != 0)
        Find("C", One.C);
      Find("the bias", One.Bias);
      Find("the auxiliary result", One.Auxiliary);
      if (DeviceMemory.hasFaulted())
        return;
      multiply(One, OfProduct, OfSum);
    }
  });
}

cublasStatus_t enqueue(const char *Function, const Solve &S,
                       bool ScalesAreOnDevice, cudaStream_t Stream) {
  if (S.B.Rows == 0 || S.B.Columns == 0 || S.Members.Count == 0)
    return Done;
  Scale Alpha("alpha", S.Alpha, S.B.Type, ScalesAreOnDevice);
  if (cublasStatus_t Error = Alpha.check(Function))
    return Error;

  return submitWork(Function, Stream, [=](Memory &DeviceMemory) {
    double Factor = Alpha.value(DeviceMemory);
    for (int64_t Index = 0; Index < S.Members.Count; ++Index) {
      Solve One = S;
      if (Factor != 0)
        One.A = DeviceMemory.member("A", S.A, S.Members, Index);
      One.B = DeviceMemory.member("B", S.B, S.Members, Index);
      if (DeviceMemory.hasFaulted())
        return;
      solve(One, Factor);
    }
  });
}

} // namespace gputaint::blas

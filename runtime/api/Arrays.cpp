//===- Arrays.cpp - Arrays, and copies to and from them -------------------===//

#include "runtime/api/Arrays.h"

#include "runtime/api/Devices.h"

#include <algorithm>
#include <sys/mman.h>
#include <utility>

using namespace gputaint;
using namespace gputaint::api;

namespace {

class Arrays {
public:
  static Arrays &get() {
    static auto *const Instance = new Arrays;
    return *Instance;
  }

  void add(const Array &A) {
    remove(A.Handle);
    std::scoped_lock Lock(Mutex);
    ByRange[A.Range] = &(ByHandle[A.Handle] = A);
  }

  void remove(GPU(Array_const_t) Handle) {
    std::scoped_lock Lock(Mutex);
    if (auto Gone = ByHandle.extract(Handle)) {
      ByRange.erase(Gone.mapped().Range);
      munmap(Gone.mapped().Range, Gone.mapped().bytes());
    }
  }

  std::optional<Array> find(GPU(Array_const_t) Handle) {
    std::scoped_lock Lock(Mutex);
    auto Found = ByHandle.find(Handle);
    return Found == ByHandle.end() ? std::nullopt
                                   : std::optional(Found->second);
  }

  std::optional<Array> at(const void *Address) {
    std::scoped_lock Lock(Mutex);
    auto After = ByRange.upper_bound(Address);
    const Array *A =
        After == ByRange.begin() ? nullptr : std::prev(After)->second;
    return A && Address < A->Range + A->bytes() ? std::optional(*A)
                                                : std::nullopt;
  }

private:
  std::mutex Mutex;
  std::map<GPU(Array_const_t), Array> ByHandle;
  std::map<const void *, const Array *> ByRange;
};

} // namespace

Status api::arrayAllocated(Status Error, GPU(Array_t) * Out,
                           const GPU(ChannelFormatDesc) * Format,
                           GPU(Extent) Extent, unsigned Flags) {
  if (Error != Success)
    return Error;
  Arrays::get().remove(*Out);
  if (!isPlain(*Format) || Flags & SparseArrayFlags)
    return Tracker::get().unmodelled("a sparse or compressed array"), Success;
  Array A{*Out,
          *Format,
          {Extent.width, std::max<size_t>(Extent.height, 1),
           std::max<size_t>(Extent.depth, 1)},
          (Flags & GPU(ArrayLayered)) != 0,
          nullptr,
          currentDevice()};
  A.Range = static_cast<char *>(
      mmap(nullptr, A.bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (A.Range != MAP_FAILED) {
    Arrays::get().add(A);
    if (Tracker::get().allocated(A.Range, A.bytes(), Allocation::Array))
      return Success;
    Arrays::get().remove(*Out);
  }
  (void)REAL(FreeArray)(std::exchange(*Out, nullptr));
  setLastError(GPU(ErrorMemoryAllocation));
  return GPU(ErrorMemoryAllocation);
}

void api::freeingArray(GPU(Array_t) Handle) {
  if (std::optional A = Arrays::get().find(Handle))
    Tracker::get().freeing(A->Range, {Allocation::Array});
  Arrays::get().remove(Handle);
}

std::optional<Array> api::findArray(GPU(Array_const_t) Handle) {
  return Arrays::get().find(Handle);
}

bool api::resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes) {
  size_t Texel = 1;
  for (auto [Handle, Memory, At] :
       {std::tie(Copy.srcArray, Copy.srcPtr, Copy.srcPos),
        std::tie(Copy.dstArray, Copy.dstPtr, Copy.dstPos)}) {
    if (std::optional A = Arrays::get().find(Handle)) {
      Texel = InBytes ? 1 : A->texelBytes();
      Memory = A->laidOutAt(A->Range);
      At.x *= Texel;
    } else if (Handle) {
      return false;
    }
  }
  Copy.extent.width *= Texel;
  return true;
}

/// Zeros come from the host, which needs no room on the device.
bool api::zeroArray(uint64_t Begin) {
  std::optional A = Arrays::get().at(reinterpret_cast<void *>(Begin));
  if (!A)
    return false;
  Scope Hidden(A->Owner);
  void *Zeros =
      mmap(nullptr, A->bytes(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Zeros == MAP_FAILED)
    return false;
  GPU(Memcpy3DParms) Copy{};
  Copy.dstArray = A->Handle;
  Copy.srcPtr = A->laidOutAt(Zeros);
  Copy.extent = A->Extent;
  Copy.kind = GPU(MemcpyHostToDevice);
  Queue Own = Devices::get().find(A->Owner).Own;
  bool Done = REAL(Memcpy3DAsync)(&Copy, Own) == Success &&
              REAL(StreamSynchronize)(Own) == Success;
  munmap(Zeros, A->bytes());
  return Done;
}

/// The copy is made from a linear twin of the array.
bool api::deliverFromArray(const Transfer &T) {
  std::optional A = Arrays::get().at(T.From);
  if (!A || Arrays::get().at(T.To))
    return false;
  size_t Offset = static_cast<const char *>(T.From) - A->Range;
  KeepLastError Hidden;
  void *Twin = nullptr;
  if (T.fromSpan() > A->bytes() - Offset ||
      allocated(REAL_AS(Malloc, (void **, size_t))(&Twin, A->bytes()), &Twin,
                A->bytes(), Allocation::Symbol) != Success)
    return false;
  GPU(Memcpy3DParms) Copy{};
  Copy.srcArray = A->Handle;
  Copy.dstPtr = A->laidOutAt(Twin);
  Copy.extent = A->Extent;
  Copy.kind = GPU(MemcpyDeviceToDevice);
  bool Done = REAL(Memcpy3DAsync)(&Copy, static_cast<Queue>(T.In)) == Success;
  if (Done) {
    Tracker::get().transferred({Twin, A->Range, A->bytes(), 1, 0, 0, T.In});
    Transfer Rest = T;
    Rest.From = static_cast<char *>(Twin) + Offset;
    if (!Tracker::get().deliver(Rest))
      copyPlainly(Rest);
  }
  Tracker::get().erase(Twin, A->bytes());
  (void)release(Twin, {Allocation::Symbol}, [&] { return REAL(Free)(Twin); });
  return Done;
}

INTERPOSE(MallocArray,
          (GPU(Array_t) * Out, const GPU(ChannelFormatDesc) * Format,
           size_t Width, size_t Height, unsigned Flags),
          (Out, Format, Width, Height, Flags),
          arrayAllocated(Call(), Out, Format, {Width, Height, 0}, Flags))
INTERPOSE(Malloc3DArray,
          (GPU(Array_t) * Out, const GPU(ChannelFormatDesc) * Format,
           GPU(Extent) Extent, unsigned Flags),
          (Out, Format, Extent, Flags),
          arrayAllocated(Call(), Out, Format, Extent, Flags))
INTERPOSE(FreeArray, (GPU(Array_t) Handle), (Handle),
          (freeingArray(Handle), Call()))

INTERPOSE_SLICES(Memcpy2DToArray,
                 (GPU(Array_t) To, size_t X, size_t Y, const void *From,
                  size_t Pitch, size_t Width, size_t Rows,
                  GPU(MemcpyKind) Kind),
                 (To, X, Y, From, Pitch, Width, Rows, Kind),
                 between({To, X, Y}, {From, Pitch}, Width, Rows))
INTERPOSE_SLICES(Memcpy2DFromArray,
                 (void *To, size_t Pitch, GPU(Array_const_t) From, size_t X,
                  size_t Y, size_t Width, size_t Rows, GPU(MemcpyKind) Kind),
                 (To, Pitch, From, X, Y, Width, Rows, Kind),
                 between({To, Pitch}, {From, X, Y}, Width, Rows))
INTERPOSE_SLICES(MemcpyToArray,
                 (GPU(Array_t) To, size_t X, size_t Y, const void *From,
                  size_t Size, GPU(MemcpyKind) Kind),
                 (To, X, Y, From, Size, Kind),
                 between({To, X, Y}, {From, 0}, Size))
INTERPOSE_SLICES(MemcpyFromArray,
                 (void *To, GPU(Array_const_t) From, size_t X, size_t Y,
                  size_t Size, GPU(MemcpyKind) Kind),
                 (To, From, X, Y, Size, Kind),
                 between({To, 0}, {From, X, Y}, Size))
INTERPOSE_TWINS(
    Memcpy2DArrayToArray, _ptds,
    (GPU(Array_t) To, size_t ToX, size_t ToY, GPU(Array_const_t) From, size_t X,
     size_t Y, size_t Width, size_t Rows, GPU(MemcpyKind) Kind),
    (To, ToX, ToY, From, X, Y, Width, Rows, Kind),
    transfer(
        Call,
        [&] { return between({To, ToX, ToY}, {From, X, Y}, Width, Rows); },
        Default, true))

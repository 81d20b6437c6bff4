//===- Arrays.cpp - Arrays, and copies to and from them -------------------===//

#include "runtime/api/Arrays.h"

#include "common/DriverCopies.h"
#include "runtime/api/Allocation.h"
#include "runtime/api/Contexts.h"
#include "runtime/host/Blocking.h"

#include <algorithm>
#include <sys/mman.h>
#include <utility>

namespace gputaint::api {

namespace {

/// The live arrays, by handle and by reserved range. This class is thread-safe.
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

/// Records an array that the vendor has made. If there is no room for its
/// taint, this frees it, and reports out-of-memory as the vendor would.
Status arrayAllocated(GPU(Array_t) * Out, const GPU(ChannelFormatDesc) & Format,
                      GPU(Extent) Extent, unsigned Flags) {
  Arrays::get().remove(*Out);
  if (!isPlain(Format) || Flags & SparseArrayFlags) {
    reportUnmodelled("a sparse or compressed array");
    return Success;
  }
  Array A{*Out,
          Format,
          {Extent.width, std::max<size_t>(Extent.height, 1),
           std::max<size_t>(Extent.depth, 1)},
          (Flags & GPU(ArrayLayered)) != 0,
          nullptr,
          currentContext()};
  A.Range = static_cast<char *>(
      mmap(nullptr, A.bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (A.Range != MAP_FAILED) {
    Arrays::get().add(A);
    if (addAllocation(A.Range, A.bytes(), Allocation::Array))
      return Success;
    Arrays::get().remove(*Out);
  }
  (void)REAL(FreeArray)(std::exchange(*Out, nullptr));
  return setLastError(GPU(ErrorMemoryAllocation));
}

Status allocateArrayVolume(const Call &C, GPU(Array_t) * Out,
                           const GPU(ChannelFormatDesc) * Format,
                           GPU(Extent) Extent, unsigned Flags) {
  Status Error = C();
  return Error != Success ? Error : arrayAllocated(Out, *Format, Extent, Flags);
}

Status allocateArray(const Call &C, GPU(Array_t) * Out,
                     const GPU(ChannelFormatDesc) * Format, size_t Width,
                     size_t Height, unsigned Flags) {
  return allocateArrayVolume(C, Out, Format, {Width, Height, 0}, Flags);
}

/// Handles the driver API's forms, whose flags have the same values as the
/// runtime API's.
template <typename Description>
Status createArray(const Call &C, GPU(Array_t) * Out, const Description *As) {
  if (Status Error = C(); Error != Success)
    return Error;
  GPU(ChannelFormatDesc) Format = fromDriverFormat(As->Format, As->NumChannels);
  if constexpr (requires { As->Depth; })
    return arrayAllocated(Out, Format, {As->Width, As->Height, As->Depth},
                          As->Flags);
  return arrayAllocated(Out, Format, {As->Width, As->Height, 0}, 0);
}

Status freeArray(const Call &C, GPU(Array_t) Handle) {
  std::optional A = Arrays::get().find(Handle);
  Status Error =
      releaseAllocation(C, A ? A->Range : nullptr, {Allocation::Array});
  // Another thread may already have got the same handle for a new array, which
  // must not be removed.
  if (std::optional Now = Arrays::get().find(Handle);
      Error == Success && A && Now && Now->Range == A->Range)
    Arrays::get().remove(Handle);
  return Error;
}

/// One side of a copy, in linear memory or in an array. For an array, X counts
/// bytes. Pointer is null if the array is unknown.
struct End {
  End(const void *Pointer, size_t Pitch) : Pointer(Pointer), Pitch(Pitch) {}
  End(GPU(Array_const_t) Handle, size_t X, size_t Y) {
    if (std::optional A = findArray(Handle)) {
      Pitch = A->pitch();
      Pointer = A->Range + X + (Y * Pitch);
    }
  }

  const void *Pointer = nullptr;
  size_t Pitch = 0;
};

Slices between(End To, End From, size_t Width, size_t Rows = 1) {
  if (!To.Pointer || !From.Pointer)
    return std::nullopt;
  return {{{To.Pointer, From.Pointer, Width, Rows, To.Pitch, From.Pitch}}};
}

using Handle = GPU(Array_const_t);

Slices rowsToArray(Handle To, size_t X, size_t Y, const void *From,
                   size_t Pitch, size_t Width, size_t Rows, int /*Kind*/) {
  return between({To, X, Y}, {From, Pitch}, Width, Rows);
}
Slices rowsFromArray(void *To, size_t Pitch, Handle From, size_t X, size_t Y,
                     size_t Width, size_t Rows, int /*Kind*/) {
  return between({To, Pitch}, {From, X, Y}, Width, Rows);
}
Slices rowsBetweenArrays(Handle To, size_t ToX, size_t ToY, Handle From,
                         size_t X, size_t Y, size_t Width, size_t Rows,
                         int /*Kind*/) {
  return between({To, ToX, ToY}, {From, X, Y}, Width, Rows);
}
Slices toArray(Handle To, size_t X, size_t Y, const void *From, size_t Size,
               int /*Kind*/) {
  return between({To, X, Y}, {From, 0}, Size);
}
Slices fromArray(void *To, Handle From, size_t X, size_t Y, size_t Size,
                 int /*Kind*/) {
  return between({To, 0}, {From, X, Y}, Size);
}
[[maybe_unused]] Slices betweenArrays(Handle To, size_t ToX, size_t ToY,
                                      Handle From, size_t X, size_t Y,
                                      size_t Size, int /*Kind*/) {
  return between({To, ToX, ToY}, {From, X, Y}, Size);
}
Slices toFirstRow(Handle To, size_t X, const void *From, size_t Size) {
  return between({To, X, 0}, {From, 0}, Size);
}
Slices fromFirstRow(void *To, Handle From, size_t X, size_t Size) {
  return between({To, 0}, {From, X, 0}, Size);
}
Slices betweenFirstRows(Handle To, size_t ToX, Handle From, size_t X,
                        size_t Size) {
  return between({To, ToX, 0}, {From, X, 0}, Size);
}

} // namespace

std::optional<Array> findArray(GPU(Array_const_t) Handle) {
  return Arrays::get().find(Handle);
}

bool resolveArrays(GPU(Memcpy3DParms) & Copy, bool InBytes) {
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

/// The zeros are copied from the host, which needs no free memory on the
/// device.
bool zeroArray(uint64_t Begin) {
  std::optional A = Arrays::get().at(reinterpret_cast<void *>(Begin));
  if (!A)
    return false;
  HiddenCallScope Hidden(A->Owner);
  void *Zeros =
      mmap(nullptr, A->bytes(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (Zeros == MAP_FAILED)
    return false;
  GPU(Memcpy3DParms) Copy{};
  Copy.dstArray = A->Handle;
  Copy.srcPtr = A->laidOutAt(Zeros);
  Copy.extent = A->Extent;
  Copy.kind = GPU(MemcpyHostToDevice);
  VendorStream RuntimeStream = Contexts::get().find(A->Owner).RuntimeStream;
  bool Succeeded = REAL(Memcpy3DAsync)(&Copy, RuntimeStream) == Success &&
                   REAL(StreamSynchronize)(RuntimeStream) == Success;
  munmap(Zeros, A->bytes());
  return Succeeded;
}

/// The service kernel cannot read an array's data. So the array is first copied
/// to a twin in linear memory, and the program's copy is made from that.
bool deliverFromArray(Session &S, const Transfer &T) {
  std::optional A = Arrays::get().at(T.From);
  if (!A || Arrays::get().at(T.To) || !S->Mode.SecretsLive)
    return false;
  size_t Offset = static_cast<const char *>(T.From) - A->Range;
  if (T.fromSpan() > A->bytes() - Offset)
    return false;
  auto *Twin =
      reinterpret_cast<char *>(S->Vendor.allocate(A->bytes(), S.Context));
  // The twin is recorded as a variable, so that it does not shift the numbers
  // of the program's allocations.
  if (!Twin || !S->Allocations.add(S, Twin, A->bytes(), Allocation::Symbol)) {
    S->Vendor.discard(addressOf(Twin), S.Context);
    return false;
  }
  GPU(Memcpy3DParms) Copy{};
  Copy.srcArray = A->Handle;
  Copy.dstPtr = A->laidOutAt(Twin);
  Copy.extent = A->Extent;
  Copy.kind = GPU(MemcpyDeviceToDevice);
  bool Succeeded = S.unlocked([&] {
    HiddenCallScope Hidden(HiddenCallScope::Current);
    return REAL(Memcpy3DAsync)(&Copy, static_cast<VendorStream>(T.In)) ==
           Success;
  });
  if (Succeeded) {
    transfers::follow(S, {Twin, A->Range, A->bytes(), 1, 0, 0, T.In});
    Transfer Rest = T;
    Rest.From = Twin + Offset;
    if (!gputaint::blocking::deliver(S, Rest))
      copyPlainly(S, Rest);
  }
  ContextTable::waitForStream(S, T.In);
  S->Findings.flush(S);
  S->Vendor.fill(addressOf(Twin), 0, A->bytes(), S.Context);
  if (std::shared_ptr OfTwin = S->Allocations.startingAt(addressOf(Twin)))
    S->Allocations.forget(S, *OfTwin);
  S->Vendor.discard(addressOf(Twin), S.Context);
  // Free the twin now, although that waits. Such copies are rare, and each
  // would otherwise keep a whole array's worth of memory.
  S.unlocked([&] { S->Vendor.releaseDiscarded(S.Context); });
  return Succeeded;
}

#define VENDOR_CALLS_OF_ARRAYS
#include "common/VendorCalls.def"

} // namespace gputaint::api

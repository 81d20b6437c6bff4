//===- Copies.cpp - Describes and follows copies and fills ----------------===//

#include "runtime/api/Copies.h"

#include "common/BatchedCopies.h"
#include "common/DriverCopies.h"
#include "runtime/api/Arrays.h"
#include "runtime/api/Contexts.h"
#include "runtime/api/CopyNodes.h"
#include "runtime/host/Blocking.h"
#include "runtime/host/Ranks.h"
#include "runtime/host/Staging.h"

#include <algorithm>

namespace gputaint::api {

namespace {

/// Returns one transfer for each slice of a 3D copy or fill, or a single
/// transfer if the slices have no rows between them.
std::vector<Transfer> slicesOf(const GPU(PitchedPtr) & To, GPU(Pos) ToAt,
                               const GPU(PitchedPtr) & From, GPU(Pos) FromAt,
                               GPU(Extent) Size) {
  auto Slice = [](const GPU(PitchedPtr) & Memory, GPU(Pos) At,
                  size_t Z) -> const void * {
    return Memory.ptr
               ? static_cast<char *>(Memory.ptr) + At.x +
                     (Memory.pitch * (At.y + (Memory.ysize * (At.z + Z))))
               : nullptr;
  };
  bool Dense =
      To.ysize == Size.height && (!From.ptr || From.ysize == Size.height);
  size_t AtOnce = Dense ? Size.depth : 1;
  std::vector<Transfer> Slices;
  for (size_t Z = 0; Z < Size.depth; Z += AtOnce)
    Slices.push_back({Slice(To, ToAt, Z), Slice(From, FromAt, Z), Size.width,
                      Size.height * AtOnce, To.pitch, From.pitch});
  return Slices;
}

/// Describes a 3D copy. With \p InBytes, the columns of an array count bytes
/// and not texels.
Slices slicesOf(GPU(Memcpy3DParms) Copy, bool InBytes) {
  if ((Copy.srcArray || Copy.dstArray) && !resolveArrays(Copy, InBytes))
    return std::nullopt;
  return slicesOf(Copy.dstPtr, Copy.dstPos, Copy.srcPtr, Copy.srcPos,
                  Copy.extent);
}

/// Returns the device address at \p Offset in a variable, and links its module.
/// That may wait, but the vendor is about to load the module anyway.
const void *inSymbol(const void *Symbol, size_t Offset) {
  Session S(Session::OnDevice);
  if (S.Context < 0)
    return nullptr;
  S->Modules.linkOwnerOf(S, Symbol);
  return reinterpret_cast<void *>(S.unlocked([&] {
    return S->Vendor.symbolAddress(Symbol, S.Context);
  }) + Offset);
}

std::vector<Transfer> partsOf(Session &S, const std::vector<Transfer> &All,
                              VendorStream In, bool Blocking) {
  std::vector<Transfer> Parts;
  for (Transfer Each : All) {
    Each.In = In;
    Each.Blocking = Blocking;
    std::ranges::copy(transfers::splitAtMappings(S, Each),
                      std::back_inserter(Parts));
  }
  return Parts;
}

/// Makes all the transfers of a call in the vendor's place, if any of them must
/// withhold a leak. Returns whether it has done so.
bool deliver(Session &S, std::vector<Transfer> Parts) {
  if (std::erase_if(Parts, [&](const Transfer &T) {
        return deliverFromArray(S, T) || gputaint::blocking::deliver(S, T);
      }) == 0)
    return false;
  for (const Transfer &Rest : Parts)
    copyPlainly(S, Rest);
  return true;
}

/// Follows a copy that a communication library has made for its own purposes.
/// Only a copy from the device into unguarded memory is followed. That cannot
/// make a finding, and lets the library's own device buffers be erased.
Status copyForLibrary(Status Error, const Slices &What, VendorStream In,
                      bool Blocking) {
  if (Error != Success || !What || !Runtime::get().Mode.followsCopies())
    return Error;
  Session S(Session::OnDeviceWithStack);
  for (const Transfer &Part : partsOf(S, *What, In, Blocking)) {
    Location To = S->Allocations.locate(Part.To, Part.toSpan()),
             From = S->Allocations.locate(Part.From, Part.fromSpan());
    if (To && From && !To.In->HasGuards && !From.In->isOnHost())
      transfers::follow(S, Part);
  }
  return Success;
}

/// Reports a copy from device memory that comes after the erasure at exit. That
/// happens in an exit handler which was registered before the vendor's library
/// started, and so runs after the runtime's.
void checkCopyAfterExit(const Slices &What) {
  Session S(Session::WithStack);
  if (!What || (!S->Mode.SecretsLive && !S->Mode.erasesWhole()) ||
      std::ranges::none_of(*What, [&](const Transfer &T) {
        return bool(S->Allocations.locate(T.From, 1));
      }))
    return;
  S->Findings.reportUntracked(
      S,
      concat(
          "device memory was copied after the runtime's work at exit",
          S->Mode.erases() ? ", and may have been erased" : "",
          "; use the GPU before registering the exit handler or destructor"));
}

Slices linearUntyped(void *To, const void *From, size_t Size) {
  return {{{To, From, Size}}};
}

Slices betweenDevices(void *To, int /*ToDevice*/, const void *From,
                      int /*FromDevice*/, size_t Size) {
  return linearUntyped(To, From, Size);
}

[[maybe_unused]] Slices betweenContexts(void *To, void * /*ToContext*/,
                                        const void *From,
                                        void * /*FromContext*/, size_t Size) {
  return linearUntyped(To, From, Size);
}

Slices rows(void *To, size_t ToPitch, const void *From, size_t FromPitch,
            size_t Width, size_t Rows, int /*Kind*/) {
  return {{{To, From, Width, Rows, ToPitch, FromPitch}}};
}

Slices volumeBetweenDevices(const PeerCopy *Copy) {
  return Copy ? slicesOf(Copy->withoutDevices(), false) : std::nullopt;
}

/// Describes a copy that is given in one of the driver API's structures.
template <typename Description> Slices described(const Description *Copy) {
#ifdef __HIP_PLATFORM_AMD__
  // ROCm 6 changed these structures, and renumbered their memory types. A
  // runtime that was built with the headers of ROCm 5 cannot read those of ROCm
  // 6, or the reverse. This check can go when ROCm 5's headers are no longer
  // used.
  constexpr int Rocm6 = 60'000'000;
  KeepLastError Hidden;
  if (int Version = 0; REAL(RuntimeGetVersion)(&Version) != Success ||
                       (Version < Rocm6) != (HIP_VERSION < Rocm6))
    return std::nullopt;
#endif
  return Copy ? slicesOf(fromDriverCopy(*Copy, HostMemoryType, ArrayMemoryType),
                         true)
              : std::nullopt;
}

template <size_t WordBytes> Slices fill(void *To, int /*Value*/, size_t Count) {
  return {{{To, nullptr, Count * WordBytes}}};
}

template <size_t WordBytes>
Slices fillRows(void *To, size_t Pitch, int /*Value*/, size_t Count,
                size_t Rows) {
  return {{{To, nullptr, Count * WordBytes, Rows, Pitch}}};
}

Slices fillVolume(GPU(PitchedPtr) To, int /*Value*/, GPU(Extent) Size) {
  return slicesOf(To, {}, {}, {}, Size);
}

/// Handles cudaMemcpyPeer. That call does not wait, but later work on either
/// device comes after it. The service kernel runs on only one of them, so a
/// copy between two devices is treated as blocking.
Status copyBetweenDevices(const Call &C, void *To, int ToDevice,
                          const void *From, int FromDevice, size_t Size) {
  return transfer(C, linearUntyped(To, From, Size), C.stream(),
                  ToDevice != FromDevice);
}

[[maybe_unused]] Status copyAndWait(const Call &C, void *To, const void *From,
                                    size_t Size, int /*Kind*/,
                                    VendorStream In) {
  return transfer(C, linearUntyped(To, From, Size), C.stream(In), true);
}

} // namespace

Slices linear(void *To, const void *From, size_t Size, int /*Kind*/) {
  return linearUntyped(To, From, Size);
}

Slices toSymbol(const void *Symbol, const void *From, size_t Size,
                size_t Offset, int /*Kind*/) {
  return {{{inSymbol(Symbol, Offset), From, Size}}};
}

Slices fromSymbol(void *To, const void *Symbol, size_t Size, size_t Offset,
                  int /*Kind*/) {
  return {{{To, inSymbol(Symbol, Offset), Size}}};
}

Slices volume(const GPU(Memcpy3DParms) * Copy) {
  return Copy ? slicesOf(*Copy, false) : std::nullopt;
}

void copyPlainly(Session &S, const Transfer &T) {
  auto *In = static_cast<VendorStream>(T.In);
  if (S.unlocked([&] {
        return REAL(Memcpy2DAsync)(const_cast<void *>(T.To),
                                   std::max(T.ToPitch, T.Width), T.From,
                                   std::max(T.FromPitch, T.Width), T.Width,
                                   T.Rows, GPU(MemcpyDefault), In) == Success &&
               (!T.Blocking || REAL(StreamSynchronize)(In) == Success);
      }))
    transfers::follow(S, T);
}

static Status callAndFollow(const Call &C, const Slices &What, VendorStream In,
                            bool Blocking) {
  const Runtime &State = Runtime::get();
  if (State.Mode.HasFinished)
    checkCopyAfterExit(What);
  if (!State.Mode.tracks() || State.Mode.HasFinished)
    return C();
  if (!Blocking && isCapturing(In))
    return copyCaptured(C(), In, What);
  if (ranks::isInLibrary())
    return copyForLibrary(C(), What, In, Blocking);

  std::optional<ContextTable::Moment> Start;
  if (What && (State.Launches.HasPolled ||
               (State.Settings.withholds() && State.Mode.followsCopies()))) {
    Session S(Session::OnDeviceWithStack);
    std::vector<Transfer> Parts = partsOf(S, *What, In, Blocking);
    if (State.Settings.withholds() && deliver(S, Parts))
      return Success;
    for (const Transfer &Part : Parts)
      transfers::addTaintEarly(S, Part);
    if (Blocking && !S->Pending.polling().empty())
      Start = ContextTable::now(S);
  }
  Status Error = C();
  if (Error != Success || (!State.Mode.followsCopies() && !Start))
    return Error;
  Session S(Session::OnDeviceWithStack);
  if (!What) {
    S->Findings.reportUnmodelled(S, "a copy with an unknown array or layout");
    return Success;
  }
  // A blocking copy to the host is also a wait for its stream, and is the only
  // way in which many programs wait for their kernels.
  if (Start && !What->empty() && What->front().From &&
      !S->Vendor.isDeviceMemory(What->front().To))
    S->Contexts.onWaitFinished(S, *Start, S.Context, In);
  if (State.Mode.followsCopies())
    for (const Transfer &Part : partsOf(S, *What, In, Blocking))
      transfers::follow(S, Part);
  return Success;
}

Status transfer(const Call &C, const Slices &What, VendorStream In,
                bool Blocking) {
  Status Error = callAndFollow(C, What, In, Blocking);
  if (Runtime &State = Runtime::get(); Error == Success && Blocking &&
                                       staging::isInUse() &&
                                       State.Mode.isActive())
    State.Vendor.synchronize(In);
  return Error;
}

#define VENDOR_CALLS_OF_COPIES
#include "common/VendorCalls.def"

} // namespace gputaint::api

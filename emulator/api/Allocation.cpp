//===- Allocation.cpp - Allocations and frees -----------------------------===//
//
// The memory itself is managed by device/Heap.h. This file adds the vendors'
// rules: which calls a capture forbids, what a free waits for, and when memory
// that was freed in a stream may be handed out again.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Captures.h"

using namespace gputaint::emu;
using Kind = Heap::Kind;

namespace {

/// The blocks whose asynchronous free is still waiting in its stream. Only that
/// stream may allocate them again, because only there is the new use sure to
/// come after the old.
struct PendingFrees {
  std::mutex Mutex;
  /// The number of each block's latest free. A block may be reused and freed
  /// again before the first free runs, which must then do nothing.
  std::map<uint64_t, uint64_t> ByAddress;
  /// The stream, size and address of each such block that came from a pool.
  std::set<std::array<uint64_t, 3>> Reusable;
  uint64_t Count = 0;
};

PendingFrees &pendingFrees() {
  static auto *const All = new PendingFrees;
  return *All;
}

/// Returns the block at \p Pointer if it is one of these \p Types, and has not
/// been freed.
std::optional<Heap::Block> liveBlock(Device &D, const void *Pointer,
                                     std::initializer_list<Kind> Types) {
  std::scoped_lock Lock(pendingFrees().Mutex);
  std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer));
  return B && B->Address == addressOf(Pointer) &&
                 llvm::is_contained(Types, B->Type) &&
                 !pendingFrees().ByAddress.contains(B->Address)
             ? B
             : std::nullopt;
}

void freeInStream(Device &D, const StreamSet::Stream &In,
                  const Heap::Block &B) {
  PendingFrees &All = pendingFrees();
  std::array<uint64_t, 3> Offer{In.Id, B.OriginalSize, B.Address};
  std::unique_lock Lock(All.Mutex);
  uint64_t Number = All.ByAddress[B.Address] = ++All.Count;
  if (B.Type == Kind::Pooled)
    All.Reusable.insert(Offer);
  Lock.unlock();
  D.Streams.submit(In, [=, &D, &All] {
    std::scoped_lock Lock(All.Mutex);
    auto Found = All.ByAddress.find(B.Address);
    if (Found == All.ByAddress.end() || Found->second != Number)
      return;
    All.ByAddress.erase(Found);
    All.Reusable.erase(Offer);
    D.Memory.release(B.Address);
  });
}

/// Takes back the smallest block of at least \p Size bytes whose free is
/// pending in \p In, and returns its address. Returns 0 if there is none.
uint64_t reuseFreed(Device &D, const StreamSet::Stream &In, size_t Size) {
  PendingFrees &All = pendingFrees();
  std::scoped_lock Lock(All.Mutex);
  auto Found = All.Reusable.lower_bound({In.Id, Size, 0});
  if (Found == All.Reusable.end())
    return 0;
  auto [Stream, OriginalSize, Address] = *Found;
  if (Stream != In.Id || !D.Memory.reuse(Address, Size))
    return 0;
  All.Reusable.erase(Found);
  All.ByAddress.erase(Address);
  return Address;
}

/// Stores the result of \p Allocate in \p Out. An allocation of no bytes gives
/// null, and the one that the option `fail_allocation` names fails.
Status provide(Device &D, void **Out, size_t Size,
               llvm::function_ref<uint64_t()> Allocate) {
  if (!Out)
    return GPU(ErrorInvalidValue);
  static std::atomic<uint64_t> Count;
  *Out = Size && ++Count != D.Settings.FailedAllocation
             ? reinterpret_cast<void *>(Allocate())
             : nullptr;
  return *Out || !Size ? Success : GPU(ErrorMemoryAllocation);
}

} // namespace

Status gputaint::emu::allocate(void **Out, size_t Size, Kind Type) {
  return call([&](Device &D) {
    if (Status Error = checkUnsafeCall())
      return Error;
    return provide(D, Out, Size, [&] { return D.Memory.allocate(Size, Type); });
  });
}

Status gputaint::emu::release(void *Pointer, std::initializer_list<Kind> Types,
                              Status IfUnknown) {
  return call([&](Device &D) {
    if (Status Error = checkUnsafeCall(); Error || !Pointer)
      return Error;
    std::optional<Heap::Block> B = liveBlock(D, Pointer, Types);
    if (!B)
      return IfUnknown;
    if (B->Type != Kind::Pooled || !PoolsOutliveContexts)
      D.Streams.waitForAll(*B->Owner);
    D.Memory.release(B->Address);
    return stickyError(*CurrentContext);
  });
}

EMULATOR_EXPORT Status GPU(Malloc)(void **Out, size_t Size) {
  return allocate(Out, Size, Kind::Device);
}

EMULATOR_EXPORT Status GPU(MallocPitch)(void **Out, size_t *Pitch, size_t Width,
                                        size_t Height) {
  if (Status Error = succeedWith(Pitch, llvm::alignTo(Width, 512)))
    return Error;
  return allocate(Out, llvm::SaturatingMultiply(*Pitch, Height), Kind::Device);
}

EMULATOR_EXPORT Status GPU(MallocAsync)(void **Out, size_t Size,
                                        GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    if (isCapturing(In))
      return GPU(ErrorNotSupported);
    return provide(D, Out, Size, [&] {
      uint64_t Address = reuseFreed(D, In, Size);
      if (!Address)
        Address = D.Memory.allocate(Size, Kind::Pooled);
      D.Memory.setOwner(Address, *In.Owner);
      return Address;
    });
  });
}

EMULATOR_EXPORT Status GPU(MallocManaged)(void **Out, size_t Size,
                                          unsigned /*Flags*/) {
  return allocate(Out, Size, Kind::Managed);
}

EMULATOR_EXPORT Status GPU(MallocHost)(void **Out, size_t Size) {
  return allocate(Out, Size, Kind::Pinned);
}

EMULATOR_EXPORT Status GPU(HostAlloc)(void **Out, size_t Size,
                                      unsigned /*Flags*/) {
  return allocate(Out, Size, Kind::Pinned);
}

EMULATOR_EXPORT Status GPU(HostRegister)(void *Pointer, size_t Size,
                                         unsigned /*Flags*/) {
  return call([&](Device &D) {
    if (!Pointer || !Size || addressOf(Pointer) & DeviceTag)
      return GPU(ErrorInvalidValue);
    if (Status Error = checkUnsafeCall())
      return Error;
    return D.Memory.adopt(addressOf(Pointer), Size, Kind::Registered)
               ? Success
               : GPU(ErrorHostMemoryAlreadyRegistered);
  });
}

EMULATOR_EXPORT Status GPU(FreeAsync)(void *Pointer, GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &D, const StreamSet::Stream &In) {
    if (isCapturing(In))
      return GPU(ErrorNotSupported);
    std::optional<Heap::Block> B =
        liveBlock(D, Pointer, {Kind::Device, Kind::Pooled});
    if (B)
      freeInStream(D, In, *B);
    return B || !Pointer ? Success : GPU(ErrorInvalidValue);
  });
}

EMULATOR_EXPORT Status GPU(HostUnregister)(void *Pointer) {
  return release(Pointer, {Kind::Registered},
                 GPU(ErrorHostMemoryNotRegistered));
}

EMULATOR_EXPORT Status GPU(HostGetDevicePointer)(void **Out, void *Host,
                                                 unsigned Flags) {
  return call([&](Device &D) {
    bool Mapped =
        !(addressOf(Host) & DeviceTag) && D.Memory.find(addressOf(Host));
    return Mapped && Flags == 0 ? setOutput(Out, Host) : GPU(ErrorInvalidValue);
  });
}

EMULATOR_EXPORT Status GPU(MemGetInfo)(size_t *Free, size_t *Total) {
  return call([&](Device &D) {
    (void)setOutput(Free, D.Memory.available());
    (void)setOutput(Total, D.Memory.capacity());
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(GetSymbolAddress)(void **Out, const void *Symbol) {
  return call([&](Device &D) {
    Variable Found{};
    Status Error = findSymbol(D, Symbol, Found);
    return Error ? Error
                 : setOutput(Out, reinterpret_cast<void *>(Found.Address));
  });
}

EMULATOR_EXPORT Status GPU(GetSymbolSize)(size_t *Out, const void *Symbol) {
  return call([&](Device &D) {
    Variable Found{};
    Status Error = findSymbol(D, Symbol, Found);
    return Error ? Error : setOutput(Out, Found.Size);
  });
}

EMULATOR_EXPORT Status GPU(Malloc3D)(GPU(PitchedPtr) * Out, GPU(Extent) Size) {
  if (Status Error = succeedWith(
          Out, GPU(PitchedPtr){nullptr, 0, Size.width, Size.height}))
    return Error;
  return GPU(MallocPitch)(&Out->ptr, &Out->pitch, Size.width,
                          llvm::SaturatingMultiply(Size.height, Size.depth));
}

// All pools are the same pool, which keeps no memory once a free has run.
EMULATOR_EXPORT Status GPU(DeviceGetDefaultMemPool)(GPU(MemPool_t) * Out,
                                                    int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    return setOutput(Out, reinterpret_cast<GPU(MemPool_t)>(&D.Memory));
  });
}
EMULATOR_EXPORT Status GPU(MemPoolCreate)(GPU(MemPool_t) * Out,
                                          const GPU(MemPoolProps) *
                                          /*Properties*/) {
  return GPU(DeviceGetDefaultMemPool)(Out, 0);
}
EMULATOR_EXPORT Status GPU(MemPoolDestroy)(GPU(MemPool_t) /*Pool*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(MemPoolTrimTo)(GPU(MemPool_t) /*Pool*/,
                                          size_t /*Kept*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(MemPoolSetAttribute)(GPU(MemPool_t) /*Pool*/,
                                                GPU(MemPoolAttr) /*Attribute*/,
                                                void * /*Value*/) {
  return succeed();
}
EMULATOR_EXPORT Status GPU(MallocFromPoolAsync)(void **Out, size_t Size,
                                                GPU(MemPool_t) /*Pool*/,
                                                GPU(Stream_t) Stream) {
  return GPU(MallocAsync)(Out, Size, Stream);
}

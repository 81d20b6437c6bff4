//===- Allocation.cpp - Allocations and frees -----------------------------===//

#include "emulator/api/Call.h"

using namespace gputaint::emu;
using Kind = Heap::Kind;

namespace {

bool isBlock(Device &D, const void *Pointer,
             std::initializer_list<Kind> Types) {
  std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer));
  return B && B->Address == addressOf(Pointer) &&
         llvm::is_contained(Types, B->Type);
}

} // namespace

Status gputaint::emu::allocate(void **Out, size_t Size, Kind Type) {
  return call([&](Device &D) {
    if (!Out)
      return GPU(ErrorInvalidValue);
    static std::atomic<uint64_t> Count;
    *Out = Size && ++Count != D.Settings.FailedAllocation
               ? reinterpret_cast<void *>(D.Memory.allocate(Size, Type))
               : nullptr;
    return *Out || !Size ? Success : GPU(ErrorMemoryAllocation);
  });
}

Status gputaint::emu::release(void *Pointer, std::initializer_list<Kind> Types,
                              Status IfUnknown) {
  return call([&](Device &D) {
    if (!Pointer)
      return Success;
    if (!isBlock(D, Pointer, Types))
      return IfUnknown;
    D.Work.waitForAll();
    D.Memory.release(addressOf(Pointer));
    return stickyError(D);
  });
}

EMULATOR_EXPORT Status GPU(Malloc)(void **Out, size_t Size) {
  return allocate(Out, Size, Kind::Device);
}

EMULATOR_EXPORT Status GPU(MallocPitch)(void **Out, size_t *Pitch, size_t Width,
                                        size_t Height) {
  if (Status Error = answer(Pitch, llvm::alignTo(Width, 512)))
    return Error;
  return allocate(Out, llvm::SaturatingMultiply(*Pitch, Height), Kind::Device);
}

EMULATOR_EXPORT Status GPU(MallocAsync)(void **Out, size_t Size,
                                        GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &, Queue::StreamId Id) {
    return isCapturing(Id) ? GPU(ErrorNotSupported)
                           : allocate(Out, Size, Kind::Device);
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
    return D.Memory.registerHost(addressOf(Pointer), Size)
               ? Success
               : GPU(ErrorHostMemoryAlreadyRegistered);
  });
}

EMULATOR_EXPORT Status GPU(FreeAsync)(void *Pointer, GPU(Stream_t) Stream) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (Pointer && !isBlock(D, Pointer, {Kind::Device}))
      return GPU(ErrorInvalidValue);
    D.submit(Id, [&D, Pointer] { D.Memory.release(addressOf(Pointer)); });
    return Success;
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
    return Mapped && Flags == 0 ? give(Out, Host) : GPU(ErrorInvalidValue);
  });
}

EMULATOR_EXPORT Status GPU(MemGetInfo)(size_t *Free, size_t *Total) {
  return call([&](Device &D) {
    (void)give(Free, D.Memory.available());
    (void)give(Total, D.Memory.capacity());
    return Success;
  });
}

EMULATOR_EXPORT Status GPU(GetSymbolAddress)(void **Out, const void *Symbol) {
  return call([&](Device &D) {
    Variable Found{};
    Status Error = findSymbol(D, Symbol, Found);
    return Error ? Error : give(Out, reinterpret_cast<void *>(Found.Address));
  });
}

EMULATOR_EXPORT Status GPU(GetSymbolSize)(size_t *Out, const void *Symbol) {
  return call([&](Device &D) {
    Variable Found{};
    Status Error = findSymbol(D, Symbol, Found);
    return Error ? Error : give(Out, Found.Size);
  });
}

EMULATOR_EXPORT Status GPU(Malloc3D)(GPU(PitchedPtr) * Out, GPU(Extent) Size) {
  if (Status Error =
          answer(Out, GPU(PitchedPtr){nullptr, 0, Size.width, Size.height}))
    return Error;
  return GPU(MallocPitch)(&Out->ptr, &Out->pitch, Size.width,
                          llvm::SaturatingMultiply(Size.height, Size.depth));
}

// There is one pool, and it keeps nothing back.
EMULATOR_EXPORT Status GPU(DeviceGetDefaultMemPool)(GPU(MemPool_t) * Out,
                                                    int Ordinal) {
  return onDevice(Ordinal, [&](Device &D) {
    return give(Out, reinterpret_cast<GPU(MemPool_t)>(&D.Memory));
  });
}
EMULATOR_EXPORT Status GPU(MemPoolCreate)(
    GPU(MemPool_t) * Out, const GPU(MemPoolProps) * /*Properties*/) {
  return GPU(DeviceGetDefaultMemPool)(Out, 0);
}
EMULATOR_EXPORT Status GPU(MemPoolDestroy)(GPU(MemPool_t) /*Pool*/) {
  return accept();
}
EMULATOR_EXPORT Status GPU(MemPoolTrimTo)(GPU(MemPool_t) /*Pool*/,
                                          size_t /*Kept*/) {
  return accept();
}
EMULATOR_EXPORT Status GPU(MemPoolSetAttribute)(GPU(MemPool_t) /*Pool*/,
                                                GPU(MemPoolAttr) /*Attribute*/,
                                                void * /*Value*/) {
  return accept();
}
EMULATOR_EXPORT Status GPU(MallocFromPoolAsync)(void **Out, size_t Size,
                                                GPU(MemPool_t) /*Pool*/,
                                                GPU(Stream_t) Stream) {
  return GPU(MallocAsync)(Out, Size, Stream);
}

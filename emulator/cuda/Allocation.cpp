//===- Allocation.cpp - cudaMalloc and its kin ----------------------------===//

#include "emulator/cuda/Call.h"

using namespace gputaint::emu;
using Kind = Heap::Kind;

namespace {

cudaError_t allocate(void **Out, size_t Size, Kind Type) {
  return call([&](Device &D) {
    if (!Out)
      return cudaErrorInvalidValue;
    *Out = Size ? reinterpret_cast<void *>(D.Memory.allocate(Size, Type))
                : nullptr;
    return *Out || !Size ? cudaSuccess : cudaErrorMemoryAllocation;
  });
}

bool isBlock(Device &D, const void *Pointer,
             std::initializer_list<Kind> Types) {
  std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer));
  return B && B->Address == addressOf(Pointer) &&
         llvm::is_contained(Types, B->Type);
}

cudaError_t release(void *Pointer, std::initializer_list<Kind> Types,
                    cudaError_t IfUnknown = cudaErrorInvalidValue) {
  return call([&](Device &D) {
    if (!Pointer)
      return cudaSuccess;
    if (!isBlock(D, Pointer, Types))
      return IfUnknown;
    D.Work.waitForAll();
    D.Memory.release(addressOf(Pointer));
    return stickyError(D);
  });
}

} // namespace

cudaError_t cudaMalloc(void **Out, size_t Size) {
  return allocate(Out, Size, Kind::Device);
}

cudaError_t cudaMallocPitch(void **Out, size_t *Pitch, size_t Width,
                            size_t Height) {
  if (cudaError_t Error = answer(Pitch, llvm::alignTo(Width, 512)))
    return Error;
  return allocate(Out, llvm::SaturatingMultiply(*Pitch, Height), Kind::Device);
}

cudaError_t cudaMallocAsync(void **Out, size_t Size, cudaStream_t Stream) {
  return call(Stream, [&](Device &, Queue::StreamId) {
    return allocate(Out, Size, Kind::Device);
  });
}

cudaError_t cudaMallocManaged(void **Out, size_t Size, unsigned /*Flags*/) {
  return allocate(Out, Size, Kind::Managed);
}

cudaError_t cudaMallocHost(void **Out, size_t Size) {
  return allocate(Out, Size, Kind::Pinned);
}

cudaError_t cudaHostAlloc(void **Out, size_t Size, unsigned /*Flags*/) {
  return allocate(Out, Size, Kind::Pinned);
}

cudaError_t cudaHostRegister(void *Pointer, size_t Size, unsigned /*Flags*/) {
  return call([&](Device &D) {
    if (!Pointer || !Size || addressOf(Pointer) & DeviceTag)
      return cudaErrorInvalidValue;
    return D.Memory.registerHost(addressOf(Pointer), Size)
               ? cudaSuccess
               : cudaErrorHostMemoryAlreadyRegistered;
  });
}

cudaError_t cudaFree(void *Pointer) {
  return release(Pointer, {Kind::Device, Kind::Managed});
}

cudaError_t cudaFreeAsync(void *Pointer, cudaStream_t Stream) {
  return call(Stream, [&](Device &D, Queue::StreamId Id) {
    if (Pointer && !isBlock(D, Pointer, {Kind::Device}))
      return cudaErrorInvalidValue;
    D.submit(Id, [&D, Pointer] { D.Memory.release(addressOf(Pointer)); });
    return cudaSuccess;
  });
}

cudaError_t cudaFreeHost(void *Pointer) {
  return release(Pointer, {Kind::Pinned});
}

cudaError_t cudaHostUnregister(void *Pointer) {
  return release(Pointer, {Kind::Registered}, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void **Out, void *Host, unsigned Flags) {
  return call([&](Device &D) {
    bool Mapped =
        !(addressOf(Host) & DeviceTag) && D.Memory.find(addressOf(Host));
    return Mapped && Flags == 0 ? give(Out, Host) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *Out,
                                     const void *Pointer) {
  return call([&](Device &D) {
    cudaPointerAttributes Result = {};
    Result.device = cudaInvalidDeviceId;
    if (std::optional<Heap::Block> B = D.Memory.find(addressOf(Pointer))) {
      Result.type = cudaMemoryTypeDevice;
      Result.device = 0;
      Result.devicePointer = const_cast<void *>(Pointer);
      if (!(B->Address & DeviceTag)) {
        Result.type = B->Type == Kind::Managed ? cudaMemoryTypeManaged
                                               : cudaMemoryTypeHost;
        Result.hostPointer = Result.devicePointer;
      }
    }
    return give(Out, Result);
  });
}

cudaError_t cudaMemGetInfo(size_t *Free, size_t *Total) {
  return call([&](Device &D) {
    give(Free, D.Memory.available());
    give(Total, D.Memory.capacity());
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolAddress(void **Out, const void *Symbol) {
  return call([&](Device &D) {
    Variable Found{};
    cudaError_t Error = findSymbol(D, Symbol, Found);
    return Error ? Error : give(Out, reinterpret_cast<void *>(Found.Address));
  });
}

cudaError_t cudaGetSymbolSize(size_t *Out, const void *Symbol) {
  return call([&](Device &D) {
    Variable Found{};
    cudaError_t Error = findSymbol(D, Symbol, Found);
    return Error ? Error : give(Out, Found.Size);
  });
}

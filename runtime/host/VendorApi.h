//===- VendorApi.h - What the runtime needs of a vendor ---------*- C++ -*-===//
//
// VendorApi is the only way in which runtime/host reaches CUDA or HIP.
// runtime/api/VendorApi.cpp implements it, and unit tests replace it with a
// fake.
//
// The runtime knows each context of the program by a number. A device's primary
// context, which is the only kind that HIP has, has the device's ordinal as its
// number. The contexts that can share one taint map are called members.
//
// The program does not notice these calls: they bypass the runtime's own
// handlers, keep its last error, and do not disturb a stream capture. They are
// of two kinds. Those that may wait for the program's work, or for the dynamic
// loader, must be made without the runtime's lock. The others only allocate, or
// use the runtime's own stream, in which the program has no work, and so may be
// made with the lock held.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_VENDORAPI_H
#define GPUTAINT_RUNTIME_HOST_VENDORAPI_H

#include "common/abi/Service.h"

#include <cstddef>
#include <string>
#include <vector>

namespace gputaint {

/// A cudaStream_t or hipStream_t.
using Stream = void *;

class VendorApi {
public:
  /// Pass this as a context to choose the first member. In a read, write or
  /// fill it chooses the device that owns the address, which must then be
  /// memory of the taint map.
  static constexpr int FirstMember = -1;

  /// What the runtime can do in a context: nothing, erase but not track
  /// (Alone), or also use the taint map (Member).
  enum class Role : uint8_t { Unusable, Alone, Member };
  /// A wait is Refused if the vendor forbids it because of a stream capture.
  enum class WaitResult : uint8_t { Done, Refused, Failed };

  virtual ~VendorApi() = default;

  /// \name Calls that may wait
  /// @{
  /// Returns the calling thread's context, or a negative number if there is no
  /// device.
  virtual int current() = 0;
  /// Prepares the calling thread's context for the runtime's use, unless that
  /// has been done. With \p SharesMap, the context becomes a member if it and
  /// all other members can reach one another's memory, with atomics.
  virtual Role open(int Context, bool SharesMap) = 0;
  /// Gives the context's threads larger stacks than the program asks for, until
  /// it is reset. Tracked recursion needs them.
  virtual void growStacks(int Context) = 0;
  /// Frees the memory that has been passed to discard(). Like any free, this
  /// waits for the context.
  virtual void releaseDiscarded(int Context) = 0;

  /// Launches the service kernel for \p Work in the program's stream \p In.
  virtual bool serve(const abi::Request &Work, Stream In) = 0;
  /// Queues a fill with zeros in the program's stream \p In.
  virtual bool zeroIn(Stream In, uint64_t To, uint64_t Size) = 0;
  virtual bool synchronize(Stream Which) = 0;
  /// Waits for all of the context's work that is not being captured. With
  /// \p AsFree, the wait is refused exactly when a stream capture would make
  /// the vendor refuse a free by the program.
  virtual WaitResult synchronizeContext(int Context, bool AsFree) = 0;

  /// Returns the device address of the variable that was registered as \p Key,
  /// or 0 if there is none. This makes the vendor load the variable's module.
  virtual uint64_t symbolAddress(const void *Key, int Context) = 0;
  /// Zeroes physical memory that is not mapped anywhere.
  virtual bool zeroPhysical(void *Handle, uint64_t Size, int Context) = 0;

  /// Starts to watch the calls that the program's files make into closed
  /// libraries. This is cheap if no file has been loaded since the last time.
  virtual void watchClosedCode() = 0;
  /// Returns the functions of closed libraries that have been called since
  /// the last call of this, each with the name of its library. With \p IsFinal,
  /// it adds the functions and libraries whose calls cannot be watched.
  virtual std::vector<std::pair<std::string, std::string>>
  closedCodeInUse(bool IsFinal) = 0;
  /// @}

  /// \name Calls that do not wait for the program
  /// @{
  /// Forgets a context that is about to be destroyed or reset.
  virtual void close(int Context) = 0;
  /// Returns the members, in the order in which they joined.
  virtual std::vector<int> members() = 0;
  virtual unsigned processorCount() = 0;
  virtual uint64_t heapSize(int Context) = 0;

  /// Allocates device memory for the runtime. Returns 0 if there is no room.
  virtual uint64_t allocate(uint64_t Size, int Context = FirstMember) = 0;
  /// Allocates host memory that kernels can write. Returns null if there is no
  /// room.
  virtual uint32_t *allocateMappedWords(uint64_t Count) = 0;
  /// Gives up what allocate() has returned. A free would wait for the device,
  /// so the memory stays until releaseDiscarded() is called.
  virtual void discard(uint64_t Address, int Context = FirstMember) = 0;
  /// Frees memory that the program allocated, in the runtime's own stream.
  virtual void releaseAsync(uint64_t Address, int Context) = 0;

  /// read(), write(), fill(), zeroArray() and serveNow() work in the runtime's
  /// own stream, and have finished when they return.
  virtual bool read(void *To, uint64_t From, uint64_t Size,
                    int Context = FirstMember) = 0;
  virtual bool write(uint64_t To, const void *From, uint64_t Size,
                     int Context = FirstMember) = 0;
  virtual bool fill(uint64_t To, uint8_t Byte, uint64_t Size,
                    int Context = FirstMember) = 0;
  /// Zeroes the CUDA array whose Allocation starts at \p Begin.
  virtual bool zeroArray(uint64_t Begin) = 0;
  virtual bool serveNow(const abi::Request &Work, int Context) = 0;

  /// Returns the device's address for pinned host memory, or 0 if the vendor
  /// does not know the pointer.
  virtual uint64_t mappedAddress(const void *Host) = 0;
  virtual bool isDeviceMemory(const void *Pointer) = 0;
  virtual bool isCapturing(Stream Which) = 0;
  /// @}
};

/// Reads and writes the variables of modules that are loaded in one context.
/// ROCm cannot say which device owns such an address, so each access must name
/// the context.
struct ModuleMemory {
  bool read(void *To, uint64_t From, uint64_t Size) const {
    return Vendor.read(To, From, Size, Context);
  }
  bool write(uint64_t To, const void *From, uint64_t Size) const {
    return Vendor.write(To, From, Size, Context);
  }

  VendorApi &Vendor;
  int Context;
};

/// Returns the implementation for the vendor that this runtime was built for.
VendorApi &vendorApi();

} // namespace gputaint

#endif

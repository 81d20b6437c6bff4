//===- VendorApi.h - What the runtime needs of a vendor's API ---*- C++ -*-===//
//
// The runtime knows each context of the program by a number. A device's primary
// context, which is the only kind that HIP has, has the device's ordinal.
//
// No call here is seen by the interposer, changes the program's last error or
// disturbs a stream capture. The calls are of two kinds. Those that may wait
// for the program's work, or for the dynamic loader, must be made without the
// runtime's lock. The others allocate, or use the runtime's own stream, in
// which the program has no work.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_VENDORAPI_H
#define GPUTAINT_RUNTIME_HOST_VENDORAPI_H

#include "common/abi/Service.h"

#include <cstddef>
#include <string>
#include <vector>

namespace gputaint {

using Stream = void *;

class VendorApi {
public:
  /// As a context, this stands for the first member. For an access it stands
  /// for the owner of the address, which must then be memory of the taint map.
  static constexpr int FirstMember = -1;

  /// Members are the contexts that can share one taint map.
  enum class Role : uint8_t { Unusable, Alone, Member };
  enum class WaitResult : uint8_t { Done, Refused, Failed };

  virtual ~VendorApi() = default;

  /// \name Calls that may wait
  /// @{
  /// The calling thread's context. It is negative if there is no device.
  virtual int current() = 0;
  /// Gets the calling thread's context ready, unless it is. With \p SharesMap
  /// it becomes a member only if it and the other members can reach one
  /// another's memory, with atomics.
  virtual Role open(int Context, bool SharesMap) = 0;
  /// Makes the context's stacks larger than the program asks for, now and until
  /// it is reset.
  virtual void growStacks(int Context) = 0;
  /// Frees what has been passed to discard(), and so waits for the context.
  virtual void releaseDiscarded(int Context) = 0;

  virtual bool serve(const abi::Request &Work, Stream In) = 0;
  virtual bool zeroIn(Stream In, uint64_t To, uint64_t Size) = 0;
  virtual bool synchronize(Stream Which) = 0;
  /// Waits for all of the context's work that is not being captured. With
  /// \p AsFree, the vendor refuses this just if it would refuse the program a
  /// free, because of a capture.
  virtual WaitResult synchronizeContext(int Context, bool AsFree) = 0;

  /// Returns 0 for an unknown key. This makes the vendor load the module.
  virtual uint64_t symbolAddress(const void *Key, int Context) = 0;
  /// Zeroes physical memory that is not mapped anywhere.
  virtual bool zeroPhysical(void *Handle, uint64_t Size, int Context) = 0;

  /// Starts to watch the calls into closed libraries that the program's files
  /// make. It is cheap if no file has been loaded since the last time.
  virtual void watchClosedCode() = 0;
  /// The closed functions that have been called since they were first watched,
  /// each with the name of its library. With \p IsFinal, it also returns the
  /// functions and libraries whose calls cannot be watched.
  virtual std::vector<std::pair<std::string, std::string>>
  closedCodeInUse(bool IsFinal) = 0;
  /// @}

  /// \name Calls that do not wait for the program
  /// @{
  /// Forgets all that goes when the context is destroyed or reset.
  virtual void close(int Context) = 0;
  /// In the order in which they were opened.
  virtual std::vector<int> members() = 0;
  virtual unsigned processorCount() = 0;
  virtual uint64_t heapSize(int Context) = 0;

  /// These return 0 or null if there is no room.
  virtual uint64_t allocate(uint64_t Size, int Context = FirstMember) = 0;
  virtual uint32_t *allocateMappedWords(uint64_t Count) = 0;
  /// Gives up what allocate() has returned. A free would wait for the device,
  /// so the memory stays until releaseDiscarded() is called.
  virtual void discard(uint64_t Address, int Context = FirstMember) = 0;
  /// Frees memory of the program's, in the runtime's own stream.
  virtual void releaseAsync(uint64_t Address, int Context) = 0;

  /// These are complete when they return.
  virtual bool read(void *To, uint64_t From, uint64_t Size,
                    int Context = FirstMember) = 0;
  virtual bool write(uint64_t To, const void *From, uint64_t Size,
                     int Context = FirstMember) = 0;
  virtual bool fill(uint64_t To, uint8_t Byte, uint64_t Size,
                    int Context = FirstMember) = 0;
  /// \p Begin is that of an allocation of the kind Array.
  virtual bool zeroArray(uint64_t Begin) = 0;
  virtual bool serveNow(const abi::Request &Work, int Context) = 0;

  /// Returns 0 for an unknown pointer.
  virtual uint64_t mappedAddress(const void *Host) = 0;
  virtual bool isDeviceMemory(const void *Pointer) = 0;
  virtual bool isCapturing(Stream Which) = 0;
  /// @}
};

/// The memory of the modules that are loaded in one context. ROCm cannot say
/// which device owns such an address, so each access must name the context.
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

/// Defined by each vendor's interposer.
VendorApi &vendorApi();

} // namespace gputaint

#endif

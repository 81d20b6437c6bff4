//===- Driver.h - What the runtime needs of a vendor's API ------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_DRIVER_H
#define GPUTAINT_RUNTIME_HOST_DRIVER_H

#include "common/abi/Service.h"

#include <cstddef>
#include <set>
#include <string>
#include <vector>

namespace gputaint {

using Stream = void *;

/// Acts on the devices that are open, and by default on the first of them. No
/// call is seen by the interposer or changes the program's last error. Those
/// without a stream are complete when they return, and do not wait for the
/// program's work unless they say so.
class Driver {
public:
  static constexpr int First = -1;

  virtual ~Driver() = default;

  /// Negative if there is no device.
  virtual int current() = 0;
  /// With \p SharesMap, it and those that are open must reach one another's
  /// memory, with atomics.
  virtual bool open(int Ordinal, bool SharesMap) = 0;
  /// Forgets all that a reset of the device destroys.
  virtual void close(int Ordinal) = 0;
  /// In the order in which they were opened.
  virtual std::vector<int> opened() = 0;
  virtual unsigned processorCount() = 0;
  virtual uint64_t heapSize() = 0;
  /// Makes the device's stacks larger than the program asks for, now and until
  /// it is reset. May wait for the device.
  virtual void growStacks(int Ordinal) = 0;

  /// Return 0 or null if there is no room.
  virtual uint64_t allocate(uint64_t Size, int Ordinal = First) = 0;
  virtual uint32_t *allocateMappedWords(uint64_t Count) = 0;
  /// May wait for the device.
  virtual void release(uint64_t Address) = 0;

  virtual bool read(void *To, uint64_t From, uint64_t Size) = 0;
  virtual bool write(uint64_t To, const void *From, uint64_t Size) = 0;
  virtual bool fill(uint64_t To, uint8_t Byte, uint64_t Size) = 0;

  /// \p Begin is that of an allocation of the kind Array.
  virtual bool zeroArray(uint64_t Begin) = 0;

  /// Of the device that has the memory at \p Near, if any has.
  virtual Stream ownStream(uint64_t Near = 0) = 0;
  virtual bool serve(const abi::Request &Work, Stream In) = 0;
  virtual bool synchronize(Stream Which) = 0;
  virtual bool synchronizeDevices() = 0;

  /// Return 0 for an unknown key or pointer.
  virtual uint64_t symbolAddress(const void *Key, int Ordinal) = 0;
  virtual uint64_t mappedAddress(const void *Host) = 0;
  virtual bool isDeviceMemory(const void *Pointer) = 0;

  virtual bool isCapturing(Stream Which) = 0;

  /// What is loaded, and uses the GPU by routes that the runtime cannot see:
  /// libraries, or those of their functions that the program imports.
  virtual std::set<std::string>
  closedCode(const std::set<std::string> &Summarized) = 0;
};

/// Defined by each vendor's interposer.
Driver &vendorDriver();

} // namespace gputaint

#endif

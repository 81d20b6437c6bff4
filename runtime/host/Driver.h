//===- Driver.h - What the runtime needs of a vendor's API ------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_DRIVER_H
#define GPUTAINT_RUNTIME_HOST_DRIVER_H

#include "runtime/ABI.h"

#include <cstddef>
#include <set>
#include <string>
#include <vector>

namespace gputaint {

using Stream = void *;

/// Acts on the tracked device, which is the one that is current at open(). No
/// call is seen by the interposer or changes the program's last error. Those
/// without a stream are complete when they return, and do not wait for the
/// program's work unless they say so.
class Driver {
public:
  virtual ~Driver() = default;

  virtual bool open() = 0;
  /// Forgets all that a device reset has destroyed.
  virtual void close() = 0;
  virtual bool isTrackedDeviceCurrent() = 0;
  virtual unsigned processorCount() = 0;
  virtual uint64_t heapSize() = 0;

  /// Return 0 or null if there is no room.
  virtual uint64_t allocate(uint64_t Size) = 0;
  virtual uint32_t *allocateMappedWord() = 0;
  /// May wait for the device.
  virtual void release(uint64_t Address) = 0;

  virtual bool read(void *To, uint64_t From, uint64_t Size) = 0;
  virtual bool write(uint64_t To, const void *From, uint64_t Size) = 0;
  virtual bool fill(uint64_t To, uint8_t Byte, uint64_t Size) = 0;

  virtual Stream ownStream() = 0;
  virtual bool serve(const abi::Request &Work, Stream In) = 0;
  virtual bool synchronize(Stream Which) = 0;
  virtual bool synchronizeDevice() = 0;

  /// Return 0 for an unknown key or pointer.
  virtual uint64_t symbolAddress(const void *Key) = 0;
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

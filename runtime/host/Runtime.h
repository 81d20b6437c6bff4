//===- Runtime.h - The vendor-neutral host runtime --------------*- C++ -*-===//
//
// The host runtime keeps the taint map in step with everything that the program
// does from the CPU, erases global memory as it goes away, and writes the
// report. Nothing in this folder knows a vendor or uses LLVM.
//
//    the program
//        |  cudaMemcpy(...)
//        v
//    a handler in runtime/api ------------> the vendor's library
//        |  opens a Session                        ^
//        v                                         |
//    the parts of Runtime --> VendorApi -----------+
//        |                    (the runtime's own reads, writes and launches)
//        v
//    FindingQueue --> Report
//
// Each part has one job, and a header that explains it:
//
//   ContextTable     the program's contexts, the map's set-up, and all waiting
//   ModuleTable      device code: its kernels, variables and links to the map
//   AllocationTable  the memory that kernels can reach
//   DeviceMap        the taint map in device memory
//   HostMemory       taint and permissions of ordinary host memory
//   ProvenanceMap    which secrets may be in which bytes, and how they came
//   StreamFrees      frees that happen in a stream
//   PoolTable        the parts that the program's own pools hand out
//   StaleMemory      memory that its owner has not written
//   MappingTable     physical memory that the program maps itself
//   Erasure          zeroes memory as it goes away, or reports what it held
//   LaunchTracker    launches of kernels
//   transfers::      copies and fills
//   blocking::       copies that deliver zeros in place of a leak
//   GraphPlanner     CUDA and HIP graphs
//   operators::      the untracked operators of a framework such as PyTorch
//   ranks::          taint that leaves for another process, or comes from one
//   naming::         from the names of secrets to labels, and back
//   EventCollector   the findings that the device makes
//   FindingQueue     the queue through which every finding is reported
//   Lifetime         resets, forks, signals and exit
//
// All of them keep four rules:
//
// - Do not add waits. The runtime waits for no more than the program's own call
//   would, and never inside a stream capture. Erasure and updates of taint go
//   into the program's stream.
// - Do not wait with the lock. No lock is held across a call that can wait for
//   the program's work, the dynamic loader or a child process. See Session.h.
// - Zero only what is ours: memory that this process owns, and that nothing can
//   still reach.
// - Report what cannot be followed, as a finding of the kind `untracked`.
//
// docs/design/runtime.md follows one call through these parts.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_RUNTIME_H
#define GPUTAINT_RUNTIME_HOST_RUNTIME_H

#include "runtime/host/Allocations.h"
#include "runtime/host/ContextTable.h"
#include "runtime/host/Erasure.h"
#include "runtime/host/Events.h"
#include "runtime/host/Findings.h"
#include "runtime/host/GraphPlanner.h"
#include "runtime/host/HostMemory.h"
#include "runtime/host/Launches.h"
#include "runtime/host/Lifetime.h"
#include "runtime/host/Mappings.h"
#include "runtime/host/Modules.h"
#include "runtime/host/Policy.h"
#include "runtime/host/Pools.h"
#include "runtime/host/Report.h"
#include "runtime/host/Stale.h"
#include "runtime/host/StreamFrees.h"

#include <mutex>

namespace gputaint {

/// All the state of the host runtime. There is one in a process.
struct Runtime {
  /// Returns the process's runtime. The object is never destroyed, because the
  /// program's static destructors may still call the vendor's API.
  static Runtime &get();

  /// \name Usable without a Session
  /// @{
  VendorApi &Vendor = vendorApi();
  Options Settings;
  Policy Mode;
  StackDepot Stacks;
  HostMemory Host;
  /// @}

  /// \name What the parts share
  /// @{
  /// The runtime's lock. A Session holds it while it uses any member below.
  std::mutex Mutex;
  /// The entries of GPUTAINT_SOURCES.
  std::vector<SourceRule> Rules;
  /// The taint map, or null until a tracked program uses a device.
  std::unique_ptr<DeviceMap> Map;
  LabelTable Labels;
  ReportDiagram Diagram{Stacks};
  Report Results{Settings, Stacks, Diagram};
  PendingWork Pending;
  /// @}

  ContextTable Contexts;
  ModuleTable Modules;
  AllocationTable Allocations;
  PoolTable Pools;
  ProvenanceMap Provenances{Allocations.tracked(), Pools.parts(), Diagram};
  StreamFrees Frees;
  StaleMemory Stale;
  MappingTable Mappings;
  Erasure Eraser;
  LaunchTracker Launches;
  GraphPlanner Graphs;
  EventCollector Events;
  FindingQueue Findings;
  Lifetime Lifecycle;

private:
  Runtime();
};

} // namespace gputaint

#endif

//===- Runtime.h - The vendor-neutral host runtime --------------*- C++ -*-===//
//
// The interposer (runtime/api) calls the vendor's function, and tells these
// parts what it has done. Each part has one job, and its own header:
//
//   Devices       the program's contexts, the map's set-up, and all waiting
//   Modules       device code: its kernels, variables and links to the map
//   Allocations   the memory that kernels can reach
//   StreamFrees   frees that happen in a stream
//   Pools         the parts that the program's own pools hand out
//   StaleMemory   memory that its owner has not written
//   Mappings      physical memory that the program maps itself
//   Erasure       zeroes memory as it goes away, or reports what it held
//   Launches      kernels
//   transfers     copies and fills
//   blocking      copies that withhold a leak
//   Plans         graphs
//   naming        the labels of secrets, and the secrets that labels stand for
//   Events        the findings that the device makes
//   Findings      the queue through which every finding is reported
//   Lifetime      resets, forks, signals and exit
//
// All of them keep four rules:
//
// 1. The runtime waits for no more than the program's own call would, and never
//    inside a capture. Erasure and taint updates go into the program's stream.
// 2. No lock is held across a call that can wait for the program's work, the
//    dynamic loader or a child process. See Session.h.
// 3. It zeroes only memory that this process owns and nothing can still reach.
// 4. What it cannot follow, it reports.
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

struct Runtime {
  /// It is never destroyed, as the program's static destructors may still call.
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
  std::mutex Mutex;
  std::vector<SourceRule> Rules;
  /// It is null until a tracked program uses a device.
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

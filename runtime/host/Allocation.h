//===- Allocation.h - Memory that kernels can reach -------------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_ALLOCATION_H
#define GPUTAINT_RUNTIME_HOST_ALLOCATION_H

#include "common/ABI.h"
#include "runtime/host/Sources.h"

#include <memory>

namespace gputaint {

struct Allocation {
  /// Mapped memory is device memory that the program has placed itself. An
  /// array's range is made up, and nothing can be accessed there.
  enum KindTy : uint8_t {
    Device,
    Managed,
    Pinned,
    Registered,
    Symbol,
    Mapped,
    Array
  };

  bool isOnHost() const { return Kind == Pinned || Kind == Registered; }
  /// Whether it is numbered, and listed in the report.
  bool isIndexed() const {
    return Kind == Device || Kind == Managed || Kind == Mapped;
  }

  KindTy Kind = Device;
  /// An address that the device can read and write.
  uint64_t Begin = 0, Size = 0;
  /// A second address for the same bytes, or 0: the host's for registered
  /// memory, or the one by which kernels know constant memory.
  uint64_t Alias = 0;
  uint64_t Index = 0;
  /// The device whose reset frees it.
  int Owner = 0;
  std::string Name;
  StackDepot::Id MadeAt = StackDepot::None;

  NodeId Node = 0;
  /// For a variable that is declared secret, its source.
  NodeId Declared = 0;
  /// The entries of GPUTAINT_SOURCES that name it.
  std::vector<SourceRule *> Rules;

  /// Its bitmaps; 0 until tracked.
  uint64_t Storage = 0, GuardStorage = 0;
  /// Where the abi::Region of each of its two addresses is.
  uint64_t Records = 0;
  abi::Region Record{};
  /// Whether the host may have set any of its bits. Kernels say so themselves.
  bool TaintedByHost = false;
  /// How many launches came before it.
  uint64_t Born = 0;
};

/// A range in an allocation, which it keeps alive. Or, if null, in none.
struct Location {
  std::shared_ptr<Allocation> In;
  uint64_t Offset = 0;

  explicit operator bool() const { return In != nullptr; }
  uint64_t address() const { return In->Begin + Offset; }
};

} // namespace gputaint

#endif

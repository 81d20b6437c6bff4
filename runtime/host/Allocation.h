//===- Allocation.h - Memory that kernels can reach -------------*- C++ -*-===//
//
// An Allocation is the runtime's record of one range of memory that kernels can
// reach, whether it came from cudaMalloc, is a device variable, or is host
// memory that has been pinned. Some memory has two addresses:
//
//    kind of memory       Begin             Alias             on the taint map
//    registered memory    the device's      the host's        Begin
//    a constant variable  the vendor API's  the kernels'      Alias
//    anything else        its only address  0                 Begin
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_ALLOCATION_H
#define GPUTAINT_RUNTIME_HOST_ALLOCATION_H

#include "common/Text.h"
#include "common/abi/Service.h"
#include "runtime/host/Sources.h"
#include "runtime/host/TaintBitmap.h"

#include <memory>

namespace gputaint {

inline uint64_t addressOf(const void *Pointer) {
  return reinterpret_cast<uint64_t>(Pointer);
}

struct Allocation {
  /// How the memory was obtained.
  enum KindTy : uint8_t {
    /// Ordinary device memory, as from cudaMalloc.
    Device,
    Managed,
    /// Host memory that the vendor allocated, as with cudaMallocHost.
    Pinned,
    /// The program's own host memory, pinned with cudaHostRegister.
    Registered,
    /// A variable of a module.
    Symbol,
    /// Device memory that the program placed itself, as with cuMemMap.
    Mapped,
    /// A CUDA array. It has no address, so the runtime reserves a range of
    /// addresses that only the taint map uses.
    Array,
    /// A range of the device heap, including the bytes between its blocks.
    Heap,
    /// A range that the program's own pool took from another allocation. Only
    /// the tree in Parts.h lists these.
    PoolPart
  };

  bool isOnHost() const { return Kind == Pinned || Kind == Registered; }
  /// Whether the allocation gets an Index, and an entry in the JSON report.
  bool isIndexed() const {
    return Kind == Device || Kind == Managed || Kind == Mapped;
  }
  /// Returns the allocation that this part was taken from, or this allocation
  /// itself if it is not a part.
  const Allocation &whole() const { return Pool ? *Pool : *this; }
  /// Whether the vendor keeps this memory when its context is destroyed or
  /// reset, as CUDA does for mapped memory and for a stream's pool.
  bool outlivesContext() const { return Kind == Mapped || IsPooled; }
  /// Returns the address at which the CPU sees pinned or registered memory.
  uint64_t hostAddress() const { return Alias ? Alias : Begin; }
  /// Returns the addresses that kernels use for this memory, which are those
  /// under which the taint map has it.
  ByteRange rangeOnMap() const {
    uint64_t First = Kind == Symbol && Alias ? Alias : Begin;
    return {First, First + Size};
  }

  KindTy Kind = Device;
  /// Begin is an address that the vendor's API accepts for copies and fills.
  uint64_t Begin = 0, Size = 0;
  /// A second address for the same bytes, or 0. See the table above.
  uint64_t Alias = 0;
  /// The N of "allocation N" in reports and of `alloc:N` in GPUTAINT_SOURCES.
  uint64_t Index = 0;
  /// The number of the context in which the memory was allocated.
  int Owner = 0;
  /// Whether the memory comes from a stream's pool (cudaMallocAsync) of a
  /// vendor whose plain free of such memory does not wait for the device.
  bool IsPooled = false;
  /// Whether another process can reach mapped memory. The runtime zeroes only
  /// memory that is Private.
  enum class Sharing : uint8_t { Private, Exported, Imported };
  Sharing Shared = Sharing::Private;
  /// Whether the memory may hold secrets that do not show in this allocation's
  /// taint. They may have got into mapped memory through another view of it, or
  /// a framework's untracked operator may have used the memory as scratch space
  /// (see Operators.h).
  bool HasUnseenSecrets = false;
  /// Name is a variable's symbol or the name that the program gave a part, and
  /// is otherwise empty. DisplayName is what reports call the allocation.
  std::string Name, DisplayName;
  StackDepot::Id MadeAt = StackDepot::None;

  /// For a part, the allocation that holds its first byte.
  std::shared_ptr<Allocation> Pool;
  /// Whether the program has ever used this allocation as a pool.
  bool HasParts = false;

  /// The allocation's node in the report's diagram.
  NodeId Node = 0;
  /// For a variable that is declared secret, the node of that secret. Otherwise
  /// it is 0.
  NodeId DeclaredSource = 0;
  /// The entries of GPUTAINT_SOURCES that match this allocation.
  std::vector<SourceRule *> Rules;

  /// Whether the allocation belongs to a context that cannot reach the taint
  /// map. Its taint is then unknown, so erasure zeroes all of it.
  bool IsOutside = false;
  bool IsOnMap = false;
  /// Whether any of its bytes may be guarded, so that a secret which arrives
  /// there is a finding.
  bool HasGuards = false;
  /// Whether a copy, a mark or other work that the host submitted may have
  /// tainted any of its bytes.
  bool TaintedByHost = false;
  /// How many launches were known to have finished when the memory was
  /// allocated. If no others have started, no kernel can have tainted it.
  uint64_t LaunchesBefore = 0;
};

/// Allocations by their first address. One that has an Alias is listed twice.
using AllocationsByAddress = std::map<uint64_t, std::shared_ptr<Allocation>>;

/// Describes \p A for a report, for example as "allocation 2, allocated at
/// a.cu:7" or "kv_cache, taken at a.cu:9 from byte 512 of allocation 2".
inline std::string describe(const Allocation &A, StackDepot &Stacks) {
  std::string Place = at(Stacks.place(A.MadeAt));
  if (A.Pool && !A.Name.empty())
    return concat(A.DisplayName, ", taken", Place, " from byte ",
                  A.Begin - A.Pool->rangeOnMap().Begin, " of ",
                  A.Pool->DisplayName);
  return Place.empty()
             ? A.DisplayName
             : concat(A.DisplayName, A.Pool ? ", taken" : ", allocated", Place);
}

/// Describes \p A as in "allocation 2, allocated at a.cu:7 (64 bytes)".
inline std::string describeWithSize(const Allocation &A, StackDepot &Stacks) {
  return describe(A, Stacks) + " (" + counted(A.Size, "byte") + ")";
}

/// A position in an allocation, which the Location keeps alive. It converts to
/// false if the address that was looked up is in no allocation.
struct Location {
  std::shared_ptr<Allocation> In;
  uint64_t Offset = 0;

  explicit operator bool() const { return In != nullptr; }
  uint64_t address() const { return In->Begin + Offset; }
  ByteRange rangeOnMap(uint64_t Size) const {
    uint64_t First = In->rangeOnMap().Begin + Offset;
    return {First, First + Size};
  }
  /// Describes this position as the source or destination of a request to the
  /// service kernel, with rows that are \p Pitch bytes apart.
  abi::Request::Side side(uint64_t Pitch) const {
    uint64_t OnMap = rangeOnMap(0).Begin;
    return {OnMap, Pitch, address() - OnMap};
  }

  /// Returns the position \p Distance bytes further on in the same allocation.
  Location operator+(uint64_t Distance) const {
    return {In, Offset + Distance};
  }

  /// Returns a Location that does not keep \p A alive, for a caller that has no
  /// shared pointer to it.
  static Location borrowing(Allocation &A, uint64_t Offset = 0) {
    return {{std::shared_ptr<Allocation>(), &A}, Offset};
  }
};

} // namespace gputaint

#endif

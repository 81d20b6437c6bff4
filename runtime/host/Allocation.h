//===- Allocation.h - Memory that kernels can reach -------------*- C++ -*-===//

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
  /// Mapped memory is device memory that the program has placed itself. An
  /// array's range is made up, and nothing can be accessed there. A range of
  /// the device heap also holds bytes that are in no block. A part lies in
  /// another allocation, and is only listed in Parts.h.
  enum KindTy : uint8_t {
    Device,
    Managed,
    Pinned,
    Registered,
    Symbol,
    Mapped,
    Array,
    Heap,
    PoolPart
  };

  bool isOnHost() const { return Kind == Pinned || Kind == Registered; }
  /// Whether it is numbered, and listed in the report.
  bool isIndexed() const {
    return Kind == Device || Kind == Managed || Kind == Mapped;
  }
  /// The allocation that a part was taken from, or else this one.
  const Allocation &whole() const { return Pool ? *Pool : *this; }
  /// CUDA keeps such memory when its context is destroyed or reset.
  bool outlivesContext() const { return Kind == Mapped || IsPooled; }
  /// The address by which the program knows memory that it has registered.
  uint64_t hostAddress() const { return Alias ? Alias : Begin; }
  /// The taint map knows it by the addresses that kernels use.
  ByteRange rangeOnMap() const {
    uint64_t First = Kind == Symbol && Alias ? Alias : Begin;
    return {First, First + Size};
  }

  KindTy Kind = Device;
  /// An address that the device can read and write.
  uint64_t Begin = 0, Size = 0;
  /// A second address for the same bytes, or 0: the host's for registered
  /// memory, or the one by which kernels know constant memory.
  uint64_t Alias = 0;
  uint64_t Index = 0;
  /// The context that it goes with.
  int Owner = 0;
  /// Whether it comes from a stream's pool, so that a free of it does not wait.
  bool IsPooled = false;
  /// For mapped memory: whether another process can reach it, so that it must
  /// not be zeroed, and whether secrets have got in through another mapping.
  enum class Sharing : uint8_t { Private, Exported, Imported };
  Sharing Shared = Sharing::Private;
  bool HasUnseenSecrets = false;
  /// A variable's symbol or a part's name, and what reports call any of them.
  std::string Name, DisplayName;
  StackDepot::Id MadeAt = StackDepot::None;

  /// For a part, the allocation that holds its first byte.
  std::shared_ptr<Allocation> Pool;
  /// Whether a part has ever been taken from it.
  bool HasParts = false;

  NodeId Node = 0;
  /// For a variable that is declared secret, its source.
  NodeId DeclaredSource = 0;
  /// The entries of GPUTAINT_SOURCES that name it.
  std::vector<SourceRule *> Rules;

  /// Whether it belongs to a context that cannot reach the map. Its taint is
  /// then not known, so it is erased whole.
  bool IsOutside = false;
  bool IsOnMap = false;
  /// Whether a secret may be a finding in any of its bytes.
  bool HasGuards = false;
  /// Whether the host may have set any of its bits.
  bool TaintedByHost = false;
  /// How many launches were over when it was made.
  uint64_t LaunchesBefore = 0;
};

/// Each allocation is there by each of its addresses.
using AllocationsByAddress = std::map<uint64_t, std::shared_ptr<Allocation>>;

/// For example "allocation 2, allocated at a.cu:7", or "kv_cache, taken at
/// a.cu:9 from byte 512 of allocation 2".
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

/// For example "allocation 2, allocated at a.cu:7 (64 bytes)".
inline std::string describeWithSize(const Allocation &A, StackDepot &Stacks) {
  return describe(A, Stacks) + " (" + counted(A.Size, "byte") + ")";
}

/// A range in an allocation, which it keeps alive. Or, if null, in none.
struct Location {
  std::shared_ptr<Allocation> In;
  uint64_t Offset = 0;

  explicit operator bool() const { return In != nullptr; }
  uint64_t address() const { return In->Begin + Offset; }
  ByteRange rangeOnMap(uint64_t Size) const {
    uint64_t First = In->rangeOnMap().Begin + Offset;
    return {First, First + Size};
  }
  /// One side of a request, whose rows are \p Pitch bytes apart.
  abi::Request::Side side(uint64_t Pitch) const {
    uint64_t OnMap = rangeOnMap(0).Begin;
    return {OnMap, Pitch, address() - OnMap};
  }

  /// The same allocation, \p Distance bytes further on.
  Location operator+(uint64_t Distance) const {
    return {In, Offset + Distance};
  }

  /// A location that does not keep \p A alive.
  static Location borrowing(Allocation &A, uint64_t Offset = 0) {
    return {{std::shared_ptr<Allocation>(), &A}, Offset};
  }
};

} // namespace gputaint

#endif

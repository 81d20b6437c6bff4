//===- ABI.h - What the pass, device code and host share --------*- C++ -*-===//
//
// The taint map holds one bit for each byte, 32 to a word.
//
// Each allocation or device variable is a Region with its own bitmap. The bit
// of address A is bit A % 32 of the word at Region::Shadow + A / 32 * 4, so the
// stored base is biased and no naturally aligned access spans two words.
//
// The directory is a radix tree from addresses to regions. An entry is zero, a
// Region that covers the entry's whole range, or a child table with bit 0 set.
// Kernels look up each pointer argument once and keep the result as a hint;
// only an access outside the hint walks the tree.
//
// Shared variables and local arrays have bitmaps of their own, indexed by the
// offset in the array. Those whose address escapes are chained as Areas, and
// the chain is passed to callees.
//
// Device addresses are uint64_t here, since the host must not follow them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_ABI_H
#define GPUTAINT_RUNTIME_ABI_H

#include <stdint.h>

namespace gputaint::abi {

/// Changes with any layout here. The runtime tracks no module of another one.
constexpr uint32_t Version = 2;

enum class Mode : uint8_t { Off = 0, Track = 1, Erase = 2, Both = 3 };
constexpr bool tracks(Mode M) { return M == Mode::Track || M == Mode::Both; }
constexpr bool erases(Mode M) { return M == Mode::Erase || M == Mode::Both; }

enum class Finding : uint8_t {
  None,
  LeakToHost,
  LeakToMapped,
  LeakToPrintf,
  LeakToSink,
  LeakToUnknown,
  Residue,
  EraseFailed,
  Untracked,
};
constexpr uint32_t FindingKinds = uint32_t(Finding::Untracked) + 1;

//===--- The taint map ----------------------------------------------------===//

constexpr uint32_t BytesPerWord = 32;

constexpr uint64_t wordOffset(uint64_t Address) {
  return Address / BytesPerWord * sizeof(uint32_t);
}

constexpr uint64_t wordsFor(uint64_t Bytes) {
  return (Bytes + BytesPerWord - 1) / BytesPerWord;
}

/// \p Count is from 0 to 32.
constexpr uint32_t lowBits(uint32_t Count) {
  return uint32_t((uint64_t(1) << Count) - 1);
}

struct Region {
  uint64_t Begin, Size;
  uint64_t Shadow;
  /// A bitmap like Shadow, of the bytes that Guard applies to; 0 means all.
  uint64_t Guarded;
  /// The Site of the first tainted store by a kernel, or 0.
  uint64_t FirstStore;
  /// The Finding that a tainted store here is.
  uint64_t Guard;
};

/// Level N of the directory is indexed by bits Shift[N + 1] up to Shift[N]. An
/// allocation of whole 2 MiB pages is found in two steps.
constexpr uint32_t DirectoryLevels = 6;
constexpr uint32_t DirectoryShift[DirectoryLevels + 1] = {50, 34, 21, 15,
                                                          9,  4,  0};
constexpr uint64_t ChildTable = 1;

constexpr uint64_t directoryEntries(uint32_t Level) {
  return uint64_t(1) << (DirectoryShift[Level] - DirectoryShift[Level + 1]);
}

struct Area {
  uint64_t Begin, Size;
  uint32_t *Shadow;
  const Area *Next;
};

/// Where the pass has traced a pointer to. `Any` is decided at run time. The
/// address of a `Buffer` access comes from a descriptor, and may be one of the
/// two below.
enum class Space : uint8_t { Global, Shared, Local, Any, Buffer };
constexpr uint64_t DroppedAccess = 0, UnknownAccess = 1;

/// Fences around a shadow access, for memory that threads use to synchronise.
constexpr uint32_t FenceBefore = 1, FenceAfter = 2;

//===--- Findings made on the device --------------------------------------===//

/// A place in device code. Fields other than Line are offsets from this record,
/// or 0. A string is a uint32_t length and then its bytes.
struct Site {
  uint32_t Line;
  int32_t Function, File;
  /// The site into which this one was inlined.
  int32_t Caller;
  /// Why the site is untracked.
  int32_t Note;
};

/// Set in an event's Site if it is a number that the host chose.
constexpr uint64_t HostSite = 1;

struct Event {
  /// Site and Kind combined; the first thread to see the event sets it.
  uint64_t Key;
  uint64_t Site, Address, Count, Bytes, Ticket;
  uint32_t Block[3], Thread[3];
  uint32_t Kind;
  /// Set once the fields above are.
  uint32_t Ready;
};

/// The first FindingKinds entries take what does not fit in the others.
constexpr uint32_t EventSlots = 1024;

//===--- Shadows of shared memory that do not fit on chip -----------------===//

/// A block leases adjacent chunks of one pool. The first word of the lease
/// counts the block's threads out.
constexpr uint32_t ScratchChunkBytes = 1024, ChunksPerPool = 64;
constexpr uint32_t PoolsPerProcessor = 2;

//===--- Roots ------------------------------------------------------------===//

struct Runtime {
  uint64_t Directory[directoryEntries(0)];
  /// A word of mapped host memory that is set when there is a new event.
  uint64_t Doorbell;
  /// A uint64_t of taken chunks for each pool, and the pools' chunks.
  uint64_t ScratchTaken, Scratch;
  uint32_t ScratchPools;
  /// Whether a secret has ever been on the device.
  uint32_t SecretsLive;
  Event Events[EventSlots];
};

struct Variable {
  /// As kernels see it, which for constant memory may not be as the host does.
  uint64_t Address;
  uint64_t Size;
  uint64_t Name;
};

/// Each tracked module has one. The host sets Runtime, which is 0 without it.
struct ModuleLink {
  uint64_t Runtime;
  uint64_t Variables, VariableCount;
  /// In relocatable code, a string of the kernels' names, each with a newline.
  uint64_t Kernels;
  uint64_t Version;
};
constexpr char ModuleLinkSymbol[] = "__gputaint_module";
/// Files built with `-fgpu-rdc` end up in one fat binary. There each link has a
/// name of its own that starts so, and is registered like any variable.
constexpr char UnitLinkPrefix[] = "__gputaint_unit_";

/// The functions of the device runtime start so.
constexpr char DevicePrefix[] = "__gputaint_";

/// Host code calls `void(void **Handle, uint32_t Mode, uint32_t Version)`, if
/// it is defined: once with null, and then with its fat binary's handle.
constexpr char RegisterSymbol[] = "__gputaint_register";

//===--- The host's work on the taint map ---------------------------------===//

/// The argument of the runtime's own kernel. It acts on Rows rows of Width
/// bytes; bitmaps are biased as a region's is.
struct Request {
  enum OpTy : uint8_t { Clear, Set, Copy, Erase };
  struct Side {
    uint64_t Bitmap, Address, Pitch;
  };

  Side To, From;
  uint64_t Width, Rows;
  /// Unless Guard is None, tainting a guarded byte is an event.
  uint64_t Guarded, Runtime, Site, Ticket;
  Finding Guard;
  OpTy Op;
};
constexpr char ServiceKernelSymbol[] = "__gputaint_service";

} // namespace gputaint::abi

#endif

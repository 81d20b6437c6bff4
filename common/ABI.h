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
// A kernel keeps the region of each pointer argument as a hint, also from one
// launch to the next; only an address outside the hint walks the tree. So a
// Region's memory stays one, and is Vacant between allocations.
//
// Shared variables and local arrays have bitmaps of their own, indexed by the
// offset in the array. Those whose address escapes are chained as Areas, and
// the chain is passed to callees.
//
// Device addresses are uint64_t here, since the host must not follow them.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_H
#define GPUTAINT_COMMON_ABI_H

#include <stdint.h>

namespace gputaint::abi {

/// Changes with any layout here. The runtime tracks no module of another one.
constexpr uint32_t Version = 3;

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
  SecretBranch,
  SecretAddress,
};
constexpr uint32_t FindingKinds = uint32_t(Finding::SecretAddress) + 1;

constexpr bool isLeak(Finding Kind) {
  return Kind >= Finding::LeakToHost && Kind <= Finding::LeakToUnknown;
}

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

/// The launches that have lately logged something, so that only one thread of
/// each does. A launch uses the slot of its number.
struct Recent {
  uint32_t Launches[4];
};

struct alignas(16) Region {
  /// A Begin that no address is near, whichever Size is read with it.
  static constexpr uint64_t Vacant = uint64_t(1) << 62;

  uint64_t Begin, Size;
  uint64_t Shadow;
  /// A bitmap like Shadow, of the bytes that Guard applies to; 0 means all.
  uint64_t Guarded;

  /// The Finding that a tainted store here is.
  uint64_t Guard;
  /// Whether such a store delivers zeros.
  uint32_t Withholds;
  /// Whether it is a secret variable, which no store cleans.
  uint32_t StaysSecret;
  /// Its name in the flow log, or 0.
  uint64_t Node;
  Recent Reads, Writes;
  /// Like Writes, but only without a guard: a store then has nothing to check.
  Recent Open;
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

/// A pointer parameter that is declared secret or a sink, while its function
/// runs. The pass follows such a pointer through registers. For where it
/// cannot, the chain of areas holds this: the pointers made from it that have
/// left registers all lie in Hull, which has no shadow.
struct Scope {
  Area Hull;
  /// The scope that the parameter's own value was in.
  Scope *Outer;
  /// The address of the parameter's Declaration.
  uint64_t Declared;
  uint64_t IsSink;
};

/// Where the pass has traced a pointer to. `Any` is decided at run time. The
/// address of a `Buffer` access comes from a descriptor, and may be one of the
/// two below.
enum class Space : uint8_t { Global, Shared, Local, Any, Buffer };
constexpr uint64_t DroppedAccess = 0, UnknownAccess = 1;

/// The most loads whose shadows one call reads.
constexpr uint32_t MaxSeries = 16;
/// The most bytes of an array that one check of bounds covers.
constexpr uint32_t MaxSpan = 32 << 10;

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
  /// Kind and the low bits of Site; the first thread to see the event sets it.
  /// A wider one would cost every kernel registers.
  uint32_t Key;
  uint64_t Site, Count, Bytes, Ticket;
  /// The first address, and the ends of all: the lower one is inverted.
  uint64_t Address, InvertedLow, High;
  Recent Logged;
  uint32_t Launch;
  /// Whether zeros were delivered in place of the secret.
  uint32_t Withheld;
  uint32_t Block[3], Thread[3];
  uint32_t Kind;
  /// Set once the fields above are.
  uint32_t Ready;
};

/// The first FindingKinds entries take what does not fit in the others.
constexpr uint32_t EventSlots = 1024;

//===--- The flow log -----------------------------------------------------===//

/// A secret or a sink that device code declares. The site's note is its name.
struct Declaration {
  uint64_t Site;
  Recent Logged;
};

/// One for each kernel. The site's note is the kernel's symbol.
struct KernelRecord {
  uint64_t Site, Launches;
};

/// Once secrets are on the device, each launch logs what it touches. The host
/// makes the routes of findings from that.
struct Flow {
  enum KindTy : uint32_t { // NOLINT(performance-enum-size): it fills a word.
    /// Subject is how many launches of the kernel at Site came before.
    Start,
    /// Subject is a region's Node. A write is of a secret, and first at Site.
    Read,
    Write,
    /// The secret that is declared at Site was used.
    Secret,
    /// Subject is an event's Key.
    Event,
  };
  uint64_t Subject, Site;
  uint32_t Launch;
  KindTy Kind;
  /// One more than the entry's place in the log; written last.
  uint64_t Sequence;
};

constexpr uint32_t FlowSlots = 1 << 16;

//===--- Shadows of shared memory that do not fit on chip -----------------===//

/// A block leases adjacent chunks of one pool. The first word of the lease
/// counts the block's threads out.
constexpr uint32_t ScratchChunkBytes = 1024, ChunksPerPool = 64;
constexpr uint32_t PoolsPerProcessor = 2;

//===--- The device heap --------------------------------------------------===//

/// The vendors do not say where the heap is. A kernel takes one of these for
/// each page in which `malloc` gives it memory.
struct HeapPage {
  static constexpr uint64_t Bytes = 2 << 20;

  /// Has only Begin, Node and the logs.
  Region Page;
  uint32_t Taint[Bytes / BytesPerWord];
  /// The first and the last byte of each block.
  uint32_t Ends[Bytes / BytesPerWord];
};

//===--- Textures and surfaces --------------------------------------------===//

/// What a texture or surface object reads. The memory of an array has no
/// address, so it is given a range that nothing else has, with dense rows.
struct Image {
  enum Edge : uint8_t { Wrap, Clamp, Mirror, Border };

  uint64_t Key;
  /// 0 if its layout is not known.
  uint64_t Begin;
  uint64_t Pitch;
  /// In texels. The layers are the last axis.
  uint32_t Size[3];
  uint8_t TexelBytes, ChannelBytes;
  Edge Edges[3];
  bool Normalized, Interpolates;
};

/// A hash table with linear probing, in which a Key of 0 ends a search.
constexpr uint32_t ImageSlots = 4096;

constexpr uint64_t imageKey(uint64_t Handle, bool IsSurface) {
  return Handle << 2 | uint64_t(IsSurface) << 1 | 1;
}
constexpr uint32_t imageSlot(uint64_t Key, uint32_t Probe) {
  return (uint32_t(Key * 0x9e3779b97f4a7c15 >> 32) + Probe) % ImageSlots;
}

/// How an instruction picks its texels. A surface's first coordinate counts
/// bytes, and its access is dropped outside the image unless it is clamped.
/// Texel is AMD's store: it counts texels, and has a word for each channel.
enum class Lookup : uint8_t {
  Fetch,
  Sample,
  Gather,
  Surface,
  ClampedSurface,
  Texel
};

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
  /// Whether sinks and printf get zeros in place of secrets.
  uint64_t Withholds;
  /// A hash table of a power of two of HeapPages, and whether `free` erases.
  uint64_t Heap, HeapPages, Erases;
  /// The Site of a tainted store, and of a load, that has missed its array.
  uint64_t Strays[2];
  Image Images[ImageSlots];
  Event Events[EventSlots];
  /// A ring, and how many entries have ever been put in it.
  uint64_t FlowCount;
  Flow Flows[FlowSlots];
};

struct Variable {
  /// As kernels see it, which for constant memory may not be as the host does.
  uint64_t Address;
  uint64_t Size;
  uint64_t Name;
  /// The Site that declares it secret, or 0.
  uint64_t Secret;
  /// Whether the vendor's runtime can find it by its name.
  uint64_t IsExported;
};

/// Each tracked module has one. The host sets Runtime, which is 0 without it.
struct ModuleLink {
  uint64_t Runtime;
  uint64_t Variables, VariableCount;
  /// In relocatable code, a string of the kernels' names, each with a newline.
  uint64_t Kernels;
  uint64_t Version;
  /// Whether its code or variables declare a secret.
  uint64_t HasSecrets;
  uint64_t UsesHeap;
  /// The hints that its kernels keep. A new map starts them at 0.
  uint64_t Hints, HintCount;
  /// A string of lines `KERNEL BYTES`. Each has got at most that much more
  /// static shared memory, and has no use for dynamic.
  uint64_t Padded;
  /// Set by the host. The lower half tells this device's launch numbers from
  /// those of the others.
  uint64_t State;
};
/// In State, for as long as the process has had no secret.
constexpr uint64_t IsIdle = uint64_t(1) << 63;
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
  /// Deliver is a Copy that also moves the data, with zeros for what would
  /// leak.
  /// Redact moves only the data, with zeros for every secret.
  /// Spread taints each line of To whose line in From has any taint.
  /// Inspect makes an event of the taint of To, and changes nothing.
  enum OpTy : uint8_t {
    Clear,
    Set,
    Copy,
    Erase,
    Deliver,
    Redact,
    Spread,
    Inspect
  };
  struct Side {
    uint64_t Bitmap, Address, Pitch;
    /// For Spread, a line is Runs runs of Width bytes. There are Rows lines in
    /// each of Layers layers.
    uint64_t Width = 0, Runs = 0, RunPitch = 0, LayerPitch = 0;
  };

  Side To, From;
  uint64_t Width, Rows, Layers;
  /// Unless Guard is None, tainting a guarded byte is an event.
  uint64_t Guarded, Runtime, Site;
  Finding Guard;
  OpTy Op;
  /// Makes a Spread clean the lines.
  bool Cleans;
};

/// Whether a whole block works on each line of a Spread, or one thread.
constexpr bool hasLongLines(const Request &R) {
  return (R.To.Runs * wordsFor(R.To.Width)) +
             (R.From.Runs * wordsFor(R.From.Width)) >
         64;
}

constexpr char ServiceKernelSymbol[] = "__gputaint_service";

} // namespace gputaint::abi

#endif

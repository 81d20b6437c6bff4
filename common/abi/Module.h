//===- Module.h - What a module and the host tell each other ----*- C++ -*-===//
//
// The pass adds one record, the link, to each module of device code. The host
// runtime finds it by its symbol. The first part of the link tells the host
// about the module. The host fills in the rest, which tells the module's
// kernels where the taint map is and whether to use it.
//
//     ModuleLink
//    +-------------------+
//    | Facts             | --> the module's variables, events and sites
//    +-------------------+     (above: from the pass; below: from the host)
//    | Runtime           | --> what all modules share; see Runtime.h
//    | GuardPatterns     | --> see TaintMap.h
//    | Doorbell          | --> a word of host memory; see Events.h
//    | IsActive, ...     |
//    | Tables[]          | --> the taint map
//    +-------------------+
//
// A module that is built in mode `erase` has the smaller ErasureLink. Addresses
// are uint64_t, because they are device addresses. A string is given by the
// address of a uint32_t length, which its bytes follow.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_COMMON_ABI_MODULE_H
#define GPUTAINT_COMMON_ABI_MODULE_H

#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// The version of all the layouts in this folder. Increase it whenever one of
/// them changes. The runtime does not track a module of another version.
constexpr uint32_t Version = 5;

/// Returns the version that tracked code announces. Code with labels has a
/// version of its own, because it needs another layout of the map. A process
/// has one map, and so can track only one of the two kinds.
constexpr uint32_t versionFor(Layout Map) {
  return Map.HasLabels ? Version + 0x100 : Version;
}

/// What the plugin adds to device code; see `--gputaint-mode`.
enum class Mode : uint8_t { Off = 0, Track = 1, Erase = 2, Both = 3 };
constexpr bool tracks(Mode M) { return M == Mode::Track || M == Mode::Both; }
constexpr bool erases(Mode M) { return M == Mode::Erase || M == Mode::Both; }

/// One device or constant variable of a module.
struct Variable {
  /// The address by which kernels know the variable. For constant memory, the
  /// host's API may give another.
  uint64_t Address;
  uint64_t Size;
  uint64_t Name;
  /// The Site that declares the variable secret, or 0 if it is not secret.
  uint64_t Secret;
  /// Whether the vendor's runtime can look the variable up by its name.
  uint64_t IsExported;
};

/// What the pass tells the host about a module. The field Version must keep its
/// offset in every release, so that any runtime can read it.
struct ModuleFacts {
  /// The address from which the offsets of Sites are counted.
  uint64_t Sites;
  /// The address and the length of an array of Variables.
  uint64_t Variables, VariableCount;
  /// In relocatable code, a string of the kernels' names, one on each line.
  uint64_t Kernels;
  uint64_t Version;
  /// Whether the module's code or variables declare a secret.
  uint64_t HasSecrets;
  uint64_t UsesHeap;
  /// Two arrays of EventCount elements: the Events, and the EventSite of each.
  uint64_t Events, EventSites, EventCount;
  /// A string of lines `KERNEL BYTES`, for the kernels to which the pass has
  /// added static shared memory. BYTES is at least the amount that it added.
  /// None of these kernels uses dynamic shared memory.
  uint64_t PaddedKernels;
  /// A string that says what each kernel may read and write, or 0; see
  /// Summaries.h.
  uint64_t Summaries;
  /// Whether the module has a tracked function that may call itself. Tracking
  /// makes such a function's frames larger, so its kernels need a larger stack.
  uint64_t Recurses;
  /// Whether these facts are the start of a ModuleLink. If not, they are the
  /// start of an ErasureLink.
  uint64_t IsTracked;
};

/// The link of a tracked module, which lies in constant memory if there is
/// room. The host fills in all that follows Facts. Without a runtime it stays
/// zero, and kernels run their original code.
struct ModuleLink {
  ModuleFacts Facts;
  /// The addresses of the Runtime, of the table of GuardPatterns, and of the
  /// module's doorbell; see Events.h.
  uint64_t Runtime, GuardPatterns, Doorbell;
  /// Whether leaks are blocked, so that sinks and printf get zeros in place of
  /// secrets.
  uint32_t Withholds;
  /// Whether the process has had a secret. The host sets this after all the
  /// other fields. Until then kernels run their original code, and do not read
  /// Tables.
  uint32_t IsActive;
  /// The taint that shared and local memory have until they are first written,
  /// repeated to fill the word. It is 0 unless the option `stale` is on. Each
  /// byte then holds the label of "stale memory", or without labels StaleBits.
  uint32_t Stale;
  uint32_t Unused;
  /// The first level of the taint map.
  uint64_t Tables[TableCount];
};
constexpr uint8_t StaleBits = 0x0f;
constexpr char ModuleLinkSymbol[] = "__gputaint_module";
/// Files that are built with `-fgpu-rdc` end up in one fat binary, so their
/// links need different names. Each name starts with this prefix, and the link
/// is registered like any other variable.
constexpr char UnitLinkPrefix[] = "__gputaint_unit_";

/// The link of a module that is built in mode `erase`. Of its facts, only those
/// about variables, the heap and padding are used.
struct ErasureLink {
  ModuleFacts Facts;
  /// The host sets these to the address and the number of the HeapPages in
  /// which kernels note their blocks.
  uint64_t HeapPages, HeapPageCount;
  /// A kernel sets this if the HeapPages had no room for a block, which
  /// therefore cannot be erased.
  uint64_t MissedBlock;
};
constexpr char ErasureLinkSymbol[] = "__gputaint_erasure";
constexpr char UnitErasureLinkPrefix[] = "__gputaint_erasure_";

/// The name of every function of the device runtime starts with this prefix.
constexpr char DevicePrefix[] = "__gputaint_";

/// The function `void(void **Handle, uint32_t Mode, uint32_t Version)`, through
/// which instrumented host code announces itself if a runtime defines it. It is
/// called twice: first with null, and then with the handle of the fat binary.
constexpr char RegisterSymbol[] = "__gputaint_register";

/// A program has a section of this name if it is linked with the static
/// runtime.
#define GPUTAINT_STATIC_RUNTIME_SECTION ".gputaint.runtime"

} // namespace gputaint::abi

#endif

//===- Module.h - What a module and the host tell each other ----*- C++ -*-===//

#ifndef GPUTAINT_COMMON_ABI_MODULE_H
#define GPUTAINT_COMMON_ABI_MODULE_H

#include "common/abi/TaintMap.h"

namespace gputaint::abi {

/// Changes with any layout in this folder. The runtime tracks no module of
/// another version.
constexpr uint32_t Version = 5;

/// Tracked code that is built with labels gives a version of its own, since it
/// needs another map. A process has one map, and so tracks only one of the two.
constexpr uint32_t versionFor(Layout Map) {
  return Map.HasLabels ? Version + 0x100 : Version;
}

enum class Mode : uint8_t { Off = 0, Track = 1, Erase = 2, Both = 3 };
constexpr bool tracks(Mode M) { return M == Mode::Track || M == Mode::Both; }
constexpr bool erases(Mode M) { return M == Mode::Erase || M == Mode::Both; }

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

/// What the pass says of a module. Version has this offset in every release.
struct ModuleFacts {
  /// The address that an EventSite's offset counts from.
  uint64_t Sites;
  uint64_t Variables, VariableCount;
  /// In relocatable code, a string of the kernels' names, each with a newline.
  uint64_t Kernels;
  uint64_t Version;
  /// Whether its code or variables declare a secret.
  uint64_t HasSecrets;
  uint64_t UsesHeap;
  /// Two arrays of EventCount elements: the Events, and the EventSite of each.
  uint64_t Events, EventSites, EventCount;
  /// A string of lines `KERNEL BYTES`. Each has got at most that much more
  /// static shared memory, and has no use for dynamic.
  uint64_t PaddedKernels;
  /// A string that says what each kernel may read and write, or 0.
  uint64_t Summaries;
  /// Whether it has a tracked function that may call itself. Tracking makes
  /// such a function's frames larger, so its kernels need a larger stack.
  uint64_t Recurses;
  /// Whether these facts start a ModuleLink, and not an ErasureLink.
  uint64_t IsTracked;
};

/// Each tracked module has one, in constant memory if there is room. The host
/// fills in all that follows Facts, which is zero without the runtime.
struct ModuleLink {
  ModuleFacts Facts;
  /// The addresses of the Runtime, of the table of GuardPatterns, and of the
  /// module's doorbell; see Events.h.
  uint64_t Runtime, GuardPatterns, Doorbell;
  /// Whether sinks and printf get zeros in place of secrets.
  uint32_t Withholds;
  /// Set last, once the process has had a secret. Until then kernels run their
  /// original code, and nothing reads Tables.
  uint32_t IsActive;
  /// The taint that shared and local memory has until it is written, repeated
  /// to fill the word. It is 0 unless the option `stale` is on. Then each byte
  /// is the label of "stale memory", or without labels StaleBits.
  uint32_t Stale;
  uint32_t Unused;
  /// The first level of the taint map.
  uint64_t Tables[TableCount];
};
constexpr uint8_t StaleBits = 0x0f;
constexpr char ModuleLinkSymbol[] = "__gputaint_module";
/// Files built with `-fgpu-rdc` end up in one fat binary. There each link has a
/// name of its own that starts so, and is registered like any variable.
constexpr char UnitLinkPrefix[] = "__gputaint_unit_";

/// A module that is built in mode `erase` has this in place of a ModuleLink.
/// Of its facts, only those about variables, the heap and padding matter.
struct ErasureLink {
  ModuleFacts Facts;
  /// The host sets these to the address and the number of the HeapPages in
  /// which kernels note their blocks.
  uint64_t HeapPages, HeapPageCount;
  /// A kernel sets this if it has found no room there for a block.
  uint64_t MissedBlock;
};
constexpr char ErasureLinkSymbol[] = "__gputaint_erasure";
constexpr char UnitErasureLinkPrefix[] = "__gputaint_erasure_";

/// The functions of the device runtime start so.
constexpr char DevicePrefix[] = "__gputaint_";

/// Host code calls `void(void **Handle, uint32_t Mode, uint32_t Version)`, if
/// it is defined: once with null, and then with its fat binary's handle.
constexpr char RegisterSymbol[] = "__gputaint_register";

/// A program has a section of this name if it is linked with the static
/// runtime.
#define GPUTAINT_STATIC_RUNTIME_SECTION ".gputaint.runtime"

} // namespace gputaint::abi

#endif

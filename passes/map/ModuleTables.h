//===- ModuleTables.h - What a module tells the host ------------*- C++ -*-===//
//
// The host reads one variable of each module, its link, which points to all
// else that the runtime must know: the module's variables, its sites and its
// events. A site is a place in the source. An event is a slot in device memory,
// in which kernels record one kind of finding at one site. common/abi/Module.h
// has the layouts.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_MAP_MODULETABLES_H
#define GPUTAINT_PASSES_MAP_MODULETABLES_H

#include "common/abi/Events.h"
#include "passes/target/Target.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace gputaint {

/// Builds the module's abi::ModuleLink, its lists of variables and events, and
/// one constant that holds every abi::Site and string.
class ModuleTables {
public:
  /// Notes the variables that \p M has now, before the pass adds its own.
  ModuleTables(llvm::Module &M, const Target &T);

  /// Returns the offset of the site of \p I, which is never 0. \p Note is the
  /// reason for a finding there, or the name of what is declared there.
  uint32_t siteOffset(const llvm::Instruction &I, llvm::StringRef Note = "");
  /// Returns the offset of the site at which \p I declares a secret.
  uint32_t declarationOffset(const llvm::Instruction &I);
  /// Returns the key of the store \p I, from which abi::originOf() makes its
  /// origin.
  uint32_t originKey(const llvm::Instruction &I);

  /// \name Events
  /// Instructions at one place in the source share their events.
  /// @{
  llvm::Constant *event(uint32_t Index) const;
  llvm::Constant *event(const llvm::Instruction &I, abi::Finding Kind);
  llvm::Constant *untracked(const llvm::Instruction &I, llvm::StringRef Reason);
  /// Returns the event that holds the label of the secret that \p I declares.
  llvm::Constant *declaration(const llvm::Instruction &I);
  /// These return the first of the events that Store and Copy take; see
  /// DeviceCalls.def.
  llvm::Constant *storeEvents(const llvm::Instruction &I);
  llvm::Constant *copyEvents(const llvm::Instruction &I);
  /// These return the index of the event for an access outside its array.
  uint32_t missedLoad(const llvm::Instruction &I);
  uint32_t missedStore(const llvm::Instruction &I);
  /// @}

  /// One of these two must be called last. The first defines the
  /// abi::ModuleLink of a tracked module, and the second the abi::ErasureLink
  /// of one that is only erased.
  void finish();
  void finishForErasure();

  /// The caller fills these in, and they become members of abi::ModuleFacts.
  bool HasSecrets = false, UsesHeap = false, Recurses = false;
  std::string Padded, Summaries;

private:
  /// An event's site, its kind of finding, and whether its leak can be
  /// withheld.
  using EventKey = std::tuple<uint32_t, abi::Finding, bool>;
  using EventRun = llvm::SmallVector<EventKey, 1>;

  uint32_t addString(llvm::StringRef Text);
  uint32_t addSite(llvm::StringRef Function, llvm::StringRef File,
                   unsigned Line, uint32_t Caller, llvm::StringRef Note);
  uint32_t addLocation(const llvm::DILocation &Location, llvm::StringRef Note);
  llvm::Constant *addressOf(uint32_t Offset) const;
  uint32_t addEvents(const EventRun &Run);
  EventRun leaksOfStore(const llvm::Instruction &I);
  EventKey missOf(const llvm::Instruction &I, bool Loads);
  llvm::Constant *secretSite(const llvm::GlobalVariable &G);
  llvm::Constant *defineVariables();
  llvm::GlobalVariable *define(llvm::StringRef Name, llvm::Constant *Contents);
  llvm::Constant *defineFacts();
  /// Defines the link under \p Name. In relocatable code it replaces \p Unit,
  /// the variable that the clang plugin has declared. Otherwise \p Unit is
  /// null.
  void defineLink(llvm::StringRef Name, uint64_t Size, unsigned Space,
                  llvm::GlobalVariable *Unit);

  llvm::Module &M;
  const Target &T;
  bool IsTracked = false;
  llvm::SmallVector<llvm::GlobalVariable *> Variables;
  /// Placeholders for the sites and the events, which code can refer to before
  /// their sizes are known.
  llvm::GlobalVariable *SitesPlaceholder = nullptr,
                       *EventsPlaceholder = nullptr;
  /// The sites and strings so far. The first bytes are unused, so that the
  /// offset 0 can mean "none".
  std::string Bytes = std::string(4, '\0');
  llvm::StringMap<uint32_t> Strings;
  std::map<std::array<uint32_t, 5>, uint32_t> Sites;
  std::vector<abi::EventSite> Events;
  std::map<EventRun, uint32_t> EventRuns;
};

} // namespace gputaint

#endif

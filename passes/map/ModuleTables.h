//===- ModuleTables.h - What a tracked module tells the host ----*- C++ -*-===//

#ifndef GPUTAINT_PASSES_MAP_MODULETABLES_H
#define GPUTAINT_PASSES_MAP_MODULETABLES_H

#include "passes/target/Target.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace gputaint {

/// Builds the module's abi::ModuleLink, its abi::Variable list, and one
/// constant that holds every abi::Site and string.
class ModuleTables {
public:
  /// Lists the variables that \p M has now.
  ModuleTables(llvm::Module &M, const Target &T);

  /// The address of the site of \p I. \p Note says why it is untracked.
  llvm::Constant *site(const llvm::Instruction &I, llvm::StringRef Note = "") {
    return addressOf(siteOffset(I, Note));
  }
  /// Never 0.
  uint32_t siteOffset(const llvm::Instruction &I, llvm::StringRef Note = "");
  llvm::Constant *addressOf(uint32_t Offset) const;

  /// The address of a new abi::Declaration, or abi::KernelRecord.
  llvm::Constant *declaration(const llvm::Instruction &I, llvm::StringRef Name,
                              bool IsSecret);
  llvm::Constant *kernelRecord(const llvm::Function &Kernel);
  /// The address of a new word in which device code keeps a hint.
  llvm::Constant *hint();
  void finish();

  bool UsesHeap = false;
  /// See abi::ModuleLink.
  std::string Padded;

private:
  uint32_t addString(llvm::StringRef Text);
  uint32_t addSite(llvm::StringRef Function, llvm::StringRef File,
                   unsigned Line, uint32_t Caller, llvm::StringRef Note);
  uint32_t addLocation(const llvm::DILocation &Location, llvm::StringRef Note);
  llvm::Constant *defineRecord(llvm::Constant *Site, uint64_t Size);
  llvm::Constant *secretSite(const llvm::GlobalVariable &G);
  llvm::GlobalVariable *define(llvm::StringRef Name, llvm::Constant *Contents);

  llvm::Module &M;
  const Target &T;
  llvm::SmallVector<llvm::GlobalVariable *> Variables;
  llvm::GlobalVariable *Placeholder = nullptr, *Hints = nullptr;
  uint64_t HintCount = 0;
  llvm::DenseMap<llvm::Constant *, llvm::Constant *> Declarations;
  bool HasSecrets = false;
  /// Offset 0 means "none".
  std::string Bytes = std::string(4, '\0');
  llvm::StringMap<uint32_t> Strings;
  std::map<std::array<uint32_t, 5>, uint32_t> Sites;
};

} // namespace gputaint

#endif

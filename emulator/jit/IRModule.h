//===- Image.h - One module of device IR, loaded ----------------*- C++ -*-===//

#ifndef GPUTAINT_EMULATOR_JIT_IRMODULE_H
#define GPUTAINT_EMULATOR_JIT_IRMODULE_H

#include "emulator/device/Engine.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class Constant;
class Function;
class GlobalValue;
class LLVMContext;
class Module;
} // namespace llvm

namespace gputaint::emu {

/// Not thread-safe.
class IRModule {
public:
  /// Returns the device address of new memory, or 0.
  using Allocator = llvm::function_ref<uint64_t(uint64_t Size)>;

  /// \p Data starts with LLVM's bitcode wrapper header, which gives its size,
  /// or
  /// is an offload bundle of bitcode.
  static llvm::Expected<std::unique_ptr<IRModule>> load(const void *Data,
                                                        Allocator Allocate);
  ~IRModule();

  /// The one allocation that holds all the image's variables.
  uint64_t variableStorage() const { return Storage; }
  /// Nothing if the image has no kernel.
  std::optional<Architecture> architecture() const;
  bool isForAMD() const;
  std::optional<Variable> variable(llvm::StringRef Name) const;
  llvm::Expected<KernelInfo> describe(llvm::StringRef Kernel) const;

  /// Returns a module with \p Kernel and its callees alone, in which variables
  /// and function pointers have become addresses. Its function \p Entry is a
  /// KernelEntry.
  std::unique_ptr<llvm::Module> extract(const KernelInfo &Kernel,
                                        llvm::StringRef Entry) const;

private:
  static constexpr uint64_t FunctionSpacing = 16;
  struct Footprint;
  IRModule();
  llvm::Error placeVariables(Allocator Allocate);
  bool writeConstant(const llvm::Constant &C, char *To) const;
  std::optional<uint64_t> evaluate(const llvm::Constant &C) const;
  Footprint footprint(const llvm::Function &Kernel) const;

  std::unique_ptr<llvm::LLVMContext> Context;
  std::unique_ptr<llvm::Module> Source;
  uint64_t Storage = 0;
  /// A function's address is its position in Indirect, plus one, times the
  /// spacing.
  std::vector<const llvm::Function *> Indirect;
  llvm::DenseMap<const llvm::GlobalValue *, uint64_t> Addresses;
};

/// Of a bundle, the last entry, as CUDA has the last architecture. Empty if
/// \p Data is not for the emulator, or is cut short.
llvm::StringRef findBitcode(const char *Data, uint64_t Size = UINT64_MAX);

} // namespace gputaint::emu

#endif

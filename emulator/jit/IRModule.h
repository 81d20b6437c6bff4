//===- IRModule.h - One module of device IR, loaded -------------*- C++ -*-===//
//
// With `--emulate`, a program embeds the bitcode of its device code where it
// would have a fat binary. An IRModule is that bitcode once it has been parsed,
// and its variables have been given device memory and their initial values. It
// compiles nothing, but hands out single kernels for the Compiler.
//
//===----------------------------------------------------------------------===//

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

/// One module as one context has loaded it. This class is not thread-safe.
class IRModule {
public:
  /// Returns the device address of \p Size new bytes, or 0 if there is no room.
  using Allocator = llvm::function_ref<uint64_t(uint64_t Size)>;

  /// Loads the module at \p Data; see findBitcode() for the forms that it may
  /// have.
  static llvm::Expected<std::unique_ptr<IRModule>> load(const void *Data,
                                                        Allocator Allocate);
  ~IRModule();

  /// Returns the address of the one allocation that holds all the variables.
  uint64_t variableStorage() const { return Storage; }
  /// Returns the chip that the module was built for, or std::nullopt if it has
  /// no kernel to tell by.
  std::optional<Architecture> architecture() const;
  bool isForAMD() const;
  std::optional<Variable> variable(llvm::StringRef Name) const;
  llvm::Expected<KernelInfo> describe(llvm::StringRef Kernel) const;

  /// Returns a new module that holds only \p Kernel and its callees, in which
  /// variables and function pointers have been replaced by their addresses. It
  /// also has a KernelEntry with the name \p Entry.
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
  /// The functions whose address is taken. The one at index N has the address
  /// (N + 1) * FunctionSpacing, whichever kernel uses it.
  std::vector<const llvm::Function *> Indirect;
  llvm::DenseMap<const llvm::GlobalValue *, uint64_t> Addresses;
};

/// Returns the bitcode in the at most \p Size bytes at \p Data, which start
/// with LLVM's bitcode wrapper or are an offload bundle. Of a bundle's entries,
/// the last is used. The result is empty if the data is cut short, or was not
/// built for the emulator.
llvm::StringRef findBitcode(const char *Data, uint64_t Size = UINT64_MAX);

} // namespace gputaint::emu

#endif

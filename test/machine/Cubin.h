//===- Cubin.h - Loads a cubin as the driver would ------------------------------------*- C++ -*-===//

#ifndef GPUTAINT_TEST_MACHINE_CUBIN_H
#define GPUTAINT_TEST_MACHINE_CUBIN_H

#include "emulator/device/Engine.h"
#include "test/machine/Listing.h"

#include <array>

namespace gputaint::machine {

using Banks = std::array<llvm::ArrayRef<uint8_t>, ConstantBanks>;

struct Kernel {
  emu::KernelInfo Info;
  uint64_t Entry = 0;
  /// The offset of the arguments in constant bank 0. The driver's own constants come before them.
  uint32_t ParameterBase = 0x210;
  /// The stack that ptxas found the kernel to need, recursion aside.
  uint32_t StackBytes = 0;
  Banks Constants;
};

/// The variables and the constant banks lie in device memory. A kernel therefore sees in its bank
/// what the host wrote to the address of a `__constant__` variable.
class Cubin {
public:
  static llvm::Expected<std::unique_ptr<Cubin>> load(std::string Binary, emu::Heap &Memory);

  /// Runs nvdisasm, unless that has been done. Only a cubin that is launched needs it.
  llvm::Error disassemble();
  Listing &code() { return Code; }

  const Kernel *kernel(llvm::StringRef Name) const;
  std::optional<emu::Variable> variable(llvm::StringRef Name) const;
  /// Returns the allocation that holds all the data, or zero.
  uint64_t storage() const { return Storage; }
  /// Returns the generic address of the bank of `__constant__` variables.
  uint64_t constantsAddress() const { return ConstantsAddress; }
  /// Returns the name of the undefined function that was given \p Address, if one was.
  std::optional<llvm::StringRef> externalAt(uint64_t Address) const;

private:
  class Loader;

  std::string Binary;
  Listing Code;
  llvm::StringMap<Kernel> Kernels;
  llvm::StringMap<emu::Variable> Variables;
  std::vector<llvm::StringRef> Externals;
  uint64_t Storage = 0, ConstantsAddress = 0;
};

} // namespace gputaint::machine

#endif

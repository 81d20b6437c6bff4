//===- Cubin.h - Loads a cubin as the driver would ----------------------------------*- C++ -*-===//
//
// A cubin is an ELF file. Loading one gives addresses to its code and data, applies the relocations
// of its data, and reads each kernel's parameters and limits from the `.nv.info` sections.
//
//===------------------------------------------------------------------------------------------===//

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
  /// The size of the stack that ptxas found the kernel to need, not counting recursion.
  uint32_t StackBytes = 0;
  Banks Constants;
};

/// One loaded cubin. Its variables and constant banks lie in device memory, so a kernel sees in its
/// bank what the host wrote to the address of a `__constant__` variable.
class Cubin {
public:
  static llvm::Expected<std::unique_ptr<Cubin>> load(std::string Binary, emu::Heap &Memory);

  /// Fills in the Listing by running nvdisasm, unless that has been done. It is slow, so it is put
  /// off until one of the cubin's kernels is needed.
  llvm::Error disassemble();
  Listing &code() { return Code; }

  const Kernel *kernel(llvm::StringRef Name) const;
  std::optional<emu::Variable> variable(llvm::StringRef Name) const;
  /// Returns the address of the allocation that holds all the data, or zero if there is none.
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

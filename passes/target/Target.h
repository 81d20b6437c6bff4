//===- Target.h - All that differs between GPU vendors ----------*- C++ -*-===//
//
// The steps of the pass are written once for all vendors. Whatever depends on
// the vendor is a question to a Target, which nvptx/ and amdgpu/ implement:
//
//   step       what it asks
//   --------   ------------------------------------------------------------
//   annotate   to fix clang's output; which library functions to seal
//   prepare    to expose exits, and to add models of complex instructions
//   filter     what each intrinsic and each piece of assembly does
//   track      to move taint between lanes as an instruction moves its data
//   erase      where shared memory is; to emit markers and sleds
//   link       for the device runtime's bitcode; to finish the module
//
// A model is plain IR, such as a load, that stands in for a complex instruction
// while its function is tracked, so that the other steps need to know only the
// plain one. A sled is a run of instructions that do nothing, which the patch
// step later overwrites with the wipe of registers and stack.
//
// A Target keeps no state about a module. What it knows of single instructions
// is in tables, so that a new intrinsic takes one row.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_TARGET_TARGET_H
#define GPUTAINT_PASSES_TARGET_TARGET_H

#include "common/abi/TaintMap.h"
#include "passes/target/Arithmetic.h"
#include "passes/target/Effect.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace gputaint {

class Target {
public:
  /// Returns null if \p M is host code, and an error for device code that is
  /// not supported.
  static llvm::Expected<std::unique_ptr<Target>> create(const llvm::Module &M);
  virtual ~Target() = default;

  /// Repairs what clang emits wrongly for this target, and returns whether \p M
  /// has changed. This runs first, in every mode.
  virtual bool fixClangOutput(llvm::Module &) const { return false; }

  virtual unsigned globalSpace() const = 0;
  virtual unsigned sharedSpace() const = 0;
  /// Returns the address space for a table of \p Bytes that the host writes and
  /// kernels read. It is the cheapest to read of those in which \p M leaves
  /// enough room.
  virtual unsigned spaceForReading(const llvm::Module & /*M*/,
                                   uint64_t /*Bytes*/) const {
    return globalSpace();
  }
  /// Returns the most static shared memory that a kernel may have, in bytes.
  virtual uint64_t staticSharedLimit() const = 0;

  /// Returns the effect of \p Call, which calls inline assembly, one of the
  /// target's intrinsics, or a function that has no body or is sealed.
  virtual Effect effectOf(const llvm::CallBase &Call) const = 0;

  /// Returns what \p Call, which calls inline assembly or an intrinsic, does
  /// besides moving data.
  virtual Trait traitsOf(const llvm::CallBase &Call) const = 0;

  /// Returns the numbers that \p Call computes with, if it is a product, a sum
  /// or the like; see Arithmetic.h.
  virtual std::optional<Arithmetic>
  arithmeticOf(const llvm::CallBase &Call) const = 0;
  /// Whether \p Call is an intrinsic or assembly that divides.
  virtual bool divides(const llvm::CallBase &Call) const = 0;

  /// Whether the function \p Name of the vendor's library is to be sealed. Its
  /// body is in the module but cannot be tracked, so effectOf() describes calls
  /// to it instead.
  virtual bool seals(llvm::StringRef /*Name*/) const { return false; }
  /// Whether pointers into this space are, or convert to, generic addresses.
  virtual bool isAddressable(unsigned /*Space*/) const { return true; }
  /// Whether \p Pointer leads to the data that describes the launch, such as
  /// AMD's dispatch packet. That memory is always clean.
  virtual bool isLaunchData(const llvm::Value & /*Pointer*/) const {
    return false;
  }

  /// Emits the size, as an i64, of the dynamic shared memory that \p Array
  /// names.
  virtual llvm::Value *
  emitDynamicSharedSize(llvm::IRBuilderBase &B,
                        const llvm::GlobalVariable &Array) const = 0;
  /// Returns the alignment that dynamic shared memory has, whatever the program
  /// declares.
  virtual llvm::Align dynamicSharedAlign() const { return {}; }
  /// A range of shared memory. Its size is an i64.
  struct SharedRange {
    llvm::Value *Begin, *Size;
  };
  /// Emits the range of all the block's static and dynamic shared memory,
  /// whichever file declares it.
  virtual SharedRange emitWholeShared(llvm::IRBuilderBase &B) const = 0;

  /// \name Reserved shared memory
  /// A vendor's library may use shared memory that the GPU driver sets aside.
  /// While the passes run, a declaration of a shared variable stands for that
  /// area, so that it is tracked and wiped like any other.
  /// @{
  /// Returns that variable, or null if \p User's architecture has no such area.
  virtual llvm::GlobalVariable *
  reservedShared(llvm::Function & /*User*/) const {
    return nullptr;
  }
  /// Makes the code that asks for the area's address name the variable.
  virtual void nameReservedShared(llvm::Module &) const {}
  /// @}

  /// Emits the generic address of the \p Size bytes, at most four, that lie at
  /// \p Offset in a buffer access. The result is abi::DroppedAccess if the
  /// hardware drops the access, and abi::UnknownAccess if its address cannot be
  /// worked out.
  virtual llvm::Value *emitBufferAddress(llvm::IRBuilderBase &,
                                         const llvm::CallBase & /*Access*/,
                                         const Effect &, unsigned /*Offset*/,
                                         unsigned /*Size*/) const {
    llvm_unreachable("the target has no buffers");
  }
  /// The taints of some bytes, packed into consecutive i32s as the register
  /// shadow packs its roots; see shadow/Shadow.h.
  using Words = llvm::SmallVector<llvm::Value *>;
  /// Emits the OR of the taints that the operands with the given numbers have
  /// in this lane. The result is an i1, or for emitMatrixLabels() an i32 with
  /// the labels in its first byte.
  using OperandTaint =
      llvm::function_ref<llvm::Value *(llvm::ArrayRef<unsigned>)>;
  /// The taint that this lane's share of a matrix product gets from the
  /// factors. The share is divided into Parts equal parts, and Roots has one
  /// root for each.
  struct MatrixTaint {
    Words Roots;
    unsigned Parts;
  };
  /// These two emit the code that carries taint from the lanes that hold the
  /// factors of \p Product to those that hold its result. The first is for one
  /// bit of taint, and the second for labels.
  virtual MatrixTaint emitMatrixFlags(llvm::IRBuilderBase &B,
                                      const llvm::CallBase &Product,
                                      OperandTaint Test) const = 0;
  virtual MatrixTaint emitMatrixLabels(llvm::IRBuilderBase &B,
                                       const llvm::CallBase &Product,
                                       OperandTaint Labels) const = 0;

  /// Before a function is tracked, addModels() puts models in the place of the
  /// instructions that effectOf() could not describe. After tracking,
  /// removeModels() takes them out and restores the real instructions.
  virtual void addModels(llvm::Function &, ArithmeticWanted) const {}
  virtual void removeModels(llvm::Function &) const {}

  /// Emits a shuffle that moves taint between lanes just as \p Shuffle moves
  /// its data. \p Words has one i32 for each operand in Effect::Moved.
  virtual llvm::Value *
  emitSameShuffle(llvm::IRBuilderBase &B, const llvm::CallBase &Shuffle,
                  llvm::ArrayRef<llvm::Value *> Words) const = 0;
  /// Handles a shuffle that is really an exchange: a model that rearranges
  /// single bytes among the lanes. Given the roots of each operand that it
  /// moves, this returns the roots of its whole result. For any other shuffle
  /// it emits nothing and returns an empty list.
  virtual Words emitExchange(llvm::IRBuilderBase &,
                             const llvm::CallBase & /*Shuffle*/,
                             llvm::ArrayRef<Words>, abi::Layout) const {
    return {};
  }
  /// Emits an i1 that says whether the i1 \p Flag is set in any thread that
  /// takes part in \p Collective.
  virtual llvm::Value *emitAnyMember(llvm::IRBuilderBase &B,
                                     const llvm::CallBase &Collective,
                                     llvm::Value *Flag) const = 0;
  /// Emits a wait for the background copies that instructions with \p Traits
  /// may have started. A copy that ended after a wipe would undo it.
  virtual void emitCopyDrain(llvm::IRBuilderBase &B, Trait Traits) const = 0;

  /// \p Call is assembly that may end the thread. Where possible, this replaces
  /// it by a call that always returns and a branch to a plain exit, in front of
  /// which an epilogue can go.
  virtual void exposeExit(llvm::CallInst & /*Call*/) const {}
  /// Whether a multiprocessor holds as many blocks that use \p More bytes of
  /// shared memory as blocks that use \p Less, on every chip that the code may
  /// run on.
  virtual bool sameOccupancy(uint64_t Less, uint64_t More) const = 0;

  /// Whether registers and stack are wiped by the patch step, which rewrites a
  /// sled at each exit of a kernel. Otherwise finish() emits that wipe.
  virtual bool needsPatchStep() const = 0;
  /// Whether the registers of \p Kernel are by default wiped by added PTX, so
  /// that its machine code need not be patched. `--gputaint-wipe` overrides
  /// this.
  virtual bool prefersPtxWipe(const llvm::Function & /*Kernel*/) const {
    return false;
  }
  /// Emits an instruction that does nothing, but that the verifier can find in
  /// the machine code. \p Marker is one of the values in common/abi/Markers.h.
  virtual void emitMarker(llvm::IRBuilderBase &B, uint16_t Marker) const = 0;
  /// Ends the thread with a sled of \p Length times \p Marker. \p Comment goes
  /// into the assembly beside it.
  virtual void emitSled(llvm::IRBuilderBase &, uint16_t /*Marker*/,
                        unsigned /*Length*/,
                        llvm::StringRef /*Comment*/) const {
    llvm_unreachable("the target has no patch step");
  }
  /// Keeps the sleds of \p Kernel from making the vendor's assembler emit
  /// slower code for the rest of it.
  virtual void shieldFromSleds(llvm::Function & /*Kernel*/) const {}

  /// Limits the registers of \p Kernel, so that those which tracking adds
  /// cannot make a launch fail that worked before.
  virtual void keepLaunchable(llvm::Function & /*Kernel*/,
                              bool /*Relocatable*/) const {}

  /// Returns the embedded bitcode of the device runtime that is built for
  /// \p Map.
  virtual llvm::StringRef runtimeBitcode(abi::Layout Map) const = 0;
  /// Makes the changes that \p F, a function of the device runtime, needs for
  /// this target once it has been linked into the module.
  virtual void adaptRuntime(llvm::Function &F) const = 0;
  /// Turns off those of the back end's passes that make tracked code worse, or
  /// take too long on it.
  virtual void disableHarmfulPasses(llvm::Module &) const {}
  /// Makes the last changes to the module. \p ForGPU is false in a build for
  /// the emulator, which has no registers to wipe.
  virtual void finish(llvm::Module &, bool /*Erases*/, bool /*ForGPU*/) const {}

  bool isShared(const llvm::GlobalVariable &G) const {
    return G.getAddressSpace() == sharedSpace();
  }
};

/// Whether \p F is a kernel that this module defines.
bool isKernel(const llvm::Function &F);

/// Returns the traits of \p I itself, and not those of a function of the module
/// that it calls.
Trait traitsOf(const llvm::Instruction &I, const Target &T);

/// Returns the text of the assembly that \p Call runs, or the name of its
/// callee.
llvm::StringRef spelling(const llvm::CallBase &Call);

/// Emits inline assembly that the optimiser may not move, delete or merge with
/// other assembly.
llvm::CallInst *emitFixedAsm(llvm::IRBuilderBase &B, llvm::StringRef Text,
                             llvm::StringRef Constraints = "~{memory}",
                             llvm::ArrayRef<llvm::Type *> Outputs = {},
                             llvm::ArrayRef<llvm::Value *> Inputs = {});

} // namespace gputaint

#endif

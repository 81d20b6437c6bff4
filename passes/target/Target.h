//===- Target.h - All that differs between GPU vendors ----------*- C++ -*-===//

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

  /// Runs first, in every mode. Mends what clang gets wrong for the target, and
  /// returns whether there was any.
  virtual bool fixClangOutput(llvm::Module &) const { return false; }

  virtual unsigned globalSpace() const = 0;
  virtual unsigned sharedSpace() const = 0;
  /// The space from which kernels read \p Bytes of the host's most cheaply, of
  /// those in which \p M leaves room for them.
  virtual unsigned spaceForReading(const llvm::Module & /*M*/,
                                   uint64_t /*Bytes*/) const {
    return globalSpace();
  }
  /// The most static shared memory that a kernel may have, in bytes.
  virtual uint64_t staticSharedLimit() const = 0;

  /// The effect of a call to inline assembly, to one of the target's
  /// intrinsics, or to a function that has no body.
  virtual Effect effectOf(const llvm::CallBase &Call) const = 0;

  /// Likewise for what such a call does besides moving data.
  virtual Trait traitsOf(const llvm::CallBase &Call) const = 0;

  /// Likewise for the numbers that it computes with; see
  /// gputaint::arithmeticOf.
  virtual std::optional<Arithmetic>
  arithmeticOf(const llvm::CallBase &Call) const = 0;
  /// Whether \p Call is an intrinsic or assembly that divides.
  virtual bool divides(const llvm::CallBase &Call) const = 0;

  /// Whether effectOf() knows the vendor's function \p Name, whose body is in
  /// the module but cannot be tracked.
  virtual bool seals(llvm::StringRef /*Name*/) const { return false; }
  /// Whether pointers into this space are, or convert to, generic addresses.
  virtual bool isAddressable(unsigned /*Space*/) const { return true; }
  /// Whether \p Pointer leads to the launch's own description.
  virtual bool isLaunchData(const llvm::Value & /*Pointer*/) const {
    return false;
  }

  /// The size, as an i64, of the dynamic shared memory that \p Array names.
  virtual llvm::Value *
  emitDynamicSharedSize(llvm::IRBuilderBase &B,
                        const llvm::GlobalVariable &Array) const = 0;
  /// What it is aligned to, whatever the program declares.
  virtual llvm::Align dynamicSharedAlign() const { return {}; }
  /// A range of shared memory. Its size is an i64.
  struct SharedRange {
    llvm::Value *Begin, *Size;
  };
  /// Returns all the block's static and dynamic shared memory, whichever file
  /// declares it.
  virtual SharedRange emitWholeShared(llvm::IRBuilderBase &B) const = 0;

  /// \name Reserved shared memory
  /// A vendor's library may use shared memory that the driver sets aside. While
  /// the passes run, a declaration of a shared variable stands for that area,
  /// so that it is tracked and wiped like any other.
  /// @{
  /// Returns that variable, or null if \p User's architecture has no such area.
  virtual llvm::GlobalVariable *
  reservedShared(llvm::Function & /*User*/) const {
    return nullptr;
  }
  /// Makes the code that asks for the area's address name the variable.
  virtual void nameReservedShared(llvm::Module &) const {}
  /// @}

  /// The generic address of \p Size bytes, at most four, at \p Offset in a
  /// buffer access. It may be abi::DroppedAccess or abi::UnknownAccess.
  virtual llvm::Value *emitBufferAddress(llvm::IRBuilderBase &,
                                         const llvm::CallBase & /*Access*/,
                                         const Effect &, unsigned /*Offset*/,
                                         unsigned /*Size*/) const {
    llvm_unreachable("the target has no buffers");
  }
  /// Consecutive i32s of roots, as the register shadow packs them.
  using Words = llvm::SmallVector<llvm::Value *>;
  /// Gives the joined taint that those operands have in this lane: an i1, or
  /// for emitMatrixLabels() an i32 with the labels in its first byte.
  using OperandTaint =
      llvm::function_ref<llvm::Value *(llvm::ArrayRef<unsigned>)>;
  /// A root for each of some equal parts of this lane's result: the taint of
  /// the parts of the factors that it depends on.
  struct MatrixTaint {
    Words Roots;
    unsigned Parts;
  };
  /// The first of these is for one bit of taint, and the second for labels.
  virtual MatrixTaint emitMatrixFlags(llvm::IRBuilderBase &B,
                                      const llvm::CallBase &Product,
                                      OperandTaint Test) const = 0;
  virtual MatrixTaint emitMatrixLabels(llvm::IRBuilderBase &B,
                                       const llvm::CallBase &Product,
                                       OperandTaint Labels) const = 0;

  /// Before a function is tracked, replaces what effectOf() would not know by
  /// instructions that it does. Afterwards, puts back what only they stood for.
  virtual void addModels(llvm::Function &, ArithmeticWanted) const {}
  virtual void removeModels(llvm::Function &) const {}

  /// Moves the i32 \p Words between lanes just as \p Shuffle moves its data.
  virtual llvm::Value *
  emitSameShuffle(llvm::IRBuilderBase &B, const llvm::CallBase &Shuffle,
                  llvm::ArrayRef<llvm::Value *> Words) const = 0;
  /// A shuffle may be a model that rearranges single bytes. Given the roots of
  /// the bytes of each operand that it moves, this returns those of its whole
  /// result. It returns nothing for any other shuffle.
  virtual Words emitExchange(llvm::IRBuilderBase &,
                             const llvm::CallBase & /*Shuffle*/,
                             llvm::ArrayRef<Words>, abi::Layout) const {
    return {};
  }
  /// Whether the i1 \p Flag is set in any thread that joins \p Collective.
  virtual llvm::Value *emitAnyMember(llvm::IRBuilderBase &B,
                                     const llvm::CallBase &Collective,
                                     llvm::Value *Flag) const = 0;
  /// Waits for the copies that instructions with \p Traits have started.
  virtual void emitCopyDrain(llvm::IRBuilderBase &B, Trait Traits) const = 0;

  /// Where it can, replaces \p Call, which may exit, by one that does not and
  /// a branch to a plain exit.
  virtual void exposeExit(llvm::CallInst & /*Call*/) const {}
  /// Whether as many blocks fit on every processor with either amount of shared
  /// memory.
  virtual bool sameOccupancy(uint64_t Less, uint64_t More) const = 0;

  /// If so, each exit of a kernel gets a sled for the patch
  /// step. Otherwise finish() wipes the registers and the stack.
  virtual bool needsPatchStep() const = 0;
  /// Whether the patch step had better leave \p Kernel's machine code alone,
  /// and have its registers wiped by PTX, unless the user says otherwise.
  virtual bool prefersPtxWipe(const llvm::Function & /*Kernel*/) const {
    return false;
  }
  /// Takes one of the values of common/abi/Markers.h.
  virtual void emitMarker(llvm::IRBuilderBase &B, uint16_t Marker) const = 0;
  /// Ends the thread with a sled of \p Length times \p Marker. \p Comment goes
  /// into the assembly beside it.
  virtual void emitSled(llvm::IRBuilderBase &, uint16_t /*Marker*/,
                        unsigned /*Length*/,
                        llvm::StringRef /*Comment*/) const {
    llvm_unreachable("the target has no patch step");
  }
  /// Keeps the sleds of \p Kernel from making the rest of its code worse.
  virtual void shieldFromSleds(llvm::Function & /*Kernel*/) const {}

  /// Keeps the registers that tracking adds from making a launch fail.
  virtual void keepLaunchable(llvm::Function & /*Kernel*/,
                              bool /*Relocatable*/) const {}

  virtual llvm::StringRef runtimeBitcode(abi::Layout Map) const = 0;
  /// Finishes a function of the device runtime once it is linked.
  virtual void adaptRuntime(llvm::Function &F) const = 0;
  /// Turns off those of the back end's passes that do tracked code harm.
  virtual void disableHarmfulPasses(llvm::Module &) const {}
  /// The last step. The emulator has no registers to wipe.
  virtual void finish(llvm::Module &, bool /*Erases*/, bool /*ForGPU*/) const {}

  bool isShared(const llvm::GlobalVariable &G) const {
    return G.getAddressSpace() == sharedSpace();
  }
};

bool isKernel(const llvm::Function &F);

/// Returns the traits of \p I itself, and not those of a function of the module
/// that it calls.
Trait traitsOf(const llvm::Instruction &I, const Target &T);

/// The assembly, or the callee's name.
llvm::StringRef spelling(const llvm::CallBase &Call);

/// Emits assembly that must stay where it is, and as many times as it is.
llvm::CallInst *emitFixedAsm(llvm::IRBuilderBase &B, llvm::StringRef Text,
                             llvm::StringRef Constraints = "~{memory}",
                             llvm::ArrayRef<llvm::Type *> Outputs = {},
                             llvm::ArrayRef<llvm::Value *> Inputs = {});

} // namespace gputaint

#endif

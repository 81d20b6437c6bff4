//===- DeviceCalls.h - Emits calls to the device runtime --------*- C++ -*-===//
//
// common/abi/DeviceCalls.def declares each function once. A call with the wrong
// number of arguments, or a constant of the wrong kind, does not compile, and
// an IR value of the wrong type fails an assertion.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SUPPORT_DEVICECALLS_H
#define GPUTAINT_PASSES_SUPPORT_DEVICECALLS_H

#include "common/abi/DeviceCalls.h"

#include "llvm/IR/IRBuilder.h"

namespace gputaint {

/// Says that \p M is tracked for \p Map. That decides the IR type of Taints,
/// and which build of the device runtime the link step takes.
void setLayout(llvm::Module &M, abi::Layout Map);
abi::Layout layoutOf(const llvm::Module &M);

/// Stands in DeviceCalls.def for the taint of the bytes of an access. Its IR
/// type is i32, or with labels a vector of four.
struct Taints;

template <typename Signature> struct DeviceCall {
  llvm::StringLiteral Symbol;
};

namespace calls {
// NOLINTBEGIN(bugprone-macro-parentheses): these make up a function type.
#define GPUTAINT_DEVICE_CALL(Name, Symbol, Result, Parameters)                 \
  constexpr DeviceCall<Result Parameters> Name{"__gputaint_" #Symbol};
// NOLINTEND(bugprone-macro-parentheses)
#include "common/abi/DeviceCalls.def"
} // namespace calls

/// The IR type of a parameter or result that has the C++ type \p T.
template <typename T> llvm::Type *deviceType(llvm::IRBuilderBase &B) {
  if constexpr (std::is_void_v<T>)
    return B.getVoidTy();
  else if constexpr (std::is_pointer_v<T>)
    return B.getPtrTy();
  else if constexpr (std::is_same_v<T, Taints>)
    return layoutOf(*B.GetInsertBlock()->getModule()).HasLabels
               ? deviceType<abi::StoredWords>(B)
               : B.getInt32Ty();
  else if constexpr (std::is_same_v<T, abi::StoredWords>)
    return llvm::FixedVectorType::get(B.getInt32Ty(), sizeof(T) / 4);
  else
    return B.getIntNTy(8 * sizeof(T));
}

/// Returns Taints that are all clean.
llvm::Value *cleanTaints(llvm::IRBuilderBase &B);
/// Whether \p Bits, which are Taints or a word, are known to be all clean.
bool isKnownClean(const llvm::Value *Bits);
/// Returns the join of the Taints \p Bytes; see DeviceCalls.def.
llvm::Value *joinOf(llvm::IRBuilderBase &B, llvm::Value *Bytes);

/// Makes a pointer generic, or zero-extends an integer. It never drops bits.
llvm::Value *convertArgument(llvm::IRBuilderBase &B, llvm::Value *Given,
                             llvm::Type *Wanted);

/// An argument for a parameter of type \p T: an IR value or a constant. A null
/// IR value stands for a null pointer.
template <typename T> class DeviceArgument {
public:
  DeviceArgument(llvm::Value *Given) : Given(Given) {}
  template <std::integral Number>
    requires std::integral<T>
  DeviceArgument(Number Fixed) : Fixed(Fixed) {}

  llvm::Value *emit(llvm::IRBuilderBase &B) const {
    llvm::Type *Ty = deviceType<T>(B);
    if (Given)
      return convertArgument(B, Given, Ty);
    return Ty->isPointerTy() ? llvm::Constant::getNullValue(Ty)
                             : llvm::ConstantInt::get(Ty, Fixed);
  }

private:
  llvm::Value *Given = nullptr;
  uint64_t Fixed = 0;
};

llvm::CallInst *emitCall(llvm::IRBuilderBase &B, llvm::StringRef Symbol,
                         llvm::Type *Result,
                         llvm::ArrayRef<llvm::Value *> Arguments);

template <typename Result, typename... Parameters>
llvm::CallInst *
call(llvm::IRBuilderBase &B, DeviceCall<Result(Parameters...)> Callee,
     std::type_identity_t<DeviceArgument<Parameters>>... Arguments) {
  return emitCall(B, Callee.Symbol, deviceType<Result>(B),
                  {Arguments.emit(B)...});
}

/// Returns \p I if it calls \p Callee, and otherwise null.
template <typename Signature>
llvm::CallInst *asCallTo(DeviceCall<Signature> Callee, llvm::Instruction &I) {
  auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  return Call && Call->getCalledOperand()->getName() == Callee.Symbol ? Call
                                                                      : nullptr;
}

} // namespace gputaint

#endif

//===- DeviceCalls.h - Emits calls to the device runtime --------*- C++ -*-===//
//
// common/abi/DeviceCalls.def declares each function of the device runtime once.
// This header makes a typed constant of each row, so that a step can write
//
//   call(B, calls::Check, Event, Tainted);
//
// A call with the wrong number of arguments, or a constant of the wrong kind,
// does not compile, and an IR value of the wrong type fails an assertion.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PASSES_SUPPORT_DEVICECALLS_H
#define GPUTAINT_PASSES_SUPPORT_DEVICECALLS_H

#include "common/abi/DeviceCalls.h"

#include "llvm/IR/IRBuilder.h"

namespace gputaint {

/// Notes in \p M whether it is tracked with one bit or with labels. That
/// decides the IR type of Taints, and which build of the device runtime the
/// link step takes.
void setLayout(llvm::Module &M, abi::Layout Map);
abi::Layout layoutOf(const llvm::Module &M);

/// The type that DeviceCalls.def uses for the taint of each byte of an access.
/// In the IR it is an i32 with a bit for each byte, or with labels a vector of
/// four i32s with a byte for each.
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

/// Returns the IR type of a parameter or a result that has the C++ type \p T.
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
/// Whether \p Bits, which are Taints or a word of roots, are a constant that is
/// all clean.
bool isKnownClean(const llvm::Value *Bits);
/// Emits the joined taint of the Taints \p Bytes: an i32 that is not 0 if any
/// byte is tainted.
llvm::Value *joinOf(llvm::IRBuilderBase &B, llvm::Value *Bytes);

/// Converts \p Given to the type \p Wanted, by making a pointer generic or
/// zero-extending an integer. It never drops bits.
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

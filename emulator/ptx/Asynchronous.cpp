//===- Asynchronous.cpp - PTX's asynchronous copies and mbarrier ----------===//
//
// Every asynchronous copy is done at once, so the instructions that wait for
// one have nothing to do. An `mbarrier` still counts arrivals and bytes,
// because threads also use it to wait for each other. exec/Builtins.cpp has its
// state.
//
//===----------------------------------------------------------------------===//

#include "emulator/ptx/Translator.h"

using namespace llvm;

namespace gputaint::emu {
namespace {

Value *barrierAt(Translator &T, unsigned Index) {
  return T.CreateAddrSpaceCast(T.address(Index, T.inShared() ? SharedSpace : 0),
                               T.getPtrTy());
}

/// Emits an update of the `mbarrier` at \p Barrier, whose result is the state
/// before the update.
Value *update(Translator &T, Value *Barrier, Value *Arrivals, Value *Bytes,
              Value *Drops) {
  return T.callBuiltin("mbarrier.update", T.getInt64Ty(),
                       {Barrier, Arrivals, Bytes, Drops});
}

void copyBulk(Translator &T) {
  bool Stores = T.has("bulk_group");
  Value *Size = T.readWord(2), *Zero = T.getInt32(0);
  T.CreateMemCpy(T.address(0, Stores ? 0 : SharedSpace), Align(1),
                 T.address(1, Stores || !T.has("global") ? SharedSpace : 0),
                 Align(1), Size);
  if (!Stores)
    update(T, barrierAt(T, 3), Zero, T.CreateNeg(Size), Zero);
}

/// Translates every form of `cp`. Copying at once is one of the behaviours that
/// PTX allows.
void copy(Translator &T) {
  Value *Zero = T.getInt32(0);
  if (T.has("arrive") && T.has("noinc"))
    update(T, barrierAt(T, 0), T.getInt32(1), Zero, Zero);
  if (T.operandCount() < 3 || T.has("prefetch"))
    return;
  if (T.has("bulk"))
    return copyBulk(T);
  Value *To = T.address(0, SharedSpace), *Size = T.readWord(2);
  if (Value *Valid = ptx::validBytesOfCopy(T, T)) {
    T.CreateMemSet(To, T.getInt8(0), Size, Align(1));
    Size = Valid;
  }
  T.CreateMemCpy(To, Align(1), T.address(1, 0), Align(1), Size);
}

void mbarrier(Translator &T) {
  Value *Zero = T.getInt32(0);
  if (T.has("inval"))
    return;
  if (T.has("init")) {
    T.callBuiltin("mbarrier.init", T.getVoidTy(),
                  {barrierAt(T, 0), T.readWord(1)});
  } else if (T.has("test_wait") || T.has("try_wait")) {
    Value *Parity =
        T.has("parity")
            ? T.readWord(2)
            : T.CreateTrunc(T.CreateLShr(T.read(2, Translator::DoubleWord), 63),
                            T.getInt32Ty());
    T.result(T.CreateIsNotNull(T.callBuiltin("mbarrier.test", T.getInt32Ty(),
                                             {barrierAt(T, 1), Parity})));
  } else if (T.has("arrive") || T.has("arrive_drop")) {
    bool Expects = T.has("expect_tx");
    Value *Count =
        T.operandCount() > 2 && !Expects ? T.readWord(2) : T.getInt32(1);
    T.result(update(T, barrierAt(T, 1), Count, Expects ? T.readWord(2) : Zero,
                    T.has("arrive") ? Zero : Count));
  } else {
    update(T, barrierAt(T, 0), Zero,
           T.has("expect_tx") ? T.readWord(1) : T.CreateNeg(T.readWord(1)),
           Zero);
  }
}

const Opcode Table[] = {
    {"cp",
     "async ca cg shared shared::cta shared::cluster global commit_group "
     "wait_group wait_all "
     "mbarrier arrive noinc bulk bulk_group read mbarrier::complete_tx::bytes "
     "prefetch L2",
     copy},
    {"mbarrier",
     "init inval arrive arrive_drop noComplete expect_tx complete_tx test_wait "
     "try_wait parity "
     "shared shared::cta shared::cluster acquire release relaxed cta cluster",
     mbarrier},
};

} // namespace

ArrayRef<Opcode> asynchronousOpcodes() { return Table; }

} // namespace gputaint::emu

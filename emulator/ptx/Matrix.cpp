//===- Matrix.cpp - PTX's matrix instructions -----------------------------===//
//
// Loads and stores of matrices become each lane's own accesses, in the layouts
// that the top-level ptx/Matrix.h describes. For a product, each lane puts its
// registers into a Fragments record, and exec/Fragments.cpp does the
// arithmetic.
//
//===----------------------------------------------------------------------===//

#include "emulator/exec/Collectives.h"
#include "emulator/ptx/Translator.h"

using namespace llvm;

namespace gputaint::emu {
namespace {

Value *lane(Translator &T) { return readSpecialRegister(T, "%laneid"); }
void syncWarp(Translator &T) {
  T.collective(WarpOp::Sync, T.getInt32(~0U), T.getInt32(0));
}

auto shuffle(Translator &T) {
  return [&T](Value *V, Value *From) {
    return T.CreateTrunc(T.collective(WarpOp::ShuffleIndex, T.getInt32(~0U), V,
                                      From, T.getInt32(31)),
                         T.getInt32Ty());
  };
}

void access(Translator &T, bool Loads, const ptx::Pieces &All) {
  syncWarp(T);
  ptx::accessPieces(T, T, Loads, All);
  syncWarp(T);
}

void accessRows(Translator &T) {
  access(T, T.statement().Opcode == "ldmatrix",
         ptx::piecesOfRows(T, T, lane(T), shuffle(T)));
}

void multiply(Translator &T) {
  std::optional Shape = ptx::Product::parse(T.statement().Mnemonic);
  if (!Shape || Shape->A.Element == ptx::Number::B1)
    return T.reject();
  BasicBlock &Entry = T.GetInsertBlock()->getParent()->getEntryBlock();
  Value *Operands = T.native(
      new AllocaInst(ArrayType::get(T.getInt8Ty(), sizeof(Fragments)), 0,
                     nullptr, Align(alignof(Fragments)), "", Entry.begin()));
  auto At = [&](size_t Offset) {
    return T.CreatePtrAdd(Operands, T.getInt64(Offset));
  };
  auto Bits = [](const ptx::Fragment &F) {
    return ptx::Type{ptx::Type::Bits, F.Registers * F.registerBits(), 1};
  };
  auto Put = [&](size_t Offset, Value *V) {
    T.native(T.CreateAlignedStore(V, At(Offset), Align(1)));
  };
  Put(offsetof(Fragments, Shape),
      ConstantDataArray::getRaw(
          {reinterpret_cast<char *>(&*Shape), sizeof *Shape}, sizeof *Shape,
          T.getInt8Ty()));
  Put(offsetof(Fragments, A), T.read(1, Bits(Shape->A)));
  Put(offsetof(Fragments, B), T.read(2, Bits(Shape->B)));
  Put(offsetof(Fragments, C), T.read(3, Bits(Shape->C)));
  Value *Whole = T.collective(WarpOp::Product, T.getInt32(~0U),
                              T.CreatePtrToInt(Operands, T.getInt64Ty()));
  T.callBuiltin("whole_warp", T.getVoidTy(), Whole);
  T.result(T.native(T.CreateAlignedLoad(T.getIntNTy(Bits(Shape->D).bits()),
                                        At(offsetof(Fragments, D)), Align(1))));
}

void wmma(Translator &T) {
  if (T.has("mma"))
    return multiply(T);
  bool Loads = T.has("load");
  access(T, Loads,
         ptx::piecesOfFragment(T, T.statement().Mnemonic, lane(T),
                               T.address(Loads, T.inShared() ? SharedSpace : 0),
                               T.operandCount() > 2 ? T.readWord(2) : nullptr));
}

const Opcode Table[] = {
    {"ldmatrix stmatrix", "*", accessRows},
    {"movmatrix", "sync aligned m8n8 trans",
     [](Translator &T) {
       T.result(ptx::transpose(T, lane(T), T.readWord(1), shuffle(T)));
     }},
    {"mma", "*", multiply},
    {"wmma", "*", wmma},
};

} // namespace

ArrayRef<Opcode> matrixOpcodes() { return Table; }

} // namespace gputaint::emu

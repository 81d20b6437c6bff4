//===- Images.cpp - PTX's textures and surfaces ---------------------------===//
//
// These instructions become calls to the builtins of exec/Images.h. A surface
// access only gets its address there, and is then an ordinary load or store.
//
//===----------------------------------------------------------------------===//

#include "emulator/exec/Images.h"
#include "emulator/ptx/Translator.h"
#include "ptx/Images.h"

using namespace llvm;
using gputaint::ptx::ImageAccess;

namespace gputaint::emu {
namespace {

void sample(Translator &T, const ImageAccess &A, SmallVector<Value *> Args) {
  uint32_t Flags = A.Kind == ImageAccess::Fetch ? IntegerCoordinates : 0;
  for (auto [Channel, Name] : enumerate(std::array{"r", "g", "b", "a"}))
    if (T.has(Name))
      Flags |= Gathers | Channel * GatheredChannel;
  Args.append({T.getInt32(A.Axes), T.getInt32(Flags), nullptr});
  for (auto [Word, Register] : enumerate(A.Elements)) {
    Args.back() = T.getInt32(Word);
    T.write(Register, T.callBuiltin("sample", T.getInt32Ty(), Args));
  }
}

void accessSurface(Translator &T, const ImageAccess &A,
                   SmallVector<Value *> Args) {
  Outside Mode = T.has("zero") ? Outside::Zero : Outside::Trap;
  Args.append({T.getInt32(A.Elements.size() * A.ElementBytes),
               T.getInt32(uint32_t(T.has("clamp") ? Outside::Clamp : Mode))});
  Value *First = T.callBuiltin("surface", T.getPtrTy(), Args);
  for (auto [Index, Register] : enumerate(A.Elements)) {
    Value *At = T.CreatePtrAdd(First, T.getInt64(Index * A.ElementBytes));
    if (A.Kind == ImageAccess::Store)
      T.CreateStore(T.read(Register, T.type()), At);
    else
      T.write(Register, T.CreateLoad(T.getIntNTy(8 * A.ElementBytes), At));
  }
}

void access(Translator &T) {
  std::optional A = ImageAccess::of(T.statement());
  if (!A)
    return T.reject();
  SmallVector<Value *> Args{T.read(*A->Handle, Translator::DoubleWord)};
  for (const ptx::Operand *Coordinate : A->Coordinates)
    Args.push_back(Coordinate ? T.read(*Coordinate, Translator::Word)
                              : T.getInt32(0));
  (A->Kind >= ImageAccess::Load ? accessSurface : sample)(T, *A, Args);
}

const Opcode Table[] = {
    {"tex", "1d 2d 3d a1d a2d v4 level grad", access},
    {"tld4", "2d a2d v4 r g b a", access},
    {"suld sust", "b 1d 2d 3d a1d a2d v2 v4 trap clamp zero", access},
};

} // namespace

ArrayRef<Opcode> imageOpcodes() { return Table; }

} // namespace gputaint::emu

//===- DriverFunctions.cpp - The functions that the driver provides to kernels ----------------===//
//
// A cubin leaves `vprintf`, `__assertfail`, `malloc` and `free` undefined, and the driver supplies
// them. Here they run on the host, and each call counts as one instruction. They follow the GPU's
// calling convention: arguments start at R4, with a pair of registers for each pointer, and the
// result replaces the first.
//
//===------------------------------------------------------------------------------------------===//

#include "emulator/exec/Printf.h"
#include "test/machine/Step.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gputaint::machine {

namespace {

constexpr unsigned FirstArgument = 4;

uint64_t pointer(const Step &S, unsigned Lane, unsigned Position) {
  unsigned Low = FirstArgument + (2 * Position);
  return Make_64(S.W.Registers[Low + 1][Lane], S.W.Registers[Low][Lane]);
}

const char *text(Step &S, unsigned Lane, unsigned Position) {
  uint64_t Address = pointer(S, Lane, Position);
  return Address ? reinterpret_cast<const char *>(S.locate(Address, Lane, 1)) : nullptr;
}

uint64_t print(Step &S, unsigned Lane) {
  return emu::devicePrintf(text(S, Lane, 0), text(S, Lane, 1));
}

uint64_t failAssertion(Step &S, unsigned Lane) {
  throw Stop(emu::Fault::Assert, formatv("failed assertion `{0}` at {1}:{2}", text(S, Lane, 0),
                                         text(S, Lane, 1), Lo_32(pointer(S, Lane, 2))));
}

uint64_t allocate(Step &S, unsigned Lane) {
  return S.G.Memory.allocate(std::max<uint64_t>(pointer(S, Lane, 0), 1),
                             emu::Heap::Kind::Variables);
}

uint64_t release(Step &S, unsigned Lane) {
  S.G.release(pointer(S, Lane, 0));
  return 0;
}

constexpr Meaning<uint64_t (*)(Step &, unsigned)> DriverFunctions[] = {
    {"vprintf", print}, {"__assertfail", failAssertion}, {"malloc", allocate}, {"free", release}};

} // namespace

void callDriverFunction(Step &S, StringRef Function) {
  const auto *Found =
      find_if(DriverFunctions, [&](auto &Row) { return Row.Modifier == Name(Function); });
  if (Found == std::end(DriverFunctions))
    refuse("the function " + Function);
  Longs Results{};
  forEachLane(S.Active, [&](unsigned Lane) { Results[Lane] = Found->Value(S, Lane); });
  S.setRegister(FirstArgument, lanewise(Lo_32, Results));
  S.setRegister(FirstArgument + 1, lanewise(Hi_32, Results));
}

} // namespace gputaint::machine

//===- Builtins.cpp - Functions that generated code calls -----------------===//

#include "emulator/exec/Builtins.h"

#include "emulator/exec/Images.h"
#include "emulator/exec/LeakChecks.h"
#include "emulator/exec/Printf.h"
#include "emulator/exec/Processor.h"
#include "emulator/exec/Rounding.h"

#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <set>

namespace gputaint::emu {

namespace {

ThreadState *thread() { return &Processor::current().thread(); }

uint64_t barrier(uint32_t Id, uint32_t Count, uint32_t Vote, uint32_t Wait) {
  return Processor::current().barrier(Id, Count, Vote, Wait);
}

uint64_t collective(uint32_t Op, LaneMask Mask, uint64_t Value,
                    uint32_t Selector, uint32_t Bounds) {
  return Processor::current().collective(Mask,
                                         {WarpOp(Op), Value, Selector, Bounds});
}

LaneMask reconverge(uint32_t Place, uint32_t Why, uint64_t Written) {
  return Processor::current().reconverge(Place, Meeting(Why), Written);
}

void poll(uint32_t MaySpin) { Processor::current().poll(MaySpin); }
void switchAtRandom() { Processor::current().switchAtRandom(); }
void chargeStack(int32_t Bytes) { Processor::current().chargeStack(Bytes); }
void exitThread() { Processor::current().exitThread(); }
void trap() { Processor::current().fail(Fault::Trap, "trapped"); }

void overflow() {
  Processor::current().fail(Fault::StackOverflow, "overflowed its stack");
}

void absentLane() {
  Processor::current().fail(Fault::Trap,
                            "needs a lane of its wave that is not active");
}

void requireWholeWarp(uint64_t IsWhole) {
  if (!IsWhole)
    absentLane();
}

void badDescriptor() {
  Processor::current().fail(Fault::Trap,
                            "used a buffer descriptor with a stride or a "
                            "swizzle, which is not supported");
}

/// Returns the address of a copy of a buffer descriptor, which lasts for ever.
/// A descriptor has 128 bits and does not fit in a host pointer, so a pointer
/// to the copy stands for it.
const void *descriptor(uint64_t Low, uint64_t High) {
  static auto *const Descriptors = new std::set<std::array<uint64_t, 2>>;
  static std::mutex Mutex;
  std::scoped_lock Lock(Mutex);
  return Descriptors->insert({Low, High}).first->data();
}

void assertFail(const char *Condition, const char *File, uint32_t Line) {
  Processor::current().fail(
      Fault::Assert, llvm::formatv("failed assertion `{0}` at {1}:{2}",
                                   untagged(Condition), untagged(File), Line));
}

/// The emulator's layout of PTX's opaque `mbarrier` object. Generated code
/// expects the phase in the top bit.
struct ArrivalBarrier {
  int64_t Bytes : 22, Pending : 21;
  uint64_t Expected : 20, Phase : 1;
};

void initBarrier(ArrivalBarrier *B, uint32_t Count) {
  *B = {0, Count, Count, 0};
}

uint64_t updateBarrier(ArrivalBarrier *B, int32_t Arrivals, int32_t Bytes,
                       uint32_t Drops) {
  auto Before = std::bit_cast<uint64_t>(*B);
  B->Expected -= Drops;
  B->Pending -= Arrivals;
  B->Bytes += Bytes;
  if (B->Pending == 0 && B->Bytes == 0) {
    B->Pending = int64_t(B->Expected);
    B->Phase ^= 1;
  }
  return Before;
}

uint32_t testBarrier(const ArrivalBarrier *B, uint32_t Parity) {
  if (B->Phase == (Parity & 1))
    Processor::current().yield();
  return B->Phase != (Parity & 1);
}

template <bool ToError> Message *beginMessage() {
  return new Message{ToError ? stderr : stdout, {}, {}};
}

uint64_t clock() {
  auto Now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::nanoseconds(Now).count();
}

/// Rounds \p Value to bfloat16. The x86 back end emits calls to such a
/// function, which libgcc has only from GCC 13, so this can go once that is the
/// oldest supported. The result is returned in the low half of a floating-point
/// register.
template <Format From, typename Bits, typename Real>
float toBFloat(Real Value) {
  return std::bit_cast<float>(uint32_t(
      convertRounded(uint32_t(Format::BFloat), uint32_t(From),
                     uint32_t(Rounding::Nearest), std::bit_cast<Bits>(Value))));
}

void *allocateBlock(size_t Size) {
  return exemptFromLeakCheck(std::malloc(Size));
}

template <typename Fn> Builtin builtin(llvm::StringRef Name, Fn *Function) {
  return {Name, reinterpret_cast<void *>(Function)};
}

} // namespace

llvm::ArrayRef<Builtin> builtins() {
  static const Builtin Table[] = {
      builtin("emu.thread", thread),
      builtin("emu.barrier", barrier),
      builtin("emu.collective", collective),
      builtin("emu.reconverge", reconverge),
      builtin("emu.mbarrier.init", initBarrier),
      builtin("emu.mbarrier.update", updateBarrier),
      builtin("emu.mbarrier.test", testBarrier),
      builtin("emu.sample", sampleTexture),
      builtin("emu.surface", surfaceAddress),
      builtin("emu.store_channel", storeChannel),
      builtin("emu.channel_type", channelType),
      builtin("emu.channel_order", channelOrder),
      builtin("emu.poll", poll),
      builtin("emu.switch", switchAtRandom),
      builtin("emu.exit", exitThread),
      builtin("emu.trap", trap),
      builtin("emu.overflow", overflow),
      builtin("emu.charge_stack", chargeStack),
      builtin("emu.clock", clock),
      builtin("emu.rounded.f32", computeRounded<float>),
      builtin("emu.rounded.f64", computeRounded<double>),
      builtin("emu.convert", convertRounded),
      builtin("emu.to_fp8", toFloat8),
      builtin("emu.from_fp8", fromFloat8),
      builtin("emu.vprintf", devicePrintf),
      builtin("emu.__assertfail", assertFail),
      builtin("emu.whole_warp", requireWholeWarp),
      builtin("emu.absent_lane", absentLane),
      builtin("emu.bad_descriptor", badDescriptor),
      builtin("emu.descriptor", descriptor),
      builtin("emu.trig_preop", twoOverPiSegment),
      builtin("emu.__assert_fail", assertFail),
      builtin("emu.__ockl_printf_begin", beginMessage<false>),
      builtin("emu.__ockl_fprintf_stdout_begin", beginMessage<false>),
      builtin("emu.__ockl_fprintf_stderr_begin", beginMessage<true>),
      builtin("emu.__ockl_printf_append_args", appendValues),
      builtin("emu.__ockl_fprintf_append_args", appendValues),
      builtin("emu.__ockl_printf_append_string_n", appendString),
      builtin("emu.__ockl_fprintf_append_string_n", appendString),
      builtin("emu.__ockl_dm_alloc", allocateBlock),
      builtin("emu.__ockl_dm_dealloc", std::free),
      builtin("emu.malloc", allocateBlock),
      builtin("emu.free", std::free),
      builtin("__truncsfbf2", toBFloat<Format::Single, uint32_t, float>),
      builtin("__truncdfbf2", toBFloat<Format::Double, uint64_t, double>),
  };
  return Table;
}

} // namespace gputaint::emu

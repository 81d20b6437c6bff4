//===- StackLimit.cpp - Room for the frames of tracked recursion ----------===//

#include "runtime/api/StackLimit.h"

#include "common/Text.h"
#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"

namespace gputaint::api {

namespace {

/// Returns how many times larger than the original a tracked frame is assumed
/// to be. It is more with labels, where a local array's shadow is as large as
/// the array.
size_t stackGrowth() { return Runtime::get().Mode.HasLabels ? 6 : 4; }

/// cudaLimitStackSize, which has this number in every API.
constexpr int StackSizeLimit = 0;

/// The limit that the program has asked for, in each context whose real limit
/// is raised or about to be.
struct Table {
  struct Limit {
    size_t Requested;
    bool IsRaised;
  };

  std::mutex Mutex;
  std::map<int, Limit> Limits;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

std::optional<Table::Limit> limitOf(int Context) {
  std::scoped_lock Lock(table().Mutex);
  auto Found = table().Limits.find(Context);
  return Found == table().Limits.end() ? std::nullopt
                                       : std::optional(Found->second);
}

/// Sets the real limit to a multiple of the program's. This may wait for the
/// device, and several threads may call it at once.
void raiseLimit(int Context, size_t Requested) {
  HiddenCallScope Hidden(Context);
  size_t Factor = stackGrowth();
  while (Factor > 1 && REAL_SYMBOL(GPU(DeviceSetLimit), Status(int, size_t))(
                           StackSizeLimit, Requested * Factor) != Success)
    --Factor;
  if (Factor != stackGrowth())
    say(concat("warning: the device has no room for stacks of ",
               Requested * stackGrowth(),
               " bytes, so deep recursion may overflow when it is tracked"));
  std::scoped_lock Lock(table().Mutex);
  table().Limits[Context] = {Requested, true};
}

Status setLimit(const Call &C, int Limit, size_t Value) {
  Status Error = C();
  if (Error == Success && Limit == StackSizeLimit)
    if (int Context = currentContext(); limitOf(Context))
      raiseLimit(Context, Value);
  return Error;
}

Status getLimit(const Call &C, size_t *Value, int Limit) {
  Status Error = C();
  if (Error == Success && Limit == StackSizeLimit)
    if (std::optional Recorded = limitOf(currentContext()))
      *Value = Recorded->Requested;
  return Error;
}

} // namespace

void growStacks(int Context) {
  if (std::optional Recorded = limitOf(Context); Recorded && Recorded->IsRaised)
    return;
  size_t Requested = 0;
  {
    HiddenCallScope Hidden(Context);
    (void)REAL_SYMBOL(GPU(DeviceGetLimit),
                      Status(size_t *, int))(&Requested, StackSizeLimit);
    // Keep the value of the first thread to get here. A later thread may have
    // read a limit that was already raised.
    std::scoped_lock Lock(table().Mutex);
    Requested = table()
                    .Limits.try_emplace(Context, Requested, false)
                    .first->second.Requested;
  }
  raiseLimit(Context, Requested);
}

void forgetStackLimit(int Context) {
  std::scoped_lock Lock(table().Mutex);
  table().Limits.erase(Context);
}

#define VENDOR_CALLS_OF_STACK_LIMIT
#include "common/VendorCalls.def"

} // namespace gputaint::api

//===- StackLimit.cpp - Room for the frames of tracked recursion ----------===//

#include "runtime/api/StackLimit.h"

#include "common/Text.h"
#include "runtime/api/Call.h"
#include "runtime/api/Contexts.h"

namespace gputaint::api {

namespace {

/// A tracked frame is taken to be at most this many times the original. With
/// labels, the shadow of a local array is as large as the array.
size_t stackGrowth() { return Runtime::get().Mode.HasLabels ? 6 : 4; }

/// The number of this limit in every API.
constexpr int StackSizeLimit = 0;

/// The program's own limit in each context whose real one is to be larger.
struct Table {
  struct Limit {
    size_t Own;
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

/// This may wait for the device. Several threads may do it at once.
void raiseLimit(int Context, size_t Own) {
  HiddenCallScope Hidden(Context);
  size_t Factor = stackGrowth();
  while (Factor > 1 && REAL_SYMBOL(GPU(DeviceSetLimit), Status(int, size_t))(
                           StackSizeLimit, Own * Factor) != Success)
    --Factor;
  if (Factor != stackGrowth())
    say(concat("warning: the device has no room for stacks of ",
               Own * stackGrowth(),
               " bytes, so deep recursion may overflow when it is tracked"));
  std::scoped_lock Lock(table().Mutex);
  table().Limits[Context] = {Own, true};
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
    if (std::optional Known = limitOf(currentContext()))
      *Value = Known->Own;
  return Error;
}

} // namespace

void growStacks(int Context) {
  if (std::optional Known = limitOf(Context); Known && Known->IsRaised)
    return;
  size_t Own = 0;
  {
    HiddenCallScope Hidden(Context);
    (void)REAL_SYMBOL(GPU(DeviceGetLimit),
                      Status(size_t *, int))(&Own, StackSizeLimit);
    // The first thread to get here has read the limit before any raised it.
    std::scoped_lock Lock(table().Mutex);
    Own = table().Limits.try_emplace(Context, Own, false).first->second.Own;
  }
  raiseLimit(Context, Own);
}

void forgetStackLimit(int Context) {
  std::scoped_lock Lock(table().Mutex);
  table().Limits.erase(Context);
}

#define VENDOR_CALLS_OF_STACK_LIMIT
#include "common/VendorCalls.def"

} // namespace gputaint::api

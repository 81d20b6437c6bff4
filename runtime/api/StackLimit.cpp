//===- StackLimit.cpp - Room for the frames of tracked recursion ----------===//

#include "runtime/api/StackLimit.h"

#include "common/Text.h"
#include "runtime/api/Devices.h"

namespace gputaint::api {
namespace {

/// A tracked frame is taken to be at most this many times the original.
constexpr size_t StackGrowth = 4;

/// The number of this limit in every API.
constexpr int StackSizeLimit = 0;

/// The program's own limit for each device whose real one has been raised.
struct Table {
  std::mutex Mutex;
  std::map<int, size_t> Limits;
};

Table &table() {
  static auto *const All = new Table;
  return *All;
}

/// Multiplies the limit that the device has now, and returns what it was.
size_t multiplyLimit(int Ordinal) {
  Scope Hidden(Ordinal);
  size_t Own = 0;
  if (REAL_SYMBOL(GPU(DeviceGetLimit),
                  Status(size_t *, int))(&Own, StackSizeLimit) != Success)
    return 0;
  size_t Factor = StackGrowth;
  while (Factor > 1 && REAL_SYMBOL(GPU(DeviceSetLimit), Status(int, size_t))(
                           StackSizeLimit, Own * Factor) != Success)
    --Factor;
  if (Factor != StackGrowth)
    say(concat("warning: the device has no room for stacks of ",
               Own * StackGrowth,
               " bytes, so deep recursion may overflow when it is tracked"));
  return Own;
}

} // namespace

void growStacks(int Ordinal) {
  std::scoped_lock Lock(table().Mutex);
  if (!table().Limits.contains(Ordinal))
    table().Limits[Ordinal] = multiplyLimit(Ordinal);
}

void forgetStackLimit(int Ordinal) {
  std::scoped_lock Lock(table().Mutex);
  table().Limits.erase(Ordinal);
}

Status limitSet(Status Error, int Limit) {
  if (Error != Success || Limit != StackSizeLimit)
    return Error;
  std::scoped_lock Lock(table().Mutex);
  if (auto Found = table().Limits.find(currentDevice());
      Found != table().Limits.end())
    Found->second = multiplyLimit(Found->first);
  return Success;
}

Status limitRead(Status Error, int Limit, size_t *Value) {
  if (Error != Success || Limit != StackSizeLimit)
    return Error;
  std::scoped_lock Lock(table().Mutex);
  if (auto Found = table().Limits.find(currentDevice());
      Found != table().Limits.end())
    *Value = Found->second;
  return Success;
}

} // namespace gputaint::api

using namespace gputaint::api;

// Older HIP headers lack the first.
INTERPOSE_UNTYPED(GPU(DeviceSetLimit), nullptr, (int Limit, size_t Value),
                  (Limit, Value), limitSet(Call(), Limit))
INTERPOSE_UNTYPED(GPU(DeviceGetLimit), nullptr, (size_t *Value, int Limit),
                  (Value, Limit), limitRead(Call(), Limit, Value))

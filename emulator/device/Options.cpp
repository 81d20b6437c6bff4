//===- Options.cpp - GPUTAINT_EMULATOR ------------------------------------===//

#include "emulator/device/Options.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

using namespace llvm;

namespace gputaint::emu {

namespace {

/// Each processor may map 1,024 stacks, and Linux allows 65,530 mappings.
constexpr unsigned MaxProcessors = 24;

/// One key of GPUTAINT_EMULATOR, the range of its value, and where that goes.
struct Setting {
  StringLiteral Key;
  uint64_t Min, Max;
  void (*Apply)(Options &, uint64_t);
};

constexpr Setting Settings[] = {
    {"processors", 1, MaxProcessors,
     [](Options &O, uint64_t V) { O.Processors = V; }},
    {"devices", 1, 8, [](Options &O, uint64_t V) { O.Devices = V; }},
    {"peers", 0, 1, [](Options &O, uint64_t V) { O.Peers = V; }},
    {"memory_mb", 1, 1 << 20,
     [](Options &O, uint64_t V) { O.MemoryBytes = V << 20; }},
    {"seed", 0, UINT64_MAX, [](Options &O, uint64_t V) { O.Seed = V; }},
    {"lockstep", 0, 1, [](Options &O, uint64_t V) { O.Lockstep = V; }},
    {"optimize", 0, 1, [](Options &O, uint64_t V) { O.Optimize = V; }},
    {"fail_allocation", 0, UINT64_MAX,
     [](Options &O, uint64_t V) { O.FailedAllocation = V; }},
    {"missing_image", 0, 1, [](Options &O, uint64_t V) { O.MissingImage = V; }},
};

} // namespace

Expected<Options> Options::parse(StringRef Text) {
  Options Result;
  Result.Processors =
      std::min(hardware_concurrency().compute_thread_count(), MaxProcessors);
  Result.MemoryBytes = uint64_t(16) << 30;
  for (StringRef Pair : split(Text, ':')) {
    auto [Key, Digits] = Pair.trim().split('=');
    if (Key.empty() && Digits.empty())
      continue;
    const Setting *Found =
        find_if(Settings, [&](const Setting &S) { return S.Key == Key; });
    if (Found == std::end(Settings))
      return createStringError(
          "unknown option '" + Key + "'; the options are " +
          join(map_range(Settings, [](const Setting &S) { return S.Key; }),
               ", "));
    uint64_t Number = 0;
    if (!to_integer(Digits, Number, 10) || Number < Found->Min ||
        Number > Found->Max)
      return createStringError(formatv("{0} takes a number from {1} to {2}",
                                       Key, Found->Min, Found->Max));
    Found->Apply(Result, Number);
  }
  return Result;
}

} // namespace gputaint::emu

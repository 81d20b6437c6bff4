//===- Options.cpp - What the command line asks of the passes -------------===//

#include "passes/Options.h"

#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace gputaint {

namespace {

enum class FilterKind : uint8_t { Both, Forward, Backward, None };
enum class Incomplete : uint8_t { Reject, Accept };
enum class Check : uint8_t { Branch, Address, Division, All };
enum class AddressRule : uint8_t { On, Loads, Off };
enum class ZeroRule : uint8_t { Strict, Finite };
enum class Switch : uint8_t { On, Off };

auto onOrOff() {
  return cl::values(clEnumValN(Switch::On, "on", ""),
                    clEnumValN(Switch::Off, "off", ""));
}

cl::opt<abi::Mode> ModeOption(
    "gputaint-mode", cl::desc("What gputaint adds"), cl::init(abi::Mode::Both),
    cl::values(clEnumValN(abi::Mode::Both, "both", "track and erase"),
               clEnumValN(abi::Mode::Track, "track", "track only"),
               clEnumValN(abi::Mode::Erase, "erase", "erase only"),
               clEnumValN(abi::Mode::Off, "off", "nothing")));
cl::opt<FilterKind> FilterOption(
    "gputaint-filter", cl::desc("Which reachability filters run"),
    cl::init(FilterKind::Both),
    cl::values(clEnumValN(FilterKind::Both, "both", ""),
               clEnumValN(FilterKind::Forward, "forward", "from sources"),
               clEnumValN(FilterKind::Backward, "backward", "from sinks"),
               clEnumValN(FilterKind::None, "none", "")));
cl::opt<Switch> PackOption("gputaint-pack",
                           cl::desc("Pack register taint into words"),
                           cl::init(Switch::On), onOrOff());
cl::opt<Switch> LabelsOption("gputaint-labels",
                             cl::desc("Record which secrets a byte holds"),
                             cl::init(Switch::Off), onOrOff());
cl::opt<Switch> NativeOption("gputaint-native",
                             cl::desc("Skip tracking until there is a secret"),
                             cl::init(Switch::On), onOrOff());
cl::opt<ZeroRule>
    ZeroOption("gputaint-zero", cl::desc("Where a clean zero hides a secret"),
               cl::init(ZeroRule::Strict),
               cl::values(clEnumValN(ZeroRule::Strict, "strict", "in integers"),
                          clEnumValN(ZeroRule::Finite, "finite",
                                     "also in finite floats")));
cl::opt<AddressRule> AddressOption(
    "gputaint-address", cl::desc("What a secret address taints"),
    cl::init(AddressRule::On),
    cl::values(clEnumValN(AddressRule::On, "on", "what is loaded or stored"),
               clEnumValN(AddressRule::Loads, "loads", "what is loaded"),
               clEnumValN(AddressRule::Off, "off", "nothing")));
cl::opt<Switch> ControlOption("gputaint-control",
                              cl::desc("Secret conditions taint"),
                              cl::init(Switch::On), onOrOff());
cl::opt<Incomplete> IncompleteOption(
    "gputaint-incomplete", cl::desc("In mode erase, what cannot be erased"),
    cl::init(Incomplete::Reject),
    cl::values(clEnumValN(Incomplete::Reject, "reject", "is an error"),
               clEnumValN(Incomplete::Accept, "accept", "is a warning")));
cl::opt<WipeMethod> WipeOption(
    "gputaint-wipe", cl::desc("How NVIDIA registers are wiped"),
    cl::init(WipeMethod::Auto),
    cl::values(clEnumValN(WipeMethod::Auto, "auto", "patch before sm_100"),
               clEnumValN(WipeMethod::Patch, "patch", "in the machine code"),
               clEnumValN(WipeMethod::Ptx, "ptx", "with documented PTX")));
cl::opt<bool>
    SledsOption("gputaint-sleds", cl::Hidden,
                cl::desc("The patch step will wipe registers and stack"));
cl::bits<Check>
    CheckOption("gputaint-check", cl::CommaSeparated,
                cl::desc("What else must not depend on a secret"),
                cl::values(clEnumValN(Check::Branch, "branch", ""),
                           clEnumValN(Check::Address, "address", ""),
                           clEnumValN(Check::Division, "division", ""),
                           clEnumValN(Check::All, "all", "")));
cl::list<std::string>
    IgnoreListOption("gputaint-ignorelist",
                     cl::desc("Functions and files not to track"));
cl::opt<Inlining>
    InlineOption("gputaint-inline",
                 cl::desc("Which stores have their cold path inline"),
                 cl::init(Inlining::Auto),
                 cl::values(clEnumValN(Inlining::Auto, "auto",
                                       "all, unless they are very many"),
                            clEnumValN(Inlining::All, "all", ""),
                            clEnumValN(Inlining::None, "none", "")));
cl::opt<bool> EmulateOption("gputaint-emulate", cl::Hidden,
                            cl::desc("Emit device IR for the emulator"));
cl::opt<bool> LinkOption("gputaint-link", cl::Hidden, cl::init(true),
                         cl::desc("Link and inline the device runtime"));

FilterOptions filterOptions() {
  auto Filters = [](FilterKind Direction) {
    return FilterOption == FilterKind::Both || FilterOption == Direction;
  };
  auto Checks = [](Check Which) {
    return CheckOption.isSet(Which) || CheckOption.isSet(Check::All);
  };
  return {.Forward = Filters(FilterKind::Forward),
          .Backward = Filters(FilterKind::Backward),
          .LoadAddress = AddressOption != AddressRule::Off,
          .StoreAddress = AddressOption == AddressRule::On,
          .Control = ControlOption == Switch::On,
          .FiniteZeros = ZeroOption == ZeroRule::Finite,
          .ChecksBranches = Checks(Check::Branch),
          .ChecksAddresses = Checks(Check::Address),
          .ChecksDivisions = Checks(Check::Division)};
}

} // namespace

PassOptions PassOptions::fromCommandLine() {
  return {.Mode = ModeOption,
          .Tracking = {.Filtering = filterOptions(),
                       .Map = {LabelsOption == Switch::On},
                       .Pack = PackOption == Switch::On,
                       .ColdPaths = InlineOption,
                       .Erases = abi::erases(ModeOption)},
          .NativePaths = NativeOption == Switch::On,
          .RejectsIncomplete = IncompleteOption == Incomplete::Reject,
          .IsPatched = SledsOption,
          .Wipe = WipeOption,
          .ForEmulator = EmulateOption,
          .Links = LinkOption,
          .IgnoreLists = IgnoreListOption};
}

} // namespace gputaint

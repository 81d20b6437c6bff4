//===- NvccTargets.cpp - nvcc's rules for architectures and PTX -----------===//
//
// nvcc compiles a source once for each virtual architecture, such as
// compute_80. It then embeds that PTX, or machine code for real architectures
// such as sm_86, or both. Clang has only real architectures, and may embed the
// PTX of each. The wipe differs between real architectures, so gputaint
// compiles the source once for each of those.
//
//===----------------------------------------------------------------------===//

#include "tools/driver/NvccTargets.h"

#include "common/Text.h"
#include "tools/common/Errors.h"
#include "tools/driver/ClangLine.h"
#include "tools/driver/Targets.h"

#include <algorithm>

namespace gputaint {
namespace {

/// An entry that nvcc would put in the fat binary: machine code for Real,
/// compiled with the macros of Virtual. IsPtx says that PTX is wanted too.
struct FatBinaryEntry {
  SmName Virtual, Real;
  bool IsPtx = false;
};

SmName parseName(const std::string &Text, const std::string &Option) {
  if (std::optional<SmName> Name = SmName::parse(Text))
    return *Name;
  exitWithError(Option + " takes a name such as sm_90 or compute_90, not '" +
                Text + "'");
}

/// Lists the entries that the command line asks for, and turns them into
/// clang's options.
class TargetChooser {
public:
  TargetChooser(const NvccLine &Line, const BuildOptions &Options,
                DeviceOutput Output, bool IsQuiet)
      : Line(Line), Options(Options), Output(Output), IsQuiet(IsQuiet) {}

  Arguments choose();

private:
  void warn(const std::string &Text) const {
    if (!IsQuiet && Output != DeviceOutput::None)
      say("warning: " + Text);
  }
  void addCode(const SmName &Virtual, const std::string &Code);
  void addShorthand(const std::string &Text);
  void addAll(bool OnlyMajor);
  void addNative();
  void addPair(const std::string &Text);
  void removeUnsupported();
  bool embedsPtx() const;

  const NvccLine &Line;
  const BuildOptions &Options;
  DeviceOutput Output;
  bool IsQuiet;
  std::vector<FatBinaryEntry> Entries;
  /// The names that are passed to clang unchanged: AMD's chips, and `native`.
  Arguments OtherNames;
};

void TargetChooser::addCode(const SmName &Virtual, const std::string &Code) {
  SmName Real = parseName(Code, "-code");
  if (Real.Number < Virtual.Number)
    exitWithError(concat("code for compute_", Virtual.Number,
                         " cannot be built for the older ", Code));
  Entries.push_back({Virtual, Real, Code.starts_with("compute_")});
}

/// Adds what `-arch` means without `-code`.
void TargetChooser::addShorthand(const std::string &Text) {
  if (Text == "all" || Text == "all-major")
    return addAll(Text == "all-major");
  if (Text == "native")
    return addNative();
  if (Text.starts_with("gfx") && Line.grammar() == Grammar::Clang)
    return OtherNames.push_back(Text);
  SmName Name = parseName(Text, "-arch");
  Entries.push_back({Name, Name, !Text.starts_with("lto_")});
  // nvcc's -arch=sm_90a also embeds PTX for compute_90, so that later cards can
  // run the program.
  if (Text.starts_with("sm_") && Name.Suffix == "a" && !Options.emulates() &&
      !Options.erases() && Output == DeviceOutput::FatBinary)
    Entries.push_back({{Name.Number}, {Name.Number}, true});
}

void TargetChooser::addAll(bool OnlyMajor) {
  std::vector<SmName> Names = supportedArchitectures(Options.toolkit());
  unsigned LastMajor = Names.back().Number / 10 * 10;
  for (const SmName &Name : Names)
    if (!OnlyMajor || Name.Number % 10 == 0 || Name == Names.front())
      Entries.push_back({Name, Name, Name.Number == LastMajor});
}

void TargetChooser::addNative() {
  if (Options.emulates() || Options.vendor() == Vendor::Hip) {
    OtherNames.emplace_back("native");
    return;
  }
  Arguments Found = architecturesOfThisMachine(Vendor::Cuda);
  for (const std::string &Text : Found)
    addCode(parseName(Text, "-arch"), Text);
  if (!Found.empty())
    return;
  std::string Default = supportedArchitectures(Options.toolkit())[0].text();
  warn("-arch=native finds no card, so this builds for " + Default);
  addShorthand(Default);
}

/// Adds a value of `-gencode`, such as `arch=compute_80,code=[sm_80,sm_86]`.
void TargetChooser::addPair(const std::string &Text) {
  std::string Bare = Text, Key;
  std::erase_if(Bare, [](char Each) {
    return std::string_view("[]\"'\\").find(Each) != std::string_view::npos;
  });
  std::map<std::string, Arguments> Lists;
  for (std::string_view Item : split(Bare, ',')) {
    if (size_t Equals = Item.find('='); Equals != Item.npos) {
      Key = Item.substr(0, Equals);
      Item.remove_prefix(Equals + 1);
    }
    Lists[Key].emplace_back(Item);
  }
  if (Lists["arch"].size() != 1 || Lists["code"].empty() || Lists.size() != 2)
    exitWithError("-gencode takes a pair such as "
                  "arch=compute_90,code=sm_90, not '" +
                  Text + "'");
  for (const std::string &Code : Lists["code"])
    addCode(parseName(Lists["arch"].front(), "-gencode"), Code);
}

/// Leaves out, with a warning, the architectures of CUDA 12 that gputaint
/// lacks. Builds often list every one that their nvcc has, which should not
/// stop them. Any other unsupported architecture is an error.
void TargetChooser::removeUnsupported() {
  Toolkit Kit = Options.toolkit();
  SmName Oldest = supportedArchitectures(Kit).front();
  Arguments LeftOut;
  bool HadOldPtx = false;
  std::erase_if(Entries, [&](const FatBinaryEntry &Each) {
    if (Each.Real.isSupported(Kit))
      return false;
    bool IsOld = Each.Real.Number < Oldest.Number;
    if (Kit.Major != 12 ||
        !(IsOld ? Each.Real.Number >= 50 : Each.Real.Number == 101))
      exitWithError(refusalOf(Each.Real, Kit));
    HadOldPtx |= IsOld && Each.IsPtx;
    if (std::ranges::count(LeftOut, Each.Real.text()) == 0)
      LeftOut.push_back(Each.Real.text());
    return true;
  });
  if (LeftOut.empty())
    return;
  // PTX for an old architecture would also have run on the cards that gputaint
  // supports, so PTX for the oldest of those takes its place.
  if (HadOldPtx)
    Entries.push_back({Oldest, Oldest, true});
  if (Entries.empty())
    exitWithError(refusalOf(parseName(LeftOut.front(), "-arch"), Kit));
  warn("gputaint does not support " + joined(LeftOut) + ", which " +
       (HadOldPtx ? Oldest.text() + " replaces" : "this build leaves out"));
}

/// Returns whether the PTX that was asked for can be embedded, and warns if it
/// cannot.
bool TargetChooser::embedsPtx() const {
  if (Output == DeviceOutput::OneArchitecture ||
      std::ranges::none_of(Entries, &FatBinaryEntry::IsPtx))
    return false;
  constexpr char Advice[] = "name each architecture that the program must run "
                            "on, as in -gencode arch=compute_90,code=sm_90";
  if (Output == DeviceOutput::Relocatable)
    warn(concat("the PTX that was asked for is left out, since clang keeps "
                "none for relocatable code; ",
                Advice));
  else if (Options.erases())
    warn(concat("the PTX that was asked for is left out, since the driver "
                "could compile it without the wipe; ",
                Advice, ", or build with --gputaint-mode=track"));
  return Output == DeviceOutput::FatBinary && !Options.erases();
}

Arguments TargetChooser::choose() {
  // nvcc takes only the last -arch, but gputaint-clang++ takes them all.
  Arguments Shorthands = Line.values("gpu-architecture");
  if (Line.grammar() == Grammar::Nvcc && Shorthands.size() > 1) {
    if (Shorthands.front() != Shorthands.back())
      warn("only the last -arch is used, as in nvcc");
    Shorthands = {Shorthands.back()};
  }
  for (const std::string &Code : Line.values("gpu-code"))
    addCode(parseName(Shorthands.empty() ? Code : Shorthands.back(), "-arch"),
            Code);
  if (!Line.has("gpu-code"))
    for (const std::string &List : Shorthands)
      for (std::string_view Text : split(List, ','))
        addShorthand(std::string(Text));
  for (const std::string &Text : Line.values("generate-code"))
    addPair(Text);
  bool IsNamed =
      std::ranges::any_of(Line.pieces(), namesArchitectures, &Piece::Word);
  if (Line.grammar() == Grammar::Nvcc && Entries.empty() &&
      OtherNames.empty() && !IsNamed)
    addShorthand(supportedArchitectures(Options.toolkit()).front().text());

  Arguments Flags;
  for (const std::string &Name : OtherNames)
    Flags.push_back(ArchitectureFlag + Name);
  if (Entries.empty())
    return Flags;
  if (Options.emulates()) {
    // The emulator needs no machine code. So compile for the virtual
    // architecture where possible, which gives `__CUDA_ARCH__` the value that
    // nvcc would.
    for (const FatBinaryEntry &Each : Entries)
      Flags.push_back(ArchitectureFlag +
                      (Each.Virtual.isSupported(Options.toolkit())
                           ? Each.Virtual
                           : Each.Real)
                          .text());
    return Flags;
  }

  removeUnsupported();
  bool EmbedsPtx = embedsPtx();
  for (const FatBinaryEntry &Each : Entries) {
    Flags.push_back(ArchitectureFlag + Each.Real.text());
    // Clang knows a family such as sm_100f by the name of its first member.
    if (EmbedsPtx && Each.IsPtx)
      Flags.push_back(concat("--cuda-include-ptx=sm_", Each.Real.Number,
                             Each.Real.Suffix == "a" ? "a" : ""));
    if (Each.Virtual.Number != Each.Real.Number)
      warn(concat("the code for ", Each.Real.text(), " is compiled with ",
                  "__CUDA_ARCH__ as ", Each.Real.Number, "0, where nvcc has ",
                  Each.Virtual.Number, '0'));
  }
  return Flags;
}

} // namespace

Arguments translateTargets(const NvccLine &Line, const BuildOptions &Options,
                           DeviceOutput Output, bool IsQuiet) {
  return TargetChooser(Line, Options, Output, IsQuiet).choose();
}

} // namespace gputaint

//===- Flags.h - gputaint's options as clang's ------------------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_COMMON_FLAGS_H
#define GPUTAINT_TOOLS_COMMON_FLAGS_H

#include "tools/common/Toolchain.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gputaint {

using Arguments = std::vector<std::string>;

/// Tells the hook on fatbinary that the mode is `erase`, and that gaps are not
/// accepted.
constexpr char StrictFlag[] = "--gputaint-strict";

/// With the name of an architecture after it, this tells the hooks on ptxas and
/// fatbinary that the build has asked for its family.
constexpr char FamilyFlag[] = "--whole-family=";

/// With a folder after it, this tells a hook which toolkit's tool to run.
constexpr char ToolkitFlag[] = "--gputaint-toolkit=";

/// With a number after it, this chooses the version of AMD's code objects.
constexpr char CodeObjectFlag[] = "-mcode-object-version=";

/// This starts the text that BuildOptions::record() leaves in an object. A tab
/// comes before each option.
constexpr char RecordPrefix[] = "gputaint:";

/// Returns the flag that points clang at the hooks, or at the emulator's
/// stand-ins for the toolkit's tools.
std::string useHooks(bool Emulate);

class BuildOptions {
public:
  /// Returns false if \p Argument is not one of gputaint's, and so is for
  /// clang.
  bool take(const std::string &Argument);

  /// Learns from an argument that is for clang.
  void observe(const std::string &Argument, const std::string &Previous);

  /// Learns that an input of the link has device code. The first one counts.
  void observeObject(Vendor Which) { OfObjects = OfObjects.value_or(Which); }

  /// These override whether the link includes relocatable device code, which
  /// otherwise follows `-fgpu-rdc`.
  void linkDeviceCode() { LinksDeviceCode = true; }
  void skipDeviceLink() { LinksDeviceCode = false; }

  bool emulates() const { return Emulate; }
  bool compilesRelocatable() const { return Relocatable; }
  bool tracks() const { return mode() == "both" || mode() == "track"; }
  bool erases() const { return mode() == "both" || mode() == "erase"; }
  /// Whether what cannot be erased is an error.
  bool rejectsGaps() const;
  Vendor vendor() const;
  Toolkit toolkit() const;
  Arguments compileFlags() const;
  /// These go before any other library.
  Arguments linkFlags() const;
  /// The files that a program needs in place of libcudart, in their order.
  std::vector<std::filesystem::path> sharedLibraries() const;
  /// Returns the flags that leave, in each object, those of these options that
  /// its link needs too.
  Arguments record() const;

  static std::string help();

private:
  std::string mode() const;

  void addCudaFlags(Arguments &Flags) const;
  void addHipFlags(Arguments &Flags) const;
  /// The names, for `-l`, of the emulator's libraries or of the vendor's own.
  Arguments librariesUnderRuntime() const;
  Arguments sharedRuntimeFlags() const;
  Arguments staticRuntimeFlags() const;

  bool Emulate = false, Relocatable = false, WideWaves = false,
       LinksStatically = false, HasGenericChip = false;
  std::optional<bool> LinksDeviceCode;
  /// The user's own CodeObjectFlag, if any.
  std::string ChosenCodeObject;
  /// What the arguments show that the sources are, and the objects.
  std::optional<Vendor> OfSources, OfObjects;
  std::map<Vendor, std::string> ToolkitPaths;
  Arguments IgnoreLists;
  std::map<std::string, std::string> Values;
};

} // namespace gputaint

#endif

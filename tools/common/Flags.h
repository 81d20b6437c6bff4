//===- Flags.h - gputaint's options as clang's ------------------*- C++ -*-===//
//
// BuildOptions collects what a command line says about a build: gputaint's own
// options, and those of clang's that show the vendor or the kind of link. It
// then gives the flags that make plain clang++ do that build. The compiler
// drivers add these flags to the commands that they run, and `gputaint flags`
// prints them for other build systems.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_COMMON_FLAGS_H
#define GPUTAINT_TOOLS_COMMON_FLAGS_H

#include "tools/common/Process.h"
#include "tools/common/Toolchain.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gputaint {

/// Tells the hook on fatbinary that anything it cannot erase is an error.
constexpr char StrictFlag[] = "--gputaint-strict";

/// Followed by an architecture such as sm_100, this tells the hooks on ptxas
/// and fatbinary to build for its family, sm_100f. See tools/driver/Families.h.
constexpr char FamilyFlag[] = "--whole-family=";

/// Followed by a folder, this tells a hook which toolkit has the real program.
constexpr char ToolkitFlag[] = "--gputaint-toolkit=";

/// Followed by a number, this tells clang which version of AMD's code objects
/// to write.
constexpr char CodeObjectFlag[] = "-mcode-object-version=";

/// This starts the text that BuildOptions::record() leaves in an object. A tab
/// comes before each option.
constexpr char RecordPrefix[] = "gputaint:";

/// Returns the flag that points clang at the hooks, or at the emulator's
/// stand-ins for the toolkit's tools.
std::string useHooks(bool Emulate);

/// The options of one build. A member function that meets a bad option, or
/// finds no toolkit, ends the process with an error.
class BuildOptions {
public:
  /// Records \p Argument and returns true if it is one of gputaint's options.
  /// Any other argument is for clang.
  bool take(const std::string &Argument);

  /// Notes what \p Argument, which is for clang, shows about the vendor and the
  /// kind of build. \p Previous is the word before it, for `-x hip`.
  void observe(const std::string &Argument, const std::string &Previous);

  /// Notes that an input of the link has device code for \p Which. Only the
  /// first such input counts, and only if the sources do not show a vendor.
  void observeObject(Vendor Which) {
    ObjectVendor = ObjectVendor.value_or(Which);
  }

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
  /// Returns the vendor of the sources, or else of the objects. If neither
  /// shows one it is CUDA, unless the only toolkit that is named or supported
  /// is ROCm.
  Vendor vendor() const;
  Toolkit toolkit() const;
  /// Returns clang's flags for compiling a source with the plugin.
  Arguments compileFlags() const;
  /// Returns clang's flags for linking with the runtime. They must come before
  /// any other library, so that the program's calls reach the runtime first.
  Arguments linkFlags() const;
  /// Returns the files that a program links in place of the vendor's runtime,
  /// in the order in which they must be loaded.
  std::vector<std::filesystem::path> sharedLibraries() const;
  /// Returns the flags that store, in an object, those of these options that
  /// its link needs too. A compiler driver reads them back; see
  /// tools/driver/Link.h.
  Arguments record() const;

  /// Returns the help for gputaint's options.
  static std::string help();

private:
  /// Returns the value of the option \p Name, which must be a choice in
  /// common/Options.def, or its default.
  std::string choice(const std::string &Name) const;
  std::string mode() const { return choice("mode"); }
  bool linksStatically() const { return choice("runtime") == "static"; }

  void addCudaFlags(Arguments &Flags) const;
  void addHipFlags(Arguments &Flags) const;
  /// Returns the libraries to which gputaint's runtime passes calls on, as `-l`
  /// names them: the emulator's, or the vendor's own.
  Arguments librariesUnderRuntime() const;
  Arguments sharedRuntimeFlags() const;
  Arguments staticRuntimeFlags() const;

  bool Emulate = false, Relocatable = false, WideWaves = false,
       HasGenericChip = false;
  /// What linkDeviceCode() or skipDeviceLink() has chosen, if either was
  /// called.
  std::optional<bool> LinksDeviceCode;
  /// The user's own CodeObjectFlag, if any.
  std::string ChosenCodeObject;
  /// The vendor that observe() has seen, and the one that observeObject() has.
  std::optional<Vendor> SourceVendor, ObjectVendor;
  std::map<Vendor, std::string> ToolkitPaths;
  /// The values of the `--gputaint-` options that were given, by name.
  std::map<std::string, std::string> PluginValues, LinkValues;
  /// The name and the absolute path of each option that takes a file.
  std::vector<std::pair<std::string, std::string>> PluginFiles;
};

} // namespace gputaint

#endif

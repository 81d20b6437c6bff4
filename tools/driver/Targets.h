//===- Targets.h - Chooses the architectures of a build ---------*- C++ -*-===//
//
// A build names the GPU architectures that it is for. These functions read
// those names from clang's command line, check them against the toolkit, and
// replace them where the emulator or clang cannot take them as they are.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_TOOLS_DRIVER_TARGETS_H
#define GPUTAINT_TOOLS_DRIVER_TARGETS_H

#include "tools/common/Flags.h"

namespace gputaint {

/// With a list of names after it, this tells clang what to build for.
constexpr char ArchitectureFlag[] = "--offload-arch=";

/// One of NVIDIA's architectures, such as sm_90a.
struct SmName {
  /// Also reads compute_90a and lto_90a, which stand for the same chip.
  static std::optional<SmName> parse(std::string_view Name);

  std::string text() const;
  /// Whether both gputaint and \p Kit can build for it.
  bool isSupported(const Toolkit &Kit) const;
  auto operator<=>(const SmName &) const = default;

  unsigned Number = 0;
  /// Empty, "a" or "f".
  std::string Suffix{};
};

/// Returns the architectures without a suffix that gputaint and \p Kit support,
/// oldest first.
std::vector<SmName> supportedArchitectures(const Toolkit &Kit);

/// Returns a message that says why \p Name is not supported, and which
/// architectures are.
std::string refusalOf(const SmName &Name, const Toolkit &Kit);

/// Returns the architectures of this machine's cards, of which there may be
/// none.
Arguments architecturesOfThisMachine(Vendor Which);

/// Whether \p Word is one of clang's options that add architectures.
bool namesArchitectures(const std::string &Word);

/// Returns the architectures that clang's command line \p Words builds for.
Arguments architecturesIn(const Arguments &Words);

/// Returns "gfx90a" for "gfx90a:xnack-".
std::string_view withoutFeatures(std::string_view Name);

/// Returns \p Names with commas between them, for a message.
std::string joined(const Arguments &Names);

/// Changes the architectures in clang's command line \p Words to ones that the
/// emulator runs, or for a GPU to ones that clang knows. One that is too old
/// for a GPU build is an error. Unless \p IsQuiet, a replacement gets a note.
void fitArchitectures(Arguments &Words, const BuildOptions &Options,
                      bool IsQuiet);

/// Does the same, and takes the options from \p Words itself.
void fitArchitectures(Arguments &Words);

} // namespace gputaint

#endif

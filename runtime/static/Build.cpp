//===- Build.cpp - The runtime that is linked into a program --------------===//
//
// The static runtime's answers to runtime/host/Build.h. It only erases, and
// nothing outside the program can change what it does.
//
//===----------------------------------------------------------------------===//

#include "runtime/host/Build.h"

#include "common/abi/Module.h"

/// `gputaint verify --release` looks for this section, which survives
/// stripping.
__attribute__((
    used, retain,
    section(GPUTAINT_STATIC_RUNTIME_SECTION))) static const uint32_t Version =
    gputaint::abi::Version;

namespace gputaint::build {

bool canTrack() { return false; }

std::optional<std::string> setting(const char * /*Name*/) {
  return std::nullopt;
}

std::string symbolize(const std::string & /*Binary*/, uint64_t /*Offset*/) {
  return "";
}

bool watchHostFrees() { return false; }

} // namespace gputaint::build

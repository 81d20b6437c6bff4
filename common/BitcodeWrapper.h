//===- BitcodeWrapper.h - How bitcode is handed to the emulator -*- C++ -*-===//

#ifndef GPUTAINT_COMMON_BITCODEWRAPPER_H
#define GPUTAINT_COMMON_BITCODEWRAPPER_H

#include <cstdint>
#include <string>
#include <string_view>

namespace gputaint {

/// Returns \p Bitcode with LLVM's wrapper header in front of it: a magic
/// number, a version, the offset, the size and a CPU type. A program hands its
/// device code to the emulator as a bare pointer, so the size has to be in the
/// data.
inline std::string wrapBitcode(std::string_view Bitcode) {
  const uint32_t Header[] = {0x0B17C0DE, 0, 5 * sizeof(uint32_t),
                             uint32_t(Bitcode.size()), 0};
  return std::string(reinterpret_cast<const char *>(Header), sizeof Header)
      .append(Bitcode);
}

} // namespace gputaint

#endif

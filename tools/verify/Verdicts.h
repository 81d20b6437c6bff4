//===- Verdicts.h - What is known of each part of a kernel ------*- C++ -*-===//

#ifndef GPUTAINT_TOOLS_VERIFY_VERDICTS_H
#define GPUTAINT_TOOLS_VERIFY_VERDICTS_H

#include "tools/verify/Images.h"

namespace gputaint::verify {

struct Verdict {
  enum LevelTy : uint8_t { Proved, Present, NotNeeded, NotErased } Level;
  std::string Detail;
};

/// By the name of the part.
using Verdicts = std::vector<std::pair<llvm::StringRef, Verdict>>;

Verdicts judge(const Image &Cubin, const Routine &Kernel);
Verdicts judge(const CodeObject &Object, const CodeObject::Kernel &Kernel);

} // namespace gputaint::verify

#endif

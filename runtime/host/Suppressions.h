//===- Suppressions.h - Findings that the user has accepted -----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_SUPPRESSIONS_H
#define GPUTAINT_RUNTIME_HOST_SUPPRESSIONS_H

#include "runtime/host/Finding.h"

namespace gputaint {

/// Lines of `kind:pattern`, as in the sanitizers. A pattern matches part of a
/// function, a file or a reason; `*` is any text, and `^` and `$` are its ends.
class Suppressions {
public:
  struct Entry {
    std::string Kind, Pattern;
    /// How many distinct findings it has matched.
    uint64_t Matches = 0;
  };

  /// These return what is wrong, or nothing.
  std::string load(const std::string &Path);
  std::string parse(std::string_view Text);

  Entry *match(const Finding &F);
  const std::vector<Entry> &entries() const { return Entries; }

private:
  std::vector<Entry> Entries;
};

} // namespace gputaint

#endif

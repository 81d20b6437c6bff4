//===- Suppressions.h - Findings that the user has accepted -----*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_SUPPRESSIONS_H
#define GPUTAINT_RUNTIME_HOST_SUPPRESSIONS_H

#include "runtime/host/Finding.h"

namespace gputaint {

/// The suppressions file, which has lines of `kind:pattern`, as in the
/// sanitizers. A pattern matches any substring of a function, a file or a
/// reason. In it, `*` stands for any text, `^` for the start and `$` for the
/// end.
class Suppressions {
public:
  struct Entry {
    std::string Kind, Pattern;
    /// How many distinct findings the entry has matched.
    uint64_t Matches = 0;
  };

  /// load() and parse() return an error message, or an empty string on success.
  std::string load(const std::string &Path);
  std::string parse(std::string_view Text);

  /// Returns the first entry that matches \p F, or null.
  Entry *match(const Finding &F);
  const std::vector<Entry> &entries() const { return Entries; }

private:
  std::vector<Entry> Entries;
};

} // namespace gputaint

#endif

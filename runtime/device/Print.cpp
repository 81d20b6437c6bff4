//===- Print.cpp - Looks for secrets in what a kernel prints --------------===//

#include "runtime/device/Block.h"
#include "runtime/device/Place.h"
#include "runtime/device/Scopes.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

GPUTAINT_INLINE bool isOneOf(char C, const char *Set) {
  while (*Set && *Set != C)
    ++Set;
  return *Set != 0;
}

struct PrintfScanner {
  const abi::Area *Areas;
  uint64_t Site, Next;
  uint32_t Tainted = 0;

  GPUTAINT_INLINE void check(uint64_t Address, uint32_t Size,
                             bool IsDeclared = false) {
    Tainted += __builtin_popcount(
        accessAnywhere(Areas, {Address, Size, 1, 0, 0, Site}, true) |
        (IsDeclared ? abi::lowBits(Size) : 0));
  }

  template <typename T> GPUTAINT_INLINE T argument() {
    Next = (Next + sizeof(T) - 1) & -sizeof(T);
    check(Next, sizeof(T));
    Next += sizeof(T);
    return reinterpret_cast<const T *>(Next)[-1];
  }

  GPUTAINT_INLINE void string(const char *Text, uint32_t Limit) {
    bool IsDeclared = useSecret(findScope(Areas, number(Text), false));
    for (uint32_t I = 0; Text && I < Limit; ++I) {
      check(number(Text + I), 1, IsDeclared);
      if (!Text[I])
        break;
    }
  }

  /// Returns the last character of the conversion that starts at \p At.
  GPUTAINT_INLINE const char *conversion(const char *At) {
    uint32_t Precision = ~0U;
    bool Wide = false, AfterDot = false;
    for (; isOneOf(*At, "#+- .*0123456789hlzjt"); ++At) {
      if (*At == '.')
        AfterDot = true, Precision = 0;
      else if (*At == '*' && !AfterDot)
        argument<uint32_t>();
      else if (*At == '*')
        Precision = argument<uint32_t>();
      else if (AfterDot && *At >= '0' && *At <= '9')
        Precision = (Precision * 10) + (*At - '0');
      Wide |= isOneOf(*At, "lzjt");
    }
    if (*At == 's')
      string(reinterpret_cast<const char *>(argument<uint64_t>()), Precision);
    else if (isOneOf(*At, Wide ? "diouxXeEfFgGaAp" : "eEfFgGaAp"))
      argument<uint64_t>();
    else if (isOneOf(*At, "diouxXc"))
      argument<uint32_t>();
    return *At ? At : At - 1;
  }
};

/// Returns whether the output is to be withheld.
GPUTAINT_INLINE bool finish(const PrintfScanner &Scanner, bool Tainted) {
  if (!Tainted && !Scanner.Tainted)
    return false;
  recordEvent(*runtime(), Finding::LeakToPrintf, Scanner.Site, 0, 0,
              withholds(), 0, Scanner.Tainted);
  return withholds();
}

GPUTAINT_INLINE bool mayHoldSecrets() {
  abi::Runtime *RT = runtime();
  return RT && loadRelaxed(&RT->SecretsLive);
}

} // namespace

extern "C" {

GPUTAINT_OUTLINED uint32_t __gputaint_printf(const abi::Area *Areas,
                                             const char *Format,
                                             const void *Values,
                                             const void *Site,
                                             uint32_t Tainted) {
  if (!Format || !mayHoldSecrets())
    return false;
  PrintfScanner Scanner{Areas, number(Site), number(Values)};
  Scanner.string(Format, ~0U);
  for (const char *At = Format; *At; ++At)
    if (*At == '%')
      At = Scanner.conversion(At + 1);
  return finish(Scanner, Tainted);
}

/// For a printf that sends its parts one by one: \p Size bytes of a string, and
/// \p Bytes secret bytes of other arguments.
GPUTAINT_OUTLINED uint32_t __gputaint_print_part(const abi::Area *Areas,
                                                 const char *Text,
                                                 uint64_t Size, uint32_t Bytes,
                                                 const void *Site,
                                                 uint32_t Tainted) {
  if (!mayHoldSecrets())
    return false;
  PrintfScanner Scanner{Areas, number(Site), 0, Bytes};
  Scanner.string(Text, Size);
  return finish(Scanner, Tainted);
}

} // extern "C"

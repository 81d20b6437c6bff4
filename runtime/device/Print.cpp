//===- Print.cpp - Looks for secrets in what a kernel prints --------------===//
//
// A kernel's `printf` sends its arguments to the host, so printing a secret is
// a leak. On NVIDIA the arguments are packed into one buffer, whose layout only
// the format tells. The scanner here reads the format as `printf` will, and
// checks the taint of each argument and of each string that would be printed.
//
//===----------------------------------------------------------------------===//

#include "runtime/device/Anywhere.h"
#include "runtime/device/Calls.h"
#include "runtime/device/Scopes.h"

using namespace gputaint;
using namespace gputaint::device;

namespace {

GPUTAINT_INLINE bool isOneOf(char C, const char *Set) {
  while (*Set && *Set != C)
    ++Set;
  return *Set != 0;
}

/// Returns the taint of some bytes. The scanner needs this in many places, so
/// it is not inlined.
GPUTAINT_OUTLINED Taints taintOf(uint64_t Address, uint32_t Size,
                                 const abi::Area *Areas, abi::Event *Unknown) {
  return loadAnywhere({Address, Size, 1, AccessFlags::Cautious}, Areas,
                      Unknown);
}

/// Walks the arguments of one call, and adds up the secrets among them. Next is
/// the address of the next argument in the buffer.
struct PrintfScanner {
  const abi::Area *Areas;
  abi::Event *Unknown;
  uint64_t Next;
  /// The number of secret bytes found so far, and the join of their taint.
  uint32_t Tainted = 0, Joined = 0;

  /// Counts the secrets among \p Size bytes. \p Declared is a join that every
  /// byte gains, because it is read through a pointer that is declared secret.
  GPUTAINT_INLINE void check(uint64_t Address, uint32_t Size,
                             uint32_t Declared = 0) {
    Taints Bytes =
        taintOf(Address, Size, Areas, Unknown) | spreadOver(Declared, Size);
    Tainted += __builtin_popcount(taintedBytes(Bytes));
    Joined |= join(Bytes);
  }

  template <typename T> GPUTAINT_INLINE T argument() {
    Next = (Next + sizeof(T) - 1) & -sizeof(T);
    check(Next, sizeof(T));
    Next += sizeof(T);
    return reinterpret_cast<const T *>(Next)[-1];
  }

  GPUTAINT_INLINE void string(const char *Text, uint32_t Limit) {
    const abi::Scope *In = findScope(Areas, addressOf(Text), false);
    uint32_t Declared =
        MapLayout.HasLabels ? __gputaint_scope_labels(In) : In != nullptr;
    for (uint32_t I = 0; Text && I < Limit; ++I) {
      check(addressOf(Text + I), 1, Declared);
      if (!Text[I])
        break;
    }
  }

  /// Checks the arguments of the conversion that starts at \p At, just after
  /// its `%`, and returns the conversion's last character.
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

/// Records \p Leak if the scanner has found a secret or the call itself is
/// \p Tainted. Returns whether the output must be withheld.
GPUTAINT_INLINE bool finish(const PrintfScanner &Scanner, uint32_t Tainted,
                            abi::Event &Leak) {
  if (!Tainted && !Scanner.Tainted)
    return false;
  recordEvent(Leak, link().Doorbell, Scanner.Tainted,
              labelsIn(Tainted | Scanner.Joined));
  return withholds();
}

} // namespace

extern "C" {

GPUTAINT_OUTLINED uint32_t __gputaint_printf(const abi::Area *Areas,
                                             const char *Format,
                                             const void *Values,
                                             uint32_t Tainted, abi::Event *Leak,
                                             abi::Event *Unknown) {
  if (!Format || !isActive())
    return false;
  PrintfScanner Scanner{Areas, Unknown, addressOf(Values)};
  Scanner.string(Format, ~0U);
  for (const char *At = Format; *At; ++At)
    if (*At == '%')
      At = Scanner.conversion(At + 1);
  return finish(Scanner, Tainted, *Leak);
}

GPUTAINT_OUTLINED uint32_t __gputaint_print_part(
    const abi::Area *Areas, const char *Text, uint64_t Size, uint32_t Bytes,
    uint32_t Tainted, abi::Event *Leak, abi::Event *Unknown) {
  if (!isActive())
    return false;
  PrintfScanner Scanner{Areas, Unknown, 0, Bytes};
  Scanner.string(Text, Size);
  return finish(Scanner, Tainted, *Leak);
}

} // extern "C"

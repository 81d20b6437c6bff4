//===- Rules.cpp - What each kind of finding means ------------------------===//
//
// A secret that has reached a place where others can read it ranks highest.
// Next come secrets that stay in device memory, then side channels, and last
// the places where gputaint cannot tell.
//
//===----------------------------------------------------------------------===//

#include "tools/report/Rules.h"

#include <algorithm>

namespace gputaint::report {
namespace {

constexpr Rule Rules[] = {
    {"leak-to-host", "7.5", "A secret is copied to host memory",
     "Bytes that depend on a secret were copied to host memory that is not "
     "allowed to hold secrets.",
     "Follow the route back to where the secret joined this data. If the bytes "
     "may be published, call gputaint_declassify on them. If the destination "
     "may hold secrets, call gputaint_allow on it."},
    {"leak-to-mapped", "7.5", "A secret is stored in mapped or managed memory",
     "Bytes that depend on a secret were stored in memory that the host can "
     "read without a copy.",
     "Keep the secret in device memory. If this buffer may hold secrets, call "
     "gputaint_allow on it."},
    {"leak-to-printf", "7.5", "A kernel prints a secret",
     "A kernel printed a value that depends on a secret, or printed under a "
     "condition that does.",
     "Remove the call to printf, or keep the secret out of its arguments and "
     "its condition."},
    {"leak-to-sink", "7.5",
     "A secret is stored in a forbidden buffer or a sink",
     "Bytes that depend on a secret were stored in a buffer that the program "
     "has forbidden, or through a parameter that it has declared a sink.",
     "Follow the route back to where the secret joined this data, and keep it "
     "out, or declassify the value before it is stored."},
    {"leak-to-unknown", "7.0",
     "A secret is stored outside every known allocation",
     "Bytes that depend on a secret were stored at an address in no allocation "
     "that gputaint knows, so they cannot be followed or erased.",
     "Check the store for an index that is out of bounds, and check that the "
     "memory was allocated through a call that gputaint follows."},
    {"leak-to-other", "8.0",
     "A secret arrives where only other secrets are allowed",
     "A secret reached memory for which gputaint_allow_only names only other "
     "secrets, as when one user's data reaches another's reply.",
     "Follow the route to the step that mixes the two. Look for memory that is "
     "reused without being erased, and for an index or mask that reaches "
     "another user's data."},
    {"residue", "5.5", "A secret is left in memory",
     "Memory still held a secret when it was freed, returned to a pool or left "
     "at exit, or the secret outlived gputaint_retire.",
     "Call gputaint_erase on the memory before giving it up, or build in mode "
     "both, which erases memory as it is freed."},
    {"erase-failed", "5.5", "Secrets could not be erased",
     "gputaint could not zero memory that may hold secrets, as after a fault "
     "that kills the context.",
     "Mend the cause that the message names. Until then, assume that the "
     "secrets stay in the card's memory."},
    {"secret-branch", "4.5", "A branch depends on a secret",
     "A secret decides which way a branch goes, so the kernel's running time "
     "may reveal it.",
     "Compute both results, and choose between them with a mask."},
    {"secret-address", "4.5", "An address depends on a secret",
     "A secret decides which address is accessed, so caches and memory banks "
     "may reveal it through timing.",
     "Access every candidate and choose with a mask, or use an algorithm that "
     "has no table."},
    {"secret-division", "4.0", "A division or remainder depends on a secret",
     "An operand of a division or remainder depends on a secret, and the time "
     "that these take may vary with their operands.",
     "Use multiplications and shifts in its place, as Barrett or Montgomery "
     "reduction does."},
    {"run-error", "3.0", "The run could not be checked",
     "gputaint could not check the whole run, so a lack of other findings does "
     "not show that it was clean.",
     "Mend the cause that the message names, and run the program again."},
    {"untracked", "3.0", "Taint could not be followed",
     "The program did something through which gputaint cannot follow secrets, "
     "so a leak could go unreported.",
     "Build the code that the message names with gputaint, or state what it "
     "does with gputaint_flow. With strict=1 in GPUTAINT_OPTIONS, this fails "
     "the run."},
};

} // namespace

const Rule *findRule(std::string_view Kind) {
  const Rule *Found = std::ranges::find(Rules, Kind, &Rule::Kind);
  return Found == std::end(Rules) ? nullptr : Found;
}

} // namespace gputaint::report

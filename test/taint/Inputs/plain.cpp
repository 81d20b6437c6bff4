#include <algorithm>
#include <complex>
#include <new>

int least(int a, int b); // NOLINT(misc-use-internal-linkage)
int least(int a, int b) { return std::min(a, b); }

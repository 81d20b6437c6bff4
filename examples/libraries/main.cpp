// With GPUTAINT_SOURCES='alloc:0[0:4]', the first word and the last leak.

#include "libraries.h"

#include <cstdio>

int main() {
  unsigned Values[Words] = {1, 2, 3, 4}, *Device = upload(Values);
  scramble(Device);
  download(Values, Device);
  std::printf("the last word is %u\n", Values[Words - 1]);
}

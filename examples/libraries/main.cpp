// A program whose device code is in libraries. Run it with
// GPUTAINT_SOURCES='alloc:0[0:4]', which makes the first word secret. That word
// leaks, and so does the last, into which it is mixed.

#include "libraries.h"

#include <cstdio>

int main() {
  unsigned Values[Words] = {1, 2, 3, 4}, *Device = upload(Values);
  scramble(Device);
  download(Values, Device);
  std::printf("the last word is %u\n", Values[Words - 1]);
}

#include <gputaint.h>

#include <stdio.h>

int main(void) {
  char key[4] = {0};
  int error = gputaint_mark(key, sizeof key, "key");
  printf("%s, %zu findings\n", gputaint_error_string(error), gputaint_findings());
  return 0;
}

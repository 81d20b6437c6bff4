// Bad pointers, and no memory for the taint map, get errors and lose nothing.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O2 %s -o %t && env GPUTAINT_EMULATOR=memory_mb=68:processors=2 %exits 0 %t | FileCheck %s
// CHECK: error: no device memory is left for the taint map of an allocation of 59768832 bytes
#include "check.h"

#include <sys/mman.h>

static void badPointers() {
  Buffers b({word(1)});
  char *freed = nullptr, *end = reinterpret_cast<char *>(b.in) + kBytes;
  MUST(GPU(Malloc)(&freed, 64));
  MUST(GPU(Free)(freed));
  void *readOnly = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char taint[8];
  size_t count = 0;

  bool refused = true;
  for (char *bad : {reinterpret_cast<char *>(16), freed, end - 4, static_cast<char *>(nullptr)}) {
    int wanted = bad ? GPUTAINT_BAD_ADDRESS : GPUTAINT_NULL_POINTER;
    for (int error : {gputaint_mark(bad, 8, "key"), gputaint_declassify(bad, 8),
                      gputaint_query(bad, 8, taint), gputaint_count(bad, 8, &count),
                      gputaint_erase(bad, 8), gputaint_allow(bad, 8), gputaint_forbid(bad, 8)})
      refused &= error == wanted;
  }
  expect("bad_ranges", refused);
  expect("huge_size", gputaint_mark(taint, SIZE_MAX, "key") == GPUTAINT_BAD_ADDRESS &&
                          gputaint_mark(b.in, SIZE_MAX, "key") == GPUTAINT_BAD_ADDRESS);
  expect("bad_outputs",
         gputaint_query(b.in, 8, nullptr) == GPUTAINT_NULL_POINTER &&
             gputaint_count(b.in, 8, nullptr) == GPUTAINT_NULL_POINTER &&
             gputaint_count(b.in, 8, reinterpret_cast<size_t *>(b.out)) == GPUTAINT_BAD_ADDRESS &&
             gputaint_erase(readOnly, 8) == GPUTAINT_BAD_ADDRESS);
  expect("bad_name", gputaint_mark(b.in, 4, freed) == GPUTAINT_BAD_ADDRESS);
  expect("nothing_to_do", gputaint_mark(nullptr, 0, nullptr) == GPUTAINT_OK);

  expect("failed_copy",
         GPU(Memcpy)(b.in, b.out, kBytes + 1, GPU(MemcpyDeviceToDevice)) == GPU(ErrorInvalidValue));
  expect("failed_free", GPU(Free)(b.in + 1) == GPU(ErrorInvalidValue));
  expect("taint_is_intact", taintIs(b.in, {word(1)}));
  expect("last_error_is_intact", GPU(GetLastError)() == GPU(ErrorInvalidValue));
}

static void noRoomForTheMap() {
  char *memory = nullptr;
  expect("allocation_fails", GPU(Malloc)(&memory, 57 << 20) == GPU(ErrorMemoryAllocation) &&
                                 !memory && GPU(GetLastError)() == GPU(ErrorMemoryAllocation));
  expect("memory_came_back", GPU(Malloc)(&memory, 50 << 20) == GPU(Success) &&
                                 gputaint_mark(memory, 1, "key") == GPUTAINT_OK &&
                                 GPU(GetLastError)() == GPU(Success));
}

int main() {
  badPointers();
  noRoomForTheMap();
  return finish();
}

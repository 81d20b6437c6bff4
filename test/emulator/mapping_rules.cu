// Mapped memory lives until its last view, handle and exported descriptor are gone.
//
// TARGETS: cuda gfx942
// RUN: %emulate -O1 --gputaint-mode=off %s %if cuda %{ -lcuda %} -o %t && %run %t
#include "rules.h"
#include "runtime/mappings.h"

#include <sys/wait.h>

constexpr int kSharedFile = 100;

static void views_share_their_memory() {
  const Physical physical = createPhysical();
  unsigned *first = mapView(physical), *second = mapView(physical);
  MUST(VIRTUAL(Release)(physical));
  FAILS(InvalidValue, VIRTUAL(Release)(physical));
  writeWord(first, 42);
  FAILS(InvalidValue, VIRTUAL(AddressFree)(reinterpret_cast<ViewAddress>(first), kViewBytes));
  unmapView(first);
  HOLDS(readWord(second) == 42);
}

static void a_retained_handle_counts() {
  Physical physical = createPhysical(), retained;
  unsigned *view = mapView(physical);
  writeWord(view, 42);
  MUST(VIRTUAL(RetainAllocationHandle)(&retained, view + 1));
  HOLDS(retained == physical);
  MUST(VIRTUAL(Release)(physical));
  unmapView(view);
  FAILS(InvalidValue, VIRTUAL(RetainAllocationHandle)(&retained, view));
  HOLDS(readWord(mapView(retained)) == 42);
}

static void another_process_can_import() {
  const Physical physical = createPhysical(true);
  unsigned *view = mapView(physical);
  writeWord(view, 42);
  HOLDS(dup2(exportPhysical(physical), kSharedFile) == kSharedFile);
  unmapView(view);
  MUST(VIRTUAL(Release)(physical));
  if (fork() == 0)
    _exit(execl("/proc/self/exe", "importer", "import", nullptr));
  int status = -1;
  HOLDS(wait(&status) > 0 && status == 0);
  HOLDS(readWord(mapView(importPhysical(kSharedFile))) == 43);
}

static void only_shareable_memory_is_shared() {
  Physical physical = createPhysical();
  int file = -1;
  RETURNS(BY_VENDOR(CUDA_ERROR_INVALID_VALUE, hipSuccess),
          VIRTUAL(ExportToShareableHandle)(&file, physical, kAsFile, 0));
  void *output = reinterpret_cast<void *>(STDOUT_FILENO);
  FAILS(InvalidValue, VIRTUAL(ImportFromShareableHandle)(&physical, output, kAsFile));
}

int main(int argc, char ** /*argv*/) {
  if (argc > 1) {
    unsigned *view = mapView(importPhysical(kSharedFile));
    writeWord(view, readWord(view) + 1);
    return 0;
  }
  RULE(views_share_their_memory);
  RULE(a_retained_handle_counts);
  RULE(another_process_can_import);
  RULE(only_shareable_memory_is_shared);
  return finish();
}

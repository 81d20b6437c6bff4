//===- GuardedPages.cpp - Zeroed memory between guard pages ---------------===//

#include "emulator/exec/GuardedPages.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

#include <atomic>
#include <sys/mman.h>
#include <unistd.h>
#include <vector>

namespace gputaint::emu {

namespace {

constexpr size_t GuardBytes = 64 << 10;
/// With guards, each range costs two of the 65,530 mappings that Linux allows a
/// process. Beyond this many ranges the guards are left accessible, so that
/// Linux can merge neighbouring ones.
constexpr unsigned MaxGuarded = 25'000;
std::atomic<unsigned> Count;

} // namespace

GuardedPages::GuardedPages(size_t Size) : Size(Size) {
  constexpr int Open = PROT_READ | PROT_WRITE;
  void *Start = mmap(nullptr, Size + (2 * GuardBytes),
                     ++Count <= MaxGuarded ? PROT_NONE : Open,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Data = static_cast<char *>(Start) + GuardBytes;
  if (Start == MAP_FAILED || mprotect(Data, Size, Open))
    llvm::reportFatalUsageError("gputaint emulator: out of address space");
}

GuardedPages::~GuardedPages() {
  munmap(Data - GuardBytes, Size + (2 * GuardBytes));
  --Count;
}

void GuardedPages::mergeResidue(const GuardedPages &Other) {
  // Most pages have never been touched, and need not be read.
  size_t PageBytes = getpagesize(), PageWords = PageBytes / sizeof(uint32_t);
  std::vector<unsigned char> Touched(llvm::divideCeil(Size, PageBytes), 1);
  mincore(Other.Data, Size, Touched.data());
  auto *To = reinterpret_cast<uint32_t *>(Data);
  const auto *From = reinterpret_cast<const uint32_t *>(Other.Data);
  for (size_t Page = 0; Page < Touched.size(); ++Page)
    if (Touched[Page] & 1)
      for (size_t I = Page * PageWords; I < (Page + 1) * PageWords; ++I)
        if (From[I] != 0)
          To[I] = From[I];
}

} // namespace gputaint::emu

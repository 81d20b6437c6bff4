//===- HostMemory.cpp - Marks on ordinary host memory ---------------------===//

#include "runtime/host/HostMemory.h"

#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

namespace gputaint {

namespace {

/// Where a range and a page meet, as an offset in each.
struct Overlap {
  Overlap(uint64_t Page, uint64_t PageBytes, uint64_t Address, uint64_t Size) {
    uint64_t Begin = std::max(Page * PageBytes, Address);
    InPage = Begin - (Page * PageBytes);
    InRange = Begin - Address;
    Count = std::min(PageBytes - InPage, Size - InRange);
  }
  uint64_t InPage, InRange, Count;
};

/// A sandbox may refuse these calls. Only a definite fault counts.
bool probe(char *Byte, bool ForWriting) {
  char Copy = 0;
  iovec Local{&Copy, 1}, Remote{Byte, 1};
  bool Done = process_vm_readv(getpid(), &Local, 1, &Remote, 1, 0) == 1 &&
              (!ForWriting ||
               process_vm_writev(getpid(), &Local, 1, &Remote, 1, 0) == 1);
  explicit_bzero(&Copy, 1);
  return Done || errno != EFAULT;
}

} // namespace

bool HostMarks::overlaps(uint64_t Address, uint64_t Size) const {
  auto First = Pages.lower_bound(Address / PageBytes);
  return First != Pages.end() && First->first * PageBytes < Address + Size;
}

Bits HostMarks::read(uint64_t Address, uint64_t Size) const {
  Bits Result(Size);
  for (auto Page = Pages.lower_bound(Address / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Address + Size;
       ++Page) {
    Overlap Part(Page->first, PageBytes, Address, Size);
    Result.merge(Part.InRange, Page->second, Part.InPage, Part.Count);
  }
  return Result;
}

void HostMarks::add(uint64_t Address, const Bits &New) {
  uint64_t Size = New.size();
  for (uint64_t Page = Address / PageBytes; Page * PageBytes < Address + Size;
       ++Page) {
    Overlap Part(Page, PageBytes, Address, Size);
    if (Bits Piece = New.slice(Part.InRange, Part.Count); Piece.any())
      Pages.try_emplace(Page, PageBytes)
          .first->second.merge(Part.InPage, Piece, 0, Part.Count);
  }
}

void HostMarks::clear(uint64_t Address, uint64_t Size) {
  for (auto Page = Pages.lower_bound(Address / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Address + Size;) {
    Overlap Part(Page->first, PageBytes, Address, Size);
    Page->second.fill(Part.InPage, Part.Count, false);
    Page = Page->second.any() ? std::next(Page) : Pages.erase(Page);
  }
}

bool isAccessible(const void *Begin, uint64_t Size, bool ForWriting) {
  auto *First = static_cast<char *>(const_cast<void *>(Begin));
  auto Address = reinterpret_cast<uint64_t>(Begin);
  uint64_t Slack = Address % sysconf(_SC_PAGESIZE);
  return Size <= UINT64_MAX - Address &&
         msync(First - Slack, Size + Slack, MS_ASYNC) == 0 &&
         probe(First, ForWriting) && probe(First + Size - 1, ForWriting);
}

} // namespace gputaint

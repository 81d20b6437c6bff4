//===- HostMemory.cpp - Marks on ordinary host memory ---------------------===//

#include "runtime/host/HostMemory.h"

#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

namespace gputaint {

namespace {

constinit std::mutex SetsMutex;
/// Whether this thread holds SetsMutex. `free` reads it, so it must use a TLS
/// model for which the dynamic loader does not itself call the allocator.
__attribute__((tls_model("initial-exec"))) thread_local bool HoldsLock;

/// A counting filter for mayOverlap(). Slot N counts the pages, in all sets,
/// whose number is N modulo FilterSlots.
constexpr uint64_t FilterSlots = 1 << 13;
constinit std::atomic<uint32_t> Filter[FilterSlots];

/// The bytes that a range and a page have in common, with their offset in each.
struct Overlap {
  Overlap(uint64_t Page, uint64_t PageBytes, uint64_t Address, uint64_t Size) {
    uint64_t Begin = std::max(Page * PageBytes, Address);
    InPage = Begin - (Page * PageBytes);
    InRange = Begin - Address;
    Count = std::min(PageBytes - InPage, Size - InRange);
  }
  uint64_t InPage, InRange, Count;
};

/// Whether one byte can be read, and with \p ForWriting written, without
/// risking a fault. A sandbox may refuse these system calls, so only EFAULT
/// counts as a no.
bool probe(char *Byte, bool ForWriting) {
  char Copy = 0;
  iovec Local{&Copy, 1}, Remote{Byte, 1};
  bool Succeeded = process_vm_readv(getpid(), &Local, 1, &Remote, 1, 0) == 1 &&
                   (!ForWriting ||
                    process_vm_writev(getpid(), &Local, 1, &Remote, 1, 0) == 1);
  explicit_bzero(&Copy, 1);
  return Succeeded || errno != EFAULT;
}

} // namespace

HostMarks::Lock::Lock() {
  HoldsLock = true;
  SetsMutex.lock();
}

HostMarks::Lock::~Lock() {
  SetsMutex.unlock();
  HoldsLock = false;
}

void HostMarks::count(uint64_t Page, int Change) {
  Filter[Page % FilterSlots] += Change;
  __atomic_fetch_add(&PagesInUse, Change, __ATOMIC_RELAXED);
}

bool HostMarks::mayOverlap(uint64_t Address, uint64_t Size) {
  if (!mayHaveAny() || HoldsLock || Size == 0)
    return false;
  uint64_t First = Address / PageBytes, Last = (Address + Size - 1) / PageBytes;
  for (uint64_t Page = First; Page <= Last && Page - First < FilterSlots;
       ++Page)
    if (Filter[Page % FilterSlots].load(std::memory_order_relaxed) != 0)
      return true;
  return false;
}

bool HostMarks::overlaps(uint64_t Address, uint64_t Size) const {
  Lock Held;
  for (auto Page = Pages.lower_bound(Address / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Address + Size; ++Page)
    if (Overlap Part(Page->first, PageBytes, Address, Size);
        Page->second.anyIn({Part.InPage, Part.InPage + Part.Count}))
      return true;
  return false;
}

abi::LabelSet HostMarks::joined(uint64_t Address, uint64_t Size) const {
  abi::LabelSet All = 0;
  Lock Held;
  for (auto Page = Pages.lower_bound(Address / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Address + Size;
       ++Page) {
    Overlap Part(Page->first, PageBytes, Address, Size);
    Page->second.forEachRun(
        {Part.InPage, Part.InPage + Part.Count},
        [&](ByteRange, abi::LabelSet Labels) { All |= Labels; });
  }
  return All;
}

TaintBitmap HostMarks::read(uint64_t Address, uint64_t Size) const {
  TaintBitmap Result(Size);
  Lock Held;
  for (auto Page = Pages.lower_bound(Address / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Address + Size;
       ++Page) {
    Overlap Part(Page->first, PageBytes, Address, Size);
    Result.merge(Part.InRange, Page->second, Part.InPage, Part.Count);
  }
  return Result;
}

void HostMarks::add(uint64_t Address, const TaintBitmap &New) {
  uint64_t Size = New.size();
  Lock Held;
  for (uint64_t Page = Address / PageBytes; Page * PageBytes < Address + Size;
       ++Page) {
    Overlap Part(Page, PageBytes, Address, Size);
    if (!New.anyIn({Part.InRange, Part.InRange + Part.Count}))
      continue;
    auto [Entry, IsNew] = Pages.try_emplace(Page, PageBytes);
    Entry->second.merge(Part.InPage, New, Part.InRange, Part.Count);
    count(Page, IsNew);
  }
}

void HostMarks::clear(uint64_t Address, uint64_t Size) {
  Lock Held;
  for (auto Page = Pages.lower_bound(Address / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Address + Size;) {
    Overlap Part(Page->first, PageBytes, Address, Size);
    Page->second.fill(Part.InPage, Part.Count, false);
    bool IsEmpty = !Page->second.any();
    count(Page->first, -int(IsEmpty));
    Page = IsEmpty ? Pages.erase(Page) : std::next(Page);
  }
}

void HostMarks::replace(ByteRange Range, abi::LabelSet Old, abi::LabelSet New) {
  Lock Held;
  for (auto Page = Pages.lower_bound(Range.Begin / PageBytes);
       Page != Pages.end() && Page->first * PageBytes < Range.End;) {
    Overlap Part(Page->first, PageBytes, Range.Begin, Range.End - Range.Begin);
    TaintBitmap &Marks = Page->second;
    Marks.forEachRun({Part.InPage, Part.InPage + Part.Count},
                     [&](ByteRange Run, abi::LabelSet Labels) {
                       if (Labels == Old)
                         Marks.assign(Run, New);
                     });
    bool IsEmpty = !New && !Marks.any();
    count(Page->first, -int(IsEmpty));
    Page = IsEmpty ? Pages.erase(Page) : std::next(Page);
  }
}

std::vector<ByteRange> HostMarks::pages() const {
  Lock Held;
  std::vector<ByteRange> All;
  All.reserve(Pages.size());
  for (const auto &[Page, Marks] : Pages)
    All.push_back({Page * PageBytes, (Page + 1) * PageBytes});
  return All;
}

Permissions HostMemory::permissions(uint64_t Address, uint64_t Size,
                                    abi::Layout Map,
                                    bool ChecksAllEight) const {
  Permissions Result(0, Map);
  Result.Open = Allowed.read(Address, Size);
  if (Map.HasLabels)
    Result.Reserved = Reserved.read(Address, Size).inLayout(Map);
  Result.Reserved.forEachRun({0, Result.Reserved.size()},
                             [&](ByteRange Run, abi::LabelSet Labels) {
                               if (Labels == abi::EveryLabel && !ChecksAllEight)
                                 Result.Open.assign(Run, Labels);
                             });
  return Result;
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

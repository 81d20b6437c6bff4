//===- Mappings.cpp - Memory that the program maps itself -----------------===//
//
// These are the calls for virtual memory, such as cuMemCreate and cuMemMap. The
// physical memory behind a handle is an anonymous file. It can therefore be
// mapped more than once and passed to another process, and Linux keeps it until
// its last mapping and descriptor are gone. The handle is the file's
// descriptor, which lets a test see what released memory still holds.
//
//===----------------------------------------------------------------------===//

#include "emulator/api/Call.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace gputaint::emu;

namespace {

constexpr size_t Granularity = 2 << 20;
constexpr int Reserved = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
/// The seals that each such file gets. An import checks them, to tell a
/// descriptor that the emulator exported from any other.
constexpr int Seals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW;
/// Both vendors give this number to handles that are POSIX file descriptors.
constexpr unsigned DescriptorHandle = 1;
constexpr Status Invalid = GPU(ErrorInvalidValue);

struct Physical {
  int File;
  size_t Size;
  Context *Owner;
  bool IsShareable;
  /// The handle is valid while it has references. A program can get it back
  /// from a mapped address, so the record also stays while there are mappings.
  unsigned References = 1, Mappings = 0;
};

struct View {
  size_t Size;
  uint64_t Handle;
};

struct Table {
  uint64_t add(const Physical &New) {
    Handles.emplace(New.File, New);
    return New.File;
  }

  Physical *find(uint64_t Handle) {
    auto Found = Handles.find(Handle);
    return Found != Handles.end() && Found->second.References != 0
               ? &Found->second
               : nullptr;
  }

  void dropIfUnused(uint64_t Handle) {
    const Physical &Memory = Handles.at(Handle);
    if (Memory.References != 0 || Memory.Mappings != 0)
      return;
    close(Memory.File);
    Handles.erase(Handle);
  }

  /// Returns the mappings that overlap \p Size bytes at \p At.
  auto overlapping(const void *At, size_t Size) {
    uint64_t Begin = addressOf(At);
    auto First = Views.upper_bound(Begin);
    if (First != Views.begin())
      if (auto Before = std::prev(First);
          Begin - Before->first < Before->second.Size)
        First = Before;
    return llvm::make_range(First, Views.lower_bound(llvm::SaturatingAdd(
                                       Begin, std::max<size_t>(Size, 1))));
  }

  /// Returns whether the range consists of whole mappings, with no gap.
  bool isTiled(const void *At, size_t Size) {
    uint64_t Next = addressOf(At);
    for (const auto &[Address, Each] : overlapping(At, Size))
      if (Address != std::exchange(Next, Next + Each.Size))
        return false;
    return Size != 0 && Next == addressOf(At) + Size;
  }

  std::mutex Mutex;
  std::map<uint64_t, Physical> Handles;
  std::map<uint64_t, View> Views;
};

Status withTable(llvm::function_ref<Status(Device &, Table &)> Body) {
  static auto *const All = new Table;
  return call([&](Device &D) {
    std::scoped_lock Lock(All->Mutex);
    return Body(D, *All);
  });
}

/// Returns the reservation that holds all \p Size bytes at \p At.
std::optional<Heap::Block> reservation(Device &D, const void *At, size_t Size) {
  std::optional<Heap::Block> B = D.Memory.find(addressOf(At));
  return B && B->Type == Heap::Kind::Reserved &&
                 Size <= B->Address + B->Size - addressOf(At)
             ? B
             : std::nullopt;
}

/// Returns whether memory of this \p Kind may be exported. CUDA allows that
/// only if it was asked for at the creation, and ROCm always does.
bool isShareable([[maybe_unused]] const MappedProperties &Kind) {
#ifdef CUDA_VERSION
  return Kind.requestedHandleTypes & DescriptorHandle;
#else
  return true;
#endif
}

} // namespace

#define VIRTUAL(Name, ...) UNTYPED(GPU_VIRTUAL(Name), __VA_ARGS__)

VIRTUAL(GetAllocationGranularity, size_t *Out) {
  return succeedWith(Out, Granularity);
}

VIRTUAL(Create, uint64_t *Out, size_t Size, const MappedProperties *Kind) {
  return withTable([&](Device &D, Table &All) {
    if (!Out || !Kind || Size == 0 || Size % Granularity != 0)
      return Invalid;
    if (unsigned(Kind->location.id) >= D.Settings.Devices)
      return GPU(ErrorInvalidDevice);
    int File = memfd_create("device memory", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (Size > D.Memory.capacity() || ftruncate(File, off_t(Size)) != 0 ||
        fcntl(File, F_ADD_SEALS, Seals) != 0) {
      close(File);
      return GPU(ErrorMemoryAllocation);
    }
    return setOutput(Out,
                     All.add({File, Size, &D.primaryContext(Kind->location.id),
                              isShareable(*Kind)}));
  });
}

VIRTUAL(Release, uint64_t Handle) {
  return withTable([&](Device &, Table &All) {
    Physical *Memory = All.find(Handle);
    if (!Memory)
      return Invalid;
    --Memory->References;
    All.dropIfUnused(Handle);
    return Success;
  });
}

VIRTUAL(RetainAllocationHandle, uint64_t *Out, void *At) {
  return withTable([&](Device &, Table &All) {
    auto Found = All.overlapping(At, 1);
    if (!Out || Found.empty())
      return Invalid;
    *Out = Found.begin()->second.Handle;
    ++All.Handles.at(*Out).References;
    return Success;
  });
}

VIRTUAL(ExportToShareableHandle, int *Out, uint64_t Handle, unsigned Type,
        uint64_t Flags) {
  return withTable([&](Device &, Table &All) {
    const Physical *Memory = All.find(Handle);
    if (!Out || !Memory || !Memory->IsShareable || Type != DescriptorHandle ||
        Flags != 0)
      return Invalid;
    *Out = fcntl(Memory->File, F_DUPFD, 0);
    return *Out >= 0 ? Success : GPU(ErrorMemoryAllocation);
  });
}

VIRTUAL(ImportFromShareableHandle, uint64_t *Out, intptr_t Descriptor,
        unsigned Type) {
  return withTable([&](Device &, Table &All) {
    struct stat Facts = {};
    if (!Out || Type != DescriptorHandle ||
        fcntl(int(Descriptor), F_GET_SEALS) != Seals ||
        fstat(int(Descriptor), &Facts) != 0)
      return Invalid;
    int File = fcntl(int(Descriptor), F_DUPFD_CLOEXEC, 0);
    return File < 0 ? GPU(ErrorMemoryAllocation)
                    : setOutput(Out, All.add({File, size_t(Facts.st_size),
                                              CurrentContext, true}));
  });
}

VIRTUAL(AddressReserve, uint64_t *Out, size_t Size) {
  return call([&](Device &D) {
    void *Pages =
        Out ? mmap(nullptr, Size, PROT_NONE, Reserved, -1, 0) : MAP_FAILED;
    uint64_t Address = addressOf(Pages) | DeviceTag;
    return Pages != MAP_FAILED &&
                   D.Memory.adopt(Address, Size, Heap::Kind::Reserved)
               ? setOutput(Out, Address)
               : Invalid;
  });
}

VIRTUAL(AddressFree, void *At, size_t Size) {
  return withTable([&](Device &D, Table &All) {
    std::optional<Heap::Block> B = reservation(D, At, Size);
    if (!B || B->Size != Size || !All.overlapping(At, Size).empty())
      return Invalid;
    D.Memory.release(B->Address);
    munmap(untagged(At), Size);
    return Success;
  });
}

VIRTUAL(Map, void *At, size_t Size, size_t Offset, uint64_t Handle) {
  return withTable([&](Device &D, Table &All) {
    Physical *Memory = All.find(Handle);
    std::optional<Heap::Block> B = reservation(D, At, Size);
    if (!Memory || !B || llvm::SaturatingAdd(Offset, Size) > Memory->Size ||
        !All.overlapping(At, Size).empty() ||
        mmap(untagged(At), Size, PROT_NONE, MAP_SHARED | MAP_FIXED,
             Memory->File, off_t(Offset)) == MAP_FAILED)
      return Invalid;
    ++Memory->Mappings;
    All.Views[addressOf(At)] = {Size, Handle};
    D.Memory.setOwner(B->Address, *Memory->Owner);
    return Success;
  });
}

VIRTUAL(SetAccess, void *At, size_t Size) {
  return withTable([&](Device &, Table &All) {
    return All.isTiled(At, Size) &&
                   mprotect(untagged(At), Size, PROT_READ | PROT_WRITE) == 0
               ? Success
               : Invalid;
  });
}

VIRTUAL(Unmap, void *At, size_t Size) {
  return call([&](Device &D) {
    if (std::optional<Heap::Block> B = reservation(D, At, Size))
      D.Streams.waitForAll(*B->Owner);
    return withTable([&](Device &, Table &All) {
      if (!All.isTiled(At, Size) ||
          mmap(untagged(At), Size, PROT_NONE, Reserved | MAP_FIXED, -1, 0) ==
              MAP_FAILED)
        return Invalid;
      auto Gone = All.overlapping(At, Size);
      for (const auto &[Address, Each] : Gone) {
        --All.Handles.at(Each.Handle).Mappings;
        All.dropIfUnused(Each.Handle);
      }
      All.Views.erase(Gone.begin(), Gone.end());
      return Success;
    });
  });
}

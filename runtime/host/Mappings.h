//===- Mappings.h - Memory that the program maps itself ---------*- C++ -*-===//
//
// With the virtual memory API (cuMemCreate, cuMemMap), the program holds
// physical memory by handles, and maps it at addresses of its own choice. Each
// such mapping is called a view here.
//
//    handles --> physical memory <-- views, each of which is an Allocation
//
// Physical memory lives until its last view has been unmapped and its last
// handle released, in either order. The program may map it again until then, so
// it is erased only at that point. While memory has no view it is not on the
// taint map, and its taint is kept on the host.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_HOST_MAPPINGS_H
#define GPUTAINT_RUNTIME_HOST_MAPPINGS_H

#include "runtime/host/Provenance.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Counts the handles and views of each piece of physical memory.
class MappingTable {
public:
  void onCreate(void *Handle, uint64_t Size);
  /// Records a handle of another process's memory, which is never zeroed.
  void onImport(void *Handle);
  /// Records that another process may keep the memory alive, so that it cannot
  /// be zeroed.
  void onExport(Session &S, void *Handle);
  /// Records one more handle of the memory that is mapped at \p At.
  void onRetain(void *Handle, const void *At);
  /// Records a new view, and restores the taint that the memory had when it was
  /// last unmapped. Returns false if there is no room on the taint map, and the
  /// caller must then unmap the view.
  bool onMap(Session &S, void *At, uint64_t Size, uint64_t Offset,
             void *Handle);

  /// Call unmap() and release() before the vendor's function, since they may
  /// have to erase the memory.
  void unmap(Session &S, const void *At, uint64_t Size);
  void release(Session &S, void *Handle);
  /// Erases the memory that still has a handle at exit, but no view.
  void eraseOrReportUnmapped(Session &S);
  /// Calls \p Visit with the taint and provenance that each unmapped view left
  /// behind.
  void forEachUnmapped(
      const std::function<void(TaintBitmap &, const Provenance &)> &Visit);

private:
  /// What a view held when it was unmapped. This is kept only if the memory
  /// will need erasing, or reporting, when it is released.
  struct Remains {
    uint64_t Size;
    /// The taint and its provenance are empty unless the process tracks.
    TaintBitmap Taint;
    Provenance Secrets;
  };
  struct Physical {
    uint64_t Size = 0;
    Allocation::Sharing Shared = Allocation::Sharing::Private;
    int Context = VendorApi::FirstMember;
    unsigned Handles = 1;
    std::set<uint64_t> Views{};
    /// What unmapped views have left, by their offset in the memory.
    std::map<uint64_t, Remains> RemainsByOffset{};
  };
  struct View {
    std::shared_ptr<Physical> Of;
    uint64_t Offset, Size;
  };

  void keepRemains(Session &S, uint64_t At, const View &V);
  static void eraseOrReportRemains(Session &S, Physical &P, void *Handle);

  std::map<void *, std::shared_ptr<Physical>> ByHandle;
  /// All live views, by their first address.
  std::map<uint64_t, View> Views;
};

} // namespace gputaint

#endif

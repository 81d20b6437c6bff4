//===- Mappings.h - Memory that the program maps itself ---------*- C++ -*-===//

#ifndef GPUTAINT_RUNTIME_HOST_MAPPINGS_H
#define GPUTAINT_RUNTIME_HOST_MAPPINGS_H

#include "runtime/host/Provenance.h"
#include "runtime/host/Session.h"
#include "runtime/host/VendorApi.h"

namespace gputaint {

/// Physical memory lasts until its last view has been unmapped and its last
/// handle released, in either order. Only then is it erased. Each view is an
/// allocation, and while there is none, the taint is kept here.
class MappingTable {
public:
  void onCreate(void *Handle, uint64_t Size);
  /// The memory is another process's, so it is never zeroed.
  void onImport(void *Handle);
  /// Another process may keep the memory alive, so it cannot be zeroed.
  void onExport(Session &S, void *Handle);
  /// The program has got one more handle of the memory that is mapped at \p At.
  void onRetain(void *Handle, const void *At);
  /// Returns false if the map has no room, and the view must be unmapped.
  bool onMap(Session &S, void *At, uint64_t Size, uint64_t Offset,
             void *Handle);

  /// Call these two before the vendor's function.
  void unmap(Session &S, const void *At, uint64_t Size);
  void release(Session &S, void *Handle);
  /// Erases the memory that still has a handle at exit, but no view.
  void eraseOrReportUnmapped(Session &S);
  /// Calls \p Visit with the taint of each part of memory that has no view.
  void forEachUnmapped(
      const std::function<void(TaintBitmap &, const Provenance &)> &Visit);

private:
  /// What a view held when it was unmapped, if that must be erased some day.
  struct Remains {
    uint64_t Size;
    /// These are empty unless the taint is tracked.
    TaintBitmap Taint;
    Provenance Secrets;
  };
  struct Physical {
    uint64_t Size = 0;
    Allocation::Sharing Shared = Allocation::Sharing::Private;
    int Context = VendorApi::FirstMember;
    unsigned Handles = 1;
    std::set<uint64_t> Views{};
    /// By their offset in the memory.
    std::map<uint64_t, Remains> Left{};
  };
  struct View {
    std::shared_ptr<Physical> Of;
    uint64_t Offset, Size;
  };

  void keepRemains(Session &S, uint64_t At, const View &V);
  static void eraseOrReportRemains(Session &S, Physical &P, void *Handle);

  std::map<void *, std::shared_ptr<Physical>> ByHandle;
  /// By their first address.
  std::map<uint64_t, View> Views;
};

} // namespace gputaint

#endif

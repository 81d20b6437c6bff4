//===- Library.cpp - All that the pass links into device code -------------===//
//
// One translation unit, so that a module gets one copy of each outlined helper.
//
//===----------------------------------------------------------------------===//

// NOLINTBEGIN(bugprone-suspicious-include)
#include "runtime/device/Accesses.cpp"
#include "runtime/device/Arrays.cpp"
#include "runtime/device/Bulk.cpp"
#include "runtime/device/Erase.cpp"
#include "runtime/device/Heap.cpp"
#include "runtime/device/Images.cpp"
#include "runtime/device/Print.cpp"
#include "runtime/device/Scopes.cpp"
#include "runtime/device/SharedShadows.cpp"
#include "runtime/device/State.cpp"
// NOLINTEND(bugprone-suspicious-include)

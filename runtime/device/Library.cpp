//===- Library.cpp - All that the pass links into device code -------------===//
//
// The device runtime is the code that tracked and erased kernels call: reading
// and updating taint, recording findings, and wiping memory. It is freestanding
// C++, compiled to bitcode for each vendor, once with one bit of taint and once
// with labels. The pass emits calls to the functions that
// common/abi/DeviceCalls.def lists. Its last step links this library and
// inlines most of them, and their constant arguments then remove all but the
// case at hand.
//
//   *.cpp            the functions that the pass calls, by topic
//   Anywhere.h       picks the shadow for an address of unknown kind
//   bits/, labels/   read and write shadows, in each of the two layouts
//   Lookup.h         finds an address on the taint map
//   Events.h         records a finding
//   Platform.h       the operations that differ between NVIDIA and AMD
//
// Each layer uses only those below it. Service.cpp is not part of the library:
// it is the kernel that the host runtime launches.
//
// This file makes the library one translation unit, so that a module gets one
// copy of each helper that is not inlined.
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

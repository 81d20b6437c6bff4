//===- Shadows.h - Picks the accesses to shadows for a layout ---*- C++ -*-===//
//
// Both forms define loadGlobal(), loadSeries(), storeGlobal() and
// takeEightBytes() for the taint map, and loadOnChip() and storeOnChip() for
// the shadows of arrays.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_RUNTIME_DEVICE_SHADOWS_H
#define GPUTAINT_RUNTIME_DEVICE_SHADOWS_H

#ifdef GPUTAINT_LABELS
#include "runtime/device/labels/Global.h"
#include "runtime/device/labels/OnChip.h"
#else
#include "runtime/device/bits/Global.h"
#include "runtime/device/bits/OnChip.h"
#endif

#endif

//===- OcklImages.h - Image functions of AMD's library ----------*- C++ -*-===//
//
// HIP's headers read and write textures and surfaces through the
// `__ockl_image_` functions of AMD's device library. The bodies of those
// functions read descriptors whose layout depends on the card. So the pass and
// the emulator ignore the bodies, and decode each call from its name.
//
//===----------------------------------------------------------------------===//

#ifndef GPUTAINT_PTX_OCKLIMAGES_H
#define GPUTAINT_PTX_OCKLIMAGES_H

#include "llvm/ADT/StringSwitch.h"

#include <optional>

namespace gputaint::amdgpu {

/// Describes a call to one of these functions. Its operand 0 is the texture or
/// surface object, and a store has its texel as the last operand.
struct ImageCall {
  enum KindTy : uint8_t {
    Load,
    Sample,
    Gather,
    Store,
    ChannelType,
    ChannelOrder
  };

  /// Decodes the function's \p Name. Returns std::nullopt for any other
  /// function, and for cube maps, depth images, and mipmap levels that are
  /// given as integers.
  static std::optional<ImageCall> of(llvm::StringRef Name) {
    if (!Name.consume_front("__ockl_image_"))
      return std::nullopt;
    auto [Action, Geometry] = Name.rsplit('_');
    auto Kind =
        llvm::StringSwitch<std::optional<KindTy>>(Action)
            .Case("load", Load)
            .Cases({"sample", "sample_lod", "sample_grad"}, Sample)
            .Cases({"gather4r", "gather4g", "gather4b", "gather4a"}, Gather)
            .Case("store", Store)
            .Case("channel_data_type", ChannelType)
            .Case("channel_order", ChannelOrder)
            .Default(std::nullopt);
    auto Axes = llvm::StringSwitch<unsigned>(Geometry)
                    .Cases({"1D", "1Da", "1Db"}, 1)
                    .Cases({"2D", "2Da"}, 2)
                    .Case("3D", 3)
                    .Default(0);
    if (!Kind || Axes == 0)
      return std::nullopt;
    return ImageCall{*Kind, Axes, Geometry.ends_with("a"),
                     unsigned(llvm::StringRef("rgba").find(Action.back()))};
  }

  bool hasSampler() const { return Kind == Sample || Kind == Gather; }
  /// Returns the number of the operand that has the coordinates. It is a vector
  /// if there are several.
  unsigned coordinates() const { return hasSampler() ? 2 : 1; }
  /// Returns the vector lane of the coordinate for \p Axis, or std::nullopt if
  /// the image lacks that axis. The layer counts as axis 2.
  std::optional<unsigned> laneOf(unsigned Axis) const {
    if (Axis < Axes)
      return Axis;
    return Axis == 2 && IsLayered ? std::optional(Axes) : std::nullopt;
  }

  KindTy Kind;
  /// The number of coordinates, not counting the layer.
  unsigned Axes;
  bool IsLayered;
  /// For a gather, the colour channel that it reads.
  unsigned Channel;
};

} // namespace gputaint::amdgpu

#endif

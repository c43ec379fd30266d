// An instance's pixels, frame by frame, described to the library.
#pragma once

#include <functional>
#include <roirisk.hpp>

#include "attributes.hpp"

namespace plugin {

struct Frame {
  FrameAttributes attributes;
  /// From 0.
  size_t index;
  /// It has the frame's place, but no rescale.
  roirisk::Image image;
  roirisk::Pixels pixels;
};

/// A frame is good until `take` returns.
void for_each_frame(const std::string &instance, const std::function<void(Frame &)> &take);

/// Tells the frame's image what its stored values stand for.
void apply_value_mapping(Frame &frame);

}  // namespace plugin

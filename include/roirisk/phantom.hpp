// Part of roirisk.hpp: a test of a host's wiring, from voxels.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_PHANTOM_HPP
#define ROIRISK_PHANTOM_HPP

#include "scoring.hpp"

namespace roirisk {

/// A small, made-up exam for a model's maps. Measure it in the viewer as any exam, and `check` the result.
class Phantom : public detail::Owner<roirisk_phantom, roirisk_phantom_free> {
 public:
  struct Map {
    std::vector<int16_t> stored;
    double slope, intercept;
  };

  explicit Phantom(const Model &model) : Owner(detail::fetch<roirisk_phantom *>(roirisk_phantom_new, model.get())) {
    detail::call(roirisk_phantom_size, get(), size_.data(), size_.size());
    detail::call(roirisk_phantom_affine, get(), affine_.data(), affine_.size());
  }

  const std::array<size_t, 3> &size() const noexcept { return size_; }
  /// In LPS.
  const std::array<double, 12> &affine() const noexcept { return affine_; }
  /// By its place in `Model::map_names`.
  Map map(size_t index) const {
    Map map{std::vector<int16_t>(voxel_count()), 1, 0};
    detail::call(roirisk_phantom_map, get(), index, map.stored.data(), map.stored.size(), &map.slope, &map.intercept);
    return map;
  }
  std::vector<uint16_t> labels() const {
    return detail::fetch_all<uint16_t>(voxel_count(), roirisk_phantom_labels, get());
  }
  std::string segment_name(uint32_t label) const {
    return detail::fetch<const char *>(roirisk_phantom_segment_name, get(), label);
  }
  Measured expected() const { return Measured(detail::fetch<roirisk_measured *>(roirisk_phantom_expected, get())); }
  /// Throws an error that names the mistake.
  void check(const Measured &measured) const { detail::call(roirisk_phantom_check, get(), measured.get()); }

 private:
  size_t voxel_count() const noexcept { return size_[0] * size_[1] * size_[2]; }

  std::array<size_t, 3> size_{};
  std::array<double, 12> affine_{};
};

}  // namespace roirisk

#endif

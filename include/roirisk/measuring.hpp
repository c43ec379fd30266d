// Part of roirisk.hpp: from voxels and masks to a row for each ROI.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_MEASURING_HPP
#define ROIRISK_MEASURING_HPP

#include <array>
#include <map>

#include "common.hpp"

namespace roirisk {

/// Borrows pixel data for the length of one call.
struct Pixels {
  Pixels(const void *start, size_t byte_count) : data(start), bytes(byte_count) {}
  template <class Array, class = decltype(std::data(std::declval<const Array &>()))>
  Pixels(const Array &array) : Pixels(std::data(array), std::size(array) * sizeof *std::data(array)) {}

  const void *data;
  size_t bytes;
};

/// Describes a volume or a slice. It holds no pixels.
class Image : public detail::Owner<roirisk_image, roirisk_image_free> {
 public:
  Image(roirisk_pixel_type type, size_t columns, size_t rows, size_t slices = 1)
      : Owner(detail::fetch<roirisk_image *>(roirisk_image_new, type, columns, rows, slices)) {}

  void set_affine(roirisk_space space, const std::array<double, 12> &affine) {
    detail::call(roirisk_image_set_affine, get(), space, affine.data());
  }
  void set_slice(const std::array<double, 3> &position, const std::array<double, 6> &orientation,
                 const std::array<double, 2> &pixel_spacing, double slice_spacing = 0, double thickness = 0) {
    detail::call(roirisk_image_set_slice, get(), position.data(), orientation.data(), pixel_spacing.data(),
                 slice_spacing, thickness);
  }
  void set_strides(size_t first, const std::array<ptrdiff_t, 3> &strides) {
    detail::call(roirisk_image_set_strides, get(), first, strides.data());
  }
  void set_frame(size_t frame) { detail::call(roirisk_image_set_frame, get(), frame); }
  void set_bits_stored(uint32_t bits) { detail::call(roirisk_image_set_bits_stored, get(), bits); }
  void set_rescale(double slope, double intercept) { detail::call(roirisk_image_set_rescale, get(), slope, intercept); }
  void set_real_world(double slope, double intercept, double first, double last) {
    detail::call(roirisk_image_set_real_world, get(), slope, intercept, first, last);
  }
  void set_identity(const std::string &patient_id, const std::string &frame_of_reference_uid) {
    detail::call(roirisk_image_set_identity, get(), detail::c_text(patient_id), detail::c_text(frame_of_reference_uid));
  }
  void set_index(size_t index) { detail::call(roirisk_image_set_index, get(), index); }
};

class Segmentation : public detail::Owner<roirisk_segmentation, roirisk_segmentation_free> {
 public:
  Segmentation() : Owner(detail::fetch<roirisk_segmentation *>(roirisk_segmentation_new)) {}

  void set_name(uint32_t segment, const std::string &name) {
    detail::call(roirisk_segmentation_set_name, get(), segment, detail::c_text(name));
  }
  void add_code(uint32_t segment, const std::string &scheme, const std::string &value, const std::string &meaning) {
    detail::call(roirisk_segmentation_add_code, get(), segment, detail::c_text(scheme), detail::c_text(value),
                 detail::c_text(meaning));
  }
  void add_labels(const Image &image, Pixels pixels) {
    detail::call(roirisk_segmentation_add_labels, get(), image.get(), pixels.data, pixels.bytes);
  }
  void add_layer(const Image &image, Pixels pixels, const std::map<uint32_t, uint32_t> &segment_of_value) {
    std::vector<uint32_t> values, segments;
    for (const auto &[value, segment] : segment_of_value) {
      values.push_back(value);
      segments.push_back(segment);
    }
    detail::call(roirisk_segmentation_add_layer, get(), image.get(), pixels.data, pixels.bytes, values.data(),
                 segments.data(), values.size());
  }
  void add_mask(const Image &image, Pixels pixels, uint32_t segment) {
    detail::call(roirisk_segmentation_add_mask, get(), image.get(), pixels.data, pixels.bytes, segment);
  }
  void add_fraction(const Image &image, Pixels pixels, uint32_t segment, double full) {
    detail::call(roirisk_segmentation_add_fraction, get(), image.get(), pixels.data, pixels.bytes, segment, full);
  }
};

struct Outline {
  size_t slice;
  /// Points x 2: column, then row.
  std::vector<double> points;
};

/// A row for each ROI. `columns`, `features` and `xyz_mm` go to a scorer as they are.
class Measured : public detail::Owner<roirisk_measured, roirisk_measured_free> {
 public:
  using Owner::Owner;

  size_t roi_count() const { return detail::fetch<size_t>(roirisk_measured_roi_count, get()); }
  size_t column_count() const { return detail::fetch<size_t>(roirisk_measured_column_count, get()); }
  std::vector<std::string> columns() const {
    return detail::fetch_texts(column_count(), roirisk_measured_columns, get());
  }
  std::vector<double> features() const {
    return detail::fetch_all<double>(roi_count() * column_count(), roirisk_measured_features, get());
  }
  std::vector<double> xyz_mm() const {
    return detail::fetch_all<double>(roi_count() * 3, roirisk_measured_xyz_mm, get());
  }
  std::vector<std::string> names() const { return detail::fetch_texts(roi_count(), roirisk_measured_names, get()); }
  std::vector<uint32_t> segments() const {
    return detail::fetch_all<uint32_t>(roi_count(), roirisk_measured_segments, get());
  }
  std::vector<uint32_t> pieces() const {
    return detail::fetch_all<uint32_t>(roi_count(), roirisk_measured_pieces, get());
  }
  std::vector<roirisk_measured_flags> flags() const {
    return detail::fetch_all<roirisk_measured_flags>(roi_count(), roirisk_measured_roi_flags, get());
  }
  std::vector<std::string> notes() const {
    return detail::fetch_texts(detail::fetch<size_t>(roirisk_measured_note_count, get()), roirisk_measured_notes,
                               get());
  }

  /// Empty if the ROI holds none of the map's voxels.
  std::optional<Outline> outline(size_t roi, const std::string &map) const {
    const size_t count = detail::fetch<size_t>(roirisk_measured_outline_count, get(), roi, detail::c_text(map));
    if (count == 0) return std::nullopt;
    Outline found{};
    found.points =
        detail::fetch_all<double>(count * 2, roirisk_measured_outline, get(), roi, map.c_str(), &found.slice);
    return found;
  }
};

inline std::vector<std::string> measured_flag_names(roirisk_measured_flags flags) {
  return detail::bit_names(flags, roirisk_measured_flag_name);
}

class Measurement : public detail::Owner<roirisk_measurement, roirisk_measurement_free> {
 public:
  /// No `segments` means all of them.
  explicit Measurement(const Segmentation &segmentation, const std::vector<std::string> &segments = {},
                       roirisk_selection selection = 0, double min_volume_mm3 = 0)
      : Owner(detail::fetch<roirisk_measurement *>(roirisk_measurement_new, segmentation.get(),
                                                   detail::c_texts(segments).data(), segments.size(), selection,
                                                   min_volume_mm3)) {}

  void add(const std::string &map, const Image &image, Pixels pixels) {
    detail::call(roirisk_measurement_add, get(), detail::c_text(map), image.get(), pixels.data, pixels.bytes);
  }
  Measured finish() { return Measured(detail::fetch<roirisk_measured *>(roirisk_measurement_finish, get())); }
};

}  // namespace roirisk

#endif

// Part of roirisk.hpp: from voxels and masks to a row for each ROI.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_MEASURING_HPP
#define ROIRISK_MEASURING_HPP

#include <array>
#include <cmath>
#include <map>

#include "common.hpp"

namespace roirisk {

namespace detail {

/// The `ROIRISK_PIXEL_*` of a number. It is 0 for plain bytes and for whatever else may hold any type.
template <class Element, class T = std::remove_cv_t<std::remove_all_extents_t<Element>>>
constexpr roirisk_pixel_type pixel_type_of() {
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? ROIRISK_PIXEL_FLOAT32 : sizeof(T) == 8 ? ROIRISK_PIXEL_FLOAT64 : UINT32_MAX;
  else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char> && !std::is_same_v<T, unsigned char>)
    return (sizeof(T) == 1   ? ROIRISK_PIXEL_UINT8
            : sizeof(T) == 2 ? ROIRISK_PIXEL_UINT16
            : sizeof(T) == 4 ? ROIRISK_PIXEL_UINT32
                             : ROIRISK_PIXEL_UINT64) +
           std::is_signed_v<T>;
  else
    return 0;
}

}  // namespace detail

/// Borrows pixel data for the length of one call. Numbers must be of the image's pixel type; plain bytes may hold any.
struct Pixels {
  Pixels(const void *start, size_t byte_count) : data(start), bytes(byte_count) {}
  /// DICOM toolkits lend signed pixels as unsigned words, so a pointer to those may hold either.
  template <class T>
  Pixels(const T *start, size_t byte_count)
      : data(start), bytes(byte_count), type(detail::pixel_type_of<T>()), may_be_signed(std::is_unsigned_v<T>) {}
  template <class Array, class = decltype(std::data(std::declval<const Array &>()))>
  Pixels(const Array &array) : Pixels(std::data(array), std::size(array) * sizeof *std::data(array)) {
    may_be_signed = false;
  }

  const void *data;
  size_t bytes;
  roirisk_pixel_type type = 0;
  bool may_be_signed = false;
};

/// Describes a volume or a slice. It holds no pixels.
class Image : public detail::Owner<roirisk_image, roirisk_image_free> {
 public:
  Image(roirisk_pixel_type type, size_t columns, size_t rows, size_t slices = 1)
      : Owner(detail::fetch<roirisk_image *>(roirisk_image_new, type, columns, rows, slices)), type_(type) {}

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
  void set_modality(const std::string &modality) {
    detail::call(roirisk_image_set_modality, get(), detail::c_text(modality));
  }
  void set_identity(const std::string &patient_id, const std::string &frame_of_reference_uid) {
    detail::call(roirisk_image_set_identity, get(), detail::c_text(patient_id), detail::c_text(frame_of_reference_uid));
  }
  void set_index(size_t index) { detail::call(roirisk_image_set_index, get(), index); }
  void set_padding(double first, double last) { detail::call(roirisk_image_set_padding, get(), first, last); }
  void set_unit(const std::string &unit) { detail::call(roirisk_image_set_unit, get(), detail::c_text(unit)); }

  /// The handle, once the pixels are known to be of its type.
  const roirisk_image *describing(const Pixels &pixels) const {
    detail::require(!pixels.type || pixels.type == type_ || (pixels.may_be_signed && pixels.type + 1 == type_),
                    "the pixels are numbers of another type than the image's; correct its ROIRISK_PIXEL_* type");
    return get();
  }

 private:
  roirisk_pixel_type type_;
};

/// In LPS mm.
using Point = std::array<double, 3>;

class Segmentation : public detail::Owner<roirisk_segmentation, roirisk_segmentation_free> {
 public:
  Segmentation() : Owner(detail::fetch<roirisk_segmentation *>(roirisk_segmentation_new)) {}

  void set_name(uint32_t segment, const std::string &name) {
    detail::call(roirisk_segmentation_set_name, get(), segment, detail::c_text(name));
  }
  void set_tracking_uid(uint32_t segment, const std::string &uid) {
    detail::call(roirisk_segmentation_set_tracking_uid, get(), segment, detail::c_text(uid));
  }
  /// For adding masks, and for making a `Measurement`.
  void set_progress(std::function<Progress(double)> callback) {
    watch_.set(roirisk_segmentation_set_progress, get(), std::move(callback));
  }
  void add_code(uint32_t segment, const std::string &scheme, const std::string &value, const std::string &meaning) {
    detail::call(roirisk_segmentation_add_code, get(), segment, detail::c_text(scheme), detail::c_text(value),
                 detail::c_text(meaning));
  }
  void add_labels(const Image &image, Pixels pixels) {
    watch_.call(roirisk_segmentation_add_labels, get(), image.describing(pixels), pixels.data, pixels.bytes);
  }
  void add_layer(const Image &image, Pixels pixels, const std::map<uint32_t, uint32_t> &segment_of_value) {
    std::vector<uint32_t> values, segments;
    for (const auto &[value, segment] : segment_of_value) {
      values.push_back(value);
      segments.push_back(segment);
    }
    watch_.call(roirisk_segmentation_add_layer, get(), image.describing(pixels), pixels.data, pixels.bytes,
                values.data(), segments.data(), values.size());
  }
  void add_mask(const Image &image, Pixels pixels, uint32_t segment) {
    watch_.call(roirisk_segmentation_add_mask, get(), image.describing(pixels), pixels.data, pixels.bytes, segment);
  }
  void add_fraction(const Image &image, Pixels pixels, uint32_t segment, double full) {
    watch_.call(roirisk_segmentation_add_fraction, get(), image.describing(pixels), pixels.data, pixels.bytes, segment,
                full);
  }
  /// `depth_mm` is the spacing of the slices that were drawn on, or 0 for the least gap between the contours.
  void add_polygon(uint32_t segment, const std::vector<Point> &points, double depth_mm = 0) {
    const double *first = points.empty() ? nullptr : points.front().data();
    detail::call(roirisk_segmentation_add_polygon, get(), segment, first, points.size(), depth_mm);
  }
  void add_ellipse(uint32_t segment, const Point &centre, const Point &a, const Point &b, double depth_mm = 0) {
    const double semi_axes[] = {a[0], a[1], a[2], b[0], b[1], b[2]};
    detail::call(roirisk_segmentation_add_ellipse, get(), segment, centre.data(), semi_axes, depth_mm);
  }
  void add_sphere(uint32_t segment, const Point &centre, double radius_mm) {
    detail::call(roirisk_segmentation_add_sphere, get(), segment, centre.data(), radius_mm);
  }

 private:
  friend class Measurement;
  detail::Watch watch_;
};

/// The columns from `start` up to `end` of one row.
struct Run {
  uint32_t slice, row, start, end;
};

struct Outline {
  size_t slice;
  /// Points x 2: column, then row.
  std::vector<double> points;
};

/// A row for each ROI. Make a `Patient` of it to score it.
class Measured : public detail::Owner<roirisk_measured, roirisk_measured_free> {
 public:
  using Owner::Owner;

  size_t roi_count() const { return detail::fetch<size_t>(roirisk_measured_roi_count, get()); }
  size_t column_count() const { return detail::fetch<size_t>(roirisk_measured_column_count, get()); }
  std::vector<std::string> columns() const {
    return detail::fetch_texts(column_count(), roirisk_measured_columns, get());
  }
  std::vector<std::string> units() const { return detail::fetch_texts(column_count(), roirisk_measured_units, get()); }
  std::vector<double> features() const {
    return detail::fetch_all<double>(roi_count() * column_count(), roirisk_measured_features, get());
  }
  std::vector<double> xyz_mm() const {
    return detail::fetch_all<double>(roi_count() * 3, roirisk_measured_xyz_mm, get());
  }
  std::vector<std::string> names() const { return detail::fetch_texts(roi_count(), roirisk_measured_names, get()); }
  /// They stay the same when other ROIs are edited. Keep biopsy results by them.
  std::vector<std::string> ids() const { return detail::fetch_texts(roi_count(), roirisk_measured_ids, get()); }
  /// ROIs x 3: a point within each ROI.
  std::vector<double> inside_mm() const {
    return detail::fetch_all<double>(roi_count() * 3, roirisk_measured_inside_mm, get());
  }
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

  /// The voxels of any slice or volume whose centres lie in the ROI.
  std::vector<Run> runs(size_t roi, const Image &image) const {
    const size_t count = detail::fetch<size_t>(roirisk_measured_run_count, get(), roi, image.get());
    const auto values = detail::fetch_all<uint32_t>(4 * count, roirisk_measured_runs, get(), roi, image.get());
    std::vector<Run> found;
    for (size_t at = 0; at < values.size(); at += 4)
      found.push_back({values[at], values[at + 1], values[at + 2], values[at + 3]});
    return found;
  }

  /// The ROI's outline on any slice: a closed loop of (column, row) for each island and hole.
  std::vector<std::vector<std::array<double, 2>>> edges(size_t roi, const Image &slice) const {
    const size_t count = detail::fetch<size_t>(roirisk_measured_edge_count, get(), roi, slice.get());
    const auto values = detail::fetch_all<double>(2 * count, roirisk_measured_edges, get(), roi, slice.get());
    std::vector<std::vector<std::array<double, 2>>> loops;
    for (size_t at = 0; at < values.size(); at += 2) {
      if (at == 0 || std::isnan(values[at - 2])) loops.emplace_back();
      if (!std::isnan(values[at])) loops.back().push_back({values[at], values[at + 1]});
    }
    return loops;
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
      : Owner(segmentation.watch_.fetch<roirisk_measurement *>(roirisk_measurement_new, segmentation.get(),
                                                               detail::c_texts(segments).data(), segments.size(),
                                                               selection, min_volume_mm3)) {}
  /// Takes a `Model`, and measures the columns that it needs, as in training. It decides what is left out here.
  Measurement(const detail::Owner<roirisk_model, roirisk_model_free> &model, const Segmentation &segmentation,
              const std::vector<std::string> &segments = {}, roirisk_selection selection = 0, double min_volume_mm3 = 0)
      : Owner(segmentation.watch_.fetch<roirisk_measurement *>(roirisk_measurement_new_for_model, model.get(),
                                                               segmentation.get(), detail::c_texts(segments).data(),
                                                               segments.size(), selection, min_volume_mm3)) {}

  void set_progress(std::function<Progress(double)> callback) {
    watch_.set(roirisk_measurement_set_progress, get(), std::move(callback));
  }
  /// `parameters` is the text of a pyradiomics parameter file. With none, it takes pyradiomics' defaults.
  void set_radiomics(const std::string &parameters = {}) {
    detail::call(roirisk_measurement_set_radiomics, get(), detail::c_text(parameters));
  }
  void add(const std::string &map, const Image &image, Pixels pixels) {
    watch_.call(roirisk_measurement_add, get(), detail::c_text(map), image.describing(pixels), pixels.data,
                pixels.bytes);
  }
  Measured finish() { return Measured(watch_.fetch<roirisk_measured *>(roirisk_measurement_finish, get())); }

 private:
  detail::Watch watch_;
};

}  // namespace roirisk

#endif

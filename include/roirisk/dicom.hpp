// Part of roirisk.hpp: from DICOM instances to ROIs, and from their risks to a report.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_DICOM_HPP
#define ROIRISK_DICOM_HPP

#include "scoring.hpp"

namespace roirisk {

/// The DICOM instances of one exam, each as the bytes of its file, in any order.
class Dicom : public detail::Owner<roirisk_dicom, roirisk_dicom_free> {
 public:
  Dicom() : Owner(detail::fetch<roirisk_dicom *>(roirisk_dicom_new)) {}

  void add_image(const std::string &map, View<const char> file) {
    detail::require(!map.empty(), "an image needs the name of its map");
    detail::call(roirisk_dicom_add, get(), detail::c_text(map), file.data(), file.size());
  }
  /// The SEG or RT structure set, an earlier report, or a real-world value map.
  void add(View<const char> file) { detail::call(roirisk_dicom_add, get(), nullptr, file.data(), file.size()); }
  void set_volume(const std::string &map, size_t volume) {
    detail::call(roirisk_dicom_set_volume, get(), detail::c_text(map), volume);
  }
  /// `measure` then gives the columns that the model needs, and takes from it what is left out there.
  void set_model(const Model &model) { detail::call(roirisk_dicom_set_model, get(), model.get()); }
  void set_progress(std::function<Progress(double)> callback) {
    watch_.set(roirisk_dicom_set_progress, get(), std::move(callback));
  }

  /// Under the SEG or structure set. No `segments` means all of them.
  Measured measure(const std::vector<std::string> &segments = {}, roirisk_selection selection = 0,
                   double min_volume_mm3 = 0) const {
    return under(nullptr, segments, selection, min_volume_mm3);
  }
  /// Under the host's own ROIs.
  Measured measure(const Segmentation &segmentation, const std::vector<std::string> &segments = {},
                   roirisk_selection selection = 0, double min_volume_mm3 = 0) const {
    detail::require(segmentation.get(), "the segmentation has been moved from");
    return under(segmentation.get(), segments, selection, min_volume_mm3);
  }

 private:
  Measured under(const roirisk_segmentation *segmentation, const std::vector<std::string> &segments,
                 roirisk_selection selection, double min_volume_mm3) const {
    return Measured(watch_.fetch<roirisk_measured *>(roirisk_dicom_measure, get(), segmentation,
                                                     detail::c_texts(segments).data(), segments.size(), selection,
                                                     min_volume_mm3));
  }

  detail::Watch watch_;
};

class Report : public detail::Owner<roirisk_report, roirisk_report_free> {
 public:
  /// Scores a patient whose ROIs came from `Dicom::measure`. `time` is local, as YYYYMMDDHHMMSS.
  Report(Scorer &scorer, const Patient &patient, const std::string &outline_map = "", const std::string &time = "")
      : Owner(scorer.watch_.fetch<roirisk_report *>(roirisk_report_new, scorer.get(), patient.get(),
                                                    detail::c_text(outline_map), detail::c_text(time))) {}

  std::string json() const { return detail::fetch<const char *>(roirisk_report_json, get()); }
  std::string uid() const { return detail::fetch<const char *>(roirisk_report_uid, get()); }
  /// Whether it differs from the last of the earlier reports, and so should be stored.
  bool is_new() const { return detail::fetch<int32_t>(roirisk_report_is_new, get()) != 0; }
  /// A DICOM file.
  std::vector<uint8_t> bytes() const {
    return detail::fetch_all<uint8_t>(detail::fetch<size_t>(roirisk_report_byte_count, get()), roirisk_report_bytes,
                                      get());
  }
};

}  // namespace roirisk

#endif

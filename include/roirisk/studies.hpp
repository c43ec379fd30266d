// Part of roirisk.hpp: brain connectivity, and planning a study's size.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_STUDIES_HPP
#define ROIRISK_STUDIES_HPP

#include "common.hpp"

namespace roirisk {

class Connectivity : public detail::Owner<roirisk_connectivity, roirisk_connectivity_free> {
 public:
  /// No `network` means every recorded ROI.
  Connectivity(const std::vector<std::string> &recorded, roirisk_transform transform,
               const std::vector<std::string> &network = {})
      : Owner(detail::fetch<roirisk_connectivity *>(roirisk_connectivity_new, detail::c_texts(recorded).data(),
                                                    recorded.size(), detail::c_texts(network).data(), network.size(),
                                                    transform)),
        recorded_count_(recorded.size()) {}

  size_t column_count() const { return detail::fetch<size_t>(roirisk_connectivity_column_count, get()); }
  std::vector<std::string> columns() const {
    return detail::fetch_texts(column_count(), roirisk_connectivity_columns, get());
  }
  std::vector<double> correlate(View<const double> series, roirisk_layout layout) {
    return detail::fetch_all<double>(column_count(), roirisk_connectivity_correlate, get(),
                                     detail::rows_of(series.size(), recorded_count_), series.data(), layout);
  }
  std::vector<std::string> notes() const {
    const size_t count = detail::fetch<size_t>(roirisk_connectivity_note_count, get());
    return detail::fetch_texts(count, roirisk_connectivity_notes, get());
  }

 private:
  size_t recorded_count_;
};

/// Indexed by `ROIRISK_FORECAST_*`.
inline std::vector<double> plan_forecast(double effect_size, size_t feature_count, size_t per_group) {
  return detail::fetch_all<double>(ROIRISK_FORECAST_EXPECTED_BHATTACHARYYA + 1, roirisk_plan_forecast, effect_size,
                                   feature_count, per_group);
}

inline size_t plan_per_group(double effect_size, size_t feature_count, double margin) {
  return detail::fetch<size_t>(roirisk_plan_per_group, effect_size, feature_count, margin);
}

/// `features` has a row for each label. The answer is indexed by `ROIRISK_PILOT_*`.
inline std::vector<double> plan_pilot(View<const double> features, View<const int32_t> labels) {
  return detail::fetch_all<double>(ROIRISK_PILOT_POSITIVES + 1, roirisk_plan_pilot, labels.size(),
                                   detail::rows_of(features.size(), labels.size()), features.data(), labels.data());
}

}  // namespace roirisk

#endif

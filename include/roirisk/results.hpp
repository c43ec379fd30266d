// Part of roirisk.hpp: a patient's risks, what they rest on, and their words for a screen.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_RESULTS_HPP
#define ROIRISK_RESULTS_HPP

#include <cmath>

#include "common.hpp"

namespace roirisk {

inline std::vector<std::string> flag_names(roirisk_flags flags) { return detail::bit_names(flags, roirisk_flag_name); }
/// A sentence for each flag.
inline std::vector<std::string> flag_texts(roirisk_flags flags) { return detail::bit_names(flags, roirisk_flag_text); }
/// Such as "37%" or ">99%".
inline std::string risk_text(double risk, roirisk_flags flags = 0) { return roirisk_risk_text(risk, flags); }

/// All that a result says of one ROI.
struct RoiResult {
  int32_t label, most_probable_label;
  double risk, risk_low, risk_high, risk_error, expected_loss;
  /// Those of scoring and those of measuring.
  roirisk_flags flags;

  bool is_known() const { return flags & ROIRISK_FLAG_KNOWN; }
  std::string risk_text() const { return roirisk::risk_text(risk, flags); }
  /// Such as "21% to 55%". It is empty if there is no interval, or the label is known.
  std::string interval_text() const {
    if (std::isnan(risk_low) || is_known()) return {};
    const std::string low = roirisk::risk_text(risk_low), high = roirisk::risk_text(risk_high);
    return low == high ? low : low + " to " + high;
  }
  /// A sentence for each flag that is a reason for doubt.
  std::vector<std::string> warnings() const { return flag_texts(flags & ~roirisk_flags{ROIRISK_FLAG_KNOWN}); }
};

class Result : public detail::Owner<roirisk_result, roirisk_result_free> {
 public:
  using Owner::Owner;

  size_t roi_count() const { return detail::fetch<size_t>(roirisk_result_roi_count, get()); }
  std::vector<RoiResult> rois() const {
    const auto label = labels(), most_probable = most_probable_labels();
    const auto risk = risks(), low = risk_lows(), high = risk_highs(), error = risk_errors(), loss = expected_losses();
    const auto flag = flags();
    std::vector<RoiResult> all;
    for (size_t at = 0; at < label.size(); at++)
      all.push_back({label[at], most_probable[at], risk[at], low[at], high[at], error[at], loss[at], flag[at]});
    return all;
  }

  std::vector<int32_t> labels() const { return each<int32_t>(roirisk_result_labels); }
  std::vector<double> risks() const { return each<double>(roirisk_result_risks); }
  std::vector<double> risk_lows() const { return each<double>(roirisk_result_risk_lows); }
  std::vector<double> risk_highs() const { return each<double>(roirisk_result_risk_highs); }
  std::vector<double> risk_errors() const { return each<double>(roirisk_result_risk_errors); }
  std::vector<double> expected_losses() const { return each<double>(roirisk_result_expected_losses); }
  std::vector<roirisk_flags> flags() const { return each<roirisk_flags>(roirisk_result_flags); }
  /// The feature behind `ROIRISK_FLAG_SUSPECT_UNITS`.
  std::optional<std::string> suspect_feature() const {
    const char *name = detail::fetch<const char *>(roirisk_result_suspect_feature, get());
    return name ? std::optional<std::string>(name) : std::nullopt;
  }

  double any_positive() const { return detail::fetch<double>(roirisk_result_any_positive, get()); }
  std::string any_positive_text() const { return detail::fetch<const char *>(roirisk_result_any_positive_text, get()); }
  std::vector<std::string> notes() const {
    return detail::fetch_texts(detail::fetch<size_t>(roirisk_result_note_count, get()), roirisk_result_notes, get());
  }
  std::vector<double> count_distribution() const {
    return detail::fetch_all<double>(roi_count() + 1, roirisk_result_count_distribution, get());
  }
  std::vector<int32_t> most_probable_labels() const { return each<int32_t>(roirisk_result_most_probable_labels); }

  std::string library_version() const { return detail::fetch<const char *>(roirisk_result_library_version, get()); }
  std::string model_fingerprint() const { return detail::fetch<const char *>(roirisk_result_model_fingerprint, get()); }
  double alpha() const { return detail::fetch<double>(roirisk_result_alpha, get()); }
  double prevalence() const { return detail::fetch<double>(roirisk_result_prevalence, get()); }
  uint64_t seed() const { return detail::fetch<uint64_t>(roirisk_result_seed, get()); }
  roirisk_engine engine() const { return detail::fetch<roirisk_engine>(roirisk_result_engine, get()); }

 private:
  template <class T, class Function>
  std::vector<T> each(Function function) const {
    return detail::fetch_all<T>(roi_count(), function, get());
  }
};

/// An ROI's log odds are its baseline, plus its features' effects, plus what comes from the others.
class Explanation : public detail::Owner<roirisk_explanation, roirisk_explanation_free> {
 public:
  using Owner::Owner;

  size_t roi_count() const { return detail::fetch<size_t>(roirisk_explanation_roi_count, get()); }
  size_t feature_count() const { return detail::fetch<size_t>(roirisk_explanation_feature_count, get()); }
  std::vector<double> risks_alone() const {
    return detail::fetch_all<double>(roi_count(), roirisk_explanation_risks_alone, get());
  }
  std::vector<double> baselines() const {
    return detail::fetch_all<double>(roi_count(), roirisk_explanation_baselines, get());
  }
  std::vector<double> from_others() const {
    return detail::fetch_all<double>(roi_count(), roirisk_explanation_from_others, get());
  }
  /// ROIs x the model's features, in the order of `Model::feature_names`.
  std::vector<double> feature_effects() const {
    return detail::fetch_all<double>(roi_count() * feature_count(), roirisk_explanation_feature_effects, get());
  }
  /// The values that those effects are for. `Model::level_name` spells a category's.
  std::vector<double> feature_values() const {
    return detail::fetch_all<double>(roi_count() * feature_count(), roirisk_explanation_feature_values, get());
  }
};

}  // namespace roirisk

#endif

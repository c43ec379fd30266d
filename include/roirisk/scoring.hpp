// Part of roirisk.hpp: models, patients and their risks.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_SCORING_HPP
#define ROIRISK_SCORING_HPP

#include <exception>
#include <functional>
#include <utility>

#include "measuring.hpp"

namespace roirisk {

class Model : public detail::Owner<roirisk_model, roirisk_model_free> {
 public:
  using Owner::Owner;

  static Model load(const void *bytes, size_t len) {
    detail::require_abi();
    return Model(detail::fetch<roirisk_model *>(roirisk_model_load, static_cast<const uint8_t *>(bytes), len));
  }
  static Model load_file(const std::string &utf8_path) {
    detail::require_abi();
    return Model(detail::fetch<roirisk_model *>(roirisk_model_load_file, detail::c_text(utf8_path)));
  }

  /// These three read the card, by `ROIRISK_CARD_*`.
  std::string text(roirisk_text_field field, size_t index = 0) const {
    return detail::fetch<const char *>(roirisk_card_text, get(), field, index);
  }
  uint64_t integer(roirisk_integer_field field, size_t index = 0) const {
    return detail::fetch<uint64_t>(roirisk_card_integer, get(), field, index);
  }
  double number(roirisk_number_field field, size_t index = 0) const {
    return detail::fetch<double>(roirisk_card_number, get(), field, index);
  }

  std::vector<std::string> feature_names() const { return texts(ROIRISK_CARD_FEATURE_COUNT, ROIRISK_CARD_FEATURE_NAME); }
  /// The maps to measure.
  std::vector<std::string> map_names() const { return texts(ROIRISK_CARD_MAP_COUNT, ROIRISK_CARD_MAP_NAME); }
  /// The choice of segments in training, if it made one.
  std::vector<std::string> segments() const { return texts(ROIRISK_CARD_SEGMENT_COUNT, ROIRISK_CARD_SEGMENT); }
  /// The features that are not measured, for `Patient::set_value`.
  std::vector<std::string> supplied_names() const {
    std::vector<std::string> names;
    for (size_t f = 0; f < integer(ROIRISK_CARD_FEATURE_COUNT); f++)
      if (integer(ROIRISK_CARD_FEATURE_SUPPLIED, f)) names.push_back(text(ROIRISK_CARD_FEATURE_NAME, f));
    return names;
  }

 private:
  std::vector<std::string> texts(roirisk_integer_field count, roirisk_text_field field) const {
    std::vector<std::string> all(integer(count));
    for (size_t at = 0; at < all.size(); at++) all[at] = text(field, at);
    return all;
  }
};

namespace detail {

inline size_t roi_count(View<const double> features, size_t column_count, View<const double> xyz_mm) {
  const size_t count = rows_of(features.size(), column_count);
  require(xyz_mm.size() == 0 || xyz_mm.size() == 3 * count, "xyz_mm needs 3 values for each ROI, or none");
  return count;
}

}  // namespace detail

class Patient : public detail::Owner<roirisk_patient, roirisk_patient_free> {
 public:
  /// Copies `features`, ROIs x columns, and `xyz_mm`, ROIs x 3.
  Patient(size_t column_count, View<const double> features, View<const double> xyz_mm = {})
      : Owner(detail::fetch<roirisk_patient *>(roirisk_patient_new)),
        roi_count_(detail::roi_count(features, column_count, xyz_mm)) {
    detail::call(roirisk_patient_set_rois, get(), roi_count_, column_count, features.data(), xyz_mm.data());
  }

  /// Measured ROIs, which any scorer takes by name. One that encloses another gets no risk.
  explicit Patient(const Measured &rois)
      : Owner(detail::fetch<roirisk_patient *>(roirisk_patient_new)), roi_count_(rois.roi_count()) {
    detail::call(roirisk_patient_set_measured, get(), rois.get());
  }

  size_t roi_count() const noexcept { return roi_count_; }

  /// Supplies a measured ROI with a feature that is not measured. `roi` may be `ROIRISK_ALL_ROIS`.
  void set_value(size_t roi, const std::string &feature, double value) {
    detail::call(roirisk_patient_set_value, get(), roi, detail::c_text(feature), value);
  }
  void set_extractor_setting(const std::string &name, const std::string &value) {
    detail::call(roirisk_patient_set_extractor_setting, get(), detail::c_text(name), detail::c_text(value));
  }

  /// A biopsy result. `ROIRISK_LABEL_NONE` withdraws it.
  void set_known_label(size_t roi, int32_t label) { detail::call(roirisk_patient_set_known_label, get(), roi, label); }

 private:
  size_t roi_count_;
};

class Result : public detail::Owner<roirisk_result, roirisk_result_free> {
 public:
  using Owner::Owner;

  size_t roi_count() const { return detail::fetch<size_t>(roirisk_result_roi_count, get()); }
  std::vector<int32_t> labels() const { return each<int32_t>(roirisk_result_labels); }
  std::vector<double> risks() const { return each<double>(roirisk_result_risks); }
  std::vector<double> risk_errors() const { return each<double>(roirisk_result_risk_errors); }
  std::vector<double> expected_losses() const { return each<double>(roirisk_result_expected_losses); }
  std::vector<roirisk_flags> flags() const { return each<roirisk_flags>(roirisk_result_flags); }
  /// The feature behind `ROIRISK_FLAG_SUSPECT_UNITS`.
  std::optional<std::string> suspect_feature() const {
    const char *name = detail::fetch<const char *>(roirisk_result_suspect_feature, get());
    return name ? std::optional<std::string>(name) : std::nullopt;
  }

  double any_positive() const { return detail::fetch<double>(roirisk_result_any_positive, get()); }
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

inline std::vector<std::string> flag_names(roirisk_flags flags) { return detail::bit_names(flags, roirisk_flag_name); }

class Explanation : public detail::Owner<roirisk_explanation, roirisk_explanation_free> {
 public:
  using Owner::Owner;

  size_t roi_count() const { return detail::fetch<size_t>(roirisk_explanation_roi_count, get()); }
  size_t feature_count() const { return detail::fetch<size_t>(roirisk_explanation_feature_count, get()); }
  std::vector<double> risks_alone() const {
    return detail::fetch_all<double>(roi_count(), roirisk_explanation_risks_alone, get());
  }
  /// ROIs x the model's features, in the order of `Model::feature_names`.
  std::vector<double> feature_effects() const {
    return detail::fetch_all<double>(roi_count() * feature_count(), roirisk_explanation_feature_effects, get());
  }
};

/// It belongs to one thread at a time, and keeps its model alive.
class Scorer : public detail::Owner<roirisk_scorer, roirisk_scorer_free> {
 public:
  Scorer(const Model &model, const std::vector<std::string> &columns)
      : Owner(detail::fetch<roirisk_scorer *>(roirisk_scorer_new, model.get(), detail::c_texts(columns).data(),
                                              columns.size())),
        column_count_(columns.size()) {}
  /// Bound to the model's own features, which is all that measured ROIs need.
  explicit Scorer(const Model &model) : Scorer(model, model.feature_names()) {}

  void set_alpha(double alpha) { detail::call(roirisk_scorer_set_alpha, get(), alpha); }
  void set_prevalence(double prevalence) { detail::call(roirisk_scorer_set_prevalence, get(), prevalence); }
  void set_seed(uint64_t seed) { detail::call(roirisk_scorer_set_seed, get(), seed); }
  void set_engine(roirisk_engine engine) { detail::call(roirisk_scorer_set_engine, get(), engine); }

  /// `callback` is told the share done. If it throws, the work stops and the caller gets that exception.
  void set_progress(std::function<Progress(double)> callback) {
    watch_.set(roirisk_scorer_set_progress, get(), std::move(callback));
  }

  /// The short way, which allocates nothing. `labels` and `risks` have an element for each ROI.
  void score(View<const double> features, View<const double> xyz_mm, View<int32_t> labels, View<double> risks) {
    const size_t count = detail::roi_count(features, column_count_, xyz_mm);
    detail::require(labels.size() == count && risks.size() == count, "labels and risks need an element for each ROI");
    watched(roirisk_score, count, features.data(), xyz_mm.data(), labels.data(), risks.data());
  }

  Result score(const Patient &patient) {
    roirisk_result *result = nullptr;
    watched(roirisk_score_patient, patient.get(), &result);
    return Result(result);
  }

  Explanation explain(const Patient &patient) {
    roirisk_explanation *explanation = nullptr;
    watched(roirisk_explain, patient.get(), &explanation);
    return Explanation(explanation);
  }

  double biopsy_value(const Patient &patient, size_t roi) {
    double value = 0;
    watched(roirisk_biopsy_value, patient.get(), roi, &value);
    return value;
  }

  std::vector<double> biopsy_values(const Patient &patient) {
    std::vector<double> values(patient.roi_count());
    watched(roirisk_biopsy_values, patient.get(), values.data(), values.size());
    return values;
  }

 private:
  friend class Report;

  template <class Function, class... Arguments>
  void watched(Function function, Arguments... arguments) {
    watch_.call(function, get(), arguments...);
  }

  size_t column_count_;
  detail::Watch watch_;
};

}  // namespace roirisk

#endif

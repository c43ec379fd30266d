// Part of roirisk.hpp: models, patients and their risks.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_SCORING_HPP
#define ROIRISK_SCORING_HPP

#include <functional>
#include <utility>

#include "fields.hpp"
#include "measuring.hpp"
#include "results.hpp"

namespace roirisk {

/// The value to pass among the features for a category's level of this name.
inline double level(const std::string &name) { return detail::fetch<double>(roirisk_level, detail::c_text(name)); }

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
  /// The field is of another kind: read it with one of the other two.
  void text(IntegerField, size_t = 0) const = delete;
  void text(NumberField, size_t = 0) const = delete;
  void integer(TextField, size_t = 0) const = delete;
  void integer(NumberField, size_t = 0) const = delete;
  void number(TextField, size_t = 0) const = delete;
  void number(IntegerField, size_t = 0) const = delete;

  std::vector<std::string> feature_names() const {
    return texts(ROIRISK_CARD_FEATURE_COUNT, ROIRISK_CARD_FEATURE_NAME);
  }
  /// The names of a category's levels. A number has none.
  std::vector<std::string> levels(size_t feature) const {
    return detail::fetch_texts(integer(ROIRISK_CARD_FEATURE_LEVEL_COUNT, feature), roirisk_card_levels, get(), feature);
  }
  /// The level that a value stands for, if it is one of this feature's.
  std::optional<std::string> level_name(size_t feature, double value) const {
    for (const std::string &name : levels(feature))
      if (level(name) == value) return name;
    return std::nullopt;
  }
  /// How strongly a patient's labels agree, in sentences.
  std::vector<std::string> agreement() const { return texts(ROIRISK_CARD_AGREEMENT_COUNT, ROIRISK_CARD_AGREEMENT); }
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

inline size_t roi_count(Numbers features, size_t column_count, Numbers xyz_mm) {
  const size_t count = rows_of(features.size(), column_count);
  require(xyz_mm.size() == 0 || xyz_mm.size() == 3 * count, "xyz_mm needs 3 values for each ROI, or none");
  return count;
}

}  // namespace detail

class Patient : public detail::Owner<roirisk_patient, roirisk_patient_free> {
 public:
  Patient() = default;
  /// Copies `features`, ROIs x columns, and `xyz_mm`, ROIs x 3.
  Patient(size_t column_count, Numbers features, Numbers xyz_mm = {})
      : Owner(detail::fetch<roirisk_patient *>(roirisk_patient_new)),
        roi_count_(detail::roi_count(features, column_count, xyz_mm)) {
    std::vector<double> wide_features, wide_xyz;
    detail::call(roirisk_patient_set_rois, get(), roi_count_, column_count, features.doubles(wide_features),
                 xyz_mm.doubles(wide_xyz));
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
  /// The same for a category.
  void set_level(size_t roi, const std::string &feature, const std::string &name) {
    set_value(roi, feature, level(name));
  }
  void set_extractor_setting(const std::string &name, const std::string &value) {
    detail::call(roirisk_patient_set_extractor_setting, get(), detail::c_text(name), detail::c_text(value));
  }

  /// A biopsy result. `ROIRISK_LABEL_NONE` withdraws it.
  void set_known_label(size_t roi, int32_t label) { detail::call(roirisk_patient_set_known_label, get(), roi, label); }

 private:
  size_t roi_count_ = 0;
};

/// It belongs to one thread at a time, and keeps its model alive.
class Scorer : public detail::Owner<roirisk_scorer, roirisk_scorer_free> {
 public:
  Scorer() = default;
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

  /// The short way, which allocates nothing once warm. `labels` and `risks` have an element for each ROI.
  void score(Numbers features, Numbers xyz_mm, View<int32_t> labels, View<double> risks) {
    score_rows(0, checked_count(features, xyz_mm, labels, risks), features, xyz_mm, labels, risks);
  }

  /// The short way for many patients, whose rows follow one another. It stops at the first patient that fails, with the
  /// earlier ones written. The error names that patient, and its `roi()` is a row.
  void score_many(View<const size_t> roi_counts, Numbers features, Numbers xyz_mm, View<int32_t> labels,
                  View<double> risks) {
    const char *uneven = "the patients' counts of ROIs must add up to the rows";
    size_t left = checked_count(features, xyz_mm, labels, risks);
    for (size_t patient = 0; patient < roi_counts.size(); left -= roi_counts.data()[patient++])
      detail::require(roi_counts.data()[patient] <= left, uneven);
    detail::require(left == 0, uneven);
    for (size_t patient = 0, first = 0; patient < roi_counts.size(); first += roi_counts.data()[patient++]) try {
        score_rows(first, roi_counts.data()[patient], features, xyz_mm, labels, risks);
      } catch (const Error &error) {
        throw Error(error, patient, first);
      }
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

  size_t checked_count(Numbers features, Numbers xyz_mm, View<int32_t> labels, View<double> risks) const {
    const size_t count = detail::roi_count(features, column_count_, xyz_mm);
    detail::require(labels.size() == count && risks.size() == count, "labels and risks need an element for each ROI");
    return count;
  }

  void score_rows(size_t first, size_t count, Numbers features, Numbers xyz_mm, View<int32_t> labels,
                  View<double> risks) {
    watched(roirisk_score, count, features.doubles(wide_features_, first * column_count_, count * column_count_),
            xyz_mm.doubles(wide_xyz_, 3 * first, 3 * count), labels.data() + first, risks.data() + first);
  }

  size_t column_count_ = 1;
  std::vector<double> wide_features_, wide_xyz_;
  detail::Watch watch_;
};

}  // namespace roirisk

#endif

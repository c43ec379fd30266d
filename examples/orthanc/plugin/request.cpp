#include "request.hpp"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/ofstd/ofstd.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "failure.hpp"
#include "text.hpp"

namespace plugin {
namespace {

constexpr size_t kMaxBodyBytes = 16 << 20;

void require_form(bool holds, const std::string &message) {
  if (!holds) throw Failure(kBadRequest, message);
}

template <class Test>
bool is_object_of(const Json::Value &value, Test test) {
  return value.isObject() && std::all_of(value.begin(), value.end(), test);
}

std::string folded(const std::string &name) {
  OFString lower(name.data(), name.size());
  OFStandard::toLower(lower);
  return {lower.data(), lower.size()};
}

/// Equal names need not mean equal measurements. Gives the settings that the caller did not confirm.
std::vector<std::string> check_extractor(const Json::Value &posted, const roirisk::Model &model) {
  std::vector<std::string> unconfirmed;
  for (size_t index = 0; index < model.integer(ROIRISK_CARD_SETTING_COUNT); index++) {
    const std::string name = model.text(ROIRISK_CARD_SETTING_NAME, index);
    const std::string value = model.text(ROIRISK_CARD_SETTING_VALUE, index), setting = name + " " + in_quotes(value);
    if (!posted.isMember(name)) unconfirmed.push_back(setting);
    require_data(posted.get(name, value) == value, "the model was trained with " + setting + "; extract with the same");
  }
  return unconfirmed;
}

}  // namespace

Request parse_request(std::string_view body) {
  if (body.empty()) return {};
  require_form(body.size() <= kMaxBodyBytes, "the body is over the limit of 16 MiB; post only the model's features");
  const Json::Value posted = parse_json(body).value_or(Json::nullValue);
  require_form(posted.isObject(), "the body must be empty or a JSON object, with no key twice and null for NaN");
  for (const std::string &key : posted.getMemberNames())
    if (key != "segmentation" && key != "features" && key != "extractor")
      throw Failure(kBadRequest, "the body may hold only segmentation, features and extractor",
                    "It holds " + in_quotes(key));

  const Json::Value &segmentation = posted["segmentation"], &features = posted["features"];
  const Json::Value &extractor = posted["extractor"];
  const auto is_value = [](const Json::Value &value) { return value.isNumeric() || value.isNull(); };
  const auto is_row = [&](const Json::Value &row) { return is_object_of(row, is_value); };
  require_form(segmentation.isNull() || segmentation.isString(), "segmentation must be an identifier or UID in quotes");
  require_form(features.isNull() || is_object_of(features, is_row),
               R"(features must hold numbers or null by ROI and name, such as {"Lesion 1": {"contrast": 2.5}})");
  require_form(extractor.isNull() || is_object_of(extractor, [](const Json::Value &value) { return value.isString(); }),
               "extractor must hold texts by name, as the model's card does");
  return {segmentation.asString(), features, extractor};
}

PostedFeatures posted_features(const Request &request, const roirisk::Model &model,
                               const std::vector<std::string> &rois) {
  const std::set<std::string> known(rois.begin(), rois.end());
  std::set<std::string> wanted, names;
  for (const std::string &name : model.feature_names()) wanted.insert(folded(name));
  for (const std::string &roi : request.features.getMemberNames()) {
    if (!known.count(roi))
      throw Failure(kBadRequest, "features were posted for an ROI that the study lacks; use the study's names",
                    in_quotes(roi) + " is none of " + joined(rois));
    for (const std::string &name : request.features[roi].getMemberNames()) names.insert(name);
  }

  PostedFeatures posted;
  for (const std::string &name : names)
    if (wanted.count(folded(name))) posted.columns.push_back(name);
  for (const std::string &roi : rois) {
    const Json::Value &values = request.features[roi];
    std::vector<double> &row = posted.rows.emplace_back();
    for (const std::string &column : posted.columns) {
      if (!values.isMember(column))
        throw Failure(kBadRequest, in_quotes(column) + " was not posted for every ROI; post null where it is missing",
                      in_quotes(roi) + " lacks it");
      row.push_back(values[column].isNull() ? NAN : values[column].asDouble());
    }
  }
  if (const size_t unused = names.size() - posted.columns.size())
    posted.notes.push_back("the model does not use " + std::to_string(unused) + " of the posted features");
  if (const auto unconfirmed = check_extractor(request.extractor, model); !unconfirmed.empty())
    posted.notes.push_back("nothing confirms that the features were extracted with " + joined(unconfirmed));
  return posted;
}

}  // namespace plugin

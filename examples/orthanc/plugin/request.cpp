#include "request.hpp"

#include <algorithm>
#include <cmath>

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

}  // namespace

Request::Request(std::string_view body) {
  if (body.empty()) return;
  require_form(body.size() <= kMaxBodyBytes, "the body is over the limit of 16 MiB; post only the model's features");
  const Json::Value posted = parse_json(body).value_or(Json::nullValue);
  require_form(posted.isObject(), "the body must be empty or a JSON object, with no key twice and null for NaN");
  for (const std::string &key : posted.getMemberNames())
    if (key != "segmentation" && key != "features" && key != "extractor")
      throw Failure(kBadRequest, "the body may hold only segmentation, features and extractor",
                    "It holds " + in_quotes(key));

  const Json::Value &chosen = posted["segmentation"];
  features = posted["features"];
  extractor = posted["extractor"];
  const auto is_value = [](const Json::Value &value) { return value.isNumeric() || value.isNull(); };
  const auto is_row = [&](const Json::Value &row) { return is_object_of(row, is_value); };
  require_form(chosen.isNull() || chosen.isString(), "segmentation must be an identifier or UID in quotes");
  require_form(features.isNull() || is_object_of(features, is_row),
               R"(features must hold numbers or null by ROI and name, such as {"Lesion 1": {"contrast": 2.5}})");
  require_form(extractor.isNull() || is_object_of(extractor, [](const Json::Value &value) { return value.isString(); }),
               "extractor must hold texts by name, as the model's card does");
  segmentation = chosen.asString();
}

roirisk::Patient Request::patient_of(const roirisk::Measured &rois) const {
  const std::vector<std::string> names = rois.names();
  roirisk::Patient patient(rois);
  for (const std::string &roi : features.getMemberNames()) {
    const size_t row = std::find(names.begin(), names.end(), roi) - names.begin();
    if (row == names.size())
      throw Failure(kBadRequest, "features were posted for an ROI that the study lacks; use the study's names",
                    in_quotes(roi) + " is none of " + joined(names));
    for (auto value = features[roi].begin(); value != features[roi].end(); ++value)
      patient.set_value(row, value.name(), value->isNull() ? NAN : value->asDouble());
  }
  for (const std::string &name : extractor.getMemberNames())
    patient.set_extractor_setting(name, extractor[name].asString());
  return patient;
}

}  // namespace plugin

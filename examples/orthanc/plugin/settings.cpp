#include "settings.hpp"

#include <algorithm>
#include <cmath>

#include "orthanc.hpp"
#include "text.hpp"

namespace plugin {
namespace {

const std::vector<std::string> kKeys = {"Model",    "Maps",  "OutlineMap", "Segmentation", "NewestSegmentation",
                                        "Segments", "Split", "MinVolume",  "Alpha",        "Prevalence",
                                        "Automatic"};

void require_setting(bool holds, const std::string &message) {
  if (!holds) throw std::invalid_argument(message);
}

roirisk::Model load_model(const Json::Value &section) {
  require_setting(section.isObject() && section["Model"].isString(), "set Model to the path of a model file");
  return roirisk::Model::load_file(section["Model"].asString());
}

bool read_switch(const Json::Value &section, const std::string &key) {
  require_setting(section[key].isNull() || section[key].isBool(), key + " must be true or false");
  return section[key].asBool();
}

std::optional<double> read_number(const Json::Value &section, const std::string &key) {
  if (section[key].isNull()) return std::nullopt;
  require_setting(section[key].isNumeric(), key + " must be a number");
  return section[key].asDouble();
}

Criteria read_criteria(const Json::Value &given, const std::string &place) {
  require_setting(given.isObject() && !given.empty(), place + R"( must look like {"SeriesDescription": "ADC*"})");
  Criteria criteria;
  for (const std::string &keyword : given.getMemberNames()) {
    require_setting(orthanc::is_keyword(keyword),
                    place + ": " + in_quotes(keyword) + " is no DICOM keyword; check its spelling");
    require_setting(given[keyword].isString(), place + ": put the value of " + keyword + " in quotes");
    criteria[keyword] = given[keyword].asString();
  }
  return criteria;
}

}  // namespace

Settings::Settings(const Json::Value &section)
    : model(load_model(section)),
      newest_segmentation(read_switch(section, "NewestSegmentation")),
      split(read_switch(section, "Split")),
      min_volume_mm3(read_number(section, "MinVolume").value_or(0)),
      alpha(read_number(section, "Alpha")),
      prevalence(read_number(section, "Prevalence")),
      automatic(read_switch(section, "Automatic")) {
  for (const std::string &key : section.getMemberNames())
    require_setting(std::count(kKeys.begin(), kKeys.end(), key), in_quotes(key) + " is none of " + joined(kKeys));
  require_setting(min_volume_mm3 >= 0, "MinVolume must be 0 or more");
  const auto require_as_trained = [&](const std::string &key, double given, roirisk_number_field field) {
    const double trained = model.number(field);
    require_setting(section[key].isNull() || std::isnan(trained) || given == trained,
                    key + " is not as the model was trained; remove it, and the model's applies");
  };
  require_as_trained("Split", split, ROIRISK_CARD_SPLIT);
  require_as_trained("MinVolume", min_volume_mm3, ROIRISK_CARD_MIN_VOLUME);

  const Json::Value &named = section["Maps"], &outlined = section["OutlineMap"];
  require_setting(named.isObject() && !named.empty(), "Maps must say which series is which map");
  require_setting(outlined.isNull() || (outlined.isString() && named.isMember(outlined.asString())),
                  "OutlineMap must be one of the names in Maps");
  outline_map = outlined.asString();
  for (const std::string &name : named.getMemberNames()) maps[name] = read_criteria(named[name], "the map " + name);
  if (!section["Segmentation"].isNull()) segmentation = read_criteria(section["Segmentation"], "Segmentation");

  // The only default is the model's choice, because an organ scored as a lesion would move every other risk.
  const Json::Value &listed = section["Segments"];
  const auto is_entry = [](const Json::Value &entry) { return entry.isString() || entry.isUInt(); };
  require_setting((listed.isNull() && !model.segments().empty()) ||
                      (listed.isArray() && !listed.empty() && std::all_of(listed.begin(), listed.end(), is_entry)),
                  R"(Segments must list the candidates, such as ["Lesion*"], or be ["*"] for all)");
  for (const Json::Value &entry : listed) segments.push_back(entry.asString());
  if (listed.isNull()) segments = model.segments();

  // The library refuses a bad Alpha or Prevalence now, and not at the first study.
  scorer();
}

roirisk::Scorer Settings::scorer() const {
  roirisk::Scorer bound(model);
  if (alpha) bound.set_alpha(*alpha);
  if (prevalence) bound.set_prevalence(*prevalence);
  return bound;
}

}  // namespace plugin

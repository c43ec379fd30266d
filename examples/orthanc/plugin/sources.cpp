#include "sources.hpp"

#include <dcmtk/config/osconfig.h>
#include <dcmtk/dcmdata/dcmatch.h>

#include <algorithm>

#include "failure.hpp"
#include "orthanc.hpp"
#include "text.hpp"

namespace plugin {
namespace {

/// These often repeat the description of the images that they refer to.
const std::set<std::string> kNotMaps = {"SEG", "SR", "PR", "KO", "RTSTRUCT", "REG", "DOC", "RWV"};

std::vector<Series> list_series(const std::string &study) {
  std::vector<Series> all;
  for (const Json::Value &entry : orthanc::get_json("/studies/" + study + "/series")) {
    Series series{entry["ID"].asString(), {}, {}};
    for (const Json::Value &instance : entry["Instances"]) series.instances.push_back(instance.asString());
    std::sort(series.instances.begin(), series.instances.end());
    series.tags = orthanc::tags(series.instances.at(0));
    all.push_back(std::move(series));
  }
  return all;
}

bool matches(const Json::Value &tags, const Criteria &criteria) {
  return std::all_of(criteria.begin(), criteria.end(), [&](const auto &criterion) {
    const auto &[keyword, pattern] = criterion;
    const std::string value = tags[keyword].isString() ? tags[keyword].asString() : "";
    if (pattern.empty()) return value.empty();
    return DcmAttributeMatching::wildCardMatching(pattern.data(), pattern.size(), value.data(), value.size());
  });
}

std::string spelled(const Criteria &criteria) {
  std::vector<std::string> terms;
  for (const auto &[keyword, pattern] : criteria) terms.push_back(keyword + " " + in_quotes(pattern));
  return joined(terms, " and ");
}

template <class Resource>
std::string catalogue(const std::vector<Resource> &resources) {
  std::vector<std::string> entries;
  for (const Resource &resource : resources) {
    const Json::Value &tags = resource.tags;
    entries.push_back(tags["Modality"].asString() + " series " + tags["SeriesNumber"].asString() + " " +
                      in_quotes(tags["SeriesDescription"].asString()) + " (" + resource.id + ")");
  }
  return joined(entries, "; ");
}

template <class Resource>
Failure ambiguity(const std::string &message, const std::vector<Resource> &found) {
  Failure failure(kAmbiguousSeries, message, "They are: " + catalogue(found));
  for (const Resource &resource : found) failure.rivals.push_back(resource.id);
  return failure;
}

Series find_map(const std::vector<Series> &all, const std::string &name, const Criteria &criteria) {
  std::vector<Series> found;
  for (const Series &series : all)
    if (!kNotMaps.count(series.tags["Modality"].asString()) && matches(series.tags, criteria)) found.push_back(series);
  if (found.size() == 1) return found.front();
  const std::string map = "the map " + in_quotes(name), wanted = " " + spelled(criteria) + "; ";
  if (found.empty())
    throw Failure(kAbsentSeries, map + " is absent: no image series has" + wanted + "send it, or correct Maps",
                  "The study has: " + catalogue(all));
  throw ambiguity(map + " is ambiguous: " + std::to_string(found.size()) + " series have" + wanted +
                      "delete the others, or narrow Maps",
                  found);
}

/// Drops each SEG that another one names as its predecessor.
void drop_replaced(std::vector<Instance> &found) {
  std::set<std::string> replaced;
  for (const Instance &instance : found)
    for (const Json::Value &study : instance.tags["PredecessorDocumentsSequence"])
      for (const Json::Value &series : study["ReferencedSeriesSequence"])
        for (const Json::Value &reference : series["ReferencedSOPSequence"])
          replaced.insert(reference["ReferencedSOPInstanceUID"].asString());
  const auto is_replaced = [&](const Instance &seg) { return replaced.count(seg.tags["SOPInstanceUID"].asString()); };
  found.erase(std::remove_if(found.begin(), found.end(), is_replaced), found.end());
}

/// Keeps the SEGs that were made last. If one has no date, none can be called older than it.
void drop_older(std::vector<Instance> &found) {
  const auto made = [](const Instance &seg) {
    const std::string date = seg.tags["ContentDate"].asString(), time = seg.tags["ContentTime"].asString();
    return date.empty() || time.empty() ? "" : date + time;
  };
  std::set<std::string> moments;
  for (const Instance &seg : found) moments.insert(made(seg));
  if (moments.count("")) return;
  const auto is_older = [&](const Instance &seg) { return made(seg) != *moments.rbegin(); };
  found.erase(std::remove_if(found.begin(), found.end(), is_older), found.end());
}

std::vector<Instance> instances_of(const std::vector<Series> &all, const std::string &modality) {
  std::vector<Instance> found;
  for (const Series &series : all)
    if (series.tags["Modality"] == modality)
      for (const std::string &id : series.instances)
        found.push_back({id, series.id, id == series.instances.front() ? series.tags : orthanc::tags(id)});
  return found;
}

/// Measuring such a map's stored values would give other units than its reader sees.
void refuse_separate_mapping(const std::vector<Instance> &mappings, const std::string &name, const Series &map) {
  if (mappings.empty()) return;
  std::set<std::string> images;
  for (const Json::Value &image : orthanc::get_json("/series/" + map.id + "/instances"))
    images.insert(image["MainDicomTags"]["SOPInstanceUID"].asString());
  for (const Instance &mapping : mappings)
    for (const Json::Value &entry : mapping.tags["ReferencedImageRealWorldValueMappingSequence"])
      for (const Json::Value &image : entry["ReferencedImageSequence"])
        if (images.count(image["ReferencedSOPInstanceUID"].asString()))
          throw Failure(kUnusableData,
                        "map " + in_quotes(name) +
                            ": a real-world value map in a series of its own is not supported; save the mapped values "
                            "as an image",
                        "The instance is " + mapping.id);
}

Instance find_segmentation(const std::vector<Series> &all, const std::vector<Instance> &segs, const Settings &settings,
                           const std::string &chosen) {
  std::vector<Instance> found;
  for (const Instance &seg : segs) {
    const std::set<std::string> names = {seg.id, seg.series, seg.tags["SOPInstanceUID"].asString(),
                                         seg.tags["SeriesInstanceUID"].asString()};
    if (matches(seg.tags, settings.segmentation) && (chosen.empty() || names.count(chosen))) found.push_back(seg);
  }
  drop_replaced(found);
  if (settings.newest_segmentation) drop_older(found);
  if (found.size() == 1) return found.front();
  const std::string wanted = spelled(settings.segmentation) + (chosen.empty() ? "" : " and the posted identifier");
  if (found.empty())
    throw Failure(kAbsentSeries, "the segmentation is absent: nothing has " + wanted + "; send a DICOM SEG",
                  "The study has: " + catalogue(all));
  throw ambiguity("the segmentation is ambiguous: " + std::to_string(found.size()) + " instances have " + wanted +
                      "; delete the others, post the one to use, or set Segmentation or NewestSegmentation",
                  found);
}

}  // namespace

Sources find_sources(const Settings &settings, const std::string &study, const std::string &chosen) {
  const std::vector<Series> all = list_series(study);
  const std::vector<Instance> segs = instances_of(all, "SEG"), mappings = instances_of(all, "RWV");
  Sources sources{{}, find_segmentation(all, segs, settings, chosen), {}};
  for (const Instance &seg : segs)
    if (seg.id != sources.segmentation.id) sources.other_segmentations.insert(seg.tags["SOPInstanceUID"].asString());
  std::map<std::string, std::string> map_of_series;
  for (const auto &[name, criteria] : settings.maps) {
    sources.maps.push_back(find_map(all, name, criteria));
    refuse_separate_mapping(mappings, name, sources.maps.back());
    const auto [other, is_new] = map_of_series.emplace(sources.maps.back().id, name);
    if (!is_new)
      throw Failure(kAmbiguousSeries, "the maps " + in_quotes(other->second) + " and " + in_quotes(name) +
                                          " match the same series; narrow Maps");
  }
  return sources;
}

}  // namespace plugin

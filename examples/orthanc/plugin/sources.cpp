#include "sources.hpp"

#include <fnmatch.h>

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
    std::string only_wildcards;
    for (const char c : pattern) only_wildcards += c == '[' ? "[[]" : std::string(1, c);
    return fnmatch(only_wildcards.c_str(), value.c_str(), FNM_NOESCAPE) == 0;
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
  for (const Instance &seg : found) replaced.merge(cited_in(seg.tags["PredecessorDocumentsSequence"]));
  const auto is_replaced = [&](const Instance &seg) { return replaced.count(seg.uid()); };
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

std::vector<Instance> instances_of(const std::vector<Series> &all, const Criteria &criteria) {
  std::vector<Instance> found;
  for (const Series &series : all)
    if (matches(series.tags, criteria))
      for (const std::string &id : series.instances)
        found.push_back({id, series.id, id == series.instances.front() ? series.tags : orthanc::tags(id)});
  return found;
}

Instance find_segmentation(const std::vector<Series> &all, const std::vector<Instance> &segs, const Settings &settings,
                           const std::string &chosen) {
  std::vector<Instance> found;
  for (const Instance &seg : segs) {
    // A structure set counts only where no SEG does, and the SEGs come first.
    if (!found.empty() && found.front().tags["Modality"] != seg.tags["Modality"]) break;
    const std::set<std::string> names = {seg.id, seg.series, seg.uid(), seg.tags["SeriesInstanceUID"].asString()};
    if (matches(seg.tags, settings.segmentation) && (chosen.empty() || names.count(chosen))) found.push_back(seg);
  }
  drop_replaced(found);
  if (settings.newest_segmentation) drop_older(found);
  if (found.size() == 1) return found.front();
  const std::string more = settings.segmentation.empty() ? "" : " and " + spelled(settings.segmentation);
  const std::string wanted = "Modality SEG or RTSTRUCT" + more + (chosen.empty() ? "" : " and the posted identifier");
  if (found.empty())
    throw Failure(kAbsentSeries, "the segmentation is absent: nothing has " + wanted + "; send one",
                  "The study has: " + catalogue(all));
  throw ambiguity("the segmentation is ambiguous: " + std::to_string(found.size()) + " instances have " + wanted +
                      "; delete the others, post the one to use, or set Segmentation or NewestSegmentation",
                  found);
}

}  // namespace

std::set<std::string> cited_in(const Json::Value &studies) {
  std::set<std::string> uids;
  for (const Json::Value &study : studies)
    for (const Json::Value &series : study["ReferencedSeriesSequence"])
      for (const Json::Value &sop : series["ReferencedSOPSequence"])
        uids.insert(sop["ReferencedSOPInstanceUID"].asString());
  return uids;
}

Sources find_sources(const Settings &settings, const std::string &study, const std::string &chosen) {
  const std::vector<Series> all = list_series(study);
  std::vector<Instance> segs = instances_of(all, {{"Modality", "SEG"}});
  for (const Instance &contours : instances_of(all, {{"Modality", "RTSTRUCT"}})) segs.push_back(contours);
  Sources sources{{},
                  find_segmentation(all, segs, settings, chosen),
                  {},
                  instances_of(all, {{"Modality", "RWV"}}),
                  instances_of(all, {{"Modality", "SR"}, {"Manufacturer", "roirisk"}})};
  for (const Instance &seg : segs)
    if (seg.id != sources.segmentation.id) sources.other_segmentations.push_back(seg);
  const auto number = [](const Instance &report) {
    return std::atol(report.tags["InstanceNumber"].asString().c_str());
  };
  std::sort(sources.reports.begin(), sources.reports.end(), [&](auto &a, auto &b) { return number(a) < number(b); });
  std::map<std::string, std::string> map_of_series;
  for (const auto &[name, criteria] : settings.maps) {
    sources.maps[name] = find_map(all, name, criteria);
    const auto [other, is_new] = map_of_series.emplace(sources.maps[name].id, name);
    if (!is_new)
      throw Failure(kAmbiguousSeries, "the maps " + in_quotes(other->second) + " and " + in_quotes(name) +
                                          " match the same series; narrow Maps");
  }
  return sources;
}

}  // namespace plugin

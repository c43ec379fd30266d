// From a study's identifier to its stored report.
#pragma once

#include <array>
#include <mutex>

#include "request.hpp"
#include "sources.hpp"

namespace plugin {

class Service {
 public:
  explicit Service(Settings settings) : settings_(std::move(settings)) {}

  /// Any thread may call it. Storing comes last, so a failure stores nothing.
  Json::Value score(const std::string &study, const Request &request);
  /// The same with no request, unless that would undo a caller's choice of SEG. Gives the SEG's identifier.
  std::string score_unasked(const std::string &study);

 private:
  std::mutex &lock_of(const std::string &study) { return locks_[std::hash<std::string>()(study) % locks_.size()]; }
  Json::Value score(const std::string &study, const Sources &sources, const Request &request) const;

  const Settings settings_;
  /// A study holds one from first to last, so that an older SEG's report cannot overtake a newer one's.
  std::array<std::mutex, 8> locks_;
};

}  // namespace plugin

// From a study's identifier to its stored report.
#pragma once

#include <array>
#include <mutex>

#include "request.hpp"
#include "settings.hpp"

namespace plugin {

class Service {
 public:
  explicit Service(Settings settings) : settings_(std::move(settings)) {}

  /// Any thread may call it. Storing comes last, so a failure stores nothing.
  Json::Value score(const std::string &study, const Request &request);

 private:
  const Settings settings_;
  /// A study holds one from first to last, so that an older SEG's report cannot overtake a newer one's.
  std::array<std::mutex, 8> locks_;
};

}  // namespace plugin

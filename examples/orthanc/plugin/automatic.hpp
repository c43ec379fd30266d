// Scores studies as they become stable. It has a thread of its own, because Orthanc waits for its change callbacks.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "service.hpp"

namespace plugin {

class AutomaticScoring {
 public:
  explicit AutomaticScoring(Service &service) : service_(service), worker_([this] { work(); }) {}
  ~AutomaticScoring() { stop(); }

  void add(const std::string &study);
  /// Orthanc does not call a study stable anew after a deletion, though it may end an ambiguity or withdraw a SEG.
  void notice_deletion(const std::string &resource);
  /// Waits for the study in hand, and logs those that it leaves unscored.
  void stop();

 private:
  void work();
  std::optional<std::string> next();

  Service &service_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> waiting_;
  std::map<std::string, std::string> study_of_source_;
  bool is_stopping_ = false;
  std::thread worker_;
};

}  // namespace plugin

#include "automatic.hpp"

#include <algorithm>

#include "failure.hpp"
#include "orthanc.hpp"

namespace plugin {

void AutomaticScoring::add(const std::string &study) {
  const std::lock_guard lock(mutex_);
  if (std::find(waiting_.begin(), waiting_.end(), study) == waiting_.end()) waiting_.push_back(study);
  changed_.notify_one();
}

void AutomaticScoring::notice_deletion(const std::string &resource) {
  std::unique_lock lock(mutex_);
  const auto source = study_of_source_.extract(resource);
  lock.unlock();
  if (source) add(source.mapped());
}

void AutomaticScoring::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
    for (const std::string &study : std::exchange(waiting_, {}))
      orthanc::log("study " + study + ": not scored, because Orthanc is stopping");
  }
  changed_.notify_one();
  if (worker_.joinable()) worker_.join();
}

std::optional<std::string> AutomaticScoring::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_stopping_ || !waiting_.empty(); });
  if (is_stopping_) return std::nullopt;
  std::string study = std::move(waiting_.front());
  waiting_.pop_front();
  return study;
}

// A stored report makes its study stable once more. That round finds the report and stores nothing, so it is the last.
void AutomaticScoring::work() {
  while (const auto study = next()) {
    try {
      // If more has arrived while it waited, it will be added again.
      if (!orthanc::get_json("/studies/" + *study)["IsStable"].asBool()) continue;
      const std::string segmentation = service_.score_unasked(*study);
      const std::lock_guard lock(mutex_);
      study_of_source_[segmentation] = *study;
    } catch (const std::exception &) {
      const Failure failure = current_failure();
      const std::lock_guard lock(mutex_);
      for (const std::string &rival : failure.rivals) study_of_source_[rival] = *study;
      orthanc::log("study " + *study + ": not scored: " + failure.what());
    }
  }
}

}  // namespace plugin

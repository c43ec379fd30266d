// Runs one job at a time off the main thread.
#pragma once

#include <QThreadPool>
#include <atomic>

#include "work.hpp"

namespace roirisk::qt {

/// A job that is cancelled, or overtaken by a newer one, is never heard from. So no answer outlives its question.
class Worker {
 public:
  Worker() { pool_.setMaxThreadCount(1); }
  ~Worker() {
    cancel();
    pool_.waitForDone();
  }

  /// `job` takes a `Watcher`. On the main thread, `done` then gets its result or `failed` its message.
  template <class Job, class Done>
  void start(Job job, Done done, std::function<void(const QString &)> failed) {
    cancel();
    const auto state = running_ = std::make_shared<State>();
    pool_.start([this, job, done, failed, state] {
      std::function<void()> answer;
      try {
        auto result = job([&](double share) {
          state->share = share;
          return state->is_cancelled ? Progress::Cancel : Progress::Continue;
        });
        answer = [done, kept = std::make_shared<const decltype(result)>(std::move(result))] { done(kept); };
      } catch (const std::exception &error) {
        answer = [failed, message = QString::fromUtf8(error.what())] { failed(message); };
      }
      QMetaObject::invokeMethod(&pool_, [this, answer, state] {
        if (state != running_) return;
        running_.reset();
        answer();
      });
    });
  }

  void cancel() {
    if (running_) running_->is_cancelled = true;
    running_.reset();
  }

  bool is_busy() const { return running_ != nullptr; }
  double share_done() const { return running_ ? running_->share.load() : 0; }

 private:
  struct State {
    std::atomic<bool> is_cancelled{false};
    std::atomic<double> share{0};
  };

  QThreadPool pool_;
  std::shared_ptr<State> running_;
};

}  // namespace roirisk::qt

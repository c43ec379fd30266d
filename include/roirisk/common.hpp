// Part of roirisk.hpp: errors, views and ownership.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef ROIRISK_COMMON_HPP
#define ROIRISK_COMMON_HPP

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../roirisk.h"

namespace roirisk {

class Error : public std::runtime_error {
 public:
  Error(roirisk_status status, const std::string &message) : std::runtime_error(message), status_(status) {}

  explicit Error(const roirisk_error *error) : Error(roirisk_error_status(error), roirisk_error_message(error)) {
    if (const int64_t roi = roirisk_error_roi(error); roi >= 0) roi_ = static_cast<size_t>(roi);
    if (const char *feature = roirisk_error_feature(error)) feature_ = feature;
  }

  /// The same error about one of many patients, whose ROIs start at `first_roi`.
  Error(const Error &error, size_t patient, size_t first_roi)
      : Error(error.status_, "patient " + std::to_string(patient) + ": " + error.what()) {
    if (error.roi_) roi_ = first_roi + *error.roi_;
    feature_ = error.feature_;
  }

  roirisk_status status() const noexcept { return status_; }
  /// The ROI at fault, if a single one is.
  const std::optional<size_t> &roi() const noexcept { return roi_; }
  /// The feature at fault, if a single one is.
  const std::optional<std::string> &feature() const noexcept { return feature_; }

 private:
  roirisk_status status_;
  std::optional<size_t> roi_;
  std::optional<std::string> feature_;
};

/// Borrows a vector, an array, or a pointer with a count, for the length of one call.
template <class T>
class View {
 public:
  View() = default;
  View(T *data, size_t size) : data_(data), size_(size) {}
  template <class Array,
            class = std::enable_if_t<std::is_convertible_v<decltype(std::data(std::declval<Array &>())), T *>>>
  View(Array &&array) : View(std::data(array), std::size(array)) {}

  T *data() const noexcept { return size_ ? data_ : nullptr; }
  size_t size() const noexcept { return size_; }

 private:
  T *data_ = nullptr;
  size_t size_ = 0;
};

/// Borrows `double`s or `float`s, as a `View` does.
class Numbers {
 public:
  Numbers() = default;
  Numbers(const double *data, size_t size) : doubles_(data), size_(size) {}
  template <class Float, class = std::enable_if_t<std::is_same_v<Float, float>>>
  Numbers(const Float *data, size_t size) : floats_(data), size_(size) {}
  template <class Array, class Start = decltype(std::data(std::declval<Array &>())),
            class = std::enable_if_t<std::is_convertible_v<Start, const double *> ||
                                     std::is_convertible_v<Start, const float *>>>
  Numbers(Array &&array) : Numbers(std::data(array), std::size(array)) {}

  size_t size() const noexcept { return size_; }

  /// NULL if there are none. `float`s are widened into `scratch`.
  const double *doubles(std::vector<double> &scratch, size_t first, size_t count) const {
    if (size_ == 0) return nullptr;
    if (!floats_) return doubles_ ? doubles_ + first : nullptr;
    scratch.assign(floats_ + first, floats_ + first + count);
    return scratch.data();
  }
  const double *doubles(std::vector<double> &scratch) const { return doubles(scratch, 0, size_); }

 private:
  const double *doubles_ = nullptr;
  const float *floats_ = nullptr;
  size_t size_ = 0;
};

enum class Progress { Continue, Cancel };

namespace detail {

template <auto Free>
struct Releaser {
  template <class T>
  void operator()(T *handle) const noexcept {
    Free(handle);
  }
};

/// Calls a C function with the arguments and then an error slot, and throws what it reports.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  roirisk_error *error = nullptr;
  if (function(arguments..., &error) == ROIRISK_OK) return;
  const std::unique_ptr<roirisk_error, Releaser<roirisk_error_free>> owner(error);
  throw Error(error);
}

/// The same, for a function whose last output is one value.
template <class T, class Function, class... Arguments>
T fetch(Function function, Arguments... arguments) {
  T value{};
  call(function, arguments..., &value);
  return value;
}

/// The same, for a function whose last output is a buffer and its capacity.
template <class T, class Function, class... Arguments>
std::vector<T> fetch_all(size_t count, Function function, Arguments... arguments) {
  std::vector<T> values(count);
  call(function, arguments..., values.data(), count);
  return values;
}

template <class... Arguments>
std::vector<std::string> fetch_texts(size_t count, Arguments... arguments) {
  const auto texts = fetch_all<const char *>(count, arguments...);
  return {texts.begin(), texts.end()};
}

inline void require(bool holds, const char *message) {
  if (!holds) throw Error(ROIRISK_ERROR_INVALID_ARGUMENT, message);
}

inline void require_abi() {
  require(roirisk_abi_version() >= ROIRISK_ABI_VERSION, "an older roirisk library was loaded; check the search path");
}

/// C would silently cut a name short at a NUL. DICOM's padding at the end is harmless.
inline const char *c_text(const std::string &text) {
  require(text.find_first_not_of('\0', text.find('\0')) == std::string::npos, "a text has a NUL inside; remove it");
  return text.c_str();
}

inline std::vector<const char *> c_texts(const std::vector<std::string> &texts) {
  std::vector<const char *> pointers;
  for (const std::string &text : texts) pointers.push_back(c_text(text));
  return pointers;
}

inline size_t rows_of(size_t values, size_t columns) {
  require(columns > 0 && values % columns == 0, "the values are no whole number of rows; check the column count");
  return values / columns;
}

inline std::vector<std::string> bit_names(uint32_t bits, const char *(*name_of)(uint32_t)) {
  std::vector<std::string> names;
  for (uint32_t bit = 1; bit; bit <<= 1)
    if (const char *name = name_of(bits & bit)) names.emplace_back(name);
  return names;
}

/// Holds an object's progress callback, and carries what it throws around the library.
class Watch {
 public:
  template <class Setter, class Handle>
  void set(Setter setter, Handle *handle, std::function<Progress(double)> callback) {
    auto state = callback ? std::make_unique<State>(State{std::move(callback), nullptr}) : nullptr;
    detail::call(setter, handle, state ? &report : nullptr, state.get());
    state_ = std::move(state);
  }

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    try {
      detail::call(function, arguments...);
    } catch (const Error &error) {
      if (error.status() == ROIRISK_ERROR_CANCELLED && state_ && state_->thrown)
        std::rethrow_exception(std::exchange(state_->thrown, nullptr));
      throw;
    }
  }

  template <class T, class Function, class... Arguments>
  T fetch(Function function, Arguments... arguments) const {
    T value{};
    call(function, arguments..., &value);
    return value;
  }

 private:
  struct State {
    std::function<Progress(double)> callback;
    std::exception_ptr thrown;
  };

  static int32_t report(void *user, double done) noexcept {
    auto &state = *static_cast<State *>(user);
    try {
      return state.callback(done) == Progress::Continue ? ROIRISK_CONTINUE : ROIRISK_CANCEL;
    } catch (...) {
      state.thrown = std::current_exception();
      return ROIRISK_CANCEL;
    }
  }

  // On the heap, so that its address survives a move.
  std::unique_ptr<State> state_;
};

/// A move-only handle. One that is empty, or has been moved from, is false, and using it throws.
template <class T, void (*Free)(T *)>
class Owner {
 public:
  Owner() = default;
  /// Takes over a handle from the C interface.
  explicit Owner(T *handle) noexcept : handle_(handle) {}

  explicit operator bool() const noexcept { return handle_ != nullptr; }
  T *get() noexcept { return handle_.get(); }
  const T *get() const noexcept { return handle_.get(); }

 private:
  std::unique_ptr<T, Releaser<Free>> handle_;
};

}  // namespace detail
}  // namespace roirisk

#endif

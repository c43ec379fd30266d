// Why a study was not scored.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace plugin {

struct Cause {
  const char *name;
  uint16_t http_status;
};

inline constexpr Cause kBadRequest{"bad_request", 400};
inline constexpr Cause kNotFound{"not_found", 404};
inline constexpr Cause kAbsentSeries{"absent_series", 422};
inline constexpr Cause kAmbiguousSeries{"ambiguous_series", 422};
inline constexpr Cause kNoCandidates{"no_candidates", 422};
inline constexpr Cause kUnusableData{"unusable_data", 422};
inline constexpr Cause kInternal{"internal", 500};

/// `what()` may be logged, so it never quotes the study or the request. `detail` may, and goes to the caller alone.
struct Failure : std::runtime_error {
  Failure(Cause why, const std::string &message, std::string quoted = "")
      : std::runtime_error(message), cause(why), detail(std::move(quoted)) {}

  Cause cause;
  std::string detail;
  /// Orthanc's identifiers of the series or instances that could not be told apart.
  std::vector<std::string> rivals;
};

/// Call it inside a `catch`, to turn whatever was thrown into a `Failure`.
Failure current_failure();

}  // namespace plugin

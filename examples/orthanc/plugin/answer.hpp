// The JSON that a caller gets.
#pragma once

#include "archive.hpp"
#include "failure.hpp"

namespace plugin {

Json::Value answer_of(const ScoredStudy &study, const KeptReport &report);
Json::Value answer_of(const Failure &failure);

}  // namespace plugin

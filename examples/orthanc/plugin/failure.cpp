#include "failure.hpp"

#include <roirisk.hpp>

namespace plugin {

Failure current_failure() {
  try {
    throw;
  } catch (const Failure &failure) {
    return failure;
  } catch (const roirisk::Error &error) {
    // The library's messages name no patient.
    const bool is_ours = error.status() == ROIRISK_ERROR_INTERNAL || error.status() == ROIRISK_ERROR_OUT_OF_MEMORY;
    return {is_ours ? kInternal : kUnusableData, error.what()};
  } catch (const std::bad_alloc &) {
    return {kInternal, "Orthanc ran out of memory; try again when it is less busy"};
  } catch (const std::exception &error) {
    return {kInternal, "the plugin met a fault of its own; please report it", error.what()};
  }
}

}  // namespace plugin

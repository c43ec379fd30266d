// roirisk for C++17: move-only owners over roirisk.h, which documents each call.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// A failure throws roirisk::Error. Any threads may call an object's const members at once.
#ifndef ROIRISK_HPP
#define ROIRISK_HPP

#include "roirisk/dicom.hpp"
#include "roirisk/measuring.hpp"
#include "roirisk/phantom.hpp"
#include "roirisk/scoring.hpp"
#include "roirisk/studies.hpp"

#endif

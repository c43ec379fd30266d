// Draws the lesions that a panel shows, for a workstation that has no overlay of its own.
#pragma once

#include <QPainter>

#include "results_view.hpp"

namespace roirisk::qt {

/// Outlines each lesion that a slice cuts, in the colour of its call, with its name and risk in the margin. The slice
/// of so many `pixels` fills the painter's window. The `current` lesion is drawn bolder.
void draw_lesions(QPainter &painter, const Shown &shown, const Image &slice, QSize pixels, int current);

}  // namespace roirisk::qt

//! HTML reports and SVG figures.

//! Decodes image and segmentation files.

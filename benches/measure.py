"""Times ROI measurement through the C interface beside SimpleITK, on one thread, and compares their results.

pip install numpy SimpleITK && cargo build --release && python benches/measure.py [LIBRARY]

The volume is synthetic: 20 balls in 512 x 512 x 300 voxels of noise. Each side starts from images in its own memory.
"""

import ctypes
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import SimpleITK
from numpy.typing import NDArray

Table = NDArray[np.float64]
sitk: Any = SimpleITK
size, pointer = ctypes.c_size_t, ctypes.c_void_p

SHAPE = (300, 512, 512)
SPACING = (0.7, 0.7, 1.25)
ROIS, PASSES, GOAL = 20, 5, 2.0
UINT8, INT16, LPS = 2, 5, 1
FEATURES = 10
# Our columns for the mean, standard deviation, least and greatest value, and volume.
COMPARED = [1, 2, 3, 7, 0]


def phantom() -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    random = np.random.default_rng(0)
    labels = np.zeros(SHAPE, np.uint8)
    for roi in range(ROIS):
        radius = 5 + roi
        corner = (random.integers(0, 250), 20 + 120 * (roi % 4), 10 + 100 * (roi // 4))
        ball = ((np.indices((2 * radius + 1,) * 3) - radius) ** 2).sum(axis=0) <= radius**2
        labels[tuple(slice(start, start + len(ball)) for start in corner)][ball] = roi + 1
    return random.integers(-1000, 2000, SHAPE, np.int16), labels


def with_roirisk(library: ctypes.CDLL, voxels: NDArray[np.int16], labels: NDArray[np.uint8]) -> Table:
    def call(name: str, *arguments: object) -> None:
        if status := library[f"roirisk_{name}"](*arguments, None):
            sys.exit(f"roirisk_{name} returned status {status}")

    def make(name: str, *arguments: object) -> ctypes.c_void_p:
        handle = pointer()
        call(name, *arguments, ctypes.byref(handle))
        return handle

    affine = np.diag([*SPACING, 1.0])
    mask, image = (make("image_new", kind, *map(size, reversed(SHAPE))) for kind in (UINT8, INT16))
    for each in (mask, image):
        call("image_set_affine", each, LPS, pointer(affine.ctypes.data))
    segmentation = make("segmentation_new")
    call("segmentation_add_labels", segmentation, mask, pointer(labels.ctypes.data), size(labels.nbytes))
    measurement = make("measurement_new", segmentation, None, size(0), 0, ctypes.c_double(0))
    call("measurement_add", measurement, b"ct", image, pointer(voxels.ctypes.data), size(voxels.nbytes))
    measured = make("measurement_finish", measurement)
    features, xyz = np.empty((ROIS, FEATURES)), np.empty((ROIS, 3))
    call("measured_features", measured, pointer(features.ctypes.data), size(features.size))
    call("measured_xyz_mm", measured, pointer(xyz.ctypes.data), size(xyz.size))
    kinds = ["image", "image", "segmentation", "measurement", "measured"]
    for kind, handle in zip(kinds, [mask, image, segmentation, measurement, measured], strict=True):
        library[f"roirisk_{kind}_free"](handle)
    return np.hstack([features[:, COMPARED], xyz])


def with_simpleitk(image: Any, labels: Any, with_centroids: bool) -> Table:
    """LabelIntensityStatistics gives centroids too. LabelStatistics does not, and is timed in case it is faster."""
    if with_centroids:
        found = sitk.LabelIntensityStatisticsImageFilter()
        found.ComputePerimeterOff()
        found.Execute(labels, image)
    else:
        found = sitk.LabelStatisticsImageFilter()
        found.UseHistogramsOff()
        found.Execute(image, labels)

    def row(roi: int) -> list[float]:
        count = found.GetNumberOfPixels(roi) if with_centroids else found.GetCount(roi)
        deviation = np.sqrt(found.GetVariance(roi) * (count - 1) / count)
        values = [found.GetMean(roi), deviation, found.GetMinimum(roi), found.GetMaximum(roi), count * np.prod(SPACING)]
        return [*values, *(found.GetCentroid(roi) if with_centroids else ())]

    return np.array([row(roi + 1) for roi in range(ROIS)])


def timed(work: Callable[[], Table]) -> tuple[float, Table]:
    """The least CPU time in ms, and the result."""

    def once() -> tuple[float, Table]:
        start = time.process_time()
        table = work()
        return 1e3 * (time.process_time() - start), table

    return min((once() for _ in range(PASSES)), key=lambda run: run[0])


def main() -> None:
    library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "target/release/libroirisk.so")
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    voxels, labels = phantom()
    images = [sitk.GetImageFromArray(array) for array in (voxels, labels)]
    for image in images:
        image.SetSpacing(SPACING)
    ours, table = timed(partial(with_roirisk, library, voxels, labels))
    print(f"{ROIS} ROIs of {np.count_nonzero(labels)} voxels in all; SimpleITK {sitk.__version__}")
    print(f"{'roirisk':26}{ours:8.1f} ms")
    for name, with_centroids in [("LabelIntensityStatistics", True), ("LabelStatistics", False)]:
        theirs, expected = timed(partial(with_simpleitk, images[0], images[1], with_centroids))
        difference = np.abs(table[:, : expected.shape[1]] - expected).max()
        print(f"{name:26}{theirs:8.1f} ms  {theirs / ours:5.1f} times ours; largest difference {difference:.1e}")
        if not (difference < 1e-8 and theirs >= GOAL * ours):
            sys.exit(f"the results must agree, and roirisk must be {GOAL} times as fast")


if __name__ == "__main__":
    main()

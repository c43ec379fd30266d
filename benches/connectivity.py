"""Times connectivity through the C interface beside numpy.corrcoef, on one thread, and compares their results.

cargo build --release && python benches/connectivity.py [LIBRARY]
"""

import ctypes
import os
import sys
import time
from collections.abc import Callable
from functools import partial

PEARSON = 1
LAYOUTS = {"time by ROI": 1, "ROI by time": 2}
SHAPES = [(32, 176), (116, 200), (400, 1200)]
PASSES = 200


def fastest_ms(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return 1e3 * min(once() for _ in range(PASSES))


def check(status: int) -> None:
    if status != 0:
        sys.exit(f"roirisk returned status {status}")


def main() -> None:
    # BLAS reads these as numpy loads it.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
    import numpy as np

    library = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "target/release/libroirisk.so")
    size, pointer = ctypes.c_size_t, ctypes.c_void_p
    print("ROIs  time points  layout       roirisk ms  numpy ms  ratio  largest difference")
    for rois, time_points in SHAPES:
        names = (ctypes.c_char_p * rois)(*(str(roi).encode() for roi in range(rois)))
        handle = pointer()
        check(library.roirisk_connectivity_new(names, size(rois), None, size(0), PEARSON, ctypes.byref(handle), None))
        by_time = np.random.default_rng(0).normal(1000.0, 10.0, (time_points, rois))
        expected = np.asarray(np.corrcoef(by_time, rowvar=False))[np.triu_indices(rois, 1)]
        for (name, layout), series in zip(LAYOUTS.items(), [by_time, by_time.T.copy()], strict=True):
            found = np.full_like(expected, np.nan)
            arguments = (size(time_points), pointer(series.ctypes.data), layout, pointer(found.ctypes.data))
            correlate = partial(library.roirisk_connectivity_correlate, handle, *arguments, size(found.size), None)
            check(correlate())
            difference = np.abs(found - expected).max()
            ours, theirs = fastest_ms(correlate), fastest_ms(partial(np.corrcoef, series, rowvar=series is not by_time))
            print(f"{rois:4}  {time_points:11}  {name}  {ours:10.3f}  {theirs:8.3f}  {theirs / ours:5.1f}", end="")
            print(f"  {difference:.1e}")
            if not difference < 1e-12:
                sys.exit("the correlations differ from numpy's")
        library.roirisk_connectivity_free(handle)


if __name__ == "__main__":
    main()

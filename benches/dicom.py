"""Times `roirisk extract` on a folder of DICOM slices beside SimpleITK, on one thread, and compares their results.

pip install numpy pydicom python-gdcm SimpleITK && cargo build --release && python benches/dicom.py [COMMAND]

The series is synthetic: 300 slices of 512 x 512, a smooth body with noise. SimpleITK's time has its series reader, the
mask and its label statistics, but neither Python's start nor the search for the slices' order. Ours has the whole
process. roirisk decodes only the slices that an ROI reaches, so the second mask reaches them all.
"""

import csv
import io
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset, uid

sitk: Any = SimpleITK
COMMAND = sys.argv[1] if len(sys.argv) > 1 else "target/release/roirisk"
SHAPE, SPACING = (300, 512, 512), (0.7, 0.7, 1.25)
PASSES, GOAL = 3, 2.0
COMPRESS = """
import sys, gdcm
for source, target in zip(sys.argv[1::2], sys.argv[2::2]):
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(source)
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(target), writer.SetFile(reader.GetFile()), writer.SetImage(change.GetOutput())
    assert writer.Write()
"""


def write_series(plain: Path, packed: Path) -> None:
    random, series, pairs = np.random.default_rng(0), uid.generate_uid(), []
    body = 1000 * (((np.indices(SHAPE[1:]) - 256) ** 2).sum(axis=0) < 230**2)
    plain.mkdir()
    packed.mkdir()
    for k in range(SHAPE[0]):
        image = Dataset()
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        image.SOPClassUID, image.Modality, image.SeriesInstanceUID = uid.CTImageStorage, "CT", series
        image.ImagePositionPatient, image.ImageOrientationPatient = [0, 0, k * SPACING[2]], [1, 0, 0, 0, 1, 0]
        image.PixelSpacing, image.RescaleSlope, image.RescaleIntercept = list(SPACING[:2]), 1, -1024
        image.set_pixel_data((body + random.normal(100, 15, SHAPE[1:])).astype(np.uint16), "MONOCHROME2", 12)
        image.save_as(plain / f"{k:03}", enforce_file_format=True)
        pairs += [plain / f"{k:03}", packed / f"{k:03}"]
    # In a process of its own, since SimpleITK holds another GDCM.
    subprocess.run([sys.executable, "-c", COMPRESS, *pairs], check=True)


def write_mask(path: Path, depth: int) -> None:
    """Twenty boxes of this many slices."""
    labels = np.zeros(SHAPE, np.uint8)
    for roi in range(20):
        k, j, i = roi * (SHAPE[0] - depth) // 19, 100 + 80 * (roi % 4), 100 + 60 * (roi // 4)
        labels[k : k + depth, j : j + 30, i : i + 30] = roi + 1
    mask = sitk.GetImageFromArray(labels)
    mask.SetSpacing(SPACING)
    sitk.WriteImage(mask, path)


def with_roirisk(folder: Path, mask: Path) -> list[float]:
    table = subprocess.check_output([COMMAND, "extract", f"--map=ct={folder}", f"--mask={mask}"], text=True)
    return [float(row["ct_mean"]) for row in csv.DictReader(io.StringIO(table))]


def with_simpleitk(folder: Path, mask: Path) -> list[float]:
    reader, found = sitk.ImageSeriesReader(), sitk.LabelIntensityStatisticsImageFilter()
    reader.SetFileNames(sorted(map(str, folder.iterdir())))
    found.ComputePerimeterOff()
    found.Execute(sitk.ReadImage(mask), reader.Execute())
    return [found.GetMean(roi) for roi in found.GetLabels()]


def timed(work: Callable[[], list[float]]) -> tuple[float, NDArray[np.float64]]:
    """The least CPU time in ms, with that of child processes, and the result."""

    def used() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    def once() -> tuple[float, list[float]]:
        start, means = used(), work()
        return 1e3 * (used() - start), means

    milliseconds, means = min(once() for _ in range(PASSES))
    return milliseconds, np.array(means)


def main(work: Path) -> None:
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    folders, holds = [work / "uncompressed", work / "lossless JPEG"], True
    write_series(*folders)
    print(f"SimpleITK {sitk.__version__}")
    for depth in 5, 20:
        write_mask(mask := work / "mask.nrrd", depth)
        for folder in folders:
            (ours, found), (theirs, wanted) = (
                timed(partial(way, folder, mask)) for way in (with_roirisk, with_simpleitk)
            )
            reached = min(20 * depth, SHAPE[0])
            print(
                f"{folder.name:14} ROIs on {reached} slices {ours:6.0f} ms, against {theirs:6.0f}: {theirs / ours:.1f} times"
            )
            holds = holds and np.allclose(found, wanted, rtol=1e-9) and theirs >= GOAL * ours
    if not holds:
        sys.exit(f"the results must agree, and roirisk must be {GOAL} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

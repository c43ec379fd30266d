"""Times `roirisk extract --radiomics` beside pyradiomics and flash-radiomics, on one thread, and compares the values.

pip install 'numpy<2' setuptools wheel versioneer SimpleITK PyWavelets h5py scipy
pip install --no-build-isolation pyradiomics==3.0.1 flash-radiomics==1.0.0
cargo build --release && python benches/textures.py [COMMAND]

Each image is simulated: smoothed noise, with 20 voxels around one lumpy ball. A time is the least CPU time of one case
in three runs. It includes reading the files, but not starting the program.
"""

import csv
import importlib
import json
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
np, sitk, flash, pyradiomics = map(
    importlib.import_module, ["numpy", "SimpleITK", "flash_radiomics", "radiomics.featureextractor"]
)

COMMAND = sys.argv[1] if sys.argv[1:] else "target/release/roirisk"
CLASSES = dict.fromkeys(["shape", "firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm"])
IMAGES: dict[int, dict[str, Any]] = {
    107: {"Original": {}},
    1037: {"Original": {}, "Wavelet": {}, "LoG": {"sigma": [3.0, 5.0]}},
}
SIZES = [100, 1_000, 10_000, 100_000, 500_000]


def simulate(voxels: int, folder: Path) -> None:
    side = round(2 * (voxels * 3 / 4 / np.pi) ** (1 / 3)) + 40
    noise = sitk.GetImageFromArray(np.random.default_rng(voxels).normal(size=(side,) * 3))
    fine, coarse = (sitk.GetArrayFromImage(sitk.SmoothingRecursiveGaussian(noise, mm)) for mm in (0.8, 3))
    distance = np.linalg.norm(np.indices(fine.shape) - side / 2, axis=0) + coarse / coarse.std()
    inside = distance <= np.sort(distance, axis=None)[voxels - 1]
    for name, array in [("image", (500 + 100 * fine / fine.std()).astype("i2")), ("mask", inside.astype("u1"))]:
        image = sitk.GetImageFromArray(array)
        image.SetSpacing((0.8, 0.8, 2.0))
        sitk.WriteImage(image, folder / f"{name}.nrrd", useCompression=False)


def best(work: Callable[[], Any]) -> tuple[Any, float]:
    times = []
    for _ in range(3):
        start = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = work()
        times.append(time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)
    return result, min(times)


def peer(extractor: Any, folder: Path, writes: bool) -> Any:
    options = {"output_hdf5_path": str(folder / f"{time.time_ns()}.h5")} if writes else {}
    return extractor.execute(*(sitk.ReadImage(folder / name) for name in ("image.nrrd", "mask.nrrd")), **options)


def model_of(row: dict[str, str], names: list[str], folder: Path) -> str:
    """A model of these columns, trained on noise, with the row's recipe."""
    rng, table, model = np.random.default_rng(0), folder / "table.csv", folder / f"{time.time_ns()}.model"
    records = {name: row[name] for name in ("roi_recipe", "diagnostics_Configuration_Settings")}
    rows = [{"patient": at, "label": at % 2} | {name: rng.normal() for name in names} | records for at in range(99)]
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(own.values() for own in rows)])
    options = ["--method", "lda", "--no-validation"]
    subprocess.run([COMMAND, "train", table, "-o", model, *options], check=True, capture_output=True)
    return str(model)


def main(folder: Path) -> None:
    file, cases = str(folder / "params.yaml"), folder / "cases.csv"
    print("| Voxels | Features | pyradiomics | flash-radiomics | roirisk | Times the quicker | Off by over 0.1% |")
    for voxels in SIZES:
        simulate(voxels, folder)
        for features, images in IMAGES.items():
            Path(file).write_text(
                json.dumps({"setting": {"binWidth": 25}, "imageType": images, "featureClass": CLASSES})
            )
            want, slow = best(partial(peer, pyradiomics.RadiomicsFeatureExtractor(file), folder, False))
            quick = best(partial(peer, flash.RadiomicsFeatureExtractor(file, backend="cpu"), folder, True))[1]
            copies = 20 if voxels < 100_000 else 2
            cases.write_text("patient,mask,m\n" + "".join(f"{at},mask.nrrd,image.nrrd\n" for at in range(copies)))
            arguments = [COMMAND, "--threads", "1", "extract", "--cases", str(cases), "--radiomics", file]
            table, ours = best(partial(subprocess.check_output, arguments, text=True))
            got, ours = next(csv.DictReader(table.splitlines())), ours / copies
            names = [name for name in want if not name.startswith("diagnostics")]
            off = sum(not np.isclose(float(got[f"m_{name}"]), float(want[name]), 1e-3, 1e-9) for name in names)
            times = " | ".join(f"{1e3 * seconds:,.1f} ms" for seconds in (slow, quick, ours))
            print(f"| {voxels:,} | {features:,} | {times} | {min(slow, quick) / ours:.0f} | {off} |", flush=True)
        # Spread evenly, the ten need almost every filtered image.
        arguments[-2:] = "--model", model_of(got, [f"m_{name}" for name in names[:: len(names) // 9]], folder)
        ours = best(partial(subprocess.check_output, arguments))[1] / copies
        print(f"| {voxels:,} | a model's 10 | | | {1e3 * ours:,.1f} ms | | |", flush=True)


logging.disable(logging.CRITICAL)
sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))

"""Trains on simulated patients, whose images are measured by the same code as the plugin's."""

from itertools import groupby
from pathlib import Path

import numpy as np

from .phantom import MAPS, SITES, Phantom, Values, paint
from .tools import Table, roirisk, write_table

PATIENTS = 80
CLASSES = "normal", "tumour"


def write_nrrd(path: Path, voxels: Values, phantom: Phantom) -> str:
    (x, y, z), (left, top, bottom) = phantom.spacing, phantom.origin
    slices, rows, columns = voxels.shape
    header = (
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {columns} {rows} {slices}\nencoding: raw\nendian: little\n"
        f"space: left-posterior-superior\nspace directions: ({x},0,0) (0,{y},0) (0,0,{z})\n"
        f"space origin: ({left},{top},{bottom})\n\n"
    )
    path.write_bytes(header.encode() + voxels.astype("<f4").tobytes())
    return path.name


def simulate_cohort(folder: Path) -> Table:
    """Gives a labelled row of measurements for each lesion."""
    simulated = roirisk("simulate", "--patients", str(PATIENTS), "--rois", f"2,{len(SITES)}")
    cases = []
    for seed, (patient, rows) in enumerate(groupby(simulated, lambda row: row["patient"])):
        lesions = [np.array([float(row[name]) for name in MAPS]) for row in rows]
        phantom = paint(lesions, side=48, slices=3, seed=seed)
        labels = np.tensordot(np.arange(1.0, len(lesions) + 1), np.array(phantom.lesions), axes=1)
        images = {"mask": labels, **phantom.maps}
        files = {name: write_nrrd(folder / f"{patient}-{name}.nrrd", images[name], phantom) for name in images}
        cases.append({"patient": patient, **files})
    maps = [f"--map={name}={name}" for name in MAPS]
    measured = roirisk("extract", "--cases", write_table(folder / "cases.csv", cases), *maps)
    label_of = {(row["patient"], row["roi"]): CLASSES[int(row["label"])] for row in simulated}
    return [{**row, "label": label_of[row["patient"], row["roi"]]} for row in measured]


def train_model(cohort: Table, model: Path, *options: str, features: str = "*_mean") -> Path:
    roirisk(
        "train",
        write_table(model.with_suffix(".csv"), cohort),
        f"--output={model}",
        f"--features={features}",
        f"--positive={CLASSES[1]}",
        "--method=separable",
        "--name=Synthetic liver perfusion",
        "--intended-use=Demonstration only: it was trained on simulated patients.",
        *options,
    )
    return model

"""Writes simulated studies and models for the panel. No patient is behind them. Usage: synthetic.py COMMAND FOLDER"""

import csv
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from demo.phantom import MAPS, NORMAL, TUMOUR, Phantom, Values, paint
from demo.study import make_segmentation, make_study
from pydicom import Dataset

PATIENTS = 300


class Lesion(NamedTuple):
    name: str
    x: float
    y: float
    radius: float
    likeness: float | Values
    """How far its values lie from normal liver's, at 0, towards a tumour's, at 1."""


DEMONSTRATION = [
    Lesion("Lesion 1", -62, -62, 17, 1.3),
    Lesion("Lesion 2", 32, -52, 13, -0.3),
    Lesion("Lesion 3", -112, -14, 15, 0.55),
    Lesion("Lesion 4", -26, -8, 12, 0.25),
    Lesion("Lesion 5", -82, 46, 14, 0.7),
]

# Twenty lesions, close together, with long and awkward names. One is unlike any other, and two overlap.
CROWDED = [
    Lesion(
        f"Lesion {at + 1}, segment VIII, beside the middle hepatic vein",
        -112 + 17 * (at % 5),
        -40 + 17 * (at // 5),
        7,
        at % 7 / 5,
    )
    for at in range(17)
] + [
    Lesion("<b>Läsion</b> & 病変_with_no_space_in_its_very_long_name_at_all_0123456789", -78, 11, 7, 0.5),
    Lesion("Odd one", -55, 11, 7, np.array([2.0, 14.0, -1.5, 2.5, -0.5])),
    Lesion("Odd one's neighbour", -45, 13, 5, 0.1),
]


def values_of(likeness: float | Values) -> Values:
    """The hepatic arterial fraction is in percent."""
    values: Values = np.exp(NORMAL + likeness * (TUMOUR - NORMAL)) * [1, 1, 1, 1, 100]
    return values


def phantom_of(lesions: list[Lesion]) -> Phantom:
    phantom, random = paint([], side=256, slices=21, seed=0), np.random.default_rng(0)
    z, y, x = (
        phantom.origin[2 - at] + phantom.spacing[2 - at] * i for at, i in enumerate(np.indices(phantom.liver.shape))
    )
    for lesion in lesions:
        mask = (x - lesion.x) ** 2 + (y - lesion.y) ** 2 + z**2 <= lesion.radius**2
        phantom.lesions.append(mask)
        for name, value in zip(MAPS, values_of(lesion.likeness), strict=True):
            phantom.maps[name][mask] = value * random.normal(1, 0.06, mask.sum())
    return phantom


def tilt(image: Dataset, degrees: float) -> None:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    image.ImagePositionPatient = (turn @ np.array(image.ImagePositionPatient)).round(6).tolist()
    image.ImageOrientationPatient = turn.T[:2].ravel().round(9).tolist()


def write_study(folder: Path, lesions: list[Lesion], patient: str, degrees: float = 0) -> None:
    phantom = phantom_of(lesions)
    maps = make_study(phantom).maps
    for name, series in maps.items():
        (folder / name).mkdir(parents=True)
        for image in series:
            image.PatientName, image.PatientID = f"Synthetic^{patient}", patient.upper()
            tilt(image, degrees)
            image.save_as(folder / name / f"{image.InstanceNumber}.dcm", enforce_file_format=True)
    masks = {lesion.name[:64]: mask for lesion, mask in zip(lesions, phantom.lesions, strict=True)}
    make_segmentation(maps["bf"], masks).save_as(folder / "lesions.dcm")


def write_cohort(path: Path) -> None:
    """A patient's lesions tend to be of one kind, and the two kinds overlap in every map."""
    random = np.random.default_rng(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["patient", "label", *(f"{name}_mean" for name in MAPS), "age", "margin"])
        for patient in range(PATIENTS):
            burden = random.normal()
            age = round(62 + 5 * burden + random.normal(0, 8))
            for _ in range(random.integers(2, 8)):
                is_tumour = 1.2 * burden + random.normal() > 0.3
                values = values_of(is_tumour + random.normal(0, 0.5)) * random.lognormal(0, 0.1, len(MAPS))
                margin = "irregular" if random.random() < (0.7 if is_tumour else 0.25) else "smooth"
                table.writerow([patient, "tumour" if is_tumour else "benign", *values, age, margin])


def main(command: Path, folder: Path) -> None:
    def roirisk(*arguments: str) -> str:
        done = subprocess.run(
            [command.resolve(), *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    write_study(folder / "study", DEMONSTRATION, "Phantom")
    write_study(folder / "crowded", CROWDED, "Crowded", degrees=20)
    write_cohort(folder / "cohort.csv")
    card = ["--name=Synthetic liver perfusion", "--intended-use=They were simulated: for demonstration only."]
    for model, features in ("perfusion", "*_mean"), ("clinical", "*_mean,age,margin"):
        options = [f"--output={model}.model", f"--features={features}", "--positive=tumour", "--method=field"]
        roirisk("train", "cohort.csv", *options, *card)

    # What the command says of the first study, for the tests to find on the screen.
    maps = [f"--map={name}=study/{name}" for name in MAPS]
    rows = roirisk("extract", "--model=perfusion.model", "--mask=study/lesions.dcm", *maps).splitlines()
    for name, model, header, third, others in [
        ("before", "perfusion", "known", "", ""),
        ("after", "perfusion", "known", "tumour", ""),
        ("clinical", "clinical", "age,margin", "75,irregular", "75,smooth"),
    ]:
        cells = [header, others, others, third, others, others]
        (folder / "rois.csv").write_text("".join(f"{row},{more}\n" for row, more in zip(rows, cells, strict=True)))
        (folder / f"{name}.csv").write_text(roirisk("score", f"{model}.model", "rois.csv", "--intervals"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

"""Prints the held-out log loss of the default model beside per-ROI classifiers, on the same patient-grouped folds.

pip install numpy pandas scikit-learn lightgbm && cargo build --release && python benches/accuracy.py [ROIRISK]
"""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer

Classifier = Callable[[pd.DataFrame, pd.DataFrame], NDArray[np.float64]]

ROOT = Path(__file__).resolve().parent.parent
COMMAND = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target/release/roirisk")
ROLES = ["patient", "roi", "x", "y", "z", "label"]
SIMULATIONS = {
    "Simulated: alike within a class": "--rois 4,10",
    "Simulated: alike when near": "--rois 4,10 --correlation exponential --rho 20",
    "Simulated: one patient effect": "--rois 4,10 --shared",
    "Simulated: independent": "--rois 4,10 --correlation independent",
}


def roirisk(*arguments: str, table: pd.DataFrame | None = None) -> str:
    text: str = "" if table is None else table.to_csv(index=False)
    return subprocess.run([COMMAND, *arguments], input=text, capture_output=True, text=True, check=True).stdout


def ours(*options: str) -> Classifier:
    def risks(training: pd.DataFrame, held_out: pd.DataFrame) -> NDArray[np.float64]:
        with tempfile.TemporaryDirectory() as folder:
            model = str(Path(folder) / "model")
            roirisk("train", "-", "-o", model, "--no-validation", *options, table=training)
            return np.asarray(pd.read_csv(io.StringIO(roirisk("score", model, "-", table=held_out)))["risk"])

    return risks


def peer(estimator: Any) -> Classifier:
    def risks(training: pd.DataFrame, held_out: pd.DataFrame) -> NDArray[np.float64]:
        estimator.fit(training.drop(columns=ROLES), training["label"])
        return np.asarray(estimator.predict_proba(held_out.drop(columns=ROLES))[:, 1])

    return risks


def held_out_loss(classifier: Classifier, table: pd.DataFrame) -> float:
    risks = np.empty(len(table))
    for training, held_out in GroupKFold(5, shuffle=True, random_state=0).split(table, groups=table["patient"]):
        risks[held_out] = classifier(table.iloc[training], table.iloc[held_out])
    return float(log_loss(table["label"], risks.clip(1e-6, 1 - 1e-6)))


def main() -> None:
    classifiers = {
        "roirisk": ours(),
        "`separable --plain`": ours("--method", "separable", "--plain"),
        "LDA": peer(LinearDiscriminantAnalysis()),
        "Logistic": peer(make_pipeline(PowerTransformer(), LogisticRegression())),
        "LightGBM": peer(LGBMClassifier(n_estimators=200, learning_rate=0.03, num_leaves=8, n_jobs=1, verbose=-1)),
    }
    tables = {"Lung nodules": pd.read_csv(ROOT / "examples/data/lidc_nodules.csv")}
    for name, options in SIMULATIONS.items():
        tables[name] = pd.read_csv(io.StringIO(roirisk("simulate", "--patients", "200", *options.split())))
    print("| Table |", " | ".join(classifiers), "|\n|---|" + "---|" * len(classifiers))
    for name, table in tables.items():
        print(f"| {name} |", " | ".join(f"{held_out_loss(each, table):.3f}" for each in classifiers.values()), "|")


if __name__ == "__main__":
    main()

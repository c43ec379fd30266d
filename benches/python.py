"""Times the Python package beside scikit-learn's predict_proba, on the lung nodules and on one thread.

pip install '.[pandas,sklearn]' && python benches/python.py

Each pair gets the same numbers in the same container. roirisk has the default model and scores jointly; the peer is
LDA, which scores each row alone. It fails unless one patient is scored at least twice as fast in every way.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from roirisk.estimator import RoiClassifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

GOAL, ROIS, LARGE = 2.0, 4, 1_000_000
Call = Callable[[], object]


def compare(name: str, ours: Call, peer: Call, passes: int) -> float:
    """Prints the least time of each, taken in turns, and gives the speed-up."""
    best = [np.inf, np.inf]
    for _ in range(passes):
        for side, call in enumerate([ours, peer]):
            start = time.perf_counter()
            call()
            best[side] = min(best[side], time.perf_counter() - start)
    print(f"{name:<52}{best[0] * 1e6:>14,.1f}{best[1] * 1e6:>16,.1f}{best[1] / best[0]:>10.2f}")
    return best[1] / best[0]


def main() -> int:
    nodules = pd.read_csv(Path(__file__).parents[1] / "examples/data/lidc_nodules.csv").dropna(subset="label")
    names = list(nodules.columns[6:])
    estimator = RoiClassifier(threads=1).fit(nodules[["patient", *names]], nodules.label)
    on_arrays = RoiClassifier(threads=1, columns=names).fit(nodules[names].to_numpy(), nodules.label, nodules.patient)
    model, scorer = estimator.model_, estimator.model_.scorer(names)
    lda = LinearDiscriminantAnalysis().fit(nodules[names].to_numpy(), nodules.label)
    named_lda = LinearDiscriminantAnalysis().fit(nodules[names], nodules.label)
    print("Model:", ", ".join(part["name"] for part in model.card["candidates"] if part["weight"] > 0))
    print(f"{'':<52}{'roirisk (µs)':>14}{'sklearn (µs)':>16}{'speed-up':>10}")

    sizes = nodules.groupby("patient").patient.transform("size")
    frame = nodules[sizes == ROIS].head(ROIS)[names]
    array, groups, with_patient = np.ascontiguousarray(frame), np.zeros(ROIS), frame.assign(patient="P")
    by_array: Call = lambda: lda.predict_proba(array)
    by_frame: Call = lambda: named_lda.predict_proba(frame)
    ways: list[tuple[str, Call, Call]] = [
        ("Scorer.risks, array", lambda: scorer.risks(array), by_array),
        ("Model.score, array", lambda: model.score(array, columns=names, one_patient=True), by_array),
        ("Model.score, frame", lambda: model.score(frame, one_patient=True), by_frame),
        ("RoiClassifier.predict_proba, array", lambda: on_arrays.predict_proba(array, groups), by_array),
        ("RoiClassifier.predict_proba, frame", lambda: estimator.predict_proba(with_patient), by_frame),
    ]
    least = min(compare(f"{ROIS} ROIs: {name}", ours, peer, 2000) for name, ours, peer in ways)

    rows = np.arange(LARGE)
    features = nodules[names].iloc[rows % len(nodules)]
    large = features.assign(
        patient=pd.factorize(nodules.patient)[0][rows % len(nodules)] + rows // len(nodules) * LARGE
    )
    ours, peer = (lambda: model.score(large, threads=1)), (lambda: named_lda.predict_proba(features))
    compare(f"{LARGE:,} ROIs (the table repeated): Model.score", ours, peer, 3)
    return 0 if least >= GOAL else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())

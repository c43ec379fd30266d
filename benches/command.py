"""Times the command from file to file, beside pandas and scikit-learn's LDA on the same files.

pip install numpy pandas scikit-learn && cargo build --release && python benches/command.py [ROIRISK] [PART...]

The parts are rows, options, wide and training. The tables are simulated. Each figure is the least of a few passes.
Ours includes starting the process and loading the model; the peer's leaves out starting Python and its imports.
It needs GNU time, for the peak memory.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped,unused-ignore]
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis  # type: ignore[import-untyped,unused-ignore]

PASSES = 3
IDENTIFIERS = ["patient", "roi", "label"]


@dataclass
class Bench:
    command: Path
    folder: Path

    def table(self, patients: int, rois: int, features: int = 5) -> Path:
        """Each row is a patient effect, plus noise, plus a shift if it is positive."""
        path = self.folder / f"{patients}x{rois}x{features}.csv"
        if not path.exists():
            random, rows = np.random.default_rng(patients), patients * rois
            labels = random.random(rows) < 0.4
            values = random.normal(size=(patients, features)).repeat(rois, axis=0) + random.normal(
                size=(rows, features)
            )
            values += 10 + labels[:, None] * 2 / np.sqrt(features)
            numbers = np.column_stack([np.arange(rows) // rois, np.arange(rows) % rois, labels, values])
            header = ",".join(IDENTIFIERS + [f"f{feature}" for feature in range(features)])
            np.savetxt(path, numbers, "case-%d,r%d,%d" + ",%.7g" * features, header=header, comments="")
        return path

    def run(self, *arguments: object, passes: int = PASSES) -> tuple[float, str]:
        """The least wall time, and a line with it, the least processor time and the peak memory."""
        usage, walls, processors = self.folder / "usage", [], []
        timed = ["time", "-f", "%U %S %M", "-o", usage, self.command, *arguments]
        for _ in range(passes):
            with (self.folder / "ours.csv").open("w") as out:
                start = time.perf_counter()
                done = subprocess.run(list(map(str, timed)), stdout=out, stderr=subprocess.PIPE, text=True, check=False)
                walls.append(time.perf_counter() - start)
            if done.returncode:
                sys.exit(done.stderr)
            user, system, kilobytes = map(float, usage.read_text().split())
            processors.append(user + system)
        return min(walls), f"{min(walls):7.3f} s {min(processors):6.2f} s CPU {kilobytes / 1024:5.0f} MB"

    def model(self, table: Path, method: str) -> Path:
        path = self.folder / f"{table.stem}-{method}.model"
        self.run("train", table, "-o", path, "--method", method, "--no-validation", passes=1)
        return path

    def compare(self, title: str, peer: Callable[[], object], *arguments: object) -> None:
        (ours, line), (theirs, processor) = self.run(*arguments), least(peer)
        ratio = f"{theirs / ours:.1f} times as long"
        print(f"{title:46} {line}   peer {theirs:7.3f} s {processor:6.2f} s CPU, {ratio}", flush=True)


def least(work: Callable[[], object]) -> tuple[float, float]:
    """The least wall time and the least processor time."""
    walls, processors = [], []
    for _ in range(PASSES):
        start, used = time.perf_counter(), time.process_time()
        work()
        walls.append(time.perf_counter() - start)
        processors.append(time.process_time() - used)
    return min(walls), min(processors)


def peer_train(table: Path) -> Any:
    frame = pd.read_csv(table)
    return LinearDiscriminantAnalysis().fit(frame.drop(columns=IDENTIFIERS).to_numpy(), frame["label"])


def peer_score(model: Any, table: Path) -> None:
    frame = pd.read_csv(table)
    risks = model.predict_proba(frame.drop(columns=IDENTIFIERS).to_numpy())[:, 1]
    results = frame[["patient", "roi"]].assign(label=risks > 0.5, risk=risks)
    results.to_csv(table.with_name("theirs.csv"), index=False)


def rows(bench: Bench) -> None:
    cohort = bench.table(500, 4)
    peer = peer_train(cohort)
    for method in ["lda", "shared", "additive"]:
        model = bench.model(cohort, method)
        for table, size in [(bench.table(25, 4), "100"), (bench.table(250_000, 4), "1,000,000")]:
            bench.compare(f"score {size} rows, {method}", partial(peer_score, peer, table), "score", model, table)


def options(bench: Bench) -> None:
    for method, sizes in [("shared", [(25_000, 4), (10, 200)]), ("separable", [(2_500, 4), (10, 12), (1, 40)])]:
        model = bench.model(bench.table(200, 4), method)
        for patients, rois in sizes:
            for option in [[], ["--per-patient"], ["--explain"], ["--biopsy-value"]]:
                title = " ".join([f"{method}, {patients:,} x {rois} ROIs", *option])
                print(f"{title:46} {bench.run('score', model, bench.table(patients, rois), *option)[1]}", flush=True)


def wide(bench: Bench) -> None:
    table = bench.table(200, 1, 76_000)
    model, peer = bench.model(table, "lda-bayes"), peer_train(table)
    bench.compare("score 200 rows of 76,000 features", partial(peer_score, peer, table), "score", model, table)
    arguments = ["train", table, "-o", model, "--method", "lda-bayes", "--no-validation"]
    bench.compare("train lda-bayes on them", partial(peer_train, table), *arguments)


def training(bench: Bench) -> None:
    table = bench.table(250_000, 4)
    for form in [["--plain"], []]:
        arguments = ["train", table, "-o", bench.folder / "big.model", "--method", "lda", "--no-validation", *form]
        bench.compare(" ".join(["train lda on 1,000,000 rows", *form]), partial(peer_train, table), *arguments)


def main() -> None:
    parts = {part.__name__: part for part in [rows, options, wide, training]}
    chosen = [argument for argument in sys.argv[1:] if argument in parts]
    command = next((argument for argument in sys.argv[1:] if argument not in parts), "target/release/roirisk")
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen or parts:
            parts[name](Bench(Path(command).resolve(), Path(folder)))


if __name__ == "__main__":
    main()

"""The keywords. They are the command's options, and `None` stands for the default."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np

from ._table import Table, text, to_columns

if TYPE_CHECKING:
    from ._model import Model

Method: TypeAlias = Literal[
    "auto", "field", "separable", "shared", "additive", "lda", "qda", "naive-bayes", "lda-bayes"
]
Kernel: TypeAlias = Literal["independent", "compound", "exponential", "spherical", "circular"]
Inference: TypeAlias = Literal["full", "empirical"]
Names: TypeAlias = str | Sequence[str]
Codes: TypeAlias = float | str | Sequence[float | str]
Rival: TypeAlias = "str | Mapping[str, Model | Names]"


class TableOptions(TypedDict, total=False):
    patient: str | None
    row_per_patient: bool
    exam: str | None
    roi: str | None
    xyz: Sequence[str] | None
    join: "Table | list[Table] | None"
    on: Mapping[str, str] | None
    ignore_setting: Names | None
    missing: Codes | None
    alpha: float | None
    threshold: float | None
    seed: int
    threads: int | None
    progress: Callable[[float], object] | None


class ScorerOptions(TypedDict, total=False):
    prevalence: float | None
    engine: Literal["auto", "exact", "approximate"]
    seed: int


class ReportOptions(ScorerOptions, total=False):
    alpha: float | None
    outline_map: str | None
    time: str | None
    """Local, as YYYYMMDDHHMMSS. The default is the time in UTC."""


class ScoreOptions(TableOptions, ScorerOptions, total=False):
    one_patient: bool
    known: str | None
    per_patient: bool
    intervals: bool
    explain: bool
    biopsy_value: bool
    refused: Literal["raise", "flag"]


class CohortOptions(TableOptions, total=False):
    label: str | None
    positive: Codes | None
    negative: Codes | None
    labels: "Table | None"
    group: str | None
    features: Names | None
    categories: Names | None
    drop: Names | None
    no_coordinates: bool


class MethodOptions(CohortOptions, total=False):
    method: Method
    plain: bool
    correlation: Kernel | None
    inference: Inference
    rho: float | None
    rho_prior: tuple[float, float]
    sensitivity: float | None
    subsets: Mapping[str, Names] | None
    forward: int | None
    real_value: float | Sequence[float] | None


class TrainOptions(MethodOptions, total=False):
    name: str
    version: str
    intended_use: str
    units: Mapping[str, str] | None
    validate: bool


class AdaptOptions(CohortOptions, total=False):
    version: str


class FigureOptions(CohortOptions, total=False):
    alphas: Sequence[float] | None
    resamples: int | None
    by: Names | None
    against: "Rival | Sequence[Rival] | None"
    describe: bool
    report: str | os.PathLike[str] | None


class TestOptions(FigureOptions, total=False):
    prevalence: float | None


class EvaluateOptions(MethodOptions, FigureOptions, total=False):
    folds: int | Literal["loo"]
    repeats: int
    compare: bool


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _texts(codes: Codes) -> list[str]:
    return [text(code) for code in np.asarray(codes, dtype=object).ravel()]


def _rivals(against: Any) -> tuple[list[str], list[tuple[str, object]], list[tuple[str, list[str]]]]:
    """The columns, the named models and the named subsets of features."""
    rivals = against if isinstance(against, list | tuple) else [against]
    if not all(isinstance(rival, str | Mapping) for rival in rivals):
        raise TypeError("`against` takes a column's name, or a dict that names models or lists of features")
    named = [pair for rival in rivals if not isinstance(rival, str) for pair in rival.items()]
    return (
        [rival for rival in rivals if isinstance(rival, str)],
        [(name, rival._model) for name, rival in named if hasattr(rival, "_model")],
        [(name, listed(rival)) for name, rival in named if not hasattr(rival, "_model")],
    )


_LEAVE_ONE_OUT = 2**64 - 1

_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "xyz": listed,
    "ignore_setting": listed,
    "features": listed,
    "categories": listed,
    "drop": listed,
    "by": listed,
    "against": _rivals,
    "missing": _texts,
    "real_value": lambda values: np.ravel(values).tolist(),
    "positive": lambda labels: ",".join(_texts(labels)),
    "negative": lambda labels: ",".join(_texts(labels)),
    "join": lambda sheets: [to_columns(sheet) for sheet in (sheets if isinstance(sheets, list) else [sheets])],
    "on": lambda pairs: list(pairs.items()),
    "labels": to_columns,
    "subsets": lambda subsets: [(name, listed(features)) for name, features in subsets.items()],
    "units": lambda units: list(units.items()),
    "folds": lambda folds: _LEAVE_ONE_OUT if folds == "loo" else folds,
}


def native(options: Mapping[str, object]) -> dict[str, object]:
    """In the types that the native module takes. It refuses a keyword that it does not know."""
    return {
        name: _CONVERSIONS[name](value) if value is not None and name in _CONVERSIONS else value
        for name, value in options.items()
    }

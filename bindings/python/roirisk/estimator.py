"""A scikit-learn classifier that scores each patient's rows together."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score

from . import _native
from ._errors import ColumnError, Error, warn
from ._model import Model, score_columns
from ._options import Codes, Inference, Kernel, Method, Names, native
from ._table import Coded, Columns, Floats, Table, text, to_columns

__all__ = ["RoiClassifier"]

_TARGET = "(y)"


class RoiClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Each row's patient is in the column `patient` of X, or else in the argument `groups`.

    scikit-learn passes no groups to `predict`, so in cross-validation the patient must be a column of X.
    `columns` names the columns of a matrix, which are otherwise x0, x1, ... The rest are keywords of `roirisk.train`.
    """

    def __init__(
        self,
        method: Method = "auto",
        *,
        patient: str = "patient",
        row_per_patient: bool = False,
        columns: Sequence[str] | None = None,
        exam: str | None = None,
        roi: str | None = None,
        xyz: Sequence[str] | None = None,
        no_coordinates: bool = False,
        features: Names | None = None,
        categories: Names | None = None,
        drop: Names | None = None,
        positive: str | float | None = None,
        missing: Codes | None = None,
        real_value: float | Sequence[float] | None = None,
        plain: bool = False,
        correlation: Kernel | None = None,
        inference: Inference = "full",
        rho: float | None = None,
        rho_prior: tuple[float, float] = (1.0, 1.0),
        alpha: float | None = None,
        sensitivity: float | None = None,
        subsets: Mapping[str, Names] | None = None,
        forward: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.method = method
        self.patient = patient
        self.row_per_patient = row_per_patient
        self.columns = columns
        self.exam = exam
        self.roi = roi
        self.xyz = xyz
        self.no_coordinates = no_coordinates
        self.features = features
        self.categories = categories
        self.drop = drop
        self.positive = positive
        self.missing = missing
        self.real_value = real_value
        self.plain = plain
        self.correlation = correlation
        self.inference = inference
        self.rho = rho
        self.rho_prior = rho_prior
        self.alpha = alpha
        self.sensitivity = sensitivity
        self.subsets = subsets
        self.forward = forward
        self.seed = seed
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = not self.plain
        return tags

    def fit(self, X: Table, y: ArrayLike, groups: ArrayLike | None = None) -> "RoiClassifier":
        """Leaves a `roirisk.Model` in `model_`. Its card has no held-out figures."""
        if any(text(label) == "" for label in np.asarray(y, dtype=object).ravel()):
            raise Error("y has a missing label; leave that row out, or use `roirisk.train`")
        table, options = self._read(X, groups), self.get_params()
        del options["columns"]
        options |= self._roles() | {"label": _TARGET, "validate": False}
        model, notes = _native.train(_beside(table, _TARGET, y), native(options))
        warn(notes)
        classes = np.unique(np.asarray(y))
        spelled = [text(label).strip().removesuffix(".0") for label in classes]
        if sorted(spelled) != sorted(model.classes()):
            raise Error(f"y has the classes {spelled}; use two, and spell each in one way")
        self.model_, self.classes_, self.n_features_in_ = Model(model), classes, _width(X)
        self._positive = spelled.index(model.classes()[1])
        return self

    def predict_proba(self, X: Table, groups: ArrayLike | None = None) -> Floats:
        """A column for each of `classes_`. A row with nothing measured has NaN."""
        risk = self._score(X, groups)["risk"]
        chances = np.empty((len(risk), 2))
        chances[:, self._positive], chances[:, 1 - self._positive] = risk, 1 - risk
        return chances

    def predict(self, X: Table, groups: ArrayLike | None = None) -> NDArray[Any]:
        """The class of least expected loss at the model's alpha."""
        positive = self._score(X, groups)["positive"]
        if np.isnan(positive).any():
            raise Error(f"row {np.isnan(positive).argmax()} has nothing measured or encloses other ROIs; leave it out")
        return np.asarray(self.classes_[np.where(positive == 1, self._positive, 1 - self._positive)])

    def score(
        self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> float:
        """The accuracy."""
        return float(accuracy_score(y, self.predict(X, groups), sample_weight=sample_weight))

    def _roles(self) -> dict[str, object]:
        patient = None if self.row_per_patient else self.patient
        roles = {"patient": patient, "row_per_patient": self.row_per_patient, "exam": self.exam, "roi": self.roi}
        return {**roles, "xyz": self.xyz, "missing": self.missing, "seed": self.seed, "threads": self.threads}

    def _score(self, X: Table, groups: ArrayLike | None) -> dict[str, Any]:
        if not hasattr(self, "model_"):
            raise NotFittedError("this RoiClassifier is not fitted; call `fit` first")
        if _is_matrix(X) and _width(X) != self.n_features_in_:
            raise ColumnError(f"X has {_width(X)} columns, and had {self.n_features_in_} in `fit`; pass the same ones")
        raw = score_columns(self.model_, self._read(X, groups), native(self._roles()))
        warn(raw["notes"])
        return raw

    def _read(self, X: Any, groups: ArrayLike | None) -> Columns:
        """X, with a column of patients unless each row is another."""
        columns = self.columns
        if columns is None and _is_matrix(X):
            columns = [f"x{at}" for at in range(_width(X))]
        table = to_columns(X, columns)
        wanted = self.patient.strip().lower()
        places = [at for at, name in enumerate(table[0]) if name.strip().lower() == wanted]
        if self.row_per_patient:
            if places or groups is not None:
                raise Error("`row_per_patient` would ignore the patients that were given; leave out one or the other")
            return table
        if groups is None:
            if places:
                return table
            raise ColumnError(
                f"X has no column {self.patient!r} and there are no `groups`, so the rows' patients are unknown. "
                "scikit-learn's cross-validation passes no groups to an estimator, so keep the patient as a column of "
                "X and name it with `patient`. If no two rows are of one patient, set `row_per_patient`"
            )
        if not places:
            return _beside(table, self.patient, groups)
        if _cells(table, places[0]) != _cells(to_columns({"groups": groups}), 0):
            raise Error(f"`groups` differs from the column {self.patient!r}; give the patients in only one of them")
        return table


def _is_matrix(table: object) -> bool:
    return isinstance(table, list | tuple) or (isinstance(table, np.ndarray) and not table.dtype.names)


def _width(table: Any) -> int:
    return len(table) if isinstance(table, Mapping) else int(np.shape(table)[-1])


def _beside(table: Columns, name: str, values: ArrayLike) -> Columns:
    names, blocks = to_columns({name: values})
    return table[0] + names, table[1] + blocks


def _cells(table: Columns, place: int) -> list[str]:
    columns = [column for block in table[1] for column in ([block] if isinstance(block, Coded) else list(block.T))]
    cells = columns[place]
    if isinstance(cells, Coded):
        return [cells.names[code] if code >= 0 else "" for code in cells.codes]
    return [text(cell) for cell in cells]

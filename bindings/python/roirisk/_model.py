"""Training, the model file, and scoring."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._card import Card
from ._errors import ColumnError, Error, warn
from ._evaluation import Evaluation, from_native
from ._options import AdaptOptions, ScoreOptions, ScorerOptions, TestOptions, TrainOptions, native
from ._scores import Scores
from ._table import Columns, Floats, Table, floats, index_of, is_frame, text, to_columns

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ERROR_NUMBERS: dict[type[OSError], int] = {
    FileExistsError: errno.EEXIST,
    FileNotFoundError: errno.ENOENT,
    IsADirectoryError: errno.EISDIR,
    NotADirectoryError: errno.ENOTDIR,
    PermissionError: errno.EACCES,
}


class Model:
    """From `train` or `load`. It never changes, so threads may share it."""

    def __init__(self, model: _native.Model) -> None:
        self._model = model

    @staticmethod
    def from_bytes(data: bytes) -> Model:
        return Model(_native.Model.from_bytes(data))

    def to_bytes(self) -> bytes:
        """The content of the model file."""
        return self._model.to_bytes()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole file or, on failure, leaves what was there. It replaces only a writable model."""
        try:
            self._model.save(path)
        except OSError as error:
            raise OSError(_ERROR_NUMBERS.get(type(error), errno.EIO), str(error), os.fspath(path)) from None

    def __reduce__(self) -> tuple[Callable[[bytes], Model], tuple[bytes]]:
        return Model.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<roirisk.Model {self.fingerprint:.16} of {len(self.features)} features>"

    @property
    def card(self) -> Card:
        card: Card = json.loads(self._model.card_json())
        return card

    @property
    def fingerprint(self) -> str:
        return self._model.fingerprint()

    @property
    def features(self) -> list[str]:
        return self._model.features()

    @property
    def levels(self) -> dict[str, list[str]]:
        """The features that are categories, each with the names of its levels."""
        return dict(self._model.levels())

    @property
    def agreement(self) -> list[str]:
        """How strongly a patient's labels agree, in sentences. The card has the numbers."""
        return self._model.agreement()

    @property
    def maps(self) -> list[str]:
        """The maps that `measure` needs for this model. The card's `recipe` has the rest."""
        return [own["name"] for own in self.card["recipe"]["maps"]]

    @property
    def classes(self) -> tuple[str, str]:
        """The negative class, then the positive one."""
        return self._model.classes()

    @property
    def alpha(self) -> float:
        """The default cost of a miss. A false alarm costs 1 - alpha."""
        return self._model.alpha()

    def score(self, table: Table, *, columns: Sequence[str] | None = None, **options: Unpack[ScoreOptions]) -> Scores:
        """Scores the ROIs of each exam together. Columns are matched by name, and labels are never read."""
        raw = score_columns(self, to_columns(table, columns), native(options))
        return Scores(raw, self, warn(raw["notes"]), index_of(table))

    def scorer(self, columns: Sequence[str], **options: Unpack[ScorerOptions]) -> Scorer:
        """Binds these column names once, to score many patients' matrices one at a time."""
        unknown = options.keys() - ScorerOptions.__optional_keys__
        if unknown:
            raise TypeError(f"unexpected keyword argument `{unknown.pop()}`")
        scorer = _native.Scorer(self._model, list(columns), native(options))
        places = dict(zip(self.features, scorer.feature_columns(), strict=True))
        return Scorer(scorer, list(columns), {places[name]: levels for name, levels in self.levels.items()})

    def evaluate(
        self, table: Table, *, columns: Sequence[str] | None = None, **options: Unpack[TestOptions]
    ) -> Evaluation:
        """Tests this model on a labelled table that it was not trained on."""
        raw = _native.test(self._model, to_columns(table, columns), native(options))
        return from_native(raw, warn(raw["notes"]))

    def adapt(self, table: Table, *, columns: Sequence[str] | None = None, **options: Unpack[AdaptOptions]) -> Model:
        """A new model, recalibrated on a site's own labelled patients as far as they warrant."""
        model, notes = _native.adapt(self._model, to_columns(table, columns), native(options))
        warn(notes)
        return Model(model)


class Scorer:
    """From `Model.scorer`. Threads that share one take turns."""

    def __init__(self, scorer: _native.Scorer, columns: list[str], levels: dict[int, list[str]]) -> None:
        self._scorer, self._columns, self._levels = scorer, columns, levels

    def risks(
        self, features: ArrayLike, *, xyz: ArrayLike | None = None, known: Iterable[float | None] | None = None
    ) -> Floats:
        """The joint risks of ONE patient's ROIs. `xyz` is in mm, and each of `known` is 1, 0, None or NaN.

        A category's column holds the names of its levels.
        """
        if is_frame(features) and list(getattr(features, "columns", [])) != self._columns:
            raise ColumnError("the frame's columns are not the scorer's, in order; use `Model.score` on a frame")
        places = None if xyz is None else _matrix(xyz, "xyz")
        labels = None if known is None else [_known(label) for label in known]
        rows = self._with_levels(features) if self._levels else features
        return self._scorer.risks(_matrix(rows, "features"), places, labels)

    def _with_levels(self, features: ArrayLike) -> ArrayLike:
        cells: NDArray[Any] = np.ma.filled(np.ma.array(features, dtype=object, copy=True), np.nan)
        if cells.shape[1:] == (len(self._columns),):
            for column, levels in self._levels.items():
                cells[:, column] = [_level(cell, levels) for cell in cells[:, column]]
        return cells


def _level(cell: object, levels: list[str]) -> object:
    """A number that spells no level stays as it is, and the library refuses it."""
    name = text(cell).strip()
    if not name:
        return np.nan
    if isinstance(cell, str):
        return _native.level(name)
    spellings = name, str(cell).lower()
    return next((_native.level(own) for own in levels if own.lower() in spellings), cell)


def _matrix(values: ArrayLike, name: str) -> Floats:
    matrix = floats(values)
    if matrix.ndim != 2:
        raise Error(f"`{name}` has {matrix.ndim} dimensions, not 2; give a row for each ROI")
    return matrix


def _known(label: object) -> bool | None:
    try:
        return {"1": True, "0": False, "": None}[text(label)]
    except KeyError:
        raise Error(f"{label!r} is no known label; give 1, 0 or None") from None


def score_columns(model: Model, columns: Columns, options: dict[str, object]) -> dict[str, Any]:
    raw = _native.score(model._model, columns, options)
    if raw["suspect_features"]:
        features = model.features
        names = ", ".join(features[at] for at in raw["suspect_features"])
        raw["notes"].append(f"some ROIs are flagged suspect-units; check the units of {names} against the card")
    return raw


def train(table: Table, *, columns: Sequence[str] | None = None, **options: Unpack[TrainOptions]) -> Model:
    """Trains on a table with a row for each ROI. What the trainer should know is issued as a `Note` warning."""
    model, notes = _native.train(to_columns(table, columns), native(options))
    warn(notes)
    return Model(model)


def load(path: str | os.PathLike[str]) -> Model:
    # Raises the particular OSError, such as FileNotFoundError.
    Path(path).stat()
    return Model(_native.Model.read(path))

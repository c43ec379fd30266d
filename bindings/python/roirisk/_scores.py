"""What scoring gives."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import Error
from ._native import FLAGS, level
from ._table import Floats

if TYPE_CHECKING:
    import pandas as pd

    from ._model import Model


@dataclass(frozen=True)
class PatientScore:
    """The results for one exam. An ROI with no risk leaves the counts unknown, and they are then NaN."""

    patient: str
    exam: str | None
    rows: list[int]
    """The positions of its ROIs in the table."""
    any_positive: float
    count_distribution: list[float]
    """The chance that exactly 0, 1, 2, ... ROIs are positive."""


@cache
def _flag_names(bits: int) -> tuple[str, ...]:
    return tuple(name for bit, name in FLAGS if bits & bit)


class Scores:
    """A value for each row of the table, in its order. Where there is no risk, it is NaN and the flags say why."""

    def __init__(self, raw: dict[str, Any], model: "Model", notes: list[str], index: Any) -> None:
        self._raw, self._model, self._index = raw, model, index
        self.risk: Floats = raw["risk"]
        """The probability that the ROI is positive, given all the ROIs of its exam."""
        self.positive: Floats = raw["positive"]
        """The decision of least expected loss, as 1 or 0."""
        self.expected_loss: Floats = raw["expected_loss"]
        self.risk_error: Floats = raw["risk_error"]
        """The standard error of the calculation. It is 0 from an exact engine, however little the model knows."""
        self.notes = notes
        self.refusals: list[Error] = raw["refusals"]
        """With `refused="flag"`, what would have been raised for each exam that is flagged `refused`."""

    def __len__(self) -> int:
        return len(self.risk)

    def __repr__(self) -> str:
        return f"<roirisk.Scores of {len(self)} ROIs, risk={self.risk}>"

    def _asked(self, name: str, keyword: str) -> Any:
        if len(self._raw[name]) < min(len(self), 1):
            raise AttributeError(f"this result was not worked out; score with {keyword}=True")
        return self._raw[name]

    @cached_property
    def label(self) -> list[str | None]:
        """`positive`, as the class that training spelled."""
        classes = self._model.classes
        return [None if math.isnan(value) else classes[int(value)] for value in self.positive.tolist()]

    @cached_property
    def flags(self) -> list[tuple[str, ...]]:
        flags = [_flag_names(bits) for bits in self._raw["flag_bits"].tolist()]
        for row in self._raw["enclosing"]:
            flags[row] += ("encloses",)
        return flags

    @property
    def risk_low(self) -> Floats:
        """The low end of the risk's 95% interval, which allows for the limited training data."""
        return np.asarray(self._asked("risk_low", "intervals"))

    @property
    def risk_high(self) -> Floats:
        return np.asarray(self._asked("risk_high", "intervals"))

    @property
    def biopsy_value(self) -> Floats:
        """How far the patient's expected loss would fall if this ROI were biopsied next."""
        return np.asarray(self._asked("biopsy_value", "biopsy_value"))

    @property
    def risk_alone(self) -> Floats:
        """The risk without the other ROIs or any known label."""
        return np.asarray(self._asked("risk_alone", "explain"))

    @property
    def contributions(self) -> Floats:
        """Rows by the model's features: how far each raises the ROI's log odds, against an average value."""
        return np.asarray(self._asked("contributions", "explain")).reshape(len(self), -1 if len(self) else 0)

    @cached_property
    def values(self) -> dict[str, Floats | list[str | None]]:
        """The values that the contributions are for, by feature. A category has its levels' names, or None."""
        features = self._model.features
        matrix = np.asarray(self._asked("values", "explain")).reshape(len(self), len(features))
        values: dict[str, Floats | list[str | None]] = dict(zip(features, matrix.T, strict=True))
        for feature, levels in self._model.levels.items():
            names: dict[object, str] = {level(name): name for name in levels}
            values[feature] = [names.get(value) for value in values[feature]]
        return values

    @property
    def baseline(self) -> Floats:
        """The log odds of an average lone ROI. With the contributions and `from_others`, it adds up to the ROI's."""
        return np.asarray(self._asked("baseline", "explain"))

    @property
    def from_others(self) -> Floats:
        """What the other ROIs and their known labels add to the log odds. NaN where the ROI's own label is known."""
        return np.asarray(self._asked("from_others", "explain"))

    @property
    def most_probable(self) -> Floats:
        """The most probable labelling of the exam as a whole, as 1 or 0."""
        return np.asarray(self._asked("most_probable", "per_patient"))

    @cached_property
    def patients(self) -> list[PatientScore]:
        """One for each exam, in order of appearance."""
        return [PatientScore(*exam) for exam in self._asked("exams", "per_patient")]

    def to_pandas(self) -> "pd.DataFrame":
        """With the index of the frame that was scored."""
        import pandas as pd

        columns: dict[str, Any] = {"label": self.label, "risk": self.risk, "expected_loss": self.expected_loss}
        columns |= {"risk_error": self.risk_error, "flags": [" ".join(flags) for flags in self.flags]}
        extras = ("risk_low", "risk_high", "biopsy_value", "risk_alone", "most_probable")
        columns |= {name: self._raw[name] for name in extras if len(self._raw[name])}
        return pd.DataFrame(columns, index=self._index)

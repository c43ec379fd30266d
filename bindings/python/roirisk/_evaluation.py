"""Figures on held-out patients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._errors import warn
from ._options import EvaluateOptions, native
from ._table import Floats, Table, to_columns

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


class Figure(NamedTuple):
    """A figure with its 95% interval. What is undefined is NaN."""

    of: str
    """`rois`, `exams`, a subgroup such as `site=A`, a rival, or `feature NAME`."""
    name: str
    alpha: float | None
    """For a figure that depends on the cost of a miss."""
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    figures: list[Figure]
    risk: Floats = field(repr=False)
    """The held-out risk of each row of the table, averaged over the repeats. NaN for a row that was left out."""
    repeated_risks: Floats = field(repr=False)
    """The same as repeats by rows. The figures are those of all these together."""
    folds: int | None
    """None for a trained model on a new table."""
    notes: list[str]

    def figure(self, name: str, *, of: str = "rois", alpha: float | None = None) -> Figure:
        """Without `alpha`, a figure that depends on it is given at the model's own."""
        for figure in self.figures:
            if (figure.name, figure.of) == (name, of) and alpha in (None, figure.alpha):
                return figure
        raise KeyError(f"there is no figure {name!r} of {of!r} at alpha={alpha}; see `figures`")

    def to_pandas(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.figures)


def from_native(raw: dict[str, Any], notes: list[str]) -> Evaluation:
    risks = raw["risks"].reshape(raw["repeats"], -1)
    return Evaluation([Figure(*line) for line in raw["lines"]], risks.mean(axis=0), risks, raw["folds"], notes)


def evaluate(table: Table, *, columns: Sequence[str] | None = None, **options: Unpack[EvaluateOptions]) -> Evaluation:
    """Cross-validates a way of training. No fold splits a patient, and every choice is remade inside each fold."""
    raw = _native.cross_validate(to_columns(table, columns), native(options))
    return from_native(raw, warn(raw["notes"]))

"""Joint Bayesian risk for a patient's regions of interest (ROIs). Research software, not a medical device.

The scikit-learn estimator is in `roirisk.estimator`.
"""

from ._card import Card
from ._errors import ColumnError, Error, ModelFileError, Note, UnitsError
from ._evaluation import Evaluation, Figure, evaluate
from ._measure import Image, Measured, Segment, measure
from ._model import Model, Scorer, load, train
from ._native import VERSION
from ._scores import PatientScore, Scores
from ._table import Table

__version__ = VERSION

__all__ = [
    "Card",
    "ColumnError",
    "Error",
    "Evaluation",
    "Figure",
    "Image",
    "Measured",
    "Model",
    "ModelFileError",
    "Note",
    "PatientScore",
    "Scorer",
    "Scores",
    "Segment",
    "Table",
    "UnitsError",
    "evaluate",
    "load",
    "measure",
    "train",
]

"""Joint Bayesian risk for a patient's regions of interest (ROIs). Research software, not a medical device.

The scikit-learn estimator is in `roirisk.estimator`.
"""

from ._card import Card
from ._errors import ColumnError, Error, ModelFileError, Note, UnitsError
from ._evaluation import Evaluation, Figure, evaluate
from ._image import Image
from ._measure import Segment, measure
from ._measured import Measured, Report
from ._model import Model, Scorer, load, train
from ._native import FLAG_TEXTS, VERSION, risk_text
from ._scores import PatientScore, Scores
from ._shapes import Ellipse, Polygon, Sphere
from ._table import Table

__version__ = VERSION

__all__ = [
    "FLAG_TEXTS",
    "Card",
    "ColumnError",
    "Ellipse",
    "Error",
    "Evaluation",
    "Figure",
    "Image",
    "Measured",
    "Model",
    "ModelFileError",
    "Note",
    "PatientScore",
    "Polygon",
    "Report",
    "Scorer",
    "Scores",
    "Segment",
    "Sphere",
    "Table",
    "UnitsError",
    "evaluate",
    "load",
    "measure",
    "risk_text",
    "train",
]

"""Exceptions and warnings."""

import re
import warnings
from collections.abc import Iterable


class Error(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""

    row: int | None = None
    """The position of the row at fault, from 0."""
    feature: str | None = None
    """The column at fault."""


class ColumnError(Error):
    """A column is absent or named twice."""


class UnitsError(Error):
    """A feature is plainly in other units than in training."""


class ModelFileError(Error):
    """The file is damaged, is no model, or is from a later release."""


class Note(UserWarning):
    """Something to know before trusting a result, such as a likely leak."""


_CLASSES: dict[str, type[Exception]] = {
    "ColumnMismatch": ColumnError,
    "WrongUnits": UnitsError,
    "InvalidModel": ModelFileError,
    "NewerFormat": ModelFileError,
    "OutOfMemory": MemoryError,
    "Io": OSError,
}


def _with_keywords(message: str) -> str:
    """The library's messages name the command's options, which are keywords here."""
    return re.sub(r"(?<!\S)--([a-z][a-z-]*)", lambda option: f"`{option[1].replace('-', '_')}`", message)


def exception(kind: str, message: str, row: int | None, feature: str | None) -> Exception:
    """Called by the native module."""
    error = _CLASSES.get(kind, Error)(_with_keywords(message))
    if isinstance(error, Error):
        error.row, error.feature = row, feature
    return error


def warn(notes: Iterable[str]) -> list[str]:
    """Issues each note at the line that called our caller, and gives them as worded."""
    worded = [_with_keywords(note) for note in notes]
    for note in worded:
        warnings.warn(note, Note, stacklevel=3)
    return worded

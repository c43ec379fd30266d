"""Exceptions and warnings."""

import warnings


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


def exception(kind: str, message: str, row: int | None, feature: str | None) -> Exception:
    """Called by the native module."""
    error = _CLASSES.get(kind, Error)(message)
    if isinstance(error, Error):
        error.row, error.feature = row, feature
    return error


def warn(notes: list[str]) -> list[str]:
    """Issues each note at the line that called our caller, and gives them back."""
    for note in notes:
        warnings.warn(note, Note, stacklevel=3)
    return notes

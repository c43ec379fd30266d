"""Data frames and arrays as blocks of cells. What a column means is for the library to say."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ColumnError

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pd.DataFrame | Mapping[str, ArrayLike] | NDArray[Any]"
Floats: TypeAlias = NDArray[np.float64]


class Coded(NamedTuple):
    """A column whose cells are places in `names`, with -1 for a missing value."""

    names: list[str]
    codes: NDArray[np.int64]
    kind: Literal["text", "category", "truth"]


Block: TypeAlias = Floats | Coded
Columns: TypeAlias = tuple[list[str], list[Block]]

# A float cannot hold larger whole numbers, and would merge two patients' identifiers.
_LARGEST_WHOLE = 2**53
# An index of another name is left alone, so that it cannot become a feature.
_INDEX_ROLES = ("patient", "subject", "exam", "roi")


def is_frame(table: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(table, pandas.DataFrame)


def text(cell: object) -> str:
    """A cell as the library reads it. A missing one is empty."""
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode()
    spelled = str(cell)
    return "" if cell is None or (not isinstance(cell, str) and spelled in ("<NA>", "NaT")) else spelled


def floats(values: ArrayLike) -> Floats:
    """With NaN for what a masked array hides."""
    if isinstance(values, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
    return np.require(values, np.float64, ["A", "E"])


def _coded(values: list[object], codes: ArrayLike, is_category: bool = False) -> Coded:
    names = [cell if type(cell) is str else text(cell) for cell in values]
    is_truth = all(isinstance(cell, bool | np.bool_) for cell, name in zip(values, names, strict=True) if name)
    return Coded(names, np.asarray(codes, np.int64), "truth" if is_truth else "category" if is_category else "text")


def _from_pandas(column: Any) -> Coded | None:
    """Unless it holds plain numbers or dates. pandas finds the distinct cells far faster than a loop would."""
    pandas, values = sys.modules.get("pandas"), getattr(column, "array", column)
    if pandas is None or not isinstance(values, pandas.api.extensions.ExtensionArray):
        return None
    if values.dtype.kind in "fmM" or (isinstance(column.dtype, np.dtype) and values.dtype.kind in "iu"):
        return None
    try:
        codes, distinct = pandas.factorize(values)
    except TypeError:
        # Cells such as lists cannot be hashed.
        return _coded(list(values), np.arange(len(values)))
    return _coded(distinct.tolist(), codes, isinstance(values, pandas.Categorical))


def _blocks(values: Any, dimensions: int, name: str) -> list[Block]:
    if (coded := _from_pandas(values)) is not None:
        return [coded]
    # From a list, numpy would round large whole numbers that stand beside a NaN.
    cells = np.asanyarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if cells.ndim != dimensions:
        raise ColumnError(f"{name} has {cells.ndim} dimensions, not {dimensions}; give a row for each ROI")
    cells, kind = cells[:, None] if dimensions == 1 else cells, cells.dtype.kind
    is_large = kind in "iu" and cells.size > 0 and max(int(cells.max()), -int(cells.min())) > _LARGEST_WHOLE
    if kind in "iuf" and not is_large:
        return [floats(cells)]
    if kind in "mM":
        # As objects, nanoseconds would be whole numbers and pass for a feature.
        cells = np.where(np.isnat(cells), "", cells.astype(str))
    return [_coded(column.tolist(), np.arange(len(column))) for column in cells.T]


def _named(table: Any) -> Iterable[tuple[Any, Any]] | None:
    """Each column with its name, unless the table is a bare matrix."""
    if is_frame(table):
        levels = [name for name in table.index.names if str(name).lower() in _INDEX_ROLES and name not in table.columns]
        return [(name, table.index.get_level_values(name)) for name in levels] + list(table.items())
    if isinstance(table, Mapping):
        return table.items()
    if isinstance(table, np.ndarray) and table.dtype.names:
        return [(name, table[name]) for name in table.dtype.names]
    if isinstance(table, np.ndarray | list | tuple):
        return None
    raise TypeError(f"a table is a pandas DataFrame, a dict of columns or a numpy array, not {type(table).__name__}")


def to_columns(table: Table, columns: Sequence[str] | None = None) -> Columns:
    named = _named(table)
    if named is None:
        if columns is None:
            raise ColumnError("a matrix has no column names; give them with `columns`")
        return list(columns), _blocks(table, 2, "the table")
    if columns is not None:
        raise ColumnError("the table names its own columns; leave out `columns`")
    names, blocks = [], []
    for name, values in named:
        names.append(str(name))
        blocks += _blocks(values, 1, f"the column {name!r}")
    return names, blocks


def index_of(table: Any) -> Any:
    """A frame's index, which the frames of results keep."""
    return table.index if is_frame(table) else None

"""What a reader draws. A voxel belongs to a shape when its centre does."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._errors import Error

Space: TypeAlias = Literal["RAS", "LPS"]


@dataclass(frozen=True, eq=False)
class Polygon:
    """A closed line in one plane. Within a segment, one that lies inside another is a hole."""

    points: ArrayLike
    """A row of x, y and z in mm for each corner."""
    space: Space
    _: KW_ONLY
    depth: float = 0.0
    """The spacing of the slices that were drawn on, or 0 for the least gap between the planes."""


@dataclass(frozen=True, eq=False)
class Ellipse:
    centre: ArrayLike
    semi_axes: ArrayLike
    """Two rows, each the step from the centre to an end of one axis."""
    space: Space
    _: KW_ONLY
    depth: float = 0.0


@dataclass(frozen=True, eq=False)
class Sphere:
    centre: ArrayLike
    radius: float
    space: Space


Shape: TypeAlias = Polygon | Ellipse | Sphere


class Drawn(NamedTuple):
    """In LPS. An ellipse has its centre and its semi-axes as points, and a sphere its centre."""

    segment: int
    kind: str
    points: list[list[float]]
    size: float


def is_ras(space: Space) -> bool:
    if space not in ("RAS", "LPS"):
        raise Error(f"the space is {space!r}; give 'RAS' or 'LPS'")
    return space == "RAS"


def drawn(segment: int, shape: Shape) -> Drawn:
    def rows(values: ArrayLike) -> list[list[float]]:
        points = np.atleast_2d(np.asarray(values, dtype=np.float64))
        if points.shape[1:] != (3,):
            raise Error(f"segment {segment}: its points have shape {points.shape}; give each its x, y and z")
        return list((points * ([-1, -1, 1] if is_ras(shape.space) else 1)).tolist())

    if isinstance(shape, Polygon):
        return Drawn(segment, "polygon", rows(shape.points), shape.depth)
    if isinstance(shape, Ellipse):
        return Drawn(segment, "ellipse", rows(shape.centre) + rows(shape.semi_axes), shape.depth)
    if isinstance(shape, Sphere):
        return Drawn(segment, "sphere", rows(shape.centre), shape.radius)
    raise TypeError(f"segment {segment}: its mask must be an Image, or else Polygon, Ellipse or Sphere")

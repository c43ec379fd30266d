"""A synthetic abdomen with CT perfusion maps. No patient is behind it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Mask = NDArray[np.bool_]

MAPS = {
    "bf": "Blood flow",
    "bv": "Blood volume",
    "mtt": "Mean transit time",
    "ps": "Permeability surface",
    "haf": "Hepatic arterial fraction",
}
# The class means of the maps' logarithms, from Wang et al. (2015).
NORMAL = np.array([4.906, 2.680, 4.381, 2.129, -1.856])
TUMOUR = np.array([5.378, 2.730, 3.877, 1.740, -0.805])

# Where a lesion may lie: x and y in LPS, and its radius, in mm.
SITES = [(-62, -62, 17), (32, -52, 13), (-112, -14, 15), (-26, -8, 12), (-82, 46, 14)]
EXTENT_MM = np.array([340.0, 340.0, 60.0])


@dataclass
class Phantom:
    """Arrays run by slice, row and column. Vectors are x, y, z."""

    origin: Values
    spacing: Values
    maps: dict[str, Values]
    liver: Mask
    lesions: list[Mask]


def paint(lesions: list[Values], side: int, slices: int, seed: int) -> Phantom:
    """Each of `lesions` holds the logarithms of a lesion's value in each map."""
    spacing = EXTENT_MM / (side, side, slices)
    origin = (spacing - EXTENT_MM) / 2
    k, j, i = np.indices((slices, side, side))
    x, y, z = (start + step * index for start, step, index in zip(origin, spacing, (i, j, k), strict=True))

    def ellipsoid(centre_x: float, centre_y: float, wide: float, deep: float, high: float) -> Mask:
        reach: Values = ((x - centre_x) / wide) ** 2 + ((y - centre_y) / deep) ** 2 + (z / high) ** 2
        return reach <= 1

    liver = ellipsoid(-72, -6, 72, 86, 70) | ellipsoid(-8, -50, 84, 44, 60)
    masks = [ellipsoid(at_x, at_y, radius, radius, radius) for at_x, at_y, radius in SITES[: len(lesions)]]
    random = np.random.default_rng(seed)
    maps = {}
    for index, name in enumerate(MAPS):
        normal = np.exp(NORMAL[index])
        values = np.where(ellipsoid(0, 0, 162, 122, 1000), 0.3 * normal, 0.0)
        values[ellipsoid(0, 78, 20, 20, 1000)] = 0.08 * normal
        values[ellipsoid(102, 34, 30, 48, 50)] = 0.8 * normal
        values[liver] = normal
        for mask, logs in zip(masks, lesions, strict=True):
            values[mask] = np.exp(logs[index])
        maps[name] = values * random.normal(1, 0.06, values.shape)
    # In percent, because a viewer's window is at least 1 wide.
    maps["haf"] *= 100
    return Phantom(origin, spacing, maps, liver, masks)


def demonstration(side: int = 256) -> Phantom:
    """Lesions 1 and 5 have the tumours' means, and 2 and 4 those of normal liver. Lesion 3 lies halfway."""
    return paint([TUMOUR, NORMAL, (NORMAL + TUMOUR) / 2, NORMAL, TUMOUR], side, slices=11, seed=0)

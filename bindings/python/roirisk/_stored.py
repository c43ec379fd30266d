"""Maps and segmentations that the library reads itself: files, folders, and the bytes of DICOM instances."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import NamedTuple, TypeAlias

from ._errors import Error

Path: TypeAlias = str | PathLike[str]
Stored: TypeAlias = Path | bytes | Iterable[bytes]


class StoredMap(NamedTuple):
    name: str
    path: Path | None
    instances: list[bytes]
    volume: int | None
    unit: str


class Files(NamedTuple):
    maps: list[StoredMap]
    mask: Path | None
    related: list[bytes]
    has_segmentation: bool
    nifti_form: str | None
    fractional: float | None


def split_source(source: Stored) -> tuple[Path | None, list[bytes]]:
    """Its path, or else its instances."""
    if isinstance(source, str | PathLike):
        return source, []
    instances = [source] if isinstance(source, bytes) else list(source)
    if not all(isinstance(instance, bytes) for instance in instances):
        raise TypeError("give an Image, one path, or the bytes of each DICOM instance")
    return None, instances


def stored_maps(maps: Mapping[str, Stored], volume: Mapping[str, int], unit: Mapping[str, str]) -> list[StoredMap]:
    volumes, units = {name.lower(): n for name, n in volume.items()}, {name.lower(): u for name, u in unit.items()}
    if strangers := (volumes.keys() | units.keys()) - {name.lower() for name in maps}:
        raise Error(f"`volume` or `unit` names {min(strangers)!r}, which is no map in files or DICOM instances")
    return [
        StoredMap(name, *split_source(source), volumes.get(name.lower()), units.get(name.lower(), ""))
        for name, source in maps.items()
    ]

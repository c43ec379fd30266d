"""What prepare.sh has built and unpacked."""

import csv
import os
import subprocess
from pathlib import Path

CACHE = Path(os.environ["ROIRISK_ORTHANC"])
ORTHANC = CACHE / "debian/usr/sbin/Orthanc"
PLUGIN = CACHE / "plugin/libOrthancRoirisk.so"
DICOMWEB = next((CACHE / "debian/usr/lib/orthanc").glob("libOrthancDicomWeb.so*"))
OHIF = CACHE / "ohif"

Table = list[dict[str, str]]


def output_of(*arguments: str | Path) -> str:
    command = Path(os.environ["ROIRISK_BUILD"]) / "roirisk"
    done = subprocess.run([command, *arguments], capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RuntimeError(f"roirisk {arguments[0]} failed:\n{done.stderr}")
    return done.stdout


def roirisk(*arguments: str | Path) -> Table:
    """Runs the command, and gives the table that it prints."""
    return list(csv.DictReader(output_of(*arguments).splitlines()))


def write_table(path: Path, rows: Table) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path

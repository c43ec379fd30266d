"""Uses the viewer as a reader would, and reads its screen. Usage: drive.py START SYNTHETIC SCREENS"""

import csv
import os
import re
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

# Software rendering on a busy machine can take this long, in seconds.
PATIENCE = 240
ZOOM = 3


class Region(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    to_ink: str
    """ImageMagick's options that leave dark letters on white."""


# On a screen of 1600 x 1000.
PANEL = Region(1040, 20, 560, 980, "-colorspace Gray -negate -threshold 50%")
# Only the captions and outlines have colour.
IMAGE = Region(
    200, 50, 690, 660, "-channel RB -separate +channel -compose difference -composite -negate -level 40%,100%"
)
BRIGHTEST_LESION = 424, 267


def run(*command: str | Path | int, given: bytes | None = None) -> bytes:
    return subprocess.run(list(map(str, command)), input=given, capture_output=True, check=True).stdout


class Word(NamedTuple):
    text: str
    x: int
    y: int


class Screen:
    def __init__(self, viewer: subprocess.Popen[bytes], folder: Path) -> None:
        self.viewer, self.folder = viewer, folder

    def keep(self, name: str) -> None:
        run("import", "-window", "root", self.folder / f"{name}.png")

    def lines(self, region: Region) -> list[list[Word]]:
        crop = f"{region.width}x{region.height}+{region.left}+{region.top}"
        picture = run("import", "-window", "root", "-crop", crop, "ppm:-")
        picture = run(
            "convert", "-", "-resize", f"{100 * ZOOM}%", *region.to_ink.split(), "-depth", 8, "pgm:-", given=picture
        )
        table = (
            run("tesseract", "-", "-", "--psm", 6, "-c", "tessedit_do_invert=0", "tsv", given=picture)
            .decode()
            .splitlines()
        )
        rows = [row for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE) if row["text"]]

        def word(row: dict[str, str]) -> Word:
            x, y = int(row["left"]) + int(row["width"]) // 2, int(row["top"]) + int(row["height"]) // 2
            return Word(row["text"], region.left + x // ZOOM, region.top + y // ZOOM)

        return [list(map(word, line)) for _, line in groupby(rows, lambda row: (row["par_num"], row["line_num"]))]

    def wait_for(self, *patterns: str, region: Region = PANEL) -> list[Word]:
        """Waits until each pattern matches some line, and gives the first one's line."""
        deadline = time.monotonic() + PATIENCE
        while True:
            lines = {" ".join(word.text for word in line): line for line in self.lines(region)}
            found = [[line for text, line in lines.items() if re.search(pattern, text)] for pattern in patterns]
            if all(found):
                print("saw", *patterns, sep="\n  ", flush=True)
                return found[0][0]
            if self.viewer.poll() is not None or time.monotonic() > deadline:
                self.keep("failure")
                absent = [pattern for pattern, own in zip(patterns, found, strict=True) if not own]
                sys.exit(
                    "\n".join([f"The screen lacks {absent}, and the viewer's status is {self.viewer.poll()}:", *lines])
                )
            time.sleep(2)

    def click(self, line: str, word: int) -> None:
        _, x, y = self.wait_for(line)[word]
        run("xdotool", "mousemove", x, y, "click", 1, "mousemove", PANEL.left, PANEL.top)


def find_the_risks(screen: Screen, printed: Path) -> None:
    """`printed` is what the command gave."""
    rows, captions = [], []
    for roi in csv.DictReader(printed.read_text().splitlines()):
        risk, low, high = (f"{float(roi[column]):.0%}" for column in ("risk", "risk_low", "risk_high"))
        interval = "biopsy" if "known" in roi["flags"] else f"{low} ?to ?{high}"
        name = roi["roi"].replace(" ", " ?")
        rows.append(f"{name} {risk} {interval} .*{roi['label']}")
        captions.append(rf"{name} ?{risk}")
    screen.wait_for(*rows, "Synthetic Phantom")
    screen.wait_for(*captions, region=IMAGE)


def read_the_studies(screen: Screen, synthetic: Path) -> None:
    screen.click("press Score", 0)
    run("xdotool", "key", "alt+s")
    find_the_risks(screen, synthetic / "before.csv")
    screen.click(r"^Lesion ?3 \d+%", 0)
    screen.wait_for("An average lesion", "The other lesions")
    screen.keep("before")
    screen.click("Biopsy:.*tumour", -1)
    find_the_risks(screen, synthetic / "after.csv")
    screen.keep("after")

    run("xdotool", "key", "alt+u")
    screen.click(r"^Lesions .*SEG", 2)
    run("xdotool", "key", "End", "Return")
    screen.wait_for("Mark each lesion")
    run("xdotool", "mousemove", *BRIGHTEST_LESION, "keydown", "ctrl", "click", 1)
    screen.wait_for("press Score")
    run("xdotool", "keyup", "ctrl", "key", "alt+s")
    screen.wait_for(r"^Group.* [89]\d% .*tumour")
    screen.keep("sphere")

    run("xdotool", "key", "alt+o")
    run("xdotool", "search", "--sync", "--onlyvisible", "--name", "Open a study", "windowactivate", "--sync")
    run("xdotool", "type", synthetic / "crowded")
    # The dialog's list of completions may take the first.
    run("xdotool", "sleep", 1, "key", "Return", "sleep", 1, "key", "Return")
    screen.wait_for("Synthetic Crowded", "press Score")
    run("xdotool", "key", "alt+s")
    screen.wait_for("more lesions than any in training", "Chance that any lesion is tumour: >99%")
    screen.wait_for("Odd one", region=IMAGE)
    screen.keep("crowded")


def main(start: Path, synthetic: Path, screens: Path) -> None:
    screens.mkdir(exist_ok=True)
    os.environ["OMP_THREAD_LIMIT"] = "1"
    with tempfile.TemporaryDirectory() as home, (screens / "viewer.log").open("w") as log:
        os.environ.update(HOME=home, XDG_RUNTIME_DIR=home)
        manager = subprocess.Popen("openbox", stdout=log, stderr=log)
        command = ["sh", str(start), str(synthetic / "perfusion.model"), str(synthetic / "study")]
        viewer = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
        try:
            read_the_studies(Screen(viewer, screens), synthetic)
            run("xdotool", "key", "alt+F4")
            if viewer.wait(PATIENCE):
                sys.exit(f"The viewer closed with the status {viewer.returncode}.")
        finally:
            for process in viewer, manager:
                process.kill()
                process.wait()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

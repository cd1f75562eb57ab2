"""Whole runs of the command line, each in a fresh process: start-up, fill and batch.

python -m tests.benchmarks.command_line
"""

import shutil
import subprocess
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from tests.benchmarks.common import make_photos, parse_arguments, print_table
from tests.benchmarks.files import with_grain
from tests.scenes import make_hole
from twinfill.imaging.boxes import Box
from twinfill.photo import Photo, export_photo, write_mask

TWINFILL = shutil.which("twinfill", path=sysconfig.get_path("scripts"))
BATCH, LARGEST_BATCH_MEGAPIXELS = 10, 24


def run(words, folder):
    """Its seconds, and its peak memory in GB as seen every few milliseconds."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(
        [TWINFILL, *words.split()], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.004)
        if child.returncode:
            raise SystemExit(f"twinfill {words}\n{child.stderr.read().decode()}")
    return time.perf_counter() - start, peak / 1e9


def write_photos(folder, megapixels, files):
    for name, pixels in zip(("target", "reference"), photos := make_photos(megapixels, 1, files), strict=True):
        for suffix, dtype in ((".jpg", np.uint8), (".tif", np.uint16)):
            export_photo(Photo(name, b"", with_grain(pixels, dtype)), [], folder / f"{name}{suffix}")
    write_mask(make_hole("large", *Box.of(photos[0]).size), folder / "mask.png")
    (folder / "photos").mkdir()
    for number in range(BATCH if megapixels <= LARGEST_BATCH_MEGAPIXELS else 0):
        shifted = with_grain(np.roll(photos[0], 8 * number, axis=1))  # Or the engine would know it from the last.
        export_photo(Photo("", b"", shifted), [], folder / "photos" / f"{number}.jpg")


def commands(megapixels):
    yield "fill a JPEG, one reference", "fill target.jpg --mask mask.png --ref reference.jpg -o a.jpg"
    yield "fill a JPEG, no reference", "fill target.jpg --mask mask.png -o b.jpg"
    yield "fill a 16-bit TIFF, one reference", "fill target.tif --mask mask.png --ref reference.tif -o c.tif"
    if megapixels <= LARGEST_BATCH_MEGAPIXELS:
        yield f"batch of {BATCH} JPEGs, one reference", "batch photos --mask mask.png --ref reference.jpg -o filled"


def main():
    arguments, times, memory = parse_arguments(__doc__), {}, {}
    starts = {f"twinfill {words}": min(run(words, ".")[0] for _ in range(5)) for words in ("--help", "fill --help")}
    print_table("Start-up, best of five", {"seconds": starts})
    for megapixels in arguments.megapixels:
        with tempfile.TemporaryDirectory() as folder:
            write_photos(Path(folder), megapixels, arguments.photos)
            figures = {title: run(words, folder) for title, words in commands(megapixels)}
        for table, index in ((times, 0), (memory, 1)):
            table[f"{megapixels:g} MP"] = {title: pair[index] for title, pair in figures.items()}
    print_table("The command line, in seconds", times)
    print_table("The command line's peak memory, in GB", memory)


if __name__ == "__main__":
    main()

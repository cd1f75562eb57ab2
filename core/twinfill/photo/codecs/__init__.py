"""One module for each format.

`size_of` reads only the header. `decode` gives a Raster whose rows are still as stored. `encode` writes a Raster
that already fits the format.
"""

from pathlib import Path


def head_of(file: Path | bytes, length: int = 32) -> bytes:
    if isinstance(file, bytes):
        return file[:length]
    with file.open("rb") as opened:
        return opened.read(length)

"""What `fill` can write beside the photo: pictures of each proposal, and a report."""

import json
from pathlib import Path

import numpy as np

from twinfill.cli.job import FileJob
from twinfill.cli.runner import JobOutcome
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Tile
from twinfill.imaging.pixels import as_bytes
from twinfill.inputs import SINGLE_PHOTO
from twinfill.photo import atomic_write, check_output, for_display, write_mask, write_picture
from twinfill.photo.atomic import check_folder, make_folder
from twinfill.reports import View

HOLE = "hole.png"
FAMILY_COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]], np.float32)
"""In the order of `Family`; the last is for none."""


def check_places(job: FileJob, views: Path | None, report: Path | None, *, overwrite: bool) -> None:
    if report:
        check_output(report, overwrite=overwrite)
    if views:
        check_folder(views)
        if not overwrite and (views / HOLE).exists():
            raise InputError(f"{views / HOLE}: already exists (--force replaces the views)")
    for option, path in (("--report", report), ("--views", views and views / HOLE)):
        if path and path.resolve() in {other.resolve() for other in (*job.inputs, job.output)}:
            raise InputError(f"{path}: {option} would replace a photo or mask of this fill")


def write_views(outcome: JobOutcome, folder: Path) -> None:
    """The hole at the photo's size, and each view of each proposal at full size over the box of the hole."""
    make_folder(folder)
    write_mask(outcome.hole, folder / HOLE)
    for proposal in outcome.result.proposals:
        for view in View:
            if tiles := proposal.render(view):
                write_picture(_assembled(tiles, outcome, view), folder / f"{proposal.name}-{view}.png")
    families = [Tile(tile.box, FAMILY_COLOURS[tile.pixels]) for tile in outcome.result.families()]
    write_picture(_assembled(families, outcome, None), folder / f"{SINGLE_PHOTO}-families.png")


def _assembled(tiles: list[Tile], outcome: JobOutcome, view: View | None) -> np.ndarray:
    """Between the tiles, a picture shows the photo and a map shows zero."""
    photo, box = outcome.photo, Box.around(outcome.hole)
    is_map = view not in (View.WARP, View.IMAGE)
    blank = np.zeros((box.height, box.width, *tiles[0].pixels.shape[2:]), np.uint8)
    whole = blank if is_map else for_display(photo.pixels[box.slices], photo).copy()
    for tile in tiles:
        part = tile.box.clipped(box)
        pixels = tile.pixels[part.within(tile.box).slices]
        whole[part.within(box).slices] = as_bytes(pixels) if is_map else for_display(pixels, photo)
    return whole


def write_report(job: FileJob, outcome: JobOutcome, seconds: float, path: Path) -> None:
    result, names = outcome.result, [reference.name for reference in outcome.result.references]
    report = {
        "photo": str(job.photo),
        "output": str(job.output),
        "size": outcome.photo.size,
        "hole": {"pixels": int(np.count_nonzero(outcome.hole)), "box": Box.around(outcome.hole)},
        "device": result.device,
        "references": [
            {"name": each.name, "problem": each.problem, "matches": each.matches, "coverage": _rounded(each.coverage)}
            for each in result.references
        ],
        "proposals": [
            {
                "name": each.name,
                "reference": None if each.reference is None else names[each.reference],
                "enabled": each.enabled,
                "share": _rounded(each.share),
            }
            for each in result.proposals
        ],
        "structure_lines": np.round(result.structure_lines, 1).tolist(),
        "notes": outcome.notes,
        "timings": {stage: _rounded(time) for stage, time in {**outcome.timings, "total": seconds}.items()},
        "fill_timings": {stage: _rounded(time) for stage, time in result.timings.items()},
    }
    with atomic_write(path) as file:
        file.write(json.dumps(report, indent=2).encode() + b"\n")


def _rounded(number: float) -> float:
    return round(float(number), 4)

"""What `fill` can write beside the photo: pictures of each proposal, and a report."""

import argparse
import json
from pathlib import Path

import numpy as np

from twinfill.cli.job import FileJob
from twinfill.cli.runner import JobOutcome
from twinfill.errors import InputError
from twinfill.imaging.boxes import Box, Tile
from twinfill.imaging.pixels import as_bytes
from twinfill.inputs import SINGLE_PHOTO
from twinfill.photo import atomic_write, check_output, for_display, same_file, write_mask, write_picture
from twinfill.photo.atomic import check_folder, make_folder, real_path
from twinfill.reports import View

HOLE = "hole.png"
FAMILY_COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]], np.float32)
"""In the order of `Family`; the last is for none."""


def check_places(job: FileJob, options: argparse.Namespace) -> None:
    views, report = options.views, options.report
    if report:
        check_output(report, overwrite=options.force)
    if views:
        check_folder(views)
        if not options.force and (views / HOLE).exists():
            raise InputError(f"{views / HOLE}: already exists (--force replaces the views)")
    taken = [*job.inputs(options), job.output]
    earlier_views = [path for view in (*View, "families") for path in views.glob(f"*-{view}.png")] if views else []
    places = [("--report", report), *(("--views", path) for path in (views and views / HOLE, *earlier_views))]
    for option, path in places:
        if path and any(same_file(path, other) or real_path(path) == real_path(other) for other in taken):
            raise InputError(f"{path}: {option} would replace a photo or mask of this fill")


def write_views(outcome: JobOutcome, folder: Path) -> None:
    """The hole at the photo's size, and each view of each proposal at full size over the box of the hole."""
    make_folder(folder)
    write_mask(outcome.hole, folder / HOLE, permissions=outcome.permissions)

    def write(name: str, tiles: list[Tile], view: View | None) -> None:
        if tiles:
            write_picture(_assembled(tiles, outcome, view), folder / f"{name}.png", permissions=outcome.permissions)

    for proposal in outcome.result.proposals:
        for view in View:
            write(f"{proposal.name}-{view}", proposal.render(view), view)
    families = [Tile(tile.box, FAMILY_COLOURS[tile.pixels]) for tile in outcome.result.families()]
    write(f"{SINGLE_PHOTO}-families", families, None)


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
        "objects": [
            {"kind": each.kind, "box": each.tile.box, "removed": each.removed}
            for each in (outcome.found.objects if outcome.found else ())
        ],
        "device": result.device,
        "references": [
            {
                "name": each.name,
                "problem": each.problem,
                "matches": each.matches,
                "coverage": _rounded(each.coverage),
                "clear": _rounded(each.clear),
            }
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
    with atomic_write(path, permissions=outcome.permissions) as file:
        file.write(json.dumps(report, indent=2).encode() + b"\n")


def _rounded(number: float) -> float:
    return round(float(number), 4)

"""What `fill` can write beside the photo: pictures of each proposal, and a report."""

import json
from pathlib import Path

import numpy as np

from twinfill.cli.filling import Job, Outcome
from twinfill.errors import InputError
from twinfill.frames import as_bytes
from twinfill.photo import atomic_write, check_output, for_display, write_mask, write_picture
from twinfill.photo.atomic import check_folder, make_folder
from twinfill.regions import Box, Tile
from twinfill.reports import View


def check_places(job: Job, views: Path | None, report: Path | None, *, overwrite: bool) -> None:
    if report:
        check_output(report, overwrite=overwrite)
        if report.resolve() in {path.resolve() for path in (*job.inputs, job.output)}:
            raise InputError(f"{report}: the report would replace a photo")
    if views:
        check_folder(views)
        if not overwrite and (views / "hole.png").exists():
            raise InputError(f"{views}: already holds views (--force replaces them)")


def write_views(outcome: Outcome, folder: Path) -> None:
    """The hole at the photo's size, and each view of each proposal at full size over the box of the hole."""
    make_folder(folder)
    write_mask(outcome.hole, folder / "hole.png")
    for proposal in outcome.result.proposals:
        for view in View:
            if tiles := proposal.render(view):
                write_picture(_assembled(tiles, outcome), folder / f"{proposal.name}-{view}.png")


def _assembled(tiles: list[Tile], outcome: Outcome) -> np.ndarray:
    """Between the tiles, a picture shows the photo and a map shows zero."""
    photo, box = outcome.photo, Box.around(outcome.hole)
    for tile in tiles:
        box = box.joined(tile.box)
    is_map = tiles[0].pixels.ndim == 2
    whole = np.zeros(box.size[::-1], np.uint8) if is_map else for_display(photo.pixels[box.slices], photo).copy()
    for tile in tiles:
        whole[tile.box.within(box).slices] = as_bytes(tile.pixels) if is_map else for_display(tile.pixels, photo)
    return whole


def write_report(job: Job, outcome: Outcome, seconds: float, path: Path) -> None:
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

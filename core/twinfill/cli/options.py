"""The options that several commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from twinfill.imaging.boxes import Segment
    from twinfill.inputs import Family

ALPHA = "alpha"
"""As a mask, the photo's own transparency."""
MAX_GROWTH = 10_000


class ReferenceFile(NamedTuple):
    """A reference's file, and that of its never-copy mask."""

    path: Path
    never_copy: Path | None = None


class AppendReference(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: object, option: str | None = None
    ) -> None:
        assert isinstance(values, list)
        namespace.references = [*namespace.references, ReferenceFile(*values)]


def add_engine_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--device",
        choices=("auto", "cpu", "cuda", "mps"),
        default="auto",
        help="auto takes CUDA if it is there, and else the CPU",
    )
    parser.add_argument("--weights", type=Path, metavar="DIR", help="use the networks' weights in this folder")


def add_models_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--models", type=Path, metavar="DIR", help="keep the downloaded models in this folder")


def add_fill_options(parser: argparse.ArgumentParser, *, mask_help: str, reference_help: str) -> None:
    """All that `fill` and `batch` have in common."""
    hole = parser.add_argument_group("the hole")
    either = hole.add_mutually_exclusive_group(required=True)
    either.add_argument("--mask", type=mask, help=f'{mask_help}; or "{ALPHA}", for the photo\'s own transparency')
    either.add_argument("--auto", action="store_true", help="empty the scene of all that moved between the shots")
    either.add_argument("--people", action="store_true", help="every person in the photo; needs no reference")
    hole.add_argument("--keep", type=Path, metavar="MASK", help="with --auto or --people: a dab on each one who stays")
    hole.add_argument("--invert-mask", action="store_true", help="the mask is black where the hole is")
    hole.add_argument(
        "--grow",
        type=whole_number(-MAX_GROWTH, MAX_GROWTH),
        default=0,
        metavar="PIXELS",
        help="widen the hole; a negative number shrinks it",
    )

    references = parser.add_argument_group("references")
    reference = {"type": Path, "action": AppendReference, "dest": "references", "default": []}
    references.add_argument("--ref", nargs=1, metavar="PHOTO", help=reference_help, **reference)  # type: ignore[arg-type]
    references.add_argument(
        "--masked-ref",
        nargs=2,
        metavar=("PHOTO", "MASK"),
        help="a reference, and a mask of what must never be copied from it",
        **reference,  # type: ignore[arg-type]
    )
    references.add_argument(
        "--no-clip",
        dest="own_clip",
        action="store_false",
        help="with no --ref, do not use the photo's own video either",
    )
    references.add_argument("--swap", action="store_true", help="take each painted head from its best other shot")

    single = parser.add_argument_group("the single-photo fill")
    single.add_argument("--mirror-axis", type=segment, metavar="X,Y,X,Y", help="a line that the scene is mirrored in")
    single.add_argument("--direction", type=segment, metavar="X,Y,X,Y", help="a line that its structure runs along")
    single.add_argument("--never-copy", type=Path, metavar="MASK", help="what must never be copied from the photo")
    single.add_argument(
        "--leave-out",
        type=family,
        action="append",
        default=[],
        metavar="FAMILY",
        help="translation, symmetry or perspective; may be repeated",
    )

    engine = parser.add_argument_group("the engine")
    add_engine_options(engine)
    add_models_option(engine)
    engine.add_argument("--offline", action="store_true", help="fetch no model, and fill without any that is missing")
    engine.add_argument("--no-networks", dest="learned", action="store_false", help="use only the solved fill")

    output = parser.add_argument_group("the output")
    output.add_argument("--force", action="store_true", help="replace earlier results, or fill the photo in place")
    output.add_argument(
        "--quality", type=whole_number(1, 100), metavar="1..100", help="compress a lossy format anew at this quality"
    )
    output.add_argument("--strip-metadata", action="store_true", help="leave out location, camera, dates and captions")
    output.add_argument("--fill-only", action="store_true", help="write the fill alone, as a transparent PNG")
    output.add_argument(
        "--reference-layers", action="store_true", help="give a PSD each reference, aligned, as a hidden layer"
    )


def mask(text: str) -> Path | str:
    return text if text == ALPHA else Path(text)


def whole_number(lowest: int, highest: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.removeprefix("-").isdecimal() or not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {lowest} to {highest}")
        return int(text)

    return parse


def seconds(text: str) -> float:
    try:
        time = sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
    except ValueError:
        time = math.nan
    if not 0 <= time < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a time, written as 65.5 or 1:05.5")
    return time


def segment(text: str) -> "Segment":
    try:
        x0, y0, x1, y1 = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not two points, written as X,Y,X,Y") from None
    if not 0 < math.hypot(x1 - x0, y1 - y0) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not two different points")
    return (x0, y0), (x1, y1)


def family(text: str) -> "Family":
    from twinfill.inputs import Family

    if text not in list(Family):
        raise argparse.ArgumentTypeError(f"{text} is not one of {', '.join(Family)}")
    return Family(text)

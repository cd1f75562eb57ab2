"""The engine's facts, in a photographer's words."""

import html
import re

from twinfill.inputs import SINGLE_PHOTO
from twinfill.reports import ReferenceReport

KINDS = {"plane": "Plane", "parallax": "Parallax", "pins": "Your pins", "swap": "Swap"}
MATCH_GRADES = ((150, "Matches well"), (40, "Matches fairly well"), (0, "Matches weakly"))
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "GPU (Apple)"}


def proposal_title(name: str) -> str:
    """For example "Ref 1 · Plane 2" for "ref1-plane2"."""
    if found := re.fullmatch(r"ref(\d+)-([a-z]+)(\d*)", name):
        reference, kind, number = found.groups()
        return f"Ref {reference} · {KINDS.get(kind, kind.title())} {number}".strip()
    return "Single photo" if name == SINGLE_PHOTO else name


def percent(share: float) -> str:
    """Never 0% of something, nor 100% of less than all."""
    if 0 < share < 0.005:
        return "<1%"
    return f"{min(share, 0.99) if share < 0.9999 else share:.0%}"


def verdict(report: ReferenceReport) -> str:
    if report.problem:
        return f"Not used: it {report.problem}."
    grade = next(grade for least, grade in MATCH_GRADES if report.matches >= least)
    return f"{grade}. Sees {'all' if report.coverage > 0.995 else percent(report.coverage)} of the hole."


def plain_tip(text: str) -> str:
    """Tooltips guess at markup, so a file's name must be escaped."""
    return f"<qt>{html.escape(text)}</qt>"


def plain_menu_text(text: str) -> str:
    return text.replace("&", "&&").replace("\t", " ")

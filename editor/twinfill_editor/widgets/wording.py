"""The engine's facts, in a photographer's words."""

import html
import re
from collections.abc import Sequence

from twinfill.inputs import SINGLE_PHOTO
from twinfill.proposals.swap.takes import Subject
from twinfill.reports import ReferenceReport

KINDS = {
    "parallax": ("Parallax", "follows the scene's depth, with its sharp steps"),
    "smooth": ("Smooth", "follows the scene's depth as one gently curved surface"),
    "plane": ("Plane", "lines up one flat surface of the scene"),
    "flow": ("Stretched", "is stretched to meet the matches around the hole"),
    "pins": ("Your pins", "is placed by your pins"),
    "swap": ("Swap", "is taken in one piece, unbent"),
}
PROPOSAL_NAME = re.compile(r"ref(\d+)-([a-z]+)(\d*)")
INVENTED_TIP = "Invented from the rest of the target, by continuing its structure."
MATCH_GRADES = ((150, "Matches well"), (40, "Matches fairly well"), (0, "Matches weakly"))
MIN_BLOCKED_SHARE = 0.05
ROUNDING = 1e-6
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "GPU (CUDA)", "mps": "GPU (Apple)"}


def proposal_title(name: str, *, grouped: bool = False) -> str:
    """For example "Ref 1 · Plane 2" for "ref1-plane2", or "Plane 2" under its reference's heading."""
    if found := PROPOSAL_NAME.fullmatch(name):
        reference, kind, number = found.groups()
        title = f"{KINDS[kind][0] if kind in KINDS else kind.title()} {number}".strip()
        return title if grouped else f"Ref {reference} · {title}"
    return "Single photo" if name == SINGLE_PHOTO else name


def proposal_tip(name: str, file_name: str) -> str:
    """Of a proposal from the reference with that name."""
    found = PROPOSAL_NAME.fullmatch(name)
    return f"From {file_name}. It {KINDS[found[2]][1]}." if found and found[2] in KINDS else f"From {file_name}."


def percent(share: float) -> str:
    """Never 0% of something, nor 100% of less than all."""
    if ROUNDING < share < 0.0051:
        return "<1%"
    return f"{min(share, 0.99) if share < 1 - ROUNDING else share:.0%}"


def match_grade(matches: int) -> str:
    return next(grade for least, grade in MATCH_GRADES if matches >= least)


def time_apart(later: float | None) -> str:
    if later is None:
        return ""
    apart = f"{abs(later) / 60:.0f} min" if abs(later) >= 90 else f"{max(abs(later), 1):.0f} s"
    return f", {apart} {'later' if later >= 0 else 'earlier'}"


def match_summary(report: ReferenceReport) -> str:
    if report.problem:
        return f"Not used: it {report.problem}."
    grade = match_grade(report.matches)
    clear = "all" if report.clear > 0.995 else percent(report.clear)
    blocked = " Something is in the way." if report.coverage - report.clear > MIN_BLOCKED_SHARE else ""
    return f"{grade}. Shows {clear} of the hole clear.{blocked}"


def takes_summary(reference: int, subjects: Sequence[Subject]) -> str:
    """In a swap, a reference serves if its people join, however well its background matches."""
    problems = [take.problem for subject in subjects for take in subject.takes if take.reference == reference]
    if len(problems) == 1:
        return f"It {problems[0]}." if problems[0] else "Its take fits."
    return f"{problems.count(None)} of its {len(problems)} takes fit."


def plain_tip(text: str) -> str:
    """Tooltips guess at markup, so a file's name must be escaped."""
    return f"<qt>{html.escape(text)}</qt>"


def plain_menu_text(text: str) -> str:
    return text.replace("&", "&&").replace("\t", " ")

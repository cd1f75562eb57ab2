"""Saying how each reference served."""

import numpy as np

from twinfill.inputs import Reference
from twinfill.objects.occluders.inspection import Inspection
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.selection import MIN_GAIN, shows
from twinfill.reports import ReferenceReport

REPEATS = "shows only the same thing again"
BLOCKED = "is blocked too, wherever it shows what the hole hides"
OUT_OF_FRAME = "does not show what the hole hides"


def report_on(inspection: Inspection, proposal_sets: list[ProposalSet]) -> ReferenceReport:
    pair, matches = inspection.pair, inspection.pair.matches
    own = [proposals.by_reference[pair.index] for proposals in proposal_sets]
    coverage, clear = (_share(each.reference, pair.index, proposal_sets) for each in (inspection.given, pair))
    layers = np.max([np.full(len(matches), -1), *(each.layers for each in own if each.layers is not None)], axis=0)
    problem = None
    if not any(each.specs for each in own):
        if inspection.repeats:
            problem, clear = REPEATS, 0.0
        elif clear <= MIN_GAIN:
            problem = pair.problem or (BLOCKED if coverage > MIN_GAIN else OUT_OF_FRAME)
    return ReferenceReport(
        pair.reference.name,
        problem,
        coverage,
        matches.target_points,
        matches.reference_points,
        layers,
        clear,
        inspection.set_aside,
        repeats=problem == REPEATS,
    )


def _share(reference: Reference, index: int, proposal_sets: list[ProposalSet]) -> float:
    """Of all the holes, that the reference shows."""
    shares = [
        max(
            (float(shows(reference, each, proposals.window).mean()) for each in proposals.homographies(index)),
            default=0,
        )
        for proposals in proposal_sets
    ]
    return float(np.average(shares, weights=[proposals.window.area for proposals in proposal_sets]))

"""Saying how each reference served."""

import numpy as np

from twinfill.align.matching import PairMatches
from twinfill.proposals.proposing import ProposalSet
from twinfill.proposals.selection import coverage
from twinfill.reports import ReferenceReport


def report_on(pair: PairMatches, proposal_sets: list[ProposalSet]) -> ReferenceReport:
    reference, matches = pair.reference, pair.matches
    seen, layers, is_used = 0.0, np.full(len(matches), -1), False
    for proposals in proposal_sets:
        own, window = proposals.by_reference[pair.index], proposals.window
        seen += window.area * max((coverage(reference, spec.warp.homography, window) for spec in own.specs), default=0)
        layers = layers if own.layers is None else np.maximum(layers, own.layers)
        is_used |= bool(own.specs)
    problem = None if is_used else pair.problem or "does not show what the hole hides"
    share = seen / sum(proposals.window.area for proposals in proposal_sets)
    return ReferenceReport(reference.name, problem, share, matches.target_points, matches.reference_points, layers)

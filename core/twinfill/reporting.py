"""Saying how each reference served."""

import numpy as np

from twinfill.align.link import Pairing, coverage
from twinfill.proposing import Offer
from twinfill.reports import ReferenceReport
from twinfill.window import Window


def report_on(pairing: Pairing, windows: list[Window], offers: list[Offer]) -> ReferenceReport:
    """`offers` are the reference's, one for each window."""
    reference, matches, problem = pairing.reference, pairing.matches, None
    seen = [
        window.area * max((coverage(reference, recipe.warp.plane, window) for recipe in offer.recipes), default=0)
        for window, offer in zip(windows, offers, strict=True)
    ]
    if not any(offer.recipes for offer in offers):
        problem = "does not show what the hole hides"
        if not len(matches):
            problem = "does not match the target: it shows another scene, or too little detail"
    layers = np.max([offer.layers for offer in offers], axis=0)
    share = sum(seen) / sum(window.area for window in windows)
    return ReferenceReport(reference.name, problem, share, matches.here, matches.there, layers)

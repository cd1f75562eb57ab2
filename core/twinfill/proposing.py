"""From matched references to the recipes of one window's proposals."""

from dataclasses import dataclass

import numpy as np

from twinfill.adjust.bending import bend_plane
from twinfill.adjust.swatches import match_colour
from twinfill.align.dense import Dense, match_densely
from twinfill.align.link import Link, Pairing, link_up
from twinfill.align.matches import Matches
from twinfill.align.parallax import complete_parallax, reproject
from twinfill.align.pins import plane_through
from twinfill.align.planes import propose_planes
from twinfill.align.rigid import align_rigidly
from twinfill.align.stereo import WorkingCopy
from twinfill.align.together import pool_depth
from twinfill.imaging.geometry import Homography, transform_points
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.networks.device import Compute
from twinfill.recipe import Kind, Recipe, Source, Warp
from twinfill.window import Window

MOST_DENSE = 3
"""References that are matched densely. The rest get one plane each."""
FEWEST_FOR_PARALLAX = 30
MOST_PATCHES = 700

Named = list[tuple[str, Kind, Warp]]


@dataclass(frozen=True, eq=False)
class Offer:
    """What one reference gives one window."""

    recipes: list[Recipe]
    layers: np.ndarray
    """The depth layer of each of its matches, or -1."""


def propose(window: Window, pairings: list[Pairing], compute: Compute, *, swap: bool) -> list[Offer]:
    """One offer for each pairing."""
    links = [link_up(pairing, window) for pairing in pairings]
    ranked = sorted((link for link in links if link and link.coverage > 0), key=lambda link: -link.promise)
    dense = _measure(window, ranked[:MOST_DENSE], pooled=not swap)

    def offer(number: int) -> Offer:
        pairing, link = pairings[number], links[number]
        warps: Named = []
        layers = np.full(len(pairing.matches), -1)
        if link in ranked and link is not None:
            warps = _swap(link, dense.get(link)) if swap else _align(link, dense.get(link), compute, layers)
        if pairing.reference.pins:
            scale = (pairing.reference.image[..., 0].size / window.hole.size) ** 0.5
            guess = link.plane if link else np.diag([scale, scale, 1.0])
            pinned = Warp.flat(plane_through(pairing.reference.pins, guess, window.spots), window.close_frame)
            warps.append(("pins", Kind.PINS, pinned))
        return Offer(_recipes(window, pairing, link if link in ranked else None, warps), layers)

    return parallel_map(offer, range(len(pairings)))


def _measure(window: Window, links: list[Link], *, pooled: bool) -> dict[Link, Dense]:
    if not links:
        return {}
    searched = ~window.wide.hole & (window.wide.distance * window.wide.frame.step < window.context)

    def measure(link: Link) -> Dense:
        return match_densely(link.pair, link.pair.in_window(link.pairing.matches[link.pairing.static]), searched)

    measured = parallel_map(measure, links)
    if pooled:
        measured = pool_depth([link.pair for link in links], measured, searched)
    return dict(zip(links, measured, strict=True))


def _swap(link: Link, dense: Dense | None) -> Named:
    patches = link.pairing.matches[:0] if dense is None else link.pair.in_photos(dense.free.corners())
    return [("swap", Kind.SWAP, Warp.flat(align_rigidly(link, patches), link.window.close_frame))]


def _align(link: Link, dense: Dense | None, compute: Compute, layers: np.ndarray) -> Named:
    """Also writes each near match's depth layer into `layers`."""
    if dense is None:
        return [("plane1", Kind.PLANE, Warp.flat(link.plane, link.window.close_frame))]
    parallax, planes = run_concurrently(lambda: _parallax(link, dense, compute), lambda: _planes(link, dense, layers))
    return parallax + planes


def _parallax(link: Link, dense: Dense, compute: Compute) -> Named:
    if len(dense.held) < FEWEST_FOR_PARALLAX:
        return []
    wide, close = link.window.wide.frame, link.window.close_frame
    here = transform_points(wide.from_photo, close.points)
    surfaces = compute.run(lambda: complete_parallax(link.pair, dense, compute.completion))
    warps = []
    for kind, surface in zip((Kind.PARALLAX, Kind.SMOOTH), surfaces, strict=True):
        there, stretch = reproject(link.pair, dense, surface, here)
        warps.append(
            (
                kind.name.lower(),
                kind,
                Warp(link.plane, close, transform_points(wide.to_photo, there) - close.points, stretch),
            )
        )
    return warps


def _planes(link: Link, dense: Dense, layers: np.ndarray) -> Named:
    window, pairing = link.window, link.pairing
    corners = link.pair.in_photos(dense.free.corners().thinned(MOST_PATCHES // 3))
    static = np.r_[pairing.static[link.near], np.ones(len(corners), bool)]
    planes = propose_planes(pairing.matches[link.near] + corners, static, window.spots, pairing.tolerance)
    layers[link.near] = planes.layers[: np.count_nonzero(link.near)]
    patches = dense.free[:: len(dense.free.table) // MOST_PATCHES + 1]
    matches: Matches = link.pair.in_photos(patches.matches)

    def bent(plane: Homography) -> Warp:
        close = window.close_frame
        return Warp(plane, close, bend_plane(plane, matches, patches.precision, window.wide.frame, close))

    return [(f"plane{n}", Kind.PLANE, bent(plane)) for n, plane in enumerate(planes.homographies or [link.plane], 1)]


def _recipes(window: Window, pairing: Pairing, link: Link | None, warps: Named) -> list[Recipe]:
    if not warps:
        return []
    lead, last = warps[0][2], warps[-1][2]
    if link is None or pairing.reference.pins:
        copy = WorkingCopy.of(pairing.reference, window.wide.frame, last.plane)
    else:
        copy = link.copy
    source = Source(pairing.index, pairing.reference, window, copy, lead, match_colour(window, copy, lead.at))
    return [Recipe(f"ref{pairing.index + 1}-{name}", kind, source, warp) for name, kind, warp in warps]

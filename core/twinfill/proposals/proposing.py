"""All the proposals of one window."""

from dataclasses import dataclass

import numpy as np

from twinfill.align.coarse import CoarseAlignment, align_coarsely
from twinfill.align.matching import PairMatches
from twinfill.align.reference_crop import ReferenceCrop
from twinfill.align.warp import Warp
from twinfill.align.window import Window
from twinfill.imaging.geometry import Homography
from twinfill.imaging.threads import parallel_map, run_concurrently
from twinfill.inputs import Guidance
from twinfill.networks.device import Runtime
from twinfill.progress import CancelToken
from twinfill.proposals.from_reference import (
    ReferenceProposals,
    align_densely,
    propose_from_coarse,
    propose_from_dense,
)
from twinfill.proposals.pins import propose_from_pins
from twinfill.proposals.selection import ANY_ROLE, MAX_DENSE, Roles, select_references
from twinfill.proposals.single_photo import SinglePhotoProposer
from twinfill.proposals.spec import Kind, ProposalSpec, match_source


@dataclass(frozen=True, eq=False)
class ProposalSet:
    window: Window
    by_reference: list[ReferenceProposals]
    single_photo: SinglePhotoProposer
    coarse: dict[int, CoarseAlignment]
    """By reference."""
    chosen: frozenset[int]
    """The references that were aligned without pins."""
    basis: "ProposalSet | None" = None
    """The set that it took its alignments from."""

    @property
    def specs(self) -> list[ProposalSpec]:
        return [spec for proposals in self.by_reference for spec in proposals.specs]

    def homographies(self, index: int) -> list[Homography]:
        """Into one reference, whether or not it was chosen."""
        coarse = [self.coarse[index].homography] if index in self.coarse else []
        return [spec.warp.homography for spec in self.by_reference[index].specs if spec.kind is Kind.PINS] or coarse


def propose(
    window: Window,
    pairs: list[PairMatches],
    guidance: Guidance,
    runtime: Runtime,
    token: CancelToken,
    *,
    roles: Roles = ANY_ROLE,
    basis: ProposalSet | None = None,
) -> ProposalSet:
    """`basis` was made for nearly the same hole, in the same frames. It is kept if the same references are chosen."""
    token.check()
    single_photo = SinglePhotoProposer(window, guidance)
    coarse = {pair.index: alignment for pair in pairs if (alignment := _align(pair, window, roles))}
    used = select_references(list(coarse.values()), window, roles)
    chosen = frozenset(each.pair.index for each in used)
    if basis and basis.chosen == chosen:
        kept = [each.from_reference(pair.reference) for each, pair in zip(basis.by_reference, pairs, strict=True)]
        return ProposalSet(window, kept, single_photo, coarse, chosen, basis)
    # Fusion compares each reference with the quick single-photo fill, and a core is free for that now.
    by_reference, _ = run_concurrently(
        lambda: _propose_from_references(window, pairs, coarse, used, roles, runtime),
        lambda: used and single_photo.image(token, quick=True),
    )
    return ProposalSet(window, by_reference, single_photo, coarse, chosen)


def _align(pair: PairMatches, window: Window, roles: Roles) -> CoarseAlignment | None:
    if pair.index not in roles.aligned:
        return align_coarsely(pair, window)
    homography = roles.aligned[pair.index](window.close.frame).homography
    return CoarseAlignment(pair, homography, np.zeros(len(pair.matches), bool))


def _propose_from_aligned(window: Window, pair: PairMatches, warp: Warp) -> ReferenceProposals:
    source = match_source(window, pair, ReferenceCrop.of(pair.reference, window.wide.frame, warp.homography), warp)
    return ReferenceProposals([ProposalSpec("plane1", Kind.PLANE, source, warp)])


def _propose_from_references(
    window: Window,
    pairs: list[PairMatches],
    coarse: dict[int, CoarseAlignment],
    used: list[CoarseAlignment],
    roles: Roles,
    runtime: Runtime,
) -> list[ReferenceProposals]:
    unaligned = [each for each in used if each.pair.index not in roles.aligned]
    dense = {each.coarse: each for each in align_densely(window, unaligned[:MAX_DENSE])}

    def automatic(alignment: CoarseAlignment | None) -> ReferenceProposals:
        if alignment is None or alignment not in used:
            return ReferenceProposals([])
        if alignment in dense:
            return propose_from_dense(window, dense[alignment], runtime, is_best=alignment is unaligned[0])
        if warp_over := roles.aligned.get(alignment.pair.index):
            return _propose_from_aligned(window, alignment.pair, warp_over(window.close.frame))
        return propose_from_coarse(window, alignment)

    def propose_from(pair: PairMatches) -> ReferenceProposals:
        found = automatic(coarse.get(pair.index))
        lead = found.specs[0].warp if found.specs else None
        pinned = [propose_from_pins(window, pair, lead)] if pair.reference.pins else []
        return ReferenceProposals(found.specs + pinned, found.layers)

    return parallel_map(propose_from, pairs)

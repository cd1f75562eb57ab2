"""All the proposals of one window."""

from dataclasses import dataclass

from twinfill.align.coarse import CoarseAlignment, align_coarsely
from twinfill.align.matching import PairMatches
from twinfill.align.window import Window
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
from twinfill.proposals.selection import MAX_DENSE, rank_references
from twinfill.proposals.single_photo import SinglePhotoProposer
from twinfill.proposals.spec import ProposalSpec
from twinfill.proposals.swap.rim import propose_swap


@dataclass(frozen=True, eq=False)
class ProposalSet:
    window: Window
    by_reference: list[ReferenceProposals]
    single_photo: SinglePhotoProposer

    @property
    def specs(self) -> list[ProposalSpec]:
        return [spec for proposals in self.by_reference for spec in proposals.specs]


def propose(
    window: Window, pairs: list[PairMatches], guidance: Guidance, runtime: Runtime, token: CancelToken, *, swap: bool
) -> ProposalSet:
    token.check()
    single_photo = SinglePhotoProposer(window, guidance)
    # Fusion compares each reference with the quick single-photo fill, and a core is free for that now.
    by_reference, _ = run_concurrently(
        lambda: _propose_from_references(window, pairs, runtime, swap=swap),
        lambda: any(len(pair.matches) for pair in pairs) and single_photo.propose(token, quick=True),
    )
    return ProposalSet(window, by_reference, single_photo)


def _propose_from_references(
    window: Window, pairs: list[PairMatches], runtime: Runtime, *, swap: bool
) -> list[ReferenceProposals]:
    coarse = {pair: alignment for pair in pairs if (alignment := align_coarsely(pair, window))}
    ranked = rank_references(list(coarse.values()), window)
    dense = {each.coarse: each for each in align_densely(window, ranked[:MAX_DENSE], multi_view=not swap)}

    def automatic(alignment: CoarseAlignment | None) -> ReferenceProposals:
        if alignment is None or alignment not in ranked:
            return ReferenceProposals([])
        if swap:
            return ReferenceProposals([propose_swap(window, alignment, dense.get(alignment))])
        if alignment in dense:
            return propose_from_dense(window, dense[alignment], runtime)
        return propose_from_coarse(window, alignment)

    def propose_from(pair: PairMatches) -> ReferenceProposals:
        found = automatic(coarse.get(pair))
        pinned = [propose_from_pins(window, pair, coarse.get(pair))] if pair.reference.pins else []
        return ReferenceProposals(found.specs + pinned, found.layers)

    return parallel_map(propose_from, pairs)

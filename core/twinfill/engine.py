"""The fill, from photos to a result."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from twinfill import checks
from twinfill.align.link import Pairing
from twinfill.align.matches import fit_epipolar
from twinfill.align.moved import find_moved
from twinfill.align.pairing import pair_up
from twinfill.align.survey import Surveyor
from twinfill.fusion.fusing import Fusion
from twinfill.imaging.boxes import Box, Image, Mask
from twinfill.imaging.filters import resize
from twinfill.imaging.geometry import Positions
from twinfill.imaging.threads import parallel_map, run_concurrently, single_threaded_blas
from twinfill.inputs import Guidance, Reference, Steering
from twinfill.networks.bundle import SHIPPED, load_networks
from twinfill.networks.device import Compute, choose_device
from twinfill.progress import CancelToken, Progress, Stages
from twinfill.proposing import Offer, propose
from twinfill.reporting import report_on
from twinfill.reports import ReferenceReport
from twinfill.result import Result
from twinfill.single_photo import SinglePhoto
from twinfill.window import Window, open_windows

NO_GUIDANCE, NO_STEERING = Guidance(), Steering()


class Engine:
    """Keeps the networks, and what it found in the last photos, so that filling again is quicker."""

    def __init__(self, learned: bool = True, device: str = "auto", weights: Path | str | None = None) -> None:
        self.device = choose_device(device)
        self._networks = load_networks(Path(weights or SHIPPED), self.device) if learned else None
        self._surveyor = Surveyor()

    def fill(
        self,
        target: Image,
        hole: Mask,
        references: Sequence[Image | Reference] = (),
        *,
        guidance: Guidance = NO_GUIDANCE,
        steering: Steering = NO_STEERING,
        swap: bool = False,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Result:
        """Fill `hole` from the references, and from the target itself where they do not show it."""
        running = True
        stages = Stages(progress, CancelToken(lambda: running and cancelled is not None and cancelled()))
        with single_threaded_blas():
            fusions, reports = self.align(target, hole, references, stages, guidance, swap=swap)
        aligned = any(fusion.recipes for fusion in fusions)
        with stages.stage("Fusing" if aligned else "Continuing the photo's structure", 0.7), single_threaded_blas():
            result = Result(fusions, reports, steering, stages.timings)
        running = False
        return result

    def align(
        self,
        target: Image,
        hole: Mask,
        references: Sequence[Image | Reference],
        stages: Stages,
        guidance: Guidance = NO_GUIDANCE,
        *,
        swap: bool = False,
    ) -> tuple[list[Fusion], list[ReferenceReport]]:
        """The first half of a fill: each window's proposals, not yet weighed, and how each reference served."""
        checks.check_image(target, "the target")
        checks.check_hole(hole, target)
        checks.check_mask(guidance.exclude, target, "what the target must not give")
        named, compute = checks.checked_references(references), Compute(self.device, self._networks)
        windows = open_windows(target, hole)
        with stages.stage("Matching", 0):
            pairings = self._pair(target, hole, named, np.concatenate([window.spots for window in windows]), stages)

        def align_window(window: Window) -> tuple[Fusion, list[Offer]]:
            stages.token.check()
            single, matched = SinglePhoto(window, guidance, stages.token), any(len(p.matches) for p in pairings)
            offers, _ = run_concurrently(
                lambda: propose(window, pairings, compute, swap=swap), lambda: matched and single.picture(quick=True)
            )
            return Fusion(window, [recipe for offer in offers for recipe in offer.recipes], single, compute), offers

        with stages.stage("Aligning", 0.3):
            fusions, offers = zip(*parallel_map(align_window, windows), strict=True)
        reports = [report_on(pairing, windows, each) for pairing, *each in zip(pairings, *offers, strict=True)]
        return list(fusions), reports

    def find_moved(
        self,
        target: Image,
        references: Sequence[Image | Reference],
        *,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Mask:
        """A hole over whatever is in the target but not in the references, of which two must match."""
        checks.check_image(target, "the target")
        named, stages = checks.checked_references(references), Stages(progress, CancelToken(cancelled))
        with stages.stage("Matching", 0):
            pairings = self._pair(target, None, named, np.asarray([Box.of(target).size], np.float32) / 2, stages)
        with stages.stage("Comparing", 0.4):
            return find_moved(target, pairings, stages.token.check)

    def warm_up(self) -> None:
        """Do a small fill, so that the first real one does not wait for code to load or compile."""
        noise = np.random.default_rng(0).random((40, 50, 3), np.float32)
        scene = resize(noise, (200, 160))
        hole = np.zeros((160, 190), bool)
        hole[60:100, 80:110] = True
        reference = np.vstack([scene[:80, 10:], scene[80:, 7:-3]])
        kept, self._surveyor = self._surveyor, Surveyor()
        self.fill(scene[:, :190], hole, [reference]).without("ref1-plane1").tiles()
        self.fill(scene[:, :190], hole).tiles()
        self._surveyor = kept

    def _pair(
        self, target: Image, hole: Mask | None, references: list[Reference], spots: Positions, stages: Stages
    ) -> list[Pairing]:
        if not references:
            return []

        def pair(index: int) -> Pairing:
            stages.token.check()
            matches, step = pair_up(own, others[index], spots), own.frame.step
            zoom = others[index].frame.step
            return Pairing(index, references[index], matches, fit_epipolar(matches, max(step, zoom))[1], step)

        own, *others = self._surveyor.survey([(target, hole), *((each.image, each.exclude) for each in references)])
        return parallel_map(pair, range(len(references)))


def fill(
    target: Image,
    hole: Mask,
    references: Sequence[Image | Reference] = (),
    *,
    learned: bool = True,
    device: str = "auto",
    weights: Path | str | None = None,
    **keywords: Any,
) -> Result:
    """One call on a fresh `Engine`. The other keywords are those of `Engine.fill`."""
    return Engine(learned, device, weights).fill(target, hole, references, **keywords)

"""The fill, from photos to a result."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from twinfill import checks
from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import find_kept, match_references
from twinfill.align.window import Window, open_windows
from twinfill.fusion.assessment import assess
from twinfill.fusion.weighing import weigh
from twinfill.imaging.boxes import Box, Image, Mask, Tile
from twinfill.imaging.filters import resize
from twinfill.imaging.threads import parallel_map, run_concurrently, single_threaded_blas
from twinfill.inputs import NO_GUIDANCE, NO_STEERING, SINGLE_PHOTO, Guidance, Reference, Steering
from twinfill.networks.bundle import load_networks, shipped_weights
from twinfill.networks.device import Runtime, choose_device
from twinfill.networks.pretrained import Pretrained
from twinfill.objects import finding
from twinfill.objects.occluders.bystanders import without_bystanders
from twinfill.objects.occluders.inspection import Inspection, inspect_references
from twinfill.objects.recognition import AnswerCache, Recogniser
from twinfill.panorama import find_roll, roll_back
from twinfill.progress import CancelToken, Progress, Stages
from twinfill.proposals.proposing import propose
from twinfill.proposals.reporting import report_on
from twinfill.proposals.reuse import NO_ALIGNMENTS, Alignments
from twinfill.proposals.selection import assign_roles
from twinfill.proposals.swap.swapper import SwapCache, Swapper
from twinfill.proposals.swap.takes import Head
from twinfill.render.aligned import draw_aligned
from twinfill.render.fused import FusedFill
from twinfill.reports import Findings
from twinfill.result import Result


class Engine:
    """Keeps the networks, and what it found in the last photos, so that filling again is quicker."""

    def __init__(
        self,
        learned: bool = True,
        device: str = "auto",
        weights: Path | str | None = None,
        models: Pretrained | None = None,
    ) -> None:
        """`models` says where the pretrained models are kept. By default they are fetched when first needed."""
        self.device = choose_device(device)
        self._weights = Path(weights or shipped_weights()) if learned else None
        if self._weights:
            load_networks(self._weights)  # So that bad weights are refused now.
        self._recognises = learned
        self._models = replace(models or Pretrained(download=True), device=self.device)
        self._features, self._answers = FeatureCache(), AnswerCache()
        self._swaps = SwapCache()

    def fill(
        self,
        target: Image,
        hole: Mask,
        references: Iterable[Image | Reference] = (),
        *,
        guidance: Guidance = NO_GUIDANCE,
        steering: Steering = NO_STEERING,
        swap: bool = False,
        earlier: Result | None = None,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Result:
        """Fill `hole` from the references, and from the target itself where they do not show it.

        Where it is nearly the hole of the `earlier` result, in the same photos, the references are not aligned again.
        """
        target = checks.checked_image(target, "the target")
        hole, guidance = checks.checked_hole(hole, target), checks.checked_guidance(guidance, target)
        named = checks.checked_references(references)
        if not swap and (roll := find_roll(target, hole)):
            rolled = self.fill(
                roll.array(target),
                roll.array(hole),
                map(roll.reference, named),
                guidance=roll.guidance(guidance),
                steering=roll.steering(steering),
                earlier=earlier,
                progress=progress,
                cancelled=cancelled,
            )
            return roll_back(rolled, roll, target, steering)
        runtime, token = Runtime(self.device, self._weights), CancelToken(cancelled)
        stages = Stages(progress, token)
        recogniser = self._recogniser(token, progress)
        if swap:
            return self._swap(open_windows(target, hole), named, steering, recogniser, stages)
        with single_threaded_blas():
            with stages.stage("Matching", 0):
                kept = find_kept(target, hole, named, self._features, token)
                subject, known = hole if kept is None else kept, NO_ALIGNMENTS
                if earlier and kept is None:
                    known = earlier._alignments.for_fill(target, hole, named)
                windows, pairs = run_concurrently(
                    lambda: open_windows(target, hole, kept, partial(known.window_for, hole)),
                    lambda: known.pairs or match_references(target, subject, named, self._features, token, recogniser),
                )
            inspections = [Inspection(pair, pair) for pair in pairs]
            if pairs:
                with stages.stage("Looking for what is in the way", 0.2):
                    inspections = inspect_references(
                        target, subject, pairs, recogniser, token, is_inverted=kept is not None
                    )
                    guidance = without_bystanders(target, hole, guidance, inspections, recogniser)
            pairs, roles = [each.pair for each in inspections], assign_roles(inspections, len(windows))
            with stages.stage("Aligning", 0.3):
                proposed = parallel_map(
                    lambda each: propose(
                        each, pairs, guidance, runtime, token, roles=roles, basis=known.basis_of(each)
                    ),
                    windows,
                )
            reports = [report_on(each, proposed) for each in inspections]
            names = [spec.name for proposals in proposed for spec in proposals.specs]
            checks.check_steering(steering, [*dict.fromkeys(names), SINGLE_PHOTO])
            with stages.stage("Fusing" if names else "Continuing the photo's structure", 0.7):
                assessed = parallel_map(lambda each: assess(each, steering.nudges, runtime, token), proposed)
                fusions = parallel_map(lambda each: weigh(each, steering, runtime, token), assessed)
        fills = [FusedFill(each, runtime) for each in fusions]
        known = Alignments([each.given for each in inspections], [each.basis or each for each in proposed])
        return Result(target, fills, runtime, reports, steering, stages.timings, recogniser.notes, known)

    def find_heads(
        self, target: Image, *, progress: Progress | None = None, cancelled: Callable[[], bool] | None = None
    ) -> tuple[Head, ...]:
        """Everyone's head, from left to right, with the hole that swapping it needs."""
        target, stages = checks.checked_image(target, "the target"), Stages(progress, CancelToken(cancelled))
        with single_threaded_blas():
            return self._swapper(Recogniser(self._models, self._answers, stages.token, progress), stages).find_heads(
                target
            )

    def find_objects(
        self,
        target: Image,
        references: Iterable[Image | Reference],
        *,
        keep: Mask | None = None,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Findings:
        """What moved, to be removed, and who stood still, to be kept. So is whatever `keep` marks."""
        target, keep = _checked(target, keep)
        named, stages = checks.checked_references(references), Stages(progress, CancelToken(cancelled))
        with single_threaded_blas():
            with stages.stage("Matching", 0):
                pairs = match_references(target, None, named, self._features, stages.token)
            with stages.stage("Comparing", 0.2):
                found = finding.find_objects(target, pairs, self._recogniser(stages.token, progress), stages.token)
        return found if keep is None else found.keeping(keep)

    def find_moved(
        self,
        target: Image,
        references: Iterable[Image | Reference],
        *,
        keep: Mask | None = None,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Mask:
        """A hole over whatever is in the target but not in the scene. It is empty if nothing moved."""
        return self.find_objects(target, references, keep=keep, progress=progress, cancelled=cancelled).hole()

    def find_people(
        self,
        target: Image,
        *,
        keep: Mask | None = None,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Findings:
        """Everyone in the photo, to be removed unless `keep` marks them."""
        target, keep = _checked(target, keep)
        stages = Stages(progress, CancelToken(cancelled))
        with stages.stage("Looking for people", 0):
            recogniser = Recogniser(self._models, self._answers, stages.token, progress)
            found = finding.find_people(target, recogniser, stages.token)
        return found if keep is None else found.keeping(keep)

    def find_shadow(
        self,
        target: Image,
        mask: Mask,
        references: Iterable[Image | Reference],
        *,
        cancelled: Callable[[], bool] | None = None,
    ) -> Mask:
        """The shadow and reflection of what `mask` covers, without `mask`. Empty unless a reference shows them gone."""
        target = checks.checked_image(target, "the target")
        mask, named = checks.checked_mask(mask, target, "the object's mask"), checks.checked_references(references)
        if not mask.any() or mask.all():
            return np.zeros_like(mask)
        with single_threaded_blas():
            pairs = match_references(target, mask, named, self._features, CancelToken(cancelled))
            return finding.find_shadow(target, mask, pairs)

    def align_reference(
        self,
        target: Image,
        reference: Image | Reference,
        box: Box,
        *,
        hole: Mask | None = None,
        longest: int | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> tuple[Image, Mask] | None:
        """The reference over `box` of the target, in its colours, and where that is valid. None if it does not match.

        `hole` is left out of the alignment. Nothing that stands in the reference is set aside.
        """
        target, named = checks.checked_image(target, "the target"), checks.checked_references([reference])
        hidden = np.zeros(target.shape[:2], bool) if hole is None else checks.checked_mask(hole, target, "the hole")
        box, token = checks.checked_box(box, target), CancelToken(cancelled)
        with single_threaded_blas():
            [pair] = match_references(target, hole, named, self._features, token, self._recogniser(token, None))
            return draw_aligned(target, hidden, pair, box, longest, Runtime(self.device, self._weights), token)

    def warm_up(self, progress: Progress | None = None) -> None:
        """Do a small fill, so that the first real one does not wait for code to load or compile."""
        import_module("sklearn.cluster")  # Only photos from another day need it.
        noise = np.random.default_rng(0).integers(256, size=(40, 50, 3), dtype=np.uint8)
        scene = resize(noise, (200, 160))
        hole = np.zeros((160, 190), bool)
        hole[60:100, 80:110] = True
        reference = np.vstack([scene[:80, 10:], scene[80:, 7:-3]])
        target = np.where(hole[..., None], np.uint8(255), scene[:, :190])
        # Its own caches, and no models: they would be fetched, or asked about a made-up scene.
        engine = copy(self)
        engine.forget()
        engine._recognises = False
        # The second has 16 bits, as a RAW file or a TIFF from Lightroom does.
        for photo, references in ((target, [reference, reference[:, 2:]]), (target * np.uint16(257), [])):
            engine.fill(photo, hole, references, progress=progress).tiles()

    def forget(self) -> None:
        """Free all that is kept of the last photos."""
        self._features, self._answers = FeatureCache(), AnswerCache()
        self._swaps = SwapCache()

    def _swap(
        self,
        windows: list[Window],
        references: list[Reference],
        steering: Steering,
        recogniser: Recogniser,
        stages: Stages,
    ) -> Result:
        target = windows[0].target
        if not references:
            checks.check_swap([])
        with single_threaded_blas():
            with stages.stage("Matching", 0):
                pairs = match_references(target, None, references, self._features, stages.token)
            swap = self._swapper(recogniser, stages).swap(windows, pairs, steering)
        checks.check_swap(swap.reports)
        checks.check_steering(steering, [*dict.fromkeys(name for each in swap.fills for name in each.references)])
        runtime = Runtime(self.device, self._weights)
        return Result(target, swap.fills, runtime, swap.reports, steering, stages.timings, swap.notes)

    def _swapper(self, recogniser: Recogniser, stages: Stages) -> Swapper:
        # For what is behind a person. It needs no models, since everyone in the other shots is already excluded.
        plain = copy(self)
        plain._recognises, plain._features = False, self._swaps.features

        def plain_fill(target: Image, hole: Mask, references: list[Reference], guidance: Guidance) -> list[Tile]:
            result = plain.fill(target, hole, references, guidance=guidance, cancelled=stages.token.is_cancelled)
            return result.tiles(token=stages.token)

        return Swapper(recogniser, self._swaps, stages, plain_fill)

    def _recogniser(self, token: CancelToken, progress: Progress | None) -> Recogniser:
        return Recogniser(self._models, self._answers, token, progress, self._recognises)


def _checked(target: Image, keep: Mask | None) -> tuple[Image, Mask | None]:
    target = checks.checked_image(target, "the target")
    return target, None if keep is None else checks.checked_mask(keep, target, "what is to be kept")


def fill(
    target: Image,
    hole: Mask,
    references: Iterable[Image | Reference] = (),
    *,
    learned: bool = True,
    device: str = "auto",
    weights: Path | str | None = None,
    models: Pretrained | None = None,
    guidance: Guidance = NO_GUIDANCE,
    steering: Steering = NO_STEERING,
    swap: bool = False,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Result:
    """One call of `Engine.fill`, on a fresh engine."""
    engine = Engine(learned, device, weights, models)
    return engine.fill(
        target,
        hole,
        references,
        guidance=guidance,
        steering=steering,
        swap=swap,
        progress=progress,
        cancelled=cancelled,
    )

"""The fill, from photos to a result."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from twinfill import checks
from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_images, match_references
from twinfill.align.window import open_windows
from twinfill.fusion.assessment import assess
from twinfill.fusion.weighing import weigh
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import resize
from twinfill.imaging.threads import parallel_map, single_threaded_blas
from twinfill.inputs import NO_GUIDANCE, NO_STEERING, SINGLE_PHOTO, Guidance, Reference, Steering
from twinfill.networks.bundle import load_networks, shipped_weights
from twinfill.networks.device import Runtime, choose_device
from twinfill.objects.moved import find_moved
from twinfill.progress import CancelToken, Progress, Stages
from twinfill.proposals.proposing import propose
from twinfill.proposals.reporting import report_on
from twinfill.render.fused import FusedFill
from twinfill.result import Result


class Engine:
    """Keeps the networks, and what it found in the last photos, so that filling again is quicker."""

    def __init__(self, learned: bool = True, device: str = "auto", weights: Path | str | None = None) -> None:
        self.device = choose_device(device)
        self._weights = Path(weights or shipped_weights()) if learned else None
        if self._weights:
            load_networks(self._weights)  # So that bad weights are refused now.
        self._features = FeatureCache()

    def fill(
        self,
        target: Image,
        hole: Mask,
        references: Iterable[Image | Reference] = (),
        *,
        guidance: Guidance = NO_GUIDANCE,
        steering: Steering = NO_STEERING,
        swap: bool = False,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Result:
        """Fill `hole` from the references, and from the target itself where they do not show it."""
        target = checks.checked_image(target, "the target")
        hole, guidance = checks.checked_hole(hole, target), checks.checked_guidance(guidance, target)
        named, windows = checks.checked_references(references), open_windows(target, hole)
        runtime, token = Runtime(self.device, self._weights), CancelToken(cancelled)
        stages = Stages(progress, token)
        with single_threaded_blas():
            with stages.stage("Matching", 0):
                pairs = match_references(target, hole, named, self._features, token)
            with stages.stage("Aligning", 0.3):
                proposed = parallel_map(lambda each: propose(each, pairs, guidance, runtime, token, swap=swap), windows)
            reports = [report_on(pair, proposed) for pair in pairs]
            if swap:
                checks.check_swap(reports)
            names = [spec.name for proposals in proposed for spec in proposals.specs]
            checks.check_steering(steering, [*dict.fromkeys(names), SINGLE_PHOTO])
            with stages.stage("Fusing" if names else "Continuing the photo's structure", 0.7):
                assessed = parallel_map(lambda each: assess(each, steering.nudges, runtime, token), proposed)
                fusions = parallel_map(lambda each: weigh(each, steering, runtime, token), assessed)
        return Result(
            target, [FusedFill(each, runtime) for each in fusions], runtime, reports, steering, stages.timings
        )

    def find_moved(
        self,
        target: Image,
        references: Iterable[Image | Reference],
        *,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Mask:
        """A hole over whatever is in the target but not in the references, of which two must match."""
        target = checks.checked_image(target, "the target")
        named, stages = checks.checked_references(references), Stages(progress, CancelToken(cancelled))
        with stages.stage("Matching", 0):
            pairs = match_references(target, None, named, self._features, stages.token)
        with stages.stage("Comparing", 0.4):
            return find_moved(target, pairs, stages.token.check)

    def warm_up(self, progress: Progress | None = None) -> None:
        """Do a small fill, so that the first real one does not wait for code to load or compile."""
        noise = np.random.default_rng(0).random((40, 50, 3), np.float32)
        scene = resize(noise, (200, 160))
        hole = np.zeros((160, 190), bool)
        hole[60:100, 80:110] = True
        reference = np.vstack([scene[:80, 10:], scene[80:, 7:-3]])
        kept, self._features = self._features, FeatureCache()
        self.fill(scene[:, :190], hole, [reference], progress=progress).without("ref1-plane1").tiles()
        self.fill(scene[:, :190], hole, progress=progress).tiles()
        self._features = kept

    def count_matches(self, first: Image, second: Image) -> int:
        """How well two photos, or their thumbnails, show one scene. Zero if they do not."""
        photos = [(checks.checked_image(each, "a photo"), None) for each in (first, second)]
        return int(np.count_nonzero(match_images(*self._features.describe(photos))[1]))

    def forget(self) -> None:
        """Free all that is kept of the last photos."""
        self._features = FeatureCache()


def fill(
    target: Image,
    hole: Mask,
    references: Iterable[Image | Reference] = (),
    *,
    learned: bool = True,
    device: str = "auto",
    weights: Path | str | None = None,
    guidance: Guidance = NO_GUIDANCE,
    steering: Steering = NO_STEERING,
    swap: bool = False,
    progress: Progress | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Result:
    """One call of `Engine.fill`, on a fresh engine."""
    engine = Engine(learned, device, weights)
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

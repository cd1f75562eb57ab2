"""The fill, from photos to a result."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from twinfill import checks
from twinfill.align.image_features import FeatureCache
from twinfill.align.matching import match_references
from twinfill.align.window import open_windows
from twinfill.fusion.assessment import assess
from twinfill.fusion.weighing import weigh
from twinfill.imaging.boxes import Image, Mask
from twinfill.imaging.filters import resize
from twinfill.imaging.threads import parallel_map, single_threaded_blas
from twinfill.inputs import NO_GUIDANCE, NO_STEERING, SINGLE_PHOTO, Guidance, Reference, Steering
from twinfill.networks.bundle import SHIPPED, load_networks
from twinfill.networks.device import Runtime, choose_device
from twinfill.objects.moved import find_moved
from twinfill.progress import CancelToken, Progress, Stages
from twinfill.proposals.proposing import propose
from twinfill.proposals.reporting import report_on
from twinfill.result import Result


class Engine:
    """Keeps the networks, and what it found in the last photos, so that filling again is quicker."""

    def __init__(self, learned: bool = True, device: str = "auto", weights: Path | str | None = None) -> None:
        self.device = choose_device(device)
        self._networks = load_networks(Path(weights or SHIPPED), self.device) if learned else None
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
        checks.check_image(target, "the target")
        checks.check_hole(hole, target)
        checks.check_mask(guidance.exclude, target, "what the target must not give")
        named, windows = checks.checked_references(references), open_windows(target, hole)
        runtime, token = Runtime(self.device, self._networks), CancelToken(cancelled)
        stages = Stages(progress, token)
        with single_threaded_blas():
            with stages.stage("Matching", 0):
                pairs = match_references(target, hole, named, self._features, token)
            with stages.stage("Aligning", 0.3):
                proposed = parallel_map(lambda each: propose(each, pairs, guidance, runtime, token, swap=swap), windows)
            names = [spec.name for proposals in proposed for spec in proposals.specs]
            checks.check_steering(steering, [*dict.fromkeys(names), SINGLE_PHOTO])
            with stages.stage("Fusing" if names else "Continuing the photo's structure", 0.7):
                assessed = parallel_map(lambda each: assess(each, steering.nudges, runtime, token), proposed)
                fusions = parallel_map(lambda each: weigh(each, steering, runtime, token), assessed)
        return Result(fusions, runtime, [report_on(pair, proposed) for pair in pairs], steering, stages.timings)

    def find_moved(
        self,
        target: Image,
        references: Iterable[Image | Reference],
        *,
        progress: Progress | None = None,
        cancelled: Callable[[], bool] | None = None,
    ) -> Mask:
        """A hole over whatever is in the target but not in the references, of which two must match."""
        checks.check_image(target, "the target")
        named, stages = checks.checked_references(references), Stages(progress, CancelToken(cancelled))
        with stages.stage("Matching", 0):
            pairs = match_references(target, None, named, self._features, stages.token)
        with stages.stage("Comparing", 0.4):
            return find_moved(target, pairs, stages.token.check)

    def warm_up(self) -> None:
        """Do a small fill, so that the first real one does not wait for code to load or compile."""
        noise = np.random.default_rng(0).random((40, 50, 3), np.float32)
        scene = resize(noise, (200, 160))
        hole = np.zeros((160, 190), bool)
        hole[60:100, 80:110] = True
        reference = np.vstack([scene[:80, 10:], scene[80:, 7:-3]])
        kept, self._features = self._features, FeatureCache()
        self.fill(scene[:, :190], hole, [reference]).without("ref1-plane1").tiles()
        self.fill(scene[:, :190], hole).tiles()
        self._features = kept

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

"""The masks that can be painted."""

from twinfill.document.shapes import with_stroke
from twinfill.document.state import State
from twinfill.document.tiled_mask import TiledMask
from twinfill_editor.model.result import ResultModel
from twinfill_editor.model.session import Session
from twinfill_editor.worker.messages import Colour


class MaskLayer:
    """`reference` is the photo that is painted on, or None for the target."""

    colour: Colour

    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self, reference: int | None) -> TiledMask:
        raise NotImplementedError

    def painted(self, state: State, reference: int | None, region: TiledMask, *, erase: bool) -> State:
        raise NotImplementedError

    def paint(self, label: str, reference: int | None, region: TiledMask, *, erase: bool) -> None:
        self._session.edit(label, self.painted(self._session.state, reference, region, erase=erase))

    def brush(self, label: str, reference: int | None, swept: TiledMask, *, erase: bool) -> None:
        self.paint(label, reference, swept, erase=erase)


class HoleLayer(MaskLayer):
    colour = (255, 40, 90)

    def read(self, reference: int | None) -> TiledMask:
        return self._session.state.job.hole

    def painted(self, state: State, reference: int | None, region: TiledMask, *, erase: bool) -> State:
        return state.with_job(hole=state.job.hole - region if erase else state.job.hole | region)

    def brush(self, label: str, reference: int | None, swept: TiledMask, *, erase: bool) -> None:
        region = swept if erase else with_stroke(self.read(None), swept, self._session.view.brush)
        self.paint(label, reference, region, erase=erase)


class NeverCopyLayer(MaskLayer):
    """On a reference it shows what the engine has set aside too, and erasing overrules that."""

    colour = (120, 90, 255)

    def __init__(self, session: Session, result: ResultModel) -> None:
        super().__init__(session)
        self._result = result
        self._set_aside: tuple[str, object, TiledMask] | None = None

    def read(self, reference: int | None) -> TiledMask:
        shot = self._session.state.shot(reference)
        return shot.exclude if reference is None else shot.exclude | (self._automatic(reference) - shot.allow)

    def painted(self, state: State, reference: int | None, region: TiledMask, *, erase: bool) -> State:
        shot = state.shot(reference)
        if not erase:
            return state.with_shot(reference, exclude=shot.exclude | region, allow=shot.allow - region)
        allow = shot.allow if reference is None else shot.allow | region
        return state.with_shot(reference, exclude=shot.exclude - region, allow=allow)

    def _automatic(self, reference: int) -> TiledMask:
        """The last one stays while the hole is matched again, so that it does not blink at each stroke."""
        job, summary = self._session.state.job, self._result.summary
        shot, known = job.references[reference], self._set_aside
        if summary and (known is None or known[:2] != (shot.key, summary.fill_id)):
            mask = TiledMask.of_tiles(shot.photo.size, summary.references[reference].set_aside)
            known = self._set_aside = shot.key, summary.fill_id, mask
        return known[2] if known and known[0] == shot.key and job.hole else TiledMask(shot.photo.size)


class SteeringLayer(MaskLayer):
    """Where the chosen proposal is wanted, or unwanted."""

    def __init__(self, session: Session, result: ResultModel, *, wanted: bool) -> None:
        super().__init__(session)
        self._result, self._wanted = result, wanted
        self.colour = (40, 220, 110) if wanted else (255, 140, 0)

    def read(self, reference: int | None) -> TiledMask:
        state, chosen = self._session.state, self._result.chosen
        painted = state.steering.use_here if self._wanted else state.steering.not_here
        return painted.get(chosen.name if chosen else "", TiledMask(state.job.hole.size))

    def paint(self, label: str, reference: int | None, region: TiledMask, *, erase: bool) -> None:
        if chosen := self._result.chosen:
            mask = self.read(None) - region if erase else self.read(None) | region
            self._session.steer(label, self._session.state.steering.painted(chosen.name, mask, wanted=self._wanted))
        else:
            self._session.notify("Fill the hole and choose a proposal first.")

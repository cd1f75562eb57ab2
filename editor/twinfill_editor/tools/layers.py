"""The masks that can be painted."""

from twinfill.document.shapes import with_stroke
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

    def paint(self, label: str, reference: int | None, region: TiledMask, *, erase: bool) -> None:
        raise NotImplementedError

    def brush(self, label: str, reference: int | None, swept: TiledMask, *, erase: bool) -> None:
        self.paint(label, reference, swept, erase=erase)


class HoleLayer(MaskLayer):
    colour = (255, 40, 90)

    def read(self, reference: int | None) -> TiledMask:
        return self._session.state.job.hole

    def paint(self, label: str, reference: int | None, region: TiledMask, *, erase: bool) -> None:
        hole = self.read(None)
        self._session.edit(label, self._session.state.with_job(hole=hole - region if erase else hole | region))

    def brush(self, label: str, reference: int | None, swept: TiledMask, *, erase: bool) -> None:
        region = swept if erase else with_stroke(self.read(None), swept, self._session.view.brush)
        self.paint(label, reference, region, erase=erase)


class NeverCopyLayer(MaskLayer):
    colour = (120, 90, 255)

    def read(self, reference: int | None) -> TiledMask:
        return self._session.state.shot(reference).exclude

    def paint(self, label: str, reference: int | None, region: TiledMask, *, erase: bool) -> None:
        shot = self._session.state.shot(reference)
        exclude = shot.exclude - region if erase else shot.exclude | region
        self._session.edit(label, self._session.state.with_shot(reference, exclude=exclude))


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

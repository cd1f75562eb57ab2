"""The masks that can be painted."""

from twinfill.document.stencil import Stencil
from twinfill_editor.engine.answers import Colour
from twinfill_editor.filler import Filler
from twinfill_editor.session import Session


class Layer:
    """`reference` is the photo that is painted on, or None for the target."""

    colour: Colour

    def __init__(self, session: Session) -> None:
        self._session = session

    def read(self, reference: int | None) -> Stencil:
        raise NotImplementedError

    def write(self, label: str, reference: int | None, stencil: Stencil) -> None:
        raise NotImplementedError


class HoleLayer(Layer):
    colour = (255, 40, 90)

    def read(self, reference: int | None) -> Stencil:
        return self._session.state.job.hole

    def write(self, label: str, reference: int | None, stencil: Stencil) -> None:
        self._session.edit(label, self._session.state.with_job(hole=stencil))


class NeverCopyLayer(Layer):
    colour = (120, 90, 255)

    def read(self, reference: int | None) -> Stencil:
        return self._session.state.shot(reference).exclude

    def write(self, label: str, reference: int | None, stencil: Stencil) -> None:
        self._session.edit(label, self._session.state.with_shot(reference, exclude=stencil))


class SteeringLayer(Layer):
    """Where the chosen proposal is wanted, or unwanted."""

    def __init__(self, session: Session, filler: Filler, *, wanted: bool) -> None:
        super().__init__(session)
        self._filler, self._wanted = filler, wanted
        self.colour = (40, 220, 110) if wanted else (255, 140, 0)

    def read(self, reference: int | None) -> Stencil:
        state, chosen = self._session.state, self._filler.chosen
        painted = state.choices.use_here if self._wanted else state.choices.not_here
        return painted.get(chosen.name if chosen else "", Stencil(state.job.hole.size))

    def write(self, label: str, reference: int | None, stencil: Stencil) -> None:
        if chosen := self._filler.chosen:
            self._session.steer(label, self._session.state.choices.painted(chosen.name, stencil, wanted=self._wanted))
        else:
            self._session.notify("Fill the hole and choose a proposal first.")

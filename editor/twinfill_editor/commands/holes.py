"""Commands that act on the whole hole."""

from collections.abc import Callable

from twinfill.document.state import MOST_FEATHER
from twinfill.document.stencil import Stencil
from twinfill.photo import OPEN_SUFFIXES, read_mask, write_mask
from twinfill_editor.dialogs import Dialogs, name_filter
from twinfill_editor.engine.service import Service
from twinfill_editor.engine.watch import Watch
from twinfill_editor.session import Session
from twinfill_editor.tasks import Lane

MOST_GROWTH = 1000


class Holes:
    def __init__(self, session: Session, dialogs: Dialogs) -> None:
        self._session, self._dialogs = session, dialogs

    def grow(self) -> None:
        self._resize("Grow", 1)

    def shrink(self) -> None:
        self._resize("Shrink", -1)

    def invert(self) -> None:
        self._set("Invert Hole", self._session.state.job.hole.inverted())

    def clear(self) -> None:
        self._set("Clear Hole", Stencil(self._session.state.job.hole.size))

    def choose_feather(self) -> None:
        pixels = self._dialogs.pixels("Feather", "Blend over", self._session.state.job.feather, 0, MOST_FEATHER)
        if pixels is not None:
            self.set_feather(pixels)

    def set_feather(self, pixels: float) -> None:
        self._session.edit("Feather", self._session.state.with_job(feather=int(pixels)), gesture="feather")

    def load(self) -> None:
        size = self._session.state.job.hole.size
        if path := self._dialogs.file("Load Mask", name_filter("Pictures", OPEN_SUFFIXES)):
            self._replace("Load Mask", f"Reading {path.name}", lambda: Stencil.of(read_mask(path, size)))

    def save(self) -> None:
        session, job = self._session, self._session.state.job
        proposed = self._dialogs.beside(job.target, "-mask", ".png")
        if path := self._dialogs.new_file("Save Mask", "PNG", (".png",), proposed):
            saved = f"Saved {path.name}."
            stage = f"Writing {path.name}"
            session.run(Lane.FILES, stage, lambda _: write_mask(job.hole.mask(), path), lambda _: session.notify(saved))

    def find_moved(self) -> None:
        session, job = self._session, self._session.state.job

        def find(watch: Watch) -> Stencil:
            return session.engine.call(watch, Service.find_moved, session.setup, session.courier.job(job))

        def found(moved: Stencil) -> None:
            if session.state.job.target != job.target:
                return
            self._set("Find What Moved", session.state.job.hole | moved)
            nothing = "Nothing in the target is missing from the references."
            session.notify("Erase whatever should stay, then fill." if moved else nothing)

        if len(job.references) < 2:
            session.notify("Add at least two references, so that they can outvote the target.")
        else:
            session.run(Lane.ENGINE, "Finding what moved", find, found)

    def _resize(self, verb: str, sign: int) -> None:
        if pixels := self._dialogs.pixels(
            f"{verb} Hole", f"{verb} by", self._session.look.object_margin, 1, MOST_GROWTH
        ):
            hole = self._session.state.job.hole
            self._replace(f"{verb} Hole", "Reshaping the hole", lambda: hole.grown(sign * pixels))

    def _replace(self, label: str, stage: str, make: Callable[[], Stencil]) -> None:
        session, hole = self._session, self._session.state.job.hole

        def made(new: Stencil) -> None:
            if session.state.job.hole is hole:
                self._set(label, new)
            else:
                session.notify(f"{label} was dropped, because the hole changed meanwhile.")

        session.run(Lane.FILES, stage, lambda watch: make(), made)

    def _set(self, label: str, hole: Stencil) -> None:
        self._session.edit(label, self._session.state.with_job(hole=hole))

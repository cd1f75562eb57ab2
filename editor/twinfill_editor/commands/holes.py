"""Commands that act on the whole hole."""

from collections.abc import Callable

from twinfill.document.job import MAX_FEATHER
from twinfill.document.tiled_mask import TiledMask
from twinfill.photo import OPEN_SUFFIXES, read_mask, write_mask
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.model.view import MAX_GROWTH
from twinfill_editor.widgets.dialogs import name_filter
from twinfill_editor.worker.channel import TaskContext


class Holes:
    def __init__(self, context: AppContext) -> None:
        self._session, self._dialogs = context.session, context.dialogs
        self._check_not_input = context.check_not_input

    def invert(self) -> None:
        self._session.edit_job("Invert Hole", hole=self._session.state.job.hole.inverted())

    def clear(self) -> None:
        self._session.edit_job("Clear Hole", hole=TiledMask(self._session.state.job.hole.size))

    def choose_feather(self) -> None:
        pixels = self._dialogs.pixels("Feather", "Blend over", self._session.state.job.feather, 0, MAX_FEATHER)
        if pixels is not None:
            self._session.set_feather(pixels)

    def load(self) -> None:
        size = self._session.state.job.hole.size
        if path := self._dialogs.file("Load Mask", name_filter("Pictures", OPEN_SUFFIXES)):
            self._replace("Load Mask", f"Reading {path.name}", lambda: TiledMask.of(read_mask(path, size)))

    def save(self) -> None:
        session, state = self._session, self._session.state
        proposed = self._dialogs.beside(state.job.target, "-mask", ".png")
        if path := self._dialogs.new_file("Save Mask", "PNG", (".png",), proposed):

            def write(task: TaskContext) -> None:
                self._check_not_input(path, state)
                write_mask(state.job.hole.to_array(), path, permissions=state.job.target.photo.permissions)

            session.run(Lane.FILES, f"Writing {path.name}", write, lambda _: session.notify(f"Saved {path.name}."))

    def resize(self, verb: str, sign: int) -> None:
        usual = self._session.view.object_margin
        if pixels := self._dialogs.pixels(f"{verb} Hole", f"{verb} by", usual, 1, MAX_GROWTH):
            hole = self._session.state.job.hole
            self._replace(f"{verb} Hole", "Reshaping the hole", lambda: hole.dilated(sign * pixels))

    def _replace(self, label: str, stage: str, make: Callable[[], TiledMask]) -> None:
        session, hole = self._session, self._session.state.job.hole

        def made(new: TiledMask) -> None:
            if session.state.job.hole is hole:
                session.edit_job(label, hole=new)
            else:
                session.notify(f"{label} was dropped, because the hole changed meanwhile.")

        session.run(Lane.FILES, stage, lambda task: make(), made)

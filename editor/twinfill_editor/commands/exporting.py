"""Getting the finished photo out: to a new file, over the original, or to the clipboard."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtGui import QGuiApplication, QImage

from twinfill.document.fill import as_patches
from twinfill.document.state import State
from twinfill.errors import InputError
from twinfill.imaging.pixels import as_bytes, as_float
from twinfill.photo import EXPORT_FORMATS, composite, for_display
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.controls import as_qimage
from twinfill_editor.widgets.dialogs import show_modally
from twinfill_editor.widgets.export_dialog import ExportDialog
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.export import ExportJob, ExportOptions
from twinfill_editor.worker.service import Service

WRITABLE_SUFFIXES = {suffix for suffixes in EXPORT_FORMATS.values() for suffix in suffixes}


class Exporting:
    def __init__(self, context: AppContext) -> None:
        self._session, self._result, self._dialogs = context.session, context.result, context.dialogs
        self._when_settled = context.when_settled

    @property
    def original(self) -> Path | None:
        """The target's file, if it is known and is of a kind that can be written."""
        path = self._session.state.job.target.path
        return path if path and path.suffix.lower() in WRITABLE_SUFFIXES else None

    def export(self) -> None:
        self._when_ready(self._export)

    def save_over_original(self) -> None:
        self._when_ready(self._save_over_original)

    def copy(self) -> None:
        self._when_ready(self._copy)

    def _when_ready(self, action: Callable[[State], None]) -> None:
        """A hole never leaves as if it were filled."""
        session = self._session

        def settled() -> None:
            try:
                if session.state.filling:
                    session.state.check_filled()
            except InputError as error:
                session.complain(error)
            else:
                action(session.state)

        if session.state.job.hole and not session.state.filling:
            question = "The painted hole is not filled yet, so what is under it would stay in the photo."
            answer = self._dialogs.ask("Fill the Hole First?", question, "Fill It", "Leave It")
            if answer is None:
                return
            if answer == "Fill It":
                self._result.fill()
        self._when_settled(settled)

    def _export(self, state: State) -> None:
        target = state.job.target
        dialog = ExportDialog(self._dialogs.window, self._session.settings, target.photo, has_fills=bool(state.fills))
        if not show_modally(dialog):
            return
        options, suffixes = dialog.options(), dialog.suffixes()
        proposed = self._dialogs.beside(target, "-fill" if options.fill_only else "-filled", suffixes[0])
        path = self._dialogs.new_file("Export", dialog.kind.currentText(), suffixes, proposed)
        if path is None:
            return
        if any(_same_file(path, shot.path) for shot in (target, *state.job.references)):
            self._session.complain(
                f"{path.name} is one of your originals. Choose another name, or use Save Over Original."
            )
        else:
            self._write(state, path, options, lambda: None)

    def _save_over_original(self, state: State) -> None:
        path, document = self.original, self._session.document

        def written() -> None:
            # For a photo that another program sent here, this is the end of the job.
            if document.path is None:
                document.saved = state
                self._session.document_changed.emit()

        if path is not None:
            question = f"Replace {path.name} with the edited photo? What you removed will be gone from that file."
            if self._dialogs.ask("Save Over Original?", question, "Replace", cautious=True):
                self._write(state, path, ExportOptions(), written)

    def _write(self, state: State, path: Path, options: ExportOptions, then: Callable[[], None]) -> None:
        def written(notes: list[str]) -> None:
            then()
            self._session.notify("\n".join([f"Saved {path.name}.", *notes]))

        write = self._session.request(Service.export, ExportJob.of(state), path, options)
        self._session.run(Lane.FILES, f"Writing {path.name}", write, written)

    def _copy(self, state: State) -> None:
        photo = state.job.target.photo

        def flatten(task: TaskContext) -> QImage:
            pixels, alpha = composite(photo, as_patches(state.fills))
            shown = for_display(pixels, photo)
            shown = shown if alpha is None else np.dstack([shown, as_bytes(as_float(alpha))])
            return as_qimage(shown).copy()

        def flattened(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self._session.notify("Copied at full size, as 8-bit sRGB.")

        self._session.run(Lane.FILES, "Copying", flatten, flattened)


def _same_file(path: Path, other: Path | None) -> bool:
    return other is not None and path.exists() and other.exists() and path.samefile(other)

"""Getting the finished photo out: to a new file, over the original, or to the clipboard."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtGui import QGuiApplication, QImage

from twinfill.document.fill import as_patches
from twinfill.document.state import State
from twinfill.errors import InputError
from twinfill.imaging.pixels import as_bytes, as_float
from twinfill.photo import EXPORT_FORMATS, FileStamp, composite, file_stamp, for_display, holds_photo, kept_original
from twinfill.photo.formats import PSD
from twinfill_editor.commands.saving import ChangedOnDisk
from twinfill_editor.context import AppContext
from twinfill_editor.model.tasks import Lane
from twinfill_editor.widgets.controls import as_qimage
from twinfill_editor.widgets.dialogs import SAVE_A_COPY, show_modally
from twinfill_editor.widgets.export_dialog import ExportDialog
from twinfill_editor.worker.channel import TaskContext
from twinfill_editor.worker.export import ExportJob, ExportOptions, losses
from twinfill_editor.worker.service import Service

WRITABLE_SUFFIXES = {suffix for suffixes in EXPORT_FORMATS.values() for suffix in suffixes}


class Exporting:
    def __init__(self, context: AppContext) -> None:
        self._session, self._result, self._dialogs = context.session, context.result, context.dialogs
        self._when_settled = context.when_settled
        self._check_not_input = context.check_not_input

    @property
    def original(self) -> Path | None:
        """The target's file, if it is known and is of a kind that can be written."""
        path, photo = self._session.state.job.target.path, self._session.state.job.target.photo
        return path if path and path.suffix.lower() in WRITABLE_SUFFIXES and not photo.is_raw else None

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
        dialog = ExportDialog(self._dialogs.window, self._session.settings, state)
        if not show_modally(dialog):
            return
        options, suffixes = dialog.options(), dialog.suffixes()
        proposed = self._dialogs.beside(target, "-fill" if options.fill_only else "-filled", suffixes[0])
        if path := self._dialogs.new_file("Export", dialog.kind.currentText(), suffixes, proposed, WRITABLE_SUFFIXES):
            session = self._session

            def write(task: TaskContext) -> list[str]:
                self._check_not_input(path, state)
                asked = ExportJob.of(state), path, options
                if options.references and path.suffix.lower() in PSD.suffixes:
                    return session.request(Service.export_with_references, session.config, state.unedited, *asked)(task)
                return session.request(Service.export, *asked)(task)

            session.run(Lane.FILES, f"Writing {path.name}", write, partial(self._tell_of, path))

    def _save_over_original(self, state: State) -> None:
        session, path, document = self._session, self.original, self._session.document
        if path is None:
            return

        def inspect(task: TaskContext) -> tuple[bool, list[str], FileStamp | None]:
            stamp = file_stamp(path)
            untouched = stamp in (None, document.stamps.get(path)) or holds_photo(path, state.job.target.photo)
            return not untouched, losses(state, path, ExportOptions()), stamp

        def confirm(found: tuple[bool, list[str], FileStamp | None]) -> None:
            changed, lost, stamp = found
            answer = self._dialogs.changed_on_disk(path) if changed else "Replace"
            if answer == SAVE_A_COPY:
                self._export(state)
            elif answer is not None:
                question = f"Replace {path.name} with the edited photo? The file as it is now is kept beside it."
                text = "\n\n".join([question, *lost])
                if self._dialogs.ask("Save Over Original?", text, "Replace", cautious=True):
                    session.run(Lane.FILES, f"Writing {path.name}", partial(write, stamp), written)

        def write(stamp: FileStamp | None, task: TaskContext) -> list[str]:
            if file_stamp(path) != stamp:
                raise ChangedOnDisk(path)
            with kept_original(path) if stamp else nullcontext() as copy:
                notes = session.request(Service.export, ExportJob.of(state), path, ExportOptions())(task)
            document.stamps[path] = file_stamp(path)
            return [f"The old file is now {copy.name}, and still shows what you removed.", *notes] if copy else notes

        def written(notes: list[str]) -> None:
            # For a photo that another program sent here, this is the end of the job.
            if document.path is None:
                document.saved = state
                session.document_changed.emit()
            self._tell_of(path, notes)

        session.run(Lane.FILES, f"Checking {path.name}", inspect, confirm)

    def _tell_of(self, path: Path, notes: list[str]) -> None:
        self._session.notify("\n".join([f"Saved {path.name}.", *notes]))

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

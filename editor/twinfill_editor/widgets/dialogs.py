"""Questions for the user, and the choice of files."""

import itertools
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QInputDialog, QMessageBox, QWidget

from twinfill.document.job import Shot

FOLDER_SETTING = "folder"
SAVE_A_COPY = "Save a Copy…"


def name_filter(title: str, suffixes: Iterable[str]) -> str:
    return f"{title} ({' '.join(f'*{each} *{each.upper()}' for each in suffixes)})"


def unused_name(path: Path) -> Path:
    """This path, or the first like it with a number, that no file has yet."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not os.path.lexists(each))


class Dialogs:
    def __init__(self, window: QWidget, settings: QSettings) -> None:
        self.window, self._settings = window, settings

    @property
    def last_folder(self) -> Path:
        return Path(str(self._settings.value(FOLDER_SETTING, str(Path.home()))))

    def remember_folder(self, path: Path) -> None:
        """Of this file, as the place where the next choice starts."""
        self._settings.setValue(FOLDER_SETTING, str(path.absolute().parent))

    def ask(self, title: str, text: str, *answers: str, cancel: str = "Cancel", cautious: bool = False) -> str | None:
        """The answer that was chosen, or None. The first is the default, unless the question is a `cautious` one."""
        icon = QMessageBox.Icon.Warning if cautious else QMessageBox.Icon.NoIcon
        box = QMessageBox(icon, title, text, parent=self.window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        roles = QMessageBox.ButtonRole
        buttons = [
            box.addButton(each, roles.DestructiveRole if n else roles.AcceptRole) for n, each in enumerate(answers)
        ]
        refusal = box.addButton(cancel, roles.RejectRole)
        box.setDefaultButton(refusal if cautious or not buttons else buttons[0])
        show_modally(box)
        return next(
            (each for each, button in zip(answers, buttons, strict=True) if button is box.clickedButton()), None
        )

    def changed_on_disk(self, path: Path) -> str | None:
        text = (
            f"{path.name} has been changed by another window or program since it was opened here.\n\n"
            "Save your version as a copy? If you replace the file instead, the other version is kept beside it."
        )
        return self.ask("Changed on Disk", text, SAVE_A_COPY, "Replace")

    def pixels(self, title: str, text: str, value: int, least: int, most: int) -> int | None:
        value, accepted = QInputDialog.getInt(self.window, title, f"{text} this many pixels:", value, least, most)
        return value if accepted else None

    def beside(self, shot: Shot, ending: str, suffix: str) -> Path:
        """A name near the photo's own, which no file has yet."""
        folder, stem = shot.path.parent if shot.path else self.last_folder, Path(shot.photo.name).stem + ending
        return unused_name(folder / (stem + suffix))

    def files(
        self, title: str, kinds: str, mode: QFileDialog.FileMode = QFileDialog.FileMode.ExistingFiles
    ) -> list[Path]:
        dialog = self._file_dialog(title, f"{kinds};;All files (*)")
        dialog.setFileMode(mode)
        return self._chosen(dialog)

    def file(self, title: str, kinds: str) -> Path | None:
        return next(iter(self.files(title, kinds, QFileDialog.FileMode.ExistingFile)), None)

    def folder(self, title: str) -> Path | None:
        dialog = self._file_dialog(title, "")
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        return next(iter(self._chosen(dialog)), None)

    def new_file(
        self, title: str, kind: str, suffixes: tuple[str, ...], proposed: Path, also: Collection[str] = ()
    ) -> Path | None:
        """With one of `suffixes`, or of those that may `also` be typed. If it exists, the user agreed to replace it."""
        dialog = self._file_dialog(title, name_filter(kind, suffixes))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffixes[0])
        dialog.setDirectory(str(proposed.parent))
        dialog.selectFile(proposed.name)
        path = next(iter(self._chosen(dialog)), None)
        if path is None or path.suffix.lower() in (*suffixes, *also):
            return path
        path = path.with_name(path.name + suffixes[0])
        if path.exists() and not self.ask(title, f"{path.name} already exists. Replace it?", "Replace", cautious=True):
            return None
        return path

    def _file_dialog(self, title: str, kinds: str) -> QFileDialog:
        dialog = QFileDialog(self.window, title, str(self.last_folder), kinds)
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        return dialog

    def _chosen(self, dialog: QFileDialog) -> list[Path]:
        paths = [Path(name) for name in dialog.selectedFiles()] if show_modally(dialog) else []
        if paths:
            self.remember_folder(paths[0])
        return paths


def buttons_of(dialog: QDialog, accept: str) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
    buttons.addButton(accept, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def show_modally(dialog: QDialog) -> bool:
    """Whether it was accepted. It can be read until the event loop next runs."""
    accepted = dialog.exec() == QDialog.DialogCode.Accepted
    dialog.deleteLater()
    return accepted

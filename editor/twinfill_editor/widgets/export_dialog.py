"""The choice of format, quality and metadata for an export."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QFormLayout, QWidget

from twinfill.document.state import State
from twinfill.errors import InputError
from twinfill.photo import EXPORT_FORMATS, export_suffix
from twinfill.photo.formats import AVIF, HEIC, JPEG, PNG, PSD, WEBP
from twinfill_editor.widgets.controls import Number, label
from twinfill_editor.widgets.dialogs import buttons_of
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row
from twinfill_editor.worker.export import ExportOptions, losses

OWN_FORMAT = "Each photo's own"
FILL_ALONE = "Fill alone, as a transparent PNG"
LOSSY = {kind.name for kind in (JPEG, WEBP, AVIF, HEIC)}
STRIP_SETTING = "strip_metadata"
USUAL_QUALITY = 92
NOTES = {
    OWN_FORMAT: "A RAW photo becomes a TIFF.",
    PSD.name: "The original, with each fill as a masked layer above it.",
    FILL_ALONE: "Only the filled pixels, in place, to lay over the photo in another program.",
}
KEPT_JPEG = "Away from the fills, the photo is not compressed again."
LOSSLESS = "Written without loss."
COMPRESSED = "Written at high quality."


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, settings: QSettings, state: State | None) -> None:
        """Without a `state`, it is for all the finished photos of a folder."""
        super().__init__(parent)
        configured(self, windowTitle="Export" if state else "Export All Finished")
        self._settings, self._state = settings, state
        self._own_suffix = export_suffix(state.job.target.photo).lower() if state else ""
        self.kind = configured(QComboBox(), accessibleName="Format")
        self.kind.addItems(
            [*EXPORT_FORMATS, *[FILL_ALONE] * bool(state.fills)] if state else [OWN_FORMAT, *EXPORT_FORMATS]
        )
        own = (name for name, known in EXPORT_FORMATS.items() if self._own_suffix in known)
        self.kind.setCurrentText(next(own, OWN_FORMAT))
        self.automatic = configured(QCheckBox("Automatic"), checked=True)
        self.quality = Number("Quality", 1, 100, "")
        self.quality.setValue(USUAL_QUALITY)
        self.strip = QCheckBox("Remove location and other metadata")
        self.strip.setChecked(bool(settings.value(STRIP_SETTING, False, bool)))
        self.references = QCheckBox("Add the references, aligned, as hidden layers")
        self.note = label(style="faint", wrap=True)
        self.note.setMinimumSize(380, 2 * self.fontMetrics().lineSpacing())

        form = QFormLayout()
        if state:
            form.addRow("Size", label("{} x {} pixels, as opened".format(*state.job.target.photo.size)))
        form.addRow("&Format", self.kind)
        form.addRow("Quality", row(self.automatic, self.quality, STRETCH))
        form.addRow("Privacy", self.strip)
        if state and state.job.references:
            form.addRow("Layers", self.references)
        buttons = buttons_of(self, "Export…")
        self.setLayout(column(form, self.note, buttons, margin=16, spacing=12))
        self.accepted.connect(self._remember)
        self.kind.currentIndexChanged.connect(self._refresh)
        for box in (self.automatic, self.strip):
            box.toggled.connect(self._refresh)
        self._refresh()

    def suffixes(self) -> tuple[str, ...]:
        """Of the chosen format, with the photo's own first."""
        kind = self.kind.currentText()
        suffixes = EXPORT_FORMATS.get(PNG.name if kind == FILL_ALONE else kind, ())
        return tuple(sorted(suffixes, key=lambda suffix: suffix != self._own_suffix))

    def options(self) -> ExportOptions:
        quality = int(self.quality.value()) if self.quality.isEnabled() else None
        return ExportOptions(
            quality,
            self.strip.isChecked(),
            self.kind.currentText() == FILL_ALONE,
            self.references.isEnabled() and self.references.isChecked(),
        )

    def _remember(self) -> None:
        self._settings.setValue(STRIP_SETTING, self.strip.isChecked())

    def _refresh(self) -> None:
        kind, automatic = self.kind.currentText(), self.automatic.isChecked()
        self.references.setEnabled(kind == PSD.name)
        self.automatic.setEnabled(kind in LOSSY)
        self.quality.setEnabled(kind in LOSSY and not automatic)
        note = NOTES.get(kind, LOSSLESS)
        if kind in LOSSY:
            kept = automatic and kind == JPEG.name and self._own_suffix in JPEG.suffixes
            note = KEPT_JPEG if kept else COMPRESSED if automatic else ""
        try:
            lost = losses(self._state, Path(f"photo{self.suffixes()[0]}"), self.options()) if self._state else []
        except InputError as error:
            lost = [str(error)]
        self.note.setText("\n".join(filter(None, [note, *lost])))
        self.adjustSize()

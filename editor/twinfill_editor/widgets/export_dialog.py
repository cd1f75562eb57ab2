"""The choice of format, quality and metadata for an export."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox, QFormLayout, QWidget

from twinfill.photo import EXPORT_FORMATS, Photo, export_suffix
from twinfill.photo.formats import AVIF, HEIC, JPEG, PNG, PSD, WEBP
from twinfill_editor.widgets.controls import Number, label
from twinfill_editor.widgets.layouts import STRETCH, column, configured, row
from twinfill_editor.worker.export import ExportOptions

FILL_ALONE = "Fill alone, as a transparent PNG"
LOSSY = {kind.name for kind in (JPEG, WEBP, AVIF, HEIC)}
STRIP_SETTING = "strip_metadata"
USUAL_QUALITY = 92
NOTES = {
    PSD.name: "The original, with each fill as a masked layer above it. The file still holds what you removed.",
    FILL_ALONE: "Only the filled pixels, in place, to lay over the photo in another program.",
}
KEPT_JPEG = "Away from the fills, the photo is not compressed again."
LOSSLESS = "Written without loss."
COMPRESSED = "Written at high quality."


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, settings: QSettings, photo: Photo, *, has_fills: bool) -> None:
        super().__init__(parent)
        configured(self, windowTitle="Export")
        self._settings, self._own_suffix = settings, export_suffix(photo).lower()
        self.kind = configured(QComboBox(), accessibleName="Format")
        self.kind.addItems([*EXPORT_FORMATS, *[FILL_ALONE] * has_fills])
        self.kind.setCurrentText(next(name for name, known in EXPORT_FORMATS.items() if self._own_suffix in known))
        self.automatic = configured(QCheckBox("Automatic"), checked=True)
        self.quality = Number("Quality", 1, 100, "")
        self.quality.setValue(USUAL_QUALITY)
        self.strip = QCheckBox("Remove location and other metadata")
        self.strip.setChecked(bool(settings.value(STRIP_SETTING, False, bool)))
        self._note = label(style="faint", wrap=True)
        self._note.setMinimumSize(380, 2 * self.fontMetrics().lineSpacing())

        form = QFormLayout()
        form.addRow("Size", label("{} x {} pixels, as opened".format(*photo.size)))
        form.addRow("&Format", self.kind)
        form.addRow("Quality", row(self.automatic, self.quality, STRETCH))
        form.addRow("Privacy", self.strip)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Export…", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        self.setLayout(column(form, self._note, buttons, margin=16, spacing=12))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.accepted.connect(self._remember)
        self.kind.currentIndexChanged.connect(self._refresh)
        self.automatic.toggled.connect(self._refresh)
        self._refresh()

    def suffixes(self) -> tuple[str, ...]:
        """Of the chosen format, with the photo's own first."""
        kind = self.kind.currentText()
        suffixes = EXPORT_FORMATS[PNG.name if kind == FILL_ALONE else kind]
        return tuple(sorted(suffixes, key=lambda suffix: suffix != self._own_suffix))

    def options(self) -> ExportOptions:
        quality = int(self.quality.value()) if self.quality.isEnabled() else None
        return ExportOptions(quality, self.strip.isChecked(), self.kind.currentText() == FILL_ALONE)

    def _remember(self) -> None:
        self._settings.setValue(STRIP_SETTING, self.strip.isChecked())

    def _refresh(self) -> None:
        kind, automatic = self.kind.currentText(), self.automatic.isChecked()
        self.automatic.setEnabled(kind in LOSSY)
        self.quality.setEnabled(kind in LOSSY and not automatic)
        if kind not in LOSSY:
            self._note.setText(NOTES.get(kind, LOSSLESS))
        elif automatic:
            self._note.setText(KEPT_JPEG if kind == JPEG.name and self._own_suffix in JPEG.suffixes else COMPRESSED)
        else:
            self._note.setText("The whole photo is compressed anew.")

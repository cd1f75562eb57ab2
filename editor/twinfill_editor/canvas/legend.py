"""What the colours on the canvas mean."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from twinfill.inputs import Family
from twinfill_editor.canvas.target import FAR_MATCH, STRUCTURE
from twinfill_editor.context import AppContext
from twinfill_editor.widgets.controls import as_qimage
from twinfill_editor.widgets.painter import shade
from twinfill_editor.widgets.wording import percent, proposal_title
from twinfill_editor.worker.messages import HEAT, INVENTED, PALETTE, PHOTOGRAPHED, Colour, ViewMode

MARGIN = 10
SWATCH = 12
RAMP = 70
MAX_ENTRIES = 10
NOTES = {
    ViewMode.WARP: "The reference as it lands, before any correction",
    ViewMode.IMAGE: "With its warp refined and its colour matched",
}
SCALES = {ViewMode.CONFIDENCE: "Doubtful to sure", ViewMode.WEIGHT: "Unused to used alone"}

Entry = tuple[Colour | ViewMode | None, str]
"""A swatch, the ramp of a view mode, or nothing; then words."""


class Legend(QWidget):
    def __init__(self, area: QWidget, context: AppContext) -> None:
        super().__init__(area, accessibleName="Legend")
        self._area, self._session, self._result, self._overlay = area, context.session, context.result, context.overlay
        self.entries: list[Entry] = []
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        context.follow_work(self.refresh)

    def refresh(self) -> None:
        self.entries = [] if self._session.view.original else [*self._mode_entries(), *self._mark_entries()]
        self.setVisible(bool(self.entries))
        self.setAccessibleDescription("; ".join(text for _, text in self.entries))
        if self.entries:
            width = max(self._indent(key) + self.fontMetrics().horizontalAdvance(text) for key, text in self.entries)
            self.resize(width + 2 * MARGIN, len(self.entries) * self._line + MARGIN)
            self.move(MARGIN, self._area.height() - self.height() - MARGIN)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            shade(painter, self.rect())
            for index, (key, text) in enumerate(self.entries):
                top = MARGIN // 2 + index * self._line
                swatch_top = top + (self._line - SWATCH) // 2
                if isinstance(key, ViewMode):
                    painter.drawImage(MARGIN, swatch_top, as_qimage(HEAT[None]).scaled(RAMP, SWATCH))
                elif key is not None:
                    painter.fillRect(MARGIN, swatch_top, SWATCH, SWATCH, QColor(*key))
                left = MARGIN + self._indent(key)
                painter.drawText(left, top, self.width(), self._line, Qt.AlignmentFlag.AlignVCenter, text)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 3

    def _indent(self, key: Colour | ViewMode | None) -> int:
        return 0 if key is None else (RAMP if isinstance(key, ViewMode) else SWATCH) + 7

    def _mode_entries(self) -> list[Entry]:
        mode, result = self._overlay.mode, self._result
        summary, preview, chosen = result.summary, result.preview, result.chosen
        if not (summary and preview and chosen) or mode in (ViewMode.RESULT, ViewMode.USE):
            return []
        if mode.of_one_proposal:
            explained: Entry = (mode, SCALES[mode]) if mode in SCALES else (None, NOTES[mode])
            return [(None, f"{mode.value}: {proposal_title(chosen.name)}"), explained]
        if mode is ViewMode.FAMILIES:
            return [(None, "The single-photo fill copies by"), *zip(PALETTE, map(str.title, Family), strict=False)]
        shares = {proposal: preview.shares.get(proposal.name, 0) for proposal in summary.proposals}
        if mode is ViewMode.ORIGIN:
            invented = sum(share for proposal, share in shares.items() if proposal.reference is None)
            photographed = sum(share for proposal, share in shares.items() if proposal.reference is not None)
            return [
                (PHOTOGRAPHED, f"Photographed: {percent(photographed)}"),
                (INVENTED, f"Invented, so check it: {percent(invented)}"),
            ]
        used = sorted(filter(shares.get, shares), key=shares.__getitem__, reverse=True)[:MAX_ENTRIES]
        return [(each.colour, f"{proposal_title(each.name)}: {percent(shares[each])}") for each in used]

    def _mark_entries(self) -> list[Entry]:
        view, summary, index = self._session.view, self._result.summary, self._session.reference
        entries: list[Entry] = []
        if summary and view.matches and index is not None:
            layers = sorted(set(summary.references[index].layers.tolist()))
            entries.append((None, f"{summary.references[index].matches} matches with Ref {index + 1}"))
            entries += [(PALETTE[n % len(PALETTE)], f"Depth layer {n + 1}") for n in layers if n >= 0]
            entries += [(FAR_MATCH, "In no layer")] * (-1 in layers)
        if summary and view.structure_lines:
            found = "Structure lines" if summary.structure_lines else "No structure lines were used"
            entries.append((STRUCTURE, found))
        return entries

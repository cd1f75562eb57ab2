"""What the colours on the canvas mean."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from twinfill.inputs import Family
from twinfill_editor.canvas.drawing import SHADE, WHITE
from twinfill_editor.canvas.target import FAR_MATCH, STRUCTURE
from twinfill_editor.engine.answers import HEAT, INVENTED, PALETTE, PHOTOGRAPHED, Colour, Lens
from twinfill_editor.filler import Filler
from twinfill_editor.inspector import Inspector
from twinfill_editor.session import Session
from twinfill_editor.widgets import as_qimage
from twinfill_editor.wording import percent, proposal_title

MARGIN = 10
SWATCH = 12
RAMP = 70
MOST_ENTRIES = 10
NOTES = {
    Lens.WARP: "The reference as it lands, before any correction",
    Lens.IMAGE: "With its warp refined and its colour matched",
}
SCALES = {Lens.CONFIDENCE: "Doubtful to sure", Lens.WEIGHT: "Unused to used alone"}

Entry = tuple[Colour | Lens | None, str]
"""A swatch, the ramp of a lens, or nothing; then words."""


class Legend(QWidget):
    def __init__(self, stage: QWidget, session: Session, filler: Filler, inspector: Inspector) -> None:
        super().__init__(stage, accessibleName="Legend")
        self._stage, self._session, self._filler, self._inspector = stage, session, filler, inspector
        self.entries: list[Entry] = []
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        self.entries = [] if self._session.look.original else [*self._lens_entries(), *self._mark_entries()]
        self.setVisible(bool(self.entries))
        self.setAccessibleDescription("; ".join(text for _, text in self.entries))
        if self.entries:
            width = max(self._indent(key) + self.fontMetrics().horizontalAdvance(text) for key, text in self.entries)
            self.resize(width + 2 * MARGIN, len(self.entries) * self._line + MARGIN)
            self.move(MARGIN, self._stage.height() - self.height() - MARGIN)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(SHADE)
            painter.drawRoundedRect(self.rect(), 6, 6)
            painter.setPen(QColor(*WHITE))
            for index, (key, text) in enumerate(self.entries):
                top = MARGIN // 2 + index * self._line
                swatch_top = top + (self._line - SWATCH) // 2
                if isinstance(key, Lens):
                    painter.drawImage(MARGIN, swatch_top, as_qimage(HEAT[None]).scaled(RAMP, SWATCH))
                elif key is not None:
                    painter.fillRect(MARGIN, swatch_top, SWATCH, SWATCH, QColor(*key))
                left = MARGIN + self._indent(key)
                painter.drawText(left, top, self.width(), self._line, Qt.AlignmentFlag.AlignVCenter, text)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 3

    def _indent(self, key: Colour | Lens | None) -> int:
        return 0 if key is None else (RAMP if isinstance(key, Lens) else SWATCH) + 7

    def _lens_entries(self) -> list[Entry]:
        lens, outline, preview, chosen = (
            self._inspector.lens,
            self._filler.outline,
            self._filler.preview,
            self._filler.chosen,
        )
        if not (outline and preview and chosen) or lens in (Lens.RESULT, Lens.USE):
            return []
        if lens.of_one_proposal:
            explained: Entry = (lens, SCALES[lens]) if lens in SCALES else (None, NOTES[lens])
            return [(None, f"{lens.value}: {proposal_title(chosen.name)}"), explained]
        if lens is Lens.FAMILIES:
            return [(None, "The single-photo fill copies by"), *zip(PALETTE, map(str.title, Family), strict=False)]
        shares = {proposal: preview.shares.get(proposal.name, 0) for proposal in outline.proposals}
        if lens is Lens.ORIGIN:
            invented = sum(share for proposal, share in shares.items() if proposal.reference is None)
            photographed = sum(share for proposal, share in shares.items() if proposal.reference is not None)
            return [
                (PHOTOGRAPHED, f"Photographed: {percent(photographed)}"),
                (INVENTED, f"Invented, so check it: {percent(invented)}"),
            ]
        used = sorted(filter(shares.get, shares), key=shares.__getitem__, reverse=True)[:MOST_ENTRIES]
        return [(each.colour, f"{proposal_title(each.name)}: {percent(shares[each])}") for each in used]

    def _mark_entries(self) -> list[Entry]:
        look, outline, index = self._session.look, self._filler.outline, self._session.reference
        entries: list[Entry] = []
        if outline and look.matches and index is not None:
            layers = sorted(set(outline.references[index].layers.tolist()))
            entries.append((None, f"{outline.references[index].matches} matches with Ref {index + 1}"))
            entries += [(PALETTE[n % len(PALETTE)], f"Depth layer {n + 1}") for n in layers if n >= 0]
            entries += [(FAR_MATCH, "In no layer")] * (-1 in layers)
        if outline and look.structure_lines:
            found = "Structure lines" if outline.structure_lines else "No structure lines were used"
            entries.append((STRUCTURE, found))
        return entries

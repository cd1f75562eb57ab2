"""The references, each with how well it serves."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from twinfill.photo import Clip
from twinfill_editor.context import AppContext
from twinfill_editor.model.clips import ClipFrames
from twinfill_editor.model.session import Session
from twinfill_editor.widgets.actions import ActionId
from twinfill_editor.widgets.card_list import CardList
from twinfill_editor.widgets.controls import (
    Card,
    Elided,
    ThumbnailView,
    action_button,
    icon_button,
    label,
    set_flag,
    text_button,
)
from twinfill_editor.widgets.layouts import STRETCH, column, row, scrolling
from twinfill_editor.widgets.wording import match_grade, match_summary, plain_tip, takes_summary, time_apart
from twinfill_editor.worker.messages import Suggestion

THUMBNAIL = 64, 48
GAP = 4
MAX_HEIGHT_SHARE, MAX_HEIGHT_SHARE_IN_A_FILL = 0.4, 0.22
"""The cards take the height that they need, up to this share of the window. The rest is for fills and proposals."""
NONE_YET = "Drop other shots of the scene here to get back what was really there. Without any, the fill is invented."


class ReferenceCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._index = session, 0
        self._picture = ThumbnailView(*THUMBNAIL, "")
        self.name, self.summary = Elided("heading"), label(style="faint", wrap=True)
        self.promote = icon_button("swap-vertical", "Make this the target", self._promote)
        self.remove = icon_button("close", "Remove this reference", self._remove)
        words = column(row(self.name, self.promote, self.remove, spacing=0), self.summary, spacing=0)
        self.setLayout(row(self._picture, words, margin=4, spacing=8))
        self.clicked.connect(self._compare)

    def show_reference(self, index: int, words: str, *, unusable: bool) -> None:
        session, self._index = self._session, index
        photo = session.state.shot(index).photo
        self._picture.set_pixels(session.display.thumbnail(photo, 2 * THUMBNAIL[0]))
        self.name.setText(f"{index + 1} · {photo.name}")
        self.summary.setText(words)
        self.setAccessibleName(f"Reference {index + 1}: {photo.name}")
        self.setAccessibleDescription(words)
        self.setToolTip(plain_tip(f"Click to see {photo.name} beside the target"))
        set_flag(self.summary, "alarming", unusable)
        set_flag(self, "chosen", self._compared)

    @property
    def _compared(self) -> bool:
        return self._session.view.side_by_side and self._session.reference == self._index

    def _compare(self) -> None:
        self._session.set_view(reference=self._index, side_by_side=not self._compared)

    def _promote(self) -> None:
        self._session.edit("Make Target", self._session.state.with_target(self._index))

    def _remove(self) -> None:
        session, steering = self._session, self._session.state.steering
        session.edit("Remove Reference", session.state.without_reference(self._index))
        if len(session.state.steering) < len(steering):
            session.notify("That photo's steering was cleared with it.")


class SuggestionCard(Card):
    def __init__(self, add: Callable[[list[Path]], object]) -> None:
        super().__init__()
        self._paths: list[Path] = []
        self._picture = ThumbnailView(THUMBNAIL[0], THUMBNAIL[1] * 3 // 4, "")
        self.name, self.reason = Elided(), Elided("faint", Qt.TextElideMode.ElideRight)
        self.add = icon_button("plus", "Use this as a reference", self.clicked.emit)
        self.setLayout(row(self._picture, column(self.name, self.reason, spacing=0), self.add, margin=4, spacing=8))
        self.clicked.connect(lambda: add(self._paths))

    def show_suggestion(self, suggestion: Suggestion) -> None:
        self._paths = [suggestion.path]
        self._picture.set_pixels(suggestion.thumbnail)
        self.name.setText(f"Suggested: {suggestion.path.name}")
        self.reason.setText(f"{match_grade(suggestion.matches)}{time_apart(suggestion.seconds_later)}")
        self.setAccessibleName(self.name.text())


class ClipCard(Card):
    def __init__(self, frames: ClipFrames) -> None:
        super().__init__()
        self._clip: Clip | None = None
        self.name = Elided("heading")
        self.pick = icon_button("movie-search-outline", "Pick frames now", frames.pick)
        self.remove = icon_button(
            "close", "Do not use this clip", lambda: frames.remove(self._clip) if self._clip else None
        )
        advice = label("Sharp frames that show the hole clear are picked from it.", "faint", wrap=True)
        self.setLayout(column(row(self.name, self.pick, self.remove, spacing=0), advice, margin=4, spacing=0))

    def show_clip(self, clip: Clip) -> None:
        self._clip = clip
        self.name.setText(f"{clip.name} · {clip.seconds:.1f} s of video")
        self.setAccessibleName(self.name.text())


class ReferencesPanel(QWidget):
    added = Signal(object)
    """Paths to take as references."""

    def __init__(self, context: AppContext) -> None:
        super().__init__()
        self._session, self._result = context.session, context.result
        self._advice = label(NONE_YET, "faint", wrap=True)
        self._suggestions, suggested = context.suggestions, column(spacing=4)
        self.suggested = CardList(self, suggested, lambda: SuggestionCard(self.added.emit), self._refresh)
        self._frames, clips = context.clips, column(spacing=4)
        self.clips = CardList(self, clips, lambda: ClipCard(context.clips), self._refresh)
        cards = column(clips, suggested, self._advice, STRETCH, spacing=4)
        self.cards = CardList(self, cards, lambda: ReferenceCard(context.session), self._refresh)
        self.buttons = [
            text_button(context.actions[ActionId.EMPTY_SCENE]),
            action_button(context.actions[ActionId.ADD_REFERENCES]),
        ]
        self._scroller = scrolling(cards)
        self._heading = row(label("References", "heading"), STRETCH, *self.buttons, spacing=2)
        self.setLayout(column(self._heading, self._scroller, spacing=GAP))
        self._list, self._next_turn = cards, QTimer(self, singleShot=True)
        self._next_turn.timeout.connect(self.claim_height)
        context.follow_work(
            self._refresh, context.session.display_changed, context.suggestions.changed, context.clips.changed
        )

    def _refresh(self) -> None:
        job, summary = self._session.state.job, self._result.summary
        for suggested, suggestion in self.suggested.pair_with(self._suggestions.open):
            suggested.show_suggestion(suggestion)
        for clip_card, clip in self.clips.pair_with(self._frames.clips):
            clip_card.show_clip(clip)
        self._advice.setVisible(not (job.references or self._frames.clips or self._suggestions.open))
        if not job.hole:
            waiting = "Choose a person to see how they fit." if job.swap else "Paint a hole to see how it matches."
        else:
            waiting = "Matching…" if self._result.matching else "Fill to see how it matches."
        for card, index in self.cards.pair_with(range(len(job.references))):
            report = summary.references[index] if summary else None
            words = match_summary(report) if report else waiting
            if report and not report.problem and job.swap:
                words = takes_summary(index, preview.subjects) if (preview := self._result.preview) else waiting
            card.show_reference(index, words, unusable=bool(report and report.problem))
        self._next_turn.start()  # The cards' new words reach their layouts only then.

    def claim_height(self) -> None:
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        cards, width = self._list, self._scroller.viewport().width()
        needed = cards.totalHeightForWidth(width) if cards.hasHeightForWidth() else cards.totalSizeHint().height()
        share = MAX_HEIGHT_SHARE_IN_A_FILL if self._session.state.filling else MAX_HEIGHT_SHARE
        # A maximum and not a fixed height, which could push the window past a small screen.
        self.setMaximumHeight(
            self._heading.sizeHint().height() + GAP + min(needed, round(self.window().height() * share))
        )

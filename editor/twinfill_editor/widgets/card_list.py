"""A row or column of cards, which are kept and reused."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QBoxLayout, QWidget

C = TypeVar("C", bound=QWidget)
T = TypeVar("T")


class CardList(QObject, Generic[C]):
    def __init__(self, parent: QObject, layout: QBoxLayout, make: Callable[[], C], refresh: Callable[[], None]) -> None:
        super().__init__(parent)
        self._layout, self._make = layout, make
        self._cards: list[C] = []
        self._again = QTimer(self, singleShot=True, interval=1)
        self._again.timeout.connect(refresh)

    @property
    def shown(self) -> list[C]:
        return [card for card in self._cards if not card.isHidden()]

    @property
    def is_growing(self) -> bool:
        return self._again.isActive()

    def pair_with(self, items: Sequence[T]) -> list[tuple[C, T]]:
        """Show one card for each item. A new one takes milliseconds, so each turn of the event loop makes only one."""
        if len(self._cards) < len(items) and not self.is_growing:
            self._cards.append(self._make())
            self._layout.insertWidget(len(self._cards) - 1, self._cards[-1])
            self._again.start()
        for index, card in enumerate(self._cards):
            card.setVisible(index < len(items))
        return list(zip(self._cards, items, strict=False))

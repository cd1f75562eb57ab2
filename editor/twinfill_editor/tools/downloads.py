"""Asking before the pretrained models are downloaded, and downloading them."""

from collections.abc import Callable, Collection

from twinfill.networks.pretrained import MODELS, ModelMissing, ModelSpec
from twinfill_editor.model.session import Session
from twinfill_editor.model.tasks import Lane, Task
from twinfill_editor.widgets.dialogs import Dialogs
from twinfill_editor.worker.service import Service

ASKED_SETTING = "asked_for_models"
CONSENT = "\n".join(
    [
        "Twinfill uses these models from huggingface.co:\n",
        *(f"• {spec.title} ({spec.megabytes} MB), to {spec.purpose}" for spec in MODELS),
        "\nDownload them now? They are fetched only once, and your photos never leave this computer.",
    ]
)


class Downloads:
    def __init__(self, session: Session, dialogs: Dialogs) -> None:
        self._session, self._dialogs = session, dialogs
        self._asking = False
        self._download: Task | None = None

    def offer_once(self, *helpful: ModelSpec) -> None:
        """For work that is better with these models, and goes on without them."""
        if self._should_ask(helpful):
            self.offer(lambda: self._session.notify("The models are ready, and will be used from now on."))

    def when_offered(self, work: Callable[[], object], *helpful: ModelSpec) -> None:
        """For work that is much better with them, and so waits for a download."""
        if not (self._should_ask(helpful) and self.offer(work)):
            work()

    def offer(self, then: Callable[[], object] = lambda: None) -> bool:
        """Ask now. False if the user declines, and `then` will not be called."""
        session = self._session
        if self._download in session.tasks.running:
            session.notify("The models are still being downloaded.")
            return False
        if self._asking:
            return False
        self._asking = True
        answer = self._dialogs.ask("Download the Models?", CONSENT, "Download", "Choose a Folder…", cancel="Not Now")
        self._asking = False
        session.settings.setValue(ASKED_SETTING, True)
        if answer == "Download":
            download = session.request(Service.download, session.config)
            self._download = session.run(
                Lane.ENGINE, "Downloading", download, lambda _: session.use_models(session.config.models, then)
            )
            return True
        return answer is not None and self.choose_folder(then)

    def recover(self, again: Callable[[], object], error: Exception) -> None:
        """From work that failed. If it only lacked a model, that is offered, and the work is done `again`."""
        if isinstance(error, ModelMissing):
            self.offer(again)
        else:
            self._session.complain(error)

    def choose_folder(self, then: Callable[[], object] = lambda: None) -> bool:
        if folder := self._dialogs.folder("Choose the Models' Folder"):
            self._session.use_models(str(folder), then)
        return folder is not None

    def use_usual_folder(self) -> None:
        self._session.use_models(None)

    def _should_ask(self, specs: Collection[ModelSpec]) -> bool:
        missing = any(spec in self._session.missing_models for spec in specs)
        return missing and not self._session.settings.value(ASKED_SETTING, False, bool)

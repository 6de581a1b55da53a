"""Following the model store's current version."""

import asyncio
from collections.abc import Callable

import structlog

from model.errors import UserError
from model.predictor import Predictor, compile_kernels
from monitor.config import Settings
from monitor.store import ModelStore

log = structlog.get_logger(__name__)

Model = tuple[str, Predictor]


class ModelWatcher:
    def __init__(self, settings: Settings, refused: Callable[[], None]) -> None:
        self._settings = settings
        self._store = ModelStore(settings.models)
        self._refused = refused
        self._serving: str | None = None
        self._folder: str | None = None
        self._last_complaint: str | None = None

    async def next(self) -> Model:
        """Waits for a usable current version other than the last one returned."""
        # In a thread: reading the store and warming the kernels would hold the stream up.
        while not (model := await asyncio.to_thread(self.look)):
            await asyncio.sleep(self._settings.worker.model_poll)
        return model

    def look(self) -> Model | None:
        version = None
        try:
            catalogue = self._store.catalogue()
            if (version := catalogue.current) is None:
                self._report_empty_store()
            elif catalogue.current_folder == self._folder:
                self._last_complaint = None
            else:
                return self._load(version, catalogue.current_folder)
        except UserError as error:
            self._report_refusal(version, str(error))
        except Exception as error:  # Whatever is wrong with a new model, the old one must go on.
            self._report_refusal(version, repr(error))
        return None

    def _load(self, version: str, folder: str | None) -> Model:
        settings = self._settings
        _, checkpoint = self._store.load(version)
        cache_bytes = settings.worker.cache_bytes
        predictor = Predictor(checkpoint, settings.search, settings.forecast, cache_bytes)
        predictor.warm()
        self._serving, self._folder, self._last_complaint = version, folder, None
        log.info("Model loaded", model=version)
        return version, predictor

    def _report_empty_store(self) -> None:
        if self._is_news("empty"):
            log.warning(
                "The store has no model. Make one with `aston train LOG`, or let `aston trainer` "
                "learn one from the stream. Until the first arrives, events wait in Kafka.",
                store=self._store.name,
                serving=self._serving,
            )
            compile_kernels()  # while there is nothing else to do

    def _report_refusal(self, version: str | None, reason: str) -> None:
        if self._is_news(reason):
            self._refused()
            log.error("Model refused", model=version, reason=reason, serving=self._serving)

    def _is_news(self, complaint: str) -> bool:
        """Each look tries again, since the cause may pass. The log says it once."""
        news, self._last_complaint = complaint != self._last_complaint, complaint
        return news

"""The TorchServe adapter: decode, call the parser, encode."""

import gc
import logging
import os
import time
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # BaseHandler imports both, if they are installed
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")

from ts.context import Context
from ts.torch_handler.base_handler import BaseHandler

from laya_core import InputError, Parser
from laya_core.loop.queue import ReviewQueue
from laya_core.model.bundle import EXTENSION, HOOKS
from laya_core.parser import Job, Outcome
from laya_core.serving import headers, wire
from laya_core.serving.settings import FAILED, LONG_SUFFIX, READY, WARM_UP, Settings
from laya_core.serving.worker import queued, run_batch

logger = logging.getLogger(__name__)
# The JVM would take a core from the model to read this line, which TorchServe logs before each batch.
logging.getLogger().addFilter(lambda record: not str(record.msg).startswith("Backend received inference"))


class ContractHandler(BaseHandler):
    def initialize(self, context: Context) -> None:
        if context.model_name.endswith(LONG_SUFFIX):
            os.nice(5)  # before the engine starts its threads: short texts get the cores first
        try:
            self.settings = settings = Settings.read(context.model_yaml_config.get("handler", {}))
            folder = Path(context.system_properties["model_dir"])
            schema, hooks = (folder / name if (folder / name).exists() else None for name in (EXTENSION, HOOKS))
            self.queue = ReviewQueue(Path(settings.queue), create=True) if settings.queue else None
            self.parser = Parser.load(
                folder / "bundle",
                device=settings.device_for(context.system_properties["gpu_id"]),
                threads=settings.threads or None,
                cache_mb=settings.cache_mb,
                mode=settings.mode,
                schema=schema,
                hooks=hooks,
            )
            if settings.warm_file:
                self.parser.cache.load(Path(settings.warm_file))
            list(self.parser.run(Job(text, use_cache=False) for text in WARM_UP))
        except Exception as error:
            logger.error("%s %s", FAILED, error)
            raise
        gc.freeze()  # or a full collection would walk all that torch imported, in the middle of a request
        self.initialized = True
        logger.info("%s model %s on %s", READY, self.parser.bundle.name, self.parser.device)

    def handle(self, data: list[dict[str, Any]], context: Context) -> list[bytes]:
        # BaseHandler.handle would let the first request's `describe` header fail the whole batch.
        self.context = context
        requests = self.preprocess(data)
        return self.postprocess(zip(requests, self.inference(requests), strict=True))

    def preprocess(self, data: list[dict[str, Any]]) -> list[wire.Request]:
        now = time.time()
        return [
            wire.decode_request(parts, self.context.get_all_request_header(row), self.settings, now)
            for row, parts in enumerate(data)
        ]

    def inference(self, data: list[wire.Request]) -> Iterator[Outcome | InputError]:
        for request, result in zip(data, run_batch(self.parser, [request.job for request in data]), strict=True):
            if self.queue and request.may_queue and isinstance(request.job, Job) and isinstance(result, Outcome):
                result = queued(self.queue, self.parser, request.job, result, request.rejected)
            yield result

    def postprocess(self, data: Iterable[tuple[wire.Request, Outcome | InputError]]) -> list[bytes]:
        bodies = []
        for row, (request, result) in enumerate(data):
            status = result.status if isinstance(result, InputError) else HTTPStatus.OK.value
            self.context.set_response_status(status, HTTPStatus(status).phrase, row)
            self.context.set_response_content_type(row, wire.JSON)
            for name, value in headers.describe(result, request.waited).items():
                self.context.set_response_header(row, name, value)
            bodies.append(wire.encode(wire.shape(result, request.format)))
        return bodies

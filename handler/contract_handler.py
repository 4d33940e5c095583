"""The TorchServe adapter: decode, call the parser, encode."""

import logging
import os
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # BaseHandler imports both, if they are installed
os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")

from ts.context import Context
from ts.torch_handler.base_handler import BaseHandler

from laya_core import Answer, InputError, Parser
from laya_core.serving import wire
from laya_core.serving.settings import FAILED, READY, WARM_UP, Settings

logger = logging.getLogger(__name__)


class ContractHandler(BaseHandler):
    def initialize(self, context: Context) -> None:
        try:
            self.settings = Settings.read(context.model_yaml_config.get("handler", {}))
            device = self.settings.device_for(context.system_properties["gpu_id"])
            model = Path(context.system_properties["model_dir"]) / "bundle"
            self.parser = Parser.load(model, device=device, threads=self.settings.threads)
            for text in WARM_UP:
                self.parser.parse(text)
        except Exception as error:
            logger.error("%s %s", FAILED, error)
            raise
        self.initialized = True
        logger.info("%s model %s on %s", READY, self.parser.bundle.name, self.parser.device)

    def handle(self, data: list[dict[str, Any]], context: Context) -> list[bytes]:
        # BaseHandler.handle would let the first request's `describe` header fail the whole batch.
        self.context = context
        requests = self.preprocess(data)
        return self.postprocess(zip(requests, self.inference(requests), strict=True))

    def preprocess(self, data: list[dict[str, Any]]) -> list[wire.Request | InputError]:
        requests: list[wire.Request | InputError] = []
        for row, parts in enumerate(data):
            # The same mapping describes each form field, as a dict.
            headers = {
                name.lower(): v for name, v in self.context.get_all_request_header(row).items() if isinstance(v, str)
            }
            try:
                requests.append(wire.decode_request(parts, headers.get("content-type", ""), self.settings.format))
            except InputError as error:
                requests.append(error)
        return requests

    def inference(self, data: list[wire.Request | InputError]) -> Iterator[Answer | InputError]:
        return self.parser.parse_many(request if isinstance(request, InputError) else request.text for request in data)

    def postprocess(self, data: Iterable[tuple[wire.Request | InputError, Answer | InputError]]) -> list[bytes]:
        bodies = []
        for row, (request, result) in enumerate(data):
            self.context.set_response_content_type(row, "application/json; charset=utf-8")
            if isinstance(result, InputError):
                self.context.set_response_status(result.status, HTTPStatus(result.status).phrase, row)
            else:
                self.context.set_response_header(row, "X-Source", result["source"])
            bodies.append(
                wire.encode(wire.shape(result, request.format if isinstance(request, wire.Request) else "full"))
            )
        return bodies

"""The HTTP front of TorchServe. It does what a handler cannot: keys, limits, readiness and draining."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST

from laya_core.errors import InputError
from laya_core.files import is_file
from laya_core.files.refusals import too_many_bytes
from laya_core.serving import headers, wire
from laya_core.serving.access import Access
from laya_core.serving.lanes import Lane, Reply, is_short, unavailable
from laya_core.serving.metrics import Metrics
from laya_core.serving.settings import MODEL_NAME
from laya_core.serving.tracing import Tracing

_PATH = f"/predictions/{MODEL_NAME}"
_FILE = "application/octet-stream"
_FRESH_SECONDS = 1  # an answer this recent shows readiness as well as a new probe would
_PROBE_SECONDS = 4
_UNAUTHORIZED = InputError("unauthorized", "send an API key as `Authorization: Bearer KEY`", 401)


def _response(reply: Reply) -> web.Response:
    return web.Response(status=reply.status, body=reply.body, headers={"Content-Type": wire.JSON, **reply.headers})


@web.middleware
async def _json_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
        return _response(Reply.refusal(InputError("no_such_route", f"POST the text to {_PATH}", error.status)))


class Gateway:
    def __init__(self, models: Mapping[str, Sequence[Lane]], access: Access, tracing: Tracing | None) -> None:
        """`models` holds the short and the long lane of each. The first also stands in for `contract_parser`."""
        self._models = models
        self._access = access
        self._tracing = tracing
        self._metrics = Metrics([lane for lanes in models.values() for lane in lanes])
        self._answered_at = dict.fromkeys(models, -float("inf"))
        self._probes: dict[str, asyncio.Task[bool]] = {}
        self.draining = False
        self.active = 0  # requests being read or answered

    def app(self) -> web.Application:
        app = web.Application(client_max_size=wire.MAX_BYTES, middlewares=[_json_errors])
        for name, model in ({MODEL_NAME: next(iter(self._models))} | {name: name for name in self._models}).items():
            predict = partial(self._predict, model)
            for path in (
                f"/predictions/{name}",
                f"/predictions/{name}/{{version:[0-9.]*}}",
            ):  # clients may name a version
                app.add_routes([web.post(path, predict), web.put(path, predict)])
        app.add_routes([web.get("/ping", self._ping), web.get("/ready", self._ready)])
        return app

    def metrics_app(self) -> web.Application:
        app = web.Application()
        app.add_routes([web.get("/metrics", self._scrape)])
        return app

    async def _answer(self, model: str, request: web.Request, received: float) -> tuple[Lane, Reply]:
        short, long = self._models[model]
        if not self._access.allows(request.headers.get("Authorization", "")):
            return short, Reply.refusal(_UNAUTHORIZED)
        try:
            body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return long, Reply.refusal(too_many_bytes())
        except (web.RequestPayloadError, ConnectionError):
            return short, Reply.refusal(InputError("body_lost", "the body was cut short, or cannot be unpacked"))
        content_type = request.content_type
        if content_type == "multipart/form-data":
            content_type = request.headers["Content-Type"]
        elif is_file(body):  # whatever it was sent as: `curl --data-binary` calls it a form
            content_type = _FILE
        elif content_type == wire.FORM:
            body = b""  # TorchServe answers 500 to a form with a stray %. The handler refuses forms whatever they hold.
        sent = {"Content-Type": content_type, "Cache-Control": request.headers.get("Cache-Control", "")}
        lane = short if is_short(body) else long
        # A proxy's stamp counts only under load, so that its clock cannot make an idle server fall back.
        stamped = headers.arrival(request.headers.get(headers.ARRIVAL)) if lane.in_flight else None
        arrived = min(stamped, received) if stamped else time.time()
        return lane, await lane.predict(body, {name: value for name, value in sent.items() if value.isascii()}, arrived)

    async def _predict(self, model: str, request: web.Request) -> web.Response:
        start = time.time()
        self.active += 1
        try:
            lane, reply = await self._answer(model, request, start)
        finally:
            self.active -= 1
        end = time.time()
        stages = headers.read_timing(reply.headers.get(headers.TIMING, ""))
        reply.headers[headers.TIMING] = headers.write_timing({**stages, "total": end - start})
        if reply.status == 200:
            self._answered_at[model] = time.monotonic()
        self._metrics.record(model, lane.name, reply.status, end - start, stages, reply.report)
        if self._tracing:
            self._tracing.record(request.headers, reply.status, start, end, stages)
        response = _response(reply)
        if self.draining:  # the client's next request then goes to another replica
            response.force_close()
        return response

    async def _ping(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "Healthy"})

    async def _is_ready(self, model: str) -> bool:
        if time.monotonic() - self._answered_at[model] < _FRESH_SECONDS:
            return True
        if model not in self._probes or self._probes[model].done():  # callers need no key, so they share one probe
            self._probes[model] = asyncio.create_task(self._models[model][0].probe())
        done, _ = await asyncio.wait([self._probes[model]], timeout=_PROBE_SECONDS)
        if done and done.pop().result():
            self._answered_at[model] = time.monotonic()
        return time.monotonic() - self._answered_at[model] < _PROBE_SECONDS

    async def _ready(self, _: web.Request) -> web.Response:
        if not self.draining and all(await asyncio.gather(*map(self._is_ready, self._models))):
            return web.json_response({"status": "Ready"})
        return _response(unavailable("unavailable", "the server cannot answer a prediction"))

    async def _scrape(self, request: web.Request) -> web.Response:
        if not self._access.allows(request.headers.get("Authorization", "")):
            return _response(Reply.refusal(_UNAUTHORIZED))
        return web.Response(body=self._metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})

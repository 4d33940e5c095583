"""Pass requests to TorchServe. Short and long ones have their own workers, so a contract never holds up a clause."""

import asyncio
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

import aiohttp

from laya_core.errors import InputError
from laya_core.files import PACKED
from laya_core.serving import headers, wire
from laya_core.serving.settings import LONG_SUFFIX, WARM_UP
from laya_core.serving.worker import allowed_wait

SHORT_BYTES = 4096
# What each lane adds to a model's name in TorchServe, and how many requests it holds before it refuses more.
LANES = {"short": ("", 256), "long": (LONG_SUFFIX, 64)}

_MAX_HELD_BYTES = 256 << 20  # of bodies in one lane; TorchServe keeps a copy of each in its heap
_LONG_AGO = 1e9  # an arrival time that is past any deadline
_PATIENCE = 6  # a request is given up after this many times its allowed wait, and no sooner than
_MIN_PATIENCE_SECONDS = 60
_LONG_PATIENCE_SECONDS = 900  # since it may stand behind the longest text there is
_WORKER_DIED = (500, 507)  # the second if it was killed
_PASSED_BACK = (headers.SOURCE, headers.TIMING, "X-Request-Id")


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)
    report: dict[str, object] = field(default_factory=dict)

    @classmethod
    def refusal(cls, error: InputError) -> "Reply":
        extra = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(error.status, {})
        return cls(error.status, wire.encode(wire.shape(error)), extra, {"error": error.code})


def unavailable(code: str, message: str) -> Reply:
    return Reply.refusal(InputError(code, message, 503))


def is_short(body: bytes) -> bool:
    """A small file may unpack to a long text, also from inside a multipart body."""
    return len(body) <= SHORT_BYTES and not any(signature in body for signature in PACKED)


class Lane:
    def __init__(self, name: str, model: str, session: aiohttp.ClientSession, backend: str, deadline: float) -> None:
        self.name = name
        suffix, self._capacity = LANES[name]
        self._url = f"{backend}/predictions/{model}{suffix}"
        self._session = session
        self._deadline = deadline
        self.in_flight = 0
        self._held_bytes = 0
        self.retries = 0

    async def _attempt(self, body: bytes, sent: Mapping[str, str], arrived: float) -> Reply | None:
        """None if the worker died."""
        async with self._session.post(
            self._url, data=body, headers={**sent, headers.ARRIVAL: f"t={arrived:.4f}"}
        ) as response:
            content = await response.read()
            if report := response.headers.get(headers.REPORT):
                kept = {name: response.headers[name] for name in _PASSED_BACK if name in response.headers}
                return Reply(response.status, content, kept, json.loads(report))
        # The rest come from TorchServe itself, in its own words.
        if response.status == 400 or b"DecoderException" in content:
            return Reply.refusal(InputError("invalid_form", "the multipart body cannot be decoded"))
        return None if response.status in _WORKER_DIED else unavailable("unavailable", "no worker can take the request")

    async def predict(self, body: bytes, sent: Mapping[str, str], arrived: float) -> Reply:
        if self.in_flight >= self._capacity or self._held_bytes + len(body) > _MAX_HELD_BYTES:
            return unavailable("overloaded", "too many requests are waiting; try again shortly")
        floor = _MIN_PATIENCE_SECONDS if self.name == "short" else _LONG_PATIENCE_SECONDS
        self.in_flight += 1
        self._held_bytes += len(body)
        try:
            async with asyncio.timeout(max(floor, _PATIENCE * allowed_wait(self._deadline, len(body) // 3))):
                # A request that two workers died on goes to the fallback, in case it is the cause.
                for stamp in (arrived, arrived, _LONG_AGO):
                    try:
                        if reply := await self._attempt(body, sent, stamp):
                            return reply
                    except aiohttp.ClientConnectorError:
                        return unavailable("unavailable", "TorchServe is not running")
                    except aiohttp.ClientError:
                        continue  # TorchServe closes a connection after any error status, without saying so
                    self.retries += 1
                return unavailable("unavailable", "the worker died while answering")
        except TimeoutError:
            return unavailable("timed_out", "no worker answered in time")
        finally:
            self.in_flight -= 1
            self._held_bytes -= len(body)

    async def probe(self) -> bool:
        """Whether a real prediction comes back."""
        reply = await self.predict(
            WARM_UP[0].encode(), {"Content-Type": "text/plain", "Cache-Control": "no-store"}, time.time()
        )
        return reply.status == 200


def lanes_of(model: str, session: aiohttp.ClientSession, backend: str, deadline: float) -> list[Lane]:
    """The short lane, then the long one."""
    return [Lane(name, model, session, backend, deadline) for name in LANES]

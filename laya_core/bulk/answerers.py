"""Who answers a run: a parser in this process, or a server."""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import tee
from pathlib import Path
from typing import Any, Protocol

from laya_core.bulk.inputs import Item
from laya_core.bulk.peer import Peer
from laya_core.errors import InputError
from laya_core.files import MAX_FILE_BYTES, is_file, plain_text
from laya_core.files.refusals import too_many_bytes
from laya_core.loop.queue import ReviewQueue
from laya_core.parser import Job, Outcome, Parser
from laya_core.serving import wire
from laya_core.serving.access import KEY
from laya_core.serving.settings import MODEL_NAME

Body = Mapping[str, Any]  # an answer, or {"error": ...}

_GROUP_CHARACTERS = 10_000  # answers come this often, which moves the progress bar and limits what a stop loses
_IN_FLIGHT = 4
_TIMEOUT_SECONDS = 1800


class Answerer(Protocol):
    name: str

    def answers(self, items: Iterable[Item]) -> Iterator[tuple[Item, Body]]: ...


class Local:
    def __init__(self, parser: Parser, encoding: str, queue: Path | None = None) -> None:
        self.name = f"{parser.bundle.name} {parser.mode}"
        self._parser, self._encoding = parser, encoding
        self._queue = ReviewQueue(queue, create=True) if queue else None

    def answers(self, items: Iterable[Item]) -> Iterator[tuple[Item, Body]]:
        asked, answered = tee((item, item.job(self._encoding)) for item in items)
        results = self._parser.run((job for _, job in asked), _GROUP_CHARACTERS)
        for (item, job), result in zip(answered, results, strict=True):
            if self._queue and isinstance(job, Job) and isinstance(result, Outcome):
                self._queue.offer(job.text, result.answer, self._parser.bundle.schema)
            yield item, wire.shape(result)


class Remote:
    def __init__(self, url: str, encoding: str, trial: bool = False) -> None:
        """A `trial` leaves nothing in the server's cache or review queue."""
        url = url.rstrip("/")
        self._peer = Peer(url if "/predictions/" in url else f"{url}/predictions/{MODEL_NAME}", KEY, _TIMEOUT_SECONDS)
        self._encoding, self._cache_control = encoding, "no-store" * trial
        self.name = self._peer.name

    def _request(self, item: Item) -> tuple[bytes, str]:
        content = item.read()
        if isinstance(content, str) or not is_file(content):
            text = content if isinstance(content, str) else plain_text(content, self._encoding)
            return wire.encode({"text": text, "format": "full"}), wire.JSON
        if len(content) > MAX_FILE_BYTES:
            raise too_many_bytes()
        boundary = secrets.token_hex(16)
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        opening = f'{part}"format"\r\n\r\nfull\r\n{part}"file"; filename="file"\r\n\r\n'
        body = opening.encode() + content + f"\r\n--{boundary}--\r\n".encode()
        return body, f"multipart/form-data; boundary={boundary}"

    def _answer(self, item: Item) -> tuple[Item, Body]:
        try:
            status, answer = self._peer.post(*self._request(item), self._cache_control)
        except InputError as error:
            return item, wire.shape(error)
        if status in (401, 404, 405) or not isinstance(answer, dict) or not answer.keys() & {"error", "clauses"}:
            raise self._peer.refusal(status)
        return item, answer

    def answers(self, items: Iterable[Item]) -> Iterator[tuple[Item, Body]]:
        pool, waiting = ThreadPoolExecutor(_IN_FLIGHT), deque[Future[tuple[Item, Body]]]()
        with pool:
            for item in items:
                waiting.append(pool.submit(self._answer, item))
                if len(waiting) == _IN_FLIGHT:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

"""A JSON service at an address that the user named."""

import http.client
import json
import os
import time
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from laya_core.errors import SetupError

_ATTEMPTS, _PAUSE_SECONDS = 5, 1.0
_BUSY = (429, 503)


class Peer:
    """Talks straight to its address: it follows no redirect, and uses no proxy."""

    def __init__(self, url: str, key_variable: str, timeout: float) -> None:
        self._url, self._key_variable, self._timeout = urlsplit(url), key_variable, timeout
        if self._url.scheme not in ("http", "https") or not self._url.hostname or "@" in self._url.netloc:
            raise SetupError(f"give an address such as http://127.0.0.1:8080; a key goes in {key_variable}")
        self.name = f"{self._url.scheme}://{self._url.netloc}{self._url.path}"

    def _once(self, body: bytes, headers: dict[str, str]) -> tuple[int, Any]:
        connect = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        try:
            with closing(connect(self._url.netloc, timeout=self._timeout)) as connection:
                connection.request("POST", self._url.path, body, headers)
                response = connection.getresponse()
                status, content = response.status, response.read()
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise SetupError(f"no answer from {self.name}: {error}") from error
        try:
            return status, json.loads(content)
        except ValueError:
            return status, None

    def post(self, body: bytes, content_type: str, cache_control: str = "") -> tuple[int, Any]:
        """The status, and the reply if it is JSON. A busy service is tried a few times."""
        headers = {"Content-Type": content_type} | ({"Cache-Control": cache_control} if cache_control else {})
        if keys := os.environ.get(self._key_variable, "").split():
            headers["Authorization"] = f"Bearer {keys[0]}"
        for attempt in range(_ATTEMPTS):
            time.sleep(_PAUSE_SECONDS * attempt)
            status, reply = self._once(body, headers)
            if status not in _BUSY:
                break
        return status, reply

    def refusal(self, status: int) -> SetupError:
        advice = f"; set {self._key_variable} to its API key" * (status == 401)
        return SetupError(f"{self.name} answered {status}{' in an unknown form' * (status == 200)}{advice}")

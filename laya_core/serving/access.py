"""Who may connect: anyone on loopback, and beyond it only callers with an API key."""

import hmac
import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

from laya_core.errors import SetupError
from laya_core.serving.settings import ENV_PREFIX

KEY, KEY_FILE, OPEN = (ENV_PREFIX + name for name in ("API_KEY", "API_KEY_FILE", "OPEN"))


@dataclass(frozen=True)
class Access:
    keys: tuple[bytes, ...] = field(repr=False)  # several, so that one can be replaced without a gap

    @classmethod
    def read(cls, host: str, told_open: bool = False) -> "Access":
        try:
            loopback = ipaddress.ip_address(host).is_loopback
        except ValueError:
            raise SetupError(f"the host must be an IP address, such as 127.0.0.1 or 0.0.0.0, not {host!r}") from None
        keys = os.environ.get(KEY, "").split()
        if name := os.environ.get(KEY_FILE):
            try:
                listed = Path(name).read_text("utf-8-sig").split()
            except (OSError, UnicodeDecodeError) as error:
                raise SetupError(f"cannot read {KEY_FILE}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
            if not listed:
                raise SetupError(f"{name} holds no API key")
            keys += listed
        if not (keys or loopback or told_open or os.environ.get(OPEN, "").lower() in ("1", "true", "yes")):
            raise SetupError(
                f"serving on {host} needs an API key: set {KEY} or {KEY_FILE}. "
                f"To let anyone in, set {OPEN}=1 or pass --open."
            )
        return cls(tuple(key.encode() for key in keys))

    def allows(self, authorization: str) -> bool:
        scheme, _, token = authorization.partition(" ")
        given = token.strip().encode("utf-8", "replace")
        return not self.keys or (
            scheme.lower() == "bearer" and any(hmac.compare_digest(given, key) for key in self.keys)
        )

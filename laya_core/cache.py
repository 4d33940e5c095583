"""The clause cache: the model's readings, keyed on its exact input.

A reading holds logits only. Values and checks are always computed from the request's own text.
"""

import hashlib
import threading
from array import array
from pathlib import Path

import numpy as np
from cachetools import LRUCache
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from laya_core.errors import SetupError
from laya_core.model.batch import Reading
from laya_core.model.inputs import ModelInput

_OVERHEAD = 900  # bytes of Python objects around one entry's arrays
_PROTECTED_SHARE = 0.8
_KEY_BYTES = 16


def _size(reading: Reading) -> int:
    return _OVERHEAD + reading.types.nbytes + reading.roles.nbytes + reading.tags.nbytes


class ClauseCache:
    """A segmented LRU. A clause seen twice is protected, so that a flood of new text cannot push it out."""

    def __init__(self, model: str, megabytes: float) -> None:
        """`model` names the weights and the precision they run in."""
        self._model = model
        capacity = int(megabytes * 2**20)
        self._new: LRUCache[bytes, Reading] = LRUCache(capacity, _size)
        self._protected: LRUCache[bytes, Reading] = LRUCache(capacity, _size)
        self._capacity = capacity
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        """In bytes."""
        return int(self._new.currsize + self._protected.currsize)

    def _key(self, item: ModelInput) -> bytes:
        ids = array("I", (item.text_start, *item.ids))
        return hashlib.blake2b(self._model.encode() + ids.tobytes(), digest_size=_KEY_BYTES).digest()

    def get(self, item: ModelInput) -> Reading | None:
        key = self._key(item)
        with self._lock:
            if reading := self._new.pop(key, None):
                self._protected[key] = reading
                while self._protected.currsize > _PROTECTED_SHARE * self._capacity:
                    demoted, older = self._protected.popitem()
                    self._new[demoted] = older
            return reading or self._protected.get(key)

    def put(self, item: ModelInput, reading: Reading) -> None:
        self._put(self._key(item), reading)

    def _put(self, key: bytes, reading: Reading) -> None:
        if _size(reading) > (1 - _PROTECTED_SHARE) * self._capacity:
            return
        # A view would keep its whole batch alive.
        own = Reading(reading.path, reading.types.copy(), reading.roles.copy(), reading.tags.copy())
        with self._lock:
            if key not in self._protected:
                self._new[key] = own
            while self.size > self._capacity:
                self._new.popitem()

    def save(self, path: Path) -> None:
        """Write a warm-up file. It holds hashes and logits, and no text."""
        with self._lock:
            entries = {**self._new, **self._protected}
        if not entries:
            raise SetupError("there is nothing to save: no text was read")
        readings = entries.values()
        tensors = {
            "keys": np.frombuffer(b"".join(entries), np.uint8).reshape(-1, _KEY_BYTES),
            "shapes": np.array([(reading.path, len(reading.roles), len(reading.tags)) for reading in readings]),
            "types": np.stack([reading.types for reading in readings]),
            "roles": np.concatenate([reading.roles for reading in readings]),
            "tags": np.concatenate([reading.tags for reading in readings]),
        }
        try:
            path.write_bytes(save(tensors, {"model": self._model}))
        except OSError as error:
            raise SetupError(f"cannot write {path}: {error.strerror}") from error

    def load(self, path: Path) -> None:
        try:
            with safe_open(path, "numpy") as file:
                made_by = file.metadata()["model"]
                keys, shapes, types, roles, tags = map(file.get_tensor, ("keys", "shapes", "types", "roles", "tags"))
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise SetupError(f"{path} is not a warm-up file: {error}") from error
        if made_by != self._model:
            raise SetupError(f"{path} is for model {made_by}, not {self._model}. Run `contract-parser warm` again.")
        role_ends, tag_ends = shapes[:-1, 1:].cumsum(0).T
        parts = zip(keys, shapes[:, 0], types, np.split(roles, role_ends), np.split(tags, tag_ends), strict=True)
        for key, route, *logits in parts:
            self._put(key.tobytes(), Reading(int(route), *logits))

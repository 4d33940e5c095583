"""What the launcher and a worker agree on."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from laya_core.engines import choose_device
from laya_core.errors import SetupError
from laya_core.gate import FAST, MODES
from laya_core.parser import CACHE_MEGABYTES

MODEL_NAME = "contract_parser"
LONG_SUFFIX = "_long"  # names the same model in the lane of long texts
ENV_PREFIX = "CONTRACT_PARSER_"
FORMATS = ("full", "legacy")
# A worker logs one of these when it has loaded, or cannot.
READY, FAILED = "Worker ready:", "Worker failed:"

_SAMPLE = "乙方应于收到发票后10日内支付人民币壹万元整（￥10,000.00）。"
WARM_UP = (_SAMPLE, "\n".join(_SAMPLE * count for count in range(1, 6)))


@dataclass(frozen=True)
class Settings:
    device: str = "auto"
    format: str = "full"
    mode: str = FAST
    workers: int = 1  # in each lane
    threads: int = 0  # 0 shares the cores among the workers
    batch_size: int = 16
    cache_mb: int = CACHE_MEGABYTES
    warm_file: str = ""
    queue: str = ""  # the review queue's file
    deadline: float = 10.0  # seconds

    @classmethod
    def read(cls, configured: Mapping[str, Any]) -> "Settings":
        """The `handler` section of model-config.yaml, overridden by CONTRACT_PARSER_DEVICE and its like."""
        values: dict[str, Any] = {}
        for field in fields(cls):
            given = os.environ.get(ENV_PREFIX + field.name.upper()) or configured.get(field.name, field.default)
            try:
                values[field.name] = type(getattr(cls, field.name))(given)
            except ValueError:
                raise SetupError(f"the setting {field.name} must be a number, not {given!r}") from None
        for name, choices in (("format", FORMATS), ("mode", MODES)):
            if values[name] not in choices:
                raise SetupError(f"the setting {name} must be {' or '.join(choices)}, not {values[name]!r}")
        if min(values["workers"], values["batch_size"]) < 1:
            raise SetupError("the settings workers and batch_size must be 1 or more")
        return cls(**values)

    def environment(self, *names: str) -> dict[str, str]:
        return {ENV_PREFIX + name.upper(): str(getattr(self, name)) for name in names or vars(self)}

    def device_for(self, gpu_id: int | None) -> str:
        """TorchServe deals its GPUs out to the workers."""
        if gpu_id is not None and self.device in ("auto", "cuda") and choose_device(self.device) != "cpu":
            return f"cuda:{gpu_id}"
        return self.device


def read_settings_file(path: Path) -> dict[str, str]:
    """Lines such as CONTRACT_PARSER_WORKERS=2, as in Docker's --env-file."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise SetupError(f"cannot read {path}: {error}") from error
    names, values = dict(zip(Settings().environment(), vars(Settings()), strict=True)), {}
    for number, (name, _, value) in enumerate((line.strip().partition("=") for line in lines), 1):
        if name.strip() in names:
            values[names[name.strip()]] = value.strip()
        elif name and not name.startswith("#"):
            raise SetupError(f"{path}:{number} names no setting")
    return values

"""What the launcher and a worker agree on."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from laya_core.engines import choose_device
from laya_core.errors import SetupError
from laya_core.serving.wire import FORMATS

MODEL_NAME = "contract_parser"
ENV_PREFIX = "CONTRACT_PARSER_"
# A worker logs one of these when it has loaded, or cannot.
READY, FAILED = "Worker ready:", "Worker failed:"

_SAMPLE = "乙方应于收到发票后10日内支付人民币壹万元整（￥10,000.00）。"
WARM_UP = (_SAMPLE, "\n".join(_SAMPLE * count for count in range(1, 6)))


@dataclass(frozen=True)
class Settings:
    device: str = "auto"
    format: str = "full"
    threads: int | None = None

    @classmethod
    def read(cls, configured: Mapping[str, Any]) -> "Settings":
        """The `handler` section of model-config.yaml, overridden by CONTRACT_PARSER_DEVICE and its like."""
        values = {
            field.name: os.environ.get(ENV_PREFIX + field.name.upper()) or configured.get(field.name, field.default)
            for field in fields(cls)
        }
        if values["format"] not in FORMATS:
            raise SetupError(f"format must be full or legacy, not {values['format']!r}")
        return cls(values["device"], values["format"], int(values["threads"] or 0) or None)

    def device_for(self, gpu_id: int | None) -> str:
        """TorchServe deals its GPUs out to the workers."""
        if gpu_id is not None and self.device in ("auto", "cuda") and choose_device(self.device) != "cpu":
            return f"cuda:{gpu_id}"
        return self.device
